"""n rows span at most n dimensions, so a network can be trained there at a fraction of the cost."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]

# Directions with less than this share of the largest variance are rounding error.
_SMALLEST_VARIANCE = 1e-12


@dataclass(frozen=True)
class Span:
    """Coordinates are `(rows - mean) @ basis.T / scale`. The basis is orthonormal, largest variance first."""

    mean: Floats
    basis: Floats
    # Gives the training rows a mean squared length of 1.
    scale: float

    def project(self, rows: Floats) -> Floats:
        return (rows - self.mean) @ self.basis.T / self.scale

    def restore(self, coordinates: Floats) -> Floats:
        return coordinates @ self.basis * self.scale + self.mean


def fit_span(rows: Floats, max_rank: int | None = None, centre: bool = True) -> Span:
    """At most `max_rank` principal axes of the `rows`, about their mean if `centre` and else about zero.

    Rows that do not vary get one axis, of zeros.
    """
    rows = np.asarray(rows, dtype=np.float64)
    mean = rows.mean(axis=0) if centre else np.zeros(rows.shape[1])
    centred = rows - mean
    # The smaller Gram matrix is many times quicker than an SVD of 7201 columns.
    wide = centred.shape[0] < centred.shape[1]
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    floor = _SMALLEST_VARIANCE * max(squares[-1], _SMALLEST_VARIANCE * float(mean @ mean))
    kept = np.flatnonzero(squares > floor)[::-1][:max_rank]
    if not kept.size:
        return Span(mean, np.zeros((1, rows.shape[1])), 1.0)
    basis = vectors[:, kept].T
    if wide:
        basis = basis @ centred / np.sqrt(squares[kept, None])
    # An axis has no sign of its own; fix one so that it does not depend on the LAPACK build.
    basis = basis * np.sign(np.take_along_axis(basis, np.abs(basis).argmax(axis=1)[:, None], axis=1))
    return Span(mean, basis, float(np.sqrt(squares[kept].sum() / len(rows))))
