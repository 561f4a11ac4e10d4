"""Claim 7: where the default test and the paper's procedure keep their level, and at what power."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats
from sklearn.linear_model import Ridge

from claimbook import mean, replicate, write_json
from claimbook.knockoffs import Result, semi_knockoffs
from claimbook.knockoffs.arrays import Floats, Mask
from experiments.semi_knockoffs.map_designs import DESIGNS, STRENGTHS, Data
from experiments.semi_knockoffs.models import black_box_model
from experiments.semi_knockoffs.rates import ALPHA, rate


class Setting(NamedTuple):
    """One line of the map, and its number of replications."""

    design: str
    model: str
    signal: str
    seeds: int


SEED = 71  # fresh: 7 and 70 tested earlier defaults, and this one was developed on others
TARGET = 0.2
POWER_SHARE = 0.85  # of the t-test's
MEASURES = ("type1", "fdr", "power", "untested")
# The undecided checks asked for 1,380 seeds in the weak non-linear cell around ridge, and for 650
# weak-signal runs around the other black boxes together.
SETTINGS = (
    Setting("Gaussian", "Ridge", "Full", 100),
    Setting("Gaussian", "Ridge", "Quarter", 100),
    Setting("Gaussian", "Ridge", "Tenth", 600),
    Setting("Gaussian", "Boosting", "Tenth", 40),
    Setting("Gaussian", "Forest", "Tenth", 25),
    Setting("Gaussian", "Network", "Tenth", 40),
    Setting("Heavy tails", "Ridge", "Full", 50),
    Setting("Heavy tails", "Ridge", "Tenth", 250),
    Setting("Heavy columns", "Ridge", "Tenth", 250),
    Setting("Diabetes", "Ridge", "Full", 400),
    Setting("Diabetes", "Ridge", "Tenth", 1380),
    Setting("Diabetes", "Boosting", "Tenth", 245),
    Setting("Cancer", "Ridge", "Full", 400),
    Setting("Cancer", "Ridge", "Tenth", 500),
    Setting("Cancer", "Boosting", "Tenth", 100),
    Setting("Non-linear", "Ridge", "Full", 200),
    Setting("Non-linear", "Ridge", "Tenth", 1380),
    Setting("Non-linear", "Boosting", "Full", 40),
    Setting("Non-linear", "Boosting", "Tenth", 200),
    Setting("Wide", "Ridge", "Full", 80),
    Setting("Wide and correlated", "Ridge", "Full", 80),
)


def t_test(data: Data) -> Floats:
    """The two-sided p-values of ordinary least squares."""
    X = np.column_stack([np.ones(len(data.X)), data.X])
    inverse, degrees = np.linalg.inv(X.T @ X), len(X) - X.shape[1]
    beta = inverse @ X.T @ data.y
    variances = np.sum((data.y - X @ beta) ** 2) / degrees * np.diag(inverse)
    return np.asarray(2 * stats.t.sf(np.abs(beta) / np.sqrt(variances), degrees)[1:])


def score(pvalues: Floats, selected: Mask, null: Mask) -> dict[str, float]:
    """One run's `MEASURES`. A feature without a p-value is not rejected."""
    return {
        "type1": float(np.mean(pvalues[null] <= ALPHA)),
        "fdr": float(selected[null].sum() / max(selected.sum(), 1)),
        "power": float(selected[~null].mean()),
        "untested": float(np.isnan(pvalues).mean()),
    }


def selected(result: Result) -> Mask:
    """Which columns are selected at `TARGET`."""
    return np.isin(range(len(result.features)), np.array(result.select(TARGET)))


def one_seed(rng: np.random.Generator, setting: Setting) -> dict[str, dict[str, float]]:
    """Each method's scores on one sample. The t-test needs more rows than columns."""
    data = DESIGNS[setting.design](rng, STRENGTHS[setting.signal])
    model = Ridge() if setting.model == "Ridge" else black_box_model(setting.model, rng)
    run = partial(semi_knockoffs, model.fit(data.X, data.y), data.X, data.y, check=False, rng=rng)
    results = {"default": run(), "paper": run(method="paper")}
    scores = {name: score(r.pvalues, selected(r), data.null) for name, r in results.items()}
    if len(data.X) > data.X.shape[1]:
        pvalues = t_test(data)
        chosen = stats.false_discovery_control(pvalues) <= TARGET
        scores["t_test"] = score(pvalues, chosen, data.null)
    return scores


def summarise(runs: list[dict[str, dict[str, float]]]) -> dict[str, Any]:
    """Each method's rates. The margin is the default's power less its share of the t-test's."""
    row: dict[str, Any] = {"seeds": len(runs)}
    for method in runs[0]:
        row[method] = {name: rate([run[method][name] for run in runs]) for name in MEASURES}
    if "t_test" in row:
        margins = [r["default"]["power"] - POWER_SHARE * r["t_test"]["power"] for r in runs]
        row["margin"] = mean(margins)
    return row


def main() -> None:
    cells, flexible = [], []
    for index, setting in enumerate(SETTINGS):
        label = f"{setting.design}, {setting.model}, {setting.signal}"
        task = partial(one_seed, setting=setting)
        runs = replicate(task, setting.seeds, seed=(SEED, index), label=label)
        cells.append(setting._asdict() | summarise(runs))
        # Around the costly black boxes, one setting has too few runs to decide.
        if setting.model != "Ridge" and setting.signal == "Tenth":
            flexible += runs
    result = {
        "alpha": ALPHA,
        "q": TARGET,
        "power_share": POWER_SHARE,
        "cells": cells,
        "pooled": summarise(flexible),
    }
    write_json("outputs/semi_knockoffs/level_map.json", result)


if __name__ == "__main__":
    main()
