"""Scores sweeps given as plain arrays, each by itself."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..decide import exceeds
from .assessment import assess
from .baseline import Baseline
from .changes import Changes
from .curves import Values
from .details import PatchHealth
from .drift import Drift
from .recent import Recent
from .track import Occasion
from .warmth import extend_track, start_track


@dataclass(frozen=True)
class Score:
    """`value` is 1 at the threshold. Shifts and changes are fractions of the resonant frequencies."""

    value: float
    # "uneven", "shift" or "patch".
    cause: str
    change: float
    smallest_change: float
    shift: float
    capacitance: float | None
    patch: PatchHealth

    @property
    def alarm(self) -> bool:
        return exceeds(self.value)


class Scorer:
    """Scores single sweeps against a `baseline`, whose own sweeps were taken at `temperatures_c`, if known.

    It knows only the baseline, so it learns the response to weather only if the baseline spans some.
    """

    def __init__(self, baseline: Baseline, temperatures_c: Sequence[float | None] = ()) -> None:
        self.baseline = baseline
        typed_c = list(temperatures_c) or [None] * (len(baseline.readings) + len(baseline.flaws))
        self._track = start_track(baseline, [Occasion(temperature_c=celsius) for celsius in typed_c])

    def score(self, values: Values, temperature_c: float | None = None) -> Score | None:
        """None where too few of the sweep's points are valid, or it is far noisier than the baseline."""
        reading = self.baseline.read(self.baseline.frequency_hz, np.asarray(values))
        if reading is None or self.baseline.is_too_noisy(reading):
            return None
        track = extend_track(self._track, reading, Occasion(step_number=1, temperature_c=temperature_c))
        track, found = assess(self._track, Drift(Recent(Changes(track, self._track))))
        sample = track.samples[-1]
        return Score(
            value=found.lone_score,
            cause=found.cause,
            change=found.change.value / 100,
            smallest_change=found.smallest_change / 100,
            shift=float(np.expm1(sample.shift / 100)),
            capacitance=float(np.expm1(sample.capacitance / 100))
            if self.baseline.capacitance_power
            else None,
            patch=found.patch,
        )
