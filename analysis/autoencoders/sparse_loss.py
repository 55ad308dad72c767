"""The sparse autoencoder's loss, with its gradient and curvature written out by hand."""

from dataclasses import dataclass

import numpy as np

from .span import Floats
from .sparse_descent import Evaluation

# Keeps the divergence finite for a code that is always off or always on.
_ACTIVITY_MARGIN = 1e-6


@dataclass(frozen=True)
class Layers:
    """Logistic codes and a linear decoder."""

    encoder: Floats  # [feature, code]
    decoder: Floats  # [code, feature]
    code_bias: Floats
    output_bias: Floats

    def encode(self, rows: Floats) -> Floats:
        # Faster than scipy's expit, and saturates to 0 without subnormal numbers, which are slow.
        return 0.5 + 0.5 * np.tanh(0.5 * (rows @ self.encoder + self.code_bias))

    def decode(self, codes: Floats) -> Floats:
        rows = codes @ self.decoder
        rows += self.output_bias
        return rows

    def reconstruction_error(self, rows: Floats) -> Floats:
        size = np.abs(rows).sum(axis=1)
        return np.abs(self.decode(self.encode(rows)) - rows).sum(axis=1) / np.where(size > 0, size, 1)


@dataclass(frozen=True)
class SparseLoss:
    """Squared error summed over a row and averaged over rows, plus weight decay, plus a sparsity penalty."""

    rows: Floats
    code_count: int
    sparsity: float
    sparsity_weight: float
    weight_decay: float

    def layers(self, parameters: Floats) -> Layers:
        """Views of a flat vector, which holds the weights first."""
        features, codes = self.rows.shape[1], self.code_count
        size = features * codes
        return Layers(
            parameters[:size].reshape(features, codes),
            parameters[size : 2 * size].reshape(codes, features),
            parameters[2 * size : 2 * size + codes],
            parameters[2 * size + codes :],
        )

    def start(self, random: np.random.RandomState) -> Floats:
        """Small random weights, with each code about as active as the penalty wants it."""
        parameters = self._zeros()
        layers = self.layers(parameters)
        row_length = np.linalg.norm(self.rows) / np.sqrt(len(self.rows))
        layers.encoder[:] = random.standard_normal(layers.encoder.shape) / max(float(row_length), 1.0)
        layers.code_bias[:] = np.log(self.sparsity / (1 - self.sparsity))
        return parameters

    def units(self) -> Floats:
        """A natural size for each parameter: larger for encoder weights on features that vary little."""
        units, variance = self._zeros() + 1, self.rows.var(axis=0)
        self.layers(units).encoder[:] = 0.4 / np.sqrt(variance / (variance.mean() or 1) + 0.1)[:, None]
        return units

    def __call__(self, parameters: Floats) -> Evaluation:
        rows, count, target = self.rows, len(self.rows), self.sparsity
        layers = self.layers(parameters)
        weight_count = 2 * layers.encoder.size
        weights = parameters[:weight_count]

        codes = layers.encode(rows)
        error = layers.decode(codes)
        error -= rows
        activity = codes.mean(axis=0, dtype=np.float64).clip(_ACTIVITY_MARGIN, 1 - _ACTIVITY_MARGIN)
        divergence = target * np.log(target / activity) + (1 - target) * np.log((1 - target) / (1 - activity))
        loss = (
            np.vecdot(error, error).mean(dtype=np.float64)
            + self.weight_decay / 2 * float(weights @ weights)
            + self.sparsity_weight * divergence.sum()
        )

        # Derivatives are in units of 2 / count until the end, which spares passes over the large arrays.
        by_activity = self.sparsity_weight / 2 * ((1 - target) / (1 - activity) - target / activity)
        slope = codes * (1 - codes)
        by_input = (error @ layers.decoder.T + by_activity.astype(rows.dtype)) * slope
        gradient = np.empty_like(parameters)
        parts = self.layers(gradient)
        np.matmul(rows.T, by_input, out=parts.encoder)
        np.matmul(codes.T, error, out=parts.decoder)
        by_input.sum(axis=0, out=parts.code_bias)
        error.sum(axis=0, out=parts.output_bias)
        gradient *= 2 / count
        gradient[:weight_count] += self.weight_decay * weights

        def curvature(direction: Floats) -> float:
            along = self.layers(direction)
            input_rate = rows @ along.encoder + along.code_bias
            code_rate = slope * input_rate
            output_rate = along.decode(codes)
            output_rate += code_rate @ layers.decoder
            of_error = (
                np.vdot(output_rate, output_rate)
                + np.vdot(by_input * (1 - 2 * codes), input_rate * input_rate)
                + 2 * np.vdot(code_rate.T @ error, along.decoder)
            )
            bend = target / activity**2 + (1 - target) / (1 - activity) ** 2
            return float(
                2 / count * of_error
                + self.weight_decay * (direction[:weight_count] @ direction[:weight_count])
                + self.sparsity_weight * (bend @ code_rate.mean(axis=0) ** 2)
            )

        return Evaluation(float(loss), gradient, curvature)

    def _zeros(self) -> Floats:
        features, codes = self.rows.shape[1], self.code_count
        return np.zeros(2 * features * codes + codes + features, self.rows.dtype)
