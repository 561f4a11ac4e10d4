"""Telling whether rows with the same label are alike, and allowing for folds that overlap."""

import math

import numpy as np

from site_builder.expressions.inference.fit import Codes, Fitted, Numbers, stretched


def chance_of_differences(values: Numbers, labels: Codes) -> float:
    """The p-value of a one-way analysis of variance: whether the labels' means differ."""
    from scipy.special import fdtrc

    sizes, centred = np.bincount(labels), values - values.mean()
    means, count = np.bincount(labels, centred) / sizes.clip(min=1), np.count_nonzero(sizes)
    between, within = float(sizes @ means**2), float(np.sum((centred - means[labels]) ** 2))
    degrees = count - 1, len(values) - count
    if not (between > 0 and min(degrees) > 0):
        return 1
    if within == 0:
        return 0
    return float(fdtrc(*degrees, between / degrees[0] / (within / degrees[1])))


def cross_validated(fit: Fitted, folds: float) -> Fitted:
    """Widen an interval over the scores of k-fold cross-validation, which share training data.

    Nadeau and Bengio (2003) replace the variance s² / n by s² (1 / n + n_test / n_train).
    """
    return stretched(fit, math.sqrt(1 + fit.size / (folds - 1)))
