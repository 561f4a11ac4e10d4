import pickle
import signal
import sys

import pytest

from claimbook._replication.checkpoints import Checkpoint

CALLS = """
    import enum, os, sys
    from dataclasses import dataclass
    from functools import partial
    import numpy as np
    from claimbook import replicate

    class Kind(enum.Enum):
        ONLY = 1

    @dataclass
    class Result:
        value: float
        kind: Kind = Kind.ONLY

    def trial(rng, shift=0, names=frozenset("abcdefg")):
        print("ran", file=sys.stderr)
        return Result(float(rng.random() + np.sum(shift) + offset + int(os.environ["HIDDEN"])))

    def closure(shift):
        return lambda rng: trial(rng, shift)

    def call(function, seed=1, global_=0, hidden="0"):
        global offset
        offset, os.environ["HIDDEN"] = global_, hidden
        return replicate(function, 3, seed=seed)

    large = np.zeros(10**6)
    calls = [
        lambda: call(trial) + call(trial, hidden="9"),
        lambda: call(trial, seed=2),
        lambda: call(trial, global_=1),
        lambda: call(partial(trial, shift=2)),
        lambda: call(partial(trial, shift=large + 3)),
        lambda: call(partial(trial, shift=large + 4)),
        lambda: call(closure(5)),
        lambda: call(closure(6)),
    ]
    step = int(sys.argv[1])
    results = [result for each in [make() for make in calls[::step]][::step] for result in each]
    assert all(type(result) is Result and result.kind is Kind.ONLY for result in results)
    print(results)
"""
KILLED = """
    import os, signal, time
    from pathlib import Path
    from claimbook import replicate

    def trial(rng):
        time.sleep(0.1)
        with open("ran.log", "a") as log:
            log.write(".")
        if Path("ran.log").stat().st_size == 7:
            os.kill(os.getpid(), signal.SIGKILL)
        return rng.random()

    results = replicate(trial, 10, seed=3)
    assert results == replicate(lambda rng: rng.random(), 10, seed=3)
    Path("outputs").mkdir(exist_ok=True)
    Path("outputs/slow.json").write_text(str(results))
"""


def test_calls_find_their_own_results_in_any_order(book):
    book.write("script.py", CALLS)

    def run(step, **env):
        return book.call(sys.executable, "script.py", step, env=env)

    plain = run(1)
    first = run(1, CLAIMBOOK_CHECKPOINTS="kept", PYTHONHASHSEED="1")
    again = run(-1, CLAIMBOOK_CHECKPOINTS="kept", PYTHONHASHSEED="2")
    assert plain.stdout == first.stdout == again.stdout
    assert [done.stderr.count("ran") for done in (plain, first, again)] == [27, 27, 0]


def test_a_file_cut_at_any_byte_keeps_its_whole_batches(tmp_path):
    checkpoint = Checkpoint(tmp_path / "call.pickle")
    first, second = pickle.dumps({0: "a"}), pickle.dumps({1: "b", 2: "c"})
    for cut in range(len(second)):
        checkpoint.path.write_bytes(first + second[:cut])
        assert checkpoint.load() == {0: "a"}
        checkpoint.add({1: "b"})
        assert checkpoint.load() == {0: "a", 1: "b"}


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize(
    ("options", "edit", "resumes"),
    [([], "", True), (["--force"], "", False), ([], "    # New", False)],
)
def test_a_killed_run_resumes_unless_forced_or_edited(book, options, edit, resumes):
    book.write("experiments/manifest.toml", '[slow]\nscript = "experiments/slow.py"')
    book.write("experiments/slow.py", KILLED)
    book.claimbook("run", "--jobs", "1", code=1)
    book.write("experiments/slow.py", KILLED + edit)
    book.claimbook("run", "--jobs", "1", *options)
    assert (len(book.read("ran.log")) < 7 + 10) == resumes
