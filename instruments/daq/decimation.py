"""The anti-alias filter and rate reduction, for a signal that arrives in pieces."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

# The filter is flat up to this share of the output rate, and 100 dB down from half of it.
PASSBAND = 0.4
_CUTOFF = 0.45
_KAISER_BETA = 10.3
_OUTPUTS_PER_WINDOW = 68


class Decimator:
    """Linear in phase. It gives an output only once its whole window holds real samples: no transient."""

    def __init__(self, factor: int, channels: int) -> None:
        self._factor = factor
        # How many outputs go missing while the window fills.
        self.run_in = 0 if factor == 1 else _OUTPUTS_PER_WINDOW - 1
        length = (self.run_in + 1) * factor
        from_centre = (np.arange(length) - (length - 1) / 2) / factor
        taps = np.sinc(2 * _CUTOFF * from_centre) * np.kaiser(length, _KAISER_BETA)
        self._phases = (taps / taps.sum()).reshape(-1, factor)
        # The inputs that outputs still to come will depend on.
        self.pending = np.empty((channels, 0))

    def behind(self, channel: int, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """One channel's inputs at the times of the outputs that `push` is about to give, [output, input]."""
        signal = np.concatenate([self.pending[channel], samples[channel]])
        grouped = signal[: len(signal) // self._factor * self._factor].reshape(-1, self._factor)
        return grouped[(self.run_in + 1) // 2 :][: max(len(grouped) - self.run_in, 0)]

    def push(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """Takes the next samples, [channel, sample], and returns the outputs that they complete."""
        if self._factor == 1:
            return samples
        signal = np.concatenate([self.pending, samples], axis=1)
        groups = signal.shape[1] // self._factor
        outputs = max(groups - self.run_in, 0)
        self.pending = signal[:, outputs * self._factor :]
        if not outputs:
            return signal[:, :0]
        # In polyphase form the filter is one matrix product, then a sum along its diagonals.
        grouped = signal[:, : groups * self._factor].reshape(len(signal), groups, self._factor)
        products = self._phases @ grouped.swapaxes(1, 2)
        return np.einsum("ckkn->cn", sliding_window_view(products, outputs, axis=2))
