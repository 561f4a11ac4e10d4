"""Claim 7: data that mislead a linear test, for the default test, the paper's and HRT."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import Ridge

from claimbook import replicate, write_json
from claimbook.knockoffs import AssumptionWarning, hrt, semi_knockoffs
from claimbook.knockoffs.arrays import Floats, Indices
from experiments.semi_knockoffs.rates import ALPHA, rate

SEED = 81  # fresh: 80 tested an earlier default, and this one was developed on others
# The default's p-values do not depend on the model, so ridge stands in and buys more runs.
DEFAULT_SEEDS, BOOSTING_SEEDS = 400, 40
ROWS, COLUMNS, TREES, REDRAWS = 300, 6, 50, 99
NOISE = 0.7
SITE_EFFECTS = np.array([1, -1, 0, -1, 1])
VISITS, VISIT_NOISE = 4, 0.3
TESTED = ["x0", "x1"]


class Case(NamedTuple):
    """In every case x0 matters and x1 is null."""

    X: pd.DataFrame
    y: Floats
    cluster: Indices | None = None


def _table(rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.standard_normal((ROWS, COLUMNS))).add_prefix("x")


def _noisy(values: Any, rng: np.random.Generator) -> Floats:
    return np.asarray(values + NOISE * rng.standard_normal(ROWS))


def shared(term: Callable[[pd.DataFrame], Any]) -> Callable[[np.random.Generator], Case]:
    """x1 and y both follow a term of other columns."""

    def make(rng: np.random.Generator) -> Case:
        X = _table(rng)
        common = term(X) / term(X).std()
        X["x1"] = _noisy(common, rng)
        return Case(X, _noisy(0.6 * X["x0"] + common, rng))

    return make


def effect(term: Callable[[pd.DataFrame], Any]) -> Callable[[np.random.Generator], Case]:
    """y follows a term that is uncorrelated with x0, though it is made from it."""

    def make(rng: np.random.Generator) -> Case:
        X = _table(rng)
        return Case(X, _noisy(term(X), rng))

    return make


def sites(rng: np.random.Generator) -> Case:
    """x0 and x1 are the codes of categories, and the effects of x0's are in no order."""
    X = _table(rng)
    X[TESTED] = rng.integers(len(SITE_EFFECTS), size=(ROWS, 2))
    return Case(X, _noisy(SITE_EFFECTS[X["x0"]] + X["x2"], rng))


def patients(rng: np.random.Generator, *, declared: bool) -> Case:
    """A patient's visits share most of their features and of their noise."""
    patient = np.arange(ROWS) // VISITS
    X = VISIT_NOISE * _table(rng) + _table(rng).to_numpy()[patient]
    noise = VISIT_NOISE * rng.standard_normal(ROWS) + rng.standard_normal(ROWS)[patient]
    return Case(X, np.asarray(0.6 * X["x0"] + noise), patient if declared else None)


# What each case threatens, and its data. "Limit" marks what the default is known to miss at times.
CASES: dict[str, tuple[str, Callable[[np.random.Generator], Case]]] = {
    "Shared square": ("Level", shared(lambda X: X.x2**2)),
    "Shared product": ("Level", shared(lambda X: X.x2 * X.x3)),
    "Shared product of three": ("Level", shared(lambda X: X.x2 * X.x3 * X.x4)),
    "Shared distance": ("Level", shared(lambda X: (X.x2 - X.x3).abs())),
    "Shared largest of three": ("Level", shared(lambda X: X[["x2", "x3", "x4"]].max(axis=1))),
    "Shared threshold": ("Level", shared(lambda X: 1.0 * (X.x2 > 0.5))),
    "Patients, with cluster=": ("Patients", partial(patients, declared=True)),
    "Patients, undeclared": ("Limit", partial(patients, declared=False)),
    "Shared product of four": ("Limit", shared(lambda X: X.x2 * X.x3 * X.x4 * X.x5)),
    "Shared ratio": ("Limit", shared(lambda X: X.x2 / (0.3 + X.x3.abs()))),
    "U-shaped effect": ("Power", effect(lambda X: X.x0**2)),
    "Interaction": ("Power", effect(lambda X: X.x0 * X.x2)),
    "Category as integers": ("Power", sites),
    "Interaction of three": ("Model", effect(lambda X: X.x0 * X.x2 * X.x3)),
}


def default_seed(rng: np.random.Generator, name: str) -> dict[str, Floats]:
    """The default's p-values of x0 and x1."""
    X, y, cluster = CASES[name][1](rng)
    model = Ridge().fit(X, y)
    result = semi_knockoffs(model, X, y, cluster=cluster, features=TESTED, check=False, rng=rng)
    return {"default": result.pvalues}


def boosting_seed(rng: np.random.Generator, name: str) -> dict[str, Floats]:
    """The same for the tests that depend on the model. The published ones know no clusters."""
    X, y, cluster = CASES[name][1](rng)
    model = GradientBoostingRegressor(n_estimators=TREES, random_state=int(rng.integers(2**32)))
    paper = semi_knockoffs(model.fit(X, y), X, y, method="paper", features=TESTED, rng=rng)
    holdout = partial(hrt, model, X, y, features=TESTED, redraws=REDRAWS, rng=rng)
    with warnings.catch_warnings(action="ignore", category=AssumptionWarning):
        return {
            "paper": paper.pvalues,
            "hrt": np.asarray(holdout(cluster=cluster)),
            "published_hrt": np.asarray(holdout(method="paper")),
        }


def summarise(runs: list[dict[str, Floats]]) -> dict[str, Any]:
    """Each method's rates. A feature without a p-value is not rejected."""
    row = {}
    for method in runs[0]:
        true, null = np.transpose([run[method] for run in runs])
        row[method] = {
            "power": rate(true <= ALPHA),
            "type1": rate(null <= ALPHA),
            "untested": rate(np.isnan(null)),
        }
    return row


def main() -> None:
    cases = []
    for index, (name, (threat, _)) in enumerate(CASES.items()):
        row = {"case": name, "threat": threat}
        for k, (task, seeds) in enumerate(
            [(default_seed, DEFAULT_SEEDS), (boosting_seed, BOOSTING_SEEDS)]
        ):
            runs = replicate(partial(task, name=name), seeds, seed=(SEED, index, k), label=name)
            row |= summarise(runs)
        cases.append(row)
    result = {
        "alpha": ALPHA,
        "n": ROWS,
        "seeds": DEFAULT_SEEDS,
        "boosting_seeds": BOOSTING_SEEDS,
        "cases": cases,
    }
    write_json("outputs/semi_knockoffs/hard_cases.json", result)


if __name__ == "__main__":
    main()
