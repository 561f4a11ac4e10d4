"""One challenger against A: the swaps, and each test of them.

Everything is worked out when it is first read, from a random stream of its own. So a simulation
that needs only the verdict gets the one that `run_gate` gives, and pays for nothing else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from claimbook.gate import nulls
from claimbook.gate.auc import Floats
from claimbook.gate.betting import betting_p_values
from claimbook.gate.bootstrap import Counts, draw_counts
from claimbook.gate.metrics import Loss
from claimbook.gate.nulls import NullDraws, p_value
from claimbook.gate.overconfidence import ErrorCosts
from claimbook.gate.rarity import ClassSizes
from claimbook.gate.sample import PairedScores
from claimbook.gate.selection import Selection, cross_fit_gain, select
from claimbook.gate.settings import Settings


class GateTest(StrEnum):
    PERMUTATION = "permutation"
    INFLUENCE = "influence"
    RELABELLING = "relabelling"
    BETTING = "betting"
    GAUSSIAN = "gaussian"


class _Stream(IntEnum):
    RESAMPLES = 0
    NULL = 1
    HALVES = 2
    INFLUENCE = 3
    RELABELLING = 4


class PValues(NamedTuple):
    """One test's, for the swaps and for taking B on every target."""

    swaps: float
    take_all: float

    @classmethod
    def of(cls, draws: NullDraws, gain: float, take_all: float) -> "PValues":
        return cls(p_value(draws.gains, gain), p_value(draws.take_all_gains, take_all))


@dataclass(frozen=True)
class Challenge:
    sample: PairedScores
    settings: Settings

    @property
    def tests(self) -> list[GateTest]:
        """Those that a gain must pass."""
        if not self.settings.is_combined:
            return [GateTest(self.settings.null)]
        tests = [GateTest.PERMUTATION, GateTest.INFLUENCE]
        if self.settings.needs_probabilities:
            tests.append(GateTest.RELABELLING)
        if self.settings.cap is not None:
            tests.append(GateTest.BETTING)
        return tests

    def p_values(self, test: GateTest) -> PValues:
        deltas = self.selection.deltas
        match test:
            case GateTest.INFLUENCE if self.settings.null != "influence":
                counted = self.counted(deltas)
                return PValues.of(self._influence_leads, lead(counted).item(), counted.mean())
            case GateTest.RELABELLING:
                return PValues.of(self._relabelled_leads, lead(deltas).item(), deltas.mean())
            case GateTest.BETTING:
                return self._bets
            case _:
                return PValues.of(self.draws, self.selection.gain, deltas.mean())

    def lead_nulls(self) -> Iterator[NullDraws]:
        """Of the tests that judge B's `lead` and not its gain."""
        if self.settings.is_combined:
            yield self._influence_leads
        if GateTest.RELABELLING in self.tests:
            yield self._relabelled_leads

    def counted(self, edges: Floats) -> Floats:
        """As far as they count towards B's lead. Targets are the last axis."""
        return edges if self.sizes is None else self.sizes.counted(edges)

    @cached_property
    def selection(self) -> Selection:
        share, metric = self.settings.swap_share, self.settings.measure
        return select(*self.sample.arrays, self._counts, share, metric)

    @cached_property
    def cross_fit_gain(self) -> float | None:
        sample, rng = self.sample, self._rng(_Stream.HALVES)
        return cross_fit_gain(
            *sample.arrays,
            sample.units.halve(rng) if sample.even is None else sample.even,
            resamples=self.settings.resamples,
            swap_share=self.settings.swap_share,
            rng=rng,
            metric=self.settings.measure,
            units=sample.units,
        )

    @cached_property
    def sizes(self) -> ClassSizes | None:
        """None where the verdict does not depend on them."""
        if self.settings.measure.is_loss or not self.settings.is_combined:
            return None
        return ClassSizes.of(self.sample, self.settings.measure, self._influences)

    @cached_property
    def missing_cases(self) -> ClassSizes | ErrorCosts | None:
        """What the cases that the sample lacks could undo. Betting allows for them by itself."""
        if GateTest.RELABELLING in self.tests:
            return ErrorCosts.of(self._savings, self.sample.units, self._influences)
        return self.sizes

    @cached_property
    def draws(self) -> NullDraws:
        """The gains under the first test's null."""
        settings, units, rng = self.settings, self.sample.units, self._rng(_Stream.NULL)
        if settings.null == "influence":
            return self._influence_null(settings.swap_errors)
        if settings.null == "gaussian":
            return nulls.gaussian_null(
                self.sample.labels,
                self._counts,
                rng,
                draws=settings.draws,
                swap_share=settings.swap_share,
                auc=settings.null_auc,
                correlation=settings.null_correlation,
            )
        return nulls.permutation_null(
            *self.sample.arrays,
            self._counts,
            units.spread(units.flip_coins(settings.draws, rng)),
            swap_share=settings.swap_share,
            metric=settings.measure,
        )

    @cached_property
    def _counts(self) -> Counts:
        return self.sample.units.resample(self.settings.resamples, self._rng(_Stream.RESAMPLES))

    @cached_property
    def _influences(self) -> Floats:
        return self.settings.measure.all_influences(*self.sample.arrays)

    @cached_property
    def _influence_leads(self) -> NullDraws:
        return self._influence_null(errors=0)

    @cached_property
    def _savings(self) -> Floats:
        """The loss that B saves if a case is positive, and if it is negative."""
        _, a, b = self.sample.arrays
        positive = np.ones(a.shape, np.bool_)
        return np.array([self._loss.saved(y, a, b) for y in (positive, ~positive)])

    @cached_property
    def _relabelled_leads(self) -> NullDraws:
        if_positive, if_negative = self._savings
        rng, units = self._rng(_Stream.RELABELLING), self.sample.units
        return nulls.relabelling_null(if_positive, if_negative, units, rng, self.settings.draws)

    @cached_property
    def _bets(self) -> PValues:
        assert self.settings.cap is not None
        saved, units = self._loss.saved(*self.sample.arrays), self.sample.units
        bound = self.settings.cap**2 * units.totals(np.ones(len(saved))).max()
        return PValues(*betting_p_values(units.totals(saved) / bound))

    @property
    def _loss(self) -> Loss:
        metric = self.settings.measure
        assert isinstance(metric, Loss)
        return metric

    def _influence_null(self, errors: float) -> NullDraws:
        units = self.sample.units
        counts = draw_counts(units.count, self.settings.draws, self._rng(_Stream.INFLUENCE))
        influences = units.totals(self._influences)
        if self.sizes is not None:
            influences = np.where(self.sizes.is_rare, 0.0, influences)
        return nulls.influence_null(influences, counts[:, 1:], errors=errors)

    def _rng(self, stream: _Stream) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.settings.seed, spawn_key=[stream]))


def lead(edges: Floats) -> Floats:
    """The gain from taking B wherever it is ahead at all. Targets are the last axis.

    Every test but the permutation judges this. It loses less of a real edge than the swap rule
    does, so requiring several tests to agree costs little power.
    """
    return np.asarray(np.maximum(edges, 0).mean(axis=-1))
