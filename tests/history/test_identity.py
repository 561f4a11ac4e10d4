"""A template belongs to one claim."""

import pytest

A, B = "A is fast.", "B is small."


@pytest.fixture
def two(story):
    story.book.write("official_claims.json", [A, B])
    story.checks().checks("- {name: Level, value: results.r.q, above: 0}", claim="claim-2")
    return story.result().commit()


def verdicts(story):
    return {claim["id"]: claim["verdict"] for claim in story.book.status()["claims"]}


@pytest.mark.parametrize("texts", [[B, A], ["New.", A, B], [B], [A, "New.", B]])
def test_a_shift_is_an_error_until_either_way_out_is_taken(two, texts):
    own = {A: "claim-1", B: "claim-2", "New.": "new"}
    expected = verdicts(two) | {"new": "not-tested"}
    two.book.write("official_claims.json", texts)
    for _ in range(2):
        said = two.book.claimbook("check", code=2).output
        assert said.count(f'"{B}" was claim-2 and is now claim-{texts.index(B) + 1}') == 1
        two.commit()
    two.book.write("official_claims.json", [A, B, "New."])
    assert verdicts(two)["claim-2"] == "reproduced"
    two.book.write("official_claims.json", [{"id": own[text], "text": text} for text in texts])
    if A not in texts:
        two.git("rm", "-q", "templates/claims/claim-1.md.j2")
    for _ in range(2):
        assert verdicts(two) == {own[text]: expected[own[text]] for text in texts}
        assert two.moved() == []
        two.commit()


def test_a_new_claim_cannot_take_over_an_id_by_position(two):
    two.book.write("official_claims.json", ["New.", B, {"id": "fast", "text": A}])
    assert "was claim-1 and is now fast" in two.book.claimbook("status", code=2).output


def test_rewording_repeating_and_naming_a_study_are_no_shift(two):
    two.book.write("official_claims.json", ["A is quick.", B, B])
    assert two.moved() == []
    (two.commit().book.root / "templates/claims/s").mkdir()
    two.git("mv", *(f"templates/claims/claim-{n}.md.j2" for n in (1, 2)), "templates/claims/s")
    two.book.write("official_claims.json", {"s": ["A is quick.", B]})
    assert verdicts(two) == {"s/claim-1": "not-reproduced", "s/claim-2": "reproduced"}


def test_a_merge_that_shifts_a_branchs_claim_is_an_error(two):
    two.git("checkout", "-qb", "side").book.write("official_claims.json", [A, B, "Theirs."])
    two.commit().git("checkout", "-q", "main").book.write("official_claims.json", [A, B, "Ours."])
    two.commit().git("merge", "--no-commit", "-s", "ours", "side")
    two.book.write("official_claims.json", [A, B, "Ours.", "Theirs."])
    assert "was claim-3 and is now claim-4" in two.commit().book.claimbook("status", code=2).output
