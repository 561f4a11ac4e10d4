"""What counts as a change, and when it earns the qualifier."""

import html
import re

import pytest

LOOSE = "- {name: Small, value: results.r.rate, at_most: 0.1}"
HOLDS = "- {name: Level, value: results.r.q, above: 0}"
ROWS = "- {name: Rows, for_each: results.r.rows, value: row.rate, at_most: 0.05%s}"
BEFORE = "Committed before the first recorded result"


def test_a_check_is_placed_against_its_first_result(story):
    assert story.checks().history() == "Not committed yet."
    assert "git holds no result of it yet" in story.commit().history()
    assert story.result().commit().history().startswith(BEFORE)
    story.checks("- {name: Other, value: results.s.rate, below: 1}").result("s").commit()
    assert "Committed together with the first" in story.history()
    assert "Added after the first" in story.checks(HOLDS).commit().history()


@pytest.fixture
def story(story):
    story.book.write("experiments/manifest.toml", "[r]\noutputs = ['outputs/r.json']")
    return story


@pytest.mark.parametrize(
    ("old", "new", "front", "said"),
    [
        (None, LOOSE, "", "bound from at_most 0.05 to at_most 0.1"),
        (None, LOOSE.replace("Small", "Tiny"), "", "bound from at_most 0.05 to at_most 0.1"),
        (None, LOOSE.replace("0.1", "0.05, tolerance: 100%"), "", "tolerance from none to 100%"),
        (None, LOOSE.replace("0.1", "0.05, role: caveat"), "", "role from claim to caveat"),
        (None, LOOSE.replace("0.1", "q"), "let: {q: 10%}", "let q from none to 10%"),
        (None, "- {name: Small, untested: Too slow.}", "", "untested from none to yes"),
        (None, HOLDS, "", '"Small" was removed after'),
        (ROWS % "", ROWS % ", where: row.n > 1", "", "where from none to row.n > 1"),
        (ROWS % "", ROWS % ", holding: 1", "", "holding from none to 1"),
        (f"{HOLDS}\n- {{name: Rest, untested: Slow.}}", HOLDS, "", '"Rest" was removed after'),
        (f"{HOLDS}\n{LOOSE.replace('0.1', '0.1, role: control')}", HOLDS, "", "removed after"),
    ],
)
def test_an_easier_check_moves_the_bound(story, old, new, front, said):
    story.checks(*filter(None, [old])).commit().result().commit().checks(new, front)
    assert story.moved() == ["claim-1"]
    assert "not committed yet" in story.history()
    assert story.commit().moved() == ["claim-1"]
    assert said in story.history()
    assert "not committed yet" not in story.history()


@pytest.mark.parametrize(
    ("new", "front"),
    [
        ("- {at_most: 5%, name: Tiny, role: claim, value: '{{ results[\"r\"].rate }}'}", ""),
        ("- {name: Small, value: (results.r.rate), at_most: 5e-2, tolerance: 0}", "title: New"),
        ("- {name: Small, value: r.rate, at_most: q, reported: 1}", "let: {r: results.r, q: .050}"),
    ],
)
def test_another_spelling_is_no_change(failed, new, front):
    assert failed.checks(new, front).commit().history().startswith(BEFORE)
    assert "hanged" not in failed.history()


def test_a_name_in_let_is_part_of_the_check(story):
    check = "- {name: Small, value: \"results.r.rows | where('row.n >= least') | column('rate') | max\", below: 0.05}"  # noqa: E501
    story.checks(check, "let: {least: 1}").commit().result().commit()
    story.checks(check.replace("least", "low"), "let: {low: 1}").commit()
    assert story.history().startswith(BEFORE)
    assert story.checks(check, "let: {least: 2}").commit().moved() == ["claim-1"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LOOSE, LOOSE.replace("0.1", "0.2")),
        (LOOSE, LOOSE.replace("0.1", "0.01")),
        (LOOSE.replace("0.1", "0.01"), LOOSE.replace("0.1", "0.02") + f"\n{HOLDS}"),
        (LOOSE.replace("0.1", "0.01, role: caveat"), LOOSE),
        ("- {name: Small, untested: Later.}", LOOSE),
    ],
)
def test_a_change_that_gains_nothing_is_told_without_the_qualifier(story, old, new):
    assert story.checks(old).commit().result().commit().checks(new).commit().moved() == []
    assert "Changed after the first recorded result" in story.history()


def test_a_change_before_or_with_the_result_is_not_after_it(story):
    story.checks(LOOSE.replace("0.1", "0.01")).commit().checks().commit()
    assert story.checks(LOOSE).result().commit().moved() == []
    assert "Changed together with" in story.history()
    assert "from at_most 0.05 to at_most 0.1. The earlier check fails" in story.history()
    assert "0.01" not in story.history()


def test_each_check_has_its_own_first_result(story):
    later = "- {name: Later, value: results.s.rate, at_most: %s}"
    story.checks(f"{HOLDS}\n{later % 0.05}").result().commit()
    story.checks(f"{later % 0.1}\n{HOLDS}").commit().result("s").commit()
    assert story.moved() == []
    assert story.history().startswith(BEFORE)


def test_turning_to_a_new_result_does_not_hide_the_old_one(failed):
    failed.checks(LOOSE.replace(".r.", ".s.")).commit().result("s").commit()
    assert failed.moved() == ["claim-1"]
    assert BEFORE not in failed.history()


def test_a_change_that_was_taken_back_moves_nothing(failed):
    assert failed.checks(LOOSE).commit().checks().commit().moved() == []
    assert failed.history().startswith(BEFORE)
    assert failed.history().count("Changed after") == 2


def test_a_check_that_came_and_went_after_the_result_is_told(story):
    story.checks(HOLDS).result().commit().checks(f"{HOLDS}\n{LOOSE.replace('0.1', '0')}").commit()
    assert story.checks(HOLDS).commit().moved() == ["claim-1"]


def test_a_proxy_cannot_be_declared_the_real_thing(story):
    story.checks(LOOSE, "scope: proxy").commit().result().commit().checks(LOOSE).commit()
    assert story.moved() == ["claim-1"]
    assert "scope from proxy to full" in story.history()


def test_a_check_whose_key_is_gone_is_judged_on_its_own_results(failed):
    failed.checks("- {name: [").commit()
    failed.book.write("outputs/r.json", {"share": 0.08})
    assert failed.checks(LOOSE.replace("rate", "share")).commit().moved() == ["claim-1"]
    assert re.search(r"cannot read today's results. On those of .* it fails", failed.history())
    assert "cannot be read" in failed.history()


def test_a_check_that_never_read_anything_moves_nothing(story):
    story.checks(LOOSE.replace("rate", "rat")).result().commit()
    assert story.checks(LOOSE).commit().moved() == []
    assert "The earlier check can no longer be evaluated" in story.history()


def test_a_broken_version_hides_no_change(failed):
    assert failed.checks("- {name: [").commit().checks(LOOSE).commit().moved() == ["claim-1"]


def test_diff_shows_the_qualifier_only_when_it_is_new(failed):
    assert failed.checks(LOOSE).call("diff", "HEAD").count("bound moved") == 1
    assert failed.commit().call("diff", "HEAD").startswith("No verdict, goalpost")


def test_the_page_tells_the_history_as_text(failed):
    failed.checks(f"{LOOSE}\n- {{name: '<b>*x*</b>', value: results.r.q < 0}}").commit()
    failed.checks(LOOSE).commit().book.build()
    page = failed.book.read("site/claims/claim-1/index.html")
    assert re.search(
        r"cb-late.>Changed after the first recorded result .*to at.{1,5}most 0.1", page
    )
    assert "<strong>Bound moved.</strong>" in page
    assert "<b>*x*</b>" in html.unescape(page) and "<b>*x" not in page and "<em>x" not in page


@pytest.mark.parametrize(("rate", "moved"), [(0.08, ["claim-1"]), (0.02, [])])
def test_deleting_a_result_does_not_hide_its_outcome(story, rate, moved):
    story.checks().commit().result(rate=rate).commit()
    story.git("rm", "-q", "outputs/r.json").result("s", rate=0.01)
    assert story.checks(LOOSE.replace(".r.", ".s.")).commit().moved() == moved


def test_a_rewrite_that_reads_the_same_cells_is_no_change(story):
    story.checks("""
        - {name: A, value: "results.r.rows[0].rate", at_most: 0.05}
        - {name: B, value: results.r.rate, at_most: 0.08, tolerance: 25%}
        - {name: C, for_each: results.r.rows, where: row.n > 1, value: row.rate, below: 0.1}
        - {name: D, value: results.r.rate > 0.01}
        - {name: E, value: results.r.q, near: 0.1, tolerance: 0.2}
    """).commit().result().commit()
    story.checks("""
        - {name: Renamed, value: "(results.r.rows | pick(n=1)).rate", at_most: results.r.q / 2}
        - {name: B, value: results.r.rate, at_most: results.r.q}
        - {name: C, for_each: "results.r.rows | where(n=2)", value: row.rate, below: 0.1}
        - {name: D, value: 0.01 < results.r.rate}
        - {name: E, value: results.r.q, between: [-0.1, 0.3]}
    """)
    assert re.findall(r"claim-1, .*", story.call("diff", "HEAD")) == ["claim-1, Renamed: renamed"]
    assert story.commit().history().count(BEFORE) == 5
    assert "emoved" not in story.history()


def test_another_cell_or_threshold_is_a_change_even_if_the_outcome_stays(story):
    checks = "- {name: A, value: '%s', above: 0}\n- {name: B, value: results.r.q > %s}"
    story.checks(checks % ("results.r.rate", 0.05)).commit().result().commit()
    story.checks(checks % ("results.r.rows[0].rate", 0.01)).commit()
    assert story.history().count("Changed after") == 2


def test_a_failed_part_cannot_be_set_aside_though_the_verdict_stays(story):
    others = f"{HOLDS}\n- {{name: Hard, value: results.r.q, above: 1}}\n"
    strict, caveat = LOOSE.replace("0.1", "0.05"), LOOSE.replace("0.1", "0.05, role: caveat")
    untested = "- {name: Small, untested: Later.}"
    story.checks(others + untested).commit().result().commit().checks(others + strict).commit()
    assert story.moved() == []
    for part in (untested, untested.replace("Small", "Renamed"), ""):
        assert story.checks(others + part).moved() == ["claim-1"]
    story.commit().checks(others + caveat.replace("Small", "Renamed")).commit()
    assert story.moved() == ["claim-1"]
    assert re.search(r"Removed .* and brought back .*: role from claim to caveat", story.history())


def test_filling_in_a_placeholder_moves_nothing(story):
    story.checks("- {name: The claim holds, untested: Later.}").result().commit()
    assert story.checks(LOOSE).commit().moved() == []


def test_added_after_outlasts_every_change(story):
    story.checks(HOLDS).result().commit()
    for check in (LOOSE, "- {name: Small, untested: Later.}", LOOSE.replace(".r.", ".s.")):
        story.checks(f"{HOLDS}\n{check}").commit()
    story.result("s").commit().book.build()
    page = story.book.read("site/claims/claim-1/index.html")
    assert re.search(r"cb-late.>Added after the first recorded result [^<]* Changed", page)
