"""Why a check is undecided, and what would help."""

import math
from bisect import bisect_left

from site_builder.estimates import ALPHA
from site_builder.expressions.intervals import IndependentUnits, TracedEstimate
from site_builder.logbook.checks.comparison import Outcome, Quorum, Requirement
from site_builder.results.basis import Basis, Cause
from site_builder.templating.numbers import general, show

_MOST_REASONS = 3
_MOST_TIMES = 10_000  # Past this many times the observations, no more will be had.


def why_text(basis: Basis) -> str:
    """The doubts that come first in a chain of them: a missing cell, before the NaN it led to."""
    doubts = sorted(basis.doubts, key=lambda d: (list(Cause).index(d.cause), d.follows))
    reasons = list(dict.fromkeys(d.why for d in doubts if d.cause is doubts[0].cause))
    return "; ".join(reasons[:_MOST_REASONS])


def explain_indecision(estimate: TracedEstimate, need: Requirement, quorum: Quorum) -> str:
    """For an interval that lies across a bound."""
    value = estimate.value
    heading = need.compare(value, value)
    alpha = quorum.to_hold if heading is Outcome.HOLDS else quorum.to_fail
    why = "the interval crosses the bound"
    if alpha != ALPHA and need.judge(value, estimate.at, Quorum(1, 1)) is not Outcome.UNDECIDED:
        low, high = map(show, map(float, estimate.at(alpha)))
        why = f"widened to {level_text(alpha)}, the interval [{low}, {high}] crosses the bound"
    if need.accepted[0] == need.accepted[1]:
        return f"{why}. No interval fits in a single point, so give a `tolerance`"
    present, name = estimate.units or IndependentUnits(10)  # Without a count, sizes are in tenths.

    def is_decided(size: int) -> bool:
        limits = (value, *estimate.limits(alpha, size / present))
        return need.compare(min(limits), max(limits)) is not Outcome.UNDECIDED

    start = int(present) + 1
    sizes = range(start, start * _MOST_TIMES)
    if (found := bisect_left(sizes, True, key=is_decided)) == len(sizes):
        return f"{why}. The estimate is so near it that more observations are unlikely to help"
    size, verb = sizes[found], "hold" if heading is Outcome.HOLDS else "fail"
    if estimate.units:
        amount = f"{_rounded_up(size):,} {name}, in place of {int(present):,},"
    else:
        amount = f"{general(_rounded_up(size) / 10)} times the observations"
    return f"{why}. About {amount} would make it {verb} if the estimate stayed put"


def level_text(alpha: float) -> str:
    """An interval's confidence in words, as "95%" for the level 0.05."""
    return f"{100 * (1 - alpha):.{2 - math.floor(math.log10(alpha))}g}%"


def _rounded_up(count: int) -> int:
    """To two significant digits."""
    unit = 10 ** max(len(str(count)) - 2, 0)
    return int(math.ceil(count / unit) * unit)
