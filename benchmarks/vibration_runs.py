"""What the vibration benchmarks share: runs made from arrays, the real sets, and the rivals."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import scipy
from sklearn.covariance import LedoitWolf

from loadstep.acquisition import Run, extend_run, open_run

# Each step's recordings, [channel, sample]. The first step is the baseline.
Steps = dict[str, list[np.ndarray]]

_AR_ORDER, _AR_WINDOW = 15, 512
# The best of 128, 256 and 1024 on the real sets. Peak frequencies, peak shapes and channel ratios did worse.
_WELCH_SEGMENT = 256
_MARGINS = (1, 1.5, 2)


def write_run(path: Path, steps: Steps, rate_hz: float) -> Run:
    with extend_run(path, title=path.stem) as writer:
        for step, recordings in steps.items():
            writer.begin_step(step)
            for repeat, samples in enumerate(recordings):
                names = [str(row) for row in range(len(samples))]
                with writer.recording(step, repeat, names, ["g"] * len(names), rate_hz) as record:
                    record.add(samples)
    return open_run(path)


def real_steps(folder: Path, name: str) -> Steps:
    steps: Steps = {}
    for row in csv.DictReader((folder / "vibration" / name / "manifest.csv").read_text().splitlines()):
        steps.setdefault(row["step"], []).append(np.load(folder / "vibration" / name / row["file"])["data"])
    return steps


def dwell_states(folder: Path) -> list[list[np.ndarray]]:
    """The cantilever's clean channel, for each of the six positions of its support."""
    with np.load(folder / "vibration" / "dropbear-beam" / "dwells.npz") as data:
        return [list(data["acceleration"][data["state"] == state, :1]) for state in range(6)]


def rival_alarms(baseline: Sequence[np.ndarray], later: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
    """By rival and margin. A limit is the margin times the largest distance of a held-out baseline."""
    alarms = {}
    for name, features, distances in (
        ("AR", _coefficients, _mahalanobis_distances),
        ("Spectra", _log_spectra, _rms_distances),
    ):
        known = [features(samples) for samples in baseline]
        limit = max(distances(known[:at] + known[at + 1 :], [known[at]])[0] for at in range(len(known)))
        scores = distances(known, [features(samples) for samples in later]) / limit
        alarms |= {f"{name}, margin {margin}": scores > margin for margin in _MARGINS}
    return alarms


def _log_spectra(samples: np.ndarray) -> np.ndarray:
    """[channel, frequency], free of the excitation's level."""
    logs = np.log(scipy.signal.welch(samples.astype(float), nperseg=_WELCH_SEGMENT)[1][:, 1:])
    return logs - logs.mean()


def _rms_distances(known: list[np.ndarray], new: list[np.ndarray]) -> np.ndarray:
    return np.sqrt(np.mean((new - np.mean(known, axis=0)) ** 2, axis=(1, 2)))


def _mahalanobis_distances(known: list[np.ndarray], new: list[np.ndarray]) -> np.ndarray:
    """Of each recording's mean window, standardized and with a shrunk covariance."""
    scale = np.vstack(known).std(axis=0)
    model = LedoitWolf().fit(np.vstack(known) / scale)
    return np.sqrt(model.mahalanobis([windows.mean(axis=0) / scale for windows in new]))


def _coefficients(samples: np.ndarray) -> np.ndarray:
    """[window, channel and lag], by Yule and Walker's equations."""

    def fit(row: np.ndarray) -> np.ndarray:
        row = row - row.mean(dtype=float)
        sums = np.array([row[lag:] @ row[: len(row) - lag] for lag in range(_AR_ORDER + 1)])
        return scipy.linalg.solve_toeplitz(sums[:-1], sums[1:])

    windows = np.array_split(samples, max(samples.shape[1] // _AR_WINDOW, 1), axis=1)
    return np.array([np.concatenate([fit(row) for row in window]) for window in windows])
