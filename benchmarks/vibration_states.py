"""Accuracy of the state classifier's defaults: on the damped numerical beam, and on real structures."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import welch
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from loadstep.acquisition import Run, open_run
from loadstep.acquisition.exchange import import_files
from loadstep.analysis.classify import UNKNOWN, StateClassifier, TrainingSet, evaluate, read_training_set
from loadstep.analysis.classify.windows import WindowLayout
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
# The folder, whether renamed steps become one step or share a state, their new names, and the window in s.
_REAL_CASES = {
    "Cut frame, three states": ("cut-frame", "step", {"intact": "baseline"}, None),
    "Cut frame, three states, whole recordings as windows": ("cut-frame", "step", {"intact": "baseline"}, 20),
    "Cut frame, three states, the two intact steps held out whole": (
        "cut-frame",
        "state",
        {"intact": "baseline"},
        None,
    ),
    "Cut frame, four steps": ("cut-frame", "step", {}, None),
    "Grandstand, two states": ("grandstand", "state", {"healthy": "baseline"}, None),
    "Grandstand, three steps": ("grandstand", "step", {}, None),
    "Hayward bridge, five undamaged steps": ("hayward-bridge", "step", {}, None),
    "Ring-down, five stretches": ("ring-down", "step", {}, None),
}


def measure(scratch: Path) -> Iterator[Figure]:
    yield from _numerical_beam()
    if folder := os.environ.get("LOADSTEP_REAL_DATA"):
        yield from _cantilever(Path(folder) / "vibration" / "dropbear-beam" / "dwells.npz")
        yield from _real_sets(Path(folder) / "vibration", scratch)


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


def _beside_the_rival(title: str, data: TrainingSet) -> Iterator[Figure]:
    """What `classify` prints, and the rival's best of three segment lengths on the same windows and folds."""
    tests, length = data.held_out(), data.layout.length
    evaluation = evaluate(data, StateClassifier(), tests)
    splits = [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tests]
    rival, shares = make_pipeline(StandardScaler(), SVC(kernel="linear")), []
    for segment in (min(256, length), length // 2, length // 4):
        spectra = np.log(welch(data.windows, nperseg=segment)[1]).reshape(len(data.windows), -1)
        shares.append(np.mean(cross_val_predict(rival, spectra, data.labels, cv=splits) == data.labels))
    yield Figure(f"{title}: accuracy", 100 * evaluation.confusion.accuracy, "%", "within 2 of the rival")
    yield Figure(f"{title}: linear classifier", 100 * evaluation.linear.accuracy, "%")
    yield Figure(f"{title}: the rival, log spectra and a linear SVM", 100 * max(shares), "%")


def _listed_set(folder: Path, path: Path, column: str, renamed: dict[str, str]) -> Run:
    """Imports a folder by its manifest, with `column` set to the steps' names as renamed."""
    manifest = pd.read_csv(folder / "manifest.csv")
    manifest["file"] = [str(folder.resolve() / name) for name in manifest["file"]]
    manifest[column] = manifest["step"].replace(renamed)
    manifest.to_csv(path.with_suffix(".csv"), index=False)
    import_files(path.with_suffix(".csv"), path)
    return open_run(path)


def _real_sets(folder: Path, scratch: Path) -> Iterator[Figure]:
    for number, (title, (name, column, renamed, window_s)) in enumerate(_REAL_CASES.items()):
        run = _listed_set(folder / name, scratch / f"{number}.h5", column, renamed)
        yield from _beside_the_rival(title, read_training_set(run, window_s=window_s))
    with np.load(folder / "dropbear-beam" / "dwells.npz") as data:
        windows, states, trials = data["acceleration"], data["state"], data["trial"]
    for title, channel in (("DROPBEAR, clean channel", 0), ("DROPBEAR, spiky channel", 1)):
        layout = WindowLayout((title,), ("V",), 5000, windows.shape[-1])
        data = TrainingSet(
            layout, tuple("012345"), len(states), (), windows[:, [channel]], states, trials, ()
        )
        yield from _beside_the_rival(title, data)
