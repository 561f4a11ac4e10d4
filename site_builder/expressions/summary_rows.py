"""Finding a row of means or totals, which must not count as one more observation.

A word like "Mean" among seeds or numbered runs is enough. Among other words it may name a method,
and a label may be blank or in any language. There the numbers must agree as well, and the less the
label says, the less likely that agreement must be to arise by chance.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from site_builder.expressions.numerals import numbers_in
from site_builder.project.remarks import Concern
from site_builder.results.basis import NOTHING, Advice, Basis, Cause, Doubt
from site_builder.results.column import CellState, Column, Mask, firsts
from site_builder.results.table import Store, Table
from site_builder.results.values import source_of

_STATISTIC = (
    r"(geo)?means?|averages?|avg|(grand |sub)?totals?|sum|median|std?(.?dev)?|sd|sem?|summary"
    r"|mittel(wert)?|durchschnitt|summe|gesamt|moyenne|promedio|m[eé]dia|totale|gemiddelde"
    r"|среднее|итого|平均值?|合[计計]"
)
_SUMMARY = re.compile(rf"\W*({_STATISTIC})\W*", re.IGNORECASE)
_MENTION = re.compile(rf"(^|[\W_])({_STATISTIC})($|[\W_])", re.IGNORECASE)  # as in "macro avg"
_POOLED = re.compile(r"overall|pooled|aggregated?|combined|best|worst|min|max", re.IGNORECASE)
_SETTING = re.compile(r"none|full|auto|default|inf|unlimited|off", re.IGNORECASE)
_MOST_LABELS, _MOST_ODD, _LONGEST = 20_000, 4, 40
_LIKELY, _UNLIKELY = 0.25, 0.001  # chances of agreement


class _Summary(NamedTuple):
    column: str
    rows: Mask
    is_sure: bool = True  # Otherwise it gets a notice only.


_found: WeakKeyDictionary[Store, list[_Summary]] = WeakKeyDictionary()


def summary_doubt(table: Table) -> Basis:
    """A doubt for a count or an estimate over these rows, if one of them sums up the others.

    A row that is only suspected of it gives a notice.
    """
    rows = table.rows
    if len(rows) < 3:
        return NOTHING
    if rows.store not in _found:
        whole = Table(rows.store)
        columns = {name: whole.column(name) for name in whole.store.names if whole.has(name)}
        found = [each for name in columns for each in _summaries(columns, name)]
        _found[rows.store] = sorted(found, key=lambda each: not each.is_sure)
    for name, marked, is_sure in _found[rows.store]:
        if (chosen := marked[rows.positions]).any() and not chosen.all():
            cell = rows.column(name)[int(chosen.argmax())]
            label = f"'{cell}'" if isinstance(cell, str) else f"without a {name}"
            source = source_of(cell) or source_of(rows.row(int(chosen.argmax())))
            row = f"the row {label}{f' ({source})' if source else ''}"
            test = f"""where("row.{name} != '{cell}'")"""
            fix = f"Leave it out with {test}" if isinstance(cell, str) else "Remove it"
            if not is_sure:
                return Basis.of(Advice(Concern.DOUBTFUL_ROWS, f"{row} counts as an observation."))
            why = f"{row} sums up the others. {fix}"
            advice = Advice(Concern.DOUBTFUL_ROWS, f"{why}.")
            return Basis.of(Doubt(Cause.ROWS, why, mild=True), advice)
    return NOTHING


def _summaries(columns: dict[str, Column], name: str) -> Iterator[_Summary]:
    column = columns[name]

    def agrees(marked: Mask, at_most: float, with_many: float = 0) -> bool:
        chance, others = _chance(columns, marked, name)
        return chance < (max(at_most, with_many) if others >= 3 else at_most)

    blank = column.states == CellState.DOUBTED
    if blank.any() and not blank[0] and _holds_labels(column) and agrees(blank, 0, _LIKELY):
        yield _Summary(name, blank)
    if column.array.dtype != object or column.codes.max() >= _MOST_LABELS:
        return
    labels = column.array[firsts(column.codes)].tolist()
    words = [label for label in labels if isinstance(label, str)]

    def marking(chosen: list[str]) -> Mask:
        return np.isin(column.codes, [labels.index(word) for word in chosen])

    odd, are_runs = _odd_ones(labels)
    exact = list(filter(_SUMMARY.fullmatch, words))
    mentions = [word for word in words if len(word) < _LONGEST and _MENTION.search(word)]
    pooled = list(filter(_POOLED.fullmatch, words))
    if set(odd) & {*exact, *(mentions + pooled) * are_runs}:
        yield _Summary(name, marking(odd))
    elif exact or mentions:
        marked = marking(exact or mentions)
        if agrees(marked, _LIKELY * bool(exact), 1 if exact else _LIKELY):
            yield _Summary(name, marked)
        elif marked[-1] and marked.sum() <= _MOST_ODD:
            yield _Summary(name, marked, is_sure=False)
    elif suspects := odd or pooled or [word for word in words if word.lower() == "all"]:
        if agrees(marked := marking(suspects), 0, _LIKELY):
            yield _Summary(name, marked)
    elif len(words) == len(column) > 4 and agrees(marked := marking(words[-1:]), _UNLIKELY):
        yield _Summary(name, marked)


def _odd_ones(labels: list[Any]) -> tuple[list[str], bool]:
    """The few words among numbered labels, and whether those count up as run1, run2 and run3 do."""
    spelt = [str(label) for label in labels if isinstance(label, str | int | float)]
    numbered = [text for text in spelt if re.search(r"\d", text)]
    words = [w for w in labels if isinstance(w, str) and not re.search(r"\d", w)]
    if len(numbered) < 2 or len(words) > _MOST_ODD or (numbers := numbers_in(numbered)) is None:
        return [], False
    are_runs = len(numbers) >= 3 and bool((np.diff(sorted(numbers)) == 1).all())
    return [word for word in words if not _SETTING.fullmatch(word)], are_runs


def _holds_labels(column: Column) -> bool:
    return not column.is_numeric or not (column.array[column.states == CellState.SOUND] % 1).any()


def _chance(columns: dict[str, Column], marked: Mask, label: str) -> tuple[float, int]:
    """How likely the first marked row is to come so near a statistic of its neighbours by chance.

    It also gives their number. The neighbours are the rows above it, or else those below. The
    chance is 1 if it is not near.
    """
    start = int((~marked).argmax())
    end = start + int(np.append(marked[start:], True).argmax())
    row = end if end < len(marked) else 0
    chance, spelt = 1.0, str(columns[label].array[row]).lower()
    for name, column in columns.items():
        if name != label and column.is_numeric and end - start >= 2:
            others, own = column.array[start:end].astype(float), float(column.array[row])
            others = others[np.isfinite(others)]
            is_counter = len(others) > 1 and (np.diff(others) == 1).all()
            if len(others) >= 2 and np.isfinite(own) and np.ptp(others) and not is_counter:
                chance *= _nearness(own, others, "median" in spelt)
    return chance, end - start


def _nearness(own: float, others: NDArray[np.float64], is_median: bool) -> float:
    statistics = [others.mean(), others.sum(), others.std(ddof=1), *[np.median(others)] * is_median]
    gap = min(abs(own - statistic) for statistic in statistics)
    if gap > max(0.51 * _last_digit(own), 1e-9 * abs(own)):
        return 1
    finest = min(map(_last_digit, [own, *others[:20].tolist()]))
    return float(min(max(2 * gap, finest) / np.ptp(others), 0.99))


def _last_digit(number: float) -> float:
    return 1.0 if number % 1 == 0 else 10.0 ** int(Decimal(repr(number)).as_tuple().exponent)
