"""The options that the public functions share, checked."""

from typing import Any, Literal, get_args

import numpy as np

from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.imputers import default_imputer

Method = Literal["adjusted", "paper"]


def require_method(method: str, cluster: Any) -> None:
    """Refuse an unknown method, and clusters for one that would ignore them."""
    if method not in get_args(Method):
        raise ArgumentError(f"method must be 'adjusted' or 'paper', not {method!r}")
    if method == "paper" and cluster is not None:
        raise ArgumentError(
            "cluster needs the default method: the paper's takes rows as independent"
        )


def require_model(model: Any, *methods: str) -> None:
    """Refuse a class in place of a model, and a model that lacks one of these methods."""
    if isinstance(model, type):
        raise ArgumentError(f"model must be an instance, not the class {model.__name__}")
    for method in methods:
        if not hasattr(model, method):
            raise ArgumentError(f"model must have {method}, which {type(model).__name__} lacks")


def generator(rng: np.random.Generator | int | None) -> np.random.Generator:
    """The user's generator, or a new one from their seed."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise _unusable(rng) from error


def generators(rng: np.random.Generator | int | None, count: int) -> list[np.random.Generator]:
    """An independent generator for each of so many runs."""
    try:
        return generator(rng).spawn(count)
    except TypeError as error:
        raise _unusable(rng) from error


def _unusable(rng: object) -> ArgumentError:
    return ArgumentError(f"rng must be a seed of 0 or more or a NumPy Generator, not {rng!r}")


def regressor(imputer: Any, *, also: str = "") -> Any:
    """The user's imputer, checked, or the default. `also` names the caller's other choices."""
    if imputer is None:
        return default_imputer()
    if isinstance(imputer, type):
        raise ArgumentError(f"imputer must be an instance: write {imputer.__name__}()")
    if not (hasattr(imputer, "fit") and hasattr(imputer, "predict")):
        raise ArgumentError(
            f"imputer must be a regressor with fit and predict{also}, not {imputer!r}"
        )
    return imputer
