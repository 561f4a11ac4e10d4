"""A progress bar in a terminal, and an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

FIRST_LINE_SECONDS = 10
LONGEST_SILENCE_SECONDS = 300


@contextmanager
def reporting(label: str, *, total: int, done: int) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each number of replications that has just finished."""
    label = label or "Replications"
    if done:
        print(f"{label}: resuming with {done} of {total} done", file=sys.stderr, flush=True)
    if sys.stderr.isatty():
        with tqdm(desc=label, total=total, initial=done, unit="rep", smoothing=0, delay=1) as bar:
            yield bar.update
    else:
        yield _Log(label, total, done).advance


class _Log:
    """Each line waits twice as long as the one before, so a long run does not flood the log."""

    def __init__(self, label: str, total: int, done: int) -> None:
        self._label, self._total = label, total
        self._resumed = self._done = done
        self._start = time.monotonic()
        self._due: float = FIRST_LINE_SECONDS

    def advance(self, count: int) -> None:
        self._done += count
        elapsed = time.monotonic() - self._start
        if elapsed < self._due:
            return
        self._due = elapsed + min(elapsed, LONGEST_SILENCE_SECONDS)
        left = elapsed * (self._total - self._done) / (self._done - self._resumed)
        line = f"{self._label}: {self._done} of {self._total}, {tqdm.format_interval(left)} left"
        print(line, file=sys.stderr, flush=True)
