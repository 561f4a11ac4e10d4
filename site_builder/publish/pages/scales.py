"""An axis of a plot: where a number stands on it, and which round numbers mark it."""

import math
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise

from site_builder.templating.numbers import SUPERSCRIPTS

_MARGIN = 4  # percent, at each end
_MOST_TICKS = 7
_PHONE_WIDTH = 40  # characters of all the labels along a level axis, with their gaps
_RAISED = str.maketrans("0123456789-", SUPERSCRIPTS)


class Scale:
    """An axis that fits some numbers, with its ticks."""

    def __init__(self, numbers: Iterable[float], *, is_log: bool, from_zero: bool = False) -> None:
        self._is_log = is_log
        self._numbers = sorted({x for x in numbers if math.isfinite(x) and (x > 0 or not is_log)})
        low: float = self._numbers[0]
        high: float = self._numbers[-1]
        if from_zero:
            low, high = (low / 2 or low, high) if is_log else (min(low, 0), max(high, 0))
        if low == high:
            low, high = sorted(
                [low / 2 or low, min(abs(high) * 1.5, 1.7e308) * math.copysign(1, high)]
            )
        self._low, self._high = low, high if low < high else low + 1
        self._start = 0 if from_zero and (is_log or low == 0) else _MARGIN

    def at(self, number: float) -> float:
        """In percent. What lies beyond the axis is at its edge."""
        if self._is_log and number <= 0:
            return 0
        # Halves, as the difference of two finite numbers may not be finite.
        warp = math.log if self._is_log else lambda x: x / 2
        low, high = warp(self._low), warp(self._high)
        share = (warp(number) - low) / (high - low) if high > low else 0.5
        return min(max(self._start + share * (100 - _MARGIN - self._start), 0), 100)

    def ticks(self, *, is_level: bool) -> list[tuple[float, str]]:
        """Places with labels. Those of a level axis fit side by side on a phone."""
        for values in self._choices():
            labels, places = _labels(values), [self.at(float(value)) for value in values]
            room = (max(map(len, labels), default=0) + 1) / _PHONE_WIDTH * 100 if is_level else 10
            if 2 <= len(values) <= _MOST_TICKS and all(b - a >= room for a, b in pairwise(places)):
                return list(zip(places, labels, strict=True))
        ends = [Decimal(repr(self._low)), Decimal(repr(self._high))]
        return list(zip((self.at(self._low), self.at(self._high)), _labels(ends), strict=True))

    def _choices(self) -> Iterable[list[Decimal]]:
        """Sets of ticks, the most informative first."""
        low, high = Decimal(repr(self._low)), Decimal(repr(self._high))
        if self._is_log:
            own = [Decimal(repr(x)).normalize() for x in self._numbers[: _MOST_TICKS + 1]]
            if all(len(value.as_tuple().digits) <= 4 for value in own) and self._start:
                yield own  # as for sample sizes that double
            powers = range(low.adjusted() - 1, high.adjusted() + 2)
            choices = [([1, 2, 5], 1), ([1, 3], 1), *(([1], n) for n in (1, 2, 3, 5, 20, 100))]
            for digits, stride in choices:
                values = [Decimal(d).scaleb(p) for p in powers if p % stride == 0 for d in digits]
                inside = [value for value in values if 0 < self.at(float(value)) < 100]
                if len(inside) > 2 or high > 10 * low:
                    yield inside
        are_whole = all(x == int(x) for x in self._numbers) and high - low >= 1
        power = (high - low).adjusted() - 1
        margin = (high - low) * _MARGIN / 100
        for step in (Decimal(digit).scaleb(power) for digit in (1, 2, 5, 10, 20, 50)):
            if step >= 1 or not are_whole:
                first = math.ceil((low - margin * bool(self._start)) / step)
                values = [n * step for n in range(first, math.floor((high + margin) / step) + 1)]
                yield [value for value in values if value > 0 or not self._is_log]


def _labels(values: list[Decimal]) -> list[str]:
    values = [value.normalize() for value in values]
    is_plain = all(-5 < value.adjusted() < 7 for value in values if value)
    return [(f"{v:f}" if is_plain or not v else _power(v)).replace("-", "−") for v in values]


def _power(value: Decimal) -> str:
    digits = value.scaleb(-value.adjusted())
    return f"{digits:f}×" * (digits != 1) + "10" + str(value.adjusted()).translate(_RAISED)
