"""What is independent: single cases, or whole groups of them such as a patient's rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from claimbook._support import BadInput
from claimbook.gate.auc import Bools, Floats, ratio
from claimbook.gate.bootstrap import Counts, draw_counts

FEWEST_UNITS = 10  # for a valid test


@dataclass(frozen=True)
class Units:
    """What is resampled, traded and halved as one."""

    count: int
    codes: NDArray[np.intp] | None = None  # each case's unit; None if every case is its own

    @classmethod
    def of(cls, groups: ArrayLike | None, cases: int) -> "Units":
        if groups is None:
            return cls(cases)
        rule = "groups must give every case a name or a number."
        try:
            names = np.asarray(groups)
            is_missing = [name is None or bool(name != name) for name in names.ravel().tolist()]
            names = names.astype(str) if names.dtype == object else names
        except (TypeError, ValueError):  # pandas' NA has no truth value
            raise BadInput(rule) from None
        if names.shape != (cases,) or any(is_missing):
            raise BadInput(rule)
        distinct, codes = np.unique(names, return_inverse=True)
        return cls(len(distinct), codes)

    def among(self, cases: Bools) -> "Units":
        return Units.of(None if self.codes is None else self.codes[cases], int(cases.sum()))

    def reordered(self, order: NDArray[np.intp]) -> "Units":
        """For the cases in this order. Units are numbered as they appear, whatever their names."""
        if self.codes is None:
            return self
        codes = self.codes[order]
        first_cases = np.unique(codes, return_index=True)[1]
        return Units.of(first_cases[codes], len(codes))

    def resample(self, resamples: int, rng: np.random.Generator) -> Counts:
        return self.spread(draw_counts(self.count, resamples, rng))

    def flip_coins(self, draws: int, rng: np.random.Generator) -> Bools:
        """One for each unit and draw."""
        return rng.integers(2, size=(self.count, draws), dtype=np.bool_)

    def halve(self, rng: np.random.Generator) -> Bools:
        """Which cases are in a random half of the units."""
        return self.spread(rng.permutation(self.count) < self.count // 2)

    def spread(self, by_unit: NDArray[Any]) -> NDArray[Any]:
        """From a row for each unit to a row for each case."""
        return by_unit if self.codes is None else by_unit[self.codes]

    def totals(self, by_case: Floats) -> Floats:
        """From a row for each case to their sum for each unit."""
        if self.codes is None:
            return by_case
        sums = np.zeros((self.count, *by_case.shape[1:]))
        np.add.at(sums, self.codes, by_case)
        return sums

    def independent_share(self, influences: Floats) -> Floats:
        """For each target, how much of an independent case a row is worth."""
        by_row, by_unit = ((part**2).sum(axis=0) for part in (influences, self.totals(influences)))
        return np.nan_to_num(ratio(by_row, by_unit))
