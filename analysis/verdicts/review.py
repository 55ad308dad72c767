"""A look at the baseline while it can still be retaken."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from ...acquisition import Run, Sweep
from .indices import mean_spectrum, rmsd_percent
from .screening import FEWEST_SWEEPS
from .series import Series
from .wording import counted

# Above this limit of detection, a quieter baseline is worth the time.
_COARSE_LIMIT = 2e-3


@dataclass(frozen=True)
class BaselineReview:
    """How well one sensor's baseline sweeps agree with one another."""

    sensor: str
    sweep_count: int
    # The median RMSD of a sweep from the mean of the others, uncompensated. None for a single sweep.
    scatter_percent: float | None
    # Repeats that differ from the rest by more than temperature and noise explain, and are worth retaking.
    outliers: tuple[int, ...]
    summary: str


def review_baseline(run: Run, step: str) -> list[BaselineReview]:
    """One review for each sensor whose baseline is `step`."""
    by_sensor: dict[str, list[Sweep]] = {}
    for sweep in run.sweeps:
        if sweep.is_baseline and sweep.step == step:
            by_sensor.setdefault(sweep.sensor, []).append(sweep)
    return [_review(run, sensor, sweeps) for sensor, sweeps in by_sensor.items()]


def _review(run: Run, sensor: str, sweeps: list[Sweep]) -> BaselineReview:
    series = Series(run, sweeps)
    values = run.spectra(series.fitted).values
    distances = [
        rmsd_percent(row, mean_spectrum(np.delete(values, at, axis=0))) for at, row in enumerate(values)
    ]
    known = [distance for distance in distances if distance is not None]
    scatter_percent = median(known) if known else None

    text = counted(len(sweeps), "sweep") + (
        "." if scatter_percent is None else f", scatter {scatter_percent:.2g} %."
    )
    outliers = tuple(sweep.repeat for row, sweep in enumerate(series.fitted) if row not in series.good_rows)
    if outliers:
        names = ", ".join(map(str, outliers))
        text += (
            f" Repeat {names} is invalid or unlike the rest: retake it."
            if len(outliers) == 1
            else f" Repeats {names} are invalid or unlike the rest: retake them."
        )
    if series.baseline is None:
        text += f" A verdict needs at least {FEWEST_SWEEPS} good sweeps; 10 are better."
    elif not series.baseline.has_resonances:
        text += " They show no resonances above the noise: check the patch's bond, or choose another band."
    elif series.baseline.smallest_change > _COARSE_LIMIT:
        text += (
            f" A shift of resonances under {100 * series.baseline.smallest_change:.1g} % would pass unseen: "
            "check the leads, or measure with more repeats, more precision or a finer grid."
        )
    return BaselineReview(sensor, len(sweeps), scatter_percent, outliers, text)
