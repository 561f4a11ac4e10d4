"""Comparing a rerun's values with the stored ones."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import translate
from fractions import Fraction
from functools import cache
from typing import Any

from site_builder.project.manifest.experiment import Tolerance, VerifyRules, within

_NOTHING = object()
_SHOWN_LENGTH = 60
_TIMING = re.compile(
    r"(?<![a-z])((run|wall|cpu)?time(s|stamp)?|timings?|elapsed|duration|sec(ond)?s?|ms|minutes|"
    r"hours|latency|throughput|date|started|finished)(?![a-z])"
)


@dataclass(frozen=True)
class Difference:
    """A value, or a whole file, that a rerun did not give again."""

    file: str
    key: str  # Dotted, or empty for the file as a whole.
    stored: str  # As it is shown: shortened, or "nothing".
    rerun: str

    def __str__(self) -> str:
        return f"{self.file} {self.key}".strip() + f": stored {self.stored}, rerun {self.rerun}"


@dataclass
class RerunComparison:
    """A tally of one rerun, to which each file is added."""

    rules: VerifyRules
    compared: int = 0  # Single values, whether or not they differed.
    ignored: int = 0  # Keys that a rule left out. What lies below one is not counted.
    differences: list[Difference] = field(default_factory=list)

    def ignores(self, key: str) -> bool:
        """Whether a rule leaves this dotted key out."""
        return any(_matches(key, pattern) for pattern in self.rules.ignore)

    def ignores_file(self, path: str) -> bool:
        return self.ignores(path) or within(path, (rule.rstrip("/") for rule in self.rules.ignore))

    def timings(self) -> list[str]:
        """Patterns for `ignore` that cover the differing keys which look like timings."""
        patterns = []
        for parts in (difference.key.split(".") for difference in self.differences):
            words = (re.sub(r"(?<=[a-z])(?=[A-Z])", "_", part).lower() for part in parts)
            at = next((at for at, word in enumerate(words) if _TIMING.search(word)), None)
            if at is not None:
                patterns.append(f"*.{parts[at]}" if at else parts[0])
        return list(dict.fromkeys(patterns))

    def add(self, file: str, stored: Any, rerun: Any) -> None:
        """Compare the parsed contents of one result file."""
        for key, was, now, tolerance in self._leaves("", stored, rerun, self.rules.tolerance):
            self.compared += 1
            if not _agree(was, now, tolerance):
                self.differences.append(Difference(file, key, _show(was), _show(now)))

    def _leaves(
        self, key: str, stored: Any, rerun: Any, tolerance: Tolerance
    ) -> Iterator[tuple[str, Any, Any, Tolerance]]:
        """Each key with its two values and its tolerance. The rule of the deepest key applies."""
        if key and self.ignores(key):
            self.ignored += 1
            return
        rules = (rule for pattern, rule in self.rules.keys.items() if _matches(key, pattern))
        tolerance = next(rules, tolerance)
        if isinstance(stored, list) and isinstance(rerun, list):
            stored, rerun = dict(enumerate(stored)), dict(enumerate(rerun))
        if not (isinstance(stored, dict) and isinstance(rerun, dict) and (stored or rerun)):
            yield key, stored, rerun, tolerance
            return
        for name in stored | rerun:
            below = f"{key}.{name}" if key else str(name)
            pair = stored.get(name, _NOTHING), rerun.get(name, _NOTHING)
            yield from self._leaves(below, *pair, tolerance)


def _agree(stored: Any, rerun: Any, tolerance: Tolerance) -> bool:
    if type(stored) not in (int, float) or type(rerun) not in (int, float):
        return type(stored) is type(rerun) and bool(stored == rerun)
    if stored == rerun:
        return True
    if any(type(value) is float and not math.isfinite(value) for value in (stored, rerun)):
        return str(stored) == str(rerun)  # NaN matches NaN.
    # Exact arithmetic, since JSON integers can be too large for a float.
    was, now = Fraction(stored), Fraction(rerun)
    allowance = Fraction(tolerance.rtol) * abs(was)
    small, large = sorted((abs(was), abs(now)))
    # The default atol allows for rounding around zero. It must not equate two tiny p-values.
    if tolerance.atol != Tolerance.atol or not 0 < small * 10 < large:
        allowance += Fraction(tolerance.atol)
    return abs(now - was) <= allowance


def _matches(key: str, pattern: str) -> bool:
    return key == pattern or bool(_compiled(pattern).match(key))


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(translate(pattern))


def _show(value: Any) -> str:
    text = "nothing" if value is _NOTHING else repr(value)
    return text if len(text) <= _SHOWN_LENGTH else f"{text[:_SHOWN_LENGTH]}…"
