"""The largest eigenpairs of a symmetric matrix, where how many are wanted depends on its eigenvalues."""

import numpy as np
import scipy

from .mode import Floats

# LAPACK works in blocks of this many columns, if it is given the room.
_BLOCK_COLUMNS = 16


class Eigenpairs:
    """The matrix is made tridiagonal once for both questions, in all half the time of NumPy's `eigh`."""

    def __init__(self, matrix: Floats) -> None:
        self._room = _BLOCK_COLUMNS * len(matrix)
        self._reflectors, self._diagonal, self._beside, self._scales, _ = scipy.linalg.lapack.dsytrd(  # pyright: ignore[reportAttributeAccessIssue]
            matrix.T, lower=True, lwork=self._room
        )

    def count_above(self, least: float) -> int:
        # The count is exact however roughly the values are found.
        values = scipy.linalg.eigvalsh_tridiagonal(
            self._diagonal, self._beside, select="v", select_range=(least, np.inf), tol=1
        )
        return len(values)

    def largest(self, count: int) -> tuple[Floats, Floats]:
        """The values, the largest first, and their vectors as columns."""
        size = len(self._diagonal)
        values, vectors = scipy.linalg.eigh_tridiagonal(
            self._diagonal, self._beside, select="i", select_range=(size - count, size - 1)
        )
        vectors[1:] = scipy.linalg.lapack.dormqr(  # pyright: ignore[reportAttributeAccessIssue]
            "L", "N", self._reflectors[1:, :-1], self._scales, vectors[1:], self._room
        )[0]
        return values[::-1], vectors[:, ::-1]
