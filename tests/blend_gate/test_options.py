"""Groups, metrics, blends, challengers and the second null, against references and brute force."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn import metrics as sk

from claimbook.gate import BadInput, Settings, run_contest, run_gate
from claimbook.gate.metrics import METRICS
from claimbook.gate.units import Units

REFERENCES = {
    "auc": sk.roc_auc_score,
    "average-precision": sk.average_precision_score,
    "log-loss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "squared-error": sk.mean_squared_error,
}
QUICK = {"resamples": 60, "draws": 99}


def sample(cases=40, targets=2, edge=0.0, seed=0):
    """Probabilities with ties."""
    rng = np.random.default_rng(seed)
    labels = rng.random((cases, targets)) < 0.4
    a, b = (
        (1 / (1 + np.exp(-rng.normal(size=labels.shape) - gap * (labels - 0.5)))).round(2)
        for gap in (1, 1 + edge)
    )
    return labels, a.clip(0.01, 0.99), b.clip(0.01, 0.99)


@pytest.mark.parametrize("name", REFERENCES)
def test_a_metric_is_scikit_learns_in_the_sample_in_resamples_and_after_trades(name):
    metric, reference, rng = METRICS[name], REFERENCES[name], np.random.default_rng(1)
    y, a, b = (column[:, 0] for column in sample())
    counts = Units.of(np.arange(40) // 2, 40).resample(4, rng)

    def edges(first, second):
        rises = [
            reference(y, second, sample_weight=w) - reference(y, first, sample_weight=w)
            for w in counts.T.astype(float)
        ]
        return pytest.approx(np.array(rises) * (-1 if metric.is_loss else 1), abs=1e-6)

    sizes = metric.denominators(y, counts)
    assert metric.measure(y[:, None], a[:, None])[0] == pytest.approx(reference(y, a))
    assert metric.numerators(y, a, b, counts) / sizes == edges(a, b)
    b = b + 0.0025  # as the null does, so that A and B never tie
    signs = rng.choice(np.array([-1, 1], np.int8), size=(40, 2))
    traded = np.hstack([each for _, each in metric.traded(y, a, b, counts, signs)])
    for found, kept in zip(traded.T, signs.T > 0, strict=True):
        assert found / sizes == edges(np.where(kept, a, b), np.where(kept, b, a))


@pytest.mark.parametrize("name", REFERENCES)
def test_a_better_b_ships_one_way_only_under_every_metric(name):
    labels, a, b = sample(cases=80, edge=3)
    settings = Settings(metric=name, cap=1 if name == "squared-error" else None, **QUICK)
    better, worse = (run_gate(labels, *pair, settings=settings) for pair in ((a, b), (b, a)))
    assert (better.verdict, worse.verdict) == ("SHIP", "NOISE")
    expected = np.mean([REFERENCES[name](*each) for each in zip(labels.T, b.T, strict=True)])
    assert better.macro_blend == pytest.approx(expected)


def test_squared_error_does_not_depend_on_the_unit():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=(50, 2))
    arrays = np.array([truth, *(truth + s * rng.normal(size=truth.shape) for s in (1, 0.7))])
    found = [
        run_gate(*unit * arrays, settings=Settings(metric="squared-error", cap=2 * unit, **QUICK))
        for unit in (1e-9, 1, 1e9)
    ]
    assert [each.p_values for each in found] == [pytest.approx(found[0].p_values)] * 3
    assert found[0].p_value < 1


def test_copies_of_each_row_change_nothing_once_they_are_grouped():
    arrays, patient = sample(edge=0.5), np.repeat(np.arange(40), 3)
    single = run_gate(*arrays)
    copied = run_gate(*(array[patient] for array in arrays), groups=patient)
    assert copied.groups == 40
    for field in ("gain", "p_value", "influence_p_value", "cross_fit_gain"):
        assert getattr(copied, field) == pytest.approx(getattr(single, field), abs=0.005)
    assert [t.low for t in copied.targets] == pytest.approx([t.low for t in single.targets])


def test_groups_keep_the_level_that_repeated_rows_break():
    patient, ships = np.repeat(np.arange(25), 4), np.zeros(2)
    for seed in range(120):
        arrays = [array[patient] for array in sample(cases=25, seed=seed)]
        settings = Settings(seed=seed, **QUICK)
        ships += [
            run_gate(*arrays, groups=g, settings=settings).verdict == "SHIP"
            for g in (patient, None)
        ]
    assert ships[0] <= 14  # 6 expected; the tail is 0.001
    assert ships[1] >= 20


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groups": [0] * 40}, "in one group"),
        ({"groups": [None, *range(39)]}, "every case"),
        ({"groups": pd.array([None, *"ab" * 19, "c"], dtype="string")}, "every case"),
        ({"folds": ["train", "test"] * 20}, "whole number"),
        ({"folds": [0, np.nan] * 20}, "whole number"),
        ({"folds": [0, 0.5] * 20}, "whole number"),
        ({"groups": np.arange(40) // 2, "folds": np.arange(40)}, "both even and odd"),
        ({"groups": np.arange(40) // 2, "settings": Settings(null="gaussian")}, "takes no groups"),
    ],
)
def test_unusable_groups_and_folds_are_refused(options, words):
    labels, a, b = sample()
    with pytest.raises(BadInput, match=words) as alone:
        run_gate(labels, a, b, **options)
    with pytest.raises(BadInput) as together:
        run_contest(labels, a, {"b": b}, **options)
    assert str(together.value) == str(alone.value)


@pytest.mark.parametrize("option", [{"draws": 1e3}, {"seed": None}])
def test_a_count_that_is_no_integer_is_refused(option):
    with pytest.raises(BadInput, match="must be an integer"):
        Settings(**option)


def test_rounding_is_no_selection_premium():
    result = run_gate(*sample(cases=80, edge=3), settings=Settings(metric="brier", **QUICK))
    assert result.selection_premium == 0


def test_a_blend_by_rank_is_scipys():
    labels, a, b = sample()
    result = run_gate(labels, a, b**3, settings=Settings(blend="rank", **QUICK))
    blend = rankdata(a, axis=0) + rankdata(b, axis=0)
    assert result.macro_b == pytest.approx(sk.roc_auc_score(labels, blend))


def test_influences_on_average_precision_are_its_slopes_in_each_weight():
    y, a, b = (column[:, 0] for column in sample())

    def edge(weights):
        first, second = (sk.average_precision_score(y, s, sample_weight=weights) for s in (a, b))
        return second - first

    slopes = [(edge(1 + step) - edge(1 - step)) / 2e-6 for step in 1e-6 * np.eye(len(y))]
    assert METRICS["average-precision"].influences(y, a, b) == pytest.approx(slopes, abs=1e-7)


def test_influences_give_delongs_variance():
    y, a, b = (column[:, 0] for column in sample(cases=60))
    wins = [(np.sign(s[y][:, None] - s[~y]) + 1) / 2 for s in (a, b)]
    rise = wins[1] - wins[0]
    variance = rise.mean(axis=1).var() / y.sum() + rise.mean(axis=0).var() / (~y).sum()
    assert (METRICS["auc"].influences(y, a, b) ** 2).sum() == pytest.approx(variance)


def test_challengers_share_alpha():
    samples = (sample(cases=100, edge=0.5, seed=seed) for seed in range(99))
    labels, a, fair = next(each for each in samples if 0.025 < run_gate(*each).p_value <= 0.05)
    assert run_contest(labels, a, {"fair": fair}).verdict == "SHIP"
    assert run_contest(labels, a, {"fair": fair, "same": a}).verdict == "NOISE"
    contest = run_contest(labels, a, {"same": a, "perfect": labels * 1.0})
    assert (contest.verdict, contest.best) == ("SHIP", "perfect")


def test_too_few_draws_for_the_challengers_are_refused():
    labels, a, b = sample()
    with pytest.raises(BadInput, match="200 or more for 10 challengers"):
        run_contest(labels, a, dict.fromkeys("abcdefghij", b), settings=Settings(**QUICK))
