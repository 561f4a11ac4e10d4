"""Grouping replications, so that quick ones are not outweighed by the cost of sending them."""

from collections.abc import Iterator

from claimbook._replication.job import Finished

BATCH_SECONDS = 0.5


class Batches:
    """Hands out the indices of the replications that are still to run."""

    def __init__(self, indices: list[int]) -> None:
        self._indices = indices
        self._done = 0
        self._seconds = 0.0

    def learn(self, finished: Finished) -> None:
        """Take a finished batch's speed into account."""
        self._done += len(finished.results)
        self._seconds += finished.seconds

    def for_workers(self, workers: int) -> Iterator[list[int]]:
        """Yield batches. They grow as their speed becomes known, and shrink towards the end."""
        start = 0
        while left := len(self._indices) - start:
            within_time = int(BATCH_SECONDS * self._done / self._seconds) if self._seconds else 1
            size = max(1, min(within_time, 4 * self._done, left // (2 * workers)))
            yield self._indices[start : start + size]
            start += size
