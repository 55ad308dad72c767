"""Importing and exporting sweeps, beside the script that a lab would write with pandas and h5py."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .figures import Figure
from .processes import LOADSTEP, best_costs, run_python

FREQUENCY_HZ = 10e3 + 12.5 * np.arange(7201)
PANDAS_IMPORT = """
import os, sys, pathlib, h5py, numpy, pandas
manifest = pathlib.Path(sys.argv[1])
with h5py.File(sys.argv[2], "w") as file:
    for sensor, rows in pandas.read_csv(manifest).groupby("sensor"):
        sweeps = numpy.array([
            pandas.read_csv(manifest.parent / name, engine=sys.argv[3]).to_numpy() for name in rows["file"]
        ])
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
    import pyarrow, pyarrow.csv
    table = pandas.concat(
        pandas.DataFrame(dict(sensor=sensor, step=step.decode(), frequency_hz=g["frequency_hz"], r=r, x=x))
        for sensor, g in groups.items()
        for step, r, x in zip(g["step"], g["resistance_ohm"], g["reactance_ohm"])
    )
    if sys.argv[3] == "pyarrow":
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(table, preserve_index=False), sys.argv[2])
    else:
        table.to_csv(sys.argv[2], index=False)
else:
    with pandas.ExcelWriter(sys.argv[2], engine="xlsxwriter") as book:
        for sensor, g in groups.items():
            values = numpy.vstack([g["resistance_ohm"], g["reactance_ohm"]]).T
            pandas.DataFrame(values, g["frequency_hz"]).to_excel(book, sheet_name=sensor)
"""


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
    run = scratch / "run.h5"
    for count in (1000, 40):
        manifest, ours = write_sweeps(scratch, count), f"Import {count} files of 7201 points"
        jobs: dict[str, tuple[object, ...]] = {
            f"  pandas ({engine} parser) and h5py, with no checks": (
                "-c",
                PANDAS_IMPORT,
                manifest,
                run,
                engine,
            )
            for engine in ("c", "pyarrow")
        }
        costs = best_costs(jobs | {ours: (*LOADSTEP, "import", manifest, "--out", run)}, run)
        yield costs[ours].figure(ours)
        yield from (costs[name].figure(name) for name in jobs)
        ratio = costs[ours].wall_s / min(costs[name].wall_s for name in jobs)
        yield Figure("  Ours over the quicker of them", ratio, "x", "at most 1" if count == 1000 else "")
    for suffix, writers in ((".csv", ("pandas", "pyarrow")), (".xlsx", ("xlsxwriter",))):
        cost = run_python(*LOADSTEP, "export", run, scratch / f"ours{suffix}", "--data-only")
        yield cost.figure(f"Export 40 sweeps to {suffix}")
        for writer in writers:
            cost = run_python("-c", PANDAS_EXPORT, run, scratch / f"theirs{suffix}", writer)
            yield cost.figure(f"  h5py and pandas, written by {writer}")
