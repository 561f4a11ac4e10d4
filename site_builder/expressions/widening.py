"""Two facts about why an interval is wider than its rows alone would make it.

They travel in a value's `Basis`, so no `let`, filter or macro can part an estimate from them.
"""

from typing import Any, NamedTuple, TypeVar

from site_builder.expressions.noise import tied
from site_builder.results.basis import Basis, Cell


class Grouping(NamedTuple):
    """The fact that these columns' groups of rows widened an interval, though nobody named them."""

    columns: tuple[str, ...]  # several if they were crossed, from the one that matters most
    takes_strata: bool  # The estimator has that option, and it was not given.
    is_folds: bool = False  # The rows were taken to be the scores of cross-validation.

    @property
    def advice(self) -> str:
        """A clause on what was assumed, and how to state otherwise."""
        names = " or ".join(f"`{name}`" for name in self.columns)
        assumed = f"rows with the same {names} may be alike"
        if self.is_folds:
            assumed = f"the rows of {names} share training data"
        advice = f"{assumed}. Name the independent units with `cluster=`"
        advice += ", or give `cluster=none` if they are the rows"
        if self.takes_strata:
            choices = " or ".join(f'`strata="{name}"`' for name in self.columns)
            advice += f". For a mean over a fixed suite, give {choices}"
        return advice


class Pick(NamedTuple):
    """The fact that a value was chosen by `max`, `min` or its place after `sort`.

    The best of many noisy estimates is partly the luckiest, so its interval is widened.
    """

    candidates: int
    lowest: float | None  # the winning number, if the lowest was asked for or may have been
    highest: float | None
    is_noisy: bool  # Estimates or summaries were ranked. Other numbers may be settings.
    column: str  # what was ranked

    def flatters(self, value: float, basis: Basis) -> tuple[bool, bool]:
        """Whether it may have made an estimate with this value and basis too high, and too low."""
        is_highest, is_lowest = (
            winner is not None and bool(tied(winner, value))
            for winner in (self.highest, self.lowest)
        )
        if is_highest or is_lowest:
            return is_highest, is_lowest
        cells = (cell for cell in basis.each(Cell) if not cell.selects)
        is_involved = self.is_noisy or any(
            cell.value in (self.highest, self.lowest) for cell in cells
        )
        return is_involved, is_involved


_Widening = TypeVar("_Widening", Grouping, Pick)


def noting(fact: Grouping | Pick) -> Basis:
    """A basis that holds one of these facts."""
    facts: list[Any] = [fact]
    return Basis(facts)


def noted(basis: Basis, kind: type[_Widening]) -> list[_Widening]:
    """The facts of one of these kinds, in an order that is the same on every run."""
    facts: frozenset[Any] = basis
    return sorted((fact for fact in facts if isinstance(fact, kind)), key=repr)
