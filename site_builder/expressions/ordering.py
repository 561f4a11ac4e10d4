"""Sorting, extremes and trends. Text that spells numbers is ordered as numbers."""

from collections.abc import Iterable, Mapping
from enum import IntEnum, auto
from itertools import pairwise
from typing import Any

import numpy as np

from site_builder.expressions.arithmetic import as_number
from site_builder.expressions.intervals import as_estimate
from site_builder.expressions.logic import compare
from site_builder.expressions.numerals import (
    alphabet_doubt,
    numbers_in,
    reading_of,
    text_order_doubt,
)
from site_builder.expressions.picks import pick_among
from site_builder.expressions.summary_rows import summary_doubt
from site_builder.results.basis import NOTHING, Basis, Cause, Comparison, Doubt, Mark, doubt
from site_builder.results.column import Column, Positions
from site_builder.results.shapes import as_table, as_values
from site_builder.results.table import Name, Table
from site_builder.results.values import (
    Absent,
    basis_of,
    describe,
    is_estimate,
    is_list,
    is_number,
    is_truth,
    plain,
    resting_on,
)


class _Rank(IntEnum):
    """The kinds of cell, in the order in which they sort."""

    NUMBER = auto()
    TEXT = auto()
    LIST = auto()
    MISSING = auto()


def sort(
    data: Any, reverse: bool = False, case_sensitive: bool = False, attribute: Name = None
) -> Table:
    """Jinja's `sort`, with numerals in numeric order, and a doubt where the order is unsure."""
    rows = items_of(data, attribute)
    names = attribute.split(",") if isinstance(attribute, str) else [attribute]
    order, basis = np.arange(len(rows)), NOTHING
    for name in reversed(names):
        cells = rows.column(name).take(order)
        step, more = _order(cells, option(reverse, "reverse"), case_sensitive)
        order = order[step]
        basis |= more | _overlaps(cells, pairwise(step))
    unsure = Basis(fact for fact in basis.doubts if fact.cause is Cause.TEXT_IN_ORDER)
    ordered = rows.take(order, Basis(basis - unsure).as_choice)
    if_ordered = unsure or alphabet_doubt(cells)
    if len(rows) > 1:  # Taking a row by its position then picks it from all the others.
        first, last = int(order[0]), int(order[-1])
        lowest, highest = (last, first) if reverse else (first, last)
        if_ordered |= pick_among(rows, names[0], lowest, highest)
    return ordered.having(is_keyed=False, if_ordered=if_ordered)


def dictsort(
    data: Mapping[Any, Any], case_sensitive: bool = False, by: str = "key", reverse: bool = False
) -> Table:
    """Jinja's `dictsort`: an object's (key, value) pairs, ordered as `sort` does it."""
    if by not in ("key", "value"):
        raise ValueError('dictsort sorts by "key" or "value"')
    pairs = Table.of(data.items(), basis_of(data))
    return sort(pairs, reverse, case_sensitive, attribute=0 if by == "key" else 1)


def minimum(data: Any, case_sensitive: bool = False, attribute: Name = None) -> Any:
    """Jinja's `min`: the lowest item. It is in doubt if its interval overlaps another's."""
    return _extreme(items_of(data, attribute), attribute, case_sensitive, highest=False)


def maximum(data: Any, case_sensitive: bool = False, attribute: Name = None) -> Any:
    """Jinja's `max`: the highest item. It is in doubt if its interval overlaps another's."""
    return _extreme(items_of(data, attribute), attribute, case_sensitive, highest=True)


def increasing(data: Any, key: Name = None, strict: bool = True) -> Any:
    """Whether each value of a list or a column is above the last. Unless `strict`, ties pass."""
    return _trend(data, key, "lt" if option(strict, "strict") else "lteq")


def decreasing(data: Any, key: Name = None, strict: bool = True) -> Any:
    """Whether each value of a list or a column is below the last. Unless `strict`, ties pass."""
    return _trend(data, key, "gt" if option(strict, "strict") else "gteq")


def items_of(data: Any, attribute: Name) -> Table:
    """The items that one of Jinja's list filters works on.

    As in Jinja, those of an object are its keys. If an `attribute` is asked for, they are its rows.
    """
    if attribute is not None or not isinstance(data, Mapping | str):
        return as_table(data, [attribute])
    return Table.of(data, getattr(data, "listing_basis", basis_of(data)))


def option(value: Any, name: str) -> bool:
    """A filter's true-or-false argument. Text such as "false" raises `TypeError`."""
    if not (is_truth(value) or value in (0, 1)):
        raise TypeError(f"`{name}` is true or false, without quotes, and not {describe(value)}")
    return bool(value)


def sort_keys(cells: Column, case_sensitive: bool = True) -> tuple[list[Any], Basis]:
    """A sort key for each cell, and any doubt about the order that they give.

    Numbers come first, then text, then lists, and last what is missing.
    """
    values = cells.array.tolist()
    texts = {value for value in values if isinstance(value, str)}
    readings = {text: reading_of(text) for text in texts}
    words = [text for text in sorted(texts) if readings[text] is None]
    basis = NOTHING
    has_numerals = len(words) < len(texts)
    if words and (has_numerals or any(is_number(v) and v == v for v in values)):
        why = f"{describe(cells[values.index(words[0])])} has no place among numbers"
        basis = doubt(Cause.TEXT_IN_ORDER, why)
    elif (numbers := numbers_in(words)) is not None:
        readings |= zip(words, numbers, strict=True)
    elif odd := next((text for text in words if text_order_doubt(text)), None):
        basis = text_order_doubt(cells[values.index(odd)])

    def key(value: Any) -> tuple[_Rank, Any]:
        if isinstance(value, str):
            if (number := readings[value]) is not None:
                return _Rank.NUMBER, number
            return _Rank.TEXT, value if case_sensitive else value.lower()
        if is_estimate(value):
            return key(plain(value["value"]))
        if isinstance(value, Mapping):
            raise TypeError(f"{describe(value)} has no order. Name a field with `attribute=`")
        if value is None or value != value:
            return _Rank.MISSING, 0
        if is_list(value):
            return _Rank.LIST, [key(item) for item in plain(value)]
        return _Rank.NUMBER, value

    return list(map(key, values)), basis


def _order(cells: Column, reverse: bool, case_sensitive: bool) -> tuple[Positions, Basis]:
    if cells.is_numeric:
        ranked = np.argsort(-cells.array if reverse else cells.array, kind="stable")
        return ranked, cells.basis.plus(Mark.RANKED_NUMBERS)
    keys, basis = sort_keys(cells, case_sensitive)
    order = sorted(range(len(cells)), key=keys.__getitem__, reverse=reverse)
    if any(map(is_estimate, cells.array)):
        basis = basis.plus(Mark.RANKED_INTERVALS)
    elif keys and all(rank is _Rank.NUMBER for rank, _ in keys):
        basis = basis.plus(Mark.RANKED_NUMBERS)
    return np.array(order, np.intp), cells.basis | basis


def _overlaps(cells: Column, pairs: Iterable[tuple[int, int]]) -> Basis:
    """The doubts from comparing these pairs of cells: estimates that overlap have no order."""
    if cells.is_numeric or not any(map(is_estimate, cells.array)):
        return NOTHING
    answers = (compare(cells[int(a)], "lt", cells[int(b)]) for a, b in pairs)
    return Basis.joint(basis_of(answer).only(Doubt, Mark) for answer in answers)


def _extreme(rows: Table, name: Name, case_sensitive: bool, *, highest: bool) -> Any:
    if not rows:
        return Absent("nan").having(basis=rows.basis | rows.if_empty)
    cells = rows.column(name)
    order, basis = _order(cells, highest, case_sensitive)
    best = int(order[0])
    if not cells.is_numeric:
        basis |= _overlaps(cells, [(best, other) for other in order[1:]])
    basis |= pick_among(rows, name, None, best) if highest else pick_among(rows, name, best, None)
    return resting_on(rows.row(best), rows.basis | basis.as_choice | summary_doubt(rows))


def _trend(data: Any, key: Name, relation: str) -> Any:
    values = by_numbered_keys(as_values(data, key))
    cells = [cell if is_estimate(cell) else as_number(cell) for cell in values]
    basis = values.basis | values.if_empty | values.if_ordered | summary_doubt(values)
    steps = [compare(a, relation, b) for a, b in pairwise(cells)]
    basis |= Basis.joint(basis_of(step).without(Comparison, Doubt) for step in steps)
    parts = (as_estimate(cell) if is_estimate(cell) else cell for cell in cells)
    basis |= Basis.joint(basis_of(part).only(Doubt) for part in parts)
    # One step that clearly goes the wrong way breaks the trend, even if others overlap.
    if wrong := [step for step in steps if not step and not basis_of(step).doubts]:
        return resting_on(False, basis | basis_of(wrong[0]))
    if not (steps or basis.doubts):
        basis |= doubt(Cause.TOO_FEW, "there are too few values to order")
    elif not (all(steps) or basis.doubts):
        basis |= doubt(Cause.STRADDLES, "the intervals overlap")
    return resting_on(bool(steps) and all(steps), basis | basis_of(*steps).only(Comparison))


def by_numbered_keys(values: Table) -> Table:
    """Put a folder's or an object's rows in the order of the numbers in their keys.

    A folder, or JSON with sorted keys, puts 1000 before 20, which is not an author's order. Rows
    whose keys are not in alphabetical order stay as they are.
    """
    if len(values) < 2 or not values.is_keyed:
        return values
    column = values.rows.column("key")
    keys = column.array.tolist()
    if not all(isinstance(key, str) for key in keys) or keys != sorted(keys):
        return values
    if (numbers := numbers_in(keys)) is None:
        return values.having(if_ordered=alphabet_doubt(column))
    if numbers == sorted(numbers):
        return values
    if numbers == sorted(numbers, reverse=True):
        why = f"the keys {keys[0]} to {keys[-1]} may be in alphabetical order. `sort` them by `key`"
        return values.having(basis=values.basis | doubt(Cause.TEXT_IN_ORDER, why, mild=True))
    return values.take(np.argsort(numbers, kind="stable"))
