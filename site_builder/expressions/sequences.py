"""Jinja's own filters for lists, made to work on columns and to keep what a result rests on."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import jinja2
from jinja2.runtime import Context

from site_builder.expressions.arithmetic import calculate
from site_builder.expressions.memo import MEMO
from site_builder.expressions.noise import settled
from site_builder.expressions.ordering import by_numbered_keys, items_of
from site_builder.expressions.row_expression import as_truths, compared
from site_builder.expressions.selecting import Condition, equality, filtered
from site_builder.expressions.summary_rows import summary_doubt
from site_builder.results.basis import NOTHING, Basis, Mark
from site_builder.results.column import Column
from site_builder.results.shapes import as_table
from site_builder.results.table import Cells, Columnar, Name, Table, field
from site_builder.results.values import (
    Absent,
    Null,
    basis_of,
    computed,
    is_list,
    resting_on,
    source_of,
)

# Jinja's tests that compare, by the names that its syntax tree gives the operators.
RELATIONS = {
    **dict.fromkeys(["eq", "==", "equalto"], "eq"),
    **dict.fromkeys(["ne", "!="], "ne"),
    **dict.fromkeys(["gt", ">", "greaterthan"], "gt"),
    **dict.fromkeys(["ge", ">="], "gteq"),
    **dict.fromkeys(["lt", "<", "lessthan"], "lt"),
    **dict.fromkeys(["le", "<="], "lteq"),
    "in": "in",
}
_OPPOSITE = {"eq": "ne", "ne": "eq", "in": "notin"}


def length(data: Any) -> Any:
    """Jinja's `length`, for which an object or a folder counts its rows. That of a null is null."""
    if isinstance(data, Null):
        return data
    basis = basis_of(data)
    if isinstance(data, Mapping) or is_list(data):
        data = as_table(data)
        basis = data.basis | summary_doubt(data)
        if source_of(data):
            basis |= data.store.if_counted
    return computed(len(data), basis.plus(Mark.NUMBER) if basis.is_evidence else basis)


def total(data: Any, attribute: Name = None, start: Any = 0) -> Any:
    """Jinja's `sum`, without binary rounding error. A missing value makes it missing."""
    rows = items_of(data, attribute)
    cells = rows.column(attribute)
    basis = rows.basis | cells.basis | summary_doubt(rows)
    if is_list(start) or (
        cells.array.dtype == object and not all(map(_is_numeric, cells.distinct))
    ):
        for cell in cells:
            start = calculate(start, "+", cell)
        return resting_on(start, basis)
    basis |= rows.if_empty if basis.is_evidence else NOTHING
    if len(rows) != 1 and basis.is_evidence:
        basis = Basis(basis - {Mark.TRUTH}).plus(Mark.NUMBER)
    values = [math.nan if value is None else value for value in cells.array.tolist()]
    result = sum(values)
    if isinstance(result, float) and math.isfinite(result) and values:
        result = settled(math.fsum(values), math.fsum(map(abs, values)))
    return calculate(start, "+", computed(result if values else 0, basis))


def as_list(data: Any) -> Any:
    """Jinja's `list`: a copy of the items, which a template may change."""
    return items_of(data, None).copy()


def first(data: Any) -> Any:
    """Jinja's `first`. Numbered keys count in numeric order, and no items give a missing value."""
    return _end(items_of(data, None), 0)


def last(data: Any) -> Any:
    """Jinja's `last`. Numbered keys count in numeric order, and no items give a missing value."""
    return _end(items_of(data, None), -1)


def reverse(data: Any) -> Any:
    """Jinja's `reverse`, of text or items. Numbered keys count in numeric order."""
    if isinstance(data, str):
        return resting_on(data[::-1], basis_of(data))
    return by_numbered_keys(items_of(data, None))[::-1].having(is_keyed=False)


@jinja2.pass_context
def mapped(context: Context, data: Any, /, *args: Any, **kwargs: Any) -> Table:
    """Jinja's `map`: each item's `attribute`, or a filter's result for it.

    The list remembers the rows behind it, so it can still be paired on their keys.
    """
    if args:
        rows = items_of(data, None)
        name, *rest = args
        apply = context.environment.call_filter
        return _replaced(rows, lambda item: apply(name, item, rest, kwargs, context=context))
    if "attribute" not in kwargs or not {"attribute", "default"} >= set(kwargs):
        raise TypeError('map takes a filter\'s name, or attribute="…" and perhaps a default')
    name, default = kwargs["attribute"], kwargs.get("default")
    rows = items_of(data, name)
    if default is None and (rows.has(name) or not rows):
        return rows.cells(name)

    def read(row: Any) -> Any:
        cell = field(row, name)
        if not isinstance(cell, Absent):
            return cell
        if default is None:  # It may be an attribute of a text or of `loop`.
            return context.environment.getitem(row, name)
        return resting_on(default, cell.basis)

    return _replaced(rows, read)


def selector(*, by_field: bool, keep: bool) -> Callable[..., Table]:
    """Make one of Jinja's `select`, `reject`, `selectattr` and `rejectattr`.

    `by_field` is for the last two, and `keep` for those that select.
    """

    @jinja2.pass_context
    def choose(context: Context, data: Any, /, *args: Any, **kwargs: Any) -> Table:
        if by_field and not args:
            raise TypeError('name the field to test first, as in selectattr("seed", "eq", 1)')
        name: Name = args[0] if by_field else None
        test, *rest = (args[1:] if by_field else args) or [""]
        if by_field and isinstance(data, Mapping) and (memo := context.get(MEMO)):
            data = memo.table(data, (name,))
        rows = items_of(data, name)
        relation = RELATIONS.get(test) if len(rest) == 1 else None
        if relation in _OPPOSITE and rows.has(name):
            relation = relation if keep else _OPPOSITE[relation]
            return filtered(rows, [equality(rows, name, rest[0], relation)])

        def passes(cell: Any) -> Any:
            return context.environment.call_test(test, cell, rest, kwargs, context=context)

        def truths(among: Table) -> Column:
            if test in ("defined", "undefined") and not among.has(name):
                cells = Column.of_cells([field(row, name) for row in among])
            else:
                cells = among.column(name)
            if relation:
                found = compared(cells, relation, rest[0])
            else:
                found = as_truths(cells if not test else cells.mapped(passes))
            return found if keep else Column(~found.array, found.states, found.cell, found.shared)

        return filtered(rows, [Condition(truths, f"{name or 'value'} {test}")])

    return choose


def _replaced(rows: Table, function: Callable[[Any], Any]) -> Table:
    results = [function(rows.row(position)) for position in range(len(rows))]
    cells = Column.of_cells(results)
    store = Cells(Columnar(len(rows), {"": lambda: cells}, base=rows.rows), "")
    return Table(store, rows.basis).having(why_empty=rows.why_empty)


def _end(rows: Table, position: int) -> Any:
    if not rows:
        return Absent("nan").having(basis=rows.basis | rows.if_empty)
    return by_numbered_keys(rows)[position]


def _is_numeric(cell: Any) -> bool:
    return isinstance(cell, int | float)
