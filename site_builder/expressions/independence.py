"""Deciding which units are independent, and making the estimate that follows from that.

An author states it with `cluster` or `strata`. Otherwise the interval is the widest over the rows
themselves and each grouping of them.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from site_builder.expressions.inference import dependence
from site_builder.expressions.inference.fit import Codes, Ends, Fitted, Numbers, crossed, hull
from site_builder.expressions.intervals import IndependentUnits, Level, TracedEstimate
from site_builder.expressions.labels import (
    FEWEST_LABELS,
    LabelledRows,
    labelled_rows,
    listed_words,
)
from site_builder.expressions.noise import settled
from site_builder.expressions.pairing import column_names
from site_builder.expressions.widening import Grouping, Pick, noted, noting
from site_builder.results.basis import Basis, Cause, doubt
from site_builder.results.column import Column, joint_codes
from site_builder.results.table import Name, Table

_CHANCE = 0.01  # A column groups the rows if its labels differ by more than chance at this level.
_NO_WIDTH = 1e-13  # as a share of the observations' size


class Unstated(Enum):
    """The default of `cluster`, which cannot be None, since `cluster=none` means the rows."""

    CLUSTER = auto()


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """A statistic with its observations, ready to be fitted for any choice of independent units."""

    fit: Callable[..., Fitted]  # takes `clusters`, and `strata` if `takes_strata`
    averaged: Numbers  # what the statistic averages, such as differences or residuals
    rows: Sequence[Table]  # a row for each observation, or for pairs one such table a side
    reads: Collection[Name]  # columns that are no groupings, since they are what is estimated
    basis: Basis
    sides: Codes | None = None  # each observation's group, in a comparison without pairs
    noun: str = "observations"
    fewest: int = 2  # units for an interval
    scale: float = 0  # of what was added up, which sets the rounding error
    takes_strata: bool = False
    takes_folds: bool = False  # Beside a column of folds, each observation is a fold's score.
    may_have_no_width: bool = False  # The observations vary, so an interval may rightly not.
    extras: Mapping[str, float] = field(default_factory=dict)  # more fields, such as `r2`
    # For observations that are estimates: the least interval, given the value and the strata.
    floor: Callable[[float, Codes | None], Fitted] | None = None


class _Candidate(NamedTuple):
    """One of the intervals of which the widest is taken."""

    fitted: Fitted
    units: IndependentUnits
    grouping: Grouping | None = None

    @property
    def width(self) -> float:
        width = sum(self.fitted.reach())
        return math.inf if math.isnan(width) else width


def estimated(estimator: Estimator, cluster: Any, strata: Any = None) -> TracedEstimate:
    """The estimate, for the filter's arguments `cluster` and `strata`."""
    suite, basis = None, estimator.basis
    if strata is not None:
        columns = _columns(estimator, strata, "strata")
        suite = joint_codes([column.codes for column in columns])
        basis |= _basis_of(columns)
    if cluster is None or cluster is Unstated.CLUSTER:
        fitted = _fit(estimator, None, suite)
        stated = [_Candidate(fitted, IndependentUnits(fitted.size, estimator.noun))]
    else:
        columns = _columns(estimator, cluster, "cluster")
        fitted = _clustered(estimator, [column.codes for column in columns], suite)
        stated = [_Candidate(fitted, IndependentUnits(fitted.size, "clusters"))]
        basis |= _basis_of(columns)
    found: list[_Candidate] = []
    if not math.isnan(fitted.at()[0]):
        if estimator.floor and cluster is not None:
            stated.append(_Candidate(estimator.floor(fitted.value, suite), IndependentUnits(0)))
        if cluster is Unstated.CLUSTER and strata is None:
            found = list(_groupings(estimator, fitted))
    return _traced(estimator, stated, found, basis, has_strata=strata is not None)


def _fit(estimator: Estimator, clusters: Codes | None, strata: Codes | None = None) -> Fitted:
    if strata is None or not len(strata):
        return estimator.fit(clusters=clusters)
    return estimator.fit(clusters=clusters, strata=strata)


def _clustered(estimator: Estimator, ways: list[Codes], strata: Codes | None) -> Fitted:
    fits = [_fit(estimator, codes, strata) for codes in ways]
    return fits[0] if len(fits) == 1 else crossed(fits, _fit(estimator, joint_codes(ways), strata))


def _columns(estimator: Estimator, given: Any, argument: str) -> list[Column]:
    """The columns that an argument names. For pairs, either side may have them."""
    return [
        next((side for side in estimator.rows if side.has(name)), estimator.rows[0]).column(name)
        for name in dict.fromkeys(column_names(given, argument))
    ]


def _basis_of(columns: list[Column]) -> Basis:
    return Basis.joint(column.basis for column in columns).as_choice


def _groupings(estimator: Estimator, by_rows: Fitted) -> Iterator[_Candidate]:
    """An interval for each grouping of the rows, and one for cross-validation."""
    listed: list[LabelledRows] = []
    for column in (c for side in estimator.rows for c in labelled_rows(side, estimator.reads)):
        if listed_words(column.name):
            if any(c.name == column.name and (c.codes == column.codes).all() for c in listed):
                continue  # Both sides of a pair have it.
            listed.append(column)
        if _is_grouping(estimator, column):
            fitted = _fit(estimator, column.codes)
            units = IndependentUnits(fitted.size, f"values of `{column.name}`")
            yield _Candidate(fitted, units, Grouping(column.name, estimator.takes_strata))
    for column in listed:
        is_folds = "fold" in listed_words(column.name) and not column.has_fractions
        if estimator.takes_folds and is_folds and column.size > 1:
            fitted = dependence.cross_validated(by_rows, _folds_a_repeat(column, listed))
            grouping = Grouping(column.name, takes_strata=False, is_folds=True)
            yield _Candidate(fitted, IndependentUnits(0), grouping)


def _is_grouping(estimator: Estimator, column: LabelledRows) -> bool:
    groups = column.codes
    if estimator.sides is not None:  # A seed that each side has once does not repeat.
        groups = 2 * groups + estimator.sides
    is_listed = bool(listed_words(column.name))
    if not is_listed and (
        column.size < FEWEST_LABELS
        or dependence.chance_of_differences(estimator.averaged, groups) >= _CHANCE
    ):
        return False
    repeated = column.codes[np.bincount(groups)[groups] > 1]
    return len(repeated) > 0 and bool(repeated.min() < repeated.max())


def _folds_a_repeat(folds: LabelledRows, others: list[LabelledRows]) -> float:
    """The k of k-fold cross-validation, even if the folds are numbered on through its repeats."""
    counts = ((joint_codes([folds.codes, c.codes]).max() + 1) / c.size for c in others)
    return float(min([folds.size, *(count for count in counts if count >= 2)]))


def _traced(
    estimator: Estimator,
    stated: list[_Candidate],
    found: list[_Candidate],
    basis: Basis,
    *,
    has_strata: bool,
) -> TracedEstimate:
    candidates = stated + found
    widest = max(candidates, key=lambda each: each.width) if len(candidates) > 1 else stated[0]
    whole, ungrouped = (hull([each.fitted for each in part]) for part in (candidates, stated))
    value, low, high = (settled(number, estimator.scale) for number in (whole.value, *whole.at()))
    if widest.grouping:
        basis |= noting(widest.grouping)
    if math.isnan(low) and (not math.isnan(value) or 0 < widest.units.size < estimator.fewest):
        basis |= _too_few(estimator, widest, has_strata)
    has_no_width = high - low <= _NO_WIDTH * estimator.scale and not estimator.may_have_no_width
    if has_no_width:
        why = "the values do not vary, which gives no interval"
        fix = "Check that each run has its own seed. If nothing is random, state `evidence: exact`"
        basis |= doubt(Cause.NO_SPREAD, f"{why}. {fix}", mild=True)

    def limits(level: Level) -> Ends:
        ends = (ungrouped if level.ignores_groupings else whole).at(level.alpha, level.times)
        # Order statistics run out at a strict level. The interval then has no ends.
        return (-math.inf, math.inf) if math.isnan(ends[0]) else ends

    fields = {"value": value, "low": low, "high": high, "n": len(estimator.averaged)}
    estimate = TracedEstimate({**fields, **estimator.extras}, limits, basis, widest.units)
    estimate.observed = estimator.rows[0]
    estimate.is_constant = has_no_width or _is_constant(estimator)
    estimate.allow_for(noted(basis, Pick))
    return estimate


def _is_constant(estimator: Estimator) -> bool:
    if estimator.floor or estimator.may_have_no_width or len(estimator.averaged) < 2:
        return False
    return bool(np.ptp(estimator.averaged) == 0)


def _too_few(estimator: Estimator, widest: _Candidate, has_strata: bool) -> Basis:
    count, name = widest.units
    if count < estimator.fewest:
        why = f"an interval needs {estimator.fewest} {name} or more, not {count}"
    elif has_strata:
        why = f"an interval needs 2 {name} or more in each stratum"
    else:
        why = f"an interval needs more than these {count} {name}"
    if widest.grouping:
        why += f", because {widest.grouping.advice}"
    return doubt(Cause.TOO_FEW, why)
