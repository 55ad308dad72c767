"""Trains and evaluates a state classifier on a run."""

import math
import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import psutil
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from threadpoolctl import threadpool_limits

from ...acquisition import InputError, Run
from .bands import window_bands
from .classifier import UNKNOWN, StateClassifier
from .confusion import Confusion
from .features import band_power
from .svm import deal_folds
from .windows import Take, WindowLayout, choose_layout, list_takes

MAX_STATES = 50
# Beyond either, windows are taken evenly from each state's recordings.
_MAX_WINDOWS, _MAX_VALUES = 3000, 100_000_000
# A window this much weaker than its recording's strongest is what is left after a blow has died away.
_DIED_AWAY = 0.03

Mask = NDArray[np.bool_]
HeldOut = Literal["sittings", "recordings", "windows"]

_WARNINGS: dict[HeldOut, str] = {
    "recordings": "There is only one sitting of {}, so it is both trained and tested on. Any classifier "
    "tells sittings apart, even of an unchanged structure, so the scores may show no more than that. "
    "Record each state in two steps that share a `state`.",
    "windows": "There is only one recording of {}, so its own windows are both trained and tested on. "
    "They are not independent, and the scores are optimistic. "
    "Record each state in two steps that share a `state`.",
}


@dataclass(frozen=True)
class TrainingSet:
    """The labelled windows of a run."""

    layout: WindowLayout
    states: tuple[str, ...]
    recording_count: int
    # For each state, the largest thing of which it has several. That is what is held out whole.
    held_out_by: tuple[HeldOut, ...]
    # [window, channel, sample], then each window's index into `states`, and its sitting or recording.
    windows: NDArray[np.float32]
    labels: NDArray[np.intp]
    groups: NDArray[np.intp]
    # What was left out, and what limits the evaluation.
    notes: tuple[str, ...]

    def fit(self, classifier: StateClassifier, chosen: Mask | slice = slice(None)) -> StateClassifier:
        """A copy of the classifier, trained on some or all of the windows."""
        names = np.array(self.states)[self.labels[chosen]]
        fitted: StateClassifier = clone(classifier)  # pyright: ignore[reportAssignmentType]
        return fitted.fit(self.windows[chosen], names, self.groups[chosen], self.layout)

    def held_out(self, folds: int = 5, test_share: float | None = None, seed: int = 0) -> list[Mask]:
        """The test windows of each fold, or of one split with about `test_share` of each state's."""
        if test_share is None:
            dealt = deal_folds(self.labels, self.groups, folds)
            return [dealt == fold for fold in np.unique(dealt[dealt >= 0])]
        random, test = np.random.default_rng(seed), np.zeros(len(self.labels), bool)
        for state in range(len(self.states)):
            mine = np.flatnonzero(self.labels == state)
            groups = random.permutation(np.unique(self.groups[mine]))
            parts = (
                [mine[self.groups[mine] == group] for group in groups]
                if len(groups) > 1
                else list(mine[:, None])
            )
            for part in _share_of(parts, test_share):
                test[part] = True
        return [test] if test.any() else []


@dataclass(frozen=True)
class HeldOutScores:
    """Held-out windows, by the autoencoder with its machine and by the linear classifier."""

    confusion: Confusion
    linear: Confusion
    called_unknown: int

    @property
    def linear_wins(self) -> bool:
        return self.linear.accuracy > self.confusion.accuracy


def read_training_set(
    run: Run, channels: Sequence[str] = (), window_s: float | None = None, same_units: bool = True
) -> TrainingSet:
    """Windows of the `run`, labelled with their step's state or else its name. "unknown" is no label.

    `channels` and `window_s` are chosen from the recordings unless given. Without `same_units`, a single
    channel may be in any unit.
    """
    takes = list_takes(run)
    _check_states(list(dict.fromkeys(take.state for take in takes if take.state != UNKNOWN)))
    takes = [take for take in takes if take.state != UNKNOWN]
    layout = choose_layout(takes, channels, window_s)
    left_out: dict[str, list[Take]] = {}
    by_state: dict[str, list[Take]] = {}
    for take in takes:
        reason = take.mismatch(layout, same_units or len(layout.channels) > 1)
        (left_out.setdefault(reason, []) if reason else by_state.setdefault(take.state, [])).append(take)

    quota = min(_MAX_WINDOWS, _MAX_VALUES // (len(layout.channels) * layout.length)) // max(len(by_state), 1)
    cut: list[tuple[Take, NDArray[np.float32]]] = []
    for same_state in by_state.values():
        for take, starts in _spread(same_state, layout, max(quota, 2)):
            windows = _vibrating(np.array(list(take.windows(run, layout, starts))))
            if len(windows):
                cut.append((take, windows))
            else:
                left_out.setdefault("has only gaps or noise", []).append(take)

    notes = [
        f"Left out {each[0]}{f' and {len(each) - 1} more' if each[1:] else ''}: it {reason}."
        for reason, each in left_out.items()
    ]
    recorded = [take.state for take, _ in cut]
    states = tuple(dict.fromkeys(recorded))
    if len(states) < 2:
        raise InputError(
            f"Fewer than two states have a usable window ({layout}). {' '.join(notes)} "
            "Try another --channel or a shorter --window-s."
        )
    held_out_by: dict[str, HeldOut] = {
        state: _held_out_by([take for take, _ in cut if take.state == state]) for state in states
    }
    keys = [
        (take.sitting, 0 if held_out_by[take.state] == "sittings" else number)
        for number, (take, _) in enumerate(cut)
    ]
    sizes = [len(windows) for _, windows in cut]
    return TrainingSet(
        layout,
        states,
        recording_count=len(cut),
        held_out_by=tuple(held_out_by.values()),
        windows=np.concatenate([windows for _, windows in cut]),
        labels=np.repeat([states.index(state) for state in recorded], sizes),
        groups=np.repeat(np.unique(keys, axis=0, return_inverse=True)[1].ravel(), sizes),
        notes=(*notes, *_warnings(held_out_by)),
    )


def evaluate(data: TrainingSet, classifier: StateClassifier, tests: Sequence[Mask]) -> HeldOutScores:
    """For each mask in `tests`, trains the `classifier` afresh on the rest of `data`, and tests it."""
    if not tests:
        raise InputError("No state has two windows, so none can be held out. Give a shorter --window-s.")
    index_of = np.vectorize(data.states.index)

    def tested(test: Mask) -> tuple[NDArray[Any], ...]:
        fitted, windows = data.fit(classifier, ~test), data.windows[test]
        answers = fitted.predict(windows), fitted.predict_linear(windows)
        return data.labels[test], *map(index_of, answers), fitted.novelty(windows)

    # Folds share the cores better than BLAS does, but each holds a copy of its windows.
    cores = psutil.cpu_count(logical=False) or 1
    thread_count = min(cores, len(tests), max(_MAX_VALUES // data.windows.size, 1))
    # scikit-learn changes the filters of warnings, and threads may put them back in the wrong order.
    with threadpool_limits(1 if thread_count > 1 else None), warnings.catch_warnings():
        folds: Any = Parallel(thread_count, backend="threading")(map(delayed(tested), tests))
    true, predicted, linear, novelty = map(np.concatenate, zip(*folds, strict=True))
    tables = (Confusion.count(data.states, true, each) for each in (predicted, linear))
    return HeldOutScores(next(tables), next(tables), int(np.sum(novelty > 1)))


def error_curve(
    data: TrainingSet, classifier: StateClassifier, test: Mask, code_counts: Sequence[int]
) -> Iterator[tuple[int, float, float]]:
    """For each of `code_counts`, the mean reconstruction error of the training and the held-out windows.

    A copy of the `classifier` is trained on the windows of `data` that the mask `test` does not hold out.
    """
    for count in code_counts:
        fitted = data.fit(copy(classifier).set_params(n_components=count), ~test)
        errors = fitted.reconstruction_error(data.windows)
        yield count, float(errors[~test].mean()), float(errors[test].mean())


def _share_of(parts: list[NDArray[np.intp]], share: float) -> list[NDArray[np.intp]]:
    """From the last backwards, the parts that bring the windows nearer to the share. Never all or none."""
    missing, chosen = share * sum(map(len, parts)), []
    for part in reversed(parts):
        if len(part) < 2 * missing and len(chosen) < len(parts) - 1:
            chosen.append(part)
            missing -= len(part)
    return chosen or ([min(reversed(parts), key=len)] if len(parts) > 1 else [])


def _held_out_by(takes: list[Take]) -> HeldOut:
    if len({take.sitting for take in takes}) > 1:
        return "sittings"
    return "recordings" if len(takes) > 1 else "windows"


def _warnings(held_out_by: dict[str, HeldOut]) -> Iterator[str]:
    for unit, warning in _WARNINGS.items():
        if states := [state for state, found in held_out_by.items() if found == unit]:
            yield warning.format(", ".join(states))


def _check_states(states: list[str]) -> None:
    if not 2 <= len(states) <= MAX_STATES:
        raise InputError(
            f"Training needs 2 to {MAX_STATES} states, and the recordings have {len(states)}. Steps share "
            "a state through `state` in the plan or manifest. Without labels, use `loadstep analyze`."
        )


def _spread(takes: list[Take], layout: WindowLayout, quota: int) -> Iterator[tuple[Take, range]]:
    """At most about `quota` window starts, spread evenly over the takes."""
    takes = takes[:: math.ceil(len(takes) / quota)]
    for take in takes:
        starts = take.starts(layout)
        yield take, starts[:: math.ceil(len(starts) / (quota // len(takes)))]


def _vibrating(windows: NDArray[np.float32]) -> NDArray[np.float32]:
    """Noise must not be learnt as a state."""
    if not len(windows):
        return windows
    rms = windows.std(axis=-1)
    flat = window_bands(windows.shape[-1]).is_flat(band_power(windows).relative)
    return windows[~(flat | (rms < _DIED_AWAY * rms.max(axis=0))).all(axis=1)]
