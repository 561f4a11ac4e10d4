"""The smallest edge that a sample could likely have detected."""

import numpy as np

from claimbook.gate.auc import Floats
from claimbook.gate.challenge import Challenge, GateTest, lead
from claimbook.gate.rarity import cases_needed
from claimbook.gate.verdict import bar_for, obstacles, p_value_bar

POWER = 0.8


def detectable_edge(challenge: Challenge) -> float | None:
    """The edge on every target at which the gain would ship with probability `POWER`.

    An approximation: the centred resamples stand in for new samples, and a target is swapped when
    its difference is enough standard errors above zero. None if the resamples show no noise to
    judge by, if the edge would take B past a perfect score, or if a test has no bar to clear.
    """
    selection, settings, missing = challenge.selection, challenge.settings, challenge.missing_cases
    noise = np.nan_to_num(selection.resampled - selection.deltas)
    if not noise.any() or any(obstacles(challenge)) or GateTest.BETTING in challenge.tests:
        return None
    needed = settings.swap_errors * noise.std(axis=0)

    def gains(edges: Floats) -> Floats:
        return np.asarray((edges * (edges > needed)).mean(axis=1))

    # Resamples of a few cases vary more than new samples do, so they must clear their own bar too.
    bar = max(bar_for(challenge), float(np.quantile(gains(noise), 1 - settings.alpha)))
    lead_bars = [p_value_bar(null.gains, settings.alpha) for null in challenge.lead_nulls()]

    def is_detected(edge: float) -> bool:
        edges = noise + edge
        ships = (gains(edges) > bar) & (lead(challenge.counted(edges)) >= max(lead_bars, default=0))
        if missing is not None:
            ships &= missing.lead_in_cases(edges) > cases_needed(settings.alpha)
        return bool(ships.mean() >= POWER)

    macro_a = float(settings.measure.measure(challenge.sample.labels, challenge.sample.a).mean())
    low, high = 0.0, macro_a if settings.measure.is_loss else 1 - macro_a
    if not is_detected(high):
        return None
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (low, middle) if is_detected(middle) else (middle, high)
    return high
