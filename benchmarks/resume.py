"""From resuming a monitoring run of 20,000 sweeps to the next verdict. It needs 9 GB of scratch disk."""

import re
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from loadstep.acquisition import Request, open_run, plan_template
from loadstep.acquisition.running import Attendant, run_plan
from loadstep.acquisition.storage import open_writer
from loadstep.analysis.monitor import RunnerMonitor
from loadstep.experiments.laboratory import SimulatedSite

from .figures import Figure, median_time
from .processes import LOADSTEP, start_python

SWEEPS = 20_000
_MEASURED_SWEEPS = 180
_EVERY_MIN = 2
_KILLS, _MEASURING_S = 5, 3
_VERDICT = re.compile(r"\s+cure-\d+, sensor")


class _StopsEarly(Attendant):
    _count = 0

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        self._count += 1

    def requests(self) -> list[Request]:
        return [Request("stop")] if self._count >= _MEASURED_SWEEPS else []


def write_long_run(folder: Path, grid: str = "step_hz = 12.5") -> None:
    """The runner measures the first steps. The others repeat those with new noise, which is far quicker."""
    plan, out = folder / "plan.toml", folder / "run.h5"
    head = plan_template().partition("[[steps]]")[0].replace("step_hz = 12.5", grid)
    plan.write_text(f'{head}[[steps]]\nname = "cure"\nevery_min = {_EVERY_MIN}\ncount = 3000\n', "utf-8")
    run_plan(plan, out, _StopsEarly(), SimulatedSite(), assume_yes=True)
    run, rng = open_run(out), np.random.default_rng(0)
    models = [
        (step, [(sweep, run.spectra([sweep])) for sweep in run.sweeps if sweep.step == step.name])
        for step in run.steps[1:]
    ]
    began = datetime.fromisoformat(run.sweeps[-1].time_utc or "")
    with open_writer(out, simulated=True) as writer:
        while len(writer.ledger.sweeps) < SWEEPS:
            number = len(writer.ledger.steps) + 1
            (step, sweeps), name = models[number % len(models)], f"cure-{number:04d}"
            time_utc = (began := began + timedelta(minutes=_EVERY_MIN)).isoformat(timespec="milliseconds")
            writer.begin_step(name, time_utc=time_utc, readings=step.readings)
            for sweep, spectra in sweeps:
                grid_hz = spectra.frequency_hz
                ohm = spectra.impedance_ohm[0] * rng.normal(1, 1e-4, grid_hz.size)  # type: ignore[index]
                values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                writer.add_sweep(
                    sweep.sensor, name, 0, grid_hz, values, time_utc=time_utc, source=sweep.source
                )


def seconds_to_verdict(folder: Path) -> float:
    """From the start of the process. It then measures on, and is killed."""
    command = [*LOADSTEP, "run", "plan.toml", "--out", "run.h5", "--simulate", "--yes"]
    started_s = time.perf_counter()
    with start_python(*command, folder=folder) as process:
        lines = iter(process.stdout or ())
        next(filter(_VERDICT.match, lines))
        seconds = time.perf_counter() - started_s
        next(_ for _ in lines if time.perf_counter() > started_s + seconds + _MEASURING_S)
        process.kill()
    return seconds


def after_kills(folder: Path, state: str) -> Figure:
    seconds_to_verdict(folder)
    times_s = [seconds_to_verdict(folder) for _ in range(_KILLS)]
    return median_time(f"Killed {state}: to the next verdict", times_s, "5 s")


def measure(scratch: Path) -> Iterator[Figure]:
    write_long_run(scratch)
    started_s = time.perf_counter()
    monitor = RunnerMonitor(scratch / "run.h5")
    monitor.update()
    yield Figure("Weighing it all again, as with no checkpoint", time.perf_counter() - started_s, "s")
    # This call saves the checkpoint.
    monitor.update()
    monitor.close()
    del monitor
    yield after_kills(scratch, "with every sweep in parts")
    with open_writer(scratch / "run.h5", simulated=True) as writer:
        writer.merge()
    yield after_kills(scratch, "soon after a merge")
