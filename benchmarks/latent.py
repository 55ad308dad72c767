"""The latent analysis of 99 spectra: its cost beside the published recipe, and its scatter between seeds."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.acquisition import Run, open_run
from loadstep.analysis import Autoencoder, VariationalAutoencoder, study_run
from loadstep.analysis.autoencoders import AUTOENCODERS, VARIATIONAL_AUTOENCODERS
from loadstep.analysis.latent import fit_map, min_max_scale
from loadstep.analysis.study import sweeps_by_series
from loadstep.sim import FrpBeam

from .figures import Figure, best_seconds
from .latent_data import analyze_cost, paper_spectra, write_run

SPECIMEN = 101
SEEDS = 4


def measure(scratch: Path) -> Iterator[Figure]:
    beam = FrpBeam(SPECIMEN)
    path = write_run(scratch / "paper.h5", beam)
    seconds, peak_mb = analyze_cost(path)
    yield Figure("analyze, 99 spectra, from process start", seconds, "s", "<= 20 s")
    yield Figure("analyze, 99 spectra, peak memory", peak_mb, "MB", "<= 1000 MB")
    yield Figure("analyze, 99 spectra, again", analyze_cost(path)[0], "s", "<= 2 s")

    rows = min_max_scale(paper_spectra(beam))
    published_s = _training_s(Autoencoder, AUTOENCODERS["published"].epochs, rows, 10)
    published_s += _training_s(VariationalAutoencoder, VARIATIONAL_AUTOENCODERS["published"].epochs, rows, 3)
    yield Figure(
        "Published recipe with fused Adam, training alone, extrapolated from a few epochs", published_s, "s"
    )
    yield Figure("Speed-up of analyze over it", published_s / seconds, "x", ">= 100 x")

    run = open_run(path)
    sweep = run.sweeps[-1]
    found = study_run(run).maps[sweep.series]
    placing_s = best_seconds(lambda: found.place(run.spectra([sweep])), tries=10)
    yield Figure("Reading one sweep and placing it on its map", 1e3 * placing_s, "ms", "<= 10 ms")

    yield from _scatter("99 spectra", run)
    yield from _scatter(
        "234 spectra", open_run(write_run(scratch / "demo.h5", FrpBeam(SPECIMEN + 1), range(17), 10))
    )


def _training_s(
    kind: type[Autoencoder | VariationalAutoencoder], epochs: int, rows: np.ndarray, timed: int
) -> float:
    """The difference between a short and a longer fit leaves out the cost of setting up."""
    short_s, long_s = (
        best_seconds(lambda count=count: kind(preset="published", epochs=count).fit(rows), tries=2)
        for count in (1, 1 + timed)
    )
    return (long_s - short_s) / timed * epochs


def _scatter(name: str, run: Run) -> Iterator[Figure]:
    limits = {"drift": 0.02, "density": 0.02, "ellipse_overlap": 0.05, "hull_volume": 0.10}
    deviations = {indicator: [] for indicator in limits}
    for sweeps in sweeps_by_series(run).values():
        maps = [fit_map(run, sweeps, seed) for seed in range(SEEDS)]
        values = [vars(found.indicators) | {"drift": found.drift / found.drift.max()} for found in maps]
        for indicator in limits:
            deviations[indicator].append(np.std([by_name[indicator] for by_name in values], axis=0, ddof=1))
    for indicator, limit in limits.items():
        label = f"{name}: standard deviation of {indicator} between {SEEDS} seeds"
        yield Figure(label, float(np.nanmean(deviations[indicator])), "", f"<= {limit}")
