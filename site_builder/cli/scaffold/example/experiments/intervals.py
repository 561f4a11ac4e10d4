"""How often intervals for a mean cover it, with Student's quantile and with the normal one."""

from functools import partial

import numpy as np
from scipy.special import ndtri, stdtrit

from claimbook import Estimate, proportion, replicate, write_json

LEVEL = 0.95
REPS = 4000
SIZES = [3, 5, 10, 30]


def standardised_error(rng: np.random.Generator, n: int, skewed: bool) -> float:
    """How many standard errors a sample's mean lies from the true mean, which is 0."""
    sample = rng.exponential(size=n) - 1 if skewed else rng.normal(size=n)
    return float(abs(sample.mean()) / (sample.std(ddof=1) / np.sqrt(n)))


def simulate(n: int, *, skewed: bool) -> list[float]:
    """The standardised errors of many samples of this size."""
    return replicate(partial(standardised_error, n=n, skewed=skewed), REPS, seed=[1, n])


def coverage(errors: list[float], quantile: float) -> Estimate:
    """The share of simulated samples whose interval, with this quantile, covers the mean."""
    return proportion(sum(error <= quantile for error in errors), REPS)


def main() -> None:
    upper = (1 + LEVEL) / 2
    cells = []
    for n in SIZES:
        errors, student = simulate(n, skewed=False), stdtrit(n - 1, upper)
        cells.append(
            {
                "n": n,
                "student": coverage(errors, student),
                "normal": coverage(errors, ndtri(upper)),
                "skewed": coverage(simulate(n, skewed=True), student),
            }
        )
    write_json("outputs/intervals.json", {"level": LEVEL, "reps": REPS, "cells": cells})


if __name__ == "__main__":
    main()
