"""The columns that a feature's test holds fixed: all the others, if there are enough rows."""

import numpy as np

from claimbook.knockoffs.arrays import Floats, Indices
from claimbook.knockoffs.least_squares import (
    decompose,
    extend,
    own_directions,
    remainder,
    span,
    unit_columns,
)
from claimbook.knockoffs.terms import share_pvalue, squared_lengths

FALSE_CHOICES = 0.5  # expected in each step. A needless control costs little, and a missed one much
ROWS_A_CHOICE, ROWS_A_FACTOR = 4, 10


class AllColumns:
    """Every other column. `basis` spans the columns that y is first fitted on."""

    def __init__(self, Z: Floats) -> None:
        self._Z = Z
        self.basis, self._directions = own_directions(Z)

    def without(self, block: Indices) -> Floats:
        """An orthonormal basis of the controls of a block that the others do not fix."""
        if len(block) > 1:
            return span(np.delete(self._Z, block, axis=1))
        # A Householder reflection turns the first basis vector into the column's own direction.
        normal = self.basis.T @ self._directions[:, block[0]]
        normal[0] += np.copysign(1, normal[0])
        turn: Floats = np.outer(self.basis @ normal, normal[1:] / abs(normal[0]))
        return self.basis[:, 1:] - turn


class ChosenColumns:
    """The columns that predict y or the feature, and the factors that many columns share.

    This is double selection (Belloni, Chernozhukov and Hansen, 2014), by forward search. A column
    can only mislead the test if it matters to both y and the feature, and both searches miss it.
    """

    def __init__(self, Z: Floats, Y: Floats) -> None:
        self._Z, self._Y = unit_columns(Z), Y
        _, singular, Vt = decompose(self._Z)
        edge = 1 + np.sqrt(Z.shape[1] / len(Z))  # the largest singular value of independent columns
        self._loadings = Vt[singular > edge][: len(Z) // ROWS_A_FACTOR].T
        self._factors = self._Z @ self._loadings
        none = np.array([], dtype=np.intp)
        self._for_y = self._choose(Y, span(self._factors), none)
        self.basis = span(np.hstack([self._factors, self._Z[:, self._for_y]]))

    def without(self, block: Indices) -> Floats:
        """An orthonormal basis of the block's controls, none of which is made from the block."""
        factors = span(self._factors - self._Z[:, block] @ self._loadings[block])
        is_chosen = np.isin(block, self._for_y).any()
        for_y = self._choose(self._Y, factors, block) if is_chosen else self._for_y
        for_block = self._choose(self._Z[:, block], factors, block)
        return extend(factors, self._Z[:, np.union1d(for_y, for_block)])

    def _choose(self, targets: Floats, basis: Floats, barred: Indices) -> Indices:
        left, candidates = remainder(targets, basis), remainder(self._Z, basis)
        candidates[:, barred] = 0
        chosen: list[int] = []
        while left.size and len(chosen) < len(left) // ROWS_A_CHOICE:
            lengths = squared_lengths(candidates)
            shares = (left.T @ candidates) ** 2 / np.outer(squared_lengths(left), lengths)
            degrees = len(left) - basis.shape[1] - len(chosen) - 2
            if shares.size * share_pvalue(shares.max(), degrees) > FALSE_CHOICES:
                break
            chosen.append(best := int(shares.max(axis=0).argmax()))
            if not np.isfinite(lengths[best]):
                break
            added = candidates[:, [best]] / np.sqrt(lengths[best])
            left, candidates = remainder(left, added), remainder(candidates, added)
        return np.array(chosen, dtype=np.intp)
