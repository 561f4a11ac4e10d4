"""The least-squares test of a feature, made safe against uneven noise and clustered rows."""

import numpy as np
from scipy.special import fdtrc

from claimbook.knockoffs.arrays import Floats
from claimbook.knockoffs.clusters import RowClusters
from claimbook.knockoffs.corrections import NOISE_FLOOR, rao_f
from claimbook.knockoffs.least_squares import (
    RANK_TOLERANCE,
    remainder,
    unit_columns,
    with_intercept,
)
from claimbook.knockoffs.terms import CLIP, clipped, is_few

# The share of the F-test's variance below which the sandwich is not believed, by y's skewness.
SKEWS, LEAST_RATIOS = (0.2, 0.6), (0.5, 0.85)
DECIMALS = 10  # of y in an orthonormal basis, where equal values differ by rounding error
LEAST_DEGREES = 0.5  # two rows, or two clusters, give 1
ROWS_AT_CLIP = 250  # up to which y's residuals are clipped at `CLIP` standard deviations


def sandwich_test(
    feature: Floats, controls: Floats, Y: Floats, clusters: RowClusters, *, discount: float = 0
) -> float:
    """The p-value of the F-test's sandwich form, or NaN if too few rows inform it.

    The columns of `feature` and `controls` together are orthonormal, and so are those of `Y`.
    `discount` is the share of the estimated effect that is not counted.
    """
    a, b, basis = feature.shape[1], Y.shape[1], np.hstack([controls, feature])
    if not a * b:
        return 1.0
    spare = len(Y) - 1 - basis.shape[1]
    if spare <= b:
        return np.nan
    is_discrete = b > 1 or is_few(Y.round(DECIMALS))
    if not is_discrete:
        Y = _without_extremes(remainder(Y, controls))
    noise = remainder(Y, basis)
    whitening = np.linalg.inv(np.linalg.cholesky(noise.T @ noise + NOISE_FLOOR * np.eye(b))).T
    effects = (1 - discount) * feature.T @ Y @ whitening
    wilks = 1 / float(np.prod(1 + np.linalg.svd(effects, compute_uv=False) ** 2))
    ratio, degrees = rao_f(wilks, a, b, spare + a)

    # Each cluster's score is scaled up for its leverage. This is HC2 for single rows, and CR2
    # for a feature that is constant within clusters.
    weights = clusters.sums(feature**2)
    slack = _slack(feature, basis, weights, clusters)
    squares = 1 / np.where(slack > RANK_TOLERANCE, slack, np.inf)
    if clusters.repeats:
        squares *= _shortfall(feature, basis, squares, clusters)
    scales = np.sqrt(spare * squares)
    products = feature[:, :, None] * (noise @ whitening)[:, None, :]
    scores = clusters.sums(products.reshape(len(Y), -1)) * np.repeat(scales, b, axis=1)
    variance = scores.T @ scores
    informed = _informed(weights, slack)
    if informed < LEAST_DEGREES:
        return np.nan
    if clusters.repeats:  # noise that a cluster's rows share weighs large clusters all the more
        informed = min(informed, _informed(weights + clusters.sums(feature) ** 2, slack))
    else:  # leverage that all rows have alike costs little, as in Bell and McCaffrey's formula
        informed = 1 / (spare / len(Y) / informed + 1 / spare - 1 / len(Y))
    total = np.trace(variance)
    if total <= RANK_TOLERANCE:  # y has no noise where the feature varies
        return float(fdtrc(a * b, degrees, ratio))
    dimensions = total**2 / np.sum(variance**2)  # Box's, for unequal variances
    robust = fdtrc(dimensions, min(informed, degrees), ratio * a * b / total)
    floor = fdtrc(a * b, degrees, ratio / LEAST_RATIOS[-1])
    if floor > robust and not is_discrete:  # only then does the skewness matter
        floor = fdtrc(a * b, degrees, ratio / _least_ratio(noise))
    return float(max(robust, floor))


def _without_extremes(residuals: Floats) -> Floats:
    """Clipped residuals, since a few wild values of y would drown a feature's effect.

    The reach grows with the root of the rows, as in Sun, Zhou and Fan's adaptive Huber regression
    (2020). A fixed one would shift the mean of skewed noise by more than a large sample's error.
    """
    return clipped(residuals, CLIP * max(np.sqrt(len(residuals) / ROWS_AT_CLIP), 1))


def _least_ratio(noise: Floats) -> float:
    """With classes or skewed noise, a few rows often look alike just when they seem to differ."""
    z = unit_columns(clipped(noise))
    return float(np.interp(abs(np.sum(z * z * z)) * np.sqrt(len(z)), SKEWS, LEAST_RATIOS))


def _informed(weights: Floats, slack: Floats) -> float:
    """Satterthwaite's degrees of freedom: the sandwich rests on the clusters that it weighs."""
    shares = weights / weights.sum(axis=0)
    return float((shares * slack).sum(axis=0).mean() / np.sum(shares.mean(axis=1) ** 2))


def _slack(feature: Floats, basis: Floats, weights: Floats, clusters: RowClusters) -> Floats:
    """One less each cluster's leverage along each column of the feature: (clusters, columns)."""
    if not clusters.repeats:
        slack = 1 - 1 / len(basis) - np.einsum("ij,ij->i", basis, basis)
        return np.broadcast_to(slack[:, None], feature.shape)
    basis = with_intercept(basis)
    fitted = [np.sum(clusters.sums(basis * column[:, None]) ** 2, axis=1) for column in feature.T]
    return np.asarray(1 - np.transpose(fitted) / np.where(weights > 0, weights, np.inf))


def _shortfall(feature: Floats, basis: Floats, weights: Floats, clusters: RowClusters) -> Floats:
    """For each column, how many times too small the sandwich is if a cluster's rows share noise.

    Many columns that vary mostly between clusters fit that noise, and leave too little of it in the
    residuals. This is the true variance over the expected sum of the squared scores, times their
    `weights`, and at least 1.
    """
    basis, factors = with_intercept(basis), []
    totals = clusters.sums(basis)
    gram = totals.T @ totals
    for column, weight in zip(feature.T, weights.T, strict=True):
        own, fitted = clusters.sums(column), clusters.sums(basis * column[:, None])
        expected = own**2 + np.sum(fitted * (fitted @ gram - 2 * own[:, None] * totals), axis=1)
        factors.append(own @ own / max(weight @ expected, RANK_TOLERANCE))
    return np.maximum(factors, 1)
