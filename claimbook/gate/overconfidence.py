"""What a sample cannot show about probabilities.

A B that is sure of itself on a few cases looks better than it is in every sample where none of
those goes wrong. So, as for a ranking, its lead has to outlast the cases that a sample may lack by
chance. Each is taken to cost what B's boldest predictions would, had their labels been different.
"""

from dataclasses import dataclass

import numpy as np

from claimbook.gate.auc import Floats, ratio
from claimbook.gate.units import Units

_BOLDEST = 3  # predictions, whose costs are averaged


@dataclass(frozen=True)
class ErrorCosts:
    """How far one more case can set back an edge. In `edges`, targets come last."""

    of_b: Floats  # (_BOLDEST, targets)
    of_a: Floats

    @classmethod
    def of(cls, savings: Floats, units: Units, influences: Floats) -> "ErrorCosts":
        """From the loss that B saves under either label, as (2, cases, targets)."""
        cases = len(influences)
        effective = np.clip(cases * units.independent_share(influences), units.count, cases)
        costs = (-savings.min(axis=0), savings.max(axis=0))
        return cls(*(np.sort(each, axis=0)[-_BOLDEST:] / effective for each in costs))

    def lead_in_cases(self, edges: Floats) -> Floats:
        """How many missing cases would undo B's edges, on the targets where it is ahead."""
        costs = np.where(edges[..., None, :] > 0, self.of_b, 0).reshape(*edges.shape[:-1], -1)
        cost = np.sort(costs)[..., -_BOLDEST:].mean(axis=-1)
        return np.asarray(np.nan_to_num(ratio(np.maximum(edges, 0).sum(axis=-1), cost)))

    def chance_of_missing(self, edges: Floats) -> Floats:
        """For each target, that the sample lacks the cases that would undo its edge."""
        costs = np.where(edges > 0, self.of_b, self.of_a).mean(axis=0)
        return np.asarray(np.exp(-np.nan_to_num(ratio(abs(edges), costs))))
