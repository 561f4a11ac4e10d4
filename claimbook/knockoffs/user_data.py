"""Turns a user's arrays or DataFrames into checked numbers. Errors name the argument and place."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from claimbook.knockoffs.arrays import Floats, Indices, Mask
from claimbook.knockoffs.black_box import BlackBox, Loss
from claimbook.knockoffs.errors import ArgumentError

MIN_ROWS = 5
MAX_COLUMNS = 10_000
COLLINEAR = 1e-12
NAMED = 5


def black_box(model: Any, X: Any, y: Any, loss: Loss | None) -> BlackBox:
    """A fitted model with its data. A model that has `classes_` is a classifier."""
    matrix = feature_matrix(X)
    response = response_vector(y, len(matrix))
    classify = hasattr(model, "classes_")
    if loss not in (None, "squared", "log"):
        raise ArgumentError(f"loss must be 'squared' or 'log', not {loss!r}")
    if loss == "log" and not classify:
        raise ArgumentError("loss='log' needs a fitted classifier, and model has no classes_")
    return BlackBox(
        model,
        matrix,
        _indicators(response, model.classes_) if classify else _numbers(response, "y"),
        loss or ("log" if classify else "squared"),
        X.columns if isinstance(X, pd.DataFrame) else None,
    )


def feature_matrix(X: Any) -> Floats:
    """X as finite floats."""
    if hasattr(X, "toarray"):
        raise ArgumentError("X must be dense: pass X.toarray()")
    if np.ndim(X) != 2:
        raise ArgumentError(f"X must have rows and columns, not the shape {np.shape(X)}")
    rows, columns = np.shape(X)
    if rows < MIN_ROWS or not 1 <= columns <= MAX_COLUMNS:
        raise ArgumentError(
            f"X must have at least {MIN_ROWS} rows and 1 to {MAX_COLUMNS:,} columns,"
            f" not {rows:,} and {columns:,}"
        )
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and np.isfinite(X).all():
        return np.ascontiguousarray(X, dtype=float)
    frame = pd.DataFrame(X)
    return np.column_stack([_numbers(data, f"X's column {name!r}") for name, data in frame.items()])


def response_vector(y: Any, rows: int) -> "pd.Series[Any]":
    """y with one value for each row, in its own dtype."""
    if np.shape(y) not in ((rows,), (rows, 1)):
        raise ArgumentError(f"y must have one value for each of X's {rows} rows, not {np.shape(y)}")
    response = pd.DataFrame(y).iloc[:, 0]
    _refuse(response.isna().to_numpy(), response, "y", "is missing")
    return response


def feature_names(box: BlackBox) -> list[Hashable]:
    """A DataFrame's labels, or an array's positions."""
    return list(range(box.X.shape[1]) if box.columns is None else box.columns)


def feature_indices(box: BlackBox, features: Iterable[Hashable] | None) -> Indices:
    """Positions of the features, which are labels for a DataFrame and positions for an array."""
    names = feature_names(box)
    return np.arange(len(names)) if features is None else positions(features, names, "features")


def positions(wanted: Iterable[Hashable], among: Iterable[Hashable], argument: str) -> Indices:
    """Where each of the wanted names stands. One name need not be in a list."""
    names = list(among)
    listed: list[Any] = list(wanted) if pd.api.types.is_list_like(wanted) else [wanted]
    if any(isinstance(name, bool | np.bool_) for name in listed):
        raise ArgumentError(f"{argument} must list columns, not be a mask")
    if unknown := [name for name in listed if name not in names]:
        grouped = ", or is part of a group" if argument == "features" else ""
        raise ArgumentError(f"{argument} holds {unknown[0]!r}, which is not a column of X{grouped}")
    counts = Counter(names)
    if repeated := [name for name in listed if counts[name] > 1]:
        raise ArgumentError(f"{argument} holds {repeated[0]!r}, which names several columns of X")
    return np.array([names.index(name) for name in dict.fromkeys(listed)], dtype=np.intp)


def listing(names: Sequence[Hashable]) -> str:
    """The first few names, and how many more there are."""
    more = f" and {len(names) - NAMED} more" if len(names) > NAMED else ""
    return ", ".join(map(repr, names[:NAMED])) + more


def require_count(value: object, name: str, *, least: int = 1) -> None:
    """Refuse the argument `name` unless it is a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise ArgumentError(f"{name} must be a whole number of at least {least}, not {value!r}")


def redundant_columns(X: Floats) -> Mask:
    """Constant columns, and those that others fix exactly: such a feature is null by definition.

    Without more rows than columns the others fix every column, so only pairs are looked for.
    """
    redundant: Mask = np.ptp(X, axis=0) == 0
    centred = X[:, ~redundant] - X[:, ~redundant].mean(axis=0)
    unit = centred / np.linalg.norm(centred, axis=0)
    correlation = unit.T @ unit
    if len(X) > len(correlation):
        eigenvalues, vectors = np.linalg.eigh(correlation)
        fixed = (vectors[:, eigenvalues < COLLINEAR] ** 2).sum(axis=1) > COLLINEAR
    else:
        fixed = (np.abs(correlation, out=correlation) > 1 - COLLINEAR).sum(axis=1) > 1
    redundant[~redundant] = fixed
    return redundant


def _numbers(data: "pd.Series[Any]", name: str) -> Floats:
    _refuse(data.isna().to_numpy(), data, name, "is missing (NaN)")
    if data.dtype.kind in "mMc":
        raise ArgumentError(f"{name} holds {data.dtype} values, and must hold real numbers")
    numbers: Floats = pd.to_numeric(data, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    _refuse(~np.isfinite(numbers), data, name, "is not a finite number")
    return numbers


def _indicators(labels: "pd.Series[Any]", classes: Any) -> Floats:
    known = np.asarray(classes).tolist()
    matches = np.column_stack([labels.to_numpy(dtype=object) == label for label in known])
    _refuse(matches.sum(axis=1) == 0, labels, "y", f"is none of the model's classes {known}")
    return matches.astype(float)


def _refuse(bad: Mask, data: "pd.Series[Any]", name: str, fault: str) -> None:
    """Raise for the first row that is `bad`, if there is one."""
    if bad.any():
        row = int(bad.argmax())
        raise ArgumentError(f"{name} {fault} in row {data.index[row]}: {data.iloc[row]}")
