"""A second specimen, for checking an analysis on physics that it was not built on.

It shares no code and no constants with the beam, and has no list of modes: waves run along bars glued end to
end. Warmth softens the glue far more than the bars, which moves each resonance by its own amount. The
constants are set so that its warm evenings have the statistics of real ones (tests/sim/test_realism.py).
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

_BAR_SLOWING_PER_K, _GLUE_SOFTENING_PER_K, _GLUE_SOFTENING_PER_K2 = 0.7e-4, 0.029, 9e-4
_LOSS_PER_K, _COUPLING_PER_K, _PERMITTIVITY_PER_K, _DIELECTRIC_LOSS_PER_K = 0.038, 0.002, 0.0011, 0.011
# Humid air swells the glue of the joints, each in its own way.
_GLUE_SOFTENING_BY_HUMIDITY = 0.03
_DRAUGHT_K = 0.12
_DEPOLING_PER_ROOT_DAY, _SLIP, _SLIPS_PER_DAY = -0.0021, 0.0045, 0.035
_HUM_CHANCE = 0.025
_PATCH_STIFFNESS = 0.4
_BUILD, _CRACK, _HUMIDITY, _SLIPS = range(4)


@dataclass(frozen=True)
class _Build:
    travel_s: float
    loss: float
    # For each bar from the free end to the patch: where it ends as a share of the length, its wave
    # impedance, and the compliance of the joint after it as a share of the whole rod's.
    ends: np.ndarray
    wave_impedance: np.ndarray
    glue: np.ndarray
    glue_by_humidity: np.ndarray
    patch_resonance_hz: float


@dataclass(frozen=True)
class Rod:
    """One patch on its own rod. Rods with the same `seed` stand in the same room, and share its humidity."""

    seed: int
    frequency_hz: np.ndarray = field(default_factory=lambda: np.geomspace(20e3, 150e3, 1601))
    noise: float = 5e-4
    patch: int = 0

    def measure(
        self,
        rng: np.random.Generator,
        warming_k: float = 0,
        damage: float = 0,
        uniform: float = 0,
        crack: int = 0,
        elapsed_h: float = 0,
    ) -> np.ndarray:
        """One sweep. A crack, whose place follows from `crack`, lowers the resonances by `damage` on average.

        `uniform` lowers them all alike, or raises them if it is negative. Both are shares, not percentages.
        """
        if elapsed_h:
            warming_k += rng.normal(0, _DRAUGHT_K)
        host = self._host_stiffness(warming_k, damage, uniform, crack, elapsed_h)
        # Liang's equation with the patch's own length resonance, which its bond damps into a broad hump.
        angle = np.pi / 2 * self.frequency_hz / self._build.patch_resonance_hz * (1 - 0.07j)
        angle *= 1 + uniform + 3 * _BAR_SLOWING_PER_K * warming_k
        free_share = _PATCH_STIFFNESS / (_PATCH_STIFFNESS * angle / np.tan(angle) + host)
        coupling = 0.15 * (1 + _COUPLING_PER_K * warming_k)
        permittivity = 1 + _PERMITTIVITY_PER_K * warming_k - 0.024j * (1 + _DIELECTRIC_LOSS_PER_K * warming_k)
        capacitance_f = 12e-9 * self._poling(elapsed_h) * (permittivity - coupling * (1 - free_share))
        return self._read(1 / (2j * np.pi * self.frequency_hz * capacitance_f), rng)

    def _host_stiffness(
        self, warming_k: float, damage: float, uniform: float, crack: int, elapsed_h: float
    ) -> np.ndarray:
        build = self._build
        phase = 2 * np.pi * self.frequency_hz * build.travel_s * (1 + uniform)
        slowing = (1 + _BAR_SLOWING_PER_K * warming_k) / np.sqrt(
            1 + 1j * build.loss * (1 + _LOSS_PER_K * warming_k)
        )
        softening = _GLUE_SOFTENING_PER_K * warming_k + _GLUE_SOFTENING_PER_K2 * warming_k**2
        glue = build.glue * np.exp(softening + build.glue_by_humidity * self._humidity(elapsed_h))
        # A spring in series lowers each resonance by its share of the strain energy there.
        crack_at = self._rng(self.patch, _CRACK, crack).uniform(0.1, 0.9)
        springs = sorted([*zip(build.ends, glue * (1 - 0.05j), strict=True), (crack_at, 2 * damage)])
        displacement, force, start = np.ones_like(phase, complex), np.zeros_like(phase, complex), 0.0
        for end, compliance in springs:
            impedance = build.wave_impedance[np.searchsorted(build.ends, end)]
            turn = np.exp(1j * phase * slowing * (end - start))
            cosine, sine = (turn + 1 / turn) / 2, (turn - 1 / turn) / 2j
            displacement, force = (
                displacement * cosine + force * sine / impedance,
                force * cosine - displacement * sine * impedance,
            )
            displacement, start = displacement + force * compliance * phase / impedance, end
        return force / displacement

    def _humidity(self, elapsed_h: float) -> float:
        """A new value each day, reached by a straight line."""
        day, part = divmod(elapsed_h / 24, 1)
        today, tomorrow = (self._rng(0, _HUMIDITY, int(day) + later).normal() for later in (0, 1))
        return (1 - part) * today + part * tomorrow

    def _poling(self, elapsed_h: float) -> float:
        days = elapsed_h / 24
        draws = self._rng(self.patch, _SLIPS).random((int(days), 2))
        slips = _SLIP * np.sign(draws[draws[:, 0] < _SLIPS_PER_DAY, 1] - 0.5)
        return 1 + _DEPOLING_PER_ROOT_DAY * np.sqrt(days) + slips.sum()

    def _read(self, patch_ohm: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        seen_ohm = (patch_ohm + rng.normal(1.0, 20 * self.noise)) * rng.normal(1, self.noise)
        error = rng.standard_normal(2 * seen_ohm.size).view(complex) / np.sqrt(2)
        if rng.random() < _HUM_CHANCE:
            # A machine runs during a part of the sweep.
            points = np.arange(error.size)
            is_running = np.abs(points / error.size - rng.random()) < rng.uniform(0.01, 0.08)
            error += rng.uniform(6, 25) * is_running * np.exp(1j * rng.uniform(0.1, 2) * points)
        return seen_ohm * (1 + self.noise * error)

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, 900, *stream])

    @cached_property
    def _build(self) -> _Build:
        rng = self._rng(self.patch, _BUILD)
        return _Build(
            travel_s=rng.uniform(1.2e-4, 2.2e-4),
            loss=np.exp(rng.uniform(np.log(0.012), np.log(0.05))),
            ends=np.array([rng.uniform(0.3, 0.55), rng.uniform(0.7, 0.93), 1]),
            wave_impedance=np.array([1.0, rng.uniform(0.7, 1.3), 0.6]),
            glue=np.array([rng.uniform(0.012, 0.024), rng.uniform(0.012, 0.024), rng.uniform(0.004, 0.012)]),
            glue_by_humidity=_GLUE_SOFTENING_BY_HUMIDITY * rng.permutation([2.0, -1.0, 0.5]),
            patch_resonance_hz=rng.uniform(110e3, 220e3),
        )
