"""Importing and exporting sweeps, beside the script that a lab would write with pandas and h5py."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil

from .figures import Figure

LOADSTEP = ("-m", "loadstep.cli")
FREQUENCY_HZ = 10e3 + 12.5 * np.arange(7201)
PANDAS_IMPORT = """
import os, sys, pathlib, h5py, numpy, pandas
manifest = pathlib.Path(sys.argv[1])
with h5py.File(sys.argv[2], "w") as file:
    for sensor, rows in pandas.read_csv(manifest).groupby("sensor"):
        sweeps = numpy.array([pandas.read_csv(manifest.parent / name).to_numpy() for name in rows["file"]])
        file[f"{sensor}/frequency_hz"] = sweeps[0, :, 0]
        file[f"{sensor}/resistance_ohm"], file[f"{sensor}/reactance_ohm"] = sweeps[..., 1], sweeps[..., 2]
os.fsync(os.open(sys.argv[2], os.O_RDWR))
"""
PANDAS_EXPORT = """
import sys, h5py, numpy, pandas
with h5py.File(sys.argv[1]) as file:
    groups = {sensor: {name: data[()] for name, data in group.items() if isinstance(data, h5py.Dataset)}
              for sensor, group in file["impedance"].items()}
if sys.argv[2].endswith(".csv"):
    pandas.concat(
        pandas.DataFrame(dict(sensor=sensor, step=step.decode(), frequency_hz=g["frequency_hz"], r=r, x=x))
        for sensor, g in groups.items()
        for step, r, x in zip(g["step"], g["resistance_ohm"], g["reactance_ohm"])
    ).to_csv(sys.argv[2], index=False)
else:
    with pandas.ExcelWriter(sys.argv[2], engine="xlsxwriter") as book:
        for sensor, g in groups.items():
            values = numpy.vstack([g["resistance_ohm"], g["reactance_ohm"]]).T
            pandas.DataFrame(values, g["frequency_hz"]).to_excel(book, sheet_name=sensor)
"""


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float

    def figures(self, name: str, seconds_target: str = "", memory_target: str = "") -> list[Figure]:
        return [
            Figure(name, self.wall_s, "s", seconds_target),
            Figure("    its CPU time", self.cpu_s, "s"),
            Figure("    its memory", self.peak_mb, "MB", memory_target),
        ]


def run_python(*arguments: object) -> Cost:
    """Of a fresh process."""
    start_s, cpu_s, peak_bytes = time.perf_counter(), 0.0, 0
    with psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak_bytes = max(peak_bytes, process.memory_info().rss)
                cpu_s = sum(process.cpu_times()[:2])
            time.sleep(0.005)
    if process.returncode:
        raise RuntimeError(f"{arguments} failed")
    return Cost(time.perf_counter() - start_s, cpu_s, peak_bytes / 1e6)


def write_sweeps(folder: Path, count: int) -> Path:
    rng = np.random.default_rng(0)
    rows = ["file,sensor,step"]
    template = "Frequency (Hz),R (ohm),X (ohm)\n" + "".join(f"{f:.11e},%.11e,%.11e\n" for f in FREQUENCY_HZ)
    for index in range(count):
        values = rng.normal([200, -900], 30, (len(FREQUENCY_HZ), 2))
        (folder / f"{index}.csv").write_text(template % tuple(values.ravel().tolist()))
        rows.append(f"{index}.csv,{index % 10},step {index // 10}")
    (folder / "manifest.csv").write_text("\n".join(rows))
    return folder / "manifest.csv"


def measure(scratch: Path) -> Iterator[Figure]:
    for count in (1000, 40):
        manifest, run = write_sweeps(scratch, count), scratch / f"run{count}.h5"
        cost = run_python(*LOADSTEP, "import", manifest, "--out", run)
        yield from cost.figures(f"Import {count} files of 7201 points", "pandas's" if count == 1000 else "")
        cost = run_python("-c", PANDAS_IMPORT, manifest, scratch / "pandas.h5")
        yield from cost.figures("  pandas and h5py, with no checks")
    for suffix in (".csv", ".xlsx"):
        cost = run_python(*LOADSTEP, "export", run, scratch / f"ours{suffix}", "--data-only")
        yield from cost.figures(f"Export 40 sweeps to {suffix}")
        yield from run_python("-c", PANDAS_EXPORT, run, scratch / f"pandas{suffix}").figures(
            "  h5py and pandas"
        )
