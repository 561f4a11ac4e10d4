"""The filters that turn observations into an estimate. The statistics are in `estimates`."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from site_builder import estimates
from site_builder.expressions import intervals
from site_builder.expressions.arithmetic import apply, as_number, calculate
from site_builder.expressions.intervals import IndependentUnits, TracedEstimate, as_estimate
from site_builder.expressions.noise import settled
from site_builder.expressions.pairing import column_names, pair, pair_on
from site_builder.expressions.row_expression import ExpressionScope
from site_builder.expressions.selecting import conditions_of, equality, filtered, select
from site_builder.expressions.summary_rows import summary_doubt
from site_builder.results.basis import NOTHING, Basis, Cause, Mark, doubt
from site_builder.results.column import CellState, Positions, joint_codes
from site_builder.results.shapes import as_table, as_values
from site_builder.results.table import Cells, Name, Store, Table
from site_builder.results.values import (
    basis_of,
    computed,
    describe,
    is_estimate,
    is_gap,
    is_list,
    is_number,
    is_truth,
    quantity_of,
)

Fit = Callable[..., Mapping[str, Any]]  # takes `alpha`


class Sample(NamedTuple):
    """Observations as an array for `estimates`, with all that they rest on."""

    numbers: NDArray[np.float64]  # NaN where one is missing
    basis: Basis

    @classmethod
    def of(cls, values: Table) -> "Sample":
        """The sample in a list of values. An estimate among them counts as its value."""
        cells = values.column(None)
        if cells.array.dtype == object:
            cells = cells.mapped(
                lambda cell: as_number(cell["value"] if is_estimate(cell) else cell)
            )
        basis = values.basis | cells.basis | values.if_empty | summary_doubt(values)
        if len(values) > 1:
            basis = Basis(basis - {Mark.TRUTH, Mark.TEXT}).plus(Mark.NUMBER)
        if values.basis.is_evidence and len(values) and not cells.shared.is_evidence:
            basis = basis.plus(Mark.TYPED_INTERVAL)  # a column that `derive` made of nothing
        numbers = cells.array.astype(float, copy=False)
        return cls(numbers, basis | _invented(values))

    def logarithms(self, values: Table) -> "Sample":
        """The sample's logarithms. `values` serves to name a cell that is not positive."""
        if (self.numbers <= 0).any():
            cell = values[int((self.numbers <= 0).argmax())]
            raise ValueError(
                f"values must be positive to take their logarithms, unlike {describe(cell)}"
            )
        return Sample(np.log(self.numbers), self.basis)


def mean(data: Any, key: Name = None, *, cluster: Any = None) -> TracedEstimate:
    """The mean of a column or a list, with Student's t interval.

    `cluster` names the columns whose rows belong together, and makes the interval cluster-robust.
    """
    values = as_values(data, key)
    numbers, basis = Sample.of(values)
    if cluster is None:
        return _estimate(partial(estimates.mean, numbers), basis, numbers)
    codes, units, more = _clusters(values.rows, cluster)
    fit = partial(estimates.clustered_mean, numbers, codes)
    return _estimate(fit, basis | more, numbers, units=units)


def standard_deviation(data: Any, key: Name = None) -> Any:
    """The filter `std`: the sample's standard deviation, on n − 1, without an interval."""
    numbers, basis = Sample.of(as_values(data, key))
    if len(numbers) < 2:
        why = "a standard deviation needs 2 observations or more"
        return computed(math.nan, basis if basis.doubts else basis | doubt(Cause.TOO_FEW, why))
    return computed(float(numbers.std(ddof=1)), basis)


def median(data: Any, key: Name = None) -> TracedEstimate:
    """The median of a column or a list, with an interval from order statistics."""
    return quantile(data, 0.5, key)


def quantile(data: Any, q: float, key: Name = None) -> TracedEstimate:
    """The quantile `q` of a column or a list, with an interval from order statistics."""
    if not (is_number(q) and 0 < q < 1):
        raise ValueError('quantile takes a share between 0 and 1 first, as in quantile(0.9, "auc")')
    numbers, basis = Sample.of(as_values(data, key))
    fewest = math.ceil(math.log(estimates.ALPHA / 2) / math.log(max(q, 1 - q)))
    return _estimate(partial(estimates.quantile, numbers, float(q)), basis, fewest=fewest)


def iqm(data: Any, key: Name = None) -> TracedEstimate:
    """The interquartile mean of a column or a list: the mean of its middle half."""
    numbers, basis = Sample.of(as_values(data, key))
    return _estimate(partial(estimates.interquartile_mean, numbers), basis, numbers)


def proportion(data: Any, trials: Any = None) -> TracedEstimate:
    """A share with Wilson's interval: a count out of `trials`, or the true values in a list.

    Text in place of `trials` names a column of truth values.
    """
    if trials is None or isinstance(trials, str):
        numbers, basis = Sample.of(as_values(data, trials))
        if not np.isin(numbers[np.isfinite(numbers)], (0, 1)).all():
            raise ValueError("proportion needs true or false values, or a count and its trials")
        return _proportion(numbers.sum(), len(numbers), basis)
    return _proportion(as_number(data), as_number(trials), basis_of(data, trials))


def share(
    scope: ExpressionScope, data: Any, condition: Any = "row", /, *, cluster: Any = None
) -> TracedEstimate:
    """The share of rows for which an expression is true, with Wilson's interval."""
    expression = scope.parse(condition, 'share("row.p < 0.05")')
    rows = as_values(data) if expression.reads == [None] else as_table(data, expression.reads)
    # Asking which rows are missing leaves none out.
    selection = select(rows, conditions_of(expression, rows), trusted=CellState.ASKED)
    basis = (rows.basis | selection.basis | rows.if_empty | summary_doubt(rows)).plus(Mark.NUMBER)
    outcomes = np.where(selection.unsure, math.nan, selection.kept)
    if cluster is None:
        return _proportion(outcomes.sum(), len(rows), basis)
    codes, units, more = _clusters(rows.rows, cluster)
    fit = partial(estimates.clustered_proportion, outcomes, codes)
    return _estimate(fit, basis | more, units=units)


def correlation(data: Any, x: Name, y: Name = None, method: str = "pearson") -> TracedEstimate:
    """Pearson's or Spearman's correlation of the columns `x` and `y`.

    Without `y`, `data` and `x` are two lists of values, which are paired as `minus` pairs them.
    """
    if (kind := str(method).lower()) not in ("pearson", "spearman"):
        raise ValueError(f'`method` is "pearson" or "spearman", not {describe(method)}')
    xs, ys = map(Sample.of, _two_columns(data, x, y))
    fit = partial(estimates.correlation, xs.numbers, ys.numbers, ranked=kind == "spearman")
    return _estimate(fit, xs.basis | ys.basis, fewest=4)


def slope(data: Any, x: Name, y: Name = None, log: Any = False) -> TracedEstimate:
    """The least-squares slope of y on x. `log` is "x", "y", or true for both."""
    logged = {"x": "x", "y": "y", "xy": "xy", "both": "xy"}.get(str(log).lower())
    if logged is None and not (is_truth(log) or log in (0, 1, None)):
        raise ValueError(f'`log` is "x", "y", true or false, not {describe(log)}')
    xs, ys = (
        Sample.of(values).logarithms(values)
        if axis in (logged or "xy" * bool(log))
        else Sample.of(values)
        for axis, values in zip("xy", _two_columns(data, x, y), strict=True)
    )
    basis = xs.basis | ys.basis
    if len(xs.numbers) < 2 or np.ptp(xs.numbers) == 0:
        why = f"a slope needs two different values of '{x}'"
        return _unknown(
            len(xs.numbers), basis if basis.doubts else basis | doubt(Cause.TOO_FEW, why)
        )
    return _estimate(partial(estimates.slope, xs.numbers, ys.numbers), basis, fewest=3)


def estimate(data: Any, interval: Any = None) -> TracedEstimate:
    """Make an estimate of a stored `[low, high]`, at its midpoint, or of a value and an `interval`.

    A column, or a list of any other length, gives its mean.
    """
    if interval is None and is_estimate(data):
        return as_estimate(data)
    ends = as_values(data if interval is None else interval)
    if interval is None and (len(ends) != 2 or (is_list(data) and isinstance(ends.store, Cells))):
        return mean(data)
    low, high, *_ = [*map(as_number, ends), math.nan, math.nan]
    if len(ends) != 2 or low > high:
        raise ValueError(f"{list(ends)} is not a [low, high] pair. For per-seed values use `mean`")
    if interval is not None:
        return intervals.given(as_number(data), low, high, None, ends.basis)
    return intervals.given(
        calculate(calculate(low, "+", high), "/", 2), low, high, None, ends.basis
    )


def minus(first: Any, second: Any, on: Any = None) -> TracedEstimate:
    """The difference of two paired columns, or of two independent estimates."""
    if any(is_estimate(side) or is_number(side) for side in (first, second)):
        if on is not None:
            raise TypeError("`on` pairs two columns, and estimates have no rows to pair")
        if not (is_estimate(first) or is_estimate(second)):
            raise TypeError("minus needs an estimate or two columns. Subtract plain numbers with -")
        if not (is_estimate(first) and is_estimate(second)):
            return as_estimate(calculate(first, "-", second))
        return intervals.independent_difference(as_estimate(first), as_estimate(second))
    return _paired(as_values(first), as_values(second), on, Sample.of)


def difference(data: Any, key: Name, by: str, of: Any, on: Any = None) -> TracedEstimate:
    """The mean of column `key` in the first group `of`, less that in the second.

    The column `by` names each row's group. Rows are paired `on` a key, or else the interval is
    Welch's.
    """
    return _contrast(data, key, by, of, on, Sample.of)


def ratio(data: Any, key: Name, by: str, of: Any, on: Any = None) -> TracedEstimate:
    """The ratio of two groups' geometric means. The arguments are those of `difference`."""
    logged = _contrast(data, key, by, of, on, lambda values: Sample.of(values).logarithms(values))
    return as_estimate(apply("exp", logged))


def _contrast(
    data: Any, key: Name, by: str, of: Any, on: Any, sample: Callable[[Table], Sample]
) -> TracedEstimate:
    if not is_list(of) or len(of) != 2 or of[0] == of[1]:
        raise ValueError('`of` takes the two groups to compare, as in of=["new", "old"]')
    rows = as_table(data, [key, by])
    rows.column(key)
    first, second = (filtered(rows, [equality(rows, by, group)]).cells(key) for group in of)
    if on is not None:
        return _paired(first, second, on, sample)
    a, b = sample(first), sample(second)
    fit = partial(estimates.welch_difference, a.numbers, b.numbers)
    both = np.concatenate([a.numbers, b.numbers])
    units = IndependentUnits(min(len(first), len(second)), "observations a group")
    return _estimate(fit, a.basis | b.basis, both, units=units)


def _paired(
    first: Table, second: Table, on: Any, sample: Callable[[Table], Sample]
) -> TracedEstimate:
    a, b = sample(first), sample(second)
    basis, partners = a.basis | b.basis, None
    if first and second:
        names = on is not None and column_names(on, "on")
        partners, more = pair_on(first.rows, second.rows, names) if names else pair(first, second)
        basis |= more
    if partners is None:
        return _unknown(0, basis)
    theirs = b.numbers[partners]
    gains = settled(a.numbers - theirs, np.maximum(abs(a.numbers), abs(theirs)))
    return _estimate(
        partial(estimates.mean, gains), basis, gains, units=IndependentUnits(len(gains), "pairs")
    )


def _two_columns(data: Any, x: Any, y: Name) -> tuple[Table, Table]:
    if y is not None:
        rows = as_table(data, [x, y])
        return rows.cells(x), rows.cells(y)
    if isinstance(x, str):
        raise TypeError('name two columns, as in ("n", "error")')
    first, second = as_values(data), as_values(x)
    partners, basis = pair(first, second)
    if partners is None:
        return first.take(np.arange(0), basis), second.take(np.arange(0))
    return first, second.take(partners, basis)


def _clusters(rows: Table, cluster: Any) -> tuple[Positions, IndependentUnits, Basis]:
    keys = [rows.column(name) for name in column_names(cluster, "cluster")]
    codes = joint_codes([key.codes for key in keys])
    units = IndependentUnits(int(codes.max(initial=-1)) + 1, "clusters")
    return codes, units, Basis.joint(key.basis for key in keys).as_choice


def _proportion(successes: float, trials: float, basis: Basis) -> TracedEstimate:
    if is_gap(float(successes)) or is_gap(float(trials)):
        return _unknown(0 if is_gap(float(trials)) else int(trials), basis)

    def limits(alpha: float, times: float) -> intervals.Ends:
        return estimates.wilson(successes * times, trials * times, alpha)

    return TracedEstimate(estimates.proportion(successes, trials), limits, basis)


def _estimate(
    fit: Fit,
    basis: Basis,
    summed: NDArray[np.float64] | None = None,
    *,
    fewest: int = 2,
    units: IndependentUnits | None = None,
) -> TracedEstimate:
    """An estimate from `fit`, which is called again for an interval at another level.

    `summed` holds what was added up, whose size sets the rounding error. With fewer `units` than
    `fewest`, the estimate gets a doubt.
    """
    fields = dict(fit())
    if summed is not None and len(summed):
        scale = float(abs(summed).max())
        fields |= {key: settled(fields[key], scale) for key in ("value", "low", "high")}
    count, name = units or IndependentUnits(fields["n"])
    if 0 < count < fewest:
        basis |= doubt(Cause.TOO_FEW, f"an interval needs {fewest} {name} or more, not {count}")
    projected = intervals.scaled(fields["value"], fields["low"], fields["high"], count)

    def limits(alpha: float, times: float) -> intervals.Ends:
        if times != 1:
            return projected(alpha, times)
        refit = fit(alpha=alpha)
        # Order statistics run out at a strict level. The interval then has no ends.
        return (-math.inf, math.inf) if math.isnan(refit["low"]) else (refit["low"], refit["high"])

    return TracedEstimate(fields, limits, basis, units)


def _unknown(n: int, basis: Basis) -> TracedEstimate:
    fields = {"value": math.nan, "low": math.nan, "high": math.nan, "n": n}
    return TracedEstimate(fields, lambda alpha, times: (math.nan, math.nan), basis)


def _invented(values: Table) -> Basis:
    """A doubt or a mark for repeated or typed observations, which narrow an interval at will."""
    if values.chosen is not None and len(values) > 1 and np.bincount(values.chosen).max() > 1:
        return doubt(Cause.ROWS, "some rows are counted twice")
    if type(values.store) is Store and values.basis.is_evidence:
        quantities = [quantity_of(cell) for cell in values if is_number(cell)]
        sources = [quantity for quantity in quantities if not isinstance(quantity, float)]
        if None in sources or len(set(sources)) < len(sources):
            return Basis.of(Mark.TYPED_INTERVAL)
    return NOTHING
