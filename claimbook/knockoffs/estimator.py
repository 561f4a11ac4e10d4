"""Semi-knockoffs on anyone's data: does a feature tell of y, given all the others?"""

from collections.abc import Hashable, Iterable
from typing import Any, Literal

import numpy as np

from claimbook.knockoffs import assumptions, options, user_data
from claimbook.knockoffs.adjusted import AdjustedTest
from claimbook.knockoffs.arrays import Floats
from claimbook.knockoffs.black_box import Loss
from claimbook.knockoffs.categories import coded_box, explaining_failure
from claimbook.knockoffs.clusters import RowClusters, read_clusters
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.fitting import FLEXIBLE, Fit, fit_units
from claimbook.knockoffs.paired_tests import sign_test, wilcoxon
from claimbook.knockoffs.result import PairedTest, Result
from claimbook.knockoffs.units import Groups, make_design

MAX_DIFFERENCES = 250_000_000  # 2 GB
TESTS = {"wilcoxon": wilcoxon, "sign": sign_test}


def semi_knockoffs(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: options.Method = "adjusted",
    cluster: Any = None,
    features: Iterable[Hashable] | None = None,
    groups: Groups | None = None,
    categorical: Iterable[Hashable] | None = None,
    imputer: Any = None,
    loss: Loss | None = None,
    test: Literal["wilcoxon", "sign"] = "wilcoxon",
    permutations: int = 1,
    check: bool = True,
    rng: np.random.Generator | int | None = None,
) -> Result:
    """Test each feature, and measure its worth to a `model` that is already fitted.

    The default p-values come from a regression that adjusts for the other columns, curves and
    products included, and depend on the data alone. `method="paper"` gives those of the paper's
    paired test, which can be far too small. `cluster` labels rows that share a patient or the like.

    `groups` maps a name to columns that are tested as one. Columns of text or of dtype `category`
    are tested as categories, and so are those listed in `categorical`.

    The other options shape the paper's statistic W and its paired test. `imputer` is "flexible" or
    an unfitted regressor, by default cross-validated ridge. `loss` defaults to log loss for a
    classifier and squared loss otherwise. The pairs of all `permutations` are pooled.
    `check=False` silences the warnings, and changes no number.
    """
    options.require_method(method, cluster)
    options.require_model(model, "predict")
    generator = options.generator(rng)
    if test not in TESTS:
        raise ArgumentError(f"test must be 'wilcoxon' or 'sign', not {test!r}")
    user_data.require_count(permutations, "permutations")
    is_flexible = isinstance(imputer, str) and imputer == FLEXIBLE
    regressor = FLEXIBLE if is_flexible else options.regressor(imputer, also=f" or {FLEXIBLE!r}")
    box, levels = coded_box(model, X, y, loss, categorical)
    clusters = read_clusters(cluster, len(box.X))
    design = make_design(box, levels, groups)
    units = design.choose(features)
    if len(units) * int(permutations) * len(box.X) > MAX_DIFFERENCES:
        raise ArgumentError(
            f"features × permutations × rows must not exceed {MAX_DIFFERENCES:,}:"
            " test fewer features at a time"
        )

    fit = fit_units(box, design, units, regressor)
    with explaining_failure(model, X, box, levels):
        differences = fit.differences(permutations, generator)
    dimensions = fit.dimensions * fit.response.shape[1]
    paired = PairedTest(TESTS[test](differences), fit.screens, dimensions, fit.single, permutations)
    pvalues, reasons = (paired.pvalues, {}) if method == "paper" else _adjusted(fit, clusters)
    if check:
        assumptions.warn([*assumptions.redundancy(fit), *assumptions.untested(reasons)])
        if method == "paper":
            assumptions.warn(assumptions.exact_fit(fit))
            if imputer is None:
                assumptions.warn(assumptions.unlike_scales(design.matrix, box.y))
    return Result(
        features=[unit.name for unit in units],
        pvalues=pvalues,
        reasons=reasons,
        statistics=differences.mean(axis=(1, 2)),
        redundant=fit.redundant,
        method=method,
        differences=differences,
        _paired=paired,
        _is_clustered=clusters.repeats,
    )


def _adjusted(fit: Fit, clusters: RowClusters) -> tuple[Floats, dict[Hashable, str]]:
    """Each unit's default p-value, and the reason for each that is NaN."""
    test = AdjustedTest(fit.design.matrix, fit.response, clusters)
    pvalues, reasons = np.ones(len(fit.units)), {}
    for k in np.flatnonzero(~fit.redundant):
        found = test.feature(fit.units[k].block)
        pvalues[k] = found.pvalue
        if found.reason:
            reasons[fit.units[k].name] = found.reason.value
    return pvalues, reasons
