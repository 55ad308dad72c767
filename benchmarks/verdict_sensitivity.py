"""How small a damage each score catches when the ambient lies anywhere within 8 K, with no thermometer.

Every sweep is scored alone, with no help from other patches or earlier sweeps. For the comparison at equal
false-alarm rate, each score gets the threshold that 1 % of that specimen's healthy sweeps exceed.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize_scalar

from loadstep.analysis.verdicts import Baseline, Scorer, rmsd_percent

from .figures import Figure
from .verdict_specimens import FIRST_SEED, MODELS, Model

SPECIMENS, HEALTHY, DAMAGED = 20, 100, 10
DAMAGES = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0]) / 100
TARGETS = {(True, 0.05): "aim 90 %", (True, 0.1): "at least 95 %", (False, 0.2): "at least 95 %"}
RIVALS = ("RMSD", "shift-compensated RMSD")


def compensated_rmsd(frequency_hz: np.ndarray, values: np.ndarray, baseline: np.ndarray) -> float:
    """After the constant frequency shift and the offset that fit best."""

    def misfit(shift_hz: float) -> float:
        return float(np.std(np.interp(frequency_hz + shift_hz, frequency_hz, values) - baseline))

    shifts_hz, step_hz = np.linspace(-0.008 * frequency_hz[-1], 0.008 * frequency_hz[-1], 17, retstep=True)
    rough_hz = min(shifts_hz, key=misfit)
    bounds = (rough_hz - step_hz, rough_hz + step_hz)
    return minimize_scalar(misfit, bounds=bounds, options={"xatol": 1.0}).fun


def all_scores(scorer: Scorer, model: Model, baseline_ohm: np.ndarray) -> Callable[[np.ndarray], list[float]]:
    """Ours, then both rivals on R, then both on G."""
    means = [baseline_ohm.real.mean(axis=0), (1 / baseline_ohm).real.mean(axis=0)]
    rivals = (rmsd_percent, partial(compensated_rmsd, model.frequency_hz))

    def scores(ohm: np.ndarray) -> list[float]:
        pairs = zip((ohm.real, (1 / ohm).real), means, strict=True)
        return [scorer.score(ohm).value, *(rival(values, mean) for values, mean in pairs for rival in rivals)]

    return scores


def trial(
    model: Model, spanning: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scores of healthy [sweep, score], damaged [size, sweep, score] and uniformly shifted [sweep, score]."""
    baseline_k = rng.uniform(-8, 8, 10) if spanning else np.full(10, rng.uniform(-8, 8))
    baseline_ohm = np.array([model.measure(rng, warming_k) for warming_k in baseline_k])
    scores = all_scores(Scorer(Baseline(model.frequency_hz, baseline_ohm)), model, baseline_ohm)

    def sweeps(count: int, **faults: float) -> np.ndarray:
        return np.array(
            [scores(model.measure(rng, rng.uniform(-8, 8), crack=n, **faults)) for n in range(count)]
        )

    return (
        sweeps(HEALTHY),
        np.array([sweeps(DAMAGED, damage=size) for size in DAMAGES]),
        sweeps(DAMAGED, uniform=3e-3),
    )


def smallest_caught_percent(caught: np.ndarray) -> float:
    """Where the share caught reaches 95 % for good, interpolated; at most the largest size tried."""
    missed = np.flatnonzero(caught < 0.95)
    if not missed.size or missed[-1] == len(DAMAGES) - 1:
        return 100 * DAMAGES[-1 if missed.size else 0]
    around = slice(missed[-1], missed[-1] + 2)
    return float(100 * np.exp(np.interp(0.95, caught[around], np.log(DAMAGES[around]))))


def measure(scratch: Path) -> Iterator[Figure]:
    for name, build in MODELS.items():
        for spanning in (True, False):
            seeds = range(FIRST_SEED, FIRST_SEED + SPECIMENS)
            trials = [trial(build(seed), spanning, np.random.default_rng([seed, spanning])) for seed in seeds]
            healthy, damaged, uniform = map(np.array, zip(*trials, strict=True))
            case = f"{name}, baseline {'spanning' if spanning else 'at one temperature'}"
            yield Figure(
                f"{case}: healthy sweeps that alarm", 100 * np.mean(healthy[..., 0] > 1), "%", "at most 1 %"
            )
            shipped = (damaged[..., 0] > 1).mean(axis=(0, 2))
            for size, share in zip((100 * DAMAGES[2:5]).round(2), shipped[2:5], strict=True):
                yield Figure(
                    f"{case}: caught at {size} %", 100 * share, "%", TARGETS.get((spanning, size), "")
                )
            yield Figure(
                f"{case}: uniform 0.3 % caught, by a lone patch", 100 * np.mean(uniform[..., 0] > 1), "%"
            )
            yield Figure(f"{case}: smallest damage caught in 95 %", smallest_caught_percent(shipped), "%")

            thresholds = np.quantile(healthy, 0.99, axis=1)
            caught = (damaged > thresholds[:, None, None, :]).mean(axis=(0, 2))
            ours, *rivals = map(smallest_caught_percent, caught.T)
            yield Figure(f"{case}: the same at 1 % false alarms", ours, "%")
            for rival, best in zip(RIVALS, np.reshape(rivals, (2, 2)).min(axis=0), strict=True):
                yield Figure(f"{case}: {rival}, the better of R and G", best, "%")
            yield Figure(f"{case}: times smaller than the best rival", min(rivals) / ours, "×", "at least 4")
