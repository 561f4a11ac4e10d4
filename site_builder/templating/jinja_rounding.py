"""Jinja's own ways to round for print, made to add digits rather than print a false limit."""

import re
from collections.abc import Mapping
from typing import Any, TypeGuard

import jinja2
from jinja2.runtime import Context

from site_builder.expressions.arithmetic import calculate
from site_builder.expressions.filters import FILTERS, Filter
from site_builder.expressions.operators import OPERATORS
from site_builder.expressions.rewriting import internal
from site_builder.results.values import Float, basis_of, is_gap, resting_on
from site_builder.templating.numbers import in_python_format, is_false_limit, precise_enough

_CONVERSION = re.compile(
    r"(?P<start>%(?:\((?P<key>[^)]*)\))?[-+ #0]*\d*)(?:\.(?P<digits>\d+))?(?P<kind>[a-zA-Z%])"
)


class _Formatted(Float):
    """An argument of `str.format`."""

    def __format__(self, spec: str) -> str:
        return in_python_format(float(self), spec) if spec else repr(self)


def _is_finite_float(value: object) -> TypeGuard[float]:
    return isinstance(value, float) and not is_gap(value)


def _widened(pattern: Any, values: Any) -> Any:
    """A pattern such as "%.1f", with as many digits as each of the values needs."""
    if not isinstance(pattern, str):
        return pattern
    in_order = iter(values if isinstance(values, tuple) else [values])

    def widen(match: re.Match[str]) -> str:
        if match["kind"] == "%":
            return match[0]
        is_named = match["key"] and isinstance(values, Mapping)
        value = values.get(match["key"]) if is_named else next(in_order, None)
        if match["kind"] not in "eEfFgG" or not _is_finite_float(value):
            return match[0]
        ending = precise_enough(value, int(match["digits"] or 6), match["kind"])
        return match["start"] + (ending or ".1e")

    return resting_on(type(pattern)(_CONVERSION.sub(widen, pattern)), basis_of(pattern))


def _format(pattern: Any, /, *args: Any, **kwargs: Any) -> Any:
    return FILTERS["format"](_widened(pattern, kwargs or args), *args, **kwargs)


def _calculate(a: Any, sign: str, b: Any) -> Any:
    return calculate(_widened(a, b) if sign == "%" else a, sign, b)


@jinja2.pass_context
def _call(context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    is_of_text = isinstance(getattr(function, "__self__", None), str)
    if is_of_text and function.__name__ == "format":
        args = tuple(map(_for_format, args))
        kwargs = {name: _for_format(value) for name, value in kwargs.items()}
    return OPERATORS[internal("call")](context, function, *args, **kwargs)


def _for_format(value: Any) -> Any:
    if not _is_finite_float(value):
        return value
    return _Formatted(value).having(**getattr(value, "__dict__", {}))


def _printed_round(value: Any, precision: int = 0, method: str = "common") -> Any:
    """`round` as the last step of `{{ … }}`. Anywhere else it is arithmetic, as in making bins."""
    if method == "common" and _is_finite_float(value):
        while is_false_limit(round(value, precision), value):
            precision += 1
    return FILTERS["round"](value, precision, method)


ROUNDING: dict[str, Filter] = {
    "format": _format,
    internal("calculate"): _calculate,
    internal("call"): _call,
    internal("printed round"): _printed_round,
}
