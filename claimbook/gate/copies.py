"""Scores that are only the labels over again."""

import numpy as np

from claimbook.gate.auc import Floats

_SHARE_OF_CASES = 0.1
_SHARE_OF_UNCOMMON = 0.25  # Otherwise a constant would be a copy of any rare target.


def is_copy(scores: Floats, labels: Floats) -> bool:
    """Even if it is coded as ±1, was saved with fewer digits, or lacks a few corrections."""
    if np.isin(labels, (0, 1)).all() and len(np.unique(scores)) <= 2:
        scores = (scores > 0.5).astype(float)
    differences = np.count_nonzero(~np.isclose(scores, labels, rtol=1e-5, atol=0))
    uncommon = len(labels) - np.unique(labels, return_counts=True)[1].max()
    return bool(differences <= min(_SHARE_OF_CASES * len(labels), _SHARE_OF_UNCOMMON * uncommon))
