"""The latent drift from principal axes and from the sparse autoencoder's codes, against the true damage."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy

from loadstep.analysis import Judge, SparseAutoencoder
from loadstep.analysis.autoencoders import fit_span
from loadstep.analysis.study import vibration_of
from loadstep.analysis.vibration.drift import shape_changes
from loadstep.sim.vibration import record_g, structure

from .figures import Figure
from .vibration_runs import Steps, dwell_states, real_steps, write_run

_CODES = 25


def measure(scratch: Path) -> Iterator[Figure]:
    for number, (name, steps, rate_hz) in enumerate(_cases()):
        results = vibration_of(Judge().update(write_run(scratch / f"{number}.h5", steps, rate_hz))).recordings
        changes = shape_changes(results).astype(float)
        damage = [[*steps].index(result.step) for result in results]
        start_s = time.process_time()
        scaled = changes / np.abs(changes).max()
        model = SparseAutoencoder(_CODES, random_state=0).fit(scaled)
        codes = model.transform(scaled) - model.transform(0 * scaled[:1])
        yield Figure(f"{name}: training the autoencoder", time.process_time() - start_s, "s")
        for method, rows in (("principal axes", changes), ("sparse codes", codes)):
            distances = np.linalg.norm(rows @ fit_span(rows, max_rank=3, centre=False).basis.T, axis=1)
            yield Figure(
                f"{name}: rank correlation, {method}", scipy.stats.spearmanr(distances, damage)[0], ""
            )


def _cases() -> Iterator[tuple[str, Steps, float]]:
    """The steps come in order of damage."""
    for seed in (1000, 1001, 1002):
        model, rng = structure("frp-beam", seed), np.random.default_rng(seed)
        loads_kn = [0, 20, 26, 32, 44, 54, 64, 70, 85, 92, 94]
        steps = {
            str(load_kn): [
                record_g(model, model.modes(load_kn, day=day), 32, 512, rng) for _ in range(1 if day else 5)
            ]
            for day, load_kn in enumerate(loads_kn)
        }
        yield f"Simulated cracking beam {seed}", steps, 512
    if folder := os.environ.get("LOADSTEP_REAL_DATA"):
        yield "Cantilever", {str(at): rows[:6] for at, rows in enumerate(dwell_states(Path(folder)))}, 5000
        frame = real_steps(Path(folder), "cut-frame")
        yield "Cut frame", {"intact": frame.pop("baseline") + frame.pop("intact"), **frame}, 200
