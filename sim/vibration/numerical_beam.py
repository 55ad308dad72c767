"""The simply supported steel beam of the sparse-autoencoder paper, integrated by Newmark's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import scipy
from numpy.typing import NDArray

from .modes import NaturalModes, beam_modes

# The share of Young's modulus that the damaged elements have lost.
BEAM_STATES = {"healthy": 0.0, "damage-1": 0.1, "damage-2": 0.2}
# The paper's text softens one element, but its table of frequencies needs nine. Counted from 1.
TEXT_ELEMENTS = (4,)
TABLE_ELEMENTS = tuple(range(4, 13))

_ELEMENTS = 12
_RIGIDITY_N_M2 = 210e9 * 5.33e-4
_MASS_KG_PER_M = 7850 * 0.04
_PEAK_FORCE_N = 10e3
# Eight time constants of the first mode at 2 % damping, and two at 0.5 %.
_LEAD_IN_SAMPLES = 10_000


@dataclass(frozen=True)
class NumericalBeam:
    """The beam in one state of damage. The defaults are the paper's: healthy and undamped.

    The `damaged_elements`, counted from 1, lose the share `stiffness_loss` of their stiffness.
    `damping_ratio` is the share of critical damping in every mode.
    """

    stiffness_loss: float = 0.0
    damaged_elements: Sequence[int] = TABLE_ELEMENTS
    damping_ratio: float = 0.0

    length_m: ClassVar = 12.0
    sample_rate_hz: ClassVar = 1000.0
    force_position_m: ClassVar = 9.0
    points_m: ClassVar = {"Ac1": 1.0, "Ac2": 3.0, "Ac3": 5.0, "Ac4": 7.0}

    def __post_init__(self) -> None:
        if not set(self.damaged_elements) <= set(range(1, _ELEMENTS + 1)):
            raise ValueError(f"Elements are numbered 1 to {_ELEMENTS}, not {list(self.damaged_elements)}.")
        for name, share in (("stiffness_loss", self.stiffness_loss), ("damping_ratio", self.damping_ratio)):
            if not 0 <= share < 1:
                raise ValueError(f"{name} is a fraction from 0 to below 1, such as 0.02, not {share}.")

    @cached_property
    def modes(self) -> NaturalModes:
        damaged = np.isin(np.arange(1, _ELEMENTS + 1), list(self.damaged_elements))
        return beam_modes(self.length_m, _RIGIDITY_N_M2 * (1 - self.stiffness_loss * damaged), _MASS_KG_PER_M)

    @property
    def frequencies_hz(self) -> NDArray[np.float64]:
        return self.modes.frequency_hz

    def records(
        self,
        count: int,
        seed: int | Sequence[int] | np.random.Generator = 0,
        *,
        stationary: bool = False,
        level: float = 1.0,
        noise: float = 0.0,
        samples: int = 5001,
    ) -> NDArray[np.float64]:
        """Accelerations in m/s², [record, point, sample], each record under a random force of its own.

        The paper's force is uniform between 0 and 10 kN and meets the beam at rest. A `stationary` one has
        the same spread about zero and has acted for ten seconds already. `level` multiplies the force.
        `noise` is the RMS of added white noise, as a share of each signal's RMS.
        """
        rng = np.random.default_rng(seed)
        lead_in, offset = (_LEAD_IN_SAMPLES, 0.5) if stationary else (0, 0.0)
        force_n = (rng.random((count, lead_in + samples)) - offset) * (level * _PEAK_FORCE_N)
        signals = self.response(force_n, skip=lead_in)
        if noise:
            for record in signals:
                record += noise * record.std(axis=1, keepdims=True) * rng.standard_normal(record.shape)
        return signals

    def response(self, force_n: NDArray[np.float64], skip: int = 0) -> NDArray[np.float64]:
        """Accelerations [record, point, sample] from rest under forces [record, sample], from `skip` on."""
        length = force_n.shape[1]
        later_pulse, first_pulse = self._pulse_responses(length)
        # Newmark's method is linear and the same at every step, so it is a convolution. What wraps
        # round in a transform of this size lands on the skipped samples.
        size = scipy.fft.next_fast_len(2 * length - skip, real=True)
        transfer = scipy.fft.rfft(later_pulse, size)
        start_correction = (first_pulse - later_pulse)[:, skip:]
        signals = np.empty((len(force_n), *start_correction.shape))
        for record, force in enumerate(force_n):
            convolved = scipy.fft.irfft(transfer * scipy.fft.rfft(force, size), size)
            signals[record] = convolved[:, skip:length] + force[0] * start_correction
        return signals

    def _pulse_responses(self, length: int) -> NDArray[np.float64]:
        """Responses [point, sample] to 1 N for one sample: at a later step, and at the very first.

        They differ because the method ramps a force up over the step before it, and the first has none.
        """
        half_step = np.pi * self.frequencies_hz / self.sample_rate_hz
        pulses = np.zeros((2, len(half_step), length))
        pulses[:, :, 0] = 1.0
        for mode, h in enumerate(half_step):
            # Average acceleration (beta 1/4, gamma 1/2) is the trapezoidal rule on each mode.
            friction = 2 * self.damping_ratio * h
            poles = np.array([1 + friction + h**2, 2 * h**2 - 2, 1 - friction + h**2])
            pulses[0, mode] = scipy.signal.lfilter([1, -2, 1], poles, pulses[0, mode])
            from_rest = [poles[0], h**2 - 2 - friction, 1]
            pulses[1, mode] = scipy.signal.lfilter(from_rest, poles, pulses[1, mode])
        shapes = self.modes.shapes_at(list(self.points_m.values()))
        return (shapes * self.modes.shapes_at(self.force_position_m)) @ pulses
