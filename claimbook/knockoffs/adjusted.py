"""The default test: whether y depends on a feature, after all that other columns give to either.

The test keeps its level if the controls explain the feature's mean or that of y. So they hold
the other columns, then the links, curves and products that either needs, and then a kernel basis.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from claimbook.knockoffs.arrays import Floats, Indices, Mask
from claimbook.knockoffs.clusters import RowClusters
from claimbook.knockoffs.codes import indicators, one_way, repeated_values
from claimbook.knockoffs.controls import AllColumns, ChosenColumns
from claimbook.knockoffs.kernels import Kernels
from claimbook.knockoffs.least_squares import (
    beyond,
    extend,
    lengths_beyond,
    remainder,
    span,
    unit_columns,
)
from claimbook.knockoffs.links import link_curves, link_pvalue
from claimbook.knockoffs.sandwich import sandwich_test
from claimbook.knockoffs.terms import (
    SPARE_ROWS,
    affordable_columns,
    leading,
    make_terms,
    search,
    share_pvalue,
    squared_lengths,
    strongest,
)

SEARCH_LEVEL = 0.01
LEAST_ROWS = 30  # for choosing among more columns than a fit can hold
SUSPECT = 0.1  # a shared dependence behind a larger p-value is too faint for the kernels to find
# The kernels' z from which a basis is fitted, the same where curves were already needed, and the
# z from which a feature gets no p-value once that basis is fitted.
FIT_Z, FIT_BENT_Z, GIVE_UP_Z = 2.5, 2, 3
CURVES_SHARE = 0.02  # of the level, for the feature's own curves and products
MISSED = 0.15  # of an effect that curves explained away, which they may have missed as well


class NoPValue(StrEnum):
    """Why a feature gets no p-value."""

    FEW_ROWS = "too few rows or clusters inform its test"
    SHARED = "it shares with y a dependence on other columns that could not be fitted"


@dataclass(frozen=True)
class Adjustment:
    """One feature's p-value, and the orthonormal controls behind it."""

    pvalue: float
    linear: Floats
    curves: Floats
    controls: Floats  # the two side by side
    reason: NoPValue | None = None


class AdjustedTest:
    """Tests blocks of Z's columns against a response of (rows, columns)."""

    def __init__(self, Z: Floats, response: Floats, clusters: RowClusters) -> None:
        self._Z, self._Y, self._clusters = unit_columns(Z), span(response), clusters
        is_wide = LEAST_ROWS <= len(Z) <= Z.shape[1] + SPARE_ROWS
        self._columns = ChosenColumns(Z, self._Y) if is_wide else AllColumns(Z)
        basis = self._columns.basis
        # The factors of a product show in the size of y's residual, if not in its mean.
        guides = np.hstack([response, np.abs(remainder(self._Y, basis))])
        self._terms = make_terms(Z, guides, affordable_columns(len(Z)))
        self._has_link = link_pvalue(self._Y, basis, clusters) <= SEARCH_LEVEL
        self._for_y = self._search(self._Y, basis, np.ones(len(self._terms.parents), dtype=bool))
        basis = extend(basis, self._terms.values[:, self._for_y])
        self._lengths = lengths_beyond(self._terms.values, basis)
        self._codes = repeated_values(Z, len(clusters.sizes))
        self._coded = [j for j in self._codes if self._differs_by_level(j, basis)]
        self._kernels = Kernels(Z, clusters)

    def feature(self, block: Indices) -> Adjustment:
        """The feature's straight effect has most of the level, and its other shapes the rest."""
        straight = self._straight(block)
        if straight.reason:
            return straight
        pvalue = min(straight.pvalue / (1 - CURVES_SHARE), 1)
        basis = extend(straight.controls, self._Z[:, block])
        for values, factor, least in self._shapes(block, basis):
            if factor * least < pvalue:
                pvalue = float(np.fmin(pvalue, factor * self._adjust(values, block, basis).pvalue))
        return replace(straight, pvalue=pvalue)

    def effect(self, block: Indices, values: Floats) -> Adjustment:
        """Tests a function of the block, which must have been chosen without these rows' y."""
        straight = self._straight(block)
        if straight.reason is NoPValue.SHARED:
            return straight
        return self._adjust(unit_columns(values), block, straight.linear, straight.curves)

    def _straight(self, block: Indices) -> Adjustment:
        linear = self._columns.without(block)
        if levels := [indicators(self._codes[j]) for j in self._coded if j not in block]:
            linear = extend(linear, np.hstack(levels))
        values = self._Z[:, block]
        if not self._has_link:
            found = self._adjust(values, block, linear)
            if found.pvalue > SUSPECT or not self._shares_link(values, linear):
                return found
        return self._adjust(values, block, linear, link_curves(values, self._Y, linear))

    def _shares_link(self, values: Floats, linear: Floats) -> bool:
        """Whether the feature has a link of its own, which y follows even faintly."""
        if link_pvalue(values, linear, self._clusters) > SEARCH_LEVEL:
            return False
        curves = link_curves(values, self._Y, linear)
        bend = beyond(curves @ (curves.T @ values), linear)
        return sandwich_test(bend, linear, self._Y, self._clusters) <= SUSPECT

    def _shapes(self, block: Indices, basis: Floats) -> Iterator[tuple[Floats, float, float]]:
        """The block's levels, and its best curves and products, beyond a basis that holds it.

        Each comes with the factor that pays for the choice, and a quick, hopeful p-value.
        """
        degrees, left = len(basis) - basis.shape[1] - 2, remainder(self._Y, basis)
        if degrees < SPARE_ROWS or not left.size:
            return
        coded = [self._codes[j] for j in block if j in self._codes]
        factor = (1 + len(coded)) / CURVES_SHARE
        for codes in coded:
            yield indicators(codes), factor, one_way(left, codes)
        own = self._terms.values[:, self._terms.involving(block)]
        sizes = np.outer(squared_lengths(left), lengths_beyond(own, basis))
        shares = ((left.T @ own) ** 2 / sizes).ravel()
        for place in leading(shares) if shares.any() else ():
            hopeful = share_pvalue(shares[place], degrees)
            yield own[:, [place % own.shape[1]]], factor * np.count_nonzero(shares), hopeful

    def _differs_by_level(self, column: int, basis: Floats) -> bool:
        """Whether the column's levels explain some of what the basis leaves of y."""
        codes, level = self._codes[column], SEARCH_LEVEL / len(self._codes)
        if one_way(remainder(self._Y, basis), codes) > level:
            return False
        levels = beyond(indicators(codes), basis)
        return sandwich_test(levels, basis, self._Y, self._clusters) <= SEARCH_LEVEL

    def _adjust(
        self, values: Floats, block: Indices, linear: Floats, known: Floats | None = None
    ) -> Adjustment:
        """Tests `values`, which are made from the block, beyond `linear` and the curves needed.

        `known` holds curves that are needed in any case.
        """
        if values.shape[1] > 1:
            # A level that only one row or cluster has leaves no residual to judge its effect by.
            alone = self._clusters.fitted_exactly(extend(linear, values))
            linear = extend(linear, alone)
            if alone.size and not beyond(values, linear).size:
                return Adjustment(np.nan, linear, linear[:, :0], linear, NoPValue.FEW_ROWS)
        terms, allowed = self._terms, ~self._terms.involving(block)
        unadjusted, needed = beyond(values, linear), self._for_y & allowed
        known = linear[:, :0] if known is None else known
        curves = beyond(np.hstack([known, terms.values[:, needed]]), linear)
        controls = _joined(linear, curves)
        is_bent = self._is_bent(beyond(unadjusted, curves), controls, allowed)
        if is_bent or (self._for_y & ~allowed).any():
            needed |= self._search(np.hstack([unadjusted, self._Y]), controls, allowed)
            curves = beyond(np.hstack([known, terms.values[:, needed]]), linear)

        first = self._judge(unadjusted, linear, curves)
        suspects = np.unique(terms.parents[needed])
        bar = FIT_BENT_Z if len(suspects) else FIT_Z
        shared = self._shared(first, unadjusted, block, suspects, bar)
        if shared is None:
            return first
        added = beyond(self._kernels.basis(shared), first.controls)
        if 2 * added.shape[1] <= len(linear) - first.controls.shape[1]:
            second = self._judge(unadjusted, linear, np.hstack([curves, added]))
            # Where kernels change the effect, what is left of it may be what they missed.
            is_remnant = second.pvalue <= SUSPECT and self._changes(unadjusted, first, second)
            left = self._shared(second, unadjusted, block, shared, GIVE_UP_Z)
            if not is_remnant and left is None:
                return second
        elif self._shared(first, unadjusted, block, suspects, GIVE_UP_Z) is None:
            return first  # a faint sign, and too few rows to fit the kernels
        return replace(first, pvalue=np.nan, reason=NoPValue.SHARED)

    def _judge(self, unadjusted: Floats, linear: Floats, curves: Floats) -> Adjustment:
        """Curves only approximate a shared dependence, so a large one's remnant is discounted."""
        feature, discount = beyond(unadjusted, curves), 0.0
        if curves.size and (after := np.linalg.norm(feature.T @ self._Y)):
            before = np.linalg.norm(feature.T @ unadjusted @ (unadjusted.T @ self._Y))
            discount = float(np.clip(MISSED * (before / after - 1), 0, 1))
        controls = _joined(linear, curves)
        pvalue = sandwich_test(feature, controls, self._Y, self._clusters, discount=discount)
        reason = NoPValue.FEW_ROWS if np.isnan(pvalue) else None
        return Adjustment(pvalue, linear, curves, controls, reason)

    def _changes(self, unadjusted: Floats, first: Adjustment, second: Adjustment) -> bool:
        """Hausman's test of whether the second adjustment estimates another effect."""
        basis = extend(first.controls, unadjusted)
        contrast = beyond(beyond(unadjusted, second.curves), basis)
        return sandwich_test(contrast, basis, self._Y, self._clusters) <= SEARCH_LEVEL

    def _shared(
        self, found: Adjustment, unadjusted: Floats, block: Indices, suspects: Indices, bar: float
    ) -> Indices | None:
        """Columns along which the residuals behind a small p-value vary together, if any do."""
        if not found.pvalue <= SUSPECT:
            return None
        pair = _closest_pair(beyond(unadjusted, found.curves), remainder(self._Y, found.controls))
        return self._kernels.shared(pair, block, suspects, found.curves, bar)

    def _search(self, targets: Floats, basis: Floats, allowed: Mask) -> Mask:
        if not targets.size:
            return np.zeros_like(allowed)
        return search(targets, basis, self._terms, allowed, SEARCH_LEVEL, self._clusters)[0]

    def _is_bent(self, feature: Floats, controls: Floats, allowed: Mask) -> bool:
        """Whether a term predicts the feature: a search's first step, but quicker."""
        if not feature.size:
            return False
        overlaps = (feature.T @ self._terms.values) ** 2
        shares = (overlaps / (self._lengths + overlaps) * allowed).ravel()
        degrees = len(controls) - controls.shape[1] - 2
        if np.count_nonzero(shares) * share_pvalue(shares.max(), degrees) > SEARCH_LEVEL:
            return False
        target, term = np.divmod(leading(shares), len(allowed))
        tried = remainder(self._terms.values[:, term], controls)
        found = strongest(feature[:, target], tried, shares, degrees, self._clusters)
        return found[1] <= SEARCH_LEVEL


def _joined(linear: Floats, curves: Floats) -> Floats:
    """Both side by side. Most features have no curves, and are spared the copy."""
    return np.hstack([linear, curves]) if curves.size else linear


def _closest_pair(feature: Floats, response: Floats) -> Floats:
    """The combinations of each side's columns that covary most, and positively: (rows, 2)."""
    U, _, Vt = np.linalg.svd(feature.T @ response)
    return unit_columns(np.column_stack([feature @ U[:, 0], response @ Vt[0]]))
