"""Smooth functions of a few columns that the residuals of a feature and of y still share."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from scipy.stats import rankdata

from claimbook.knockoffs.arrays import Floats, Indices
from claimbook.knockoffs.clusters import RowClusters
from claimbook.knockoffs.least_squares import RANK_TOLERANCE, remainder, unit_columns
from claimbook.knockoffs.terms import clipped

FEW, SEVERAL, MANY = 3, 5, 10  # columns of a kernel; a basis is built on at most `SEVERAL`
REACH = 3  # standard deviations, beyond which a kernel does not tell values apart
WIDTH = 0.6  # for each column; the Gaussian kernel is exp(−squared distance / width)
NEIGHBOURS = 6  # of an average row, under the narrow kernel
LEAST_EXPONENT = -40  # smaller values would underflow, which is slow
CENTRES = 30
CHUNK, CHUNKS = 400, 50  # pairs of rows are formed within chunks, which keeps the time linear
ROWS_A_CLUSTER = 10


class Kernels:
    """Gaussian kernels on subsets of the columns of Z."""

    def __init__(self, Z: Floats, clusters: RowClusters) -> None:
        self._Z, self._clusters = unit_columns(Z) * np.sqrt(len(Z)), clusters
        # The seed is fixed, so that the default p-values depend on the data alone.
        self._rows = clusters.sample(ROWS_A_CLUSTER, np.random.default_rng(0))[: CHUNK * CHUNKS]
        self._chunks = np.array_split(np.arange(len(self._rows)), -(-len(self._rows) // CHUNK))
        ranks = unit_columns(rankdata(Z[self._rows], axis=0))
        self._ranks, self._extremes = ranks, unit_columns(ranks**2)

    def shared(
        self, pair: Floats, block: Indices, suspects: Indices, fitted: Floats, bar: float
    ) -> Indices | None:
        """Columns outside `block` along which the `pair` of residuals vary together, if any do.

        The two residuals are signed so that they correlate positively. `suspects` are columns
        that are known to bend, and `fitted` holds the curves that were already removed.
        `bar` is the z that counts as a finding.
        """
        pair = clipped(pair[self._rows])
        order = np.argsort(-self._bends(pair), kind="stable")
        order = order[~np.isin(order, block)]
        bent = order[np.isin(order, suspects)][:SEVERAL]
        # A wide kernel pools many rows, and a narrow one follows a jump or a ripple.
        wide = [bent, order[:FEW], order[:MANY]]
        narrow = [bent[:1], bent[:2], bent, order[:SEVERAL]]
        for subsets, width in ((wide, _wide), (narrow, self._narrow)):
            for columns in {frozenset(s): s for s in subsets if len(s)}.values():
                if self._z(pair, columns, width(len(columns)), fitted) > bar:
                    return np.asarray(columns[:SEVERAL])
        return None

    def basis(self, columns: Indices) -> Floats:
        """Products of two and three of these columns, and kernels around some of the rows."""
        z = self._Z[:, columns]
        powers = [combinations_with_replacement(range(len(columns)), degree) for degree in (2, 3)]
        products = [z[:, factors].prod(axis=1) for degree in powers for factors in degree]
        centres = z[self._rows[:: -(-len(self._rows) // CENTRES)]]
        return unit_columns(np.column_stack([*products, _kernel(z, centres, _wide(len(columns)))]))

    def _narrow(self, columns: int) -> float:
        """The width at which a row of normal columns has `NEIGHBOURS` in its chunk."""
        rows = np.clip(len(self._rows), 2 * NEIGHBOURS, CHUNK)
        return float(4 / ((rows / NEIGHBOURS) ** (2 / columns) - 1))

    def _bends(self, pair: Floats) -> Floats:
        """For each column, how clearly both residuals change in size along it."""
        sizes = unit_columns(np.abs(pair)).T
        along = (sizes @ self._ranks) ** 2 + (sizes @ self._extremes) ** 2
        return np.asarray(along.prod(axis=0))

    def _z(self, pair: Floats, columns: Indices, width: float, fitted: Floats) -> float:
        """The z of Σ k(i, l) aᵢ bₗ over rows of different clusters.

        A true effect ties a row's residuals to each other. Only a function of the other columns
        ties one row's residual to that of its neighbours.
        """
        total = variance = 0.0
        for chunk in self._chunks:
            rows = self._rows[chunk]
            z, codes = self._Z[np.ix_(rows, columns)], self._clusters.codes[rows]
            known = _basis(np.column_stack([np.ones(len(rows)), z, fitted[rows]]))
            a, b = remainder(pair[chunk], known).T
            z, known = z.astype(np.float32), known.astype(np.float32)
            kernel = self._apart(_kernel(z, z, width), codes)
            _project(kernel, known)
            # Fitted residuals of different rows are slightly correlated, by a known amount.
            spare = max(len(rows) - known.shape[1], 1)
            total += a @ (kernel @ b.astype(np.float32)) - self._own(kernel, a, b, codes) / spare
            variance += self._variance(self._apart(kernel, codes), a, b, codes)
        return float(total / np.sqrt(variance)) if variance > 0 else 0.0

    def _own(self, kernel: Any, a: Floats, b: Floats, codes: Indices) -> float:
        """What a true effect adds to Σ k(i, l) aᵢ bₗ, times the residuals' degrees of freedom.

        It ties each row to itself and to its cluster. Both ties are averaged over the rows, since
        a few large products are the very sign of a shared dependence.
        """
        own = np.trace(kernel) * (a @ b)
        if self._clusters.repeats:
            mates = codes[:, None] == codes
            np.fill_diagonal(mates, False)
            own += len(a) * kernel[mates].sum() * (a @ mates @ b) / max(mates.sum(), 1)
        return float(own)

    def _apart(self, kernel: Any, codes: Indices) -> Any:
        """The kernel, changed in place so that it links no rows of one cluster."""
        if self._clusters.repeats:
            kernel[codes[:, None] == codes] = 0
        np.fill_diagonal(kernel, 0)
        return kernel

    def _variance(self, kernel: Any, a: Floats, b: Floats, codes: Indices) -> float:
        """That of Σ k(i, l) aᵢ bₗ, where only rows of one cluster depend on each other."""
        if not self._clusters.repeats:
            squares = np.column_stack([b * b, a * b]).astype(np.float32)
            return float(
                np.sum(np.column_stack([a * a, a * b]) * (np.square(kernel, out=kernel) @ squares))
            )
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        terms = np.add.reduceat(np.add.reduceat(kernel * a[:, None] * b, starts), starts, axis=1)
        return float(np.sum(terms * (terms + terms.T)))


def _wide(columns: int) -> float:
    return WIDTH * columns


def _kernel(rows: Any, centres: Any, width: float) -> Any:
    """The kernel between rows and centres, in their own precision."""
    a, b = rows.clip(-REACH, REACH), centres.clip(-REACH, REACH)
    # −|a − b|² as one product of matrices, which is several times quicker than the distances.
    left = np.column_stack([a, np.sum(a**2, axis=1), np.ones_like(a[:, 0])])
    right = np.column_stack([2 * b, -np.ones_like(b[:, 0]), -np.sum(b**2, axis=1)])
    exponents = left @ (right.T / width)
    return np.exp(np.maximum(exponents, LEAST_EXPONENT, out=exponents), out=exponents)


def _basis(columns: Floats) -> Floats:
    """An orthonormal basis from the Gram matrix: quicker than an SVD, and exact enough here."""
    squares, vectors = np.linalg.eigh(columns.T @ columns)
    kept = squares > RANK_TOLERANCE
    return np.asarray(columns @ (vectors[:, kept] / np.sqrt(squares[kept])))


def _project(kernel: Any, basis: Any) -> None:
    """Leaves in a symmetric kernel what an orthonormal basis does not explain, from both sides."""
    along = kernel @ basis
    along -= basis @ (basis.T @ along) / 2
    kernel -= np.hstack([basis, along]) @ np.hstack([along, basis]).T
