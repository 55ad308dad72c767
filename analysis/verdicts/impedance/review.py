"""A look at the baseline while it can still be retaken."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from threadpoolctl import threadpool_limits

from ....acquisition import Run, Sweep, ordinal
from ..limits import Limits
from .reach import baseline_reach
from .series import Series


@dataclass(frozen=True)
class BaselineReview:
    """How well one sensor's baseline sweeps agree with one another."""

    sensor: str
    sweep_count: int
    # The median RMSD of a sweep from the mean of the others, uncompensated. None for a single sweep.
    scatter_percent: float | None
    # Repeats that differ from the rest by more than weather and noise explain, and are worth retaking.
    outliers: tuple[int, ...]
    summary: str
    # The smallest change that would show in weather like the baseline's. None if it cannot be calibrated.
    smallest_change_percent: float | None = None


def review_baseline(run: Run, step: str, limits: Limits = Limits()) -> list[BaselineReview]:  # noqa: B008
    """One review, by these `limits`, for each sensor of the `run` whose baseline is `step`."""
    by_sensor: dict[str, list[Sweep]] = defaultdict(list)
    for sweep in run.sweeps:
        if sweep.is_baseline and sweep.step == step:
            by_sensor[sweep.sensor].append(sweep)
    with threadpool_limits(1, "blas"):
        return [_review(Series(run, sweeps, limits, None), limits) for sweeps in by_sensor.values()]


def _review(series: Series, limits: Limits) -> BaselineReview:
    sweeps, baseline, count = series.sweeps, series.baseline, len(series.sweeps)
    found = [series.measurements[sweep.sequence] for sweep in sweeps]
    distances = [part.rmsd_percent for part in found if part.rmsd_percent is not None]
    # A sweep is n / (n - 1) times as far from the mean of the others as from the mean of all.
    scatter_percent = (
        median(distances) * len(distances) / (len(distances) - 1) if len(distances) > 1 else None
    )
    looks = sum(not sweep.is_whole for sweep in sweeps)
    text = f"{count} sweep{'' if count == 1 else 's'}" + (f" ({looks} quick)" if looks else "")
    text += "." if scatter_percent is None else f", scatter {scatter_percent:.2g} %."
    outliers = tuple(sweep.repeat for sweep, part in zip(sweeps, found, strict=True) if part.flaw)
    if outliers:
        names = ", ".join(map(ordinal, outliers))
        text += (
            f" The {names} sweep is invalid or unlike the rest: retake it."
            if len(outliers) == 1
            else f" The {names} sweeps are invalid or unlike the rest: retake them."
        )
    if baseline is None or not baseline.is_calibrated:
        text += f" A verdict needs at least {limits.fewest_baseline_count} good sweeps; 10 are better."
    elif not baseline.template.has_resonances:
        text += " They show no resonances above the noise: check the patch's bond, or choose another band."
    elif baseline.blind_spot:
        text += " The grid is too coarse for the resonances: measure more points, or a narrower band."
    elif (noise_percent := baseline.noise_percent) > limits.weather_percent:
        text += (
            f" Their noise is as large as a shift of resonances by {noise_percent:.1g} %: "
            "check the leads, or measure with more precision or a finer grid."
        )
    reach = (
        baseline_reach(baseline) if baseline and baseline.is_calibrated and not baseline.blind_spot else None
    )
    text += f" {reach.text}" if reach else ""
    return BaselineReview(sweeps[0].sensor, count, scatter_percent, outliers, text, reach and reach.percent)
