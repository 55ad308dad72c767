"""Verdicts without labels on simulated structures, measured through the DAQ driver, and their cost."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import Run, extend_run, open_run
from loadstep.analysis import study_vibration
from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.sim.vibration import SimulatedDaq, structure

from .figures import Figure, best_seconds

# Each structure's load and state when healthy, and when changed.
_CHANGES = {
    "frp-beam": ((0, None), (40, None)),
    "span": ((0, "before"), (0, "after")),
    "numerical-beam": ((0, "healthy"), (0, "damage-1")),
}


def measure(scratch: Path) -> Iterator[Figure]:
    for excitation in ("ambient", "shaker", "hammer"):
        for baseline_count in (1, 5):
            alarms: dict[str, list[bool | None]] = {"baseline": [], "healthy": [], "changed": []}
            for seed, name in enumerate([*_CHANGES] * 2, 100):
                path = scratch / f"{excitation}-{baseline_count}-{seed}.h5"
                counts = {"baseline": baseline_count, "healthy": 20, "changed": 5}
                for result in study_vibration(_record(path, name, seed, excitation, counts)).recordings:
                    alarms[result.step].append(result.alarm)
            label = f"Simulated, {excitation}, baseline of {baseline_count}"
            for step in ("healthy", "changed"):
                share = 100 * alarms[step].count(True) / len(alarms[step])
                yield Figure(f"{label}: alarms among {len(alarms[step])} {step} recordings", share, "%")
    for count in (25, 250):
        run = _record(
            scratch / f"{count}.h5", "frp-beam", 0, "ambient", {"baseline": 5, "changed": count - 5}
        )
        seconds = best_seconds(lambda run=run: study_vibration(run))
        yield Figure(f"Study of {count} recordings of 4 channels × 32 s", seconds, "s")


def _record(path: Path, name: str, seed: int, excitation: str, counts: dict[str, int]) -> Run:
    model = structure(name, seed)
    sensors = [
        Accelerometer(f"A{index}", f"cDAQ1Mod1/ai{index}", 100.0) for index in range(len(model.positions_m))
    ]
    wiring = {sensor.channel: sensor.volts_per_g for sensor in sensors}
    with (
        SimulatedDaq(model, "9234", wiring=wiring, excitation=excitation) as bench,
        NiDaq("9234", sensors, 512) as daq,
        extend_run(path, title=name, simulated=True) as writer,
    ):
        for step_index, (step, count) in enumerate(counts.items()):
            writer.begin_step(step)
            for repeat in range(count):
                bench.stage(*_CHANGES[name][step == "changed"], step_index, repeat)
                samples = np.hstack([block.samples_g for block in daq.record(32)])
                names = [sensor.name for sensor in sensors]
                with writer.recording(step, repeat, names, ["g"] * len(names), daq.sample_rate_hz) as record:
                    record.add(samples)
    return open_run(path)
