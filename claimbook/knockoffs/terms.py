"""Curves and products of columns, and the search for those that a linear fit has missed."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import betainc, ndtr

from claimbook.knockoffs.arrays import Floats, Indices, Mask
from claimbook.knockoffs.clusters import RowClusters
from claimbook.knockoffs.least_squares import RANK_TOLERANCE, decompose, remainder, unit_columns

MAX_COLUMNS = 50  # those most related to y; the number of products grows as its square
MIN_COLUMNS = 6
MAX_CELLS = 50_000_000  # rows × terms: 400 MB, of which a search holds a few copies
FEW_VALUES = 12
KNOTS = (0, *ndtr(np.linspace(-2, 2, 9)), 1)  # quantiles, evenly spaced for a normal column
LEVEL = 0.001  # the chance that one search finds a term in noise
ROBUST_Z = np.array([2, 3])  # for the values as they are, and clipped
TRIED = 5  # terms in each step, since the strongest may rest on a few extreme rows
CLIP = 2  # standard deviations
MAX_STEPS = 12  # of one search
SPARE_ROWS = 10  # the degrees of freedom below which nothing is searched for


@dataclass(frozen=True)
class Terms:
    """Candidate predictors, each made from one or two columns."""

    values: Floats  # (rows, terms), centred and of length 1
    parents: Indices  # (terms, 2): the columns of a product, or a curve's column twice

    def involving(self, columns: Indices) -> Mask:
        """Which terms are made from any of these columns."""
        is_parent = self.parents.ravel() == columns[:, None]
        return np.asarray((is_parent[:, ::2] | is_parent[:, 1::2]).any(axis=0))


def is_few(values: Floats) -> bool:
    """Whether there are so few different values that they may be the codes of categories."""
    return len(np.unique(values)) <= FEW_VALUES


def most_terms(columns: int) -> int:
    """How many terms `make_terms` can give for this many columns."""
    used = min(columns, MAX_COLUMNS)
    return used * (used - 1) // 2 + used * (len(KNOTS) + 4)


def affordable_columns(rows: int) -> int:
    """Of how many columns the terms fit in `MAX_CELLS`."""
    counts = range(MIN_COLUMNS, MAX_COLUMNS + 1)
    return max((n for n in counts if rows * most_terms(n) <= MAX_CELLS), default=MIN_COLUMNS)


def make_terms(Z: Floats, response: Floats, most: int = MAX_COLUMNS) -> Terms:
    """Each pair's product, and each column's powers and splines, or indicators of a few values."""
    z = np.asfortranarray(unit_columns(Z))  # terms are built and read by column
    relation = np.abs(unit_columns(response).T @ np.stack([z, unit_columns(z**2)])).max(axis=(0, 1))
    columns = np.sort(np.argsort(-relation, kind="stable")[:most])
    knots = np.quantile(z[:, columns], KNOTS, axis=0).T
    values, parents = [], []
    for j, at in zip(columns, knots, strict=True):
        x = z[:, j, None]
        levels = np.unique(x)
        values.append(x == levels if len(levels) <= FEW_VALUES else _curves(x[:, 0], at))
        parents.append(np.full((values[-1].shape[1], 2), j))
    pairs = columns[np.column_stack(np.triu_indices(len(columns), 1))]
    values.append(z[:, pairs[:, 0]] * z[:, pairs[:, 1]])
    stacked = np.vstack([part.T for part in values]).T
    return Terms(unit_columns(stacked), np.vstack([*parents, pairs]))


def strongest(
    targets: Floats,
    terms: Floats,
    shares: Floats,
    degrees: int,
    clusters: RowClusters | None = None,
) -> tuple[int, float]:
    """Of the `leading` candidates, the first that stands out, and its Bonferroni p-value.

    Each has a column in `targets` and in `terms`. The p-value assumes light tails, so the sum of
    their products must also stand out against its own spread. One outlier in common cannot do that.
    """
    places = leading(shares)
    for place, target, term in zip(places, targets.T, terms.T, strict=True):
        share, tests = shares[place], max(int(np.count_nonzero(shares)), 1)
        pvalue = tests * share_pvalue(share, degrees)
        if degrees < SPARE_ROWS or pvalue >= 1:
            break
        if clusters and clusters.repeats:
            errors = target - term * (target @ term) / (term @ term)
            pvalue = tests * share_pvalue(share, degrees, clusters.design_effect(errors * term))
            if pvalue >= 1:
                continue
        products = np.array([target * term, clipped(target) * clipped(term)])
        if (np.abs(products.sum(axis=1)) > ROBUST_Z * np.linalg.norm(products, axis=1)).all():
            return int(place), pvalue
    return int(places[0]), 1.0


def share_pvalue(share: float, degrees: int, design_effect: float = 1) -> float:
    """The t-test's p-value for a term that explains this share of a residual."""
    left = max(1 - share, 0)
    return float(betainc(max(degrees, 1) / 2, 0.5, left / (left + share / design_effect)))


def leading(shares: Floats) -> Indices:
    """The places of the few largest shares of a residual, in falling order."""
    count = min(TRIED, len(shares))
    places = np.argpartition(-shares, count - 1)[:count]
    return places[np.argsort(-shares[places])]


def search(
    targets: Floats,
    basis: Floats,
    terms: Terms,
    allowed: Mask,
    level: float = LEVEL,
    clusters: RowClusters | None = None,
) -> tuple[Mask, float]:
    """Forward selection of the terms that explain any target beyond an orthonormal basis.

    A curve brings all of its column's curves. Also gives the p-value of the first step.
    """
    chosen, first = np.zeros_like(allowed), 1.0
    places = np.flatnonzero(allowed)
    left = remainder(unit_columns(targets), basis)
    candidates = remainder(terms.values[:, places], basis)
    degrees = len(basis) - basis.shape[1] - 2
    for step in range(MAX_STEPS if len(places) else 0):
        sizes = np.outer(squared_lengths(left), squared_lengths(candidates))
        shares = ((left.T @ candidates) ** 2 / sizes).ravel()
        target, term = np.divmod(leading(shares), len(places))
        place, pvalue = strongest(left[:, target], candidates[:, term], shares, degrees, clusters)
        best = place % len(places)
        first = first if step else pvalue
        if pvalue > level:
            break
        family = (terms.parents[places] == terms.parents[places[best]]).all(axis=1)
        chosen[places[family]] = True
        added = decompose(candidates[:, family])[0]
        left, candidates = remainder(left, added), remainder(candidates, added)
        degrees -= added.shape[1]
    return chosen, first


def squared_lengths(columns: Floats) -> Floats:
    """Infinite for a column of which only rounding error is left, so that it explains nothing."""
    squares = np.einsum("ij,ij->j", columns, columns)
    return np.where(squares > RANK_TOLERANCE**2, squares, np.inf)


def clipped(values: Floats, deviations: float = CLIP) -> Floats:
    """Centred columns without their extremes, centred again."""
    reach = deviations * np.sqrt((values * values).sum(axis=0) / len(values))
    kept = np.minimum(np.maximum(values, -reach), reach)  # several times quicker than `clip`
    return np.asarray(kept - kept.sum(axis=0) / len(kept))


def splines(x: Floats, knots: Floats) -> Floats:
    """Cubic B-splines on these knots."""
    padded = np.concatenate([knots[[0] * 3], np.unique(knots), knots[[-1] * 3]])
    return np.asarray(BSpline.construct_fast(padded, np.eye(len(padded) - 4), 3)(x))


def _curves(x: Floats, knots: Floats) -> Floats:
    """The square, the cube and the splines."""
    return np.column_stack([x * x, x * x * x, splines(x, knots)])
