"""Rows that share a patient, in `semi_knockoffs`, `hrt` and `calibrate`."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression, Ridge

from claimbook.knockoffs import calibrate, hrt, semi_knockoffs

pytestmark = pytest.mark.filterwarnings("ignore::claimbook.knockoffs.AssumptionWarning")


def visits(seed, sizes=(6,) * 40, spread=0.2):
    """Feature 0 matters, and 1 and 2 are null. A patient's rows are much alike."""
    rng = np.random.default_rng([31, seed])
    patient = np.repeat(np.arange(len(sizes)), sizes)
    values = rng.normal(size=(len(sizes), 4))[patient] + spread * rng.normal(size=(len(patient), 4))
    return values[:, :3], values[:, 0] + values[:, 3], patient


@pytest.mark.parametrize("sizes", [(6,) * 40, (2, 2, 3, 5, 20) * 8], ids=["even", "uneven"])
def test_clusters_restore_the_level(most, sizes):
    plain, clustered, runs = [], [], 40
    for seed in range(runs):
        X, y, patient = visits(seed, sizes)
        model = Ridge().fit(X, y)
        plain.append(semi_knockoffs(model, X, y, features=1).pvalues[0] <= 0.05)
        clustered.append(semi_knockoffs(model, X, y, cluster=patient).pvalues <= 0.05)
    assert np.mean(plain) > 0.2
    assert np.mean(clustered, axis=0)[1:].mean() <= most(0.05, 2 * runs)
    assert np.mean(clustered, axis=0)[0] > 0.7


def test_more_columns_than_patients_keep_the_level(most):
    rng, patient, rejected = np.random.default_rng(0), np.arange(200) // 8, []
    for _ in range(20):
        values = rng.normal(size=(25, 31))[patient] + 0.3 * rng.normal(size=(200, 31))
        X, y = values[:, 1:], values[:, 0]
        result = semi_knockoffs(Ridge().fit(X, y), X, y, cluster=patient, features=range(4))
        rejected += list(result.pvalues <= 0.05)
    assert np.mean(rejected) <= most(0.05, len(rejected))


def test_exact_repeats_count_as_one_row():
    gaps = []
    for seed in range(5):
        X, y, patient = visits(seed, spread=0)
        result = semi_knockoffs(Ridge().fit(X, y), X, y, cluster=patient)
        once = sm.OLS(y[::6], sm.add_constant(X[::6])).fit(cov_type="HC2", use_t=True)
        gaps += list(result.pvalues[1:] - once.pvalues[2:])
    assert 0 < np.median(gaps) < 0.04  # ours has fewer degrees of freedom


def test_a_true_effect_within_patients_is_not_taken_for_a_shared_dependence():
    X, y, patient = visits(0, spread=1)
    X = np.column_stack([X, np.eye(40)[patient, 1:]])
    assert semi_knockoffs(Ridge().fit(X, y), X, y, cluster=patient, features=0).pvalues[0] < 1e-4


def test_the_forms_that_labels_come_in_agree():
    X, y, patient = visits(0)
    model, names = Ridge().fit(X, y), [f"p{number}" for number in patient]
    expected = semi_knockoffs(model, X, y, cluster=patient).pvalues
    for labels in (names, pd.Series(names, index=-np.arange(240)), pd.Categorical(names)):
        assert semi_knockoffs(model, X, y, cluster=labels).pvalues == pytest.approx(expected)


def test_hrt_holds_out_whole_patients_and_keeps_its_level(most):
    trained = []

    class Remembering(Ridge):
        def fit(self, X, y):
            trained.append(len(X))
            return super().fit(X, y)

    pvalues, runs = [], 30
    for seed in range(runs):
        X, y, patient = visits(seed, (7,) * 41)
        pvalues.append(hrt(Remembering(), X, y, cluster=patient, redraws=19, rng=seed))
    rates = np.mean(np.array(pvalues) <= 0.1, axis=0)
    assert set(trained) == {7 * 29}
    assert rates[1:].mean() <= most(0.1, 2 * runs) and rates[0] > 0.5


@pytest.mark.parametrize("classify", [False, True])
def test_calibrate_simulates_rows_that_are_alike_and_finds_the_level_kept(most, classify):
    X, y, patient = visits(0)
    kind, y = (LogisticRegression, y > 0) if classify else (Ridge, y)
    responses = []

    class Remembering(kind):
        def fit(self, X, y):
            responses.append(np.asarray(y, dtype=float))
            return super().fit(X, y)

    found = calibrate(Remembering().fit(X, y), X, y, cluster=patient, runs=20, rng=0)
    assert found.type1["pvalues"]["value"] <= most(0.05, 20)
    _, *simulated = (values.reshape(40, 6) for values in responses if len(values) == 240)
    assert np.mean([values.var(axis=1).mean() / values.var() for values in simulated]) < 0.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": "patient"}, "each of X's 240 rows, not 'patient'"),
        ({"cluster": [1, 2]}, r"not the shape \(2,\)"),
        ({"cluster": [None, *range(239)]}, "missing in row 0"),
        ({"cluster": [7] * 240}, "two different labels"),
        ({"cluster": range(240), "method": "paper"}, "needs the default method"),
    ],
)
@pytest.mark.parametrize("function", [semi_knockoffs, hrt])
def test_bad_clusters_are_named(function, options, message):
    X, y, _ = visits(0)
    with pytest.raises(ValueError, match=message):
        function(Ridge().fit(X, y), X, y, **options)


def test_knockoff_plus_refuses_clusters():
    X, y, patient = visits(0)
    with pytest.raises(ValueError, match="takes rows as independent"):
        semi_knockoffs(Ridge().fit(X, y), X, y, cluster=patient).select(0.2, by="W")
