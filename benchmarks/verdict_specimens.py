"""The specimens of the verdict benchmarks. None of their seeds was used in developing the method."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from loadstep.acquisition import Run, RunWriter, extend_run, open_run
from loadstep.sim import PAPER_POSITIONS_M, FrpBeam
from loadstep.sim.specimen import Rod

FIRST_SEED = 7000
PAPER_GRID_HZ = np.linspace(10e3, 100e3, 7201)


class Model(Protocol):
    @property
    def frequency_hz(self) -> np.ndarray: ...

    def measure(self, rng: np.random.Generator, warming_k: float, **faults: Any) -> np.ndarray: ...


class BeamPatch:
    """One patch of the simulated beam, with the interface of the other models."""

    frequency_hz = PAPER_GRID_HZ

    def __init__(self, seed: int) -> None:
        self._beam, self._patch = FrpBeam(seed=seed), seed % len(PAPER_POSITIONS_M)

    def measure(
        self,
        rng: np.random.Generator,
        warming_k: float,
        damage: float = 0,
        uniform: float = 0,
        crack: int = 0,
    ) -> np.ndarray:
        beam = self._beam
        if damage or uniform:
            beam = beam.altered(
                self._patch, shift_percent=100 * (damage + uniform), uneven=not uniform, seed=crack
            )
        return beam.measure(self._patch, self.frequency_hz, 0, 20 + warming_k, rng)


MODELS: dict[str, Callable[[int], Model]] = {
    "simulated beam": BeamPatch,
    "wave model": Rod,
}


def add_sweep(
    writer: RunWriter, sensor: str, step: str, repeat: int, frequency_hz: np.ndarray, ohm: np.ndarray
) -> None:
    writer.add_sweep(
        sensor, step, repeat, frequency_hz, {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
    )


def beam_test(path: Path, beam: FrpBeam, steps: Iterable[tuple[float, list[float]]]) -> Run:
    """A run of all nine patches. A step is its peak load in kN, and the temperature of each repeat."""
    rng = np.random.default_rng([beam.seed, 1])
    with extend_run(path, simulated=True) as writer:
        for patch, position_m in enumerate(beam.positions_m):
            writer.describe_sensor(str(patch + 1), position_m=position_m)
        for step, (load_kn, temperatures_c) in enumerate(steps):
            writer.begin_step(str(step))
            for repeat, temperature_c in enumerate(temperatures_c):
                for patch in range(len(beam.positions_m)):
                    ohm = beam.measure(patch, PAPER_GRID_HZ, load_kn, temperature_c, rng)
                    add_sweep(writer, str(patch + 1), str(step), repeat, PAPER_GRID_HZ, ohm)
    return open_run(path)
