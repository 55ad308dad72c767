"""Importing one CSV file of 1.2 GB: of sweeps as `export` writes them, and of one long recording."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np

from .figures import Figure
from .files import FREQUENCY_HZ
from .processes import LOADSTEP, run_python

SIZE_BYTES = 1_200_000_000
RATE_HZ = 10_000
PANDAS = """
import os, sys, h5py, pandas
table = pandas.read_csv(sys.argv[1], engine="pyarrow")
with h5py.File(sys.argv[2], "w") as file:
    for name, rows in table.groupby("sensor") if "sensor" in table else [("samples", table)]:
        file[str(name)] = rows.select_dtypes(float).to_numpy()
os.fsync(os.open(sys.argv[2], os.O_RDWR))
"""


def sweep_texts(rng: np.random.Generator, decimals: int) -> Iterator[str]:
    yield "sensor,step,repeat,frequency_hz,resistance_ohm,reactance_ohm\n"
    values = rng.normal([200, -900], 30, (len(FREQUENCY_HZ), 2)).round(decimals).tolist()
    rows = "".join(f"@{f},{r},{x}\n" for f, (r, x) in zip(FREQUENCY_HZ, values, strict=True))
    for index in count():
        # A first point of its own keeps each sweep from being a duplicate.
        yield f"@9000,{index + 1},-900\n{rows}".replace("@", f"{index % 10},step {index // 10},0,")


def recording_texts(rng: np.random.Generator) -> Iterator[str]:
    yield "time (s),a (g),b (g),c (g),d (g)\n"
    samples = enumerate(rng.normal(size=(RATE_HZ, 4)))
    rows = "".join(f"@.{n:04d},{','.join(f'{value:.6f}' for value in row)}\n" for n, row in samples)
    for second in count():
        yield rows.replace("@", str(second))


def measure(scratch: Path) -> Iterator[Figure]:
    source, out, rng = scratch / "large.csv", scratch / "out.h5", np.random.default_rng(0)
    for name, texts, options in (
        ("sweeps", sweep_texts(rng, 13), ()),
        ("sweeps with short numbers, and so more of them", sweep_texts(rng, 1), ()),
        ("one recording", recording_texts(rng), ("--step", "baseline")),
    ):
        with source.open("wb") as file:
            while file.tell() < SIZE_BYTES:
                file.write(next(texts).encode())
        cost = run_python(*LOADSTEP, "import", source, "--out", out, *options)
        out.unlink()
        yield cost.figure(f"Import a 1.2 GB CSV file of {name}", "700 MB")
        yield run_python("-c", PANDAS, source, out).figure(
            "  pandas (pyarrow parser) and h5py, with no checks"
        )
        out.unlink()
