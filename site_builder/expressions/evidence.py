"""Telling measured numbers from typed ones. A typed number stays typed when a result chooses it.

Such a number rests on the files that chose it, so it would pass for evidence. It therefore carries
`Mark.TYPED_NUMBER` until it is calculated or compared with a measured value.
"""

from collections.abc import Mapping
from typing import Any

from site_builder.results.basis import Basis, Mark
from site_builder.results.values import (
    basis_of,
    is_estimate,
    is_list,
    is_number,
    is_truth,
    numeral,
    resting_on,
)

TYPED = Basis.of(Mark.TYPED_NUMBER)


def was_typed(value: Any) -> bool:
    """Whether it is a marked typed number, or was worked out from such numbers alone."""
    return _own_basis(value).is_typed


def is_measured(value: Any) -> bool:
    """Whether it is stored in a result, or was worked out from a value that is."""
    return _own_basis(value).is_measured


def marked(value: Any) -> Any:
    """The value, marked as typed if it is a number that no result has gone into."""
    if is_number(value) and not basis_of(value).is_evidence:
        return resting_on(value, TYPED)
    return value


def chosen(value: Any, condition: Basis) -> Any:
    """A value that was chosen by a key or by a condition, resting on that too.

    A typed word or truth value only restates the condition, so it takes the condition's marks.
    """
    if not condition:
        return value
    if basis_of(value).is_evidence or is_collection(value):
        return resting_on(value, condition.as_choice)
    if is_number(value) or (isinstance(value, str) and numeral(value.rstrip("% ")) is not None):
        return resting_on(value, condition.as_choice | TYPED)
    return resting_on(value, condition.as_choice if was_typed(value) else condition)


def of_operands(basis: Basis, *operands: Any) -> Basis:
    """The basis of a calculation or a comparison, which is typed unless an operand is measured."""
    if Mark.TYPED_NUMBER not in basis:
        return basis
    return Basis(basis - TYPED) if any(map(is_measured, operands)) else basis.as_typed


def is_switched(number: Any, switch: Any) -> bool:
    """Whether their product is only a typed number that a truth value chooses, or else 0.

    Times 1 or 100, it is the condition itself as a number or a percentage.
    """
    is_typed = is_number(number) and not is_measured(number)
    return is_typed and is_truth(switch) and number not in (1, 100)


def is_collection(value: Any) -> bool:
    """Whether it is a list or an object, whose items have marks of their own."""
    return is_list(value) or isinstance(value, Mapping)


def _own_basis(value: Any) -> Basis:
    """A value's basis. That of an estimate which the author put together is its `value`'s."""
    if isinstance(value, dict) and is_estimate(value):
        return basis_of(value, value["value"])
    return basis_of(value)
