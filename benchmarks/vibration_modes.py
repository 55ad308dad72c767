"""Automatic modal analysis beside pyOMA2's, on a simulated frame and, with LOADSTEP_REAL_DATA, a real one."""

import contextlib
import io
import logging
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from loadstep.analysis.modal import identify_modes
from loadstep.sim.vibration import ShearFrame, record_g

from .figures import Figure

_RATE_HZ = 200
# From the data set's source.
_CUT_FRAME_HZ = [1.141, 2.224, 3.632, 6.299, 8.516, 9.189, 10.45, 12.065, 14.313, 19.821, 21.949, 27.961]
_CUT_FRAME_HZ += [38.407, 58.419, 60.134, 76.283, 77.928]


def measure(scratch: Path) -> Iterator[Figure]:
    frame = ShearFrame(1000, positions_m=np.linspace(2, 24, 12).tolist())
    samples = record_g(frame, frame.modes(), 133, _RATE_HZ, np.random.default_rng(1000))
    yield from _compare("Simulated frame, 12 channels of 133 s", samples, frame.modes().frequency_hz)
    if folder := os.environ.get("LOADSTEP_REAL_DATA"):
        files = [Path(folder, "vibration", "cut-frame", f"{index:03}.npz") for index in range(6)]
        samples = np.hstack([np.load(file)["data"] for file in files]).astype(float)
        yield from _compare("Real frame, 12 channels of 120 s", samples, np.array(_CUT_FRAME_HZ))


def _compare(name: str, samples: np.ndarray, true_hz: np.ndarray) -> Iterator[Figure]:
    times_s = []
    for _ in range(3):
        start_s = time.process_time()
        ours_hz = np.array([mode.frequency_hz for mode in identify_modes(samples, _RATE_HZ)])
        times_s.append(time.process_time() - start_s)
    theirs_hz, poles_s, clustering_s = _pyoma2(samples)
    yield Figure(f"{name}: Loadstep", min(times_s), "s")
    yield Figure(f"{name}: pyOMA2's poles", poles_s, "s")
    yield Figure(f"{name}: pyOMA2's clustering", clustering_s, "s")
    yield Figure(f"{name}: pyOMA2's poles alone over Loadstep", poles_s / min(times_s), "×", "at least 5")
    for tool, found_hz in (("Loadstep", ours_hz), ("pyOMA2", theirs_hz)):
        right = int((np.abs(np.divide.outer(found_hz, true_hz) - 1).min(axis=0) < 0.01).sum())
        yield Figure(f"{name}: {tool} within 1 % of the {len(true_hz)} modes", right, "")
        yield Figure(f"{name}: {tool}'s other modes", len(found_hz) - right, "")


def _pyoma2(samples: np.ndarray) -> tuple[np.ndarray, float, float]:
    """Covariance-driven, with 40 block rows and even orders from 20 to 120. Stable poles are clustered."""
    from pyoma2.algorithms.data.run_params import Clustering, Step1, Step2, Step3
    from pyoma2.algorithms.ssi import SSI
    from pyoma2.setup.single import SingleSetup

    logging.disable(logging.INFO)
    setup, algorithm = (
        SingleSetup(samples.T, fs=_RATE_HZ),
        SSI(name="ssi", br=40, ordmin=20, ordmax=120, step=2),
    )
    setup.add_algorithms(algorithm)
    steps = (
        Step1(sc=True),
        Step2(distance=["dfn", "dMAC"], dc=0.02, linkage="single"),
        Step3(post_proc=["1xorder", "min_size_pctg"], min_pctg=0.3, select="avg"),
    )
    # As Loadstep runs. Idle threads would add to its CPU time.
    with (
        threadpool_limits(1),
        contextlib.redirect_stderr(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        start_s = time.process_time()
        setup.run_by_name("ssi")
        poles_s = time.process_time() - start_s
        algorithm.add_clustering(Clustering(name="stable", steps=steps))
        algorithm.run_clustering("stable")
    return algorithm.result.clustering_results["stable"].Fn, poles_s, time.process_time() - start_s - poles_s
