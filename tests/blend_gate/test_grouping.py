"""Which columns tie rows together, where `--group` does not say."""

import numpy as np
import pytest
from scipy.stats import f_oneway

from claimbook.gate import BadInput
from claimbook.gate.grouping import find_groups


def found(effects, noise=1.0, seed=0, **columns):
    values = effects + noise * np.random.default_rng(seed).normal(size=len(effects))
    cells = {name: list(map(str, column)) for name, column in columns.items()}
    return find_groups(cells, (values - values.mean())[:, None])[0]


def test_with_equal_groups_the_test_is_scipys_analysis_of_variance():
    knee, outcomes = np.arange(60) // 3, set()
    for seed in range(60):
        effects = np.random.default_rng(seed).normal(size=60) + np.sin(knee)
        differ = f_oneway(*effects.reshape(20, 3)).pvalue <= 0.01
        assert found(effects, noise=0, knee=knee) == (["knee"] if differ else [])
        outcomes.add(differ)
    assert len(outcomes) == 2


def test_a_few_large_groups_are_not_lost_among_single_rows():
    knee = np.r_[np.arange(60) // 20, 3 + np.arange(200)]
    assert found(np.select([knee == 0, knee == 1], [1, -1]), knee=knee) == ["knee"]


def test_ids_may_be_written_with_decimals():
    knee = np.arange(80) // 4
    assert found(3 * np.sin(knee), knee=1 + knee / 100) == ["knee"]


def test_an_id_that_cuts_across_the_real_groups_does_not_hide_them():
    video, frame = np.divmod(np.arange(240), 20)
    with pytest.raises(BadInput, match="'frame_id', 'video' group the rows in different ways"):
        found(np.sin(video), video=video, frame_id=frame)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_column_that_cuts_across_patients_and_changes_nothing_is_passed_over(noise):
    row = np.arange(240)
    chosen = found(3 * np.sin(row // 6), noise, patient=row // 6, day=(row + 3) // 12)
    assert chosen == ["patient"]
