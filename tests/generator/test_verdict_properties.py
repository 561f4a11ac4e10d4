import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from site_builder.expressions import estimating as filters
from site_builder.logbook.checks.comparison import Outcome, Requirement
from site_builder.logbook.checks.evaluated import EvaluatedCheck
from site_builder.logbook.checks.spec import Check, Relation, Role
from site_builder.logbook.claims.template import Scope
from site_builder.logbook.loading import Logbook
from site_builder.logbook.verdicts import decide
from site_builder.results.basis import Cause

tenths = st.integers(-20, 20)


@given(st.sampled_from(Relation), tenths, st.integers(0, 5), tenths, st.integers(0, 9))
def test_comparison_agrees_with_trying_every_point(relation, bound, tolerance, low, width):
    top = bound + 3 * (relation is Relation.BETWEEN)
    accepts = {
        "at_most": lambda x: x <= bound + tolerance,
        "below": lambda x: x < bound + tolerance,
        "at_least": lambda x: x >= bound - tolerance,
        "above": lambda x: x > bound - tolerance,
    }.get(relation, lambda x: bound - tolerance <= x <= top + tolerance)
    points = {accepts(low + Fraction(step, 2)) for step in range(2 * width + 1)}
    expected = "holds" if points == {True} else "fails" if points == {False} else "undecided"
    requirement = Requirement(relation, (bound / 10, top / 10), tolerance / 10)
    assert requirement.compare(low / 10, (low + width) / 10) == expected


@pytest.mark.parametrize("size", range(5))
def test_verdict_rules_on_every_small_set_of_checks(size):
    for kinds in itertools.combinations_with_replacement(itertools.product(Role, Outcome), size):
        parts, controls, sanity, _ = ([o for r, o in kinds if r is role] for role in Role)
        rules = [
            ("not-tested", set(parts) <= {"not-run"}),
            ("inconclusive", set(sanity) - {"holds"}),
            ("partly-reproduced", {"fails", "holds"} <= set(parts)),
            ("not-reproduced", "fails" in parts),
            ("inconclusive", "undecided" in parts or set(controls) - {"fails"}),
            ("partly-reproduced", "not-run" in parts),
            ("reproduced", True),
        ]
        expected = next(verdict for verdict, fits in rules if fits)
        checks = [EvaluatedCheck(Check(None, role), "", outcome) for role, outcome in kinds]
        assert decide(checks, Scope.FULL).rule.verdict == expected, kinds
        assert decide(checks, Scope.PROXY).rule.verdict == "not-tested", kinds


WRAPPERS = [
    "({} | abs)", "({} or 0)", "(0 * {})", "([{}, 0] | min)", "([0, {}] | max)", "({} | round)",
    "({} | float(0))", "({} | default(0, true))", "(1 if {} else 0)", "({} | string | length)",
    "({} ** 0)", "(1 / ({} + 3))", "([{}] | select('number') | list | length)",
]  # fmt: skip


@pytest.fixture(scope="module")
def scratch(new_book):
    return new_book()


@given(
    st.sampled_from([None, math.nan, math.inf, -math.inf]),
    st.lists(st.sampled_from(WRAPPERS), max_size=3),
    st.sampled_from(["value", "at_most", "tolerance", "se"]),
)
def test_nothing_missing_or_non_finite_ever_holds(scratch, gap, wrappers, place):
    expression = "results.r.gap"
    for wrapper in wrappers:
        expression = wrapper.format(expression)
    check = {"value": "results.r.fine", "at_most": "1000", place: expression}
    lines = "".join(f"    {key}: >-\n      {text}\n" for key, text in check.items())
    scratch.write("templates/claims/claim-1.md.j2", f"---\nchecks:\n  - name: x\n{lines}---\n")

    def measured(value):
        scratch.write("outputs/r.json", {"gap": value, "fine": -1000})
        [row] = Logbook.load(scratch.root).assessments[0].checks[0].measurements
        return row.outcome, {doubt.cause for doubt in row.basis.doubts}

    # Some wrappers choose a typed number, or use a number as true or false, which is a doubt too.
    outcome, causes = measured(1)
    assert causes <= {Cause.TYPED, Cause.NOT_A_TRUTH}
    assert outcome == ("undecided" if causes else "holds")
    outcome, causes = measured(gap)
    assert outcome == "undecided"
    assert Cause.MISSING in causes


def test_filters_agree_with_scipy():
    a, b = np.random.default_rng(0).normal(size=(2, 9))  # From 10, skewness counts too.

    def ends(estimate):
        return pytest.approx((estimate["low"], estimate["high"]))

    assert tuple(stats.ttest_1samp(a, 0).confidence_interval()) == ends(filters.mean(list(a)))
    assert tuple(stats.ttest_rel(a, b).confidence_interval()) == ends(
        filters.minus(list(a), list(b))
    )
    exact = stats.binomtest(int((a > 0).sum()), 9).proportion_ci(method="exact")
    assert tuple(exact) == ends(filters.proportion((a > 0).tolist()))
    fitted = filters.slope({"x": list(a), "y": list(b)}, "x", "y")
    assert fitted["value"] == pytest.approx(stats.linregress(a, b).slope)


def test_difference_of_proportions_recovers_variances_from_their_limits():
    difference = filters.minus(filters.proportion(9, 10), filters.proportion(3, 20))
    a, b = stats.binomtest(9, 10).proportion_ci(), stats.binomtest(3, 20).proportion_ci()
    low = 0.75 - math.hypot(0.9 - a.low, b.high - 0.15)
    high = 0.75 + math.hypot(a.high - 0.9, 0.15 - b.low)
    assert (difference["low"], difference["high"]) == pytest.approx((low, high))
