"""An author's plot as inline SVG, which `figures.css` lays out.

Places are percentages and words are the page's own text. So the drawing fits any width without
shrinking its labels, takes the page's colours, and needs no font and no plotting library.
"""

import hashlib
import unicodedata
from collections.abc import Iterator
from itertools import groupby

from site_builder.publish.pages.scales import Scale
from site_builder.templating.markup import escape, to_markdown, unlinked
from site_builder.templating.plots import Axis, Plot, PlotKind, Point, Series, Span

_SHAPES = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "M-3.5-3.5h7v7h-7z",
    "M0-5l4.5 8h-9z",
    "M0-5l5 5l-5 5l-5-5z",
    "M0 5l4.5-8h-9z",
    "M5 0l-8 4.5v-9z",
)
_DASHES = ("none", "7 4", "2 3", "9 3 2 3", "13 4", "4 6")
_COLOURS = 8
_PHONE_WIDTH = 36  # characters of all the categories, if they are to stand side by side
_MOST_MARKS = 30  # along a line
_SLOT = 0.8  # how much of a category's room its series share


def chart(plot: Plot) -> str:
    """One line of inline HTML, which Markdown leaves as it is."""
    return _Chart(plot).html()


class _Chart:
    def __init__(self, plot: Plot) -> None:
        self._plot, names = plot, plot.x.categories
        points = [point for series in plot.series for point in series.points]
        heights = [number for point in points for number in point.y or ()]
        heights += [] if plot.reference is None else [plot.reference]
        self._y = Scale(heights, is_log=plot.y.is_log, from_zero=plot.kind is PlotKind.BAR)
        self._x = Scale((x for point in points for x in point.x), is_log=plot.x.is_log)
        # Categories that would crowd each other go down the side, where they have room to wrap.
        widest = max([len(plot.series), *map(_width, names)])
        self._is_turned = len(names) * (widest + 1) > _PHONE_WIDTH
        self._id = "cb-" + hashlib.sha256(ascii((plot.alt, plot.series)).encode()).hexdigest()[:8]

    def html(self) -> str:
        plot = self._plot
        vertical, horizontal = (plot.x, plot.y) if self._is_turned else (plot.y, plot.x)
        y_ticks = self._y.ticks(is_horizontal=self._is_turned)
        x_ticks = [] if plot.x.categories else self._x.ticks(is_horizontal=True)
        shapes = [
            *self._ticks(y_ticks, is_horizontal=self._is_turned),
            *self._ticks(x_ticks, is_horizontal=True),
            *(self._series(number, series) for number, series in enumerate(plot.series)),
        ]
        if plot.reference is not None:
            height = self._y.at(plot.reference)
            shapes.append(_stretched("cb-reference", self._path([(0, height), (100, height)])))
        names = "".join(f"<span>{escape(name)}</span>" for name in plot.x.categories)
        margin = max(len(label) for _, label in y_ticks) + 1
        return (
            f'<span class="{"cb-chart cb-turned" if self._is_turned else "cb-chart"}" '
            f'style="--cb-margin:{margin}ch;--cb-series:{len(plot.series)}">'
            f'{self._legend()}<span class="cb-upright">{_title(vertical)}</span>'
            f'<span class="cb-canvas"><svg role="img" aria-label="{escape(plot.alt)}">'
            f'{"".join(shapes)}</svg></span><span class="cb-names">{names}</span>'
            f'<span class="cb-level">{_title(horizontal)}</span></span>'
        )

    def _legend(self) -> str:
        plot, keys = self._plot, []
        for number, series in enumerate(plot.series if plot.legend or plot.series[1:] else []):
            sample = f'<use href="#{self._id}-{number}" x="16" y="7"/>'
            if plot.kind is PlotKind.LINE:
                sample = f'<path d="M0 7H32" fill="none" {_dashes(number)}/>{sample}'
            keys.append(_key(_classes(number), sample, _words(series.name)))
        if plot.legend:
            keys.insert(0, f"<span>{_words(plot.legend)}&#58;</span>")
        if plot.reference is not None:
            line = '<path class="cb-reference" d="M0 7H32"/>'
            keys.append(_key("", line, escape(f"{plot.reference:g}")))
        return f'<span class="cb-legend">{" ".join(keys)}</span>'

    def _ticks(self, ticks: list[tuple[float, str]], *, is_horizontal: bool) -> Iterator[str]:
        lines = (
            f"M{at:.2f} 0V100" if is_horizontal else f"M0 {100 - at:.2f}H100" for at, _ in ticks
        )
        yield _stretched("cb-grid", "".join(lines))
        for at, label in ticks:
            below = f'x="{at:.2f}%" y="100%" dy="1.3em" text-anchor="middle"'
            beside = f'x="-6" y="{100 - at:.2f}%" dy="0.35em" text-anchor="end"'
            yield f"<text {below if is_horizontal else beside}>{label}</text>"

    def _series(self, number: int, series: Series) -> str:
        kind = self._plot.kind
        bars, whiskers, lines, marks = [], [], [], []
        stride = 1 + (len(series.points) - 1) // _MOST_MARKS if kind is PlotKind.LINE else 1
        for run in _unbroken(series.points):
            centres = []
            for across, up in run:
                x, left, right = (self._across(end, number) for end in across)
                y, low, high = map(self._y.at, up)
                centres.append((x, y))
                if low != high:
                    whiskers.append(self._path([(x, low), (x, high)]))
                if left != right:
                    whiskers.append(self._path([(left, y), (right, y)]))
                if kind is PlotKind.BAR:
                    bars.append(self._bar(x, y))
            if kind is PlotKind.LINE:
                lines.append(self._path(centres))
            marks += centres[::stride]
        if kind is PlotKind.BAR and len(self._plot.series) == 1:
            marks = []
        shape = f'<path id="{self._id}-{number}" d="{_SHAPES[number % len(_SHAPES)]}"/>'
        uses = (
            f'<use href="#{self._id}-{number}" x="{x:.2f}%" y="{y:.2f}%"/>'
            for x, y in map(self._on_screen, marks)
        )
        return (
            f'<g class="{_classes(number)}"><defs>{shape}</defs>'
            + _stretched("cb-bars", "".join(bars))
            + _stretched("cb-whiskers", "".join(whiskers))
            + _stretched("cb-line", "".join(lines), _dashes(number))
            + f"{''.join(uses)}</g>"
        )

    def _across(self, x: float, series: int) -> float:
        """In a category, the series stand side by side."""
        if not (categories := len(self._plot.x.categories)):
            return self._x.at(x)
        share = _SLOT if self._plot.kind is PlotKind.BAR else _SLOT / 2
        offset = ((series + 0.5) / len(self._plot.series) - 0.5) * share
        return (x + 0.5 + offset) / categories * 100

    def _bar(self, x: float, y: float) -> str:
        half = 45 * _SLOT / len(self._plot.x.categories) / len(self._plot.series)
        base = self._y.at(0)
        return self._path([(x - half, base), (x - half, y), (x + half, y), (x + half, base)]) + "z"

    def _path(self, corners: list[tuple[float, float]]) -> str:
        return "M" + "L".join(f"{x:.2f} {y:.2f}" for x, y in map(self._on_screen, corners))

    def _on_screen(self, place: tuple[float, float]) -> tuple[float, float]:
        x, y = place
        return (y, x) if self._is_turned else (x, 100 - y)


def _unbroken(points: list[Point]) -> Iterator[list[tuple[Span, Span]]]:
    """The stretches between missing values."""
    for _, run in groupby(points, lambda point: point.y is None):
        if present := [(point.x, point.y) for point in run if point.y]:
            yield present


def _stretched(kind: str, path: str, attributes: str = "") -> str:
    """A path whose coordinates are percentages."""
    frame = '<svg viewBox="0 0 100 100" preserveAspectRatio="none">'
    return f'{frame}<path class="{kind}" d="{path}" {attributes}/></svg>' if path else ""


def _classes(number: int) -> str:
    """A series' CSS classes. Once the shapes are used up, they come again hollow."""
    classes = f"cb-series cb-hue-{number % _COLOURS}"
    return classes if number < len(_SHAPES) else f"{classes} cb-hollow"


def _dashes(number: int) -> str:
    return f'stroke-dasharray="{_DASHES[number % len(_DASHES)]}"'


def _key(classes: str, sample: str, name: str) -> str:
    return f'<span><svg aria-hidden="true"><g class="{classes}">{sample}</g></svg>{name}</span>'


def _title(axis: Axis) -> str:
    return f"{_words(axis.title)} (log scale)" if axis.is_log else _words(axis.title)


def _words(text: str) -> str:
    return to_markdown(unlinked(text))


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in text)
