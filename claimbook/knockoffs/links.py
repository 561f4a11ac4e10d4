"""Curves of a weighted sum of many columns, such as a logistic or a log link gives.

No curve of one column or product of two follows them. The least-squares fit finds the sum, so its
own curves do, as in Ramsey's RESET.
"""

import numpy as np
from scipy.special import ndtr

from claimbook.knockoffs.arrays import Floats
from claimbook.knockoffs.clusters import RowClusters
from claimbook.knockoffs.least_squares import beyond, decompose, remainder, span, unit_columns
from claimbook.knockoffs.terms import leading, splines, squared_lengths, strongest

MOST_SUMS = 3  # of a category, a group, or a response with many classes
KNOTS = (0, *ndtr(np.linspace(-1.5, 1.5, 4)), 1)  # quantiles, evenly spaced for a normal sum


def link_pvalue(targets: Floats, linear: Floats, clusters: RowClusters) -> float:
    """Whether the square or cube of the targets' `linear` fit explains some of what it leaves."""
    sums = _fitted_sums(targets, linear)
    if not sums.size:
        return 1.0
    squares = sums * sums
    powers = remainder(unit_columns(np.hstack([squares, squares * sums])), linear)
    left, degrees = remainder(targets, linear), len(linear) - linear.shape[1] - 2
    sizes = np.outer(squared_lengths(left), squared_lengths(powers))
    shares = ((left.T @ powers) ** 2 / sizes).ravel()
    target, power = np.divmod(leading(shares), powers.shape[1])
    return strongest(left[:, target], powers[:, power], shares, degrees, clusters)[1]


def link_curves(feature: Floats, Y: Floats, linear: Floats) -> Floats:
    """An orthonormal basis of the splines of both `linear` fits, or none if the rows are few."""
    sums = np.hstack([_fitted_sums(span(feature), linear), _fitted_sums(Y, linear)])
    parts = [splines(values, np.quantile(values, KNOTS)) for values in sums.T]
    curves = beyond(unit_columns(np.hstack([linear[:, :0], *parts])), linear)
    return curves if 2 * curves.shape[1] <= len(linear) - linear.shape[1] else curves[:, :0]


def _fitted_sums(targets: Floats, linear: Floats) -> Floats:
    """The fits of those combinations of the targets that an orthonormal basis predicts best."""
    return linear @ decompose(linear.T @ targets)[0][:, :MOST_SUMS]
