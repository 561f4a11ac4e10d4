"""The default verdict on noise that the permutation test alone ships, and when it cannot tell."""

from functools import partial

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize
from scipy.stats import binom

from claimbook.gate import Settings, run_gate
from claimbook.gate.betting import betting_p_values
from claimbook.gate.nulls import relabelling_null
from claimbook.gate.overconfidence import ErrorCosts
from claimbook.gate.units import Units
from experiments.blend_gate.study import losses, unlike_pairs

BOLD = partial(losses.scaled, losses.BOLD)
RUNS = 200


@pytest.mark.parametrize(
    "trial",
    [
        partial(unlike_pairs.few_positives, 8, 10),
        partial(unlike_pairs.blind_spot, np.arange(58)[:, None] < 25),
        partial(losses.probabilities, "log-loss", 30, losses.as_timid("log-loss", BOLD), BOLD),
        partial(losses.amounts, 58, losses.BLOW_UPS),
    ],
    ids=["unlike curves", "a blind spot", "overconfidence", "outliers"],
)
def test_the_default_keeps_the_level_that_permutations_alone_lose(trial):
    trials = [trial(np.random.default_rng([99, run])) for run in range(RUNS)]
    default, alone = (sum(each[gate] for each in trials) for gate in ("default", "permutation"))
    assert default <= binom.isf(0.005, RUNS, 0.05) < alone


def perfect_b(cases, *positives):
    labels = np.arange(cases)[:, None] < positives
    return labels, np.random.default_rng(0).random(labels.shape), labels * 1.0


@pytest.mark.parametrize(
    ("arrays", "metric", "reason"),
    [
        (perfect_b(200, 7), "auc", "at least 8 cases of each class"),
        (perfect_b(200, 193), "average-precision", "at least 8 cases of each class"),
        (perfect_b(9, 4), "brier", "at least 10 cases, and this has 9"),
        (perfect_b(200, 90), "squared-error", "--cap"),
    ],
)
def test_without_a_valid_test_even_a_perfect_b_cannot_be_told(arrays, metric, reason):
    result = run_gate(*arrays, settings=Settings(metric=metric, resamples=50, draws=39))
    assert result.verdict == "CANNOT TELL"
    assert reason in result.reasons[0]
    assert (result.targets[0].holm, result.detectable_edge) == ("not significant", None)


def test_a_gain_on_a_rare_target_alone_does_not_ship():
    labels, a, b = perfect_b(100, 6, 40)
    b[:, 1] = a[:, 1]
    result = run_gate(labels, a, b, names=["rare", "common"])
    assert result.p_values["permutation"] <= 0.05
    assert result.verdict == "CANNOT TELL"
    assert "A gain on 'rare' cannot earn a SHIP" in result.notices[-1]


def test_a_lead_must_outlast_three_missing_cases():
    def verdict(lag):
        labels, noise, b = perfect_b(100, 40)
        return run_gate(labels, b * (1 - lag) + noise, b).verdict

    # A's AUC is about 1 − lag² / 2, so B leads by about 1.8 and 7 of the 40 positives.
    assert (verdict(0.3), verdict(0.6)) == ("CANNOT TELL", "SHIP")


def test_a_small_samples_bias_in_average_precision_is_no_lead():
    labels, a, _ = perfect_b(58, *[12] * 12)
    b = a.copy()
    b[0] = 2  # One positive of each target comes first.
    result = run_gate(
        labels, a, b, settings=Settings(metric="average-precision", resamples=20, draws=19)
    )
    plain = Settings(metric="average-precision", null="influence", resamples=20, draws=19)
    assert result.take_all_gain > 0.05
    assert result.verdict != "SHIP"
    assert result.p_values["influence"] > run_gate(labels, a, b, settings=plain).take_all_p_value


@pytest.mark.parametrize("chance", [0.02, 0.2, 0.5])
def test_betting_keeps_its_level_exactly_on_two_valued_savings(chance):
    cases, losses = 80, np.arange(81)
    samples = (np.where(np.arange(cases) < k, -1, chance / (1 - chance))[:, None] for k in losses)
    rejects = np.array([betting_p_values(savings)[0] <= 0.05 for savings in samples])
    assert binom.pmf(losses, cases, chance) @ rejects <= 0.05
    assert rejects[0] == (chance > 0.02)  # Eighty cases lack a 2% event too often to rule it out.


def test_relabelled_cases_save_nothing_on_average():
    rng = np.random.default_rng(0)
    if_positive, if_negative = rng.random((20, 2)), -3 * rng.random((20, 2))
    edges = relabelling_null(if_positive, if_negative, Units(20), rng, 20_000).take_all_gains
    assert edges.mean() == pytest.approx(0, abs=0.004)
    assert edges.var() == pytest.approx(-(if_positive * if_negative).sum() / 40**2, rel=0.05)


def sure_b(cases):
    """B is right on every case. It is certain of five, where A says 90%."""
    labels = np.arange(cases)[:, None] % 2
    a, b = np.full(labels.shape, 0.7), np.full(labels.shape, 0.8)
    a[:5], b[:5] = 0.9, 1
    return labels, np.where(labels, a, 1 - a), np.where(labels, b, 1 - b)


def test_a_lead_in_log_loss_must_outlast_bs_boldest_errors():
    settings = Settings(metric="log-loss", resamples=50, draws=99)
    few, many = (run_gate(*sure_b(cases), settings=settings) for cases in (200, 1000))
    assert (few.verdict, many.verdict) == ("CANNOT TELL", "SHIP")
    assert few.p_value <= 0.05
    lead, cost = 195 * np.log(8 / 7) - 5 * np.log(0.9), np.log(0.1 / np.finfo(float).eps)
    # Each of the five certain cases would have to go wrong with the chance lead / (5 cost).
    assert f"undo its lead ({(1 - lead / (5 * cost)) ** 5:.3g}) is not below" in few.reasons[0]


def test_the_chance_of_lacking_bold_errors_is_the_highest_that_an_optimiser_finds():
    costs = np.random.default_rng(0).exponential(size=(1, 8))
    for lead in costs.sum() * np.array([0.05, 0.3, 0.7]):
        best = minimize(
            lambda chances: -np.log1p(-chances).sum(),
            np.full(8, lead / costs.sum()),
            bounds=[(0, 0.999)] * 8,
            constraints=LinearConstraint(costs, lead, lead),
        )
        found = ErrorCosts(costs, costs).lead_in_cases(np.array([lead]))
        assert found == pytest.approx(best.fun, rel=1e-3)
    assert ErrorCosts(costs, costs).chance_of_missing(np.array([costs.sum() + 1])) == 0
    assert ErrorCosts(0 * costs, 0 * costs).chance_of_missing(np.zeros(1)) == 1


def test_an_a_that_is_sure_and_lucky_does_not_make_b_worse():
    labels, hedged, sure = sure_b(200)
    result = run_gate(labels, sure, hedged, settings=Settings(metric="log-loss"))
    assert result.targets[0].high < 0
    assert result.targets[0].holm == "not significant"
