"""The gate on a simulated B that is rarely but badly wrong, to the same expected loss as A."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from claimbook import replicate, write_json
from claimbook.gate.auc import Floats
from claimbook.gate.metrics import METRICS
from claimbook.gate.simulation import CASES
from experiments.blend_gate.study.design import OUTPUTS, QUICK
from experiments.blend_gate.study.trials import Events, challenge, judge, rates

LOGIT_SD, BOLD = 3.0, 3.0  # The true logits' spread, and the factor by which B's are too large.
CERTAIN_FROM = 4.0  # the size of a true logit from which a certain B says 0 or 1
USUAL_ERROR, BLOW_UPS = 0.5, 0.02  # B's standard deviation against A's 1, and its share of outliers
CAP = 7.0  # above every error of B's, and all but one in 10¹¹ of A's
MORE_CASES, MANY_CASES = 200, 400
RUNS, EDGE_RUNS = 2000, 400
SEED = 8

Forecast = Callable[[Floats], Floats]  # from the true logits to probabilities


def scaled(factor: float, logits: Floats) -> Floats:
    return np.asarray(expit(factor * logits))


def certain(logits: Floats) -> Floats:
    """The true chances, but 0 or 1 where they are close to that."""
    return np.where(abs(logits) > CERTAIN_FROM, logits > 0, expit(logits))


def as_timid(metric: str, b: Forecast) -> Forecast:
    """The forecast whose logits are so small that it loses as much as `b`."""
    logits = LOGIT_SD * ndtri((np.arange(2000) + 0.5) / 2000)[None]

    def loss(forecast: Forecast) -> float:
        if_positive, if_negative = (
            METRICS[metric].measure(np.full(logits.shape, label), forecast(logits))
            for label in (True, False)
        )
        return float(np.mean(expit(logits) * if_positive + expit(-logits) * if_negative))

    return partial(scaled, brentq(lambda factor: loss(partial(scaled, factor)) - loss(b), 0.01, 1))


def probabilities(
    metric: str, cases: int, a: Forecast, b: Forecast, rng: np.random.Generator
) -> Events:
    logits = LOGIT_SD * rng.standard_normal((cases, 1))
    labels = rng.random(logits.shape) < expit(logits)
    return judge(challenge(labels, a(logits), b(logits), rng, replace(QUICK, metric=metric)))


def amounts(cases: int, blow_ups: float, rng: np.random.Generator) -> Events:
    """With `BLOW_UPS` of them, B's outliers bring its mean squared error up to A's."""
    truth, a_error, b_error = rng.standard_normal((3, cases, 1))
    outlier = math.sqrt((1 - (1 - BLOW_UPS) * USUAL_ERROR**2) / BLOW_UPS)
    b_error = np.where(rng.random(truth.shape) < blow_ups, outlier, USUAL_ERROR * b_error)
    settings = replace(QUICK, metric="squared-error", cap=CAP)
    return judge(challenge(truth, truth + a_error, truth + b_error, rng, settings))


def main() -> None:
    bold, calibrated = partial(scaled, BOLD), partial(scaled, 1.0)
    log_timid, brier_timid = as_timid("log-loss", bold), as_timid("brier", bold)
    nulls = {
        f"Log loss, overconfident B, {CASES} cases": partial(
            probabilities, "log-loss", CASES, log_timid, bold
        ),
        f"Brier score, overconfident B, {CASES} cases": partial(
            probabilities, "brier", CASES, brier_timid, bold
        ),
    }
    for cases in (CASES, MORE_CASES):
        nulls[f"Capped squared error, B with outliers, {cases} cases"] = partial(
            amounts, cases, BLOW_UPS
        )
    for cases in (CASES, MORE_CASES):
        nulls[f"Log loss, B certain of some cases, {cases} cases"] = partial(
            probabilities, "log-loss", cases, as_timid("log-loss", certain), certain
        )
    edges = {
        f"Log loss, calibrated B, {MORE_CASES} cases": partial(
            probabilities, "log-loss", MORE_CASES, log_timid, calibrated
        ),
        f"Capped squared error, B without outliers, {MANY_CASES} cases": partial(
            amounts, MANY_CASES, 0.0
        ),
        f"Log loss, calibrated B, {CASES} cases": partial(
            probabilities, "log-loss", CASES, log_timid, calibrated
        ),
    }
    null_rows, edge_rows = (
        [
            {"design": name, **rates(replicate(trial, runs, seed=[SEED, part, case], label=name))}
            for case, (name, trial) in enumerate(designs.items())
        ]
        for part, (designs, runs) in enumerate([(nulls, RUNS), (edges, EDGE_RUNS)])
    )
    design = {"bold": BOLD, "certain_from": CERTAIN_FROM, "blow_ups": BLOW_UPS, "cap": CAP}
    write_json(OUTPUTS / "losses.json", {**design, "designs": null_rows, "edges": edge_rows})


if __name__ == "__main__":
    main()
