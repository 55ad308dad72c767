"""500 sweeps on each analyzer with random faults on the wire, each compared with the specimen's truth.

This exercises the drivers alone. Faults in relays, leads and patches are the runner's to find.
A 4192A cannot repeat a reply, so a flipped last digit that breaks neither framing nor echo can pass there.
"""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from loadstep.instruments import InstrumentError, Switch34970A, Timing, analyzer_class
from loadstep.sim import FAULTS, LASTING_FAULTS, FrpBeam, SimulatedBench

from .figures import Figure

SWEEPS = 500
# Each attempt risks new faults, so at these chances a few sweeps need more than ten.
ATTEMPTS = 40
CHANCES = {fault: 0.07 for fault in FAULTS if fault not in LASTING_FAULTS}
TIMING = Timing(reply_s=0.05, pace=0)
# For each model: points a sweep, and its resolution as a share of |Z|.
MODELS = {"4294A": (7201, 1e-11), "E4990A": (1801, 1e-11), "4192A": (181, 4e-4)}


@dataclass
class Tally:
    faults: int = 0
    saved: int = 0
    wrong: int = 0
    invalid_points: int = 0
    worst_share: float = 0
    longest_s: float = 0
    left_closed: int = 0


def run_sweeps(model: str, prologix: bool, count: int, tally: Tally) -> None:
    beam, (points, resolution) = FrpBeam(noise=0, temperature_swing_k=0), MODELS[model]
    grid_hz = 10e3 + 12.5 * np.arange(points)
    with SimulatedBench(beam, model, faults=CHANCES, prologix=prologix, noise_stream=prologix) as bench:
        options = {"prologix": bench.prologix, "timing": TIMING}
        with (
            analyzer_class(model)(bench.analyzer_resource, **options) as analyzer,
            Switch34970A(bench.switch_resource, range(101, 110), **options) as switch,
        ):
            for patch in np.arange(count) % 9:
                for _ in range(ATTEMPTS):
                    start_s = time.perf_counter()
                    try:
                        switch.select(101 + int(patch))
                        measured_ohm = analyzer.sweep(grid_hz).impedance_ohm
                        switch.confirm(101 + int(patch))
                    except InstrumentError:
                        continue
                    finally:
                        tally.longest_s = max(tally.longest_s, time.perf_counter() - start_s)
                    error_share = np.nanmax(np.abs(measured_ohm / beam.impedance_ohm(patch, grid_hz) - 1))
                    tally.saved += 1
                    tally.wrong += error_share > resolution
                    tally.invalid_points += np.isnan(measured_ohm).sum()
                    tally.worst_share = max(tally.worst_share, error_share)
                    break
        tally.faults += len(bench.struck)
        tally.left_closed += len(bench.closed_channels)


def measure(scratch: Path) -> Iterator[Figure]:
    for model in MODELS:
        tally = Tally()
        for prologix in (False, True):
            run_sweeps(model, prologix, SWEEPS // 2, tally)
        yield Figure(f"{model}: faults that struck", tally.faults, "faults")
        yield Figure(f"{model}: sweeps completed", tally.saved, "sweeps", str(SWEEPS))
        yield Figure(
            f"{model}: sweeps with a point off by more than the resolution", tally.wrong, "sweeps", "0"
        )
        yield Figure(f"{model}: largest error of any point", 100 * tally.worst_share, "% of impedance")
        yield Figure(f"{model}: points marked invalid", tally.invalid_points, "points")
        yield Figure(f"{model}: longest attempt", tally.longest_s, "s")
        yield Figure(f"{model}: channels left closed", tally.left_closed, "channels", "0")
