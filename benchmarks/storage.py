"""Saving, loading and resuming, beside QCoDeS."""

import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import events, open_run
from loadstep.acquisition.storage import open_writer

from .figures import Figure, best_seconds

FREQUENCY_HZ = np.linspace(10e3, 100e3, 7201)
DEMO_SWEEPS = 234


def measure(scratch: Path) -> Iterator[Figure]:
    from qcodes.dataset import (
        Measurement,
        initialise_or_create_database_at,
        load_by_id,
        load_or_create_experiment,
    )

    values = np.random.default_rng(0).normal(size=(DEMO_SWEEPS, 2, FREQUENCY_HZ.size))
    path, ours_s, theirs_s = scratch / "run.h5", [], []
    with open_writer(path) as writer:
        for number, (resistance, reactance) in enumerate(values):
            started_s = time.perf_counter()
            quantities = {"resistance_ohm": resistance, "reactance_ohm": reactance}
            writer.add_sweep(str(number % 9), f"step {number // 9}", 0, FREQUENCY_HZ, quantities)
            ours_s.append(time.perf_counter() - started_s)
        writer.log(events.Finished(), "")
        writer.merge()

    initialise_or_create_database_at(scratch / "qcodes.db")
    measurement = Measurement(load_or_create_experiment("benchmark"))
    measurement.register_custom_parameter("frequency", paramtype="array")
    # One complex array is its fastest way to hold R and X.
    measurement.register_custom_parameter("impedance", setpoints=["frequency"], paramtype="array")
    with measurement.run() as saver:
        for resistance, reactance in values:
            started_s = time.perf_counter()
            saver.add_result(("frequency", FREQUENCY_HZ), ("impedance", resistance + 1j * reactance))
            saver.flush_data_to_database(block=True)
            theirs_s.append(time.perf_counter() - started_s)

    def load_ours() -> None:
        run = open_run(path)
        for sensor in run.sensors:
            run.spectra([sweep for sweep in run.sweeps if sweep.sensor == sensor.name])

    yield Figure("Save a 7201-point sweep durably, median", 1e3 * statistics.median(ours_s), "ms", "3 ms")
    yield Figure("The same in QCoDeS, flushed each sweep", 1e3 * statistics.median(theirs_s), "ms")
    load_s = best_seconds(load_ours, 7)
    their_load_s = best_seconds(lambda: load_by_id(saver.run_id).get_parameter_data(), 7)
    yield Figure(f"Load {DEMO_SWEEPS} sweeps, checksums verified", 1e3 * load_s, "ms")
    yield Figure("The same from QCoDeS", 1e3 * their_load_s, "ms")
    yield Figure("Loading, times faster", their_load_s / load_s, "x", "2")
