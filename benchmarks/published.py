"""The paper's networks trained in full, beside the fast ones. The topic needs a CUDA device.

Without one, `python -m benchmarks.published` compares the autoencoders on one beam, slowly.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from loadstep.acquisition import open_run
from loadstep.analysis import Autoencoder, VariationalAutoencoder
from loadstep.analysis.latent import fit_map, min_max_scale
from loadstep.analysis.study import sweeps_by_series
from loadstep.sim import FrpBeam

from .figures import Figure
from .latent_data import PAPER_STEPS, paper_spectra, write_run

SPECIMENS = (101, 102, 103)


def measure(scratch: Path) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        yield Figure("CUDA devices; without one this topic is skipped", 0, "")
        return
    for specimen in SPECIMENS:
        yield from _reconstruction(FrpBeam(specimen), scratch, "cuda")
    rows = min_max_scale(paper_spectra(FrpBeam(SPECIMENS[0])))
    for preset, device in (("published", "cuda"), ("fast", "cpu")):
        start_s = time.perf_counter()
        generator = VariationalAutoencoder(preset=preset, device=device, random_state=0).fit(rows)
        yield Figure(f"VAE, {preset}, training on {device}", time.perf_counter() - start_s, "s")
        yield Figure(f"VAE, {preset}, samples nearest their own sensor", _own_sensor(generator, rows), "%")


def _reconstruction(beam: FrpBeam, scratch: Path, device: str) -> Iterator[Figure]:
    """Root mean square errors of min-max scaled spectra. A repeat has new noise and another temperature."""
    spectra = {"training spectra": paper_spectra(beam), "unseen repeats": paper_spectra(beam, repeat=1)}
    rows = min_max_scale(spectra["training spectra"])
    start_s = time.perf_counter()
    published = Autoencoder(preset="published", device=device, random_state=0).fit(rows)
    yield Figure(
        f"Beam {beam.seed}: published autoencoder, training on {device}", time.perf_counter() - start_s, "s"
    )
    fast = Autoencoder(random_state=0).fit(rows)
    run = open_run(write_run(scratch / f"{beam.seed}.h5", beam))
    maps = [fit_map(run, sweeps, 0) for sweeps in sweeps_by_series(run).values()]
    for name, values in spectra.items():
        scaled = min_max_scale(values)
        rebuilt = [
            found.model.reconstruct(own) for found, own in zip(maps, np.split(values, len(maps)), strict=True)
        ]
        errors = (np.vstack(rebuilt) - values) / np.ptp(values, axis=1, keepdims=True)
        label = f"Beam {beam.seed}: error on {name}"
        yield Figure(f"{label}, published", -published.score(scaled), "")
        yield Figure(f"{label}, Autoencoder()", -fast.score(scaled), "", "<= published")
        yield Figure(f"{label}, the sensors' own", float(np.sqrt(np.mean(errors**2))), "", "<= published")


def _own_sensor(generator: VariationalAutoencoder, rows: np.ndarray) -> float:
    samples = generator.sample(rows, n_samples=5 * len(rows))
    nearest = (samples @ rows.T - 0.5 * (rows**2).sum(axis=1)).argmax(axis=1)
    sensors = np.arange(len(rows)) // len(PAPER_STEPS)
    return 100 * float(np.mean(sensors[nearest] == np.resize(sensors, len(samples))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for figure in _reconstruction(FrpBeam(SPECIMENS[0]), Path(folder), "cpu"):
            print(f"{figure.name}: {figure.value:.4g} {figure.unit}", flush=True)
