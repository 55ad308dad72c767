"""How small a damage is caught, as shipped and beside the rivals at equal false alarms.

In each test five of nine patches are damaged for good, each at its own step and by its own amount.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from .figures import Figure
from .verdict_rivals import RIVALS
from .verdict_trials import MODELS, PATCHES, STEPS, SWING_K, SweepTrial, imposed_trial, percent, seeds

OCTAVES_PERCENT = 0.03 * 2.0 ** np.arange(5)
RANGES_PERCENT = {(0.03, 0.06): "", (0.06, 0.12): ">= 50 %", (0.12, 0.24): ">= 95 %", (0.12, 0.96): ">= 95 %"}
LAST_ONSET = 10
# The higher rate lets a rival ignore the sweeps with interference.
FALSE_ALARMS = (0.01, 0.05)


def random_damage_percent(seed: int) -> np.ndarray:
    rng, damage = np.random.default_rng([seed, 2]), np.zeros((STEPS, PATCHES))
    for patch, lowest in zip(rng.permutation(PATCHES), OCTAVES_PERCENT, strict=False):
        damage[rng.integers(LAST_ONSET) :, patch] = lowest * 2 ** rng.random()
    return damage


def rival_scores(model: str, seed: int, trial: SweepTrial) -> np.ndarray:
    """[variant, step, patch], over each patch's healthy score at all temperatures, which no user has."""
    rng, scores = np.random.default_rng([seed, 3]), []
    for index in range(PATCHES):
        patch = MODELS[model](seed, patch=index)
        healthy = [patch.measure(rng, k, elapsed_h=48) for k in np.linspace(-SWING_K, SWING_K, 7)]
        sweeps = np.vstack([trial.later_ohm[:, index], healthy])
        found = np.array(
            [rival(trial.frequency_hz, trial.baseline_ohm[:, index], sweeps) for rival in RIVALS.values()]
        )
        # The largest but one, because any one of them may suffer interference.
        scores.append(found[:, :STEPS] / np.sort(found[:, STEPS:], axis=1)[:, -2:-1])
    return np.stack(scores, axis=-1)


def smallest_caught_percent(damage_percent: np.ndarray, is_caught: np.ndarray) -> float:
    """Where a logistic curve in the logarithm of the size reaches 95 %."""
    sizes, caught = damage_percent[damage_percent > 0], is_caught[damage_percent > 0]
    if caught.all() or not caught.any():
        return OCTAVES_PERCENT[0] if caught.any() else np.inf
    curve = LogisticRegression(C=100).fit(np.log(sizes)[:, None], caught)
    if curve.coef_[0, 0] <= 0:
        # Larger damage is caught no more often, so no size is caught surely.
        return np.inf
    return float(np.exp((np.log(0.95 / 0.05) - curve.intercept_[0]) / curve.coef_[0, 0]))


def at_equal_false_alarms(damage_percent: np.ndarray, score: np.ndarray, rate: float) -> float:
    limit = np.quantile(score[damage_percent == 0], 1 - rate)
    return smallest_caught_percent(damage_percent, score > limit)


def as_shipped(damage: np.ndarray, status: np.ndarray, trend: np.ndarray) -> Iterator[Figure]:
    """The arrays are [test, step, patch]."""
    is_changed, is_damaged = status == "changed", damage > 0
    yield Figure(
        "healthy sweeps beside damaged ones, changed", percent(is_changed[~is_damaged]), "%", "<= 1 %"
    )
    for (low, high), target in RANGES_PERCENT.items():
        within = status[(damage >= low) & (damage < high)]
        yield Figure(f"{low} to {high} %, changed", percent(within == "changed"), "%", target)
        yield Figure(f"{low} to {high} %, unconfirmed", percent(within == "unconfirmed"), "%")
    yield Figure("smallest damage changed in 95 %", smallest_caught_percent(damage, is_changed), "%")
    was_caught = np.logical_or.accumulate(is_changed & is_damaged, axis=1)[:, :-1]
    yield Figure(
        "unchanged after a true alarm", percent(status[:, 1:][was_caught] == "unchanged"), "%", "<= 1 %"
    )
    yield Figure("constant damage called growing", percent(trend[:, 1:][was_caught] == "growing"), "%")


def beside_rivals(damage: np.ndarray, score: np.ndarray, rivals: np.ndarray, rate: float) -> Iterator[Figure]:
    ours = at_equal_false_alarms(damage, score, rate)
    yield Figure(f"at {100 * rate:g} % false alarms, smallest damage caught in 95 %", ours, "%")
    scores = dict(zip(RIVALS, rivals.swapaxes(0, 1), strict=True))
    # All patches have the same weather, so any variant gains from the others, unless they are damaged too.
    scores |= {
        ("any, over the median patch", " ".join(key)): own / np.median(own, axis=-1, keepdims=True)
        for key, own in scores.items()
    }
    smallest = {key: at_equal_false_alarms(damage, own, rate) for key, own in scores.items()}
    for name in dict.fromkeys(name for name, _ in scores):
        size, variant = min((size, key[1]) for key, size in smallest.items() if key[0] == name)
        yield Figure(f"the same for {name} ({variant})", size, "%")
        yield Figure(f"times smaller than {name}", size / ours, "×", ">= 3 ×")


def case(scratch: Path, model: str, is_spanning: bool) -> Iterator[Figure]:
    rows = []
    for seed in seeds(12 if is_spanning else 24, block=1):
        trial = imposed_trial(model, seed, damage := random_damage_percent(seed), is_spanning)
        judged = trial.judge(scratch)
        rows.append((damage, judged.status, judged.trend, judged.score, rival_scores(model, seed, trial)))
    damage, status, trend, score, rivals = map(np.array, zip(*rows, strict=True))
    yield from as_shipped(damage, status, trend)
    for rate in FALSE_ALARMS:
        yield from beside_rivals(damage, score, rivals, rate)


def measure(scratch: Path) -> Iterator[Figure]:
    for model in MODELS:
        for baseline, is_spanning in (("one temperature", False), ("spanning", True)):
            for figure in case(scratch, model, is_spanning):
                yield Figure(f"{model}, {baseline}: {figure.name}", figure.value, figure.unit, figure.target)
