"""Telling which side of an estimate a pick among candidates may have flattered."""

from site_builder.expressions.noise import tied
from site_builder.results.basis import Basis, Cell, Pick


def flatters(pick: Pick, value: float, basis: Basis) -> tuple[bool, bool]:
    """Whether a pick may have made an estimate with this value and basis too high, and too low."""
    is_highest, is_lowest = (
        winner is not None and bool(tied(winner, value)) for winner in (pick.highest, pick.lowest)
    )
    if is_highest or is_lowest:
        return is_highest, is_lowest
    cells = (cell for cell in basis.each(Cell) if not cell.selects)
    is_involved = pick.is_noisy or any(cell.value in (pick.highest, pick.lowest) for cell in cells)
    return is_involved, is_involved
