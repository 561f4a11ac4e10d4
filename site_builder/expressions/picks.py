"""Recording which rows won a ranking, so that their estimates can allow for it."""

from collections.abc import Iterator

from site_builder.expressions.labels import derived_from
from site_builder.results.basis import NOTHING, Basis, Pick
from site_builder.results.column import Column
from site_builder.results.table import Name, Table, field
from site_builder.results.values import ESTIMATE_KEYS, is_estimate, is_gap, is_number


def pick_among(rows: Table, name: Name, lowest: int | None, highest: int | None) -> Basis:
    """The fact that the rows at these positions won a ranking by the column `name`."""
    if len(rows) < 2:
        return NOTHING
    ranked = next(_estimates_behind(rows, name), name)
    cells = rows.column(ranked)
    winners = [None if place is None else _number_at(cells, place) for place in (lowest, highest)]
    if winners == [None, None]:
        return NOTHING
    inputs = derived_from(rows, name)
    if ranked != name and inputs:  # It may rank them in the opposite order.
        numbers = [_number_at(cells, place) or 0 for place in range(len(cells))]
        winners = [end if end in winners else None for end in (min(numbers), max(numbers))]
    column = name if name is not None else getattr(rows.store, "name", None)
    is_summary = inputs == set()  # `summarise` made it from `group`, and read no `row`.
    is_noisy = is_estimate(cells[0]) or is_summary
    return Basis.of(Pick(len(rows), winners[0], winners[1], is_noisy, str(column)))


def _estimates_behind(rows: Table, name: Name) -> Iterator[Name]:
    """The columns of estimates of which `name` is a part, as "auc.low" is, or was derived from."""
    holder, _, part = str(name).rpartition(".")
    sources: list[Name] = [*sorted(derived_from(rows, name) or ())]
    if part in ESTIMATE_KEYS:
        sources.insert(0, holder or None)
    return (source for source in sources if is_estimate(field(rows.row(0), source)))


def _number_at(cells: Column, position: int) -> float | None:
    cell = cells[position]
    number = cell["value"] if is_estimate(cell) else cell
    return float(number) if is_number(number) and not is_gap(number) else None
