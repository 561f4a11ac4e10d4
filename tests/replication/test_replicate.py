import json
import os
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from claimbook import replicate
from claimbook._replication import progress
from claimbook._replication.batches import Batches
from claimbook._replication.job import Finished


def draw(rng):
    return rng.random()


@given(st.integers(0, 2**70) | st.lists(st.integers(0, 99), min_size=1), st.integers(0, 9))
def test_replication_i_gets_the_ith_spawned_generator(seed, count):
    children = np.random.SeedSequence(seed).spawn(20)[:count]
    assert replicate(draw, count, seed=seed) == [
        np.random.default_rng(s).random() for s in children
    ]


@pytest.mark.parametrize("seed", [None, -1, 1.5, "12", [], [1, [2]], np.random.default_rng(0)])
def test_a_seed_that_would_not_repeat_is_refused(seed):
    with pytest.raises(ValueError, match="seed must be"):
        replicate(draw, 1, seed=seed)


@pytest.mark.parametrize("count", [-1, 1e3, "5"])
def test_an_unusable_count_is_refused(count):
    with pytest.raises(ValueError, match="count must be"):
        replicate(draw, count, seed=1)


def test_an_error_names_its_replication():
    with pytest.raises(ZeroDivisionError) as caught:
        replicate(lambda rng: 1 / 0, 3, seed=7)
    assert caught.value.__notes__ == ["In replication 0 of seed [7]."]


@pytest.mark.parametrize("seed", [1, 2])
def test_no_replication_can_change_anothers_data(seed):
    def shuffled(rng, values):
        rng.shuffle(values)
        return values[0]

    small, large = np.arange(50), np.arange(10**6)
    fresh_copies = replicate(lambda rng: shuffled(rng, np.arange(50)), 9, seed=seed)
    assert replicate(partial(shuffled, values=small), 9, seed=seed) == fresh_copies
    with pytest.raises(ValueError, match="read-only"):
        replicate(partial(shuffled, values=large), 1, seed=seed)
    assert small[0] == large[0] == 0


def test_the_callers_threads_and_environment_are_put_back():
    before = threadpool_info(), dict(os.environ)
    replicate(draw, 2, seed=1)
    assert (threadpool_info(), dict(os.environ)) == before


def test_any_number_of_workers_gives_the_same_results_with_one_blas_thread(book):
    book.write(
        "script.py",
        """
        import json, os
        from functools import partial
        import numpy as np
        from threadpoolctl import threadpool_info
        from claimbook import replicate

        def trial(rng, small, large):
            import scipy.linalg  # Has a BLAS of its own, which loads only now.
            rng.shuffle(small)
            inner = replicate(lambda r: r.random(), 2, seed=int(rng.integers(99)))
            # Apple's Accelerate is not listed.
            threads = max((pool["num_threads"] for pool in threadpool_info()), default=1)
            return [small[0] + large @ large, inner], threads, os.getpid() == script

        script, large = os.getpid(), np.random.default_rng(0).normal(size=10**6)
        print(json.dumps(replicate(partial(trial, small=np.arange(9), large=large), 12, seed=5)))
        """,
    )
    runs = []
    for jobs in (1, 2):
        env = {"CLAIMBOOK_JOBS": str(jobs), "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
        done = book.call(sys.executable, "script.py", env=env)
        values, threads, in_script = zip(*json.loads(done.stdout), strict=True)
        assert (set(threads), set(in_script), done.stderr) == ({1}, {jobs == 1}, "")
        runs.append(values)
    assert runs[0] == runs[1]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_scripts_classes_still_see_its_globals_afterwards(book, jobs):
    book.write(
        "script.py",
        """
        from claimbook import replicate

        class Model:
            def size(self):
                return n

        for n in (1, 2):
            [(size, model)] = replicate(lambda rng: (Model().size(), Model()), 1, seed=0)
            print(size, type(model) is Model)
        """,
    )
    done = book.call(sys.executable, "script.py", env={"CLAIMBOOK_JOBS": jobs})
    assert done.stdout == "1 True\n2 True\n"


@given(st.integers(0, 3000), st.integers(1, 8), st.floats(0, 2))
def test_batches_cover_every_replication_once(count, workers, seconds):
    batches, seen = Batches(list(range(count))), []
    for batch in batches.for_workers(workers):
        seen += batch
        batches.learn(Finished(dict.fromkeys(batch), round(seconds, 6) * len(batch)))
    assert seen == list(range(count))


def test_an_hour_takes_a_few_lines_of_log(monkeypatch, capsys):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter(range(9999)).__next__))
    with progress.reporting("Power", total=4000, done=400) as advance:
        for _ in range(3600):
            advance(1)
    lines = capsys.readouterr().err.splitlines()
    assert lines[:2] == ["Power: resuming with 400 of 4000 done", "Power: 410 of 4000, 59:50 left"]
    assert len(lines) < 20
