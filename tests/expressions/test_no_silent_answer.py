"""Inputs that invite a wrong verdict, and what the check says of each."""

import pytest

from site_builder.results.basis import Advice
from site_builder.templating.numbers import show

RUNS = """
model,seed,auc,ok,latency
GB,1,0.82,no,9 ms
GB,2,0.84,no,12 ms
GB,3,0.83,yes,0.1 s
RF,1,0.80,no,9 ms
RF,2,0.81,yes,8 ms
RF,3,,yes,7 ms
"""
GB = "R.runs | where(model='GB')"


def spelt(case):
    """A test's ID from a check's keys, or from what is expected of it."""
    if isinstance(case, dict):
        return "; ".join(f"{key}: {text}" for key, text in case.items())
    return ", ".join(case) if isinstance(case, list) else case


@pytest.fixture(scope="module")
def desk(shared_desk):
    return shared_desk.save(
        runs=RUNS,
        one="loss\n0.1\n\n0.3\n0.2\n",
        means="seed,auc\n1,0.7\n2,0.8\n3,0.9\nMean,0.8\n",
        mittel="seed;auc\n1;0,7\n2;0,8\n3;0,9\nMittelwert;0,8\n",
        units="size,time\nMB,s\n1,0.5\n2,0.7\n",
        oom="seed,acc\n0,0.9\n1,OOM\n2,0.91\n",
        percents="model,acc\nA,91.2%\nB,92.1%\n",
        named="size,acc\nsmall,0.5\nmedium,0.7\nlarge,0.9\n",
        scaled="size,acc\n70B,0.9\n7B,0.5\n13B,0.7\n",
        tokens={"10k": 2, "1M": 3, "1k": 1},
        rates={"lr_1e-3": 3, "lr_1e-4": 2, "lr_1e-5": 1, "lr_5e-2": 4},
        keyed="key,a\nn100,1\nn20,2\nn3000,3\n",
        epochs={"epoch1": 0.5, "epoch10": 0.9, "epoch2": 0.6},
        seeds={"seed0": 0.7, "seed1": 0.74, "seed2": 0.78, "mean": 0.74},
        capital="model,seed,AUC\nGB,1,9\nGB,2,9\nGB,3,9\n",
        sizes={"1000": 0.1, "200": 0.2, "30": 0.4},
        r={"x": 0.82, "y": 0.80, "se": 0.01, "n": 3, "passed": True, "word": "false"},
    )


@pytest.mark.parametrize(
    ("value", "why"),
    [
        ("R.runs | mean('auc')", "outputs/runs.csv:7"),
        ("R.runs | derive(e='1 - row.auc') | median('e')", "outputs/runs.csv:7"),
        ("R.runs | where('row.auc < 0.5') | length", "outputs/runs.csv:7"),
        ("R.runs | share('row.auc > 0.5')", "outputs/runs.csv:7"),
        ("R.runs | column('auc') | max", "outputs/runs.csv:7"),
        ("R.one | mean('loss')", "outputs/one.csv:3"),
        ("R.means | mean('auc')", "'Mean'"),
        ("R.means | length", "'Mean'"),
        ("R.units | length", "words above numbers"),
        ("R.mittel | column('auc') | sum", "'Mittelwert'"),
        ("R.runs | where(model='Gb') | length", "Did you mean 'GB'"),
        ("R.runs | where(\"row.model == 'XGB'\") | length", "no row has model = 'XGB'"),
        ("R.runs | selectattr('model', 'eq', 'gb') | list | length", "Did you mean 'GB'"),
        ("R.runs | rejectattr('model', 'eq', 'rf') | column('seed') | sum", "Did you mean 'RF'"),
        ("R.runs | where(seed=4) | column('auc') | sum", "The nearest is 3"),
        (f"{GB} | where('row.auc > 0.9') | column('auc') | max", "no rows"),
        (f"{GB} | where('row.ok') | length", "used as true or false"),
        (f"{GB} | selectattr('ok') | list | length", "used as true or false"),
        ("1 if R.r.word else 0", "used as true or false"),
        (f"({GB} | sort(attribute='latency') | first).auc", "alphabetically"),
        (f"({GB} + {GB}) | mean('auc')", "counted twice"),
        ("R.oom | column('acc') | min", "'OOM'"),
        ("R.percents | where('row.acc > 85') | length", "is a percentage"),
        ("R.named | summarise(by='size', n='group | length') | increasing('n') | int", "alphabet"),
        ("R.named | sort(attribute='size') | reverse | increasing('acc') | int", "alphabet"),
        ("(R.named | summarise(by='size', m='group[0].acc') | last).m", "alphabet"),
        ("R.tokens | increasing | int", "alphabet"),
        ("R.sizes | decreasing | int", "alphabetical"),
        ("R.seeds.values() | mean", "'mean'"),
        (f"""{GB} | derive(is_gb="row.model == 'Gb'") | sum(attribute='is_gb')""", "mean 'GB'"),
        ("('Gb' not in R.runs | column('model')) | int", "Did you mean 'GB'"),
        ("(R.r.word is not false) | int", "no text equals"),
    ],
)
def test_undecided_and_why(desk, value, why):
    check = desk.check(value=value, at_least=-1)
    assert check.outcome == "undecided"
    assert why in check.measurements[0].doubt


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        ({"value": f"{GB} | where('row.auc > 0.9') | length", "at_most": 0}, "holds"),
        ({"value": f"{GB} | mean('auc')", "above": 0.8}, "holds"),
        ({"value": "(R.runs | pick('row.auc > 0.835')).seed", "near": 2}, "undecided"),
        ({"value": "(R.runs | pick(model='RF', seed=3)).auc", "above": 0}, "undecided"),
        ({"value": "R.runs | where('row.auc is not none') | mean('auc')", "above": 0}, "undecided"),
        ({"value": "R.means | where(\"row.seed != 'Mean'\") | length", "near": 3}, "holds"),
        ({"value": "R.runs | where(model=['GB', 'RF']) | length", "near": 6}, "holds"),
        ({"value": "R.percents | where('row.acc > \"92%\"') | length", "near": 1}, "holds"),
        ({"value": "R.scaled | summarise(by='size', m='group[0].acc') | increasing('m')"}, "holds"),
        ({"value": "R.rates | increasing"}, "holds"),
        ({"value": "R.keyed | increasing('a')"}, "holds"),
        ({"value": "R.epochs | rows | reverse | decreasing('value')"}, "holds"),
        ({"value": "(R.epochs | derive(v='row.value'))[-1].v", "near": 0.9}, "holds"),
        ({"value": f"{GB} | sort(attribute='latency') | mean('auc')", "above": 0.8}, "holds"),
        ({"for_each": "R.named", "value": "row.size != 'smaller'"}, "holds"),
        ({"value": "R.epochs.values() | last", "near": 0.9}, "holds"),
        ({"value": "(R.epochs | rows | sort(attribute='key'))[-1].value", "near": 0.9}, "holds"),
        ({"value": f"({GB} | merge(R.capital, on='seed') | last).AUC", "near": 9}, "holds"),
        ({"for_each": "R.runs", "value": "row.model != 'Gb' or row.seed > 9"}, "undecided"),
        ({"value": f"{GB} | std('auc')", "near": 0.01}, "holds"),
        ({"value": "(R.r.n + 97) | log(10)", "near": 2}, "holds"),
        ({"value": "R.r.x - R.r.y", "at_least": 0.02}, "holds"),
        ({"value": "R.r.x - R.r.y", "below": 0.02}, "fails"),
        ({"value": "R.r.y + 0.02 <= R.r.x"}, "holds"),
        ({"value": "R.sizes | rows | sort(attribute='key') | decreasing('value')"}, "holds"),
        # Without `n`, as with three observations, 4.30 standard errors decide.
        ({"value": "R.r.x", "se": "R.r.se", "above": 0.778}, "undecided"),
        ({"value": "R.r.x", "se": "R.r.se", "above": 0.776}, "holds"),
        ({"value": "R.r.x", "se": "R.r.se", "n": "R.r.n", "above": 0.79}, "undecided"),
        ({"value": "R.r.x", "se": "R.r.se", "n": "R.r.n", "above": 0.776}, "holds"),
    ],
    ids=spelt,
)
def test_outcome(desk, keys, outcome):
    assert desk.check(**keys).outcome == outcome


def test_the_advised_number_of_observations_decides_it(desk):
    advice = desk.check(value=f"{GB} | mean('auc')", above=0.82).measurements[0].advice
    # With sd 0.01 and a margin of 0.01, a t-test's power first reaches 80% at n = 10.
    assert "About 10 observations, in place of 3, would make it hold" in advice


LET = {"x": "R.r.x", "w": "0.001", "flag": "R.r.passed", "m": f"{GB} | mean('auc')"}


@pytest.mark.parametrize(
    ("keys", "qualifiers"),
    [
        ({"value": "m", "above": 0}, []),
        ({"value": "m > 0.5"}, []),
        ({"value": "x", "se": "R.r.se", "above": 0}, []),
        ({"value": "m.value", "above": 0}, ["no interval"]),
        ({"value": "x | round(2) > 0.5"}, ["no interval"]),
        ({"value": "x", "se": "w", "above": 0}, ["typed interval"]),
        ({"value": "x", "se": "x * 0.001", "above": 0}, ["typed interval"]),
        ({"value": "x | estimate([x - w, x + w])", "above": 0}, ["typed interval"]),
        ({"value": "{'value': x, 'low': 0.8, 'high': 0.9}", "above": 0}, ["typed interval"]),
        ({"value": "[x, x + w, x - w] | mean", "above": 0}, ["typed interval"]),
        ({"value": "(R.scaled | max(attribute='acc')).size == '70B'"}, ["no interval"]),
        ({"value": "flag"}, ["asserted by the script"]),
        ({"value": "flag | int", "at_least": 1}, ["asserted by the script"]),
        ({"value": "not not flag"}, ["asserted by the script"]),
    ],
    ids=spelt,
)
def test_qualifiers_are_true(desk, keys, qualifiers):
    assert desk.claim(keys, let=LET).qualifiers == ["no run record", *qualifiers]


@pytest.mark.parametrize(
    "body",
    [
        "{% set low = R.runs | column('auc') | min %}{% expect low > 0.5 %}Fine.{% endexpect %}",
        "{% macro say(ok) %}{% expect ok %}Fine.{% endexpect %}{% endmacro %}"
        "{{ say(R.runs[5].auc != 0) }}",
        "{% set straddles = not m < 0.83 %}{% expect straddles %}Fine.{% endexpect %}",
        "{% set ns = namespace(ok=true) %}{% for row in R.runs %}"
        "{% if row.auc < 0.5 %}{% set ns.ok = false %}{% endif %}{% endfor %}"
        "{% expect ns.ok %}Fine.{% endexpect %}",
        "{% set low = [] %}{% for row in R.runs if row.auc < 0.5 %}{% set _ = low.append(row) %}"
        "{% endfor %}{% expect low | length == 0 %}Fine.{% endexpect %}",
        "{% set ns = namespace(low=[]) %}{% for row in R.runs %}{% if row.auc < 0.5 %}"
        "{% set ns.low = ns.low + [row] %}{% endif %}{% endfor %}"
        "{% expect not ns.low %}Fine.{% endexpect %}",
    ],
)
def test_no_detour_gets_around_a_guard(desk, body):
    desk.claim({"value": "m", "above": 0}, let=LET, body=body)
    assert "a sentence was withheld" in desk.book.claimbook("check", code=1).output


@pytest.mark.parametrize("stray", ["Bé ", "bé", "Bé.", "Be\u0301", "\uff22é"])
@pytest.mark.parametrize("step", ["where(model='Bé')", "summarise(by='model', n='group | length')"])
def test_a_category_with_two_spellings_gets_a_notice(desk, stray, step):
    desk.save(models=[{"model": name} for name in ("Bé", "C", stray)])
    notices = desk.traced(f"R.models | {step}").basis.each(Advice)
    assert any("models.json › [2].model differs from 'Bé'" in each.message for each in notices)


def test_a_doubted_number_is_not_printed_as_plain_fact(desk):
    desk.claim({"value": "R.r.x", "above": 0}, body="At most {{ R.runs | column('auc') | max }}.")
    assert "question mark: outputs/runs.csv:7" in desk.book.claimbook("check").output


@pytest.mark.parametrize(
    ("printed", "text"),
    [
        ("'{:.2f}'.format(R.r.x + 0.05)", "0.87"),
        ("(R.r.x + 0.05) ~ ' points'", "0.87 points"),
        ("[R.r.x, R.r.y] | join(' to ')", "0.82 to 0.8"),
        ("(R.r.x | estimate([R.r.y, 0.84])) | num(1)", "0.82"),
        ("(R.r.y / 16.01) | pvalue", "0.04997"),
    ],
)
def test_a_formatted_number_keeps_its_origin_and_its_meaning(desk, printed, text):
    shown = show(desk.traced(printed))
    assert shown.startswith(text)
    assert "outputs/r.json" in shown.markdown
