"""Seeded replications, run in parallel and resumed after an interruption.

`claimbook run` says where to run them and where to keep them. Outside it they run in this
process, and nothing is kept.
"""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from claimbook._replication.batches import Batches
from claimbook._replication.checkpoints import Checkpoint
from claimbook._replication.job import Finished, Job, inside_replication, script_classes_kept
from claimbook._replication.progress import reporting
from site_builder.runs import context

T = TypeVar("T")


def replicate(
    function: Callable[[np.random.Generator], T],
    count: int,
    *,
    seed: int | Sequence[int],
    label: str = "",
) -> list[T]:
    """Call `function` once with each of `count` independent generators, and list the results.

    Replication i gets child i of `numpy.random.SeedSequence(seed)`, its own copy of `function`
    and one BLAS thread. So its result depends neither on `count` nor on the number of workers.
    """
    if not callable(function):
        raise TypeError(f"function must be callable with a generator, not {function!r}")
    if not _is_count(count):
        raise ValueError(f"count must be a whole number from 0, not {count!r}")
    job = Job.pack(function, _entropy(seed))
    if inside_replication.get():
        return list(job.run(range(count)).results.values())

    folder = context.checkpoints()
    checkpoint = Checkpoint.of_call(folder, function, job.seed) if folder else None
    results: dict[int, Any] = checkpoint.load() if checkpoint else {}
    if missing := [index for index in range(count) if index not in results]:
        batches = Batches(missing)
        with (
            script_classes_kept(),
            reporting(label, total=count, done=count - len(missing)) as advance,
            closing(_run(job, batches)) as finished_batches,
        ):
            for finished in finished_batches:
                if checkpoint:
                    checkpoint.add(finished.results)
                results.update(finished.results)
                batches.learn(finished)
                advance(len(finished.results))
    return [results[index] for index in range(count)]


def _run(job: Job, batches: Batches) -> Generator[Finished, None, None]:
    workers = context.jobs() if context.root() or context.JOBS in os.environ else 1
    if address := context.scheduler():
        from claimbook._replication.cluster import run_on_cluster

        yield from run_on_cluster(job, batches, address)
    elif workers == 1:
        yield from map(job.run, batches.for_workers(1))
    else:
        from joblib import Parallel, delayed
        from joblib.parallel import LokyBackend

        yield from Parallel(
            n_jobs=workers,
            backend=LokyBackend(inner_max_num_threads=1),
            batch_size=1,
            return_as="generator_unordered",
        )(delayed(job.run)(batch) for batch in batches.for_workers(workers))


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 0


def _entropy(seed: int | Sequence[int]) -> tuple[int, ...]:
    parts = tuple(seed) if isinstance(seed, Sequence | np.ndarray) else (seed,)
    if not parts or not all(map(_is_count, parts)):
        raise ValueError(f"seed must be a whole number from 0, or a sequence of them, not {seed!r}")
    return tuple(map(int, parts))
