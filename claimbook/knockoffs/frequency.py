"""How often each feature is selected, over the seeds of the permutations."""

from typing import Any

import numpy as np
import pandas as pd

from claimbook.knockoffs.estimator import semi_knockoffs
from claimbook.knockoffs.options import Method, generators
from claimbook.knockoffs.result import By, selection_rule
from claimbook.knockoffs.user_data import require_count


def selection_frequency(
    model: Any,
    X: Any,
    y: Any,
    q: float,
    *,
    method: Method = "adjusted",
    by: By | None = None,
    seeds: int = 20,
    check: bool = True,
    rng: np.random.Generator | int | None = None,
    **options: Any,
) -> "pd.Series[float]":
    """The share of `seeds` runs of `semi_knockoffs` whose `select(q, by=by)` holds each feature.

    The data and the model stay the same, so a steady feature can still be a false discovery. The
    default selection depends on no seed, so its shares are 0 or 1, from one run.
    """
    by = selection_rule(q, by, method)
    require_count(seeds, "seeds")
    runs = 1 if (method, by) == ("adjusted", "pvalues") else seeds
    selections = []
    for run, generator in enumerate(generators(rng, runs)):
        result = semi_knockoffs(
            model, X, y, method=method, check=check and not run, rng=generator, **options
        )
        chosen = set(result.select(q, by=by))
        selections.append([feature in chosen for feature in result.features])
    index = pd.Series(result.features, name="feature")
    return pd.Series(np.mean(selections, axis=0), index, dtype=float, name="frequency")
