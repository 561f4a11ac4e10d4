"""What a sample cannot show about probabilities.

A B that is sure of itself on a few cases looks better than it is in every sample where none of
those goes wrong. So, as for a ranking, its lead has to outlast the errors that a sample may lack by
chance. An error costs what B's prediction would have, had that case's label been different.
"""

from dataclasses import dataclass

import numpy as np

from claimbook.gate.auc import Floats
from claimbook.gate.bootstrap import BATCH, batches
from claimbook.gate.units import Units

_BOLDEST = 50  # predictions of each target. More would move the result by under 3%.


@dataclass(frozen=True)
class ErrorCosts:
    """How far an error on each bold case would set back an edge. In `edges`, targets come last."""

    of_b: Floats  # (targets, _BOLDEST)
    of_a: Floats

    @classmethod
    def of(cls, savings: Floats, units: Units, influences: Floats) -> "ErrorCosts":
        """From the loss that B saves under either label, as (2, cases, targets)."""
        cases = len(influences)
        effective = np.clip(cases * units.independent_share(influences), units.count, cases)
        costs = (-savings.min(axis=0), savings.max(axis=0))
        return cls(*((np.sort(each, axis=0)[-_BOLDEST:] / effective).T for each in costs))

    def lead_in_cases(self, edges: Floats) -> Floats:
        """How many missing errors would undo B's edges, on the targets where it is ahead."""
        leads = np.atleast_2d(np.maximum(edges, 0))
        errors = np.empty(len(leads))
        for batch in batches(len(leads), max(1, BATCH // self.of_b.size)):
            costs = np.where(leads[batch, :, None] > 0, self.of_b, 0).reshape(-1, self.of_b.size)
            errors[batch] = _errors_to_undo(leads[batch].sum(axis=1), costs)
        return errors.reshape(edges.shape[:-1])

    def chance_of_missing(self, edges: Floats) -> Floats:
        """For each target, that the sample lacks the errors that would undo its edge."""
        costs = np.where(edges[..., None] > 0, self.of_b, self.of_a)
        return np.exp(-_errors_to_undo(abs(edges), costs))


def _errors_to_undo(leads: Floats, costs: Floats) -> Floats:
    """Minus the logarithm of the best chance to see no error, where errors would undo the lead.

    If case i goes wrong with chance pᵢ, errors undo the lead where Σ pᵢ costᵢ equals it. The
    chance to see none, Π (1 − pᵢ), is then highest at 1 − pᵢ = min(level / costᵢ, 1), for the level
    that the costs exceed by the lead in total. It is zero if all costs together fall short.
    """
    costs = np.sort(costs)[..., : -_BOLDEST - 1 : -1]
    counts = np.arange(1, costs.shape[-1] + 1)
    level = ((costs.cumsum(axis=-1) - leads[..., None]) / counts).max(axis=-1, keepdims=True)
    ratios = np.maximum(costs / np.where(level > 0, level, np.inf), 1)
    is_safe = (level[..., 0] <= 0) & (leads > 0)
    return np.where(is_safe, np.inf, np.log(ratios).sum(axis=-1))
