"""The instruments' time for the paper's nine patches, as the simulators would take it at their real pace.

The real runner measures one patch without waiting, and every wait that it was spared is added up. The
simulators spend no time on the bus, so a swept analyzer is also charged the planned overhead of each window.
"""

from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from loadstep.acquisition.running import Attendant, run_plan
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments.instrument import Instrument
from loadstep.sim.bench.device import Device
from loadstep.sim.bench.swept import SweptDevice

from .figures import Figure

PATCHES, WINDOW_OVERHEAD_S = 9, 0.1
_PLAN = """
analyzer = {{model = "{model}", resource = "GPIB0::17::INSTR"}}
switch = {{model = "34970A", resource = "GPIB0::9::INSTR"}}
sensors = [{{name = "1", channel = 101}}]
steps = [{{name = "baseline"}}, {{name = "6kN", load_kn = 6}}]
[sweep]
start_hz = 10000
stop_hz = 100000
step_hz = 12.5
mode = "quick-first"
baseline_full_sweeps = {wholes}
"""


class Stopwatch(Attendant):
    def __init__(self) -> None:
        self.elapsed_s, self.saved_s = 0.0, []

    def saved(self, step: str, sensor: str | None, repeat: int) -> None:
        self.saved_s.append(self.elapsed_s)

    def wait(self, spender: object, duration_s: float) -> float:
        self.elapsed_s += duration_s + WINDOW_OVERHEAD_S * isinstance(spender, SweptDevice)
        return 0.0


def seconds(scratch: Path, model: str, wholes: int) -> tuple[float, float, float]:
    """Of all patches: the baseline, the quick looks of a step, and its full sweeps."""
    watch, plan = Stopwatch(), scratch / f"{model}.toml"
    plan.write_text(_PLAN.format(model=model, wholes=wholes), "utf-8")

    def wait(spender: object, duration_s: float) -> float:
        return watch.wait(spender, duration_s)

    with patch.object(Device, "finish_time_s", wait), patch.object(Instrument, "settle", wait):
        run_plan(plan, scratch / f"{model}.h5", watch, SimulatedSite(), assume_yes=True)
    baseline_s, looked_s, swept_s = (PATCHES * at_s for at_s in watch.saved_s[-3:])
    return baseline_s, looked_s - baseline_s, swept_s - looked_s


def measure(scratch: Path) -> Iterator[Figure]:
    for model, wholes in (("4192A", 1), ("4294A", 2), ("E4990A", 2)):
        baseline_s, looks_s, sweeps_s = seconds(scratch, model, wholes)
        is_slow = model == "4192A"
        yield Figure(f"{model}: short baseline", baseline_s / 3600, "h", "<= 6 h" * is_slow)
        yield Figure(f"{model}: from a load to the verdict", looks_s / 60, "min", "<= 20 min" * is_slow)
        yield Figure(f"{model}: sooner than full sweeps", sweeps_s / looks_s, "×", ">= 8 ×" * (not is_slow))
