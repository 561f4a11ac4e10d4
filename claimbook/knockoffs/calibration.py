"""The test's type-I error on the user's own X and model, from features that are made null."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from claimbook import Estimate
from claimbook._estimates import clustered_proportion
from claimbook.knockoffs import user_data
from claimbook.knockoffs.categories import coded_box
from claimbook.knockoffs.clusters import read_clusters
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.estimator import semi_knockoffs
from claimbook.knockoffs.options import generators, require_model
from claimbook.knockoffs.responses import Responses
from claimbook.knockoffs.units import Groups, make_design

KINDS = ("pvalues", "corrected", "screened")  # attributes of a Result
NULL_SHARE = 1 / 3  # of the features, in each run
TOLERANCE = 1.25  # times the level


@dataclass(frozen=True)
class Calibration:
    """What `calibrate` measured. Print it for a summary."""

    alpha: float
    runs: int
    type1: dict[str, Estimate]  # by kind of p-value, with a 95% interval that clusters by run
    tests: pd.DataFrame = field(repr=False)  # a row for each null feature of each run

    def to_frame(self) -> pd.DataFrame:
        """Each kind's type-I error, and whether it is within a quarter above the level."""
        frame = pd.DataFrame.from_dict(self.type1, orient="index").rename(
            columns={"value": "type1"}
        )
        most = TOLERANCE * self.alpha
        outcomes = [frame["high"] <= most, frame["low"] > most]
        return frame.assign(level=np.select(outcomes, ["kept", "exceeded"], "undecided"))

    def by_feature(self) -> pd.DataFrame:
        """Each feature's number of tests and share of rejections, which a mean can hide."""
        rejected = (self.tests[list(KINDS)] <= self.alpha).groupby(
            self.tests["feature"], sort=False
        )
        return rejected.mean().assign(tests=rejected.size())

    def __str__(self) -> str:
        title = f"Type-I error at the level {self.alpha}, from {self.runs} simulated responses"
        lines = [title, str(self.to_frame().round(3))]
        if untested := self.tests["pvalues"].isna().mean():
            lines.append(f"{untested:.0%} of the tests gave no p-value, which rejects nothing")
        return "\n".join(lines)


def calibrate(
    model: Any,
    X: Any,
    y: Any,
    *,
    cluster: Any = None,
    features: Iterable[Hashable] | None = None,
    groups: Groups | None = None,
    categorical: Iterable[Hashable] | None = None,
    alpha: float = 0.05,
    runs: int = 100,
    rng: np.random.Generator | int | None = None,
    **options: Any,
) -> Calibration:
    """How often `semi_knockoffs`, with these `options`, rejects a feature that is null.

    Each run picks a third of `features`, and simulates a response like y from all other columns.
    X is untouched, so the null features keep their real dependence on the rest. The simulated
    noise is as uneven as that of y, and as alike within each `cluster`. A run fits three clones
    of the fitted `model`.
    """
    user_data.require_count(runs, "runs", least=2)
    if not isinstance(alpha, float | np.floating) or not 0 < alpha < 1:
        raise ArgumentError(f"alpha must lie between 0 and 1, not {alpha!r}")
    require_model(model, "fit", "predict")
    box, levels = coded_box(model, X, y, options.get("loss"), categorical)
    named = [user_data.feature_names(box)[j] for j in levels]
    options |= {"cluster": cluster, "groups": groups, "categorical": named, "check": False}
    first = semi_knockoffs(model, X, y, features=features, rng=0, **options)
    design = make_design(box, levels, groups)
    units = design.choose(compress(first.features, ~first.redundant))
    if not units:
        raise ArgumentError("features must hold a column that is not redundant")
    table = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    responses = Responses(model, table, box, levels, design, read_clusters(cluster, len(box.X)))

    tests = []
    for run, generator in enumerate(generators(rng, runs)):
        count = max(1, round(NULL_SHARE * len(units)))
        nulls = [units[k] for k in generator.permutation(len(units))[:count]]
        simulated = responses.draw(nulls, generator)
        fitted = clone(model, safe=False).fit(table, simulated)
        names = [unit.name for unit in nulls]
        result = semi_knockoffs(fitted, table, simulated, features=names, rng=generator, **options)
        found = np.column_stack([getattr(result, kind) for kind in KINDS])
        tests += [(run, name, *row) for name, row in zip(names, found, strict=True)]

    frame = pd.DataFrame(tests, columns=["run", "feature", *KINDS])
    type1 = {kind: clustered_proportion(frame[kind] <= alpha, frame["run"]) for kind in KINDS}
    return Calibration(alpha, runs, type1, frame)
