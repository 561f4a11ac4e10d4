"""Means and their differences, with intervals that allow for a long tail."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from site_builder.expressions.inference import sandwich
from site_builder.expressions.inference.fit import (
    Codes,
    Ends,
    Fitted,
    Numbers,
    critical_value,
    hull,
    student,
    student_reach,
    without_interval,
)

_FEWEST_FOR_SKEWNESS = 10
_FEWEST_FOR_LOG_NORMAL = 3
_ONE_PERCENT = 2.326  # standard errors, on one side
_WIDE_SPREAD = 0.5  # a standard deviation of logarithms
_LONGEST_TAIL = 30.0  # A logarithm, past which a limit says nothing and would soon overflow.


def mean(
    values: Numbers,
    *,
    clusters: Codes | None = None,
    strata: Codes | None = None,
    may_be_log_normal: bool = True,
) -> Fitted:
    """The mean, with the hull of three intervals.

    They are Student's; Willink's, from 10 units; and for values of one sign, from 3 units, the far
    limit of a log-normal mean. The last is left out if the logarithms are clearly skewed to the
    left or, from 10 units, are the more skewed. Give `may_be_log_normal=False` for values that are
    logarithms already.
    """
    spread = sandwich.of_mean(values, clusters, strata)
    size = len(spread.scores)
    fits = [student(spread.value, spread.variance, spread.degrees, size)]
    if not spread.variance > 0:
        return fits[0]
    # Uneven clusters count as fewer, and the scores of a few would look skewed by their sizes.
    if round(spread.degrees) + 1 >= _FEWEST_FOR_SKEWNESS:
        fits.append(_willink(spread))
    if may_be_log_normal and strata is None and _have_one_sign(values):
        units = abs(values)
        if clusters is not None:
            units = np.bincount(clusters, units) / np.bincount(clusters)
        if _could_be_log_normal(units):
            fits.append(_log_normal(spread.value, units))
    return hull(fits)


def has_long_tail(values: Numbers) -> bool:
    """Whether they could be log-normal, with a spread at which that matters, as run times' can."""
    if not (_have_one_sign(values) and _could_be_log_normal(abs(values))):
        return False
    return bool(np.log(abs(values)).std(ddof=1) > _WIDE_SPREAD)


def difference(
    values: Numbers,
    sides: Codes,
    *,
    clusters: Codes | None = None,
    strata: Codes | None = None,
    may_be_log_normal: bool = True,
) -> Fitted:
    """The mean of the values on side 0 less that of those on side 1, without pairs.

    The interval is Welch's, with each side's part stretched as far as `mean` stretches Student's.
    """
    count = 1 if strata is None else int(strata.max()) + 1
    cells = sides if strata is None else 2 * strata + sides
    spread = sandwich.of_cell_means(values, cells, np.tile([1.0, -1.0], count) / count, clusters)
    parts = [side_of(values, sides == side, clusters, strata) for side in (0, 1)]
    size = min(len(own) if units is None else len(np.unique(units)) for own, units, _ in parts)
    variance, degrees, value = spread.variance, spread.degrees, spread.value
    if not variance > 0:
        return student(value, variance, degrees, size)
    (ours, our_stretch), (theirs, their_stretch) = (
        _error_and_stretch(*part, may_be_log_normal) for part in parts
    )
    if ours == theirs == 0:  # The variance is only a rounding error.
        return student(value, 0, degrees, size)

    def limits(alpha: float, times: float) -> Ends:
        our_below, our_above = our_stretch(alpha, times)
        their_below, their_above = their_stretch(alpha, times)
        unit = student_reach(variance, degrees, alpha, times) / math.hypot(ours, theirs)
        below = math.hypot(ours * our_below, theirs * their_above)
        above = math.hypot(ours * our_above, theirs * their_below)
        return value - unit * below, value + unit * above

    return Fitted(value, size, limits)


def shared_error(
    centre: float, values: Numbers, errors: Numbers, degrees: float, *, strata: Codes | None = None
) -> Fitted:
    """The least interval around the `centre` of estimates that may share their test set.

    `errors` has a row for each of the `values`: its standard error below, and above. Whatever part
    of their own variance does not show as scatter is common to them, and does not average out.
    That part is known no better than one error is, which has these `degrees` of freedom.
    """
    cells = np.zeros(len(values), np.intp) if strata is None else strata
    sizes = np.bincount(cells)
    if sizes.min() < 2:
        return without_interval(centre, len(values))
    residuals = values - sandwich.cell_means(values, cells)[cells]
    scatter = np.bincount(cells, residuals**2) / (sizes - 1)
    own = np.array([np.bincount(cells, side**2) / sizes for side in errors.T])
    shared = np.maximum(own - scatter, 0).sum(axis=1) / len(sizes) ** 2
    averaged = float(np.sum(scatter / sizes)) / len(sizes) ** 2

    def limits(alpha: float, times: float) -> Ends:
        reach = student_reach(averaged, math.inf, alpha, times)
        below, above = (
            math.hypot(reach, student_reach(side, degrees, alpha, times)) for side in shared
        )
        return centre - below, centre + above

    return Fitted(centre, len(values), limits)


def side_of(
    values: Numbers, chosen: NDArray[np.bool_], clusters: Codes | None, strata: Codes | None
) -> tuple[Numbers, Codes | None, Codes | None]:
    """The chosen values with their clusters and strata, each coded from 0 again."""
    own_clusters, own_strata = (
        None if codes is None else np.unique(codes[chosen], return_inverse=True)[1]
        for codes in (clusters, strata)
    )
    return values[chosen], own_clusters, own_strata


def _error_and_stretch(
    values: Numbers, clusters: Codes | None, strata: Codes | None, may_be_log_normal: bool
) -> tuple[float, Callable[[float, float], Ends]]:
    """A mean's standard error, and how many times as far as Student's its interval reaches."""
    spread = sandwich.of_mean(values, clusters, strata)
    variance, degrees = spread.variance, spread.degrees
    fit = mean(values, clusters=clusters, strata=strata, may_be_log_normal=may_be_log_normal)

    def stretch(alpha: float, times: float) -> Ends:
        half = student_reach(variance, degrees, alpha, times)
        below, above = fit.reach(alpha, times)
        return (max(below / half, 1), max(above / half, 1)) if half > 0 else (1, 1)

    return math.sqrt(variance), stretch


def _willink(spread: sandwich.Sandwich) -> Fitted:
    """Willink's (2005) interval for the mean of an asymmetric distribution."""
    value, size, degrees = spread.value, len(spread.scores), spread.degrees
    error, skewness = math.sqrt(spread.variance), _skewness(spread.scores)

    def limits(alpha: float, times: float) -> Ends:
        a = skewness / (6 * math.sqrt(size * times))
        t = critical_value((degrees + 1) * times - 1, alpha)
        low, high = (value - _willink_g(r, a) * error / math.sqrt(times) for r in (t, -t))
        return low, high

    return Fitted(value, size, limits)


def _willink_g(r: float, a: float) -> float:
    """His G(r) = ((1 + 6a(r − a)) ** (1/3) − 1) / 2a, in a form that also holds at a = 0."""
    root = math.cbrt(1 + 6 * a * (r - a))
    return 3 * (r - a) / (root**2 + root + 1)


def _have_one_sign(values: Numbers) -> bool:
    return bool((values > 0).all() or (values < 0).all())


def _could_be_log_normal(sizes: Numbers) -> bool:
    n = len(sizes)
    if n < _FEWEST_FOR_LOG_NORMAL:
        return False
    skewness = _skewness(np.log(sizes))
    error = math.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3)))
    # Values near zero spread the logarithms, which would be taken for a long tail of large values.
    if skewness < -_ONE_PERCENT * error:
        return False
    return n < _FEWEST_FOR_SKEWNESS or abs(skewness) < abs(_skewness(sizes))


def _log_normal(value: float, sizes: Numbers) -> Fitted:
    """The limit away from zero of a log-normal mean, from Zou, Huo and Taleban (2009)."""
    from scipy.special import chdtri

    logarithms, count = np.log(sizes / sizes.mean()), len(sizes)
    centre, variance = float(logarithms.mean()), float(logarithms.var(ddof=1))

    def limits(alpha: float, times: float) -> Ends:
        n = count * times
        of_centre = critical_value(alpha=alpha) * math.sqrt(variance / n)
        of_variance = variance / 2 * ((n - 1) / chdtri(n - 1, 1 - alpha / 2) - 1)
        exponent = centre + variance / 2 + math.hypot(of_centre, of_variance)
        far = value * math.exp(min(exponent, _LONGEST_TAIL))
        return (value, far) if value > 0 else (far, value)

    return Fitted(value, count, limits)


def _skewness(values: Numbers) -> float:
    """The adjusted Fisher-Pearson coefficient, or 0 for values that do not vary."""
    n, centred = len(values), values - values.sum() / len(values)
    deviation = math.sqrt(centred @ centred / (n - 1))
    if not deviation > 0:
        return 0
    scaled = centred / deviation
    return n * float(scaled**2 @ scaled) / ((n - 1) * (n - 2))
