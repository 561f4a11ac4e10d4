"""The option `per`, which gives an estimate for each group of rows."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from site_builder.expressions.numerals import group_order_doubt
from site_builder.expressions.ordering import sort_keys
from site_builder.expressions.pairing import column_names
from site_builder.expressions.spellings import split_categories
from site_builder.results.basis import Basis
from site_builder.results.column import Column, firsts, joint_codes
from site_builder.results.table import Columnar, Table

MAX_GROUPS = 100_000


def per_group(estimate: Callable[..., Any], tables: Sequence[Table], per: Any, name: str) -> Any:
    """`estimate(*tables)`, or given `per`, a row for each group with that in the column `name`.

    The tables have a row each for every observation, and the first has the columns `per`.
    """
    if per is None:
        return estimate(*tables)
    names, rows = column_names(per, "per"), tables[0].rows
    if name in names:
        raise ValueError(f"'{name}' is what is estimated, so it cannot be in `per`")
    keys = [rows.column(each) for each in names]
    codes = joint_codes([key.codes for key in keys])
    heads = np.array(firsts(codes), np.intp)
    if len(heads) > MAX_GROUPS:
        raise ValueError(f"there are {len(heads):,} groups, over the limit of {MAX_GROUPS:,}")
    members = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    ranks = list(zip(*(sort_keys(key.take(heads))[0] for key in keys), strict=True))
    order = sorted(range(len(heads)), key=ranks.__getitem__)
    columns = {str(each): key.take(heads[order]) for each, key in zip(names, keys, strict=True)}
    columns[name] = Column.of_cells(
        [estimate(*(table.take(members[group]) for table in tables)) for group in order]
    )
    basis = Basis.joint(table.basis for table in tables) | rows.if_empty
    basis |= Basis.joint(key.basis.as_choice | split_categories(key) for key in keys)
    store = Columnar(len(order), {each: partial(columns.__getitem__, each) for each in columns})
    store.sources = [rows]
    return Table(store, basis).having(if_ordered=group_order_doubt(keys[0].take(heads)))
