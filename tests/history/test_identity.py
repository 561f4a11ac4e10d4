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


def rename(story, *moves):
    """Moves templates all at once. Each move is a pair of claims' numbers."""
    folder = story.book.root / "templates/claims"
    contents = {new: (folder / f"claim-{old}.md.j2").read_bytes() for old, new in moves}
    for old, _ in moves:
        (folder / f"claim-{old}.md.j2").unlink()
    for new, content in contents.items():
        (folder / f"claim-{new}.md.j2").write_bytes(content)
    return story


def listing(story, claims):
    story.book.write("official_claims.json", claims)
    return story


@pytest.mark.parametrize("order", ["together", "claims first", "templates first"])
@pytest.mark.parametrize("texts", [[B, A], ["New.", A, B]])
def test_renumbering_is_no_error_if_the_templates_move_along(two, texts, order):
    if order == "claims first":
        listing(two, texts).commit()
    rename(two, (1, texts.index(A) + 1), (2, texts.index(B) + 1))
    if order == "templates first":
        two.commit()
    assert listing(two, texts).moved() == two.commit().moved() == []
    assert verdicts(two)[f"claim-{texts.index(A) + 1}"] == "not-reproduced"


def test_a_template_may_be_copied_to_its_claim_and_rewritten_later(two):
    level = "- {name: Level, value: results.r.q, above: 0}"
    assert listing(two, [A, "New.", B]).commit().checks(level, claim="claim-3").moved() == []


def test_claims_without_templates_may_be_renumbered(two):
    listing(two, [A, B, "C.", "D."]).commit()
    assert listing(two, [A, B, "D.", "New.", "C."]).moved() == []


def test_renumbering_explicit_ids_is_a_shift_too(two):
    listing(two, [{"id": "claim-1", "text": B}, {"id": "claim-2", "text": A}])
    assert f'"{A}" was claim-1 and is now claim-2' in two.book.claimbook("status", code=2).output


def test_an_edit_of_the_template_does_not_hide_a_shift(two):
    listing(two, ["New.", B, A]).checks("- {name: Small, value: results.r.rate, at_most: 0.06}")
    assert "was claim-1 and is now claim-3" in two.book.claimbook("status", code=2).output


def test_a_claim_is_recognised_if_it_is_moved_and_lightly_reworded(two):
    fast, small = "A is very fast.", "B is quite small."
    listing(two, [small, fast]).commit()
    assert "was claim-1 and is now claim-2" in two.book.claimbook("status", code=2).output
    for first, second in [("claim-2", "claim-1"), ("claim-1", "claim-2")]:
        listing(two, [{"id": first, "text": small}, {"id": second, "text": fast}])
        assert two.moved() == []


def test_similar_claims_may_be_reworded_in_place(two):
    listing(two, [f"GB beats RF on data set {name}." for name in "XY"]).commit()
    assert listing(two, [f"GB outdoes RF on data set {name}." for name in "XYZ"]).moved() == []


def test_swapped_templates_are_an_error_until_they_are_added_anew(two):
    said = rename(two, (1, 2), (2, 1)).commit().book.claimbook("status", code=2).output
    assert f'committed for another claim, "{B}"' in said
    two.git("rm", "-rq", "templates").commit().git("checkout", "HEAD~", "--", "templates")
    assert two.commit().moved() == []


def test_a_misfiled_template_may_go_to_a_claim_that_had_none(two):
    assert rename(listing(two, [A, B, "C."]).commit(), (1, 3)).commit().moved() == []


def test_a_merge_must_take_a_branchs_template_along_with_its_claim(two):
    listing(two.git("checkout", "-qb", "side"), [A, B, "Theirs."])
    for bound in (0.05, 0.1):
        two.checks(f"- {{name: Low, value: results.r.rate, below: {bound}}}", claim="claim-3")
        two.commit()
    listing(two.git("checkout", "-q", "main"), [A, B, "Ours."]).commit()
    two.git("merge", "--no-commit", "-X", "ours", "side")
    listing(two, [A, B, "Ours.", "Theirs."]).commit()
    assert "was claim-3 and is now claim-4" in two.book.claimbook("status", code=2).output
    rename(two, (3, 4)).git("add", "-A").git("commit", "-q", "--amend", "--no-edit")
    assert two.moved() == ["claim-4"]
