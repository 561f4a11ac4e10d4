"""A measurement's interval, drawn against the accepted range."""

import math
from collections.abc import Callable, Iterable

from site_builder.logbook.checks.comparison import Requirement
from site_builder.logbook.checks.evaluated import EvaluatedCheck, Measurement
from site_builder.templating.markup import Shown

Range = tuple[float, float]
Position = Callable[[float], float]  # of a number, in percent of the width
_MARGIN = 8  # percent of the width, on each side


def axis(evaluated: EvaluatedCheck) -> Range:
    """One scale for all the rows of a check, so that they can be compared by eye."""
    return extent((row.span, row.requirement) for row in evaluated.measurements)


def interval_plot(row: Measurement, scale: Range | None = None) -> Shown:
    """A small SVG of a row's interval against its accepted range. Rows may share a `scale`."""
    if row.has_gap or row.requirement is None or row.span is None or row.value is None:
        return Shown("", "")
    x = position(scale or extent([(row.span, row.requirement)]))
    low, high = map(x, row.span)
    shapes = [
        *band(row.requirement, x, 0, 100),
        f'<line class="cb-span" x1="{low}%" x2="{high}%" y1="50%" y2="50%"/>',
        f'<circle cx="{x(row.value)}%" cy="50%" r="4"/>',
    ]
    outcome = row.requirement.compare(*row.span)
    side = {"holds": "inside", "fails": "outside"}.get(outcome, "across the edge of")
    label = f"The {'interval' if row.interval else 'value'} lies {side} the accepted range"
    svg = f'<svg class="cb-plot" role="img" aria-label="{label}">{"".join(shapes)}</svg>'
    return Shown(label, svg)


def extent(rows: Iterable[tuple[Range | None, Requirement | None]]) -> Range:
    """The range that holds every interval and every finite bound."""
    points = [
        point
        for span, requirement in rows
        if requirement and span
        for point in (*span, *requirement.bounds, *requirement.accepted)
        if math.isfinite(point)
    ]
    return min(points, default=0), max(points, default=0)


def position(scale: Range) -> Position:
    """A function from a number to its place across the drawing, in percent."""
    start, end = (limit / 2 for limit in scale)  # Halves, whose difference cannot overflow.

    def x(point: float) -> float:
        if math.isinf(point):
            return 0 if point < 0 else 100
        share = (point / 2 - start) / (end - start) if end > start else 0.5
        return round(_MARGIN + share * (100 - 2 * _MARGIN), 1)

    return x


def band(requirement: Requirement, x: Position, top: float, bottom: float) -> list[str]:
    """The accepted range is shaded, the bound a solid line, and a tolerance's edge a dashed one."""
    bounds, (left, right) = requirement.bounds, requirement.accepted
    edges = [edge for edge in (left, right) if math.isfinite(edge) and edge not in bounds]
    across = f'x="{x(left)}%" width="{x(right) - x(left):.1f}%"'
    return [
        f'<rect {across} y="{top:.4g}%" height="{bottom - top:.4g}%"/>',
        *(
            f'<line class="{kind}" x1="{x(at)}%" x2="{x(at)}%" y1="{top:.4g}%" y2="{bottom:.4g}%"/>'
            for kind, points in (("cb-bound", bounds), ("cb-edge", edges))
            for at in points
        ),
    ]
