"""The vibration paper's experiment on its numerical beam: independent fits, run through joblib."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from joblib import Parallel, delayed, parallel_config
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from ..acquisition import InputError
from ..analysis.classify import Confusion, StateClassifier
from ..sim.vibration import BEAM_STATES, TABLE_ELEMENTS, NumericalBeam

POINTS = tuple(NumericalBeam.points_m)
_CONNECT_TIMEOUT_S = 5


@dataclass(frozen=True)
class Signals:
    """The simulated records of the three states. The defaults are the paper's."""

    damaged_elements: tuple[int, ...] = TABLE_ELEMENTS
    damping_ratio: float = 0.0
    stationary: bool = False
    noise: float = 0.0
    records_per_state: int = 300
    seed: int = 0


@dataclass(frozen=True)
class Trial:
    """One model. It names its signals and does not carry them, so that little travels to a worker."""

    signals: Signals
    point: str
    codes: int
    seed: int
    features: str = "samples"
    iterations: int | None = None
    averaged_sparsity: bool = True


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    confusion: Confusion
    linear_accuracy: float
    training_error: float
    unseen_error: float


@lru_cache(maxsize=1)
def simulate(signals: Signals) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
    """[record, point, sample], and each record's state."""
    records = [
        NumericalBeam(loss, signals.damaged_elements, signals.damping_ratio)
        .records(
            signals.records_per_state,
            [signals.seed, state],
            stationary=signals.stationary,
            noise=signals.noise,
        )
        .astype(np.float32)
        for state, loss in enumerate(BEAM_STATES.values())
    ]
    return np.concatenate(records), np.repeat(np.arange(len(records)), signals.records_per_state)


def run_trial(trial: Trial) -> Outcome:
    """Trains on a random half of each state's records, and tests on the other half."""
    records, states = simulate(trial.signals)
    windows = records[:, POINTS.index(trial.point)]
    train, test = train_test_split(
        np.arange(len(states)), test_size=0.5, stratify=states, random_state=trial.seed
    )
    classifier = StateClassifier(
        trial.features, n_components=trial.codes, max_iter=trial.iterations, random_state=trial.seed
    )
    if trial.averaged_sparsity:
        classifier.sparsity_weight /= trial.codes
    classifier.fit(windows[train], states[train])
    return Outcome(
        trial,
        Confusion.count(tuple(BEAM_STATES), states[test], classifier.predict(windows[test])),
        float(np.mean(classifier.predict_linear(windows[test]) == states[test])),
        float(classifier.reconstruction_error(windows[train]).mean()),
        float(classifier.reconstruction_error(windows[test]).mean()),
    )


def run_trials(trials: Sequence[Trial], jobs: int = -1, cluster: str | None = None) -> Iterator[Outcome]:
    """Outcomes in order, from this computer's cores or from the Dask scheduler at `cluster`."""
    with ExitStack() as stack:
        if cluster:
            _join(cluster, stack)
        parallel = stack.enter_context(Parallel(n_jobs=jobs, return_as="generator"))
        yield from parallel(delayed(run_trial)(trial) for trial in trials)  # pyright: ignore[reportReturnType]


def _join(cluster: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with `pip install loadstep[cluster]`.") from None
    try:
        stack.enter_context(Client(cluster, timeout=_CONNECT_TIMEOUT_S))
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {cluster} ({error}). Give the address that it printed."
        ) from error
    stack.enter_context(parallel_config(backend="dask"))
