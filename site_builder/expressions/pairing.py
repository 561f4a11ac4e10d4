"""Matching the rows of two tables on their keys."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from site_builder.expressions.numerals import numbers_in
from site_builder.project.remarks import Concern
from site_builder.results.basis import NOTHING, Advice, Basis, Cause, doubt
from site_builder.results.column import CellState, Column, Positions, firsts, joint_codes
from site_builder.results.table import Cells, Name, Table, field
from site_builder.results.values import is_list, numeral, plain

_UNIT = re.compile(
    r"(^|[\W_])(seed|fold|split|rep|repeat|replicate|replication|trial|patient|subject|case|sample"
    r"|dataset|task|key|random_state)s?($|[\W_])",
    re.IGNORECASE,
)
# A row's number, or an outcome of its run, which may match another's by chance.
_NO_KEY = re.compile(
    r"index|unnamed: 0|rank|(.*[\W_])?(best|final|stopped|elapsed|duration)([\W_].*)?",
    re.IGNORECASE,
)
# Either a setting or an outcome. It is a key only if both sides have the same values.
_MEASURE = re.compile(r"secs?$|seconds|time|loss|acc|error|score|size", re.IGNORECASE)
_MOST_TRIED = 100


class Keys(NamedTuple):
    """The keys of two tables' rows as codes. The same key has the same code on both sides."""

    ours: Positions
    theirs: Positions

    @classmethod
    def of(cls, ours: Table, theirs: Table, names: Sequence[Name]) -> "Keys":
        """The keys that the columns `names` make together."""
        codes = joint_codes([_shared_codes(ours.column(n), theirs.column(n)) for n in names])
        return cls(codes[: len(ours)], codes[len(ours) :])

    @property
    def partners(self) -> Positions:
        """For each of our rows, the position of theirs with its key, or -1."""
        place = np.full(len(self.ours) + len(self.theirs), -1)
        place[self.theirs] = np.arange(len(self.theirs))
        return place[self.ours]

    @property
    def are_unique(self) -> bool:
        """Whether neither side repeats a key."""
        return first_repeat(self.ours) is None and first_repeat(self.theirs) is None

    @property
    def agree(self) -> bool:
        """Whether both sides have the same keys equally often, in any order."""
        return np.array_equal(np.sort(self.ours), np.sort(self.theirs))


def column_names(given: Any, argument: str) -> list[Name]:
    """A filter's `argument`, such as `on`, as a list of names. It may be given as one name."""
    names = list(given) if is_list(given) else [given]
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(f'`{argument}` takes a column\'s name, or a list such as ["model", "seed"]')
    return [str(name) for name in names]


def first_repeat(codes: Positions) -> int | None:
    """The position of the first code that occurs more than once, or None."""
    repeated = np.bincount(codes)[codes] > 1
    return int(repeated.argmax()) if repeated.any() else None


def key_text(rows: Table, position: int, names: Sequence[Name]) -> str:
    """One row's key for a message, such as `model = 'GB', seed = 3`."""
    return ", ".join(f"{name} = {plain(rows.column(name)[position])!r}" for name in names)


def pair_on(ours: Table, theirs: Table, names: Sequence[Name]) -> tuple[Positions | None, Basis]:
    """Pair two tables' rows on the columns `names`.

    It gives the position in `theirs` of each of our rows' partners, and what the pairing rests on.
    If a key is missing or a row has no partner, it gives None and a doubt. A repeated key raises
    `ValueError`.
    """
    basis = Basis.joint(side.column(name).basis for side in (ours, theirs) for name in names)
    keys = Keys.of(ours, theirs, names)
    if basis.doubts:
        return None, basis.as_choice
    for side, codes in zip((ours, theirs), keys, strict=True):
        if (position := first_repeat(codes)) is not None:
            fix = "Add a column to `on`, or `summarise` the rows first"
            raise ValueError(
                f"several rows on one side have {key_text(side, position, names)}. {fix}"
            )
    for side, partners in ((ours, keys.partners), (theirs, Keys(*keys[::-1]).partners)):
        if (partners < 0).any():
            key = key_text(side, int(partners.argmin()), names)
            why = f"the row with {key} has no partner. Run it, or leave it out with `where`"
            return None, basis.as_choice | doubt(Cause.ROWS, why)
    return keys.partners, basis.as_choice


def pair(first: Table, second: Table) -> tuple[Positions | None, Basis]:
    """Pair the cells of two columns on whatever key their rows share, or else by position.

    The result is as for `pair_on`. A key that had to be guessed adds a notice.
    """
    if not (isinstance(first.store, Cells) and isinstance(second.store, Cells)):
        return _by_position(first, second), NOTHING
    ours, theirs = first.rows, second.rows
    same_rows = Keys(ours.positions, theirs.positions)
    if ours.store is theirs.store and same_rows.agree:
        order = np.empty(len(ours), np.intp)
        order[np.argsort(ours.positions, kind="stable")] = np.argsort(
            theirs.positions, kind="stable"
        )
        return order, NOTHING
    compared = {str(first.store.name).casefold(), str(second.store.name).casefold()}
    if ours.store is theirs.store and len(compared) == 1 and np.isin(*same_rows).any():
        return _by_position(first, second), NOTHING  # a column against itself, some steps later
    keys = {
        name: Keys.of(ours, theirs, [name])
        for name in _fields(ours)
        if name.casefold() not in compared and not _NO_KEY.fullmatch(name) and theirs.has(name)
        if _may_be_key(ours.column(name)) and _may_be_key(theirs.column(name))
    }
    # A column that names each side, or is the same throughout, tells no rows apart.
    keys = {name: key for name, key in keys.items() if any(np.ptp(side) for side in key)}
    keys = {name: key for name, key in keys.items() if key.agree or not _MEASURE.search(name)}
    if "key" in keys and (keys["key"].partners < 0).all():  # files named ours_0 and base_0
        del keys["key"]
        numbered, others = _numbered(ours), _numbered(theirs)
        if not keys and any(row in others for row in numbered[:_MOST_TRIED]):
            return pair_on(Table.of(numbered), Table.of(others), ["number"])
    names = _key_among(ours, theirs, keys)
    if not names:
        advice = "`minus` paired these rows by position, as it found no key. `on` names one."
        return _by_position(first, second), Basis.of(Advice(Concern.DOUBTFUL_ROWS, advice))
    joint = Keys.of(ours, theirs, names)
    if np.array_equal(*joint):
        return np.arange(len(ours)), NOTHING
    partners, basis = pair_on(ours, theirs, names)
    if not any(map(_UNIT.search, names)):
        advice = f"`minus` paired these rows on {', '.join(names)}. Give `on` to confirm it."
        basis = basis.plus(Advice(Concern.DOUBTFUL_ROWS, advice))
    return partners, basis


def _fields(rows: Table) -> list[str]:
    """The columns, and the units inside nested objects, such as `config.seed`."""
    row = rows.row(0)
    names = [*rows.store.names, *getattr(row, "unlisted", ())]
    inner = {name: cell for name in names if isinstance(cell := field(row, name), Mapping)}
    nested = [f"{name}.{key}" for name, cell in inner.items() for key in cell if _UNIT.search(key)]
    return [name for name in rows.store.names if name not in inner] + nested


def _numbered(rows: Table) -> list[dict[str, float]]:
    """The numbers in the rows' names, if those differ in nothing else."""
    numbers = numbers_in(list(map(str, rows.column("key").array))) or []
    return [{"number": number if number % 1 else int(number)} for number in numbers]


def _key_among(ours: Table, theirs: Table, keys: dict[str, Keys]) -> list[str]:
    """Choose the columns to pair on. One named like `seed` goes before one that merely matches."""
    units = [name for name in keys if _UNIT.search(name)]
    overlapping = [name for name in units if (keys[name].partners >= 0).any()]
    if overlapping and Keys.of(ours, theirs, overlapping).are_unique:
        return overlapping
    matching = [name for name, key in keys.items() if key.agree]
    alone = [name for name in matching if keys[name].are_unique]
    if len({keys[name].partners.tobytes() for name in alone}) > 1:
        choices = " or ".join(f'on="{name}"' for name in alone)
        raise ValueError(f"these rows can be paired in more than one way. Give `minus` {choices}")
    if alone:
        return alone[:1]
    partial = [name for name, key in keys.items() if key.are_unique and (key.partners >= 0).any()]
    labels = [name for name in partial if ours.column(name).array.dtype == object]
    return list(dict.fromkeys([*overlapping, *matching])) or labels[:1] or units[:1] or partial[:1]


def _by_position(first: Table, second: Table) -> Positions:
    if len(first) != len(second):
        sizes = f"{len(first)} values cannot be paired with {len(second)}"
        raise ValueError(f"{sizes}. For independent samples use `difference` without `on`")
    return np.arange(len(first))


def _may_be_key(column: Column) -> bool:
    return not (column.states > CellState.SOUND).all() and column.array.dtype != bool


def _shared_codes(ours: Column, theirs: Column) -> Positions:
    """Codes for our cells and then theirs. The text "3" and the number 3 get the same."""
    import pandas as pd

    if ours.is_numeric and theirs.is_numeric:
        return pd.factorize(np.concatenate([ours.array, theirs.array]), use_na_sentinel=False)[0]
    known: dict[Any, int] = {}
    parts = []
    for column in (ours, theirs):
        labels = (_label(column.array[position]) for position in firsts(column.codes))
        codes = np.array([known.setdefault(label, len(known)) for label in labels], np.intp)
        parts.append(codes[column.codes])
    return np.concatenate(parts)


def _label(value: Any) -> Any:
    if isinstance(value, str):
        return value if (number := numeral(value)) is None else number
    return value if isinstance(value, int | float | np.generic) else repr(value)
