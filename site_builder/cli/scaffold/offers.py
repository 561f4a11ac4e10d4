"""Expressions on a project's own results, for a claim's author to start from.

Each has been evaluated, so it works as it stands. None comes with a bound or shows its value,
since a bound that is chosen after seeing the result tests nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, NamedTuple

from site_builder.cli.scaffold.sources import SCORE, Number, Rows, find_sources, is_name, quoted
from site_builder.errors import ClaimbookError
from site_builder.project.manifest import Manifest
from site_builder.results.folder import NotRun
from site_builder.results.values import basis_of
from site_builder.templating.engine import Engine, Snippet

_ROOM = 4  # in one template. A number takes 1, and a table 2.
_MOST_TRIED = 8  # sources, for one claim
_GROWTH = 1.5  # Sizes that grow by this factor at each step suit a logarithmic axis.
_COMMON = {"and", "are", "for", "has", "its", "not", "per", "the", "with"}
_ERROR = re.compile("err|loss|mse|mae|regret|time|latency", re.IGNORECASE)


class Offer(NamedTuple):
    """An expression for a check's `value`."""

    name: str  # what it measures, in words
    expression: str


@dataclass
class Offers:
    """For one claim."""

    checks: list[Offer] = field(default_factory=list)
    exhibits: list[str] = field(default_factory=list)  # calls of `table` and `plot`


class Offerer:
    """Prefers the files, columns and methods that a claim's wording mentions."""

    def __init__(self, manifest: Manifest) -> None:
        self._engine = Engine(manifest, {}, {})
        self._working: dict[str, bool] = {}
        self._doubted: set[str] = set()

    @cached_property
    def _sources(self) -> list[Rows | Number]:
        return find_sources(self._evaluate)

    def _evaluate(self, expression: str) -> Any:
        return self._engine.evaluate(Snippet(expression, "expression", 1), {})

    def offers(self, claim: str) -> Offers:
        """What the likeliest tables and numbers allow. It is empty if there are no results."""
        offers, words = Offers(), _Words(claim)
        ranked = sorted(self._sources, key=lambda source: -words.relevance(source))
        room = _ROOM
        for source in ranked[:_MOST_TRIED]:
            is_aside = offers.checks and words.relevance(ranked[0]) and not words.relevance(source)
            if room <= 0 or (is_aside and (offers.exhibits or isinstance(source, Number))):
                break
            if isinstance(source, Number):
                name = _plain_words(source.expression.removeprefix("results"))
                value = f"{source.expression} | mean" if source.is_list else source.expression
                checks = [self._first([Offer(name, value)])]
                room -= 1
            else:
                view = _View(source, words)
                checks = [self._first(view.comparisons()), self._first(view.trends())]
                checks = checks if any(checks) else [self._first(view.means())]
                for calls in view.exhibits():
                    offers.exhibits += islice(filter(self._works, calls), 1)
                room -= 2
            offers.checks += filter(None, checks)
        return offers

    def _first(self, offers: Iterable[Offer]) -> Offer | None:
        """The first that could decide a check, or else the first that gives a value at all."""
        working = [offer for offer in offers if self._works(offer.expression)]
        return min(working, key=lambda offer: offer.expression in self._doubted, default=None)

    def _works(self, expression: str) -> bool:
        if expression not in self._working:
            try:
                if basis_of(self._evaluate(expression)).doubts:
                    self._doubted.add(expression)
                self._working[expression] = True
            except (ClaimbookError, NotRun):
                self._working[expression] = False
        return self._working[expression]


class _Words:
    """A claim's wording, in which to look for the names of files, columns and methods."""

    def __init__(self, claim: str) -> None:
        self._words = _split(claim)

    def place(self, name: Any) -> float:
        """Where the claim first mentions a name. Names of which more is mentioned come first."""
        parts = _split(str(name))
        found = [
            next((k for k, word in enumerate(self._words) if _alike(part, word)), None)
            for part in parts
        ]
        places = [place for place in found if place is not None]
        if not places:
            return float("inf")
        return places[0] + (len(parts) - len(places)) * len(self._words)

    def mentions(self, name: Any) -> bool:
        return self.place(name) < float("inf")

    def ordered(self, names: Iterable[Any]) -> list[Any]:
        return sorted(names, key=self.place)

    def relevance(self, source: Rows | Number) -> int:
        names = _split(source.expression)[1:]
        if isinstance(source, Rows):
            names += [*source.measures, *source.factors]
            names += [level for levels in source.labels.values() for level in levels]
        return sum(map(self.mentions, names))


class _View:
    """One table as one claim would read it. Each method gives candidates, the likeliest first."""

    def __init__(self, rows: Rows, words: _Words) -> None:
        self._rows, self._words = rows, words
        self._measures = words.ordered(rows.measures)
        self._y = self._measures[0]
        # What the claim compares is the column of which it names two values.
        self._method = max(
            rows.labels,
            key=lambda name: sum(map(words.mentions, rows.labels[name])) > 1,
            default=None,
        )
        self._x = next(iter(words.ordered(rows.sizes)), None)

    def comparisons(self) -> Iterator[Offer]:
        """Two methods, paired on their seeds if they have some; or else two columns."""
        rows, y = self._rows, self._y
        if method := self._method:
            pair = self._words.ordered(rows.labels[method])[:2]
            source, where = self._fixed(method)
            call = f"difference({quoted(y)}, by={quoted(method)}, of={_listed(pair)}"
            name = _plain_words(f"{y} of {pair[0]} minus {pair[1]}{where}")
            if units := rows.units:
                on = quoted(units[0]) if len(units) == 1 else _listed(units)
                yield Offer(name, f"{source} | {call}, on={on})")
            if rows.has_repeats:
                yield Offer(name, f"{source} | {call})")
        elif others := [other for other in self._measures[1:] if _same_kind(y, other)]:
            source, where = self._fixed()
            first, second = (f"{source} | column({quoted(name)})" for name in (y, others[0]))
            yield Offer(_plain_words(f"{y} minus {others[0]}{where}"), f"{first} | minus({second})")

    def trends(self) -> Iterator[Offer]:
        if x := self._x:
            source, where = self._fixed(x)
            for log in self._logs():
                axes = {"": "", '"x"': " on a log scale", "true": " on log-log axes"}[log]
                name = _plain_words(f"Slope of {self._y} against {x}{axes}{where}")
                option = f", log={log}" if log else ""
                yield Offer(name, f"{source} | slope({quoted(x)}, {quoted(self._y)}{option})")

    def means(self) -> Iterator[Offer]:
        source, where = self._fixed()
        name, y = _plain_words(f"{self._y}{where}"), quoted(self._y)
        if self._rows.has_repeats:
            yield Offer(f"Mean {name}", f"{source} | mean({y})")
        else:
            yield Offer(name, f"({source} | column({y}))[0]")

    def exhibits(self) -> tuple[list[str], list[str]]:
        """Calls of `table`, and of `plot`."""
        rows, y = self._rows, self._y
        x = self._x or next(iter(rows.times), None) or self._method
        by = self._method if x != self._method else None
        subject = f"{y} by {x}" if x else " and ".join(self._measures[:4])
        caption = f"caption={quoted(_plain_words(subject))}"
        if x is None:
            columns = _listed(self._measures[:4])
            unit = "".join(f"x={quoted(name)}, " for name in rows.units[:1])
            plot = f'plot({rows.expression}, {unit}y={columns}, kind="point", {caption})'
            return [f"table({rows.expression}, {caption})"], [plot]
        source = self._fixed(x, by)[0]
        options = f", by={quoted(by)}" if by else ""
        if len(self._logs()) > 1:
            options += ', log="x"'
        groups = f"by={_listed(filter(None, [by, x]))}"
        name = y if is_name(y) and y != "by" else "mean"
        mean = quoted(y).replace("\\", "\\\\").replace('"', "'")
        means = f'{source} | summarise({groups}, {name}="group | mean({mean})")'
        views = [(means, name), (source, y)] if rows.has_repeats else [(source, y)]
        return (
            [f"table({view}, {caption})" for view, _ in views],
            [f"plot({v}, x={quoted(x)}, y={quoted(n)}{options}, {caption})" for v, n in views],
        )

    def _fixed(self, *free: str | None) -> tuple[str, str]:
        """The rows with every other factor held at one value, and that choice in words.

        Rows of different settings are no repeats, so pooling them would give a false interval.
        """
        rows, chosen = self._rows, {}
        for name, levels in rows.factors.items():
            if name not in free:
                usual = sorted(levels, reverse=True) if name in rows.sizes else levels
                chosen[name] = self._words.ordered(usual)[0]
        if not chosen:
            return rows.expression, ""
        if all(map(is_name, chosen)):
            terms = ", ".join(f"{name}={quoted(value)}" for name, value in chosen.items())
        else:
            terms = "{" + ", ".join(f"{quoted(k)}:{quoted(v)}" for k, v in chosen.items()) + "}"
        words = " and ".join(f"{name} = {value}" for name, value in chosen.items())
        return f"{rows.expression} | where({terms})", f" at {words}"

    def _logs(self) -> list[str]:
        """The values of `log` that suit the sizes, best first."""
        sizes = sorted(self._rows.sizes.get(self._x or "", [0]))
        if sizes[0] <= 0 or any(b < _GROWTH * a for a, b in pairwise(sizes)):
            return [""]
        return ["true", '"x"'] if _ERROR.search(self._y) else ['"x"', ""]


def _same_kind(one: str, other: str) -> bool:
    """Whether two columns could be one outcome of two methods, unlike `loss` and `accuracy`."""
    first, second = (SCORE.search(name) for name in (one, other))
    return (first and first[2].lower()) == (second and second[2].lower())


def _split(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:\.\d+)?", text.casefold())


def _alike(part: str, word: str) -> bool:
    """As "acc" and "accuracy" are, or "seed" and "seeds"."""
    short, long = sorted((part, word), key=len)
    is_stem = short.isalpha() and len(short) > 2 and short not in _COMMON
    return part == word or (is_stem and long.startswith(short))


def _listed(values: Iterable[Any]) -> str:
    return f"[{', '.join(map(quoted, values))}]"


def _plain_words(text: str) -> str:
    """Without what YAML, Jinja or Markdown would read as more than text."""
    return " ".join(re.sub(r"[^\w=+.-]|\.(?!\d)|_", " ", text).split())
