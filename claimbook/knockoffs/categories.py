"""Categorical columns: codes for the estimator, and their own values again for the model."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError

from claimbook.knockoffs import user_data
from claimbook.knockoffs.black_box import BlackBox, Loss
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.terms import FEW_VALUES, is_few

MAX_LEVELS = 100

Levels = dict[int, "pd.Series[Any]"]  # by column position: the value of each code, in its dtype


class Decoding:
    """A model that is handed codes, and passes on the values that they stand for."""

    def __init__(self, model: Any, levels: Levels) -> None:
        self._model, self._levels = model, levels

    def __getattr__(self, name: str) -> Any:
        # Its methods are wrapped on demand, so that it has just those that the model has.
        found = getattr(self._model, name)
        return (lambda rows: found(self._decode(rows))) if callable(found) else found

    def _decode(self, rows: Any) -> Any:
        """The rows with each categorical column's own values and dtype."""
        frame = pd.DataFrame(rows).copy()
        for j, values in self._levels.items():
            frame.isetitem(j, values.array.take(frame.iloc[:, j].to_numpy(dtype=np.intp)))
        return frame if isinstance(rows, pd.DataFrame) else frame.to_numpy()


def coded_box(
    model: Any, X: Any, y: Any, loss: Loss | None, categorical: Iterable[Hashable] | None
) -> tuple[BlackBox, Levels]:
    """The model with its data, in which each categorical column holds codes that count from 0."""
    if np.ndim(X) != 2 or hasattr(X, "toarray"):
        return user_data.black_box(model, X, y, loss), {}  # which refuses it
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
    named = user_data.positions(() if categorical is None else categorical, frame, "categorical")
    found = [
        j
        for j, dtype in enumerate(frame.dtypes)
        if j in named or (dtype.kind == "O" and is_categorical(frame.iloc[:, j]))
    ]
    if not found:
        return user_data.black_box(model, X, y, loss), {}

    coded, levels = frame.copy(), {}
    for j in found:
        column = frame.iloc[:, j]
        levels[j] = column.drop_duplicates()
        if len(levels[j]) > MAX_LEVELS:
            raise ArgumentError(
                f"X's column {frame.columns[j]!r} has {len(levels[j]):,} categories, and at most"
                f" {MAX_LEVELS} can be tested: merge the rare ones, or drop an identifier"
            )
        coded.isetitem(j, np.where(column.isna(), np.nan, pd.factorize(column)[0]))
    box = user_data.black_box(model, coded if frame is X else coded.to_numpy(), y, loss)
    return replace(box, model=Decoding(model, levels)), levels


@contextmanager
def explaining_failure(model: Any, X: Any, box: BlackBox, levels: Levels) -> Iterator[None]:
    """Names the column where a model fails because it disagrees with us on what is a category."""
    try:
        yield
    except (ValueError, TypeError) as error:
        names, cause = user_data.feature_names(box), str(error)[:200]
        if isinstance(error, ArgumentError | NotFittedError):
            raise
        if not _can_predict(model, X):
            if text := [names[j] for j, values in levels.items() if values.dtype.kind == "O"]:
                raise ArgumentError(
                    f"model cannot predict from X, whose column {text[0]!r} holds categories:"
                    f" {cause}"
                ) from error
        elif few := [n for j, n in enumerate(names) if j not in levels and is_few(box.X[:, j])]:
            raise ArgumentError(
                f"model failed on redrawn values, which fall between a column's own. If it encodes"
                f" {user_data.listing(few)} as categories, list them in categorical=."
                f" It said: {cause}"
            ) from error
        raise


def _can_predict(model: Any, X: Any) -> bool:
    try:
        model.predict(X)
    except (ValueError, TypeError, AttributeError):
        return False
    return True


def is_categorical(column: "pd.Series[Any]") -> bool:
    """Text among many numbers is likely a typing error, which is refused later with its row."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if pd.api.types.infer_dtype(column) != "string":
        return False
    words = pd.to_numeric(column.drop_duplicates(), errors="coerce").isna()
    return bool(words.all() or (words.any() and len(words) <= FEW_VALUES))
