"""Spectra that share no code and no constants with the simulator, for testing verdicts.

Each model gives impedances for a warming in kelvin and a mean fall of its resonances, uneven or uniform.
"""

from dataclasses import dataclass, field

import numpy as np


def with_noise(impedance_ohm, noise, rng):
    return impedance_ohm * (1 + noise * rng.standard_normal(2 * impedance_ohm.size).view(complex) / 2**0.5)


@dataclass(frozen=True)
class Rod:
    """Waves in a rod of two materials, by transfer matrices. It has no list of modes, and damage is a crack.

    The materials soften at different rates as they warm. Damping, coupling, dielectric loss and
    capacitance all change too, the last not linearly. Gain and contact resistance differ between sweeps.
    """

    seed: int
    frequency_hz: np.ndarray = field(default_factory=lambda: np.geomspace(20e3, 150e3, 1601))
    noise: float = 5e-4

    def measure(self, rng, warming_k=0.0, damage=0.0, uniform=0.0, crack=0):
        build = np.random.default_rng([self.seed, 1])
        travel_s, joint, loss = (
            build.uniform(1.5e-4, 2.5e-4),
            build.uniform(0.1, 0.3),
            build.uniform(0.008, 0.02),
        )
        crack_at = np.random.default_rng([self.seed, 2, crack]).uniform(0.35, 0.9)
        omega = 2 * np.pi * self.frequency_hz
        slowness = travel_s * (1 + uniform) / np.sqrt(1 + 1j * loss * (1 + 0.004 * warming_k))
        # From the free end to the patch: share of the length, wave impedance, and slowing per kelvin.
        displacement, force = np.ones_like(omega, complex), np.zeros_like(omega, complex)
        for piece, (share, stiffness, per_k) in enumerate(
            [(1 - crack_at, 1.0, 1.7e-4), (crack_at - joint, 1.0, 1.7e-4), (joint, 0.6, 2.6e-4)]
        ):
            phase = omega * slowness * share * (1 + per_k * warming_k)
            cosine, sine = np.cos(phase), np.sin(phase)
            displacement, force = (
                displacement * cosine + force * sine / stiffness,
                force * cosine - displacement * sine * stiffness,
            )
            if piece == 0:
                # A spring in series lowers each resonance by its share of the strain energy there.
                displacement = displacement + force * 2 * damage * omega * travel_s
        host = force / displacement
        clamped = 0.15 * (1 + 0.003 * warming_k) * host / (host + 0.25)
        permittivity = (1 + 0.005 * warming_k + 3e-5 * warming_k**2) * (1 - 0.02j * (1 + 0.01 * warming_k))
        patch_ohm = 1 / (1j * omega * 12e-9 * (permittivity - clamped))
        seen_ohm = (patch_ohm + rng.normal(1.0, 20 * self.noise)) * rng.normal(1, self.noise)
        return with_noise(seen_ohm, self.noise, rng)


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
