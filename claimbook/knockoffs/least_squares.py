"""Least-squares fits on data whose columns may be constant or collinear."""

import numpy as np

from claimbook.knockoffs.arrays import Floats

RANK_TOLERANCE = 1e-6  # of a singular value, where each column has length 1


def unit_columns(Z: Floats) -> Floats:
    """Centred columns of length 1, and zeros for a constant column."""
    centred = np.subtract(Z, Z[:1], dtype=float)  # exact for a constant column, unlike its mean
    centred -= centred.mean(axis=0)
    lengths = np.sqrt(np.einsum("i...,i...->...", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)
    return np.asarray(centred)


def decompose(Z: Floats) -> tuple[Floats, Floats, Floats]:
    """The thin SVD, without the directions in which Z does not vary."""
    U, singular, Vt = np.linalg.svd(Z, full_matrices=False)
    kept = singular > RANK_TOLERANCE
    return U[:, kept], singular[kept], Vt[kept]


def span(Z: Floats) -> Floats:
    """An orthonormal basis of the centred columns."""
    return decompose(unit_columns(Z))[0]


def with_intercept(basis: Floats) -> Floats:
    """An orthonormal basis of centred columns, and the constant column."""
    return np.column_stack([basis, np.full(len(basis), len(basis) ** -0.5)])


def remainder(Y: Floats, basis: Floats) -> Floats:
    """What an orthonormal basis leaves of Y's centred columns."""
    return np.asarray(Y - basis @ (basis.T @ Y))


def lengths_beyond(Z: Floats, basis: Floats) -> Floats:
    """The squared length that a basis leaves of each unit column, or infinity if it is fixed."""
    along = basis.T @ Z
    squares = np.einsum("ij,ij->j", Z, Z) - np.einsum("ij,ij->j", along, along)
    return np.where(squares > RANK_TOLERANCE, squares, np.inf)


def beyond(Z: Floats, basis: Floats) -> Floats:
    """An orthonormal basis of what centred columns, of length 1 at most, add to such a basis."""
    if not Z.size:
        return Z
    left = remainder(Z, basis)
    if left.shape[1] > 1:
        return decompose(left)[0]
    length = np.linalg.norm(left)
    return left / length if length > RANK_TOLERANCE else left[:, :0]


def extend(basis: Floats, Z: Floats) -> Floats:
    """An orthonormal basis, and what is `beyond` it of Z."""
    return np.hstack([basis, beyond(Z, basis)])


def own_directions(Z: Floats) -> tuple[Floats, Floats]:
    """A basis of Z, and each column's residual on all the others, scaled to length 1.

    The residual of column j is along row j of Z's pseudo-inverse, unless the others fix the column.
    A constant column gets zeros.
    """
    U, singular, Vt = decompose(unit_columns(Z))
    directions = (U / singular) @ Vt
    lengths = np.linalg.norm(directions, axis=0)
    return U, directions / np.where(lengths > RANK_TOLERANCE, lengths, np.inf)
