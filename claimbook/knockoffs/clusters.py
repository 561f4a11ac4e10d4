"""Rows that share a patient, or any other source that makes them alike."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from claimbook.knockoffs.arrays import Floats, Indices
from claimbook.knockoffs.errors import ArgumentError
from claimbook.knockoffs.least_squares import (
    RANK_TOLERANCE,
    decompose,
    unit_columns,
    with_intercept,
)


class RowClusters:
    """`codes` numbers each row's cluster from 0. Independent rows are clusters of one."""

    def __init__(self, codes: Indices) -> None:
        self.codes, self.sizes = codes, np.bincount(codes)
        self.repeats = len(self.sizes) < len(codes)
        self._members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))

    def sums(self, values: Floats) -> Floats:
        """The values of each cluster's rows, added up."""
        return np.asarray(self._members @ values) if self.repeats else values

    def rows_of(self, clusters: Indices) -> Indices:
        """The rows of these clusters, in their order."""
        return np.asarray(self._members[clusters].indices, dtype=np.intp)

    def design_effect(self, scores: Floats) -> float:
        """How many times the clusters multiply the variance of the scores' sum, and at least 1."""
        if not self.repeats or not scores.any():
            return 1.0
        return max(float(np.sum(self.sums(scores) ** 2) / np.sum(scores**2)), 1)

    def fitted_exactly(self, basis: Floats) -> Floats:
        """The directions within single clusters that an orthonormal basis holds, centred."""
        basis = with_intercept(basis)
        leverages, found = self.sums(np.sum(basis**2, axis=1)), [basis[:, :0]]
        for cluster in np.flatnonzero(leverages > 1 - RANK_TOLERANCE):
            rows = self.codes == cluster
            directions, singular, _ = decompose(basis[rows])
            is_exact = singular > 1 - RANK_TOLERANCE
            found.append(np.zeros((len(basis), is_exact.sum())))
            found[-1][rows] = directions[:, is_exact]
        return unit_columns(np.hstack(found))

    def sample(self, most: int, rng: np.random.Generator) -> Indices:
        """Up to `most` random rows of each cluster, side by side, in a random order of clusters."""
        rows = rng.permutation(len(self.codes))
        places = rng.permutation(len(self.sizes))[self.codes]
        rows = rows[np.argsort(places[rows], kind="stable")]
        firsts = np.searchsorted(places[rows], places[rows])
        return rows[np.arange(len(rows)) - firsts < most]

    def shuffled(self, errors: Floats, rng: np.random.Generator) -> Floats:
        """The clusters' mean errors shuffled among clusters, and the rest among rows."""
        means = self.sums(errors) / self.sizes
        between = rng.permutation(means)[self.codes]
        return between + rng.permutation(errors - means[self.codes]) if self.repeats else between


def read_clusters(cluster: Any, rows: int) -> RowClusters:
    """`cluster` is None, or a label for each row."""
    if cluster is None:
        return RowClusters(np.arange(rows))
    if np.shape(cluster) not in ((rows,), (rows, 1)):
        given = f"the shape {np.shape(cluster)}" if np.ndim(cluster) else repr(cluster)
        raise ArgumentError(f"cluster must have a label for each of X's {rows} rows, not {given}")
    labels = pd.DataFrame(cluster).iloc[:, 0]
    codes = pd.factorize(labels)[0]
    if (codes < 0).any():
        raise ArgumentError(f"cluster is missing in row {labels.index[int(codes.argmin())]}")
    if not codes.any():
        raise ArgumentError("cluster must hold at least two different labels")
    return RowClusters(codes)
