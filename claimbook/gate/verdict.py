"""What a gain must meet before it ships, and when the gate cannot tell."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from claimbook.gate.auc import Floats
from claimbook.gate.challenge import Challenge, GateTest
from claimbook.gate.nulls import TIE
from claimbook.gate.rarity import FEWEST_IN_CLASS, cases_needed
from claimbook.gate.settings import Settings
from claimbook.gate.units import FEWEST_UNITS


class GateVerdict(StrEnum):
    SHIP = "SHIP"
    NOISE = "NOISE"
    CANNOT_TELL = "CANNOT TELL"


class ShipCondition(NamedTuple):
    is_met: bool
    sentence: str  # says whether it is met
    otherwise: GateVerdict = GateVerdict.NOISE


def verdict_on(challenge: Challenge) -> GateVerdict:
    """The first condition that is not met decides, and no later test is run."""
    unmet = (each.otherwise for each in _conditions(challenge) if not each.is_met)
    return next(unmet, GateVerdict.SHIP)


def reasons_for(challenge: Challenge) -> list[str]:
    verdict, conditions = verdict_on(challenge), _conditions(challenge)
    if verdict is GateVerdict.SHIP:
        return [each.sentence for each in conditions]
    return [each.sentence for each in conditions if not each.is_met and each.otherwise is verdict]


def obstacles(challenge: Challenge) -> Iterator[str]:
    """Why no test is valid for this sample, whatever B's scores are."""
    settings, units, sizes = challenge.settings, challenge.sample.units, challenge.sizes
    if not settings.is_combined:
        return
    kind = "cases" if units.codes is None else "groups"
    if not settings.has_classes and settings.cap is None:
        yield (
            "Squared error has no bound, so one large error that the sample lacks could undo any "
            "gain. Give the largest error that should count, with --cap or Settings(cap=…)."
        )
    if units.count < FEWEST_UNITS:
        yield f"A valid test needs at least {FEWEST_UNITS} {kind}, and this has {units.count}."
    if sizes is not None and sizes.is_rare.all():
        yield (
            f"Too few positives or negatives: a valid test needs a target with at least "
            f"{FEWEST_IN_CLASS} {kind} of each class."
        )


def notebook_conditions(gain: float, cross_fit: float | None, bar: float) -> list[ShipCondition]:
    """The notebook ships when both are met. An undefined gain meets neither."""
    clears, carries = gain > bar + TIE, cross_fit is not None and cross_fit > TIE
    held_out = "undefined" if cross_fit is None else f"{cross_fit:+.4f}"
    above = f"The gain ({gain:+.4f}) {_is(clears)} above the null's bar of {bar:.4f}."
    return [
        ShipCondition(clears, above),
        ShipCondition(carries, f"The cross-fit gain ({held_out}) {_is(carries)} positive."),
    ]


def notebook_bar(gains: Floats, alpha: float) -> float:
    """The gain that the notebook requires a pair to exceed."""
    return float(np.quantile(gains, 1 - alpha))


def p_value_bar(gains: Floats, alpha: float) -> float:
    """The value above which a gain is positive, and has a p-value of at most α."""
    possible = np.arange(1, len(gains) + 1) / (1 + len(gains))
    return max(0.0, float(np.sort(gains)[-np.count_nonzero(possible <= alpha)]))


def bar_for(challenge: Challenge) -> float:
    """The gain that the first test requires a pair to exceed."""
    find = notebook_bar if challenge.tests[0] is GateTest.GAUSSIAN else p_value_bar
    return find(challenge.draws.gains, challenge.settings.alpha)


def _conditions(challenge: Challenge) -> Iterator[ShipCondition]:
    for sentence in obstacles(challenge):
        yield ShipCondition(False, sentence, GateVerdict.CANNOT_TELL)
    settings, gain = challenge.settings, challenge.selection.gain
    first, *others = challenge.tests
    if first is GateTest.GAUSSIAN:
        yield from notebook_conditions(gain, challenge.cross_fit_gain, bar_for(challenge))
        return
    shown = format(gain, f"+{settings.measure.style}")
    yield ShipCondition(gain > 0, f"The gain ({shown}) {_is(gain > 0)} positive.")
    yield _passes(challenge, first)
    if challenge.missing_cases is not None and not any(obstacles(challenge)):
        cases = challenge.missing_cases.lead_in_cases(challenge.selection.deltas).item()
        yield _outweighs_missing_cases(cases, settings)
    for test in others:
        yield _passes(challenge, test)


def _passes(challenge: Challenge, test: GateTest) -> ShipCondition:
    p, alpha = challenge.p_values(test).swaps, challenge.settings.alpha
    compared = "at most" if p <= alpha else "above"
    return ShipCondition(p <= alpha, f"The {test} p-value ({p:.3g}) is {compared} {alpha:g}.")


def _outweighs_missing_cases(cases: float, settings: Settings) -> ShipCondition:
    needed = cases_needed(settings.alpha)
    if settings.measure.is_loss:
        fault = "B is too sure of itself"
        margin = (
            "The chance that the sample lacks bold errors of B's that would undo its lead "
            f"({np.exp(-cases):.3g}) {_is(cases > needed)} below {settings.alpha:g}."
        )
    else:
        fault = "Too few positives or negatives"
        margin = (
            f"It would take {cases:.2f} labels that B ranks wrongly to undo its lead, and a sample "
            f"may lack {needed:.2f} by chance."
        )
    if cases > needed:
        return ShipCondition(True, margin)
    sentence = f"{fault} for so small a gain. {margin} Label more cases."
    return ShipCondition(False, sentence, GateVerdict.CANNOT_TELL)


def _is(met: bool) -> str:
    return "is" if met else "is not"
