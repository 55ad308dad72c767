"""Accuracy of the state classifier's defaults: on the damped numerical beam, and on a real cantilever."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.analysis.classify import UNKNOWN, StateClassifier
from loadstep.experiments.beam_trials import Signals, simulate
from loadstep.sim.vibration import TABLE_ELEMENTS, TEXT_ELEMENTS

from .figures import Figure

_SEEDS = range(100, 105)
_CASES = {
    TABLE_ELEMENTS: {"elements 4-12, Ac2": ([1], "at least 99.9")},
    TEXT_ELEMENTS: {
        "element 4, Ac2": ([1], "at least 98"),
        "element 4, four points": ([0, 1, 2, 3], "at least 99.5"),
    },
}


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _numerical_beam()
    if folder := os.environ.get("LOADSTEP_REAL_DATA"):
        yield from _cantilever(Path(folder) / "vibration" / "dropbear-beam" / "dwells.npz")


def _numerical_beam() -> Iterator[Figure]:
    """2 % damping, stationary force, 5 % noise; 450 records to train and 450 to test, for each seed."""
    for elements, cases in _CASES.items():
        found: dict[str, list[list[float]]] = {name: [] for name in cases}
        for seed in _SEEDS:
            records, states = simulate(Signals(elements, 0.02, stationary=True, noise=0.05, seed=seed))
            for name, (points, _) in cases.items():
                train, test, truth = records[::2, points], records[1::2, points], states[1::2]
                start_s = time.perf_counter()
                model = StateClassifier().fit(train, states[::2])
                fit_s = time.perf_counter() - start_s
                verdicts = model.diagnose(test)
                shares = [
                    model.predict(test) == truth,
                    model.predict_linear(test) == truth,
                    verdicts == UNKNOWN,
                    model.diagnose(2 * test) != verdicts,
                ]
                found[name].append([*100 * np.mean(shares, axis=1), fit_s])
        for name, (_, target) in cases.items():
            accuracy, linear, unknown, changed, fit_s = np.mean(found[name], axis=0)
            yield Figure(f"Simulated, {name}: accuracy", accuracy, "%", target)
            yield Figure(f"Simulated, {name}: worst seed", np.min(found[name], axis=0)[0], "%")
            yield Figure(f"Simulated, {name}: linear classifier", linear, "%")
            yield Figure(f"Simulated, {name}: wrongly called unknown", unknown, "%")
            yield Figure(f"Simulated, {name}: verdicts changed by doubling the level", changed, "%", "0")
            yield Figure(f"Simulated, {name}: training", fit_s, "s")


def _cantilever(path: Path) -> Iterator[Figure]:
    with np.load(path) as data:
        clean, states, trials = data["acceleration"][:, 0], data["state"], data["trial"]
    for pieces in (1, 4):
        windows = clean.reshape(len(clean) * pieces, -1)
        labels, groups = np.repeat(states, pieces), np.repeat(trials, pieces)

        right, unknown, left_out = [], [], []
        for test in groups == np.unique(groups)[:, None]:
            model = StateClassifier().fit(windows[~test], labels[~test], groups[~test])
            right += list(model.predict(windows[test]) == labels[test])
            unknown += list(model.diagnose(windows[test]) == UNKNOWN)
        for test in labels == np.unique(labels)[:, None]:
            model = StateClassifier().fit(windows[~test], labels[~test], groups[~test])
            left_out.append(np.mean(model.diagnose(windows[test]) == UNKNOWN))

        name = f"DROPBEAR, {windows.shape[1]} samples"
        yield Figure(f"{name}: accuracy, leaving one trial out", 100 * np.mean(right), "%", "at least 99")
        yield Figure(f"{name}: wrongly called unknown", 100 * np.mean(unknown), "%")
        yield Figure(
            f"{name}: state left out called unknown, worst state", 100 * min(left_out), "%", "at least 90"
        )
