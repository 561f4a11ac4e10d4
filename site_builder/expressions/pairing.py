"""Matching the rows of two tables on their keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from site_builder.expressions.labels import listed_words
from site_builder.expressions.numerals import numbers_in
from site_builder.project.remarks import Concern
from site_builder.results.basis import NOTHING, Advice, Basis, Cause, doubt
from site_builder.results.column import (
    CellState,
    Column,
    Positions,
    codes_of,
    joint_codes,
    shared_codes,
)
from site_builder.results.table import Cells, Name, Table, field
from site_builder.results.values import is_estimate, is_list

_FEWEST_BEYOND_CHANCE = 10  # rows, whose outcomes would hardly be the same numbers on both sides


class Keys(NamedTuple):
    """The keys of two tables' rows as codes. The same key has the same code on both sides."""

    ours: Positions
    theirs: Positions

    @classmethod
    def of(cls, ours: Table, theirs: Table, names: Sequence[Name]) -> "Keys":
        """The keys that the columns `names` make together."""
        codes = joint_codes([shared_codes(ours.column(n), theirs.column(n)) for n in names])
        return cls(codes[: len(ours)], codes[len(ours) :])

    @classmethod
    def joint(cls, parts: Sequence["Keys"]) -> "Keys":
        """The keys that several make together."""
        codes, size = joint_codes([np.concatenate(part) for part in parts]), len(parts[0].ours)
        return cls(codes[:size], codes[size:])

    @property
    def partners(self) -> Positions:
        """For each of our rows, the position of theirs with its key, or -1."""
        place = np.full(len(self.ours) + len(self.theirs), -1)
        place[self.theirs] = np.arange(len(self.theirs))
        return place[self.ours]

    @property
    def swapped(self) -> "Keys":
        """The same keys, seen from the other table."""
        return Keys(self.theirs, self.ours)

    @property
    def are_unique(self) -> bool:
        """Whether neither side repeats a key."""
        return first_repeat(self.ours) is None and first_repeat(self.theirs) is None

    @property
    def agree(self) -> bool:
        """Whether both sides have the same keys equally often, in any order."""
        return np.array_equal(np.sort(self.ours), np.sort(self.theirs))

    @property
    def identify_rows(self) -> bool:
        """Whether they tell each side's rows apart, and give most of the shorter side partners."""
        fewest = min(map(len, self))
        return self.are_unique and 2 * int((self.partners >= 0).sum()) > fewest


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
    return ", ".join(f"{name} = {rows.column(name)[position]!r}" for name in names)


def paired(first: Table, second: Table, on: Sequence[Name] | None = None) -> tuple[Table, Table]:
    """Two lists of values, the second in the order of its partners in the first.

    They are paired on the columns `on`, by position if it is empty, and if it is None in the one
    way that is possible. If a key is missing or a row has no partner, both come back empty and with
    a doubt. A repeated key, or a choice of pairings, raises `ValueError`.
    """
    partners, basis = None, first.if_empty | second.if_empty
    if first and second:
        if on is None:
            partners, basis = _pair(first, second)
        elif on:
            partners, basis = _pair_on(first.rows, second.rows, on)
        else:
            partners = _by_position(first, second)
    if partners is None:
        return first.take(np.arange(0), basis), second.take(np.arange(0), basis)
    return first, second.take(partners, basis)


def _pair_on(
    ours: Table, theirs: Table, names: Sequence[Name], keys: Keys | None = None
) -> tuple[Positions | None, Basis]:
    """The position in `theirs` of each of our rows' partners, and what the pairing rests on."""
    basis = Basis.joint(side.column(name).basis for side in (ours, theirs) for name in names)
    if basis.doubts:
        return None, basis.as_choice
    keys = keys or Keys.of(ours, theirs, names)
    for side, codes in zip((ours, theirs), keys, strict=True):
        if (position := first_repeat(codes)) is not None:
            fix = "Add a column to `on`, or `summarise` the rows first"
            raise ValueError(
                f"several rows on one side have {key_text(side, position, names)}. {fix}"
            )
    for side, partners in ((ours, keys.partners), (theirs, keys.swapped.partners)):
        if (partners < 0).any():
            key = key_text(side, int(partners.argmin()), names)
            why = f"the row with {key} has no partner. Run it, or leave it out with `where`"
            return None, basis.as_choice | doubt(Cause.ROWS, why)
    return keys.partners, basis.as_choice


def _pair(first: Table, second: Table) -> tuple[Positions | None, Basis]:
    """As `_pair_on`, where the author has named no key."""
    if not (isinstance(first.store, Cells) and isinstance(second.store, Cells)):
        return _by_position(first, second), NOTHING
    ours, theirs = first.rows, second.rows
    compared = {str(first.store.name).casefold(), str(second.store.name).casefold()}
    if ours.store is theirs.store:
        if Keys(ours.positions, theirs.positions).agree:
            return _same_rows(ours, theirs), NOTHING
        if len(compared) == 1 and np.isin(ours.positions, theirs.positions).any():
            return _by_position(first, second), NOTHING  # a column against itself, some steps later
    columns = dict(_shared_columns(ours, theirs, compared))
    if not (options := _possible_keys(columns)):
        if any(key.agree and not np.array_equal(*key) for key in columns.values()):
            raise ValueError("these rows are in different orders, and no key pairs them. Give `on`")
        if set(getattr(ours.row(0), "unlisted", ())) - set(ours.store.names):
            raise ValueError('only their settings can pair these runs. Give, say, on="config.seed"')
        advice = "these rows were paired by position, as they have no key. `on` names one."
        return _by_position(first, second), Basis.of(Advice(Concern.DOUBTFUL_ROWS, advice))
    partners = np.array([keys.partners for keys in options.values()])
    if ((partners >= 0) & (partners != partners.max(axis=0))).any():
        choices = " or ".join(map(_as_argument, options))
        raise ValueError(f"these rows can be paired in more than one way. Give {choices}")
    # They agree wherever both find a partner. The one that finds fewest shows what is missing.
    names = list(options)[int((partners >= 0).sum(axis=1).argmin())]
    if len(options) == 1 and _may_be_outcome(ours, names, options[names]):
        fix = f"Give {_as_argument(names)}, or on=[] for their position"
        raise ValueError(f"these rows can be paired by position or on `{names[0]}`. {fix}")
    found, basis = _pair_on(ours, theirs, names, options[names])
    if found is not None and (np.diff(found) < 0).any():
        advice = (
            f"these rows were paired on their one key. Give {_as_argument(names)} to confirm it."
        )
        basis = basis.plus(Advice(Concern.DOUBTFUL_ROWS, advice))
    return found, basis


def _may_be_outcome(ours: Table, names: tuple[str, ...], keys: Keys) -> bool:
    """Whether a key that reorders the rows may be an outcome, such as the best epoch.

    A few numbers can be the same on both sides by chance. Only a listed name tells seeds from them.
    """
    partners = keys.partners
    is_in_place = (partners < 0) | (partners == np.arange(len(partners)))
    if len(names) > 1 or len(keys.ours) != len(keys.theirs) or is_in_place.all():
        return False
    is_few = len(ours) < _FEWEST_BEYOND_CHANCE
    return is_few and ours.column(names[0]).is_numeric and not listed_words(names[0])


def _possible_keys(columns: dict[str, Keys]) -> dict[tuple[str, ...], Keys]:
    """Each column that identifies the rows, and the columns that do so only together."""
    options: dict[tuple[str, ...], Keys] = {
        (name,): keys for name, keys in columns.items() if keys.identify_rows
    }
    repeating = {name: keys for name, keys in columns.items() if not keys.are_unique}
    combinations = [tuple(name for name, keys in repeating.items() if keys.agree)]
    if not options:  # A row may be missing from a grid, which then still has all its labels.
        combinations.append(
            tuple(n for n, keys in repeating.items() if not np.setxor1d(*keys).size)
        )
    for names in filter(None, combinations):
        if (joint := Keys.joint([repeating[name] for name in names])).identify_rows:
            return options | {names: joint}
    return options


def _shared_columns(ours: Table, theirs: Table, compared: set[str]) -> Iterator[tuple[str, Keys]]:
    """The columns of both tables that tell some rows apart, other than those that are compared."""
    for name in _fields(ours):
        if name.casefold() in compared or not theirs.has(name):
            continue
        if _may_be_key(ours.column(name)) and _may_be_key(theirs.column(name)):
            keys = Keys.of(ours, theirs, [name])
            if name == "key" and (keys.partners < 0).all():
                keys = _by_number(ours, theirs) or keys
            if any(np.ptp(side) for side in keys):
                yield name, keys


def _fields(rows: Table) -> list[str]:
    """The columns, with those of nested objects, such as `config.seed`.

    A run's settings and weights are not opened, since a file that a page reads is published.
    """
    row, names = rows.row(0), rows.store.names
    inner = {name: cell for name in names if isinstance(cell := field(row, name), Mapping)}
    nested = [
        f"{name}.{key}" for name, cell in inner.items() if not is_estimate(cell) for key in cell
    ]
    return [name for name in names if name not in inner] + nested


def _by_number(ours: Table, theirs: Table) -> Keys | None:
    """Keys from the numbers in the rows' names, for files such as ours_3 and base_3."""
    sides = []
    for rows in (ours, theirs):
        column = rows.column("key")
        if (numbers := numbers_in(list(map(str, column.distinct)))) is None:
            return None
        sides.append(np.array(numbers, float)[column.codes])
    codes = codes_of(np.concatenate(sides))
    return Keys(codes[: len(ours)], codes[len(ours) :])


def _same_rows(ours: Table, theirs: Table) -> Positions:
    partners = np.empty(len(ours), np.intp)
    ours_in_order, theirs_in_order = (
        np.argsort(t.positions, kind="stable") for t in (ours, theirs)
    )
    partners[ours_in_order] = theirs_in_order
    return partners


def _by_position(first: Table, second: Table) -> Positions:
    if len(first) != len(second):
        sizes = f"{len(first)} values cannot be paired with {len(second)}"
        fix = "Name their key with `on`, or for independent samples use `difference` without it"
        raise ValueError(f"{sizes}. {fix}")
    return np.arange(len(first))


def _as_argument(names: tuple[str, ...]) -> str:
    quoted = ", ".join(f'"{name}"' for name in names)
    return f"on={quoted}" if len(names) == 1 else f"on=[{quoted}]"


def _may_be_key(column: Column) -> bool:
    return not (column.states > CellState.SOUND).all() and column.array.dtype != bool
