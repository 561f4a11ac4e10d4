"""Telling whether two estimates rest on some of the same observations."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from site_builder.expressions.labels import derived_from
from site_builder.expressions.pairing import Keys
from site_builder.results.table import Table


class Trials(NamedTuple):
    """The number of trials that a count is out of. Two counts out of one number may share them."""

    quantity: Hashable  # as `quantity_of` gives it
    files: frozenset[str]


Observed = Table | Trials | None  # an estimate's rows or its trials, if they are known


def may_overlap(first: Observed, second: Observed) -> bool:
    """Whether two estimates may have an observation in common."""
    if not (isinstance(first, Table) and isinstance(second, Table)):
        return isinstance(first, Trials) and isinstance(second, Trials) and first == second
    if first.store is second.store:
        return bool(np.isin(first.positions, second.positions).any())
    if not (first and second and first.basis.files & second.basis.files):
        return False
    # `derive` and its like make a new table of the same rows, which only their cells can show.
    stored = [
        name
        for name in first.store.names
        if name in second.store.names
        and derived_from(first, name) is None
        and derived_from(second, name) is None
    ]
    return bool(stored) and bool((Keys.of(first, second, stored).partners >= 0).any())
