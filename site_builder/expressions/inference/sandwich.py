"""Variances that assume neither even noise nor, given clusters, independent rows.

For clusters they are CR2, from Bell and McCaffrey (2002), with those authors' degrees of freedom.
No matrix has a row and a column for each observation, so time and memory are linear.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from site_builder.expressions.inference.fit import Codes, Numbers

_FULL_LEVERAGE = 1 - 1e-10  # A unit with this much fits itself, and shows nothing of its noise.


@dataclass(frozen=True)
class Sandwich:
    """An estimate with its variance, which is NaN where there are too few units."""

    value: float
    scores: Numbers  # each independent unit's part in the estimate's error
    degrees: float  # of freedom

    @cached_property
    def variance(self) -> float:
        return float(self.scores @ self.scores) if self.degrees > 0 else math.nan


def of_mean(values: Numbers, clusters: Codes | None, strata: Codes | None) -> Sandwich:
    """The mean, or given `strata`, the mean of their means."""
    if not len(values):
        return Sandwich(math.nan, values, 0)
    if strata is None and clusters is None and (n := len(values)) > 1:  # the commonest case
        centre = float(values.mean())
        return Sandwich(centre, (values - centre) / math.sqrt(n * (n - 1)), n - 1)
    if strata is None:
        return of_cell_means(values, np.zeros(len(values), np.intp), np.ones(1), clusters)
    count = int(strata.max()) + 1
    return of_cell_means(values, strata, np.full(count, 1 / count), clusters)


def of_cell_means(
    values: Numbers, cells: Codes, weights: Numbers, clusters: Codes | None
) -> Sandwich:
    """The sum of each cell's mean times its weight. Only variation within cells counts.

    Without clusters the degrees of freedom are Satterthwaite's, which for two cells are Welch's.
    """
    sizes = np.bincount(cells, minlength=len(weights))
    with np.errstate(all="ignore"):
        means = cell_means(values, cells, len(weights))
        value, residuals = float(weights @ means), values - means[cells]
        if clusters is not None:
            scores, degrees = _clustered_cells(residuals, cells, weights / sizes, clusters)
            return Sandwich(value, scores, degrees)
        scores = residuals * (weights / np.sqrt(sizes * (sizes - 1.0)))[cells]
        if sizes.min() < 2:
            return Sandwich(value, scores, 0)
        parts = np.bincount(cells, scores**2)
        if not parts.sum() > 0:
            return Sandwich(value, scores, len(values) - len(sizes))
        return Sandwich(value, scores, 1 / float((parts / parts.sum()) ** 2 @ (1 / (sizes - 1))))


def cell_means(values: Numbers, cells: Codes, count: int = 0) -> Numbers:
    """Each cell's mean. Centring first keeps the rounding error of a long sum out of it."""
    centre = float(values.mean())
    return centre + _sums(cells, values - centre, count) / np.bincount(cells, minlength=count)


def of_slope(x: Numbers, y: Numbers, clusters: Codes | None) -> Sandwich:
    """The least-squares slope. For rows the variance is MacKinnon and White's (1985) HC3."""
    x, y = x - x.mean(), y - y.mean()
    length = math.sqrt(x @ x)
    value = float(x @ y) / length**2
    residuals = y - value * x
    # The columns of `design` are orthonormal, so the hat matrix is design @ design.T.
    design = np.column_stack([np.full(len(x), len(x) ** -0.5), x / length])
    if clusters is None:
        leverages = np.sum(design**2, axis=1)
        left = np.where(leverages < _FULL_LEVERAGE, 1 - leverages, np.inf)
        weights = design[:, 1] / np.sqrt(left)
        scores = design[:, 1] * residuals / left
        own, fitted = weights**2, design * weights[:, None]
    else:
        blocks = np.stack([_totals(design * column[:, None], clusters) for column in design.T], 1)
        leverages, axes = np.linalg.eigh(blocks)
        if leverages.max() >= _FULL_LEVERAGE:
            return Sandwich(value, np.zeros(len(blocks)), 0)
        # The slope's column of (I − block) ** −1/2, for each cluster.
        weights = np.einsum("gij,gj->gi", axes, axes[:, 1, :] / np.sqrt(1 - leverages))
        scores = np.sum(weights * _totals(design * residuals[:, None], clusters), axis=1)
        fitted = np.einsum("gij,gj->gi", blocks, weights)
        own = np.sum(weights * fitted, axis=1)
    overlap = float(np.sum((fitted.T @ fitted) ** 2))
    return Sandwich(value, scores / length, _degrees(own, np.sum(fitted**2, axis=1), overlap))


def _clustered_cells(
    residuals: Numbers, cells: Codes, row_weights: Numbers, clusters: Codes
) -> tuple[Numbers, float]:
    """Each cluster's score, and the degrees of freedom. A part is a cluster's rows in one cell."""
    sizes = np.bincount(cells, minlength=len(row_weights))
    parts, part_of_row = np.arange(clusters.max() + 1), clusters
    if len(sizes) > 1:
        parts, part_of_row = np.unique(clusters * len(sizes) + cells, return_inverse=True)
    counts = np.bincount(part_of_row)
    cluster, cell = np.divmod(parts, len(sizes))
    weights = row_weights[cell] / np.sqrt(1 - counts / sizes[cell])
    scores = _sums(cluster, weights * _sums(part_of_row, residuals))
    if (counts == sizes[cell]).any() or sizes.min() == 0:
        return scores, 0
    fitted = weights * counts / np.sqrt(sizes[cell])
    own = _sums(cluster, weights**2 * counts)
    return scores, _degrees(own, _sums(cluster, fitted**2), _overlap(fitted, cluster, cell))


def _overlap(entries: Numbers, rows: Codes, columns: Codes) -> float:
    """The sum of the squares in B.T @ B, for the sparse matrix B with these entries."""
    if not columns.any():
        return float(entries @ entries) ** 2
    from scipy.sparse import csr_array

    matrix = csr_array((entries, (rows, columns)))
    product = matrix.T @ matrix if columns.max() < rows.max() else matrix @ matrix.T
    return float(product.data @ product.data)


def _degrees(own: Numbers, fitted: Numbers, overlap: float) -> float:
    """Bell and McCaffrey's tr(G)² / tr(G²), for G = diag(own) − B @ B.T.

    `fitted` is the diagonal of B @ B.T, and `overlap` the sum of its squared entries.
    """
    trace = float(np.sum(own - fitted))
    trace_of_square = float(own @ own - 2 * own @ fitted) + overlap
    return max(trace**2 / trace_of_square, 1) if trace > 1e-10 * own.sum() else 0


def _sums(codes: Codes, values: Numbers, count: int = 0) -> Numbers:
    return np.asarray(np.bincount(codes, values, count), float)


def _totals(columns: Numbers, clusters: Codes) -> Numbers:
    return np.column_stack([_sums(clusters, column) for column in columns.T])
