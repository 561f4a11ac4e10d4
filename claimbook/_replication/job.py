"""A function and its seed, packed so that a replication runs alike in any process."""

import os
import pickle
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Self

import cloudpickle
import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

SHARED_ARRAY_BYTES = 2**20
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)

inside_replication = ContextVar("inside_replication", default=False)


@dataclass(frozen=True)
class Finished:
    """A batch's results by index, and the time that they took."""

    results: dict[int, Any]  # What the function returned, by the replication's index.
    seconds: float  # For the whole batch, without the time to send it.


@dataclass(frozen=True)
class Job:
    """A pickled function. Each replication unpickles it anew, so none sees another's changes.

    Large arrays would be slow to copy. They stay outside the pickle and are shared, read-only.
    """

    pickled: bytes  # The function, with all that is bound to it.
    shared: list[NDArray[np.uint8]]  # The buffers of its large arrays.
    seed: tuple[int, ...]  # The entropy for NumPy's `SeedSequence`.

    @classmethod
    def pack(cls, function: Callable[[np.random.Generator], Any], seed: tuple[int, ...]) -> Self:
        """Pickle the function as it is now, leaving its large arrays outside."""
        shared = []

        def is_copied(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes <= SHARED_ARRAY_BYTES:
                return True
            shared.append(np.frombuffer(buffer.raw(), dtype=np.uint8))
            return False

        return cls(cloudpickle.dumps(function, protocol=5, buffer_callback=is_copied), shared, seed)

    def run(self, indices: Sequence[int]) -> Finished:
        """Run these replications in this process, with one thread."""
        self._function()  # Imports its libraries, which must come before limiting their threads.
        with _replicating():
            start = time.perf_counter()
            results = {index: self._replication(index) for index in indices}
            return Finished(results, time.perf_counter() - start)

    def _function(self) -> Any:
        return pickle.loads(self.pickled, buffers=[part.data.toreadonly() for part in self.shared])

    def _replication(self, index: int) -> Any:
        # What SeedSequence(seed).spawn(n)[index] gives, without making its siblings.
        rng = np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(index,)))
        try:
            return self._function()(rng)
        except Exception as error:
            error.add_note(f"In replication {index} of seed {list(self.seed)}.")
            raise


@contextmanager
def script_classes_kept() -> Iterator[None]:
    """Undo what cloudpickle does to a script's own classes when it loads them in that script.

    It replaces their methods with copies, which see a copy of the script's globals.
    """
    classes = [value for value in vars(sys.modules["__main__"]).values() if isinstance(value, type)]
    before = [(cls, dict(vars(cls))) for cls in classes if cls.__module__ == "__main__"]
    try:
        yield
    finally:
        for cls, attributes in before:
            for name, value in attributes.items():
                if vars(cls).get(name) is not value:
                    setattr(cls, name, value)


@contextmanager
def _replicating() -> Iterator[None]:
    """Limit numerical libraries to one thread: the loaded ones, and those that load later."""
    if inside_replication.get():
        yield
        return
    before = {name: os.environ.get(name) for name in _THREAD_VARIABLES}
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    inside_replication.set(True)
    try:
        with threadpool_limits(limits=1):
            yield
    finally:
        inside_replication.set(False)
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
