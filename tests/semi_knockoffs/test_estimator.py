"""The estimator as a user calls it."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from claimbook.knockoffs import black_box, hrt, semi_knockoffs, user_data
from claimbook.knockoffs.holdout import holdout_pvalues, split
from claimbook.knockoffs.imputers import default_imputer, residuals
from experiments.semi_knockoffs import designs

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def data():
    """Of six features, `a` and `b` matter."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.standard_normal((200, 6)), columns=list("abcdef"))
    return X, 2 * X.a - 2 * X.b + rng.standard_normal(200)


def test_equals_a_plain_loop_over_the_method(data):
    X, y = (np.asarray(part) for part in data)
    model = Ridge().fit(X, y)
    rng, losses = np.random.default_rng(1), []
    for extra in (np.empty((200, 0)), y):
        others = [np.column_stack([np.delete(X, j, 1), extra]) for j in range(6)]
        means = np.array(
            [default_imputer().fit(Z, X[:, j]).predict(Z) for j, Z in enumerate(others)]
        )
        copies = means + rng.permuted(X.T - means, axis=1)
        swapped = [np.where(np.arange(6) == j, copies[j][:, None], X) for j in range(6)]
        losses.append(np.array([(y - model.predict(rows)) ** 2 for rows in swapped]))

    result = semi_knockoffs(model, X, y, method="paper", rng=1)
    expected = stats.wilcoxon(*losses, alternative="greater", axis=1).pvalue
    assert result.pvalues == pytest.approx(expected)
    assert result.statistics == pytest.approx((losses[0] - losses[1]).mean(axis=1))


def test_batch_size_changes_nothing(data, monkeypatch):
    model = DecisionTreeRegressor(random_state=0).fit(*data)
    whole = semi_knockoffs(model, *data, permutations=3, rng=0)
    monkeypatch.setattr(black_box, "BATCH_CELLS", 1)
    assert (
        semi_knockoffs(model, *data, permutations=3, rng=0).differences == whole.differences
    ).all()


def test_a_pipeline_that_picks_columns_by_name(data):
    X, y = data
    before = X.copy()
    picker = make_column_transformer((StandardScaler(), ["b", "a", "c"]))
    result = semi_knockoffs(make_pipeline(picker, Ridge()).fit(X, y), X, y, method="paper", rng=0)
    frame = result.to_frame()
    assert frame.pvalue[["a", "b"]].max() < 1e-6
    assert frame.pvalue[["d", "e", "f"]].tolist() == [1, 1, 1]
    assert {"a", "b"} <= set(result.select(0.5)) <= {"a", "b", "c"}
    assert result.select(0.1) == []
    pd.testing.assert_frame_equal(X, before)


def test_the_forms_that_data_comes_in_agree(data):
    X, y = (part.round() for part in data)
    plain = Ridge().fit(X.to_numpy(), y)
    expected = semi_knockoffs(plain, X.to_numpy(), y.to_numpy(), rng=0).statistics
    for model, features, response in [
        (plain, X.to_numpy().tolist(), y.tolist()),
        (plain, np.asfortranarray(X, dtype=int), y.to_numpy()[:, None]),
        (Ridge().fit(X, y.to_frame()), X.astype("Int64"), y.to_frame()),
        (Ridge().fit(X, y), X.astype(object).set_axis(range(200, 0, -1)), y),
    ]:
        assert semi_knockoffs(model, features, response, rng=0).statistics == pytest.approx(
            expected
        )


@pytest.mark.parametrize("loss", ["log", "squared"])
@pytest.mark.parametrize("classes", [["no", "yes"], ["low", "mid", "high"], [False, True]], ids=str)
@pytest.mark.parametrize(
    "model",
    [LogisticRegression(), LinearSVC(), NearestCentroid(), DecisionTreeClassifier(random_state=0)],
    ids=lambda model: type(model).__name__,
)
def test_classifiers_find_the_signal(data, model, classes, loss):
    X, y = data
    labels = pd.qcut(y, len(classes), labels=classes)
    result = semi_knockoffs(model.fit(X, labels.tolist()), X, labels, loss=loss, rng=0)
    assert set(np.argsort(result.statistics)[-2:]) == {0, 1}
    assert result.pvalues[:2].max() < 0.05


def test_log_loss_equals_scikit_learn(data):
    X, y = data
    labels = np.array(["z", "a", "m"])[pd.qcut(y, 3, labels=False)]
    model = LogisticRegression().fit(X, labels)
    losses = user_data.black_box(model, X, labels, None).losses()
    assert losses.mean() == pytest.approx(log_loss(labels, model.predict_proba(X)))


def test_options(data):
    options = {
        "imputer": KNeighborsRegressor(20),
        "test": "sign",
        "permutations": 3,
        "method": "paper",
    }
    result = semi_knockoffs(Ridge().fit(*data), *data, features=["b", "a"], rng=0, **options)
    assert result.features == ["b", "a"]
    assert result.differences.shape == (2, 3, 200)
    d = result.differences[0]
    expected = stats.binomtest(int((d > 0).sum()), int((d != 0).sum()), alternative="greater")
    assert result.pvalues[0] == pytest.approx(expected.pvalue)


def test_constant_duplicated_and_collinear_columns_are_null(data):
    X, y = data
    X = X.assign(constant=0.1, twin=3 * X.a + 1, total=X.c + X.d)
    with pytest.warns(UserWarning, match="other columns fix 'a', 'c', 'd', 'twin', 'total' "):
        frame = semi_knockoffs(Ridge().fit(X, y), X, y, rng=0).to_frame()
    redundant = ["a", "c", "d", "constant", "twin", "total"]
    assert frame.index[frame.redundant].tolist() == redundant
    assert (frame.pvalue[redundant] == 1).all() and (frame.W[redundant] == 0).all()
    assert frame.pvalue["b"] < 1e-6
    assert (hrt(Ridge(), X, y, redraws=19, rng=0)[redundant] == 1).all()


def test_more_features_than_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 150))
    X[:, 9] = X[:, 8]
    y = 5 * X[:, 0] + rng.standard_normal(100)
    with pytest.warns(UserWarning, match="other columns fix 8, 9 "):
        result = semi_knockoffs(Lasso(alpha=0.3).fit(X, y), X, y, rng=0)
    assert result.pvalues[0] < 0.01 and result.statistics.argmax() == 0
    assert np.flatnonzero(result.redundant).tolist() == [8, 9]


def test_one_feature(data):
    X, y = data[0][["a"]], data[1]
    assert semi_knockoffs(Ridge().fit(X, y), X, y, rng=0).pvalues[0] < 1e-3


def test_unlike_scales_warn(data):
    X, y = data[0].assign(f=data[0].f * 1e4), data[1]
    with pytest.warns(UserWarning, match="Standardise X"):
        semi_knockoffs(LinearRegression().fit(X, y), X, y, method="paper")


def test_a_small_response_warns(data):
    X, y = data[0], data[1] * 1e-4
    with pytest.warns(UserWarning, match="Standardise y"):
        semi_knockoffs(LinearRegression().fit(X, y), X, y, method="paper")


def test_an_imputer_that_leaves_no_residual_warns(data):
    X, y = data
    with pytest.warns(UserWarning, match="fits 'a' exactly"):
        semi_knockoffs(Ridge().fit(X, y), X, y, method="paper", imputer=DecisionTreeRegressor())


def with_cell(frame, value, dtype=float):
    frame = frame.astype(dtype)
    frame.loc[3, "c"] = value
    return frame


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: {"X": with_cell(X, np.nan)}, r"column 'c' is missing \(NaN\) in row 3"),
        (lambda X, y: {"X": with_cell(X, pd.NA, "Float64")}, "column 'c' is missing"),
        (lambda X, y: {"X": with_cell(X, np.nan).to_numpy()}, "column 2 is missing"),
        (lambda X, y: {"X": with_cell(X, np.inf)}, "column 'c' is not a finite number in row 3"),
        (lambda X, y: {"X": with_cell(X, "1,5", object)}, "column 'c' .* row 3: 1,5"),
        (lambda X, y: {"X": X.assign(c=pd.Timestamp(0))}, "column 'c' holds datetime"),
        (lambda X, y: {"X": X.a}, "X must have rows and columns"),
        (lambda X, y: {"X": sparse.csr_array(X.to_numpy())}, "X must be dense"),
        (lambda X, y: {"X": np.zeros((5, 10_001))}, "1 to 10,000 columns"),
        (lambda X, y: {"y": y[1:]}, "each of X's 200 rows"),
        (lambda X, y: {"y": y.mask(y.index == 5)}, "y is missing in row 5"),
        (lambda X, y: {"model": LogisticRegression().fit(X, y > 0)}, "none of the model's classes"),
        (lambda X, y: {"model": Ridge().fit(X, X[["a", "b"]])}, "must predict one response"),
        (lambda X, y: {"model": Ridge()}, "not fitted"),
        (lambda X, y: {"model": Ridge}, "not the class Ridge"),
        (lambda X, y: {"model": np.mean}, "model must have predict"),
        (lambda X, y: {"rng": -1}, "rng must be a seed"),
        (lambda X, y: {"permutations": True}, "permutations must be"),
        (lambda X, y: {"groups": {"g": None}}, r"groups\['g'\] holds None"),
        (lambda X, y: {"X": X.rename(columns={"b": "a"}), "features": "a"}, "several columns"),
        (lambda X, y: {"loss": "log"}, "needs a fitted classifier"),
        (lambda X, y: {"loss": "mse"}, "loss must be"),
        (lambda X, y: {"method": "screened"}, "method must be"),
        (lambda X, y: {"test": "t"}, "test must be"),
        (lambda X, y: {"imputer": "ridge"}, "imputer must be a regressor"),
        (lambda X, y: {"imputer": Ridge}, r"write Ridge\(\)"),
        (lambda X, y: {"permutations": 0}, "permutations must be"),
        (lambda X, y: {"permutations": 10**9}, "must not exceed"),
        (lambda X, y: {"features": ["g"]}, "'g', which is not a column"),
        (lambda X, y: {"features": [True] * 6}, "not be a mask"),
    ],
)
def test_bad_input_is_named(data, change, message):
    X, y = data
    with pytest.raises(ValueError, match=message):
        semi_knockoffs(**{"model": Ridge().fit(X, y), "X": X, "y": y} | change(X, y))


def test_hrt_reaches_its_least_p_value_and_leaves_the_model_unfitted(data):
    model = Lasso(alpha=0.5)
    assert hrt(model, *data, redraws=39, rng=0).tolist() == [1 / 40] * 2 + [1] * 4
    assert not hasattr(model, "coef_")


def test_hrt_tests_around_a_class_that_is_held_out_whole(data):
    X, y = data
    labels = np.where(y > 0, "high", "low")
    labels[split(len(X), np.random.default_rng(0))[1][0]] = "odd"
    assert hrt(LogisticRegression(), X, labels, features="a", redraws=99, rng=0)["a"] == 0.01


def test_hrt_names_a_category_and_a_model_that_it_cannot_fit(data):
    X, y = data
    with pytest.raises(ValueError, match="numeric columns only, and 'c' holds categories"):
        hrt(Ridge(), X.assign(c=pd.Categorical(np.arange(len(X)) % 3)), y)
    with pytest.raises(ValueError, match="model must have fit"):
        hrt(object(), X, y)


@pytest.mark.parametrize("stop_above", [0.1, 1])
def test_hrt_keeps_its_level_with_and_without_stopping(stop_above):
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(100):
        sample = designs.adjacent(rng, 200, 8)
        train, test = split(200, rng)
        X, y, features = sample.X, sample.y, np.arange(8)
        box = black_box.BlackBox(Ridge().fit(X[train], y[train]), X[test], y[test])
        nu = residuals(Ridge(), X[train], features, held_out=X[test])
        pvalues.append(
            holdout_pvalues(box, features, nu, redraws=29, stop_above=stop_above, rng=rng)
        )
    rejected = np.array(pvalues) <= 0.1
    assert rejected[:, :2].mean() > 0.95
    assert rejected[:, 2:].mean() == pytest.approx(0.1, abs=3 * (0.09 / 600) ** 0.5)
