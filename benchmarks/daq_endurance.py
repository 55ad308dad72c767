"""16 channels at 51.2 kS/s for five minutes at real pace, saved durably. It needs 1 GB of disk."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil

from loadstep.acquisition import open_run
from loadstep.acquisition.storage import open_writer
from loadstep.sim.vibration import structure

from .daq import simulated
from .figures import Figure

RATE_HZ = 51_200
# Its period is no whole number of samples, so a sample dropped anywhere shows in its phase ever after.
MARKER_HZ = 4321.123


def largest_slip_samples(path: Path) -> float:
    run = open_run(path)
    (recording,) = run.recordings
    phasors = []
    for start in range(0, recording.sample_count, RATE_HZ):
        marker = np.exp(-2j * np.pi * MARKER_HZ * np.arange(start, start + RATE_HZ) / RATE_HZ)
        phasors.append(run.samples(recording, start, start + RATE_HZ) @ marker)
    return np.abs(np.angle(np.divide(phasors, phasors[0]))).max() * RATE_HZ / (2 * np.pi * MARKER_HZ)


def measure(scratch: Path, duration_s: int = 300) -> Iterator[Figure]:
    path, process, memory_mb = scratch / "run.h5", psutil.Process(), []
    model = structure("frp-beam", positions_m=np.linspace(0.1, 1.3, 16).tolist())
    with (
        open_writer(path, simulated=True) as writer,
        simulated(model, "9234", RATE_HZ, realtime=True, tones={MARKER_HZ: 1.0}) as daq,
    ):
        writer.begin_step("baseline")
        names = [sensor.name for sensor in daq.accelerometers]
        start_s, start_cpu_s = time.monotonic(), time.process_time()
        with writer.recording("baseline", 0, names, ["g"] * len(names), daq.sample_rate_hz) as record:
            for block in daq.record(duration_s):
                record.gap(block.lost_before)
                record.add(block.samples_g.astype(np.float32))
                memory_mb.append(process.memory_info().rss / 1e6)
        wall_s, cpu_s = time.monotonic() - start_s, time.process_time() - start_cpu_s

    (recording,) = open_run(path).recordings
    yield Figure(f"Recording 16 channels at 51.2 kS/s for {duration_s} s", wall_s, "s")
    yield Figure("Samples lost", sum(count for _, count in recording.gaps), "a channel", "0")
    yield Figure("Saved", recording.sample_count / RATE_HZ, "s", str(duration_s))
    yield Figure(
        "Largest slip of a marker tone, as read back", largest_slip_samples(path), "samples", "under 0.5"
    )
    warm = len(memory_mb) // 10
    yield Figure("Peak memory", max(memory_mb), "MB")
    yield Figure(
        "Memory growth after the first tenth", max(memory_mb) - max(memory_mb[: warm + 1]), "MB", "flat"
    )
    yield Figure("Processor load, simulator included", 100 * cpu_s / wall_s, "% of a core")
