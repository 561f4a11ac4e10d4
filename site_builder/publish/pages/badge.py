"""The status badge for a README."""

from site_builder.logbook.assessment import Assessment
from site_builder.logbook.loading import Logbook
from site_builder.logbook.verdicts import Verdict

_LETTER_WIDTH = 6.3


def badge(logbook: Logbook) -> dict[str, object]:
    """The values for `layouts/badge.svg.j2`. A count of verdicts carries its qualifiers too."""
    claims = logbook.assessments
    own, others = ([c for c in claims if c.claim.own is kind] for kind in (True, False))
    counts = [_count(others, "reproduced")] if others or not own else []
    message = "; ".join([*counts, _count(own, "own supported")] if own else counts)
    if stale := sum(claim.stale for claim in claims):
        message += f", {stale} stale"
    # A refuted claim is a result like any other, so only staleness changes the colour.
    return {"message": message, "stale": stale, "width": round(len(message) * _LETTER_WIDTH)}


def _count(claims: list[Assessment], words: str) -> str:
    confirmed = [claim for claim in claims if claim.verdict is Verdict.REPRODUCED]
    qualified = sum(bool(claim.qualifiers) for claim in confirmed)
    remark = f", {qualified} with qualifiers" if qualified else ""
    return f"{len(confirmed)} of {len(claims)} {words}{remark}"
