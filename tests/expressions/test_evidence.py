"""What counts as true or false, as a number of rows, and as evidence."""

import re

import pytest

from site_builder.expressions import logic
from site_builder.project import listed_names
from site_builder.templating.filters import FILTERS

LET = {
    "paper": "{'a': 0.99, 'b': 0.98, 'c': 0.97, 'd': 0.995}",
    "nested": "{'a': {'acc': 0.99, 'est': {'value': 0.99, 'low': 0.98, 'high': 1}}}",
    "theirs": "[{'task': 'a', 'p': 0.99}, {'task': 'b', 'p': 0.98}, dict(task='c', p=0.97),"
    " {'task': 'd', 'p': 0.995}]",
    "one": "R.t[0]",
    "both": "R.t | derive(p='paper[row.task]')",
}


@pytest.fixture(scope="module")
def desk(shared_desk):
    shared_desk.book.write("outputs/tables/a.csv", "x\n1\n2\n3\n")
    shared_desk.book.write("outputs/tables/b.csv", "x\n4\n5\n")
    return shared_desk.save(
        t="task,acc,se,won,errors\na,0.5,0.001,1,0\nb,0.6,0.001,1,2\nc,0.52,0.001,0,1\n"
        "d,0.57,0.001,1,0\n",
        r={"flags": [False, False], "none": [], "word": "failed", "loss": 0.1, "yes": True},
        arrays={"seed": [1, 2, 3, 4, 5, 6], "step": [9, 8, 7, 9, 8, 7]},
        by_size={"100": {"acc": 0.5}, "200": {"acc": 0.6}},
    )


def check_of(desk, keys):
    return desk.claim(keys, let=LET).checks[0]


@pytest.mark.parametrize(
    "value",
    [
        "R.r.flags and R.r.loss < 0.2",
        "R.r.loss < 0.2 and not R.r.none",
        "not not R.r.flags",
        "R.r.flags is not false",
        "R.r.flags != false",
        "R.r.word != false",
        "R.r.loss and R.r.yes",
        "R.arrays and R.r.yes",
        "true if R.r.word else false",
        "(R.r.word or 'passed') != 'passed'",
        "one.task == ('a' or 'b')",
        "R.t | where(\"row.task == 'a' or 'b'\") | length > 0",
        "R.t | where('row.errors == 0 or 1') | length > 0",
        "R.t | where(task='a' or 'b') | length > 0",
        "R.t | where('row.errors') | length > 0",
        "R.t | where('not row.task') | length == 0",
        "(R.t | share(\"row.task == 'a' or 'b'\")).value > 0",
        "(R.t | share('row.task')).value > 0",
        "[R.r.flags] | select | length > 0",
        "R.t | rejectattr('task') | length == 0",
    ],
)
def test_only_a_truth_value_is_true_or_false(desk, value):
    check = check_of(desk, {"value": value})
    assert check.outcome == "undecided"
    assert "true or false" in check.measurements[0].doubt


@pytest.mark.parametrize(
    ("data", "rows"), [("R.arrays", 6), ("R.tables", 5), ("R.by_size", 2), ("R.t", 4)]
)
def test_whatever_reads_as_rows_has_their_length(desk, data, rows):
    assert desk(f"[{data} | length, {data} | count, {data} | rows | length]") == [rows] * 3


@pytest.mark.parametrize(
    "keys",
    [
        *(
            {"value": value, "above": 0.9}
            for value in (
                "paper[one.task]",
                "paper.get(one.task)",
                "paper.get(one.task ~ '?', 0.99)",
                "paper[one.task ~ '?'] | default(0.99)",
                "(paper[one.task] * 100) | round(1) / 100",
                "[0.5, 0.99][one.won]",
                "nested[one.task].acc",
                "nested.get(one.task).acc",
                "nested[one.task].est",
                "nested[one.task].est * 1",
                "{'a': '0.99'}[one.task] | float",
                "0.99 if one.acc > 0.4 else 0.1",
                "one.acc if one.acc > 0.9 else 0.99",
                "one.acc > 0.4 and 0.99",
                "one.errors or 0.99",
                "(one.task == 'a') * 0.99 + (one.task == 'b') * 0.98",
                "paper[one.task] * R.r.yes",
                "R.t | derive(p='0.99 * (row.acc > 0.1)') | column('p') | min",
                "one.errors | default(0.99, true)",
                "[one.acc, 0.99] | max",
                "[paper[one.task], paper.b] | max",
                "(theirs | pick(task=one.task)).p",
                "theirs | where(task=one.task) | column('p') | max",
                "R.t | merge(theirs, on='task') | mean('p')",
                "both | mean('p')",
                "both | mean('p', cluster='task')",
                "(both | mean('p', per='won') | pick(won=1)).p",
                "(both | iqm('p')).value",
                "both | derive(g='row.errors > 0') | difference('p', by='g', of=[false, true]) + 1",
                "both | column('p') | min",
                "both | sum(attribute='p')",
                "both | unique(attribute='task') | mean('p')",
                "both | derive(q='row.p * 1') | mean('q')",
                "(both | share('row.p > 0.9')).value",
                "(R.t | share('paper[row.task] > 0.9')).value",
                "R.t | derive(p='0.99') | column('p') | min",
                "R.t | derive(p='row.acc if row.acc > 0.59 else 9.9') | column('p') | max",
                "(R.t | derive(p='[row.acc * 2, 1.1] | max') | mean('p')).value",
                "R.t | summarise(by='task', p='paper[group[0].task]') | mean('p')",
            )
        ),
        {"value": "paper[one.task]", "se": "one.se", "above": 0.9},
        {"value": "paper[one.task] > 0.9"},
        {"value": "nested[one.task].est > 0.9"},
        {"value": "one.acc > 0.9 or paper[one.task] > 0.9"},
        {"for_each": "both", "value": "row.p", "above": 0.9},
    ],
    ids=str,
)
def test_a_typed_number_is_no_evidence_though_a_result_chooses_it(desk, keys):
    check = check_of(desk, keys)
    assert check.outcome == "undecided"
    assert "typed number" in check.measurements[0].doubt


@pytest.mark.parametrize(
    "keys",
    [
        {"for_each": "R.t", "value": "row.acc", "below": "paper[row.task]"},
        {"for_each": "R.t", "value": "paper[row.task] - row.acc", "above": 0.3},
        {"for_each": "R.t", "value": "row.acc < paper[row.task]"},
        {"for_each": "R.t", "where": "paper[row.task] > 0.98", "value": "row.won", "near": 1},
        {"for_each": "R.by_size", "value": "row.key in [100, 200]"},
        {"value": "one.acc", "below": "(both | mean('p')).value"},
        {"value": "{'a': one.acc, 'b': 0.99}[one.task]", "near": 0.5},
        {"value": "[one.acc, 0.1] | max", "near": 0.5},
        {"value": "one.acc if one.won else 0.99", "near": 0.5},
        {"value": "paper[one.task] > 0.9 and one.acc > 0.4"},
        {"value": "both | derive(gap='row.p - row.acc') | mean('gap')", "above": 0},
        {"value": "both | column('p') | minus(both | column('acc'))", "above": 0},
        {"value": "(both | slope('p', 'acc')).value", "above": 0},
        {"value": "(both | correlation('acc', 'p')).value", "above": 0},
        {"value": "(both | share('row.acc < row.p')).value", "near": 1},
        {"value": "(both | where('row.p > 0.975') | share('row.won')).value", "near": 1},
        {"value": "(both | sort(attribute='p') | first).acc", "near": 0.52},
        {"value": "R.t | where(errors=[0, 1]) | length", "near": 3},
        {"value": "R.t | derive(x='[row.acc, 0] | max') | column('x') | min", "near": 0.5},
        {"value": "R.t | derive(x='1 if row.acc > 0.55 else 0') | sum('x')", "near": 2},
        {"value": "R.t | where('row.won and not row.errors > 0') | length", "near": 2},
        {"value": "R.t | derive(x='100 * (row.acc > 0.55)') | sum('x')", "near": 200},
        {"value": "R.t | derive(x='row.acc * (row.acc > 0.55)') | sum('x')", "near": 1.17},
        {
            "value": "R.t | derive(x='(row.acc > 0.52) + 0.5 * (row.acc == 0.52)') | sum('x')",
            "near": 2.5,
        },
        {"value": "R.r.yes and R.r.flags | select | length == 0"},
    ],
    ids=str,
)
def test_typed_numbers_may_bound_choose_and_enter_a_calculation(desk, keys):
    assert check_of(desk, keys).outcome == "holds"


@pytest.mark.parametrize(
    "keys",
    [
        {"value": "row.acc - MEAN", "below": 1},
        {"value": "row.acc", "below": "MEAN + row.acc"},
        {"value": "row.acc", "below": 1, "reported": "MEAN"},
        {"value": "row.acc", "below": 1, "where": "(row.acc - MEAN) | round(1) < 1"},
        {"value": "row.acc", "below": 1, "name": "{{ row.task }} is {{ row.acc - MEAN }} off"},
        {"value": "row.acc", "below": 1, "for_each": "R.t | derive(d='(row.acc / MEAN) | int')"},
        {
            "value": "row.d",
            "below": 9,
            "for_each": "R.t | summarise('task', d='group[0].acc/MEAN')",
        },
    ],
    ids=str,
)
def test_what_does_not_depend_on_the_row_is_computed_once(desk, monkeypatch, keys):
    calls = []
    monkeypatch.setitem(FILTERS, "spy", lambda value: calls.append(value) or value)
    mean = "(R.arrays.step | spy | mean).value"
    spelt = {key: str(text).replace("MEAN", mean) for key, text in keys.items()}
    check = desk.check(**{"for_each": "R.t", **spelt})
    assert (check.outcome, len(check.measurements), len(calls)) == ("holds", 4, 1)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("R.t | where(won=row.won) | length", [3, 3, 1, 3]),
        ("R.by_size | where(key=100 + 100 * row.won) | sum('acc')", [0.6, 0.6, 0.5, 0.6]),
        ("(R.t | summarise(n='(group | length) + row.errors'))[0].n", [4, 6, 5, 4]),
        ("(R.t | summarise(n=text))[0].n", [4, 6, 5, 4]),
        ("R.t | summarise('won', n='group | length') | sum('n') + row.won", [5, 5, 4, 5]),
    ],
)
def test_what_depends_on_the_row_is_computed_for_each(desk, value, expected):
    keys = {"for_each": "R.t", "value": value, "above": 0}
    [check] = desk.claim(keys, let={"text": "'(group | length) + row.errors'"}).checks
    assert [row.value for row in check.measurements] == expected


@pytest.mark.parametrize(
    "value",
    [
        "row.id in ids",
        "row.x in xs",
        "(R.many | pick(id=row.id)).x == row.x",
        "-row.x not in xs",
    ],
)
def test_a_look_up_for_each_row_does_not_visit_every_cell(desk, monkeypatch, value):
    desk.save(many="id,x\n" + "".join(f"c{n},{2 * n}.5\n" for n in range(60)))
    calls, equal = [], logic._equal
    monkeypatch.setattr(logic, "_equal", lambda a, b: calls.append(a) or equal(a, b))
    let = {"ids": "R.many | column('id')", "xs": "R.many | column('x')"}
    [check] = desk.claim({"for_each": "R.many", "value": value}, let=let).checks
    assert (check.outcome, len(check.measurements)) == ("holds", 60)
    assert len(calls) <= 120


def test_the_manual_prints_the_list_of_names(project):
    page = (project / "docs/manual/expressions.md").read_text(encoding="utf-8")
    table = page.partition("\n## The list of names\n")[2]
    printed = [re.findall("`(.*?)`", row) for row in re.findall(r"(?m)^\| (`.*?) \|", table)]
    parts = [names for constant, names in vars(listed_names).items() if constant.isupper()]
    assert printed == list(map(list, parts))
