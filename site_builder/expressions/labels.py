"""What a column's name says of its labels, and which columns it was made from."""

import re
from functools import cache

from site_builder.project.listed_names import GROUPINGS
from site_builder.results.basis import Named
from site_builder.results.table import Name, Table

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


@cache
def listed_words(name: str) -> frozenset[str]:
    """The words of a column's name that are in `GROUPINGS`, as "seed" is in "randomSeeds"."""
    words = {word.lower().removesuffix("s") for word in _WORD.findall(name.rpartition(".")[2])}
    return frozenset(words.intersection(GROUPINGS))


def derived_from(rows: Table, name: Name) -> set[str] | None:
    """The columns that `derive` or `summarise` read to make this one, or None if it is stored."""
    if name is None or (column := rows.store.column(name)) is None:
        return None
    steps = column.shared.each(Named)
    if not any(step.name == name for step in steps):
        return None
    lookups = re.findall(
        r"""row(?:\.(\w+)|\[["'](.*?)["']\])""", " ".join(s.expression for s in steps)
    )
    return {attribute or key for attribute, key in lookups}
