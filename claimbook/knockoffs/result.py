"""What the test found, and selections from it."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from numbers import Real
from typing import Literal, get_args

import numpy as np
import pandas as pd

from claimbook.knockoffs.arrays import Floats, Indices, Mask
from claimbook.knockoffs.corrections import bound
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.options import Method
from claimbook.knockoffs.selection import benjamini_hochberg, knockoff_threshold

By = Literal["W", "pvalues", "corrected", "screened"]

AGREES = 0.5  # a paired p-value below this: the model does better with the ρ copy
GROUP_LEVEL = 0.05


@dataclass(frozen=True)
class PairedTest:
    """The paper's test and its two corrections, with one entry for each tested feature."""

    uncorrected: Floats
    screens: Floats  # NaN where the rows are too few
    dimensions: Indices
    single: Mask  # a numeric column, which is the only kind that the paper tests
    permutations: int

    @property
    def pvalues(self) -> Floats:
        """The paper's. A category or a group has a larger leak, and gets the screened one."""
        if self.single.all():
            return self.uncorrected
        return np.where(self.single, self.uncorrected, self.screened)

    @property
    def corrected(self) -> Floats:
        """Allowing for the worst leak."""
        return bound(self.uncorrected, self.permutations, self.dimensions)

    @property
    def screened(self) -> Floats:
        """The screen's, unless the model disagrees or there is no screen."""
        screened = np.where(self.uncorrected < AGREES, self.screens, 1)
        return np.where(np.isnan(self.screens), self.corrected, screened)


@dataclass(frozen=True)
class Result:
    """Each array has one entry for each tested feature or group, in the order of `features`."""

    features: list[Hashable]
    pvalues: Floats  # NaN for a feature in `reasons`
    reasons: dict[Hashable, str]  # why these features have no p-value
    statistics: Floats  # W, the mean loss difference
    redundant: Mask  # constant, or fixed by other columns: its p-value is 1 and its W is 0
    method: Method
    differences: Floats = field(repr=False)  # (features, permutations, rows)
    _paired: PairedTest = field(repr=False)
    _is_clustered: bool = field(repr=False)

    @property
    def corrected(self) -> Floats:
        """The paired test's p-values, allowing for the worst leak of y's noise.

        With the default method, they are never below `pvalues`.
        """
        return self._guarded(self._paired.corrected)

    @property
    def screened(self) -> Floats:
        """The p-value of y's part in ρ, where the model does better with the ρ copy; else 1.

        Where the rows are too few for that test, it is `corrected`. With the default method, it is
        never below `pvalues`.
        """
        return self._guarded(self._paired.screened)

    def select(self, q: float, *, by: By | None = None) -> list[Hashable]:
        """The features selected at the target false discovery rate `q`.

        `by="W"` is the paper's knockoff+, and the default for `method="paper"`. The others are
        Benjamini-Hochberg on those p-values, which is the default otherwise.
        """
        by = selection_rule(q, by, self.method)
        if by == "W":
            chosen = self._knockoff_plus(q)
        else:
            chosen = benjamini_hochberg(np.nan_to_num(getattr(self, by), nan=1), q)
        return [self.features[j] for j in np.flatnonzero(chosen)]

    def to_frame(self, *, corrections: bool = False) -> pd.DataFrame:
        """A row for each feature. `corrections` adds the corrected and screened p-values."""
        columns = {"pvalue": self.pvalues, "W": self.statistics, "redundant": self.redundant}
        if corrections:
            columns |= {"corrected": self.corrected, "screened": self.screened}
        frame = pd.DataFrame(columns, index=pd.Series(self.features, name="feature"))
        if self.method == "paper":
            return frame
        reasons = [self.reasons.get(name, "") for name in self.features]
        return frame.assign(reason=np.where(np.isnan(self.pvalues), reasons, ""))

    def _guarded(self, pvalues: Floats) -> Floats:
        return pvalues if self.method == "paper" else np.maximum(pvalues, self.pvalues)

    def _knockoff_plus(self, q: float) -> Mask:
        if self._is_clustered:
            raise ArgumentError("by='W' takes rows as independent, so it cannot serve cluster=")
        # A null group's W is mostly positive, so it counts only where the screen agrees.
        is_doubtful = ~self._paired.single & (self._paired.pvalues > GROUP_LEVEL)
        is_doubtful |= np.isnan(self.pvalues)
        W = np.where(is_doubtful & (self.statistics > 0), 0, self.statistics)
        return np.greater_equal(W, knockoff_threshold(W, q))


def selection_rule(q: object, by: By | None, method: Method) -> By:
    """The rule that `Result.select` follows. Refuses a target or a rule that it cannot use."""
    if not isinstance(q, Real) or not 0 < float(q) < 1:
        raise ArgumentError(f"q must lie between 0 and 1, not {q!r}")
    if by is None:
        return "W" if method == "paper" else "pvalues"
    if by not in get_args(By):
        raise ArgumentError(f"by must be one of {', '.join(map(repr, get_args(By)))}, not {by!r}")
    return by
