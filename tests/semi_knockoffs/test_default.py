"""The default test keeps its level where the paper's does not, and finds what that one misses."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from statsmodels.stats.multitest import multipletests

from claimbook.knockoffs import (
    AssumptionWarning,
    flexible,
    hrt,
    selection_frequency,
    semi_knockoffs,
)
from experiments.semi_knockoffs import designs, level_map

pytestmark = pytest.mark.filterwarnings("error")


def around_ridge(X, y, **options):
    return semi_knockoffs(Ridge().fit(X, y), X, y, check=False, rng=0, **options)


def sharing(table, seed, term):
    """x1 is null, and shares the term with y. x3 matters."""
    rng, X = table(seed, columns=5)
    common = term(X) / term(X).std()
    X["x1"] = common + 0.7 * X.x1
    return X, common + X.x3 + 0.7 * rng.standard_normal(300)


def test_on_linear_data_it_is_the_robust_t_test(table):
    rng, X = table(0, rows=1000)
    y = 0.08 * X.x0 + np.exp(X.x1 / 3) * rng.standard_normal(1000)
    expected = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC2").tvalues[1:].abs()
    assert stats.norm.isf(around_ridge(X, y).pvalues / 2) == pytest.approx(expected, abs=0.05)


def test_a_few_wild_values_of_y_do_not_hide_an_effect(table, most):
    default, t_test = [], []
    for seed in range(40):
        rng, X = table(seed)
        y = 0.25 * X.x0 + np.exp(rng.standard_normal(300))
        default.append(around_ridge(X, y).pvalues <= 0.05)
        t_test.append(sm.OLS(y, sm.add_constant(X)).fit().pvalues["x0"] <= 0.05)
    power, *type1 = np.mean(default, axis=0)
    assert power > np.mean(t_test) and np.mean(type1) <= most(0.05, 40 * len(type1))


def test_a_large_sample_tests_the_mean_of_skewed_noise(table):
    rng, X = table(0, rows=20_000)
    y = np.exp(X.x0 / 2) * (rng.exponential(size=len(X)) - 1)
    expected = sm.OLS(y, sm.add_constant(X)).fit(cov_type="HC2").tvalues["x0"]
    found = around_ridge(X, y, features="x0").pvalues[0]
    assert stats.norm.isf(found / 2) == pytest.approx(abs(expected), abs=0.3)


def test_p_values_depend_on_neither_model_nor_seed_nor_units(table):
    X, y = sharing(table, 0, lambda X: X.x0**2)
    rescaled = X * [1e-6, 1, -1e6, 3, 1] + 5
    other = semi_knockoffs(DummyRegressor().fit(X, y), rescaled, 1e4 * y, permutations=2)
    assert other.pvalues == pytest.approx(around_ridge(X, y).pvalues, rel=1e-4)


def test_selection_is_benjamini_hochberg_and_the_paper_s_statistics_are_kept():
    sample = designs.adjacent(np.random.default_rng(0), p=20, strength=0.15)
    result, paper = (around_ridge(sample.X, sample.y, method=m) for m in ("adjusted", "paper"))
    expected = np.flatnonzero(multipletests(result.pvalues, 0.2, "fdr_bh")[0]).tolist()
    assert expected and result.select(0.2) == expected
    assert result.select(0.2, by="W") == paper.select(0.2)
    assert (result.screened == np.maximum(paper.screened, result.pvalues)).all()
    assert (result.corrected == np.maximum(paper.corrected, result.pvalues)).all()


def test_a_weak_signal_keeps_the_false_discovery_rate_and_the_t_test_s_power():
    rng, runs = np.random.default_rng(0), []
    for _ in range(40):
        sample = designs.adjacent(rng, p=20, strength=0.1)
        t_test = level_map.t_test(sample)
        chosen = [
            level_map.selected(around_ridge(sample.X, sample.y, method=method))
            for method in ("adjusted", "paper")
        ] + [stats.false_discovery_control(t_test) <= 0.2]
        runs.append([level_map.score(t_test, mask, sample.null) for mask in chosen])
    default, paper, t_test = (pd.DataFrame(column) for column in zip(*runs, strict=True))
    assert default.fdr.mean() <= 0.2 + 2 * default.fdr.sem()
    assert paper.fdr.mean() > 0.2 + 3 * paper.fdr.sem()
    margin = default.power - 0.85 * t_test.power
    assert margin.mean() > -margin.sem()


TERMS = {
    "square": lambda X: X.x0**2,
    "product of three": lambda X: X.x0 * X.x2 * X.x4,
    "distance": lambda X: (X.x0 - X.x2).abs(),
    "largest of three": lambda X: X[["x0", "x2", "x4"]].max(axis=1),
    "threshold": lambda X: 1.0 * (X.x0 > 0.5),
}


@pytest.mark.parametrize("name", TERMS)
def test_a_null_that_shares_a_term_with_y_is_not_rejected(table, most, name):
    samples, both = [sharing(table, seed, TERMS[name]) for seed in range(15)], ["x1", "x3"]
    pvalues = [around_ridge(X, y, features=both).pvalues for X, y in samples]
    type1, power = np.mean(np.array(pvalues) <= 0.05, axis=0)
    assert type1 <= most(0.05, 15) and power > 0.8
    assert around_ridge(*samples[0], features="x1", method="paper").screened[0] < 0.05


LINKS = {  # the null feature and y, from a sum of many columns and their own noise
    "a logistic y": lambda total, own: (total + 0.4 * own[0], 2.5 * total - 3 + 1.8 * own[1] > 0),
    "two rare events": lambda total, own: 1.0 * (2 * total - 2 + own > 0),
    "a nearly linear y": lambda total, own: (
        np.exp(total) + 0.5 * own[0],
        total + 0.12 * np.exp(total) + own[1],
    ),
}


@pytest.mark.parametrize("name", LINKS)
def test_a_null_that_follows_the_same_sum_of_many_columns_is_not_rejected(table, most, name):
    pvalues = []
    for seed in range(20):
        rng, X = table(seed, rows=800, columns=20)
        own = rng.standard_normal((2, 800)) + np.outer([0, 0.4], X.x0)
        X["x1"], y = LINKS[name](X.to_numpy()[:, 2:].sum(axis=1) / 18**0.5, own)
        pvalues.append(around_ridge(X, 1.0 * y, features=["x0", "x1"]).pvalues)
    power, type1 = np.mean(np.array(pvalues) <= 0.05, axis=0)
    assert type1 <= most(0.05, 20) and power > 0.8


def test_a_feature_that_shares_a_term_and_also_matters_is_found(table):
    X, y = sharing(table, 0, TERMS["square"])
    assert around_ridge(X, y + 0.5 * X.x1, features="x1").pvalues[0] < 0.001


def test_what_cannot_be_fitted_gets_no_p_value_and_a_reason(table):
    X, y = sharing(table, 0, lambda X: np.sign(X.x0 * X.x2))
    with pytest.warns(AssumptionWarning, match="no p-value for 'x1': it shares with y"):
        result = semi_knockoffs(Ridge().fit(X, y), X, y)
    frame = result.to_frame(corrections=True)
    assert frame.loc["x1", ["pvalue", "corrected", "screened"]].isna().all()
    assert frame.reason["x1"] == result.reasons["x1"] and frame.reason["x3"] == ""
    assert "x3" in result.select(0.9) and "x1" not in result.select(0.9)
    favoured = replace(result, statistics=np.ones(5))
    assert favoured.select(0.5, by="W") == ["x0", "x2", "x3", "x4"]


def test_a_column_with_one_event_gets_no_p_value(table):
    rng, X = table(0)
    X["x1"] = np.arange(300) == 7
    assert "too few rows" in around_ridge(X, 50 * X.x1 + rng.standard_normal(300)).reasons["x1"]


@pytest.mark.parametrize("size", [1, 3])
def test_levels_of_one_row_or_cluster_do_not_count(table, size):
    rng, X = table(0)
    unit, y = np.arange(300) // size, rng.standard_normal(300)
    X["x1"] = np.where(unit < 10, 2 + unit, unit % 2)
    options = {"categorical": "x1", "features": "x1", "cluster": unit}
    found = around_ridge(X, y + 8 * (X.x1 == 5), **options)
    rest = unit >= 10
    expected = around_ridge(X[rest], y[rest], features="x1", cluster=unit[rest])
    assert found.pvalues == pytest.approx(expected.pvalues, rel=0.3)


def test_a_group_among_too_few_rows_gets_no_p_value(table):
    X = table(0, rows=8, columns=20)[1]
    result = around_ridge(X, X.x0, groups={"pair": ["x0", "x1"]}, features="pair")
    assert "too few rows" in result.reasons["pair"]


@pytest.mark.parametrize("effect", ["x0 ** 2", "x0 * x1", "sin(4 * x0)"])
def test_curves_and_interactions_are_found(table, effect):
    rng, X = table(0)
    found = around_ridge(X, X.eval(effect) + rng.standard_normal(300)).select(0.01)
    assert found == [name for name in X if name in effect]


def test_more_columns_than_rows_keep_the_level(most):
    rng, rejected = np.random.default_rng(0), []
    for _ in range(6):
        X = rng.standard_normal((80, 100)) + rng.standard_normal((80, 1))
        y = X[:, :5].sum(axis=1) + rng.standard_normal(80)
        rejected.append(around_ridge(X, y, features=range(45)).pvalues <= 0.05)
    rates = np.mean(rejected, axis=0)
    assert rates[:5].mean() > 0.8 and rates[5:].mean() <= most(0.05, 240)


@pytest.mark.filterwarnings("ignore::claimbook.knockoffs.AssumptionWarning")
def test_hrt_is_guarded_against_a_wrong_imputer(table, most):
    guarded, published = [], []
    for seed in range(15):
        X, y = sharing(table, seed, TERMS["square"])
        options = {"features": ["x1", "x3"], "redraws": 39, "rng": seed}
        guarded.append(hrt(Ridge(), X, y, **options) <= 0.05)
        published.append(hrt(Ridge(), X, y, method="paper", **options) <= 0.05)
    type1, power = np.mean(guarded, axis=0)
    assert type1 <= most(0.05, 15) and power > 0.8 and np.mean(published) > 0.9


def test_in_hrt_the_model_adds_power(table):
    rng, X = table(0)
    y = X.x0 * X.x1 * X.x2 + 0.3 * rng.standard_normal(300)
    cubic = make_pipeline(PolynomialFeatures(3), Ridge())
    assert hrt(cubic, X, y, features="x0", redraws=99, rng=0)["x0"] <= 0.05
    assert not around_ridge(X, y, features="x0").pvalues[0] <= 0.05


def test_selection_frequency_counts_the_selections_of_spawned_seeds(table):
    rng, X = table(0, columns=10)
    y = X.iloc[:, :6].sum(axis=1) + rng.standard_normal(300)
    model, paper = Ridge().fit(X, y), {"method": "paper"}
    found = selection_frequency(model, X, y, 0.3, seeds=8, rng=0, **paper)
    streams = np.random.default_rng(0).spawn(8)
    selections = [semi_knockoffs(model, X, y, rng=s, **paper).select(0.3) for s in streams]
    assert found.to_dict() == {x: np.mean([x in chosen for chosen in selections]) for x in X}
    assert (found[:6] == 1).all() and 0 < found[6:].mean() < 1
    default = selection_frequency(model, X, y, 0.3, check=False)
    assert default.index[default == 1].tolist() == around_ridge(X, y).select(0.3)


AWKWARD = {
    "five rows": lambda X, y: (X[:5], y[:5]),
    "barely enough rows": lambda X, y: (X[:15], y[:15]),
    "one column": lambda X, y: (X[["x0"]], y),
    "constant y": lambda X, y: (X, 0 * y),
    "no noise": lambda X, y: (X, X.x0 - X.x1),
    "constant X": lambda X, y: (0 * X, y),
    "mostly zeros": lambda X, y: (X.where(X > 1.3, 0), y),
    "one event": lambda X, y: (X.assign(x1=np.arange(len(X)) == 7), y),
    "an outlier": lambda X, y: (X.assign(x1=X.x1.mask(X.index == 3, 1e12)), y),
    "tiny units": lambda X, y: (X * 1e-30, y * 1e-30),
    "twins": lambda X, y: (X.assign(x1=X.x0), y),
    "y among X": lambda X, y: (X.assign(x1=y), y),
    "three classes": lambda X, y: (X, pd.qcut(y, 3, labels=list("abc")).astype(str)),
}


@pytest.mark.parametrize(
    "options", [{}, {"imputer": "flexible"}, {"groups": {"g": ["x0"]}}], ids=str
)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_data_gives_p_values_or_reasons_and_only_our_warnings(table, name, options):
    rng, X = table(0, rows=200)
    X, y = AWKWARD[name](X, X.x0 + rng.standard_normal(200))
    if "groups" in options:
        options = {"groups": {"g": list(X)[:2]}}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = (Ridge() if y.dtype == float else LogisticRegression()).fit(X, y)
    if name == "five rows" and "imputer" in options:
        with pytest.raises(ValueError, match="needs more than 14 rows"):
            semi_knockoffs(model, X, y, **options)
        return
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AssumptionWarning)
        result = semi_knockoffs(model, X, y, rng=0, **options)
        for by in ("W", "pvalues", "corrected", "screened"):
            assert set(result.select(0.5, by=by)) <= set(result.features)
    found = result.to_frame(corrections=True)[["pvalue", "corrected", "screened"]]
    is_valid = ((found >= 0) & (found <= 1)).all(axis=1)
    assert found.index[~is_valid].tolist() == list(result.reasons)


def test_the_flexible_imputer_states_its_size(table, monkeypatch):
    X = table(0)[1]
    monkeypatch.setattr(flexible, "MAX_CELLS", 6600)
    with pytest.raises(ValueError, match="at most 100 rows of 4 columns"):
        semi_knockoffs(DummyRegressor().fit(X, X.x0), X, X.x0, imputer="flexible")
