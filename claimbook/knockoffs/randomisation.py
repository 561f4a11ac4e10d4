"""The holdout randomisation test on anyone's data, with a guard against a wrong imputer."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from claimbook.knockoffs import assumptions, options, user_data
from claimbook.knockoffs.adjusted import AdjustedTest
from claimbook.knockoffs.arrays import Floats, Indices
from claimbook.knockoffs.black_box import BlackBox, Loss
from claimbook.knockoffs.categories import is_categorical
from claimbook.knockoffs.clusters import RowClusters, read_clusters
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.fitting import response_columns
from claimbook.knockoffs.holdout import holdout_pvalues, split
from claimbook.knockoffs.imputers import residuals

EFFECT_DRAWS = 20


def hrt(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: options.Method = "adjusted",
    cluster: Any = None,
    features: Iterable[Hashable] | None = None,
    imputer: Any = None,
    loss: Loss | None = None,
    redraws: int = 999,
    rng: np.random.Generator | int | None = None,
) -> "pd.Series[float]":
    """P-values of the holdout randomisation test, which fits a clone of `model` on 70% of rows.

    Its redraws are only as right as the imputer. So by default the effect that the clone gives a
    feature must also pass the adjusted test on the held-out rows, and the larger p-value counts.
    `attrs["reasons"]` explains each NaN. `method="paper"` is the published test alone.
    """
    options.require_method(method, cluster)
    options.require_model(model, "fit")
    user_data.require_count(redraws, "redraws")
    regressor, generator = options.regressor(imputer), options.generator(rng)
    _refuse_categories(X)
    matrix = user_data.feature_matrix(X)
    response = user_data.response_vector(y, len(matrix))
    clusters = read_clusters(cluster, len(matrix))
    train, test = _split(clusters, generator)
    rows = X.iloc[train] if isinstance(X, pd.DataFrame) else matrix[train]
    fitted = clone(model, safe=False).fit(rows, response.to_numpy()[train])
    if hasattr(fitted, "classes_"):
        # A rare class may be held out whole. Merging it with another leaves a null feature null.
        response = response.where(response.isin(fitted.classes_), fitted.classes_[0])

    box = user_data.black_box(fitted, X, response, loss)
    chosen, names = user_data.feature_indices(box, features), user_data.feature_names(box)
    held_out = replace(box, X=box.X[test], y=box.y[test])
    nu = residuals(regressor, matrix[train], chosen, held_out=held_out.X)
    pvalues = holdout_pvalues(held_out, chosen, nu, redraws=redraws, rng=generator)
    pvalues[user_data.redundant_columns(matrix)[chosen]] = 1

    reasons: dict[Hashable, str] = {}
    if method == "adjusted":
        guard = AdjustedTest(matrix, response_columns(box), clusters)
        for k in np.flatnonzero(pvalues < 1):
            effect = np.zeros_like(response_columns(box))
            effect[test] = _effect(held_out, chosen[k], nu[k], generator)
            found = guard.effect(chosen[[k]], effect)
            pvalues[k] = np.maximum(pvalues[k], found.pvalue)
            if found.reason:
                reasons[names[chosen[k]]] = found.reason.value
        assumptions.warn(assumptions.untested(reasons))
    elif imputer is None:
        assumptions.warn(assumptions.unlike_scales(matrix))
    index = pd.Series([names[j] for j in chosen], name="feature")
    series = pd.Series(pvalues, index, name="pvalue")
    series.attrs["reasons"] = reasons
    return series


def _refuse_categories(X: Any) -> None:
    """Redrawn values would fall between a category's levels."""
    for name, column in X.items() if isinstance(X, pd.DataFrame) else ():
        if is_categorical(column):
            raise ArgumentError(f"hrt takes numeric columns only, and {name!r} holds categories")


def _split(clusters: RowClusters, rng: np.random.Generator) -> tuple[Indices, Indices]:
    """Training and held-out rows, with each cluster on one side."""
    train, test = split(len(clusters.sizes), rng)
    return clusters.rows_of(train), clusters.rows_of(test)


def _effect(box: BlackBox, feature: int, nu: Floats, rng: np.random.Generator) -> Floats:
    """Each row's prediction less its mean over redraws of the feature, as y's columns are."""
    copy, redrawn = box.X[None].copy(), np.zeros_like(box.y)
    for _ in range(EFFECT_DRAWS):
        copy[0, :, feature] = box.X[:, feature] - nu + rng.permutation(nu)
        redrawn += box.predictions_of(copy.copy())[0]
    moves = box.predictions_of(box.X[None].copy())[0] - redrawn / EFFECT_DRAWS
    return response_columns(replace(box, y=moves))
