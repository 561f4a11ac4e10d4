"""The figures that describe a pair of predictors, each target and the null."""

import math

import numpy as np
from scipy.special import ndtri

from claimbook.gate.auc import Bools, Floats, midranks, ratio
from claimbook.gate.challenge import Challenge
from claimbook.gate.nulls import reaching
from claimbook.gate.result import HolmFinding, NullSummary, Target
from claimbook.gate.selection import bootstrap_p_values, holm
from claimbook.gate.verdict import GateVerdict, bar_for, obstacles


def summarise_null(challenge: Challenge) -> NullSummary:
    draws, gain, settings = challenge.draws, challenge.selection.gain, challenge.settings
    median, percentile_95 = np.quantile(draws.gains, [0.5, 0.95]).tolist()
    return NullSummary(
        mean=float(draws.gains.mean()),
        median=median,
        percentile_95=percentile_95,
        bar=bar_for(challenge),
        mean_swaps=float(draws.swaps.mean()),
        reaches_claimed=reaching(draws.gains, settings.claimed_gain) / settings.draws,
        reaches_observed=reaching(draws.gains, gain) / settings.draws,
    )


def summarise_targets(names: list[str], challenge: Challenge, verdict: GateVerdict) -> list[Target]:
    labels, a, b = challenge.sample.arrays
    selection, settings = challenge.selection, challenge.settings
    scores_a, scores_b = (settings.measure.measure(labels, each).tolist() for each in (a, b))
    p_values = bootstrap_p_values(selection.resampled)
    if challenge.missing_cases is not None:
        p_values = np.maximum(p_values, challenge.missing_cases.chance_of_missing(selection.deltas))
    adjusted = holm(p_values)
    quantile = np.nanquantile if np.isnan(selection.resampled).any() else np.quantile
    low, high = quantile(selection.resampled, [0.025, 0.975], axis=0)
    positives, negatives = ((labels == label).sum(axis=0).tolist() for label in (1, 0))
    has_classes, findings = settings.has_classes, {}
    # The bootstrap alone calls an equal B better too often, so that finding needs a SHIP too.
    if not any(obstacles(challenge)):
        findings[-1] = HolmFinding.WORSE
    if verdict is GateVerdict.SHIP:
        findings[1] = HolmFinding.BETTER
    direction = np.sign(selection.deltas) * (adjusted <= settings.alpha)
    return [
        Target(
            target=name,
            positives=positives[t] if has_classes else None,
            negatives=negatives[t] if has_classes else None,
            smaller_class=min(positives[t], negatives[t]) if has_classes else None,
            score_a=scores_a[t],
            score_b=scores_b[t],
            delta=float(selection.deltas[t]),
            low=_defined(low[t]),
            high=_defined(high[t]),
            win_share=_defined(selection.win_shares[t]),
            swapped=bool(selection.swapped[t]),
            p_value=float(p_values[t]),
            holm_p_value=float(adjusted[t]),
            holm=findings.get(int(direction[t]), HolmFinding.NEITHER),
        )
        for t, name in enumerate(names)
    ]


def within_class_correlation(labels: Bools, a: Floats, b: Floats) -> float | None:
    """Pearson's correlation of normal scores, each centred on its class's mean, over targets."""
    residuals = []
    for scores in (a, b):
        normal = ndtri(midranks(scores) / (len(scores) + 1))
        means = [(normal * side).sum(axis=0) / side.sum(axis=0) for side in (labels, ~labels)]
        residuals.append((normal - np.where(labels, *means)).round(12).ravel())
    first, second = residuals
    return _defined(float(ratio(first @ second, math.sqrt((first @ first) * (second @ second)))))


def _defined(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
