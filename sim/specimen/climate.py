"""What happens to a specimen with time while nobody loads it: weather, ageing patches and curing concrete.

The sizes are those of a public test of four patches over 24 days, which has no thermometer. Its warmest
evening is taken to be 7 K above its mornings.
"""

from dataclasses import dataclass

import numpy as np

# Steps that are not timed are taken to be this far apart.
STEP_INTERVAL_H = 6.0
_DAILY_SHARE = 0.6
# Capacitance falls by 1 % in three weeks, and steps by 0.5 % about once a month.
_AGEING_PER_DAY, _AGEING_DAYS = -0.045e-2, 120
_CAPACITANCE_STEP, _DAYS_BETWEEN_STEPS = 0.5e-2, 30
# Model Code 1990, normal cement: the modulus grows as exp(s / 2 (1 - sqrt(28 / age))).
_CEMENT_S = 0.25


@dataclass(frozen=True)
class Wander:
    """A smooth course that is 0 at hour 0, with a standard deviation of 1."""

    period_h: np.ndarray
    phase: np.ndarray

    def at(self, elapsed_h: float) -> float:
        waves = np.sin(2 * np.pi * elapsed_h / self.period_h + self.phase) - np.sin(self.phase)
        return float(waves.sum() * np.sqrt(2 / waves.size))


def random_wander(shortest_h: float, longest_h: float, rng: np.random.Generator) -> Wander:
    period_h = np.geomspace(shortest_h, longest_h, 5) * rng.uniform(0.85, 1.15, 5)
    return Wander(period_h, rng.uniform(0, 2 * np.pi, 5))


def daily_warmth(elapsed_h: float, rng: np.random.Generator) -> float:
    """Between -1 and 1: day and night, on top of warm and cool spells of some days."""
    period_h, phase = rng.uniform((50, 130), (90, 300)), rng.uniform(0, 2 * np.pi, 2)
    spells = np.sin(2 * np.pi * elapsed_h / period_h + phase).mean()
    return float(_DAILY_SHARE * np.sin(2 * np.pi * elapsed_h / 24) + (1 - _DAILY_SHARE) * spells)


@dataclass(frozen=True)
class Ageing:
    """How one patch's capacitance changes apart from warmth."""

    per_day: float
    step_day: np.ndarray
    step_size: np.ndarray

    def capacitance_change(self, elapsed_h: float) -> float:
        days = elapsed_h / 24
        drift = self.per_day * _AGEING_DAYS * np.log1p(days / _AGEING_DAYS)
        return float(drift + self.step_size[self.step_day <= days].sum())


def random_ageing(rng: np.random.Generator) -> Ageing:
    return Ageing(
        per_day=_AGEING_PER_DAY * rng.lognormal(0, 0.3),
        step_day=np.cumsum(rng.exponential(_DAYS_BETWEEN_STEPS, 40)),
        step_size=_CAPACITANCE_STEP * rng.choice((-1, 1), 40) * rng.uniform(0.7, 1.3, 40),
    )


def curing_rise(age_days: float, elapsed_h: float) -> float:
    """The share by which wave speeds have risen since the concrete was `age_days` old."""
    maturing = np.sqrt(28 / age_days) - np.sqrt(28 / (age_days + elapsed_h / 24))
    return float(np.expm1(_CEMENT_S / 4 * maturing))
