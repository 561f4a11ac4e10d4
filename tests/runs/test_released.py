"""What the released versions stored. Each folder of `released/` was written by that commit."""

import json
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).with_name("released")


def unpack(lab, name):
    shutil.copytree(RELEASED / name, lab.root, dirs_exist_ok=True)


@pytest.mark.parametrize("commit", ["f5451ed", "03994b8"])
def test_records_stay_fresh_and_verified_and_follow_a_comment(lab, commit):
    unpack(lab, commit)
    lab.book.commit()
    assert set(lab.book.states().values()) == {"fresh"} and lab.status().verification.matched
    assert [lab.flaws(name) for name in ("a", "shell", "gpu")] == [set(), set(), {"self-reported"}]
    assert "One rented GPU" in lab.page("gpu")
    started = json.loads(lab.read("outputs/runs/a.json"))["started"]
    lab.write("outputs/a.json", f"{lab.read('outputs/a.json')}\n")
    lab.edit("experiments/a.py", "import json", "import json  # A comment.")
    assert "a: record updated without running" in lab.run().stdout
    assert lab.status().record.started == started and "matched" in lab.page()
    lab.run("--force", "a")
    assert "matched" not in lab.page()


def test_a_verification_from_an_earlier_day_than_the_run_is_not_shown(lab):
    unpack(lab, "f5451ed")
    lab.edit("outputs/runs/a.json", "2026-12-26T", "2026-12-27T")
    assert lab.reason() == "" and "matched" not in lab.page()
    lab.claimbook("verify", "--record", "a")
    assert "matched" in lab.page()


def test_a_differing_rerun_outlasts_a_forced_run(lab):
    unpack(lab, "03994b8")
    assert lab.flaws("noisy") == {"a rerun differed"}
    lab.run("--force", "noisy")
    assert lab.flaws("noisy") == {"a rerun differed"}


def test_a_killed_run_is_undone(lab):
    """Its script had half written its own output, and overwritten a result without a record."""
    unpack(lab, "03994b8-killed")
    (lab.root / "dot-claimbook").rename(lab.root / ".claimbook")
    assert "undid a run" in lab.claimbook("status").stderr
    assert lab.value() == [1] and lab.reason() == ""
    assert "No run here had made outputs/mine.json" in lab.run("--force").stdout
    [copy] = lab.root.glob(".claimbook/kept/a/*/outputs/mine.json")
    assert copy.read_text() == "7\n"
