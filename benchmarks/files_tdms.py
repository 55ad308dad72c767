"""Importing a 1 GB TDMS file, beside npTDMS's own conversion to HDF5. Both wait for the disk."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from nptdms import ChannelObject, TdmsWriter

from .figures import Figure
from .processes import LOADSTEP, best_costs

CHANNELS, SEGMENT_SAMPLES = 4, 51_200
NPTDMS = """
import os, sys, nptdms
with nptdms.TdmsFile.{}(sys.argv[1]) as file:
    file.as_hdf(sys.argv[2]).close()
os.fsync(os.open(sys.argv[2], os.O_RDWR))
"""


def measure(scratch: Path) -> Iterator[Figure]:
    source, out = scratch / "record.tdms", scratch / "out.h5"
    samples = np.random.default_rng(0).normal(size=(CHANNELS, SEGMENT_SAMPLES))
    about = {"wf_increment": 1 / SEGMENT_SAMPLES, "unit_string": "m/s^2"}
    with TdmsWriter(source) as writer:
        for _ in range(10**9 // samples.nbytes + 1):
            writer.write_segment(
                [ChannelObject("daq", f"ai{n}", row, about) for n, row in enumerate(samples)]
            )
    jobs: dict[str, tuple[object, ...]] = {
        "Import a 1 GB TDMS file": (*LOADSTEP, "import", source, "--step", "baseline", "--out", out),
        "  npTDMS to HDF5, streamed, with no checks": ("-c", NPTDMS.format("open"), source, out),
        "  npTDMS to HDF5, read whole": ("-c", NPTDMS.format("read"), source, out),
    }
    costs = best_costs(jobs, out)
    yield from (cost.figure(name) for name, cost in costs.items())
    ours_s, *theirs_s = (cost.wall_s for cost in costs.values())
    yield Figure("  Ours over the quicker of them", ours_s / min(theirs_s), "x", "at most 2")
