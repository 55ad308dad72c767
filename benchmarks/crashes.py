"""Hundreds of kills and full disks under the real `loadstep run`, with a reader beside it."""

import contextlib
import random
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from harness.crashes import Trial, fill_until_finished, kill_until_finished, small_disk
from loadstep.acquisition import open_run

from .figures import Figure


@contextlib.contextmanager
def reading(path: Path, counts: Counter[str]) -> Iterator[None]:
    """Opens the run and loads its newest sweep, over and over."""
    is_done = threading.Event()

    def read() -> None:
        while not is_done.wait(0.02):
            if path.exists():
                try:
                    run = open_run(path)
                    is_whole = all(
                        np.isfinite(run.spectra([sweep]).values).all() for sweep in run.sweeps[-1:]
                    )
                    counts["good" if is_whole and not run.problems else "bad"] += 1
                except Exception:  # noqa: BLE001
                    counts["bad"] += 1

    thread = threading.Thread(target=read)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def measure(scratch: Path) -> Iterator[Figure]:
    rng, kills, reads, runs = random.Random(1), Counter[str](), Counter[str](), 0
    while kills.total() < 300:
        runs += 1
        (folder := scratch / f"killed-{runs}").mkdir()
        with reading(folder / "run.h5", reads):
            kills += kill_until_finished(Trial(folder, folder), rng, 40)
    yield Figure(f"Kills survived, over {runs} runs, with nothing lost or doubled", kills.total(), "", "300")
    yield Figure("Of those, in a merge", kills["merge"], "")
    yield Figure(f"Failed reads, of {reads.total()} beside the writer", reads["bad"], "", "0")
    fills = 0
    while fills < 300:
        runs += 1
        with small_disk(scratch / f"disk-{runs}", 100) as disk:
            fills += fill_until_finished(Trial(scratch, disk), rng, 3_000_000)
    yield Figure("Full disks survived, with nothing lost or doubled and no crash", fills, "", "300")
