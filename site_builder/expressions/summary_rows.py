"""Finding a row of means or totals, which must not count as one more observation.

Only labels are looked at, and they only raise a doubt. The author answers it with `where`, which
leaves the row out, or with `rows(including=…)`, which says that it is an observation.
"""

import json
import re
from collections.abc import Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from site_builder.project.remarks import Concern
from site_builder.results.basis import NOTHING, Advice, Basis, Cause, Doubt
from site_builder.results.column import CellState, Column, Mask, firsts
from site_builder.results.suspect_rows import SuspectRow, is_summary_label, without_numbers
from site_builder.results.table import Store, Table
from site_builder.results.values import source_of

_DIGIT = re.compile(r"\d")
_FEWEST_NUMBERED = 3
_MOST_NAMED = 20  # labels in one message
_MAY_SUM_UP = "may sum up the others"

_found: WeakKeyDictionary[Store, list[SuspectRow]] = WeakKeyDictionary()


def summary_doubt(table: Table) -> Basis:
    """A doubt for a count or an estimate over these rows, if one may be no observation."""
    rows = table.rows
    present: dict[tuple[str, str | None], SuspectRow] = {}
    for suspect in _suspects(rows):
        if len(present) < _MOST_NAMED and _misleads(suspect, rows):
            present.setdefault((suspect.column, suspect.label), suspect)
    if not present:
        return NOTHING
    why = _explain(list(present.values()), rows)
    return Basis.of(Doubt(Cause.ROWS, why, mild=True), Advice(Concern.DOUBTFUL_ROWS, f"{why}."))


def _suspects(table: Table) -> list[SuspectRow]:
    """The suspect rows of a table's whole store, less those that the author has confirmed."""
    store = table.store
    if store not in _found:
        inherited = (suspect for source in store.sources for suspect in _suspects(source.rows))
        suspects = dict.fromkeys([*store.suspects(), *inherited, *_by_labels(store)])
        confirmed = {label for source in store.sources for label in source.confirmed}
        _found[store] = [suspect for suspect in suspects if suspect.label not in confirmed]
    return [suspect for suspect in _found[store] if suspect.label not in table.confirmed]


def _by_labels(store: Store) -> Iterator[SuspectRow]:
    """The rows that their labels put in doubt. A filter that made the store adds none."""
    if store.size < 3 or len(store.sources) == 1:
        return
    for name in store.names:
        if (column := store.column(name)) is None:
            continue
        if column.array.dtype == object:
            for word in _words_among_numbered(column):
                yield SuspectRow(name, word, f"is not numbered as the rest are, and {_MAY_SUM_UP}")
        if not store.sources:  # Otherwise each source has its own last row.
            yield from (SuspectRow(name, word, _MAY_SUM_UP) for word in _last_summaries(column))
    if not store.sources and _ends_without_a_label(store):
        yield SuspectRow(store.names[0], None, _MAY_SUM_UP)


def _words_among_numbered(column: Column) -> list[str]:
    """The words among labels that are whole numbers, or that differ only in their numbers.

    They must be fewer than those labels, unless one of them is on the list of summaries.
    """
    heads = np.array(firsts(column.codes))
    labels = column.array[heads[column.states[heads] == CellState.SOUND]].tolist()
    # Beside bare numbers any text is a word, as "25%" and "mean (n=5)" are.
    has_numbers = sum(_series_of(label) == "0" for label in labels) >= _FEWEST_NUMBERED
    words, series = [], []
    for label in labels:
        if _is_word(label, among_numbers=has_numbers):
            words.append(label)
        else:
            series.append(_series_of(label))
    if len(series) < _FEWEST_NUMBERED or len(set(series)) > 1 or None in series:
        return []
    return words if len(words) < len(series) or any(map(is_summary_label, words)) else []


def _is_word(label: Any, *, among_numbers: bool) -> bool:
    if not isinstance(label, str):
        return False
    return _series_of(label) != "0" if among_numbers else not _DIGIT.search(label)


def _series_of(label: Any) -> str | None:
    """What a numbered label shares with the others of its series, or None for a measurement."""
    if isinstance(label, str):
        return without_numbers(label)
    is_whole = type(label) in (int, float) and label % 1 == 0
    return "0" if is_whole else None


def _last_summaries(column: Column) -> list[str]:
    """The labels of the last rows, as far up as they are on the list of summaries."""
    labels: dict[str, None] = {}
    for label in column.array[::-1]:
        if not (isinstance(label, str) and (label in labels or is_summary_label(label))):
            return list(reversed(labels))
        labels[label] = None
    return []  # Every row has such a label, so there are none to sum up.


def _ends_without_a_label(store: Store) -> bool:
    """Whether the last row has values, and is the only one whose first cell is blank."""
    columns = [column for name in store.names if (column := store.column(name)) is not None]
    if not any(column.states[-1] == CellState.SOUND for column in columns[1:]):
        return False
    first = columns[0]
    if first.states[-1] != CellState.DOUBTED or first.states[:-1].any():
        return False
    return not (first.is_numeric and (first.array[:-1] % 1).any())  # Fractions are measurements.


def _rows_labelled(rows: Table, name: str, label: str | None) -> Mask:
    column = rows.column(name)
    if label is None:
        return np.asarray(column.states == CellState.DOUBTED)
    if column.array.dtype != object:
        return np.zeros(len(rows), bool)
    return np.asarray(column.array == label)


def _misleads(suspect: SuspectRow, rows: Table) -> bool:
    """Whether it is among these rows, together with the rows that it may sum up or copy."""
    if not rows.has(suspect.column):
        return False
    marked = _rows_labelled(rows, suspect.column, suspect.label)
    if not marked.any() or marked.all():
        return False
    twins = (_rows_labelled(rows, suspect.column, twin).any() for twin in suspect.twins)
    return not suspect.twins or any(twins)


def _explain(suspects: list[SuspectRow], rows: Table) -> str:
    """Name the first suspect row, and give the two lines that settle all those of its column."""
    name, label, reason, _ = suspects[0]
    position = int(_rows_labelled(rows, name, label).argmax())
    source = source_of(rows.column(name)[position]) or source_of(rows.row(position))
    place = f" ({source})" if source else ""
    if label is None:
        return f"the last row{place} has no {name}, and {reason}. Label it, or remove it"
    labels = [
        str(each.label) for each in suspects if each.column == name and each.label is not None
    ]
    cell = f"row.{name}" if name.isidentifier() else f"row[{name!r}]"
    condition = f"{cell} != {labels[0]!r}" if len(labels) == 1 else f"{cell} not in {labels!r}"
    including = labels[0] if len(labels) == 1 else labels
    return (
        f"the row '{label}'{place} {reason}. Leave it out with where({_typed(condition)}), "
        f"or count it with rows(including={_typed(including)})"
    )


def _typed(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
