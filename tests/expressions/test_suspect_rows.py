"""Rows that may be no observations raise a doubt, which either line in its message settles."""

import re

import pandas as pd
import pytest

FOUR = "run1,0.70\nrun2,0.74\nrun3,0.78\nrun4,0.82\n"
METHODS = "kNN,0.7\nMICE,0.9\nEM,0.6\n"


def counts(desk, rows, then=""):
    """The number of rows after each of the two lines that the doubt offers."""
    check = desk.check(value=f"{rows}{then} | length", at_least=0)
    assert check.outcome == "undecided"
    lines = re.search(r"out with (.*), or count it with (.*)", check.measurements[0].doubt)
    checks = [
        desk.check(value=f"{rows} | {line}{then} | length", above=0) for line in lines.groups()
    ]
    assert [check.outcome for check in checks] == ["holds", "holds"]
    return [check.measurements[0].value for check in checks]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (FOUR + "Átlag,0.1", [4, 5]),
        ("Moyenne d'essai,0.76\n" + FOUR, [4, 5]),
        ("2,0.7\n4,0.8\n8,0.9\nNone,0.8", [3, 4]),
        ("1,0.7\n2,0.8\n3,0.9\nmean (n=3),0.8", [3, 4]),
        ("1,0.7\n2,0.8\n3,0.9\nmean,0.8\nstd,0.1\nmin,0.7\n50%,0.8\nmax,0.9", [3, 8]),
        (METHODS + "mean,0.1", [3, 4]),
        (METHODS + "macro avg,0.7\nSTD,0.1", [3, 5]),
    ],
)
def test_either_line_settles_the_doubt(desk, rows, expected):
    desk.save(t=f"the label,acc\n{rows}\n")
    assert counts(desk, "R.t | rows") == expected


@pytest.mark.parametrize(
    "then",
    [
        " | sort(attribute='acc') | derive(e='1 - row.acc')",
        " | summarise(by='method', best='group[0].acc')",
    ],
)
def test_the_doubt_and_its_answer_pass_through_filters(desk, then):
    desk.save(t=f"method,acc\n{METHODS}Average,0.1\n")
    assert counts(desk, "R.t", then) == [3, 4]


@pytest.mark.parametrize(
    "rows",
    [
        "mean,0.8\nkNN,0.7\nMICE,0.9",
        METHODS + "Mean imputation,0.7333",
        "resnet18,0.7\nresnet50,0.85\nViT,0.91",
        "a,0.7\nb,0.8\nc,OOM\nd,0.9",
    ],
)
def test_other_labels_raise_no_doubt(desk, rows):
    desk.save(t=f"label,acc\n{rows}\n")
    assert desk.check(value="R.t | length", at_least=3).outcome == "holds"


def test_a_last_row_without_a_label(desk):
    desk.save(t="seed,acc\n1,0.7\n2,0.9\n,0.8\n")
    assert "has no seed" in desk.check(value="R.t | mean('acc')", above=0).measurements[0].doubt


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"gb.json": [0.8], "rf.json": [0.7], "chosen.json": [0.8]}, [2, 3]),
        ({"s1.json": [0.8], "s2.json": [0.7], "s1 (1).json": [0.8]}, [2, 3]),
        ({"s1/m.json": [0.8], "s2/m.json": [0.7], "top_s2/m.json": [0.7]}, [2, 3]),
        ({"a.csv": [0.8, 0.6], "b.csv": [0.7, 0.6], "kept.csv": [0.8, 0.6]}, [4, 6]),
        ({"a.csv": [0.8, 0.6], "mean.csv": [0.7], "z.csv": [0.7, 0.6]}, [4, 5]),
        ({"a/m.json": [0.8], "b/deep/m.json": [0.7], "died/log.txt": [0]}, [2, 3]),
    ],
)
def test_entries_of_a_folder_that_may_be_no_runs(desk, files, expected):
    for name, scores in files.items():
        table = pd.DataFrame({"acc": scores}).to_csv(index=False)
        desk.book.write(f"outputs/sweep/{name}", table if "csv" in name else {"acc": scores[0]})
    assert counts(desk, "R.sweep | rows") == expected


def test_numbered_runs_may_agree_and_a_folder_of_pictures_is_no_row(desk):
    desk.save(**{f"sweep/{model}-{seed}": {"acc": 1} for model in "ab" for seed in (1, 2)})
    desk.book.write("outputs/sweep/plots/a.png", b"")
    assert desk.check(value="R.sweep | rows | length", near=4).outcome == "holds"


def test_a_short_row_gives_no_value(desk):
    desk.save(t="seed,gpus,acc,loss\n1,2,0.91,0.2\n2,2,0.92,\n3,0.93,0.22\n")
    for value in ("column('acc') | min", "share('row.loss is none')", "length"):
        why = desk.check(value=f"R.t | {value}", above=0).measurements[0].doubt
        assert "outputs/t.csv:4 has fewer cells than the header" in why
    assert desk.check(value="R.t[1].acc", near=0.92).outcome == "holds"


def test_the_line_in_the_message_reads_a_ragged_log(desk):
    log = "epoch,loss,val\n1,0.9\n2,0.8,0.7\n3,0.6\n"
    desk.save(log=log, **{"logs/a1": log, "logs/a2": log})
    why = desk.check(value="R.log | column('loss') | min", above=0).measurements[0].doubt
    line = re.search(r"rows\(.*?\)", why)[0]
    for rows, size in (("R.log", 3), ("R.logs", 6)):
        assert desk.check(value=f"{rows} | {line} | length", near=size).outcome == "holds"
        lowest = f"{rows} | {line} | column('%s') | min"
        assert desk.check(value=lowest % "loss", near=0.6).outcome == "holds"
        assert "is missing" in desk.check(value=lowest % "val", above=0).measurements[0].doubt
        assert "fewer cells" not in desk.book.claimbook("check", code=None).output


def test_an_earlier_narrower_table_is_not_skipped_as_a_title(desk):
    desk.book.write("outputs/t.csv", "Runs\nm,auc\na,0.8\nb,0.7\nm,auc,f1\nc,0.6,0.5\n")
    said = desk.book.claimbook("eval", "results.t", code=2).output
    assert "outputs/t.csv:5" in said
    assert "second header" in said


def test_files_that_were_joined_with_their_boms(desk):
    desk.book.write("outputs/t.csv", "\ufeffm,auc\r\na,0.8\r\n\ufeffauc,m\r\n0.6,b\r\n".encode())
    assert desk("R.t") == [{"m": "a", "auc": 0.8}, {"m": "b", "auc": 0.6}]


@pytest.mark.parametrize(
    ("keys", "outcome"),
    [
        (["mini", "nano", "xl"], "undecided"),
        (["py3.10", "py3.11", "py3.9"], "undecided"),
        (["1.10", "1.8", "1.9"], "undecided"),
        (["py3.7", "py3.8", "py3.9"], "holds"),
        (["lr0.01", "lr0.05", "lr0.1"], "holds"),
        (["2026-01-30", "2026-02-01", "2026-11-01"], "holds"),
    ],
)
def test_a_trend_needs_an_order_that_numbers_give(desk, keys, outcome):
    desk.save(t={key: rank for rank, key in enumerate(keys)})
    assert desk.check(value="R.t | increasing").outcome == outcome


def test_what_a_sorted_list_holds_is_not_in_doubt(desk):
    desk.save(t=f"method,acc\n{METHODS}")
    assert desk.check(value="'EM' in R.t | column('method') | sort").outcome == "holds"


def test_an_unnamed_index_beside_a_column_named_index(desk):
    (desk.book.root / "outputs").mkdir()
    frame = pd.DataFrame({"index": [7, 8, 9]})
    frame.iloc[[2, 0, 1]].to_parquet(desk.book.root / "outputs/shuffled.parquet")
    frame.iloc[1:].to_parquet(desk.book.root / "outputs/cut.parquet")
    assert desk("[R.shuffled[0], R.cut[0]]") == [{"level_0": n, "index": 7 + n} for n in (2, 1)]
