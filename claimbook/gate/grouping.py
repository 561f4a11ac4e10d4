"""Which rows of a user's files belong together, when `--group` does not say."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import fdtrc

from claimbook._case_table import MISSING
from claimbook._support import BadInput, listing
from claimbook.gate.auc import Floats
from claimbook.gate.units import FEWEST_UNITS, Units

UNIT_NAMES = ("id", "uid", "patient", "subject", "participant", "person", "user")
FEWEST_VALUES = 5  # A column with fewer is a category, such as the sex.
CHANCE = 0.01

Codes = NDArray[np.intp]


def find_groups(
    columns: Mapping[str, Sequence[str]], influences: Floats
) -> tuple[list[str], Codes]:
    """The columns that tie rows together, and each row's group.

    A column of labels does so if its name ends in one of `UNIT_NAMES`, or if rows that share a
    label are more alike in their `influences` on B's edge than by chance. The finest is tried
    first, and each later one on the groups so far: an age adds nothing to a patient's ID. Raises
    `BadInput` where columns cut across each other and leave too few groups.
    """
    candidates = {name: _codes(cells) for name, cells in columns.items()}
    groups = np.arange(len(influences))
    chosen: list[str] = []
    for name, codes in sorted(candidates.items(), key=lambda item: (-item[1].max(), item[0])):
        labels = codes.max() + 1
        # Beside a finer ID, one with few labels is a stratum, such as the site.
        is_unit = _names_a_unit(name) and labels >= (FEWEST_UNITS if chosen else 2)
        if labels == len(codes) or (labels < FEWEST_VALUES and not is_unit):
            continue
        merged = _merged(groups, codes)
        left = merged.max() + 1
        if left == groups.max() + 1:
            continue
        is_crossed = left < labels
        if not (
            is_unit
            or (left >= FEWEST_VALUES and _differ_between(influences, groups, merged))
            or (is_crossed and _differ_within(influences, groups, codes))
        ):
            continue
        groups = merged
        chosen.append(name)
        if is_crossed and left < FEWEST_UNITS:
            raise BadInput(
                f"The columns {listing(map(repr, chosen))} group the rows in different ways. "
                "Name the one whose values are independent of each other with --group."
            )
    return chosen, groups


def describes_cases(name: str, versions: Sequence[Sequence[str]]) -> bool:
    """Given each predictor's version of a column. One on which they disagree is their output."""
    first, *others = map(_codes, versions)
    return _names_a_unit(name) or all(np.array_equal(first, other) for other in others)


def _names_a_unit(column: str) -> bool:
    """By its last word, as in `patient_id` or `StudyInstanceUID`."""
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", column)
    return bool(words) and words[-1].lower() in UNIT_NAMES


def _codes(cells: Sequence[str]) -> Codes:
    """From 0. A row without a value shares it with no other."""
    seen: dict[str | int, int] = {}
    keys = (row if cell.casefold() in MISSING else cell for row, cell in enumerate(cells))
    return np.array([seen.setdefault(key, len(seen)) for key in keys], dtype=np.intp)


def _merged(first: Codes, second: Codes) -> Codes:
    """The smallest groups that split neither."""
    rows = len(first)
    links = coo_array((np.ones(rows), (first, rows + second)), shape=(2 * rows, 2 * rows))
    return np.unique(connected_components(links, directed=False)[1][first], return_inverse=True)[1]


def _differ_between(influences: Floats, groups: Codes, merged: Codes) -> bool:
    """Whether the groups' totals differ between the merged groups."""
    totals = Units.of(groups, len(groups)).totals(influences)
    return _differ(totals, merged[np.unique(groups, return_index=True)[1]], fitted=0)


def _differ_within(influences: Floats, groups: Codes, codes: Codes) -> bool:
    """Whether rows of one group differ by their labels in a column that cuts across the groups."""
    units = Units.of(groups, len(groups))
    means = units.spread(units.totals(influences) / np.bincount(groups)[:, None])
    residuals = np.where(np.isclose(influences, means, atol=0), 0, influences - means)
    return _differ(residuals, codes, fitted=units.count - 1)


def _differ(values: Floats, codes: Codes, *, fitted: int) -> bool:
    """An analysis of variance of centred columns, from which so many other means were taken.

    A label weighs by its number of rows, as it does in the variance of B's edge. So a few large
    groups are not lost among many single rows. With equal sizes this is the usual F test.
    """
    norms, rows, sizes = np.linalg.norm(values, axis=0), len(values), np.bincount(codes)
    values, within = values[:, norms > 0] / norms[norms > 0], rows - len(sizes) - fitted
    if not values.size or within < 1:
        return False
    squares = Units.of(codes, rows).totals(values).T ** 2
    unexplained = max(1 - (squares / sizes).sum(axis=1).mean(), 1e-12)
    # Satterthwaite's approximation, from the mean and half the variance of the sum of squares.
    second, third = (np.sum(sizes.astype(np.float64) ** power) for power in (2, 3))
    mean, spread = rows - second / rows, second - 2 * third / rows + (second / rows) ** 2
    f = squares.sum(axis=1).mean() / mean / (unexplained / within)
    # Box's correction: columns that are correlated count as fewer.
    columns = values.shape[1] ** 2 / ((values.T @ values) ** 2).sum()
    return bool(fdtrc(columns * mean**2 / spread, columns * within, f) <= CHANCE)
