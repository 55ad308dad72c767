"""Trained networks as plain arrays. Running one needs numpy alone."""

from dataclasses import dataclass

import numpy as np

from .span import Floats


@dataclass(frozen=True)
class Network:
    """Several perceptrons of one shape, each from its own seed. Every array starts with [member]."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    # PReLU slopes of the first layers. A layer without one is linear.
    slopes: tuple[Floats, ...]
    # A linear path from input to output, which keeps the map sensible away from the training rows.
    shortcut: Floats | None

    def __call__(self, rows: Floats) -> Floats:
        """[row, feature] or [member, row, feature] to [member, row, output]."""
        values = rows
        for layer, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            values = values @ weight
            values += bias
            if layer < len(self.slopes):
                values += (self.slopes[layer][:, None, None] - 1) * np.minimum(values, 0)
        return values if self.shortcut is None else values + rows @ self.shortcut


@dataclass(frozen=True)
class Coder:
    """An encoder with its decoder. A variational encoder gives the means, then the log variances."""

    encoder: Network
    decoder: Network
    # The training loss, [epoch].
    losses: Floats


def draw_codes(posteriors: Floats, noise: Floats) -> Floats:
    """Codes from standard normal `noise` and an encoder's `posteriors`: means, then log variances."""
    means, log_variances = np.split(posteriors, 2, axis=-1)
    return means + np.exp(0.5 * log_variances) * noise
