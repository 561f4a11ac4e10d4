"""The commit that a run was made from, and the results upstream."""

import pytest

LOOSE = "- {name: Small, value: results.r.rate, at_most: 0.1}"
MOVED = ["claim-1"]


@pytest.fixture
def story(story):
    story.book.write("experiments/manifest.toml", "[r]\noutputs = ['outputs/r.json']")
    return story


def run(story, name="r"):
    story.result(name).call("record", name)
    return story


def test_a_bound_cannot_be_eased_between_the_run_and_its_commit(story):
    assert run(story.checks().commit()).checks(LOOSE).moved() == MOVED
    assert story.git("commit", "-qm", "Ease", "templates").moved() == MOVED
    assert story.commit().moved() == MOVED
    assert story.history().startswith("Changed after the commit from which its first run was made")


def test_a_bound_may_change_before_the_run(story):
    assert run(story.checks().commit().checks(LOOSE).commit()).commit().moved() == []
    assert story.history().startswith("Committed before")


def test_a_new_check_may_be_committed_with_its_run(story):
    story.checks("- {name: The claim holds, untested: Later.}").commit()
    assert run(story.checks(LOOSE)).commit().moved() == []
    assert "Committed together with" in story.history()


def test_a_bound_in_another_file_is_taken_from_the_runs_commit(story):
    story.checks(LOOSE.replace("0.1", "results.plan.q"))
    run(story.result("plan", q=0.05).commit())
    assert story.result("plan", q=0.1).moved() == MOVED
    assert story.commit().moved() == MOVED


def test_the_first_result_is_the_earliest_through_any_chain(story):
    story.book.write(
        "experiments/manifest.toml",
        """
        raw = {outputs = ['outputs/raw.json']}
        fit = {inputs = ['outputs/raw.json'], outputs = ['model.pt']}
        r = {inputs = ['model.pt'], outputs = ['outputs/r.json']}
        """,
    )
    run(story, "raw").commit().checks().commit().checks(LOOSE).commit()
    story.book.write("model.pt", "weights")
    story.call("record", "fit")
    assert run(story).commit().moved() == MOVED
    assert story.history().startswith("Added after the first recorded result upstream")
