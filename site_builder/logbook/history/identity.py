"""Noticing claims that have shifted between positional IDs, and so between templates."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from site_builder.errors import InputError
from site_builder.logbook.checks.definition import squeezed
from site_builder.logbook.claims.official import Claim
from site_builder.paths import CLAIMS_FILE
from site_builder.phrases import abridge

KnownIds = dict[str, list[str]]  # The IDs that each claim's text had. Two studies may share a text.
_QUOTED = 40  # characters of a claim's text in the message


class Shift(NamedTuple):
    """A claim whose text stood under another ID."""

    claim: Claim
    old_id: str


def shifts(known: KnownIds, claims: Sequence[Claim]) -> list[Shift]:
    """The claims that left their ID to another by position, or took another's by position."""
    today = _ids_by_text(claims)
    used = {identifier for identifiers in known.values() for identifier in identifiers}
    positional = {claim.id for claim in claims if claim.is_positional}
    found = []
    for claim in claims:
        text = squeezed(claim.text)
        old_ids = known.get(text, [])
        left = [old for old in old_ids if old not in today[text]]
        took_anothers = claim.is_positional and claim.id in used
        if left and claim.id not in old_ids and (took_anothers or positional.intersection(left)):
            found.append(Shift(claim, left[0]))
    return found


def known_after(parents: Iterable[KnownIds], claims: Sequence[Claim]) -> KnownIds:
    """The known IDs after a commit with these claims. Committing a shift does not settle it."""
    known: KnownIds = {}
    for parent in parents:
        known = parent | known
    return known if shifts(known, claims) else known | _ids_by_text(claims)


def shift_error(found: Sequence[Shift]) -> InputError:
    """One error for all the shifts, with the way to settle them."""
    moves = abridge(
        (f'"{_opening(claim.text)}" was {old_id} and is now {claim.id}' for claim, old_id in found),
        "; ",
    )
    claim, old_id = found[0]
    example = f'{{"id": "{old_id.rpartition("/")[2]}", "text": "{_opening(claim.text)}"}}'
    return InputError(
        CLAIMS_FILE,
        f"a claim without an `id` is named by its position, and these have shifted, so a claim may "
        f"get another's checks: {moves}. Restore the order, or give every claim as its `id` the "
        f"name of its own template, as in {example}, and a new claim a new `id`.",
    )


def _ids_by_text(claims: Iterable[Claim]) -> KnownIds:
    identifiers = defaultdict(list)
    for claim in claims:
        identifiers[squeezed(claim.text)].append(claim.id)
    return dict(identifiers)


def _opening(text: str) -> str:
    text = squeezed(text)
    return text if len(text) <= _QUOTED else f"{text[:_QUOTED].rstrip()}…"
