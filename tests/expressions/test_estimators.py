"""Each estimator against SciPy, statsmodels or whole matrices, on simulated tables."""

import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import claimbook
from site_builder.project.errors import InputError

rng = np.random.default_rng(0)
T = pd.DataFrame({"x": rng.uniform(1, 9, 60), "site": rng.integers(0, 11, 60)})
T["y"] = np.exp(rng.normal(0.2 * T.x, 0.6))
T["tied"] = T.y.round()
PAIRS = pd.DataFrame({"model": np.repeat(["new", "old"], 7), "seed": [*range(7)] * 2})
PAIRS["auc"] = rng.uniform(0.7, 0.9, 14)
NEW, OLD = PAIRS.auc[:7].to_numpy(), PAIRS.auc[7:].to_numpy()
UNEVEN = pd.DataFrame({"patient": np.repeat(range(7), [12, 6, 4, 3, 2, 1, 1])})
UNEVEN["x"], UNEVEN["model"] = rng.uniform(size=29), rng.choice(["new", "old"], 29)
UNEVEN["gain"] = rng.normal(size=7)[UNEVEN.patient] + rng.normal(size=29)
CONTRAST = "('auc', by='model', of=['new', 'old']"


@pytest.fixture(scope="module")
def value(shared_desk):
    return shared_desk.save(
        t=T[["x", "site", "y"]],
        tied=T[["x", "tied"]],
        uneven=UNEVEN,
        pairs=PAIRS.sample(frac=1, random_state=1),
    )


def ends(estimate):
    return pytest.approx([estimate["value"], estimate["low"], estimate["high"]], rel=1e-9)


def t_interval(sample, level=0.95):
    return [np.mean(sample), *stats.ttest_1samp(sample, 0).confidence_interval(level)]


def skewed_mean(sample, level=0.95):
    """The hull of Student's, Willink's and Zou's limits, each as its paper gives it."""
    n, logs, tail = len(sample), np.log(sample), (1 - level) / 2
    a = stats.skew(sample, bias=False) / (6 * n**0.5)
    reaches = stats.t.ppf([1 - tail, tail], n - 1)
    willink = sample.mean() - stats.sem(sample) * (np.cbrt(1 + 6 * a * (reaches - a)) - 1) / (2 * a)
    half = logs.var(ddof=1) / 2
    of_variance = half * ((n - 1) / stats.chi2.ppf(tail, n - 1) - 1)
    of_centre = stats.norm.ppf(tail) * stats.sem(logs)
    zou = math.exp(logs.mean() + half + math.hypot(of_centre, of_variance))
    limits = t_interval(sample, level)
    if n >= 10:
        limits += list(willink)
    if n < 10 or abs(stats.skew(logs)) < abs(stats.skew(sample)):
        limits.append(zou)
    return [sample.mean(), min(limits), max(limits)]


def robust_fit(y, x=None, clusters=None, column=-1):
    """CR2 for clusters and HC3 for rows, with Bell and McCaffrey's degrees of freedom."""
    y, n = np.asarray(y, float), len(y)
    design = np.ones((n, 1)) if x is None else sm.add_constant(np.asarray(x, float))
    fit, residual = sm.OLS(y, design).fit(), np.eye(n) - design @ np.linalg.pinv(design)
    labels, weights = np.arange(n) if clusters is None else clusters, np.linalg.pinv(design)[column]
    columns, variance = [], 0
    for own in (np.flatnonzero(labels == label) for label in np.unique(labels)):
        roots, axes = np.linalg.eigh(residual[np.ix_(own, own)])
        adjusted = axes / np.sqrt(roots) @ axes.T @ weights[own]
        variance += (adjusted @ fit.resid[own]) ** 2
        columns.append(residual[:, own] @ adjusted)
    eigenvalues = np.linalg.eigvalsh(np.array(columns) @ np.array(columns).T)
    error = fit.HC3_se[column] if clusters is None else variance**0.5
    return fit.params[column], error, eigenvalues.sum() ** 2 / (eigenvalues**2).sum()


def robust_interval(*arguments, **options):
    centre, error, degrees = robust_fit(*arguments, **options)
    return [centre, *stats.t.interval(0.95, degrees, centre, error)]


def hull(first, second):
    return [first[0], min(first[1], second[1]), max(first[2], second[2])]


def clopper_pearson(share, size, alpha=0.05):
    return [share, *proportion_confint(share * size, size, alpha, method="beta")]


@pytest.mark.parametrize("n", [3, 9, 12, 60])
def test_mean(value, n):
    assert ends(value(f"R.t[:{n}] | mean('y')")) == skewed_mean(T.y[:n])


def test_values_near_zero_are_not_taken_for_a_long_tail():
    squares = np.random.default_rng(0).standard_normal(4000) ** 2
    assert claimbook.mean(squares)["high"] == pytest.approx(t_interval(squares)[2], rel=0.01)
    collapsed = np.array([0.23, 0.25, 0.21, 0.24, 0.22, 0.001])
    assert claimbook.mean(collapsed)["high"] == pytest.approx(t_interval(collapsed)[2])


def test_the_mean_of_negative_values_mirrors_that_of_positive_ones(value):
    centre, low, high = skewed_mean(T.y[:9])
    assert ends(value("R.t[:9] | derive(z='-row.y') | mean('z')")) == [-centre, -high, -low]


def test_clustered_mean(value):
    expected = robust_interval(UNEVEN.gain, clusters=UNEVEN.patient)
    assert ends(value("R.uneven | mean('gain', cluster='patient')")) == expected


def test_clustered_slope(value):
    expected = robust_interval(UNEVEN.gain, UNEVEN.x, UNEVEN.patient)
    assert ends(value("R.uneven | slope('x', 'gain', cluster='patient')")) == expected


def test_clustered_difference_without_pairs(value):
    expected = robust_interval(UNEVEN.gain, UNEVEN.model == "new", UNEVEN.patient)
    call = "difference('gain', by='model', of=['new', 'old'], cluster='patient')"
    assert ends(value(f"R.uneven | {call}")) == expected


def test_clusters_across_strata(value):
    # With a column of ±1 for the two strata, the intercept is the mean of their means.
    signs = np.where(UNEVEN.model == "new", 1, -1)
    expected = robust_interval(UNEVEN.gain, signs, UNEVEN.patient, column=0)
    assert ends(value("R.uneven | mean('gain', strata='model', cluster='patient')")) == expected


def test_strata(value):
    # The mean of two strata is half the difference between the one and minus the other.
    expected = np.array(welch(NEW[:3], -OLD[:5])) / 2
    chosen = """R.pairs | where("row.seed < (3 if row.model == 'new' else 5)")"""
    assert ends(value(f"{chosen} | mean('auc', strata='model', cluster=none)")) == list(expected)


@pytest.mark.parametrize(
    "call",
    [
        "share('row.y > 5')",
        "derive(z='row.y > 5') | mean('z')",
        "derive(z='(row.y > 5) | int') | proportion('z')",
    ],
)
def test_share(value, call):
    assert ends(value(f"R.t | {call}")) == clopper_pearson((T.y > 5).mean(), 60)


def test_clustered_share(value):
    share, error, degrees = robust_fit(T.site + T.x > 9, clusters=T.site)
    size = (
        share * (1 - share) / error**2 * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, degrees)) ** 2
    )
    assert 11 < size < 60
    found = value("R.t | share('row.site + row.x > 9', cluster='site')")
    assert ends(found) == clopper_pearson(share, size)


def test_clustered_share_without_variance_counts_clusters(value):
    assert ends(value("R.pairs | share('row.auc > 0', cluster='seed')")) == clopper_pearson(1, 7)


@pytest.mark.parametrize(
    "expression",
    [
        "R.cases | column('a') | minus(R.cases | column('b'))",
        "R.cases | derive(gain='row.a - row.b') | mean('gain')",
    ],
)
def test_paired_proportions(desk, expression):
    # Of 21 pairs, 1 is won and 7 are lost. Bonett and Price add one to each count.
    desk.save(
        cases=pd.DataFrame([(1, 1), (1, 0)] + [(0, 1)] * 7 + [(0, 0)] * 12, columns=["a", "b"])
    )
    half = stats.norm.ppf(0.975) * math.sqrt((10 / 23 - (6 / 23) ** 2) / 23)
    assert ends(desk(expression)) == [-6 / 21, -6 / 23 - half, -6 / 23 + half]


@pytest.mark.parametrize(("call", "q"), [("median(", 0.5), ("quantile(0.9, ", 0.9)])
def test_quantiles(value, call, q):
    interval = stats.quantile_test(T.y, p=q).confidence_interval()
    assert ends(value(f"R.t | {call}'y')")) == [T.y.quantile(q), *interval]


@pytest.mark.parametrize("n", [8, 30, 59])
def test_interquartile_mean(value, n):
    sample = T.y[:n].to_numpy()
    winsorised = stats.mstats.winsorize(sample, (0.25, 0.25))
    half = stats.t.ppf(0.975, n - 2 * (n // 4) - 1) * winsorised.std(ddof=1) / (0.5 * n**0.5)
    centre = stats.trim_mean(sample, 0.25)
    assert ends(value(f"R.t[:{n}] | iqm('y')")) == [centre, centre - half, centre + half]


def correlation(x, y, clusters):
    """The hull of Fisher's interval and a jackknife that really leaves each cluster out."""
    whole, labels = stats.pearsonr(x, y), np.unique(clusters)
    z = np.arctanh([stats.pearsonr(x[clusters != c], y[clusters != c])[0] for c in labels])
    by_kurtosis = 3 * len(z) / stats.kurtosis(z, fisher=False) - 1
    degrees = min(by_kurtosis, robust_fit(x, clusters=clusters)[2])
    error = math.sqrt((len(z) - 1) * z.var())
    jackknife = np.tanh(stats.t.interval(0.95, degrees, np.arctanh(whole[0]), error))
    return hull([whole[0], *whole.confidence_interval()], [whole[0], *jackknife])


@pytest.mark.parametrize(
    ("call", "x", "y", "clusters"),
    [
        ("'x', 'y'", T.x, T.y, T.index),
        ("'x', 'tied', method='spearman'", T.x.rank(), T.tied.rank(), T.index),
        ("'x', 'y', cluster='site'", T.x, T.y, T.site),
    ],
    ids=["Pearson's", "Spearman's", "clustered"],
)
def test_correlation(value, call, x, y, clusters):
    table = "R.tied" if "tied" in call else "R.t"
    assert ends(value(f"{table} | correlation({call})")) == correlation(x, y, clusters)


@pytest.mark.parametrize(
    ("log", "x", "y"),
    [
        ("false", T.x, T.y),
        ("'x'", np.log(T.x), T.y),
        ("'y'", T.x, np.log(T.y)),
        ("true", np.log(T.x), np.log(T.y)),
    ],
    ids=["no logarithm", "of x", "of y", "of both"],
)
def test_slope(value, log, x, y):
    fit = sm.OLS(y.to_numpy(), sm.add_constant(x.to_numpy())).fit()
    assert ends(value(f"R.t | slope('x', 'y', log={log})")) == hull(
        [fit.params[1], *fit.conf_int()[1]], robust_interval(y, x)
    )
    assert value(f"R.t | slope('x', 'y', log={log})")["r2"] == pytest.approx(fit.rsquared)


def welch(a, b):
    return [a.mean() - b.mean(), *stats.ttest_ind(a, b, equal_var=False).confidence_interval()]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (f"difference{CONTRAST}, on='seed')", t_interval(NEW - OLD)),
        (f"difference{CONTRAST})", welch(NEW, OLD)),
        (f"ratio{CONTRAST}, on='seed')", np.exp(t_interval(np.log(NEW / OLD)))),
        (f"ratio{CONTRAST})", np.exp(welch(np.log(NEW), np.log(OLD)))),
    ],
    ids=["paired difference", "unpaired difference", "paired ratio", "unpaired ratio"],
)
def test_difference_and_ratio(value, call, expected):
    assert ends(value(f"R.pairs | {call}")) == list(expected)


@pytest.mark.parametrize(
    ("expression", "function"),
    [
        ("M | log", math.log),
        ("M | exp", math.exp),
        ("M | sqrt", math.sqrt),
        ("(-M) | abs", abs),
        ("M + 1", lambda m: m + 1),
        ("1 - M", lambda m: 1 - m),
        ("-2 * M", lambda m: -2 * m),
        ("M / 4", lambda m: m / 4),
        ("4 / M", lambda m: 4 / m),
    ],
)
def test_an_estimate_through_a_function(value, expression, function):
    centre, *limits = map(function, skewed_mean(T.y))
    found = value(expression.replace("M", "(R.t | mean('y'))"))
    assert ends(found) == [centre, *sorted(limits)]
    assert found["n"] == len(T)


@pytest.mark.parametrize("call", ["mean", "median", "iqm", "quantile(0.25)"])
def test_a_list_of_values_is_a_column(value, call):
    named = call.replace(")", ", 'y')") if "(" in call else f"{call}('y')"
    assert value(f"R.t | column('y') | {call}") == value(f"R.t | {named}")


def test_a_derived_interval_is_recomputed_at_another_level(value):
    assert list(value.traced("R.t | mean('y') | log").at(0.001)) == pytest.approx(
        np.log(skewed_mean(T.y, 0.999)[1:])
    )
    exact = clopper_pearson((T.y > 5).mean(), 60, 0.001)[1:]
    assert value.traced("R.t | share('row.y > 5')").at(0.001) == pytest.approx(exact)


@pytest.mark.parametrize(
    "expression",
    [
        "R.t[:1] | mean('y')",
        "R.t[:5] | median('y')",
        "R.t[:30] | quantile(0.9, 'y')",
        "R.t[:1] | iqm('y')",
        "R.t[:3] | correlation('x', 'y')",
        "R.t[:2] | slope('x', 'y')",
        "R.t | where(site=3) | mean('y', cluster='site')",
        "R.t | where(site=3) | share('row.y > 5', cluster='site')",
        f"R.pairs | where(seed=0) | difference{CONTRAST}, on='seed')",
        f"R.pairs | where(seed=0) | ratio{CONTRAST})",
    ],
)
def test_too_few_observations_leave_a_check_undecided(value, expression):
    check = value.check(value=expression, at_least=-1e9)
    assert check.outcome == "undecided"
    assert "an interval needs" in check.measurements[0].doubt


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("R.t | mean('Y2')", "no row has the field 'Y2'"),
        ("R.t | mean('y', clusters='patient')", "no option 'clusters'.*cluster"),
        ("R.t | quantile(90, 'y')", "between 0 and 1"),
        ("R.t | correlation('x', 'y', method='hoeffding')", "pearson"),
        ("R.t | slope('x', 'y', log='z')", "`log` is"),
        ("R.t | slope('site', 'y', log='x')", r"positive.*t\.csv:\d+"),
        ("R.pairs | mean('model')", r"expected a number.*pairs\.csv:2"),
        ("R.pairs | difference('auc', by='model', of='new')", "two groups"),
        ("(R.t | mean('x')) / (R.t | mean('y'))", "two estimates"),
        ("R.t | share(true)", "in quotes"),
        ("R.t | median('y', strata='site')", "no option 'strata'"),
        ("R.t | mean('y', per='y')", "cannot be in `per`"),
        ("R.t | mean('y', cluster=3)", "`cluster` takes a column's name"),
        ("R.t | length | proportion(99, cluster='site')", "a count has none"),
        ("R.t | mean('x') | minus(R.t | mean('y'), per='site')", "filters that make"),
        (f"R.pairs | difference{CONTRAST}, strata='model')", "rows of both groups"),
    ],
)
def test_misuse_is_named(value, expression, message):
    with pytest.raises(InputError, match=message):
        value(expression)
