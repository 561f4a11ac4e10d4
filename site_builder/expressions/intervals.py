"""Estimates as values: a number with an interval that can be had at any level."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from site_builder.estimates import ALPHA, critical_value
from site_builder.results.basis import Basis, Cause, Mark, doubt
from site_builder.results.values import (
    ESTIMATE_KEYS,
    Null,
    Object,
    basis_of,
    computed,
    describe,
    is_gap,
    is_number,
    quantity_of,
    resting_on,
    source_of,
)

Ends = tuple[float, float]
# The interval at a level, had there been so many times the observations.
Limits = Callable[[float, float], Ends]


class IndependentUnits(NamedTuple):
    """The independent units behind an interval, on whose number its width depends.

    More rows of the same patients would not narrow it.
    """

    size: float  # how many
    name: str = "observations"  # in the plural, such as "pairs" or "clusters"


class TracedEstimate(Object):
    """An estimate in an expression: an object with `value`, `low`, `high` and perhaps `n`.

    Unlike the stored `estimates.Estimate`, it is traced, and `limits` gives its interval at another
    level or for more observations.
    """

    def __init__(
        self,
        fields: Mapping[str, Any],
        limits: Limits,
        basis: Basis,
        units: IndependentUnits | None = None,
    ) -> None:
        parts = [fields[key] for key in ESTIMATE_KEYS]
        if any(map(is_gap, parts)) and not basis.doubts:
            basis |= doubt(Cause.UNDEFINED, "the estimate or its interval has no finite value")
        super().__init__(fields, fields.__getitem__, basis.plus(Mark.NUMBER))
        self.value, self.low, self.high = parts
        self.n: float | None = fields.get("n")
        self.limits, self.units = limits, units or (IndependentUnits(self.n) if self.n else None)

    def __getitem__(self, key: Any) -> Any:
        part = self.read(str(key))
        if source_of(part):
            return resting_on(part, self.basis)
        basis = self.basis
        if key != "low" and key != "high":  # These two alone need enough observations.
            basis = Basis(f for f in basis if getattr(f, "cause", None) is not Cause.TOO_FEW)
        number = computed(part, basis)
        return number.having(origin=f"({self.origin}).{key}") if self.origin else number

    def at(self, alpha: float) -> Ends:
        """The ends of the interval at the level 1 − `alpha`."""
        return (self.low, self.high) if alpha == ALPHA else self.limits(alpha, 1)

    def mapped(self, function: Callable[[float], float], basis: Basis) -> "TracedEstimate":
        """The estimate of `function(value)`. The function must be monotonic on the interval."""

        def ends(low: float, high: float) -> Ends:
            low, high = function(low), function(high)
            return (high, low) if high < low else (low, high)

        low, high = ends(self.low, self.high)
        fields = {"value": function(self.value), "low": low, "high": high}
        fields |= {} if self.n is None else {"n": self.n}
        basis |= self.basis
        return TracedEstimate(fields, lambda *level: ends(*self.limits(*level)), basis, self.units)


def as_estimate(stored: Mapping[str, Any]) -> TracedEstimate:
    """A `TracedEstimate` from any object with `value`, `low` and `high`."""
    if isinstance(stored, TracedEstimate):
        return stored
    value, low, high = (_part(stored, key) for key in ESTIMATE_KEYS)
    n = stored["n"] if "n" in stored else None  # noqa: SIM401 (`get` is slower)
    counted = n if is_number(n) and not is_gap(n) else None
    estimate = given(value, low, high, counted, basis_of(stored))
    estimate.origin = getattr(stored, "origin", None) or getattr(value, "origin", None)
    return estimate


def given(value: float, low: float, high: float, n: float | None, basis: Basis) -> TracedEstimate:
    """An estimate from a 95% interval that was worked out elsewhere, such as by a script."""
    if low > high and math.isfinite(low) and math.isfinite(high):
        raise ValueError(f"the interval runs backwards, from {low} to {high}")
    basis |= basis_of(value, low, high)
    if is_typed(low, value) or is_typed(high, value):
        basis = basis.plus(Mark.TYPED_INTERVAL)
    fields = {"value": value, "low": low, "high": high} | ({} if n is None else {"n": n})
    return TracedEstimate(fields, scaled(value, low, high, n), basis)


def scaled(value: float, low: float, high: float, n: float | None) -> Limits:
    """The `Limits` of a 95% interval that cannot be worked out again from its data.

    Each side is scaled by the ratio of quantiles: Student's on n − 1 if `n` is known, and else the
    normal's.
    """
    size = n if n is not None and n > 1 else math.inf

    def limits(alpha: float, times: float) -> Ends:
        ratio = critical_value(size * times - 1, alpha) / critical_value(size - 1) / times**0.5
        return value - ratio * max(value - low, 0), value + ratio * max(high - value, 0)

    return limits


def is_typed(width: object, value: object) -> bool:
    """Whether an interval's end or a standard error was typed, as in `value + 0.01`.

    It was if it owes nothing to the results but the value itself.
    """
    if source := source_of(width):
        return source == source_of(value)
    return quantity_of(width) in (None, quantity_of(value)) and not is_gap(width)


def independent_difference(first: TracedEstimate, second: TracedEstimate) -> TracedEstimate:
    """The difference of two independent estimates.

    Its interval recovers the variances from their limits (MOVER), and so keeps any asymmetry.
    """
    a, b = first.value, second.value

    def ends(ours: Ends, theirs: Ends) -> Ends:
        below = math.hypot(a - ours[0], theirs[1] - b)
        return a - b - below, a - b + math.hypot(ours[1] - a, b - theirs[0])

    low, high = ends(first.at(ALPHA), second.at(ALPHA))
    return TracedEstimate(
        {"value": a - b, "low": low, "high": high},
        lambda *level: ends(first.limits(*level), second.limits(*level)),
        first.basis | second.basis,
    )


def exactly(number: float) -> TracedEstimate:
    """A plain number as an estimate without width, to compare with another estimate."""
    fields = dict.fromkeys(ESTIMATE_KEYS, number)
    return TracedEstimate(fields, lambda alpha, times: (number, number), basis_of(number))


def _part(stored: Mapping[str, Any], key: str) -> float:
    part = Null("nan") if stored[key] is None else stored[key]
    if not is_number(part):
        raise TypeError(f"an estimate's `{key}` must be a number, not {describe(part)}")
    return part
