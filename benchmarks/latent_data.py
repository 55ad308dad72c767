"""The simulated beam's spectra, for the latent benchmarks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from loadstep.acquisition import extend_run
from loadstep.experiments.frp_paper import PAPER_STEPS
from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .processes import LOADSTEP, run_python

FREQUENCY_HZ = np.linspace(10e3, 100e3, 7201)
SENSORS = 9


def sweep_ohm(beam: FrpBeam, sensor: int, step: int, repeat: int) -> np.ndarray:
    rng = np.random.default_rng([beam.seed, sensor, step, repeat])
    return beam.measure(sensor, FREQUENCY_HZ, PAPER_LOADS_KN[step], beam.ambient_c(step, repeat), rng)


def paper_spectra(beam: FrpBeam, repeat: int = 0) -> np.ndarray:
    """Resistance, [99, 7201], sensor by sensor."""
    return np.array(
        [sweep_ohm(beam, sensor, step, repeat).real for sensor in range(SENSORS) for step in PAPER_STEPS]
    )


def write_run(
    path: Path, beam: FrpBeam, steps: Sequence[int] = PAPER_STEPS, baseline_repeats: int = 1
) -> Path:
    with extend_run(path, title="Benchmark", simulated=True) as writer:
        for number, step in enumerate(steps):
            writer.begin_step(str(number))
            for repeat in range(1 if number else baseline_repeats):
                for sensor in range(SENSORS):
                    impedance_ohm = sweep_ohm(beam, sensor, step, repeat + steps[:number].count(step))
                    values = {"resistance_ohm": impedance_ohm.real, "reactance_ohm": impedance_ohm.imag}
                    writer.add_sweep(str(sensor + 1), str(number), repeat, FREQUENCY_HZ, values)
    return path


def analyze_cost(path: Path) -> tuple[float, float]:
    """Seconds and peak megabytes of `loadstep analyze --json` in a new process, imports included."""
    cost = run_python(*LOADSTEP, "analyze", path, "--json")
    return cost.wall_s, cost.peak_mb
