"""The tables of the vibration paper's study of a numerical beam, beside its published figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.classify import Confusion
from ..sim.vibration import BEAM_STATES, TABLE_ELEMENTS, TEXT_ELEMENTS, NumericalBeam
from .beam_trials import POINTS, Outcome, Signals, Trial

# The paper's Table 1, and the mean and standard deviation of its Table 3 by point and number of codes.
PUBLISHED_HZ = {
    "healthy": (6.51, 26.06, 58.65, 104.32),
    "damage-1": (6.21, 25.04, 56.53, 100.30),
    "damage-2": (5.88, 23.92, 54.22, 96.03),
}
PUBLISHED_PERCENT = {
    ("Ac1", 50): (99.32, 0.46),
    ("Ac2", 50): (99.56, 0.43),
    ("Ac3", 50): (99.50, 0.35),
    ("Ac4", 50): (99.50, 0.38),
    ("Ac1", 100): (99.96, 0.08),
    ("Ac2", 100): (99.99, 0.04),
    ("Ac3", 100): (99.93, 0.12),
    ("Ac4", 100): (99.94, 0.13),
}
PUBLISHED_SEEDS = 30
_PUBLISHED_CODES = (50, 100)
_QUICK_ITERATIONS = 200


@dataclass(frozen=True)
class PointScores:
    """One measuring point and number of codes, over all seeds."""

    point: str
    codes: int
    confusion: Confusion
    mean_percent: float
    best_percent: float
    worst_percent: float
    # None with one seed.
    deviation_percent: float | None
    # None for a number of codes that the paper does not list.
    published_percent: float | None
    published_deviation_percent: float | None
    linear_percent: float
    # Medians of the reconstruction error.
    training_error: float
    unseen_error: float


def paper_signals(element_4: bool, damping_ratio: float, stationary: bool, noise: float) -> Signals:
    return Signals(TEXT_ELEMENTS if element_4 else TABLE_ELEMENTS, damping_ratio, stationary, noise)


def paper_trials(
    signals: Signals,
    code_counts: Sequence[int],
    seeds: int,
    features: str,
    quick: bool,
    summed_sparsity: bool,
) -> list[Trial]:
    iterations = _QUICK_ITERATIONS if quick else None
    return [
        Trial(signals, point, count, seed, features, iterations, not summed_sparsity)
        for count in sorted(set(code_counts or _PUBLISHED_CODES))
        for point in POINTS
        for seed in range(seeds)
    ]


def frequencies_hz(signals: Signals) -> dict[str, list[tuple[float, float]]]:
    """Table 1: for each state and mode, ours and the published one."""
    return {
        state: list(
            zip(
                NumericalBeam(loss, signals.damaged_elements).frequencies_hz,
                PUBLISHED_HZ[state],
                strict=False,
            )
        )
        for state, loss in BEAM_STATES.items()
    }


def score_points(outcomes: Iterable[Outcome]) -> list[PointScores]:
    """Table 3, in the order of the trials."""
    cells: dict[tuple[str, int], list[Outcome]] = {}
    for outcome in outcomes:
        cells.setdefault((outcome.trial.point, outcome.trial.codes), []).append(outcome)
    return [_score(point, codes, cell) for (point, codes), cell in cells.items()]


def _score(point: str, codes: int, cell: list[Outcome]) -> PointScores:
    percent = 100 * np.array([outcome.confusion.accuracy for outcome in cell])
    published, published_deviation = PUBLISHED_PERCENT.get((point, codes), (None, None))
    return PointScores(
        point,
        codes,
        confusion=sum((outcome.confusion for outcome in cell[1:]), cell[0].confusion),
        mean_percent=float(percent.mean()),
        best_percent=float(percent.max()),
        worst_percent=float(percent.min()),
        deviation_percent=float(percent.std(ddof=1)) if len(cell) > 1 else None,
        published_percent=published,
        published_deviation_percent=published_deviation,
        linear_percent=100 * float(np.mean([outcome.linear_accuracy for outcome in cell])),
        training_error=float(np.median([outcome.training_error for outcome in cell])),
        unseen_error=float(np.median([outcome.unseen_error for outcome in cell])),
    )
