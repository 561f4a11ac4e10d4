"""Finding the columns whose labels put an estimate's rows into groups that may be alike."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from site_builder.expressions.inference.dependence import Scatter
from site_builder.expressions.inference.fit import Codes
from site_builder.expressions.labels import derived_from, listed_words
from site_builder.results.column import Column, codes_of, firsts, typed_array
from site_builder.results.folder import Folder
from site_builder.results.table import Name, Store, Table
from site_builder.results.values import is_estimate, plain

_FEWEST_LABELS = 5  # for a column whose name is not on the list
_CHANCE = 0.01  # Such a column counts if its labels differ by more than chance at this level.
_FEW_LABELS = 1000  # Among this many, a binary search is quicker than a second sort.


class LabelColumn(NamedTuple):
    """A column that may group the rows."""

    name: str
    codes: Codes  # of its labels
    size: int  # how many different labels it has
    words: frozenset[str]  # the listed words in its name
    has_fractions: bool  # Some labels are numbers that are not whole.


class _Field(NamedTuple):
    """A column of a whole store, or a field of the objects in one."""

    name: str
    labels: NDArray[Any]  # numbers, or codes in place of text
    words: frozenset[str]
    is_numeric: bool = False


_fields: WeakKeyDictionary[Store, list[_Field]] = WeakKeyDictionary()


def label_columns(
    tables: Sequence[Table], reads: Collection[Name], scatter: Scatter
) -> list[LabelColumn]:
    """The columns with a listed name, and those between whose labels the observations differ.

    The columns that an estimator `reads` are left out. A row without a label is a group of its own.
    """
    found: list[LabelColumn] = []
    for rows in tables:
        for column in _label_columns(rows, reads, scatter):
            if not any(_are_twins(column, other) for other in found):  # as a pair's sides may be
                found.append(column)
    return found


def is_grouping(column: LabelColumn, sides: Codes | None, strata: Codes | None) -> bool:
    """Whether at least two of its labels repeat, within a side, and it splits some stratum."""
    if strata is not None and is_nested(strata, column.codes):
        return False
    # Two labels under a name such as `patient_sex` describe the units, and do not name them.
    if column.size == 2 and not _names_units(column):
        return False
    groups = column.codes if sides is None else 2 * column.codes + sides
    repeated = column.codes[np.bincount(groups)[groups] > 1]
    return len(repeated) > 0 and bool(repeated.min() < repeated.max())


def is_nested(narrower: Codes, wider: Codes) -> bool:
    """Whether rows with the same code in `narrower` always have the same one in `wider`."""
    holders = np.zeros(narrower.max(initial=0) + 1, np.intp)
    holders[narrower] = wider
    return np.array_equal(holders[narrower], wider)


def _names_units(column: LabelColumn) -> bool:
    return column.name.lower().removesuffix("s").endswith((*column.words, "id", "key"))


def _are_twins(first: LabelColumn, second: LabelColumn) -> bool:
    return first.name == second.name and np.array_equal(first.codes, second.codes)


def _label_columns(rows: Table, reads: Collection[Name], scatter: Scatter) -> Iterator[LabelColumn]:
    if rows.store not in _fields:
        _fields[rows.store] = list(_fields_of(rows.store))
    fields, chosen = _fields[rows.store], slice(None) if rows.chosen is None else rows.chosen
    read = {str(name).casefold() for name in reads}
    measured = [each for each in fields if each.name.casefold() in read and each.is_numeric]
    inputs = {each for name in reads for each in derived_from(rows, name) or ()}
    can_differ = len(rows) >= _FEWEST_LABELS + 2
    for name, whole, words, is_numeric in fields:
        if name.casefold() in read or not (words or (can_differ and name not in inputs)):
            continue
        labels = whole[chosen]
        distinct = _distinct(labels)
        if not (words or _FEWEST_LABELS <= len(distinct) <= len(labels) - 2):
            continue
        codes = _codes(labels, distinct)
        if not words:
            if scatter.chance_of_differences(codes) >= _CHANCE:
                continue
            if is_numeric and any(_rank_alike(codes, each.labels[chosen]) for each in measured):
                continue  # It is the same measurement in other units, as a count is of a rate.
        has_fractions = bool((distinct > np.floor(distinct)).any())
        yield LabelColumn(name, codes, len(distinct), words, has_fractions)


def _rank_alike(ranks: Codes, numbers: NDArray[Any]) -> bool:
    """Whether these are the ranks of the numbers, from the lowest or from the highest."""
    own = np.unique(numbers, return_inverse=True)[1]
    return np.array_equal(own, ranks) or np.array_equal(own.max() - own, ranks)


def _distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """The different labels in order. Each NaN is different, and they come last."""
    ordered = np.sort(labels)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def _codes(labels: NDArray[Any], distinct: NDArray[Any]) -> Codes:
    """Each label's position in `distinct`."""
    if labels.dtype.kind == "i" and int(distinct[-1]) - int(distinct[0]) == len(distinct) - 1:
        return np.asarray(labels - distinct[0], np.intp)
    if len(distinct) <= _FEW_LABELS and not np.isnan(distinct[-1]):
        return distinct.searchsorted(labels)
    return np.unique(labels, return_inverse=True, equal_nan=False)[1]


def _fields_of(store: Store) -> Iterator[_Field]:
    for name in store.names:
        if (column := store.column(name)) is not None:
            yield from _flattened(str(name), column.array, column)


def _flattened(name: str, array: NDArray[Any], column: Column | None = None) -> Iterator[_Field]:
    if array.dtype != object:
        numbers = array.astype(np.int8) if array.dtype == bool else array
        yield _Field(name, numbers, listed_words(name), is_numeric=True)
    elif not isinstance(first := next((c for c in array if c is not None), None), Mapping):
        with suppress(TypeError):  # Lists and objects have no hash, and are no labels.
            codes = codes_of(array) if column is None else column.codes  # which are cached
            words = listed_words(name) or _file_words(name, array)
            yield _Field(name, _blanks_apart(array, codes), words)
    elif not (isinstance(first, Folder) or is_estimate(first)):
        for key in first:
            cells = (cell.get(key) if isinstance(cell, Mapping) else None for cell in array)
            labels = [
                plain(cell) if isinstance(cell, int | float | str) else cell for cell in cells
            ]
            yield from _flattened(f"{name}.{key}", typed_array(labels))


def _blanks_apart(array: NDArray[Any], codes: Codes) -> Codes:
    """The labels' codes, with one of its own for each blank."""
    is_blank = np.array([label is None or label != label for label in array[firsts(codes)]])
    if not is_blank.any():
        return codes
    return np.where(is_blank[codes], -1 - np.arange(len(codes)), codes)


def _file_words(name: str, array: NDArray[Any]) -> frozenset[str]:
    """The listed words in the name of every file or entry, as "seed" is in seed_0 and seed_1."""
    if name != "key" or not listed_words(str(array[0])):
        return frozenset()
    return frozenset.intersection(*(listed_words(str(label)) for label in set(array)))
