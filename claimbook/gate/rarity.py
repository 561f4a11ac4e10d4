"""What a few positives, or a few negatives, cannot show about a ranking.

A B that misranks a few cases badly looks better than it is in every sample that lacks those cases,
and no resampling of such a sample reveals it. A kind of case that should occur k times is absent
with chance exp(−k). So B's edge has to be larger than that many missing cases would undo: three of
them at α = 0.05.
"""

import math
from dataclasses import dataclass

import numpy as np

from claimbook.gate.auc import Bools, Floats, ratio
from claimbook.gate.metrics import Metric
from claimbook.gate.sample import PairedScores

FEWEST_IN_CLASS = 8  # With fewer, the tests miss their level in simulation even over many targets.


@dataclass(frozen=True)
class ClassSizes:
    """Of each target's smaller class. In the `edges` that methods take, targets come last."""

    is_rare: Bools
    effective: Floats  # in independent cases: rows of one group count less as they are more alike
    scores_a: Floats
    metric: Metric

    @classmethod
    def of(cls, sample: PairedScores, metric: Metric, influences: Floats) -> "ClassSizes":
        labels, units = sample.labels, sample.units
        sides = [side.astype(np.float64) for side in (labels, ~labels)]
        rows = np.min([side.sum(axis=0) for side in sides], axis=0)
        holders = np.min([np.count_nonzero(units.totals(side), axis=0) for side in sides], axis=0)
        effective = np.clip(rows * units.independent_share(influences), holders, rows)
        return cls(holders < FEWEST_IN_CLASS, effective, metric.measure(labels, sample.a), metric)

    def counted(self, edges: Floats) -> Floats:
        """Less the metric's bias, and zero on the targets that are too rare to test."""
        return np.where(self.is_rare, 0.0, edges - self.metric.bias / self.effective)

    def lead_in_cases(self, edges: Floats) -> Floats:
        """How many missing cases would undo B's edges, on the targets where it is ahead."""
        return np.asarray(self._in_cases(np.maximum(edges, 0)).sum(axis=-1))

    def chance_of_missing(self, edges: Floats) -> Floats:
        """For each target, that the sample lacks the cases that would undo its edge."""
        return np.exp(-self._in_cases(edges))

    def _in_cases(self, edges: Floats) -> Floats:
        sway = self.metric.sway(self.scores_a + np.maximum(edges, 0))
        cases = np.nan_to_num(ratio(abs(edges) * self.effective, sway))
        return np.where(self.is_rare, 0.0, cases)


def cases_needed(alpha: float) -> float:
    """The lead that missing cases explain with chance α."""
    return -math.log(alpha)
