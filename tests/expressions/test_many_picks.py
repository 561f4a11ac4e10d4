"""A pick among so many files that a basis must forget some of its facts."""

import pytest
from scipy import stats


def test_a_pick_outlasts_a_full_basis(desk):
    best = "(R.f | max(attribute='auc.value'))"
    for n in range(202):
        auc = {"value": n, "low": n - 1, "high": n + 1}
        desk.book.write(f"outputs/f/c{n}.json", {"name": f"c{n}", "auc": auc})
        if n >= 195:
            reach = stats.norm.isf(0.025 / (n + 1)) / stats.norm.isf(0.025)
            for row in (best, f"(R.f | pick(name={best}.name))"):
                assert desk(f"{row}.auc | estimate")["low"] == pytest.approx(n - reach)
