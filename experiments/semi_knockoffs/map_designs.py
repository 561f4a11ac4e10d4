"""The designs of claim 7. Each gives X, a simulated y, and which columns are null."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.preprocessing import scale

from claimbook.knockoffs.arrays import Floats, Mask
from experiments.semi_knockoffs import designs

STRENGTHS = {"Full": 1.0, "Quarter": 0.25, "Tenth": 0.1}
# bmi, bp and s6. Not s5, which is log(5 (s1 − s2 − s3)), and so is null given the other columns.
DIABETES_SIGNAL = (2, 3, 9)
WIDE, WIDE_SIGNAL = (100, 150), 12
CANCER_COLUMNS = 10  # the means of each image's measurements
CANCER_SIGNAL = (1, 4, 6)  # texture, smoothness and concavity


class Data(NamedTuple):
    """One sample, and which of its columns are null."""

    X: Floats
    y: Floats
    null: Mask


def gaussian(rng: np.random.Generator, strength: float, *, heavy_tails: bool = False) -> Data:
    """The authors' adjacent design."""
    sample = designs.adjacent(rng, strength=strength, heavy_tails=heavy_tails)
    return Data(sample.X, sample.y, sample.null)


def heavy_columns(rng: np.random.Generator, strength: float) -> Data:
    """The same with heavy tails in the columns alone, and normal noise."""
    sample = designs.adjacent(rng, strength=strength, heavy_tails=True)
    return Data(sample.X, sample.X @ sample.beta + rng.standard_normal(len(sample.X)), sample.null)


def diabetes(rng: np.random.Generator, strength: float) -> Data:
    """Real features, of which three give y."""
    X = _real("diabetes")
    signal = np.isin(range(X.shape[1]), DIABETES_SIGNAL)
    return Data(X, strength * X @ signal + rng.standard_normal(len(X)), ~signal)


def cancer(rng: np.random.Generator, strength: float) -> Data:
    """Real features, of which three give y. The noise is in proportion to the last of them."""
    X = _real("cancer")
    signal = np.isin(range(X.shape[1]), CANCER_SIGNAL)
    spread = X[:, CANCER_SIGNAL[-1]] - X[:, CANCER_SIGNAL[-1]].min()
    noise = spread / np.sqrt(np.mean(spread**2)) * rng.standard_normal(len(X))
    return Data(X, strength * X @ signal + noise, ~signal)


def non_linear(rng: np.random.Generator, strength: float) -> Data:
    """Five features give y, in part by a square, a sine and a product, which three nulls share."""
    X = rng.standard_normal((designs.ROWS, 12))
    terms = scale(np.column_stack([X[:, 0] ** 2, np.sin(2 * X[:, 1]), X[:, 2] * X[:, 3]]))
    X[:, 5:8] = (terms + X[:, 5:8]) / np.sqrt(2)
    y = strength * (X[:, :5].sum(axis=1) + terms.sum(axis=1)) + rng.standard_normal(len(X))
    return Data(X, y, np.arange(X.shape[1]) >= 5)


def wide(rng: np.random.Generator, strength: float) -> Data:
    """More independent columns than rows, of which a few give y."""
    X = rng.standard_normal(WIDE)
    signal = np.arange(X.shape[1]) < WIDE_SIGNAL
    return Data(X, strength * X @ signal + rng.standard_normal(len(X)), ~signal)


def wide_adjacent(rng: np.random.Generator, strength: float) -> Data:
    """The authors' design with more columns than rows. A quarter of them give y."""
    sample = designs.adjacent(rng, *WIDE, strength=strength)
    return Data(sample.X, sample.y, sample.null)


@cache
def _real(name: str) -> Floats:
    if name == "diabetes":
        return np.asarray(scale(load_diabetes().data))
    return np.asarray(scale(load_breast_cancer().data[:, :CANCER_COLUMNS]))


DESIGNS: dict[str, Callable[[np.random.Generator, float], Data]] = {
    "Gaussian": gaussian,
    "Heavy tails": partial(gaussian, heavy_tails=True),
    "Heavy columns": heavy_columns,
    "Diabetes": diabetes,
    "Cancer": cancer,
    "Non-linear": non_linear,
    "Wide": wide,
    "Wide and correlated": wide_adjacent,
}
