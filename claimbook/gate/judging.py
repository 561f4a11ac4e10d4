"""The gate on arrays: is the gain from swapping B in, target by target, more than noise?"""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from claimbook._support import BadInput, listing
from claimbook.gate.auc import Floats
from claimbook.gate.challenge import Challenge, GateTest
from claimbook.gate.copies import is_copy
from claimbook.gate.rarity import FEWEST_IN_CLASS
from claimbook.gate.result import Result
from claimbook.gate.sample import paired_scores
from claimbook.gate.sensitivity import POWER, detectable_edge
from claimbook.gate.settings import Settings
from claimbook.gate.summaries import summarise_null, summarise_targets, within_class_correlation
from claimbook.gate.verdict import reasons_for, verdict_on


def run_gate(
    labels: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    *,
    names: Sequence[str] | None = None,
    folds: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    settings: Settings | None = None,
) -> Result:
    """Judge B against A. All three arrays are (cases, targets).

    `folds` has an integer for each case. `groups` has a name for each, such as its patient's: whole
    groups are then resampled, traded and cross-fitted. Raises `BadInput` for arrays that cannot be
    judged. Advice that does not change the verdict is in the result's `notices`.
    """
    settings = settings or Settings()
    sample = paired_scores(labels, a, b, settings, folds=folds, groups=groups)
    kept, left_out = _names(names, np.shape(labels)[1], sample.targets.tolist())
    given = [np.asarray(array, dtype=np.float64)[:, sample.targets] for array in (labels, a, b)]
    challenge, metric = Challenge(sample, settings), settings.measure
    verdict = verdict_on(challenge)
    gain, cross_fit = challenge.selection.gain, challenge.cross_fit_gain
    tests = {test: challenge.p_values(test) for test in challenge.tests}
    rows = summarise_targets(kept, challenge, verdict)
    macro_a = float(np.mean([target.score_a for target in rows]))
    return Result(
        verdict=verdict,
        reasons=reasons_for(challenge),
        notices=[*_copies(given, kept), *_notices(challenge, kept, left_out)],
        cases=len(sample.labels),
        groups=None if groups is None else sample.units.count,
        macro_a=macro_a,
        macro_b=float(np.mean([target.score_b for target in rows])),
        macro_blend=macro_a - gain if metric.is_loss else macro_a + gain,
        correlation=None if metric.is_loss else within_class_correlation(*sample.arrays),
        gain=gain,
        p_value=max(each.swaps for each in tests.values()),
        p_values={test.value: each.swaps for test, each in tests.items()},
        influence_p_value=challenge.p_values(GateTest.INFLUENCE).swaps,
        cross_fit_gain=cross_fit,
        selection_premium=_premium(gain, cross_fit),
        take_all_gain=float(challenge.selection.deltas.mean()),
        take_all_p_value=max(each.take_all for each in tests.values()),
        detectable_edge=detectable_edge(challenge),
        detectable_power=POWER,
        null=summarise_null(challenge),
        targets=[rows[t] for t in np.argsort(sample.targets)],
        settings=settings,
        draws=challenge.draws,
    )


def _names(names: Sequence[str] | None, count: int, kept: list[int]) -> tuple[list[str], list[str]]:
    """Of the targets that are judged, and of the others."""
    titles = np.array([f"target {t + 1}" for t in range(count)] if names is None else names)
    if titles.shape != (count,):
        raise BadInput(f"names must have one name for each target, {count:,} in all.")
    return titles[kept].tolist(), sorted(np.delete(titles, kept).tolist())


def _premium(gain: float, cross_fit: float | None) -> float | None:
    if cross_fit is None:
        return None
    return 0.0 if math.isclose(gain, cross_fit) else gain - cross_fit


def _copies(arrays: Sequence[Floats], names: list[str]) -> Iterator[str]:
    labels, *predictions = arrays
    for who, scores in zip("AB", predictions, strict=True):
        copies = [name for t, name in enumerate(names) if is_copy(scores[:, t], labels[:, t])]
        if copies:
            targets = listing(sorted(map(repr, copies)))
            yield f"{who}'s scores for {targets} equal the labels, or nearly."


def _notices(challenge: Challenge, kept: list[str], left_out: list[str]) -> Iterator[str]:
    settings, sizes = challenge.settings, challenge.sizes
    yield from (f"Left out {name!r}: it has one class only." for name in left_out)
    if sizes is not None and sizes.is_rare.any() and not sizes.is_rare.all():
        rare = listing(sorted(repr(kept[t]) for t in np.flatnonzero(sizes.is_rare)))
        yield (
            f"A gain on {rare} cannot earn a SHIP, which needs at least {FEWEST_IN_CLASS} "
            "independent cases of each class."
        )
    if len(kept) / settings.resamples > settings.alpha:
        yield "Holm's correction can find nothing with so few resamples per target."
    if not settings.is_combined:
        yield f"The {settings.null} null alone can ship noise more often than {settings.alpha:g}."
