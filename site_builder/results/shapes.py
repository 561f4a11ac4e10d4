"""Reading any shape of result as a table."""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from site_builder.results.basis import Advice, Basis
from site_builder.results.column import Column
from site_builder.results.folder import Folder
from site_builder.results.suspect_rows import SuspectRow
from site_builder.results.table import Columnar, Name, Store, Table, listed, stacked
from site_builder.results.values import (
    Null,
    Object,
    basis_of,
    describe,
    is_estimate,
    is_list,
)


def as_table(
    data: Any, asked: Collection[Name] = (), read: Callable[[Any], Any] = lambda value: value
) -> Table:
    """Any shape of result as a table: a list's own items, or the rows of an object.

    Parallel arrays give a row per position. Any other object gives a row per entry, with the
    entry's name under `key`, beside its fields or its `value`. A folder of tables gives all their
    rows, each with its file's `key`, unless the fields `asked` for are the files themselves.
    The list, or each entry, passes through `read` first.
    """
    if isinstance(data, Null):
        return Table.of([], data.basis)
    if not isinstance(data, Mapping):
        if isinstance(data, Iterable) and not isinstance(data, str):
            return listed(read(data))
        raise TypeError(f"expected a list or an object, not {describe(data)}")
    entries = {key: read(data[key]) for key in data}
    arrays = {str(key): listed(value) for key, value in entries.items() if is_list(value)}
    if not arrays or any(map(_is_row, entries.values())):
        return _keyed((_entry(key, value) for key, value in entries.items()), data)
    by_file = any(str(name).partition(".")[0] in arrays for name in asked)
    if isinstance(data, Folder) and not by_file and _are_tables(entries.values()):
        rows = stacked([_with_key(key, table, data) for key, table in entries.items()])
        return rows.having(basis=rows.basis | data.listing_basis)
    return _transposed({str(key): value for key, value in entries.items()}, arrays, data)


def as_values(data: Any, name: Name = None) -> Table:
    """The observations for an estimator: the named column, a list's items or an object's values."""
    if name is None and isinstance(data, Mapping):
        return _keyed((_entry(key, data[key], whole=True) for key in data), data).cells("value")
    return as_table(data, [name]).cells(name)


def as_rows(data: Any, including: Any = (), *, ragged: bool = False) -> Table:
    """Any shape as a list of objects. Inner lists are keyed by position, bare items by `value`.

    `including` gives the labels of rows that are observations, though they raised a doubt.
    `ragged` says that the short rows of a CSV file, or of a folder's, lack only their last cells.
    """
    table = as_table(data, read=_as_ragged) if ragged else as_table(data)
    if not (isinstance(table.store, Columnar) or all(isinstance(row, Mapping) for row in table)):
        table = Table.of(map(as_row, table), table.basis)
    labels = list(including) if is_list(including) else [including]
    if not all(isinstance(label, str) for label in labels):
        raise TypeError('`including` takes a row\'s label, or a list such as ["mean", "median"]')
    return table.having(confirmed=table.confirmed.union(labels)) if labels else table


def as_row(item: Any) -> Mapping[Any, Any]:
    """An item as an object: a list keyed by position, or a single value under `value`."""
    if isinstance(item, Mapping):
        return item
    fields = {str(i): cell for i, cell in enumerate(item)} if is_list(item) else {"value": item}
    return Object(fields, fields.__getitem__)


def _as_ragged(value: Any) -> Any:
    """A CSV file's rows, with the cells of short ones read from the left."""
    if isinstance(value, Table) and (ragged := value.store.as_ragged) is not None:
        return value.having(store=ragged.store, basis=ragged.basis | value.basis.without(Advice))
    return value


def _keyed(rows: Iterable[Object], data: object) -> Table:
    table = Table.of(rows, _basis(data)).having(is_keyed=True)
    if isinstance(data, Folder):
        table.store.suspects = data.suspect_rows
    return table


def _basis(data: object) -> Basis:
    return data.listing_basis if isinstance(data, Folder) else basis_of(data)


def _is_row(value: object) -> bool:
    return isinstance(value, Mapping) and not is_estimate(value)


def _are_tables(values: Iterable[Any]) -> bool:
    return all(isinstance(v, Table) and (not v or _is_row(v.row(0))) for v in values)


def _entry(key: Any, value: Any, *, whole: bool = False) -> Object:
    """A row with the `key`, and the fields of `value`. With `whole`, `value` is one field."""
    if whole or not _is_row(value):
        return Object(("key", "value"), {"key": key, "value": value}.__getitem__)
    names = dict.fromkeys(["key", *map(str, value)])
    fields = {str(name): name for name in value}

    def read(name: str) -> Any:
        return key if name == "key" and name not in fields else value[fields.get(name, name)]

    origin = str(value) if isinstance(value, Folder) else getattr(value, "origin", None)
    row = Object(names, read, basis_of(value), origin)
    if isinstance(value, Folder):  # A run's config.yaml can be read by name, and is no column.
        row.unlisted = value.every_name
    return row


def _with_key(key: str, table: Table, folder: Folder) -> Table:
    if table.has("key"):
        return table
    store = Columnar(len(table), {"key": partial(_repeated, key, len(table))}, base=table)
    store.suspects = partial(_suspects_with_key, key, folder)
    return Table(store, table.basis)


def _suspects_with_key(key: str, folder: Folder) -> list[SuspectRow]:
    return [suspect for suspect in folder.suspect_rows() if suspect.label == key]


def _repeated(value: Any, size: int) -> Column:
    return Column.of_cells([value]).spread(np.zeros(size, np.intp), lambda _: value)


def _transposed(entries: dict[str, Any], arrays: dict[str, Table], data: Any) -> Table:
    """Parallel arrays as rows. A short one leaves cells absent, and a single value is repeated."""
    size = max(map(len, arrays.values()))
    basis = _basis(data) | basis_of(*arrays.values())

    def column(name: str) -> Column:
        return arrays[name].column(None) if name in arrays else _repeated(entries[name], size)

    def ragged_row(position: int) -> Object:
        names = [name for name in entries if name not in arrays or position < len(arrays[name])]
        return Object(names, lambda name: column_of(name, position))

    def column_of(name: str, position: int) -> Any:
        return arrays[name].row(position) if name in arrays else entries[name]

    if all(len(array) == size for array in arrays.values()):
        return Table(Columnar(size, {name: partial(column, name) for name in entries}), basis)
    return Table(Store(size, ragged_row), basis)
