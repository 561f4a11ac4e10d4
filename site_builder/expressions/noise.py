"""Keeping binary rounding from deciding a comparison. These work on numbers and on arrays."""

import math
from typing import Any

import numpy as np

_TIE = 1e-13  # Numbers that agree to this share of their size are equal.
_DIGITS = 13  # significant digits that a sum keeps
_SLACK = 4 * 2.0**-52  # the rounding error of a sum, as a share of its operands' size


def tied(a: Any, b: Any) -> Any:
    """Whether two numbers are equal to 13 digits. Two integers must be equal exactly."""
    if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
        if np.result_type(a, b).kind != "f":
            return a == b
        with np.errstate(invalid="ignore", over="ignore"):
            return (a == b) | (abs(a - b) < _TIE * np.maximum(abs(a), abs(b)))
    if isinstance(a, int) and isinstance(b, int):
        return int(a) == int(b)
    return math.isclose(a, b, rel_tol=_TIE)


def settled(result: Any, scale: Any) -> Any:
    """Round a sum or a difference to what it would be in decimal. `scale` is its operands' size.

    In binary 0.82 − 0.80 is 0.01999999999999991. It becomes 0.02, since that is a shorter decimal
    within the operands' own rounding error. A result with no such neighbour is left as it is.
    """
    with np.errstate(all="ignore"):
        unit = 10.0 ** (_DIGITS - np.ceil(np.log10(scale)))
        short = np.rint(result * unit) / unit + 0.0  # Adding zero turns −0.0 into 0.0.
        best = np.where(abs(short - result) <= _SLACK * scale, short, result)
    return best if isinstance(result, np.ndarray) else float(best)
