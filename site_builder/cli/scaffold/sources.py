"""The tables and numbers in a project's results, and what each column seems to be for."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from keyword import iskeyword
from typing import Any

import numpy as np

from site_builder.errors import ClaimbookError
from site_builder.expressions.numerals import numbers_in
from site_builder.results.column import Column, joint_codes
from site_builder.results.folder import Folder, NotRun
from site_builder.results.shapes import as_table
from site_builder.results.table import Table
from site_builder.results.values import is_estimate, is_list, is_number, plain

_MOST_SOURCES = 200
_MOST_ENTRIES = 50  # of one folder or object
_MOST_COLUMNS = 60
_MOST_LEVELS = 30
_MOST_FILES = 5000  # in a folder of runs
_MOST_DEPTH = 5

Evaluate = Callable[[str], Any]  # gives an expression's value


def _named(words: str) -> re.Pattern[str]:
    return re.compile(rf"(^|[\W_])({words})s?($|[\W_])", re.IGNORECASE)


_UNIT = _named("seed|fold|rep|repeat|replicate|replication|trial|run|random_state")
_METHOD = _named("method|model|algo|algorithm|optimi[sz]er|variant|arm|estimator|agent|treatment")
_SIZE = _named("n|size|sample|param|parameter|width|depth|dim|dimension|budget|shot|token|k")
_TIME = _named("epoch|step|iter|iteration|round|episode")
_IDENTIFIER = re.compile(r"(.*[\W_])?(id|idx|index)|unnamed: 0|timestamp|", re.IGNORECASE)
_SETTING = _named("lr|learning_rate|config|args|params|alpha|lambda|batch_size|dropout|decay")
SCORE = _named(
    "acc|accuracy|auc|auroc|f1|score|loss|err|error|[rn]?mse|mae|reward|return|ppl|perplexity"
    "|bleu|precision|recall|power|coverage|regret|time|second|latency|runtime|top1"
)


@dataclass
class Rows:
    """A table. Each dict maps a column to its values, in order of appearance."""

    expression: str
    has_repeats: bool = False  # Several rows share all their factors.
    measures: list[str] = field(default_factory=list)  # outcomes, likeliest first
    units: list[str] = field(default_factory=list)  # seeds and folds
    labels: dict[str, list[Any]] = field(default_factory=dict)  # text; a method's column first
    sizes: dict[str, list[Any]] = field(default_factory=dict)  # of a sample or a model
    times: dict[str, list[Any]] = field(default_factory=dict)  # epochs and steps
    settings: dict[str, list[Any]] = field(default_factory=dict)  # other numbers that were chosen

    @property
    def factors(self) -> dict[str, list[Any]]:
        """Every column that was varied on purpose."""
        return self.labels | self.sizes | self.times | self.settings


@dataclass
class Number:
    """A stored number or estimate, or a list of numbers."""

    expression: str
    is_list: bool = False


def is_name(text: str) -> bool:
    """Whether it can stand in an expression without quotes."""
    return text.isidentifier() and text.isascii() and not iskeyword(text)


def quoted(value: Any) -> str:
    """A literal for an expression, which can end no comment and no plain value of YAML."""
    if not isinstance(value, str):
        return str(value).lower()
    unsafe = r"""["'\\#{}\x00-\x1f\x7f-\xa0\u2028\u2029\ufeff]|:(?=\s)"""
    return '"' + re.sub(unsafe, lambda match: f"\\u{ord(match[0]):04x}", value) + '"'


def find_sources(evaluate: Evaluate) -> list[Rows | Number]:
    """What can be read of them, up to a limit. A broken file is passed over."""
    found = list(islice(_sources("results", evaluate("results"), 0, evaluate), 10 * _MOST_SOURCES))
    return sorted(found, key=lambda source: isinstance(source, Number))[:_MOST_SOURCES]


def _sources(
    expression: str, value: Any, depth: int, evaluate: Evaluate
) -> Iterator[Rows | Number]:
    with suppress(ClaimbookError, NotRun, ValueError, TypeError):
        if is_estimate(value) or is_number(value):
            yield Number(expression)
        elif is_list(value) and value and is_number(value[0]):
            yield Number(expression, is_list=True)
        elif _is_table(value) and (rows := _profile(expression, as_table(value))).measures:
            split = _split_keys(rows)
            yield _profile(split, evaluate(split)) if split else rows
        elif isinstance(value, Mapping) and depth < _MOST_DEPTH:
            for key in islice(map(str, value), _MOST_ENTRIES):
                step = f".{key}" if is_name(key) else f"[{quoted(key)}]"
                with suppress(ClaimbookError, NotRun, ValueError):
                    yield from _sources(expression + step, value[key], depth + 1, evaluate)


def _is_table(value: Any) -> bool:
    """Whether it is a list of rows, or has several entries that are all of one shape."""
    if not isinstance(value, Mapping):
        return is_list(value) and bool(value) and isinstance(value[0], Mapping)
    with suppress(ClaimbookError, NotRun, ValueError):
        shapes = [_shape(value[key]) for key in islice(value, _MOST_ENTRIES)]
        is_nested = all(isinstance(shape, frozenset) for shape in shapes)
        is_arrays = all(isinstance(shape, int) for shape in shapes)
        fits = is_nested or is_arrays != isinstance(value, Folder)
        return len(shapes) > 1 and None not in shapes and len(set(shapes)) == 1 and fits
    return False


def _shape(value: Any) -> object:
    """An object's keys, a table's columns, a plain list's length, or None."""
    if isinstance(value, Mapping):
        return None if is_estimate(value) else frozenset(map(str, value))
    if is_list(value) and value:
        return tuple(map(str, value[0])) if isinstance(value[0], Mapping) else len(value)
    return None


def _split_keys(rows: Rows) -> str:
    """The rows with a method and a seed from names such as `adam_3`, or "" for other names."""
    matches = [re.fullmatch(r".+([-_])[a-z]*\d+", str(key)) for key in rows.labels.get("key", ())]
    if len(marks := {match and match[1] for match in matches}) != 1 or None in marks:
        return ""
    part = f"row.key.rsplit('{marks.pop()}', 1)"
    return f'{rows.expression} | derive(method="{part}[0]", seed="{part}[1]")'


def _profile(expression: str, table: Table) -> Rows:
    rows = Rows(expression)
    for name in islice(_leaves(table.row(0), ""), _MOST_COLUMNS):
        column = table.column(name)
        if is_estimate(column[0]):
            rows.measures.append(name)
        elif (count := int(column.codes.max()) + 1) > 1 or len(table) == 1:
            _classify(rows, name, column, count)
    rows.measures.sort(key=lambda name: (not SCORE.search(name), "train" in name.lower()))
    order = sorted(rows.labels, key=lambda name: not _METHOD.search(name))
    rows.labels = {name: rows.labels[name] for name in order}
    if "key" in rows.labels and _is_implied(table, [*rows.units, *rows.factors]):
        del rows.labels["key"]  # A run's file name repeats what its columns say.
    elif (names := rows.labels.get("key")) and numbers_in(names):
        rows.units.append("key")  # as in seed_0, seed_1
        del rows.labels["key"]
    codes = [table.column(name).codes for name in rows.factors]
    rows.has_repeats = len(table) > (joint_codes(codes).max() + 1 if codes else 1)
    return rows


def _is_implied(table: Table, names: list[str]) -> bool:
    """Whether the other columns among these tell each row's `key`."""
    codes = [table.column(name).codes for name in names if name != "key"]
    with_key = joint_codes([*codes, table.column("key").codes])
    return bool(codes) and with_key.max() == joint_codes(codes).max()


def _classify(rows: Rows, name: str, column: Column, count: int) -> None:
    repeats = 2 * count <= len(column)
    is_score = column.is_numeric and bool(SCORE.search(name))
    if _UNIT.search(name) and not is_score and (repeats or column.array.dtype.kind != "f"):
        rows.units.append(name)
        return
    is_time = column.is_numeric and _TIME.search(name) and repeats
    few = count <= _MOST_LEVELS or (name == "key" and count <= _MOST_FILES)
    levels = [plain(cell) for cell in column.distinct] if few else []
    levels = [level for level in levels if isinstance(level, str | int) or is_number(level)]
    levels = [level for level in levels if level == level]  # no NaN
    if _IDENTIFIER.fullmatch(name):
        return
    if not column.is_numeric:
        if len(levels) > 1:
            rows.labels[name] = levels
    elif is_score:
        rows.measures.append(name)
    elif is_time or name.lower() in ("epoch", "step", "iteration"):
        rows.times[name] = [plain(column[int(np.nan_to_num(column.array, nan=-np.inf).argmax())])]
    elif _SIZE.search(name) and few and count > 2 and "batch" not in name.lower():
        rows.sizes[name] = levels
    elif few and repeats and (count > 2 or _SETTING.search(name) or _SIZE.search(name)):
        rows.settings[name] = levels
    elif not _SETTING.search(name):
        rows.measures.append(name)


def _leaves(row: Any, prefix: str) -> Iterator[str]:
    """A row's fields, with dots into its objects, as in `metrics.auc`."""
    for key in (*row, *(name for name in getattr(row, "unlisted", ()) if name not in row)):
        with suppress(ClaimbookError, ValueError, KeyError):
            cell = row[key]
            if isinstance(cell, Mapping) and not is_estimate(cell):
                if prefix.count(".") < 2:
                    yield from _leaves(cell, f"{prefix}{key}.")
            elif not is_list(cell):
                yield f"{prefix}{key}"
