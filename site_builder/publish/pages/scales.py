"""An axis of a plot: where a number stands on it, and which round numbers mark it."""

import math
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain, pairwise

from site_builder.templating.numbers import SUPERSCRIPTS

_MARGIN = 4  # percent, at each end
_MOST_TICKS = 7
_LARGEST = 1.7e308  # just short of where floats overflow
_PHONE_WIDTH = 40  # characters of all the labels along a horizontal axis, with their gaps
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
            further = math.copysign(min(abs(high) * 1.5, _LARGEST), high)
            low, high = sorted([low / 2 or low, further])
        self._low, self._high = low, high if low < high else low + 1
        self._start = 0 if from_zero and (is_log or low == 0) else _MARGIN

    def at(self, number: float) -> float:
        """In percent. What lies beyond the axis is at its edge."""
        if self._is_log and number <= 0:
            return 0
        # The numbers are halved, so that their difference cannot overflow.
        warp = math.log if self._is_log else lambda x: x / 2
        low, high = warp(self._low), warp(self._high)
        share = (warp(number) - low) / (high - low) if high > low else 0.5
        return min(max(self._start + share * (100 - _MARGIN - self._start), 0), 100)

    def ticks(self, *, is_horizontal: bool) -> list[tuple[float, str]]:
        """Places with labels. Those of a horizontal axis fit side by side on a phone."""
        log_choices = self._log_choices() if self._is_log else ()
        for values in chain(log_choices, self._even_choices()):
            labels, places = _labels(values), [self.at(float(value)) for value in values]
            room = (
                (max(map(len, labels), default=0) + 1) / _PHONE_WIDTH * 100 if is_horizontal else 10
            )
            if 2 <= len(values) <= _MOST_TICKS and all(b - a >= room for a, b in pairwise(places)):
                return list(zip(places, labels, strict=True))
        return list(
            zip((self.at(self._low), self.at(self._high)), _labels(self._ends), strict=True)
        )

    def _log_choices(self) -> Iterator[list[Decimal]]:
        """Sets of ticks for a logarithmic axis, the most informative first."""
        low, high = self._ends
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

    def _even_choices(self) -> Iterator[list[Decimal]]:
        """Sets of evenly spaced ticks, the finest first. Whole numbers get whole ticks."""
        low, high = self._ends
        are_whole = all(x == int(x) for x in self._numbers) and high - low >= 1
        margin = (high - low) * _MARGIN / 100
        start = low - margin if self._start else low
        for step in round_steps(high - low):
            if step >= 1 or not are_whole:
                values = round_numbers(start, high + margin, step)
                yield [value for value in values if value > 0 or not self._is_log]

    @property
    def _ends(self) -> tuple[Decimal, Decimal]:
        return Decimal(repr(self._low)), Decimal(repr(self._high))


def round_steps(length: Decimal, *, quarters: bool = False) -> list[Decimal]:
    """Round distances between the ticks of an axis of this length, the shortest first.

    `quarters` adds steps such as 0.25, for an axis that has room for very few ticks.
    """
    digits = ["1", "2", "2.5", "5"] if quarters else ["1", "2", "5"]
    powers = [length.adjusted() - 1, length.adjusted()]
    return [Decimal(digit).scaleb(power) for power in powers for digit in digits]


def round_numbers(low: Decimal, high: Decimal, step: Decimal) -> list[Decimal]:
    """The multiples of `step` from `low` to `high`."""
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _labels(values: Iterable[Decimal]) -> list[str]:
    values = [value.normalize() for value in values]
    is_plain = all(-5 < value.adjusted() < 7 for value in values if value)
    return [(f"{v:f}" if is_plain or not v else _power(v)).replace("-", "−") for v in values]


def _power(value: Decimal) -> str:
    """As in 10⁻⁶ and 2×10⁸."""
    digits = value.scaleb(-value.adjusted())
    power = "10" + str(value.adjusted()).translate(_RAISED)
    return power if digits == 1 else f"{digits:f}×{power}"
