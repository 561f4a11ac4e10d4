"""Many intervals on one axis, each beside its label."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from site_builder.logbook.checks.comparison import Requirement
from site_builder.publish.pages.interval_plot import band, extent, position
from site_builder.publish.pages.scales import round_numbers, round_steps
from site_builder.templating.markup import Shown, escape, to_markdown

MOST_ROWS = 30
_MOST_TICKS = 4


class ForestLine(NamedTuple):
    """One row of a forest plot."""

    label: str
    tone: str  # a verdict or an outcome, which chooses the colour
    value: float | None = None  # None if there is nothing to draw
    span: tuple[float, float] | None = None
    requirement: Requirement | None = None


def forest(lines: Sequence[ForestLine], tick: Callable[[float], str], description: str) -> Shown:
    """The labels and the drawing share a grid of equal rows, so labels may wrap on a phone."""
    scale = extent((line.span, line.requirement) for line in lines)
    x, height = position(scale), 100 / len(lines)
    shapes, row = [], 0
    for requirement, run in groupby(line.requirement for line in lines):
        count = len(list(run))
        shapes += band(requirement, x, row * height, (row + count) * height) if requirement else []
        row += count
    for row, line in enumerate(lines):
        if line.value is not None and line.span:
            y, (low, high) = f"{(row + 0.5) * height:.2f}%", map(x, line.span)
            shapes.append(
                f'<g class="cb-{line.tone}"><line x1="{low}%" x2="{high}%" y1="{y}" y2="{y}"/>'
                f'<circle cx="{x(line.value)}%" cy="{y}" r="3.5"/></g>'
            )
    shapes += (
        f'<line class="cb-tick" x1="{x(at)}%" x2="{x(at)}%" y1="0" y2="100%"/>'
        f'<text x="{x(at)}%" y="100%" dy="1.2em">{escape(tick(at))}</text>'
        for at in ticks(*scale)
    )
    names = "".join(f"<span>{to_markdown(line.label)}</span> " for line in lines)
    drawing = f'<svg role="img" aria-label="{escape(description)}">{"".join(shapes)}</svg>'
    return Shown(description, f"{names}{drawing}")


def ticks(low: float, high: float) -> list[float]:
    """Up to four round numbers in the range, or its one point."""
    if math.isclose(low, high, rel_tol=1e-11, abs_tol=1e-300):
        return [low]
    # Fifteen digits drop binary noise, which could push an end past a round number.
    start, end = Decimal(f"{low:.15g}"), Decimal(f"{high:.15g}")
    choices = (round_numbers(start, end, step) for step in round_steps(end - start, quarters=True))
    fitting = next(values for values in choices if len(values) <= _MOST_TICKS)
    return [min(max(float(value), low), high) for value in fitting]
