"""The command on files as users save them."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from claimbook import __main__ as command
from claimbook.gate import Settings, run_gate

TARGETS = ["ACL", "Baker's", "Medial OA"]
IDS = ["007", "7", "1.2.840.10", "1.2.840.1", "NA", *(f"s{n}" for n in range(35))]
FILES = ["gold.csv", "a.csv", "b.csv"]


def main(arguments):
    return command.main(["gate", *arguments])


@pytest.fixture
def frames(tmp_path, monkeypatch):
    """Gold, A and B, where B is far better. Files go to a fresh working directory."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    labels = (rng.random((len(IDS), 3)) < 0.4).astype(int)
    tables = (
        labels,
        labels / 2 + rng.normal(size=labels.shape),
        3 * labels + rng.normal(size=labels.shape),
    )
    index = pd.Index(IDS, name="Study")
    return [pd.DataFrame(table, index, TARGETS).round(4).reset_index() for table in tables]


def save(frames, **options):
    for frame, name in zip(frames, FILES, strict=True):
        frame.to_csv(name, **{"index": False, **options})


@pytest.fixture
def judge(capsys):
    def run(*options):
        assert main([*FILES, "--json", "--permutations", "99", *options]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def refusal(capsys):
    def run(*options):
        assert main([*FILES, *options]) == 2
        output = capsys.readouterr()
        assert not output.out
        return output.err

    return run


def test_the_real_command_exits_0_on_either_verdict_and_2_on_bad_input(frames, project):
    save(frames)
    gold, a, b = (Path(name).resolve() for name in FILES)
    runs = [
        subprocess.run(
            [sys.executable, "-m", "claimbook", "gate", *files],
            cwd=project,
            capture_output=True,
            text=True,
        )
        for files in ([gold, a, b], [gold, b, a], [gold, a, "absent.csv"])
    ]
    assert [run.returncode for run in runs] == [0, 0, 2]
    assert [run.stdout.split()[-1] for run in runs[:2]] == ["SHIP", "NOISE"]
    assert "Smallest detectable edge (80% power): about" in runs[0].stdout
    assert runs[2].stderr.startswith("error: absent.csv: cannot be read")


def test_the_document_holds_scikit_learns_aucs(frames, judge):
    save(frames)
    gold, a, b = (frame[TARGETS] for frame in frames)
    document = judge()
    assert (document["cases"], document["p_value"]) == (len(IDS), 0.01)
    assert document["macro_a"] == pytest.approx(roc_auc_score(gold, a))
    assert document["macro_b"] == pytest.approx(roc_auc_score(gold, b))
    assert {t["target"]: t["positives"] for t in document["targets"]} == gold.sum().to_dict()


@pytest.mark.parametrize("null", ["combined", "gaussian"])
def test_the_order_of_rows_and_columns_changes_nothing(frames, judge, null):
    save(frames)
    clean = judge("--null", null)
    save([frame.sample(frac=1, random_state=n).iloc[:, ::-1] for n, frame in enumerate(frames)])
    assert judge("--null", null) == clean
    assert judge("--null", null, "--seed", "1")["null"] != clean["null"]


@pytest.mark.parametrize(
    "options",
    [
        {"index": True},
        {"encoding": "utf-8-sig"},
        {"sep": ";", "decimal": ","},
        {"sep": "\t", "decimal": ","},
        {"decimal": ","},
        {"lineterminator": "\r\n", "quoting": csv.QUOTE_ALL},
    ],
    ids=str,
)
def test_the_way_of_saving_changes_nothing(frames, judge, options):
    save(frames)
    clean = judge()
    save(frames, **options)
    assert judge() == clean


@pytest.mark.parametrize("title", ["Scores\n\n", "Scores,,,\nMade,today,,\n,,,\n", "sep=,\n"])
def test_titles_and_empty_rows_change_nothing(frames, judge, title):
    save(frames)
    clean = judge()
    for path in map(Path, FILES):
        path.write_text(title + path.read_text() + "\n,,,\n")
    assert judge() == clean


def test_header_case_and_extra_rows_change_nothing(frames, judge):
    save(frames)
    clean = judge()
    gold, a, b = frames
    a.loc[len(a)] = ["unlabelled", np.nan, 0.5, 0.5]
    save(
        [
            gold.astype(dict.fromkeys(TARGETS, bool)),
            a.rename(columns=str.upper),
            b.rename(columns=str.lower),
        ]
    )
    assert judge() == clean


def test_reports_and_unlabelled_rows_are_left_out_with_a_notice(frames, judge):
    save(frames)
    clean = judge()
    gold = pd.concat([frames[0], pd.DataFrame({"Study": [f"u{n}" for n in range(200)]})])
    gold.insert(1, "Report", 'Torn; "no" fracture,\nmild; effusion')
    save([gold.assign(Age=range(len(gold))).iloc[::-1], *frames[1:]])
    notices = [
        "Left out columns without 0/1 labels: 'Age', 'Report'.",
        "Left out 200 of 240 rows as unlabelled.",
    ]
    assert judge() == {**clean, "notices": notices}


@pytest.mark.parametrize("name", ["index", "level_0", "...1"])
def test_a_named_index_column_is_not_taken_for_the_id(frames, judge, name):
    save(frames)
    clean = judge()
    shuffled = [f.sample(frac=1, random_state=n, ignore_index=True) for n, f in enumerate(frames)]
    save(shuffled, index=True, index_label=name)
    assert judge() | {"notices": []} == clean
    save([frame.rename(columns={"Study": name}) for frame in frames])
    assert judge() == clean


def test_labels_under_the_name_of_an_index_are_a_target(frames, judge):
    save([frame.rename(columns={"ACL": "level_0"}) for frame in frames])
    assert len(judge()["targets"]) == len(TARGETS)


def test_the_id_may_follow_a_text_column(frames, judge):
    save(frames)
    clean = judge()
    save([frames[0].assign(Report="Torn").iloc[:, ::-1], *frames[1:]])
    assert judge() | {"notices": []} == clean


def test_a_closed_pipe_is_no_error(project):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "claimbook", "gate", "--demo"]
    done = subprocess.run(command, cwd=project, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_single_class_target_is_left_out_with_a_notice(frames, judge):
    gold, a, b = frames
    save([gold.assign(ACL=0), b, a])
    document = judge()
    assert document["verdict"] == "NOISE"
    assert document["notices"] == ["Left out 'ACL': it has one class only."]
    chosen = judge("--targets", "medial oa,baker's", "--id", "study")
    assert document == {**chosen, "notices": document["notices"]}


@pytest.mark.parametrize(
    ("file", "cell"),
    [
        (0, "2"),
        (0, "0.5"),
        (0, "yes"),
        (0, ""),
        (1, ""),
        (1, "NaN"),
        (2, "-inf"),
        (2, "1e999"),
        (2, "high"),
    ],
)
def test_an_unusable_cell_is_refused_by_file_line_case_and_column(frames, refusal, file, cell):
    frames[file] = frames[file].astype(str)
    frames[file].loc[2, "ACL"] = cell
    save(frames)
    message = refusal()
    assert message.startswith(f"error: {FILES[file]}")
    assert f"line 4, case '1.2.840.10', column 'ACL': {cell!r}" in message


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        (1, lambda f: f.iloc[1:], "a.csv: no row for 1 of the 40 cases: '007'"),
        (
            0,
            lambda f: pd.concat([f, f[:1]]),
            "gold.csv: duplicate IDs in column 'Study': '007' (lines 2 and 42)",
        ),
        (2, lambda f: pd.concat([f, f[:1]]), "b.csv: duplicate IDs"),
        (2, lambda f: f.drop(columns="ACL"), "b.csv: no column 'ACL'"),
        (1, lambda f: f.drop(columns="Study"), "a.csv: no ID column 'Study'"),
        (1, lambda f: f.assign(acl=0), "a.csv:1: columns share a name: 'ACL', 'acl'"),
        (0, lambda f: f.replace({"007": ""}), "a labelled row has no ID"),
        (0, lambda f: f[:0], "gold.csv: no column of 0/1 labels"),
        (0, lambda f: f[:1], "No target has both"),
    ],
)
def test_an_unusable_table_is_refused(frames, refusal, file, change, words):
    frames[file] = change(frames[file])
    save(frames)
    assert words in refusal()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty"),
        ("Study,ACL".encode("utf-16"), "not UTF-8"),
        (b'Study,ACL\n1,"0.5\n2,0.1\n', "a.csv:2: a quote opens here and never closes"),
        (b"Study,ACL\n1,0.5\n2,0,5\n3,0.1\n", "a.csv:3: has more cells than the 2"),
        (b"Study,ACL\n1,0,5\n2,0,5\n3,0,1\n", "has more cells than the 2"),
    ],
)
def test_an_unreadable_file_is_refused(frames, refusal, content, words):
    save(frames)
    Path("a.csv").write_bytes(content)
    assert words in refusal()


def test_a_comma_that_may_mark_thousands_is_refused(frames, refusal):
    frames[1]["ACL"] = ["1,250", *["900"] * 39]
    save(frames)
    assert "a.csv:2: the comma in '1,250'" in refusal()


def test_folds_split_by_parity(frames, judge, refusal):
    save(frames)

    def with_folds(folds):
        pd.DataFrame({"study": IDS, "Fold": folds}).to_csv("folds.csv", index=False)
        return "--folds", "folds.csv"

    position = np.arange(len(IDS))
    four = judge(*with_folds(position % 4))["cross_fit_gain"]
    assert four == judge(*with_folds(position % 2))["cross_fit_gain"]
    assert four != judge(*with_folds(position // 20))["cross_fit_gain"]
    assert "folds.csv: the labelled cases need both" in refusal(*with_folds(2 * position))
    assert "not a whole number" in refusal(*with_folds(position / 2))


@pytest.mark.parametrize(
    "option",
    ["--alpha=0", "--alpha=nan", "--draws=5", "--resamples=0", "--seed=-1", "--swap-share=90"],
)
def test_a_senseless_setting_is_refused_by_name(frames, refusal, option):
    assert refusal(option).startswith(f"error: {option[2:].split('=')[0]} must be")


def test_out_writes_five_files_in_which_names_stay_text(frames, judge):
    name = r"=1+$\x$ <b>"
    save([frame.rename(columns={"ACL": name}) for frame in frames])
    document = judge("--out", "new/out")
    out = Path("new/out")
    assert json.loads((out / "gate.json").read_text()) == document
    targets = pd.read_csv(out / "gate_targets.csv")
    assert targets["target"][0] == f"'{name}"
    assert targets["delta"].tolist() == pytest.approx([t["delta"] for t in document["targets"]])
    assert pd.read_csv(out / "gate_null.csv")["gain"].mean() == pytest.approx(
        document["null"]["mean"]
    )
    assert [ElementTree.parse(path).getroot().tag[-3:] for path in out.glob("*.svg")] == ["svg"] * 2


def test_out_never_overwrites_an_input(frames, capsys):
    save(frames)
    gold = Path("gold.csv").rename("gate_targets.csv")
    before = gold.read_bytes()
    assert main([str(gold), "a.csv", "b.csv", "--out", "."]) == 2
    assert "would overwrite" in capsys.readouterr().err
    assert gold.read_bytes() == before


@pytest.mark.parametrize(("edge", "verdict"), [([], "NOISE"), (["0.06"], "SHIP")])
def test_the_demo_needs_no_files_and_says_that_it_is_simulated(capsys, edge, verdict):
    assert main(["--demo", *edge]) == 0
    text = capsys.readouterr().out
    assert "simulated" in text
    assert text.endswith(f"Verdict: {verdict}\n")


@pytest.mark.parametrize("column", ["patient_id", "PatientID", "SeriesUID", "Subject"])
def test_a_repeating_id_groups_the_rows_unless_another_is_named(frames, judge, column):
    frames[2][column] = [f"p{n // 2}" for n in range(len(IDS))]
    save(frames)
    found, named = judge(), judge("--group", column.lower())
    assert (named["groups"], named["notices"]) == (20, [])
    assert f"{column!r} count as one group" in found["notices"][0]
    assert found | {"notices": []} == named
    assert judge("--group", "study")["groups"] == 40


def test_rows_that_are_alike_are_grouped_whatever_their_column_is_called(frames, judge):
    twice = [pd.concat([f.assign(Study=f["Study"] + side) for side in "LR"]) for f in frames]
    save([twice[0].assign(zq=IDS[5:] * 2 + IDS[5:15]), *twice[1:]])
    assert judge()["groups"] is None
    save([twice[0].assign(zq=[*range(40)] * 2), *twice[1:]])
    assert judge()["groups"] == 40


def test_a_site_beside_the_patient_is_no_group_and_crossed_ids_are_refused(frames, judge, refusal):
    gold, row = frames[0], np.arange(40)
    save([gold.assign(patient=row // 2, site_id=row // 14), *frames[1:]])
    assert judge()["groups"] == 20
    save([gold.assign(patient=row // 2, reader_id=row % 11), *frames[1:]])
    assert "'patient', 'reader_id' group the rows in different ways" in refusal()


def test_the_grouping_column_is_not_said_to_be_left_out(frames, judge):
    save([frames[0].assign(patient=np.arange(40) // 2), *frames[1:]])
    assert [notice.split()[0] for notice in judge()["notices"]] == ["Rows"]


def test_a_column_on_which_the_predictors_disagree_groups_nothing(frames, judge):
    gold, a, b = (pd.concat([f.assign(Study=f["Study"] + side) for side in "LR"]) for f in frames)
    save([gold, a.assign(votes=a["ACL"]), b])
    assert judge()["groups"] == 40
    save([gold, a.assign(votes=a["ACL"]), b.assign(votes=b["ACL"].round())])
    assert judge()["groups"] is None


def test_too_few_patients_cannot_tell_and_exit_0(frames, judge):
    save([frames[0].assign(patient=np.arange(40) // 8), *frames[1:]])
    document = judge()
    assert document["verdict"] == "CANNOT TELL"
    assert "at least 10 groups, and this has 5" in document["reasons"][0]


def test_other_repeating_columns_are_not_taken_for_groups(frames, judge):
    row = np.arange(40)
    frames[0] = frames[0].assign(age=30 + row % 15, sex=["f", "m"] * 20, fluid=row % 12)
    save(frames)
    assert judge()["groups"] is None


@pytest.mark.parametrize("carries_labels", [False, True])
def test_a_single_targets_scores_may_have_any_name(frames, judge, refusal, carries_labels):
    gold, a, b = (frame[["Study", "ACL"]] for frame in frames)
    save([gold, a, b])
    clean = judge()
    a, b = a.rename(columns={"ACL": "pred"}), b.rename(columns={"ACL": "y_prob"})
    if carries_labels:
        a, b = a.assign(ACL=gold["ACL"]), b.assign(ACL=gold["ACL"])
    save([gold, a, b])
    assert judge() | {"notices": []} == clean
    save([gold, a.assign(logit=1.5), b])
    assert "a.csv: name the scores with --score" in refusal()
    assert judge("--score", "pred") | {"notices": []} == clean


def test_a_loss_refuses_scores_that_are_not_probabilities(frames, refusal):
    save(frames)
    assert "a.csv: log loss needs probabilities" in refusal("--metric", "log-loss")


def test_several_challengers_are_reported_and_written_one_by_one(frames, capsys):
    save(frames)
    frames[1].to_csv("c.csv", index=False)
    assert main([*FILES, "c.csv", "--out", "out"]) == 0
    assert capsys.readouterr().out.endswith("Verdict: SHIP b.csv\n")
    document = json.loads(Path("out/gate.json").read_text())
    assert [each["verdict"] for each in document["challengers"]] == ["SHIP", "NOISE"]
    assert Path("out/challenger-2/gate_null.svg").exists()


@pytest.mark.parametrize(
    "copy",
    [
        lambda truth: {"y_true": truth},
        lambda truth: {"ACL": 2 * truth - 1},
        lambda truth: {"ACL": truth.where(truth.index != 3, 1 - truth)},
    ],
    ids=["another name", "plus and minus one", "one label corrected since"],
)
def test_a_near_copy_of_the_labels_is_never_scored(frames, judge, refusal, copy):
    gold, a, b = (frame[["Study", "ACL"]] for frame in frames)
    save([gold, a, b])
    clean = judge()
    b = b.rename(columns={"ACL": "pred"}).assign(**copy(gold["ACL"]))
    save([gold, a, b])
    assert judge() | {"notices": []} == clean
    save([gold, a, b.assign(pred="tensor(0.31)")])
    assert "They may be 'pred'. Its" in refusal()


def test_hard_predictions_of_a_rare_target_are_no_copy_of_it(frames, judge, refusal):
    gold, a, b = (frame[["Study", "ACL"]] for frame in frames)
    row = np.arange(40)
    gold, half_found = gold.assign(ACL=1 * (row < 4)), a.assign(ACL=1 * (row < 2))
    save([gold, a.assign(ACL=0.1), b])
    assert judge()["notices"] == []
    save([gold, half_found.assign(seconds=row / 7), b])
    assert "They may be 'ACL', 'seconds'" in refusal()


def test_a_column_that_every_file_carries_is_no_target(frames, judge):
    save(frames)
    clean = judge()
    save([frame.assign(sex=np.arange(40) % 2) for frame in frames])
    assert judge() == {**clean, "notices": ["Left out columns that are not scored: 'sex'."]}


def test_the_id_may_follow_the_patient(frames, judge):
    save([frame.assign(patient=np.arange(40) // 2).iloc[:, ::-1] for frame in frames])
    assert judge("--group", "patient")["groups"] == 20


def test_labels_in_words_do_not_make_another_column_the_target(frames, refusal):
    gold = frames[0][["Study"]].assign(dx=["yes", "no"] * 20, sex=frames[0]["ACL"])
    save([gold, *(f[["Study", "ACL"]].rename(columns={"ACL": "pred"}) for f in frames[1:])])
    assert "If it is 'dx'" in refusal()


@pytest.mark.parametrize("metric", ["auc", "average-precision", "log-loss", "squared-error"])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_files_and_arrays_give_one_answer_and_one_advice(frames, judge, metric, is_grouped):
    gold, *scores = frames
    gold["ACL"] = (np.arange(40) < 3).astype(int)
    for frame in scores:  # with many ties
        frame[TARGETS] = np.where(frame[TARGETS] > 1, 0.8, 0.3)
    patients = np.arange(40) // 2 if is_grouped else None
    save([gold.assign(who=patients) if is_grouped else gold, *scores])
    document = judge("--metric", metric, *(["--group", "who"] if is_grouped else []))
    arrays = (frame[TARGETS[::-1]] for frame in frames)
    settings = Settings(metric=metric, draws=99)
    result = run_gate(*arrays, names=TARGETS[::-1], groups=patients, settings=settings).document()
    assert result | {"targets": result["targets"][::-1]} == document
    advice = " ".join(document["notices"])
    assert "'Medial OA' equal the labels" in advice
    assert ("'ACL' cannot earn a SHIP" in advice) == (metric in ("auc", "average-precision"))
