"""Computing once what does not depend on the row.

Whoever evaluates expressions for many rows puts a `Memo` among their variables. `rewriting` sends
each chain of filters that does not read `row` through `once`, which looks there first.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import jinja2
from jinja2.runtime import Context

from site_builder.results.shapes import as_table
from site_builder.results.stored import unshared
from site_builder.results.table import Name, Table

MEMO = "·memo"  # a variable that no author can name


@dataclass(frozen=True)
class Memo:
    """The values found so far, for evaluations whose variables differ only in `varying`."""

    varying: Collection[str]
    found: dict[Hashable, Any] = field(default_factory=dict)

    def table(self, data: Mapping[Any, Any], asked: tuple[Name, ...]) -> Table:
        """`as_table`, which for a folder reads every file. The entry keeps the `id` in use."""
        key = (id(data), asked)
        if key not in self.found:
            self.found[key] = data, as_table(data, asked)
        table: Table = self.found[key][1]
        return table.copy()


def for_many_rows(names: Mapping[str, Any]) -> dict[str, Any]:
    """The variables with a new memo, to share between evaluations that differ only in `row`."""
    return {**names, MEMO: Memo(["row"])}


@jinja2.pass_context
def once(context: Context, compute: Callable[[], Any], text: str, reads_group: bool) -> Any:
    """The value of the sub-expression `text`, from the memo if there is one."""
    memo = context.get(MEMO)
    if memo is None or (reads_group and "group" in memo.varying):
        return compute()
    if text not in memo.found:
        memo.found[text] = compute()
    return unshared(memo.found[text])
