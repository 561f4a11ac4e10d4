"""The later headers of a CSV file to which several runs have appended their rows."""

from itertools import pairwise

import numpy as np

from site_builder.results.column import Mask
from site_builder.results.csv_layout import cell_value
from site_builder.results.sheet import Coded
from site_builder.results.values import is_number


class OtherColumns(Exception):
    """A later header does not name the same columns as the first."""

    def __init__(self, row: int) -> None:
        self.row = row


def align_sections(header: list[str], columns: list[Coded]) -> tuple[Mask, list[Coded]]:
    """Which rows are headers, and the columns with each cell moved under its own header's name.

    A row is a header if it has the names of the first, in any order and letter case. One that has
    only some of them, and words where the first row has numbers, raises `OtherColumns`.
    """
    names = [name.casefold() for name in header]
    is_header = np.zeros(len(columns[0]), bool)
    orders: dict[int, list[int]] = {}
    # Under a header such as "0,1", a row of the same numbers is data, unless the data are decimals.
    is_named = any(name and not is_number(cell_value(name)) for name in names)
    for row in np.flatnonzero(_naming_rows(names, columns)).tolist():
        found = [cells[row].casefold() for cells in columns]
        if not is_named:
            is_header[row] = found == names and any("." in cells[0] for cells in columns)
        elif sorted(found) == sorted(names):
            is_header[row] = True
            orders[row] = np.argsort(found)[np.argsort(np.argsort(names))].tolist()
        elif _are_distinct(found) and _has_words_for_numbers(columns, row):
            raise OtherColumns(row)
    if all(order == sorted(order) for order in orders.values()):
        return is_header, columns
    return is_header, _reordered(columns, orders)


def _naming_rows(names: list[str], columns: list[Coded]) -> Mask:
    """Which rows hold a column's name, and no number that is not one."""
    has_name, has_number = np.zeros((2, len(columns[0])), bool)
    if any(cells.codes is None for cells in columns):  # That column holds nothing but numbers.
        return has_name
    known = set(filter(None, names))
    for cells in columns:
        has_name |= np.array([text.casefold() in known for text in cells.values], bool)[cells.codes]
    if not has_name.any():
        return has_name
    rows = np.flatnonzero(has_name)
    for cells in (cells.take(rows) for cells in columns):
        numbers = [t.casefold() not in known and is_number(cell_value(t)) for t in cells.values]
        has_number[rows] |= np.array(numbers)[cells.codes]
    return has_name & ~has_number


def _are_distinct(cells: list[str]) -> bool:
    filled = list(filter(None, cells))
    return len(set(filled)) == len(filled)


def _has_words_for_numbers(columns: list[Coded], row: int) -> bool:
    return any(
        is_number(cell_value(cells[0])) and isinstance(cell_value(cells[row]), str)
        for cells in columns
    )


def _reordered(columns: list[Coded], orders: dict[int, list[int]]) -> list[Coded]:
    """`orders` gives, for the row of each header, where the columns are in the rows under it."""
    texts = [text for cells in columns for text in cells.values]
    offsets = np.cumsum([0, *(len(cells.values) for cells in columns[:-1])])
    codes = np.array([cells.codes for cells in columns], np.intp) + offsets[:, None]
    for start, end in pairwise([*orders, len(columns[0])]):
        codes[:, start:end] = codes[orders[start], start:end]
    return [Coded(texts, own).take(np.arange(len(own))) for own in codes]
