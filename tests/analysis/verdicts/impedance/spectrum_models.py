"""Spectra with every constant open to choice. For real-like weather, see `loadstep.sim.specimen`."""

from dataclasses import dataclass, field

import numpy as np


def with_noise(impedance_ohm, noise, rng):
    return impedance_ohm * (1 + noise * rng.standard_normal(2 * impedance_ohm.size).view(complex) / 2**0.5)


@dataclass(frozen=True)
class Modes:
    """Damped modes added to a capacitor's admittance, with every constant open to choice."""

    seed: int
    frequency_hz: np.ndarray = field(default_factory=lambda: np.linspace(10e3, 100e3, 1801))
    noise: float = 1e-3
    mode_count: int = 60
    damping: float = 0.008
    peak: float = 0.05
    shift_per_k: float = -2.5e-4
    spread: float = 0.08
    capacitance_per_k: float = 4e-3
    damping_per_k: float = 0.0

    def measure(self, rng, warming_k=0.0, damage=0.0, uniform=0.0, crack=0):
        build, count = np.random.default_rng([self.seed, 1]), self.mode_count
        mode_hz = build.uniform(0.95 * self.frequency_hz[0], 1.03 * self.frequency_hz[-1], count)
        damping = self.damping * build.uniform(0.5, 1.5, count)
        strength = 2 * damping * self.peak * build.lognormal(0, 0.6, count)
        mode_hz *= 1 + self.shift_per_k * build.normal(1, self.spread, count) * warming_k
        mode_hz *= 1 - uniform - damage * np.random.default_rng([self.seed, 2, crack]).uniform(0, 2, count)
        ratio = self.frequency_hz[:, None] / mode_hz
        host = (strength / (1 - ratio**2 + 2j * damping * (1 + self.damping_per_k * warming_k) * ratio)).sum(
            axis=1
        )
        capacitance_f = 20e-9 * ((1 + self.capacitance_per_k * warming_k) * (1 - 0.02j) + host)
        return with_noise(1 / (2j * np.pi * self.frequency_hz * capacitance_f), self.noise, rng)


def uneven_modes(seed, frequency_hz, **constants):
    """Warmth as uneven as real patches show it."""
    return Modes(
        seed,
        frequency_hz,
        **{
            "shift_per_k": -5e-4,
            "spread": 0.8,
            "capacitance_per_k": 1.3e-3,
            "damping_per_k": 6e-3,
            "noise": 3e-4,
        }
        | constants,
    )
