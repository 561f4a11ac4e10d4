"""The arrays that the gate judges: checked, and in an order that their values alone decide."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from claimbook._support import BadInput, listing
from claimbook.gate.auc import Bools, Floats, midranks
from claimbook.gate.metrics import Labels
from claimbook.gate.settings import LARGEST, Settings
from claimbook.gate.units import Units


@dataclass(frozen=True)
class PairedScores:
    """Labels and two predictors' scores as (cases, targets), for the targets that can be scored."""

    labels: Labels
    a: Floats
    b: Floats
    units: Units
    targets: NDArray[np.intp]  # where each was among the given targets
    even: Bools | None  # the cases of the even folds

    @property
    def arrays(self) -> tuple[Labels, Floats, Floats]:
        return self.labels, self.a, self.b


def paired_scores(
    labels: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    settings: Settings,
    *,
    folds: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> PairedScores:
    """Raises `BadInput` for arrays that cannot be judged."""
    whole = _checked(labels, a, b, settings)
    settings.check_size(*whole[0].shape)
    usable = np.flatnonzero(usable_targets(whole[0], settings))
    truth, first, second = (array[:, usable] for array in whole)
    if settings.blend == "rank":
        second = (midranks(first) + midranks(second)) / 2
    units = _units(groups, len(truth), settings)
    even = None if folds is None else _even(folds, units, len(truth))
    return _in_own_order(PairedScores(truth, first, second, units, usable, even))


def usable_targets(labels: Labels, settings: Settings) -> Bools:
    """The targets on which the metric is defined."""
    if settings.measure.is_loss:
        if not labels.size:
            raise BadInput("There is no labelled case.")
        return np.ones(labels.shape[1], np.bool_)
    usable = np.asarray(labels.any(axis=0) & ~labels.all(axis=0))
    if not usable.any():
        title = settings.measure.title
        raise BadInput(
            f"No target has both a positive and a negative case, so there is no {title}."
        )
    return usable


def _in_own_order(sample: PairedScores) -> PairedScores:
    """So that the same cases meet the same random draws, in whichever order they were given."""
    units, even = sample.units, sample.even
    ranks = [(2 * midranks(array)).astype(np.intp) for array in sample.arrays]
    cells = np.ravel_multi_index(ranks, [2 * len(sample.labels) + 1] * 3)
    contents = [np.sort(column).tobytes() for column in cells.T]
    targets = sorted(range(len(contents)), key=contents.__getitem__)
    # Equal rows are told apart by their folds and by the other rows of their groups.
    ties = [units.spread(units.totals(cells.sum(axis=1, dtype=np.float64)))]
    if even is not None:
        ties.append(even)
    cases = np.lexsort([*ties, *cells.T[targets]])
    labels, a, b = (array[cases][:, targets] for array in sample.arrays)
    return PairedScores(
        labels,
        a,
        b,
        units.reordered(cases),
        sample.targets[targets],
        None if even is None else even[cases],
    )


def _checked(
    labels: ArrayLike, a: ArrayLike, b: ArrayLike, settings: Settings
) -> tuple[Labels, Floats, Floats]:
    try:
        truth, first, second = (np.asarray(array, dtype=np.float64) for array in (labels, a, b))
    except (TypeError, ValueError) as error:
        raise BadInput(f"labels, a and b must be arrays of numbers: {error}") from None
    if truth.ndim != 2 or not truth.shape == first.shape == second.shape:
        shapes = f"{truth.shape}, {first.shape} and {second.shape}"
        raise BadInput(f"labels, a and b must all be (cases, targets), not {shapes}.")
    if settings.has_classes:
        faults = {"labels must be 0 or 1": (truth != 0) & (truth != 1)}
    else:
        faults = {"labels must be finite": ~np.isfinite(truth)}
    for name, scores in {"a": first, "b": second}.items():
        faults[f"{name} must be finite"] = ~np.isfinite(scores)
        if settings.needs_probabilities:
            faults[f"{name} must hold probabilities"] = (scores < 0) | (scores > 1)
    if not settings.has_classes:
        largest = np.max([abs(truth), abs(first), abs(second)], axis=0)
        faults[f"numbers must be at most {LARGEST:g}, to be squared"] = largest > LARGEST
    for rule, broken in faults.items():
        if broken.any():
            rows = listing(map(str, np.flatnonzero(broken.any(axis=1))))
            raise BadInput(f"{rule}: see rows {rows}.")
    return truth == 1 if settings.has_classes else truth, first, second


def _units(groups: ArrayLike | None, cases: int, settings: Settings) -> Units:
    units = Units.of(groups, cases)
    if units.count < cases and settings.null == "gaussian":
        raise BadInput("The Gaussian null simulates independent cases, so it takes no groups.")
    if groups is not None and units.count < 2:
        raise BadInput("All the cases are in one group, so there is nothing to resample.")
    return units


def _even(folds: ArrayLike, units: Units, cases: int) -> Bools:
    rule = "folds must give every case a whole number, some of them even and some odd."
    try:
        parities = np.asarray(folds, dtype=np.float64) % 2
    except (TypeError, ValueError):
        raise BadInput(rule) from None
    if parities.shape != (cases,) or set(parities.tolist()) != {0, 1}:
        raise BadInput(rule)
    even: Bools = parities == 0
    if units.among(even).count + units.among(~even).count > units.count:
        raise BadInput("A group lies in both even and odd folds. Keep it whole, or give no folds.")
    return even
