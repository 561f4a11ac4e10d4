"""Telling whether rows with the same label are alike, and allowing for folds that overlap."""

import math

import numpy as np

from site_builder.expressions.inference import sandwich
from site_builder.expressions.inference.fit import Codes, Fitted, Numbers, stretched


class Scatter:
    """What is left of some values once the means of their sides and strata are taken out."""

    def __init__(self, values: Numbers, sides: Codes | None, strata: Codes | None) -> None:
        self._sides, self._spent = sides, 0
        if strata is None:
            self._residuals = values - values.mean()
        else:
            cells = strata if sides is None else 2 * strata + sides
            means = sandwich.cell_means(values, cells)
            self._residuals, self._spent = values - means[cells], len(means) - 1
        self._total = float(self._residuals @ self._residuals)

    def chance_of_differences(self, labels: Codes) -> float:
        """The p-value of a one-way analysis of variance: whether the labels' means differ."""
        from scipy.special import fdtrc

        between, count = self._between(labels)
        within = self._total - between
        if not (between > 0 and 1 < count < len(labels)):
            return 1
        if within <= 0:
            return 0
        degrees = count - 1, max(len(labels) - count - self._spent, 1)
        return float(fdtrc(*degrees, between / degrees[0] / (within / degrees[1])))

    def share_within(self, labels: Codes) -> float:
        """The variance among values with the same label, as a share of the whole variance."""
        between, count = self._between(labels)
        size = len(labels) - self._spent
        if not (self._total > 0 and count < size):
            return 1
        return min(max(1 - between / self._total, 0) * (size - 1) / (size - count), 1)

    def _between(self, labels: Codes) -> tuple[float, int]:
        """The sum of squares between the labels, and their number. Each side has its own."""
        groups = labels if self._sides is None else 2 * labels + self._sides
        sizes, sums = np.bincount(groups), np.bincount(groups, self._residuals)
        return float(sums @ (sums / np.maximum(sizes, 1))), int(np.count_nonzero(sizes))


def cross_validated(fit: Fitted, folds: float, share: float) -> Fitted:
    """Widen an interval over the scores of k-fold cross-validation, which share training data.

    Nadeau and Bengio (2003) replace the variance s² / n by s² (1 / n + n_test / n_train). Only this
    `share` of the second term is added.
    """
    return stretched(fit, math.sqrt(1 + share * fit.size / (folds - 1)))
