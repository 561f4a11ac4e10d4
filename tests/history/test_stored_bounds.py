"""Bounds that are read from the results."""

import pytest

STORED = "- {name: Small, value: results.r.rate, at_most: results.r.q}"
MOVED = ["claim-1"]


@pytest.mark.parametrize(
    ("then", "now", "moved", "is_told"),
    [
        ((0.08, 0.05), (0.08, 0.1), MOVED, True),
        ((0.04, 0.05), (0.08, 0.1), [], False),  # It held on its own results.
        ((0.08, 0.05), (0.04, 0.06), [], True),  # Today's value meets the old bound too.
        ((0.08, 0.05), (0.04, 0.05), [], False),
    ],
)
def test_a_stored_bound_counts_only_if_the_check_did_not_hold(story, then, now, moved, is_told):
    story.checks(STORED).commit().result(rate=then[0], q=then[1]).commit()
    assert story.result(rate=now[0], q=now[1]).moved() == moved
    assert story.commit().moved() == moved
    assert (f"stored bound from at most 0.05 to at most {now[1]}" in story.history()) == is_told


def test_a_stored_bound_that_is_put_back_moves_nothing(story):
    story.checks(STORED).commit()
    for q in (0.05, 0.1, 0.05):
        story.result(q=q).commit()
    assert story.moved() == []


@pytest.mark.parametrize(
    ("keys", "old", "new"),
    [
        ("value: results.r.rate, at_most: 0.05, tolerance: results.r.q", 0.01, 0.1),
        ("for_each: results.r.rows, value: row.rate, at_most: 0.05, holding: results.r.q", 2, 1),
        ("role: control, value: results.r.rate, at_most: results.r.q", 0.1, 0.05),
    ],
)
def test_other_stored_goalposts_count(story, keys, old, new):
    story.checks(f"- {{name: Part, value: results.r.rate, above: 0}}\n- {{name: Small, {keys}}}")
    assert story.result(q=old).commit().result(q=new).commit().moved() == MOVED


def test_each_rows_bound_is_followed_by_the_rows_name(story):
    story.checks("- {name: '{{ row.m }}', for_each: results.r, value: row.rate, at_most: row.q}")
    for rows, moved in [
        ("A,0.08,0.05\nB,0.08,0.1", []),
        ("C,0.1,0.2\nB,0.08,0.1\nA,0.08,0.05", []),
        ("B,0.08,0.1\nA,0.08,0.1", MOVED),
    ]:
        story.book.write("outputs/r.csv", f"m,rate,q\n{rows}\n")
        assert story.commit().moved() == moved
        assert ("stored bound" in story.history()) == bool(moved)


def test_later_edits_do_not_hide_a_stored_change(story):
    story.checks(STORED).commit().result(q=0.05).commit()
    assert story.result(q=0.1).checks(STORED.replace("results.r.q", "0.1")).moved() == MOVED
    story.commit().git("mv", "outputs/r.json", "outputs/s.json")
    assert story.checks(STORED.replace(".r.", ".s.")).commit().moved() == MOVED
    story.book.write("outputs/s.json", {"share": 0.08})
    assert story.checks("- {name: Small, value: results.s.share, at_most: 0.1}").moved() == MOVED


def test_a_bound_that_git_ignores_is_not_vouched_for(story):
    story.book.write(".gitignore", "outputs/r.json")
    story.book.write("experiments/manifest.toml", "[r]\noutputs = ['outputs/r.json']")
    story.checks(STORED).commit().result().call("record", "r")
    assert "a change is not seen" in story.commit().history()
    assert "not seen" not in story.git("add", "-f", "outputs").commit().history()


def test_a_folder_of_rows_is_read_as_it_was(story, monkeypatch):
    story.checks("- {name: Small, for_each: results.seeds, value: row.rate, at_most: row.q}")
    story.result("seeds/a", q=0.05).result("seeds/b").commit()
    (story.book.root / "book").mkdir()
    story.result("seeds/a").result("seeds/c").commit()
    story.git("mv", "official_claims.json", "templates", "outputs", "book").commit()
    monkeypatch.chdir("book")
    assert story.moved() == MOVED
    assert story.history().count("stored bound from at most 0.05 to at most 0.1") == 1


@pytest.mark.parametrize(
    ("keys", "moved"),
    [
        ("value: results.r.rate < results.r.q", MOVED),
        ("value: '(results.r.rate if 1 > 0 else 0) <= 1.2 * results.r.q'", MOVED),
        ("value: is_small", MOVED),
        ("value: results.r.q > results.r.estimate", MOVED),
        ("for_each: results.r.rows, value: results.r.q > row.rate", MOVED),
        ("value: results.r.q > 0.07", []),  # Here the stored number is what is measured.
        ("value: 0.07 < results.r.q", []),
    ],
)
def test_the_bound_of_a_comparison_is_followed(story, keys, moved):
    story.checks(f"- {{name: Small, {keys}}}", "let: {is_small: results.r.rate < results.r.q}")
    for q in (0.05, 0.1):
        story.result(q=q, estimate={"value": 0.08, "low": 0.07, "high": 0.09}).commit()
    assert story.moved() == moved


def test_a_comparison_may_be_mended_and_rewritten_with_a_bound(story):
    story.checks("- {name: Small, value: results.r.rate < results.r.q}").commit()
    story.result(q=0.05).commit().result(rate=0.01, q=0.05).commit()
    assert story.checks(STORED.replace("at_most", "below")).commit().moved() == []
    assert story.history().startswith("Committed before")


def test_a_failure_that_was_mended_does_not_count_against_a_later_bound(story):
    story.checks(STORED).commit()
    for rate, q in [(0.08, 0.05), (0.04, 0.05), (0.07, 0.1)]:
        story.result(rate=rate, q=q).commit()
    assert story.moved() == []


@pytest.mark.parametrize(
    ("rows", "moved"), [("0.15,0.2\n0.04,0.05", []), ("0.08,0.2\n0.15,0.2", MOVED)]
)
def test_unnamed_rows_may_change_their_order(story, rows, moved):
    story.checks("- {name: Small, for_each: results.r, value: row.rate, at_most: row.q}")
    for each in ("0.08,0.05\n0.15,0.2", rows):
        story.book.write("outputs/r.csv", f"rate,q\n{each}\n")
        story.commit()
    assert story.moved() == moved
    assert ("stored bound" in story.history()) == bool(moved)


def test_a_merge_that_keeps_our_bound_is_where_the_branchs_bound_changed(story):
    story.checks(STORED).result().commit().git("checkout", "-qb", "side").result(q=0.05).commit()
    story.git("checkout", "-q", "main").commit().git("merge", "-qs", "ours", "-m", "Ours", "side")
    assert story.moved() == MOVED
    assert "not committed" not in story.history()


def test_calling_the_evidence_exact_is_a_change_where_it_decides(story):
    story.checks("- {name: Small, value: results.r.rows | mean('rate'), at_most: 0.05}")
    template = story.book.root / "templates/claims/claim-1.md.j2"
    exact = template.read_text()
    template.write_text(exact.replace("exact", "simulation"))
    story.result(rows=[{"rate": 0.04}] * 5).commit()
    template.write_text(exact)
    assert story.moved() == MOVED


def test_a_missing_bound_in_between_hides_nothing(story):
    story.checks(STORED).commit()
    for q in (0.05, None, 0.1):
        story.result(q=q).commit()
    assert story.moved() == MOVED


@pytest.mark.parametrize(
    ("renamed", "at_last", "moved"),
    [
        ((0.08, 0.05), (0.01, 0.05), []),
        ((0.08, 0.05), (0.08, 0.1), MOVED),
        ((0.08, 0.07), (0.06, 0.07), MOVED),
    ],
)
def test_a_failed_check_may_have_its_key_renamed_and_be_mended(story, renamed, at_last, moved):
    story.checks().commit().result().commit()
    for value, bound in (renamed, at_last):
        story.book.write("outputs/r.json", {"fdr": value})
        story.checks(f"- {{name: Small, value: results.r.fdr, at_most: {bound}}}").commit()
    assert story.moved() == moved
