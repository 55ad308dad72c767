"""One of the paper's sparse autoencoders, against the same training at full size in double precision."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.analysis import SparseAutoencoder
from loadstep.analysis.autoencoders.sparse_descent import minimize
from loadstep.analysis.autoencoders.sparse_loss import SparseLoss
from loadstep.experiments.beam_trials import Signals, simulate

from .figures import Figure, best_seconds


def measure(scratch: Path) -> Iterator[Figure]:
    rows = simulate(Signals(records_per_state=150))[0][:, 1].astype(np.float64)
    rows /= np.abs(rows).max()
    model = SparseAutoencoder(100, max_iter=1000, random_state=0)
    ours_s = best_seconds(lambda: model.fit(rows), tries=2)
    yield Figure("Sparse autoencoder: 450 × 5001, 100 codes, 1000 iterations", ours_s, "s", "at most 5")

    # The rival has the same hand-written gradient and curvature, and no span, rescaling or single precision.
    full = SparseLoss(rows, 100, model.sparsity, model.sparsity_weight, model.weight_decay)
    start_s = time.perf_counter()
    losses = minimize(full, full.start(np.random.RandomState(0)), model.max_iter, model.tol)[1]
    full_s = time.perf_counter() - start_s
    yield Figure("The same at full size in float64", full_s, "s")
    yield Figure("Speed-up", full_s / ours_s, "times", "at least 15")

    layers = model.layers_
    parameters = np.r_[layers.encoder.ravel(), layers.decoder.ravel(), layers.code_bias, layers.output_bias]
    yield Figure(
        "Our loss, evaluated at full size in float64", full(parameters).loss, "", "no worse than the next"
    )
    yield Figure("Loss of the full-size training", losses[-1], "")
