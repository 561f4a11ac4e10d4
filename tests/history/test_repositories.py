"""Renames, merges, clones and settings."""

import json
import os
import shutil

import pytest

from site_builder.logbook.history import cache
from site_builder.project import git

LOOSE = "- {name: Small, value: results.r.rate, at_most: 0.1}"
OTHER = "- {name: Level, value: results.r.q, above: 0}"
BEFORE = "Committed before the first recorded result"
SECOND = {"id": "claim-2", "text": "The effect is small."}
TEMPLATE = "templates/claims/claim-1.md.j2"


def test_a_renamed_claim_keeps_its_history(failed):
    failed.book.write("official_claims.json", [{"id": "small", "text": "It is tiny."}])
    failed.git("rm", "-q", TEMPLATE).checks(LOOSE, claim="small")
    assert failed.moved() == ["small"]
    assert failed.commit().moved() == ["small"]


def test_renumbered_claims_keep_their_own(failed):
    failed.book.write("official_claims.json", [{"id": "claim-1", "text": "New."}, SECOND])
    failed.checks(OTHER).checks(claim="claim-2")
    for _ in range(2):
        assert failed.moved() == []
        assert failed.history("claim-1").startswith("Added after")
        assert failed.history("claim-2").startswith(BEFORE)
        failed.commit()


def test_a_deleted_template_is_remembered(failed):
    assert failed.git("rm", "-q", TEMPLATE).commit().moved() == ["claim-1"]
    assert "removed after the first recorded result (commit" in failed.history()
    assert failed.checks().commit().history().startswith(BEFORE)
    assert failed.git("rm", "-q", TEMPLATE).commit().checks(LOOSE).commit().moved() == ["claim-1"]


def test_a_renamed_result_is_the_same_result(failed):
    failed.git("mv", "outputs/r.json", "outputs/s.json")
    failed.checks("- {name: Small, value: results.s.rate, at_most: 0.05}").commit()
    assert failed.history().startswith(BEFORE)
    assert failed.checks(LOOSE.replace(".r.", ".s.")).commit().moved() == ["claim-1"]


def test_a_logbook_may_move_into_a_folder(failed, monkeypatch):
    (failed.book.root / "a b").mkdir()
    failed.checks(LOOSE).commit().git("mv", "official_claims.json", "templates", "outputs", "a b")
    failed.commit()
    monkeypatch.chdir("a b")
    assert failed.moved() == ["claim-1"]
    assert failed.call("diff", "HEAD").startswith("No verdict, goalpost")


def test_a_change_on_a_branch_is_dated_by_its_own_commit(story):
    story.checks().commit().git("checkout", "-qb", "side").checks(LOOSE).commit().result().commit()
    story.git("checkout", "-q", "main").commit().git(
        "merge", "-q", "--no-ff", "side", "-m", "Merge"
    )
    assert story.moved() == []
    assert story.history().startswith(BEFORE)


def test_a_merge_that_restores_an_easier_check_is_a_change(story):
    story.checks(LOOSE).commit().git("branch", "side").checks().commit().result().commit()
    story.git("checkout", "-q", "side").commit().git("merge", "--no-commit", "main")
    assert story.checks(LOOSE).commit().moved() == ["claim-1"]


def test_both_branches_edits_survive_a_merge(failed):
    failed.git("checkout", "-qb", "side").checks(LOOSE).commit().git("checkout", "-q", "main")
    failed.book.write(TEMPLATE, failed.book.read(TEMPLATE).replace("exact", "audit"))
    failed.commit().git("merge", "-q", "side", "-m", "Merge")
    assert failed.moved() == ["claim-1"]
    assert failed.history().count("Changed after") == 1


@pytest.mark.parametrize(("check", "moved"), [("2001", []), ("2003", ["claim-1"])])
def test_between_branches_the_clock_decides(story, monkeypatch, check, moved):
    story.checks().commit().git("checkout", "-qb", "side")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2002-01-01T00:00:00Z")
    story.result().commit().git("checkout", "-q", "main")
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{check}-01-01T00:00:00Z")
    assert story.checks(LOOSE).commit().git("merge", "-q", "side", "-m", "Merge").moved() == moved


def test_an_ignored_result_is_dated_by_its_record(story):
    story.book.write(".gitignore", "outputs/r.json")
    story.book.write("experiments/manifest.toml", "[r]\noutputs = ['outputs/r.json']")
    assert story.checks().result().commit().history().startswith("History unknown")
    story.call("record", "r")
    assert story.commit().checks(LOOSE).commit().moved() == ["claim-1"]


def test_a_run_from_before_the_check_is_told(story):
    story.book.write("experiments/manifest.toml", "[r]\nscript = 'r.py'")
    story.book.write("r.py", "open('outputs/r.json', 'w').write('{\"rate\": 0.08}')")
    story.commit().book.claimbook("run")
    story.checks(LOOSE).git("add", "templates").git("commit", "-qm", "Check").commit()
    assert "though that run was made from a commit without it" in story.history()


def test_history_is_unknown_in_a_shallow_clone_and_outside_git(failed, tmp_path, monkeypatch):
    failed.checks(LOOSE).commit()
    failed.git("clone", "-q", "--depth=1", failed.book.root.as_uri(), tmp_path / "clone")
    monkeypatch.chdir(tmp_path / "clone")
    assert failed.history() == "History unknown: this is a shallow clone."
    assert "history unknown" in failed.qualifiers()
    failed.book.call("git", "-C", tmp_path / "clone", "fetch", "-q", "--unshallow")
    assert failed.moved() == ["claim-1"]
    shutil.rmtree(".git")
    assert failed.history() == "History unknown: the logbook is not in a git repository."
    assert "history unknown" not in failed.qualifiers()


def test_another_users_repository_gives_a_qualifier_despite_the_cache(failed, monkeypatch):
    assert "history unknown" not in failed.qualifiers()
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert "history unknown" in failed.qualifiers()


def test_a_commit_has_the_date_that_git_log_shows(story, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2001-02-03T23:30:00-0800")
    assert "of 2001-02-03" in story.checks().result().commit().history()


def test_the_cache_does_not_outlive_the_code(tmp_path, monkeypatch):
    assert [cache.HistoryCache(tmp_path).get("a", lambda n=n: n) for n in (1, 2)] == [1, 1]
    monkeypatch.setattr(cache, "_code_digest", lambda: "another version")
    assert cache.HistoryCache(tmp_path).get("a", lambda: 3) == 3


def test_settings_and_line_ends_change_nothing(failed):
    for setting in ("color.ui=always", "log.showSignature=true", "diff.noprefix=true"):
        failed.git("config", *setting.split("="))
    failed.git("config", "diff.renames", "copies").git("config", "core.autocrlf", "true")
    failed.book.write(TEMPLATE, failed.book.read(TEMPLATE).replace("\n", "\r\n").encode())
    assert failed.history().startswith(BEFORE)


DAMAGES = {
    "edited": lambda cache: cache.write_bytes(cache.read_bytes().replace(b"0.05", b"0.15")),
    "not text": lambda cache: cache.write_bytes(b"\xff"),
    "empty": lambda cache: cache.write_bytes(b""),
    "a folder": lambda cache: (cache.unlink(), cache.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_or_blocked_cache_is_harmless(failed, damage):
    assert failed.checks(LOOSE).commit().moved() == ["claim-1"]
    DAMAGES[damage](failed.book.root / ".claimbook/history")
    assert failed.moved() == ["claim-1"]


def test_many_claims_cost_no_more_processes(story, monkeypatch):
    story.book.write("official_claims.json", [f"Claim {n}." for n in range(30)])
    for checks in ("- {name: Small, value: results.r.rate, at_most: 0.05}", LOOSE):
        for number in range(1, 31):
            story.checks(checks, claim=f"claim-{number}")
        story.result().commit()
    calls, run = [], git.subprocess.run
    monkeypatch.setattr(git.subprocess, "run", lambda *a, **k: calls.append(a) or run(*a, **k))
    assert (
        json.loads(story.call("status", "--json"))["claims"][-1]["qualifiers"][-1] == "bound moved"
    )
    assert len(calls) == 4
    story.call("status")
    assert len(calls) == 5
