"""Zeros at the end of a number's decimals, which are all that tells the label 1.10 from 1.1.

A number's padding is its count of decimals if such zeros end them, and otherwise 0. So it is 2 for
"1.10", and 0 for "1.1", "1e-3" and "1.00", which is a whole number.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from site_builder.results.values import numeral, spelling_of

Padding = NDArray[np.int8]
_MOST_DECIMALS = np.iinfo(np.int8).max


def padding_of(spelling: str) -> int:
    """The padding of the number that this text spells."""
    if not spelling.endswith("0"):
        return 0
    decimals = spelling.partition(".")[2]
    return min(len(decimals), _MOST_DECIMALS) if decimals.isdigit() and decimals.strip("0") else 0


def paddings_of(spellings: Iterable[str]) -> Padding | None:
    """The padding of each number, or None if no number has any."""
    padding = np.fromiter(map(padding_of, spellings), np.int8)
    return padding if padding.any() else None


def fixed_padding(numbers: NDArray[Any], decimals: int) -> Padding:
    """The padding of numbers that are all spelt with this many decimals."""
    with np.errstate(all="ignore"):
        is_padded = (numbers.round(decimals - 1) == numbers) & (numbers.round() != numbers)
    return np.where(is_padded, np.int8(min(decimals, _MOST_DECIMALS)), np.int8(0))


def is_uneven(numbers: NDArray[Any], padding: NDArray[Any]) -> bool:
    """Whether the zeros do more than fill all the numbers to one width.

    They do in 1.9, 1.10, and do not in 0.05, 0.10.
    """
    width = int(padding.max(initial=0))
    return width > 0 and not np.array_equal(padding, fixed_padding(numbers, width))


def are_uneven(spellings: list[str]) -> bool:
    """`is_uneven` for texts. Those that spell no number are passed over."""
    numbers = {text: number for text in spellings if (number := numeral(text)) is not None}
    padding = paddings_of(numbers)
    return padding is not None and is_uneven(np.array(list(numbers.values()), float), padding)


def is_padded_alike(text: str, number: object) -> bool:
    """Whether text that spells this number is also its label, as "1.10" is not that of a cell 1.1.

    A number without a stored spelling has any of its spellings as its label.
    """
    spelling = spelling_of(number)
    return not spelling or padding_of(text) == padding_of(spelling)
