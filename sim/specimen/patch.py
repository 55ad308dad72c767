"""A PZT patch on a host with many damped modes: Liang's admittance equation."""

from dataclasses import dataclass, replace

import numpy as np

REFERENCE_C = 20.0
# Set so that 3 to 7 K look like the warm evenings of the real test in climate.py. Each mode mixes ceramic,
# adhesive and concrete in its own way, so its frequency, damping and height follow warmth at their own rates.
RESONANCE_PER_K, RESONANCE_SPREAD = -0.055e-2, 0.9
DAMPING_PER_K, HEIGHT_PER_K = 1.2e-2, 2e-2
CAPACITANCE_PER_K = 0.13e-2
# Nominal capacitances of the DuraAct patches in the paper's test.
CAPACITANCE_F = {"P-876.A11": 150e-9, "P-876.A15": 45e-9, "P-876.SP1": 8e-9}


@dataclass(frozen=True)
class ModalPatch:
    capacitance_f: float
    loss_tangent: float
    coupling: float  # d31² Y / ε33
    # The host's compliances are multiplied by the patch's stiffness, so they have no unit.
    residual_compliance: float
    mode_compliance: np.ndarray
    mode_hz: np.ndarray
    damping: np.ndarray
    resonance_per_k: np.ndarray
    damping_per_k: np.ndarray
    height_per_k: np.ndarray
    capacitance_per_k: float
    # How far each mode follows the concrete's moisture, and its curing.
    moisture_weight: np.ndarray
    curing_weight: np.ndarray

    def at_temperature(self, temperature_c: float) -> "ModalPatch":
        warming_k = temperature_c - REFERENCE_C
        return replace(
            self,
            capacitance_f=self.capacitance_f * np.exp(self.capacitance_per_k * warming_k),
            mode_hz=self.mode_hz * np.exp(self.resonance_per_k * warming_k),
            damping=self.damping * np.exp(self.damping_per_k * warming_k),
            mode_compliance=self.mode_compliance * np.exp(self.height_per_k * warming_k),
        )

    def impedance_ohm(self, frequency_hz: np.ndarray) -> np.ndarray:
        """Y = jωC (1 - jδ - k² Zs / (Zs + Za)), where Za / Zs is the host's scaled compliance."""
        clamped = self.coupling / (1 + self._compliance(frequency_hz))
        return 1 / (2j * np.pi * frequency_hz * self.capacitance_f * (1 - 1j * self.loss_tangent - clamped))

    def _compliance(self, frequency_hz: np.ndarray) -> np.ndarray:
        # The sum of a / (1 - r² + 2jζr) over modes, as two real matrix products: five times faster.
        squared, mode_squared = frequency_hz**2, self.mode_hz**2
        denominator = np.stack([np.ones_like(squared), squared, squared**2], axis=1) @ np.stack(
            [np.ones_like(mode_squared), (4 * self.damping**2 - 2) / mode_squared, 1 / mode_squared**2]
        )
        numerator = self.mode_compliance * np.stack(
            [np.ones_like(mode_squared), 1 / mode_squared, 2 * self.damping / self.mode_hz]
        )
        spring, mass, loss = numerator @ np.reciprocal(denominator, out=denominator).T
        return self.residual_compliance + spring - squared * mass - 1j * frequency_hz * loss


def random_patch(kind: str, rng: np.random.Generator) -> ModalPatch:
    """No two patches are alike: each has its own tolerances, bond and view of the host's modes."""
    sharp_hz = np.concatenate(
        [
            rng.uniform(1e3, 8e3, 3),
            rng.uniform(8e3, 105e3, 60),
            np.exp(rng.uniform(np.log(105e3), np.log(6e5), 25)),
        ]
    )
    broad_hz = np.geomspace(20e3, 400e3, 8) * rng.lognormal(0, 0.15, 8)
    mode_hz = np.concatenate([sharp_hz, broad_hz])
    damping = np.concatenate(
        [rng.lognormal(np.log(0.01), 0.5, sharp_hz.size), rng.uniform(0.04, 0.12, broad_hz.size)]
    )
    peak_compliance = rng.lognormal(np.log(0.25), 0.7, mode_hz.size)
    return ModalPatch(
        capacitance_f=CAPACITANCE_F[kind] * rng.lognormal(0, 0.05),
        loss_tangent=rng.uniform(0.016, 0.022),
        coupling=rng.uniform(0.10, 0.13),
        residual_compliance=rng.uniform(0.2, 0.4),
        mode_compliance=2 * damping * peak_compliance,
        mode_hz=mode_hz,
        damping=damping,
        resonance_per_k=RESONANCE_PER_K * rng.normal(1, RESONANCE_SPREAD, mode_hz.size),
        damping_per_k=DAMPING_PER_K * rng.normal(1, 0.5, mode_hz.size),
        height_per_k=HEIGHT_PER_K * rng.standard_normal(mode_hz.size),
        capacitance_per_k=CAPACITANCE_PER_K * rng.lognormal(0, 0.05),
        moisture_weight=rng.normal(0.5, 1, mode_hz.size),
        curing_weight=rng.uniform(0.7, 1.3, mode_hz.size),
    )
