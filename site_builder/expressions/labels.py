"""The columns whose labels put a table's rows into groups."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from site_builder.project.listed_names import GROUPINGS
from site_builder.results.basis import Named
from site_builder.results.column import Positions, codes_of, typed_array
from site_builder.results.folder import Folder
from site_builder.results.table import Name, Table
from site_builder.results.values import is_estimate, plain

FEWEST_LABELS = 5  # for a column whose name is not on the list
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


class LabelledRows(NamedTuple):
    """A column that may group the rows."""

    name: str
    labels: NDArray[Any]
    codes: Positions  # of the labels, from 0

    @property
    def size(self) -> int:
        """How many different labels there are."""
        return int(self.codes.max(initial=-1)) + 1

    @property
    def has_fractions(self) -> bool:
        """Whether some labels are numbers that are not whole."""
        return self.labels.dtype.kind == "f" and bool((self.labels > np.floor(self.labels)).any())


@cache
def listed_words(name: str) -> frozenset[str]:
    """The words of a column's name that are in `GROUPINGS`, as "seed" is in "randomSeeds"."""
    words = {word.lower().removesuffix("s") for word in _WORD.findall(name.rpartition(".")[2])}
    return frozenset(words.intersection(GROUPINGS))


def labelled_rows(rows: Table, reads: Collection[Name]) -> Iterator[LabelledRows]:
    """Each column that could be a grouping, apart from those that an estimator `reads`.

    The fields of nested objects count too. A row without a label is a group of its own.
    """
    read = {str(name).casefold() for name in reads}
    inputs = {each for name in reads for each in derived_from(rows, name) or ()}
    for name, array in _arrays(rows):
        is_wanted = listed_words(name) or (name not in inputs and _has_enough_labels(array))
        if name.casefold() not in read and is_wanted and (codes := _codes(array)) is not None:
            yield LabelledRows(name, array, codes)


def derived_from(rows: Table, name: Name) -> set[str] | None:
    """The columns that `derive` or `summarise` read to make this one, or None if it is stored."""
    if name is None or (column := rows.store.column(name)) is None:
        return None
    steps = column.shared.each(Named)
    if not any(step.name == name for step in steps):
        return None
    lookups = re.findall(
        r"""row(?:\.(\w+)|\[["'](.*?)["']\])""", " ".join(s.expression for s in steps)
    )
    return {attribute or key for attribute, key in lookups}


def _arrays(rows: Table) -> Iterator[tuple[str, NDArray[Any]]]:
    if len(rows) < 2:
        return
    for name in rows.store.names:
        if (column := rows.store.column(name)) is not None:
            array = column.array if rows.chosen is None else column.array[rows.chosen]
            yield from _flattened(str(name), array)


def _flattened(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.dtype != object or not isinstance(first := array[0], Mapping):
        yield name, array
    elif not (isinstance(first, Folder) or is_estimate(first)):
        for key in first:
            cells = (cell.get(key) if isinstance(cell, Mapping) else None for cell in array)
            labels = [
                plain(cell) if isinstance(cell, int | float | str) else cell for cell in cells
            ]
            yield from _flattened(f"{name}.{key}", typed_array(labels))


def _has_enough_labels(array: NDArray[Any]) -> bool:
    """A quick test that spares most measurements from being coded, and passes every grouping."""
    if len(array) < FEWEST_LABELS + 2 or array.dtype == bool:
        return False
    if array.dtype == object:
        return True
    ordered = np.sort(array)
    repeats = np.count_nonzero(ordered[1:] == ordered[:-1])
    return bool(repeats >= 2 and len(array) - repeats >= FEWEST_LABELS)


def _codes(array: NDArray[Any]) -> Positions | None:
    if array.dtype.kind == "f":
        return np.unique(array, return_inverse=True, equal_nan=False)[1]
    if array.dtype != object:
        return codes_of(array)
    try:
        codes = codes_of(array)
    except TypeError:  # Lists and objects have no hash.
        return None
    is_blank = (array != array) | np.equal(array, np.array(None))
    return codes_of(np.where(is_blank, -1 - np.arange(len(array)), codes))
