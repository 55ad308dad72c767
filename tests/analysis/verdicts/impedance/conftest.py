"""Feeds the detector from memory, and decides as the judge does."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from loadstep.acquisition import QUANTITIES, Spectra, Sweep
from loadstep.analysis.verdicts import Evidence
from loadstep.analysis.verdicts.decide import confirms, decide, decide_trend
from loadstep.analysis.verdicts.impedance import SweepDetector


@dataclass(frozen=True)
class Verdict:
    status: str
    trend: str | None
    evidence: Evidence

    @property
    def size(self):
        return self.evidence.change_percent.value


class Feed:
    """Stands in for a run. The first step is the baseline."""

    step_hours = 6

    def __init__(self, frequency_hz, quantity=None, **options):
        self.frequency_hz, self.quantity = frequency_hz, quantity
        self.detector = SweepDetector(**options)
        self.steps, self._sweeps, self._confirmed = [], [], {}

    def spectra(self, sweeps):
        frequency_hz = self._sweeps[sweeps[0].sequence][0]
        ohm = np.array([self._sweeps[sweep.sequence][1] for sweep in sweeps])
        if self.quantity:
            return Spectra(frequency_hz, None, QUANTITIES[self.quantity].of_impedance(ohm), self.quantity)
        return Spectra(frequency_hz, ohm, ohm.real, "resistance_ohm")

    def save(self, repeats_ohm, temperature_c=None, frequency_hz=None):
        """`repeats_ohm` is [repeat, patch, point]."""
        time_utc = (
            datetime(2025, 1, 6, tzinfo=UTC) + timedelta(hours=self.step_hours * len(self.steps))
        ).isoformat()
        step = []
        for repeat, patch in np.ndindex(np.shape(repeats_ohm)[:2]):
            ohm = repeats_ohm[repeat][patch]
            step.append(
                Sweep(
                    sequence=len(self._sweeps),
                    sensor=str(patch),
                    step=str(len(self.steps)),
                    repeat=repeat,
                    time_utc=time_utc,
                    temperature_c=temperature_c,
                    quantities=(),
                    grid=int(frequency_hz is not None),
                    baseline_step="0",
                    source={},
                    points=len(ohm),
                    is_whole=True,
                )
            )
            self._sweeps.append((self.frequency_hz if frequency_hz is None else frequency_hz, ohm))
        self.steps.append(step)
        return step

    def step(self, repeats_ohm, **details):
        """The verdicts, repeat after repeat."""
        verdicts = []
        for evidence in self.detector.weigh(self, self.save(repeats_ohm, **details)):
            status = decide(evidence, self._confirmed.get(evidence.sensors))
            if confirms(evidence):
                self._confirmed[evidence.sensors] = evidence
            elif status not in ("changed", "no_verdict"):
                self._confirmed.pop(evidence.sensors, None)
            verdicts.append(Verdict(status, decide_trend(evidence, status), evidence))
        return verdicts


class Specimen:
    """Spectrum models on a feed, with a baseline at one temperature."""

    def __init__(self, models, baseline_k=(0,) * 5, quantity=None, temperature_c=None, **options):
        self.models, self.rng = models, np.random.default_rng(3)
        self.feed = Feed(models[0].frequency_hz, quantity, **options)
        self.baseline = self.feed.step([self.sweeps(k) for k in baseline_k], temperature_c=temperature_c)

    def sweeps(self, warming_k=0, **faults):
        """`faults` are those of the first patch."""
        return [
            model.measure(self.rng, warming_k, **(faults if at == 0 else {}))
            for at, model in enumerate(self.models)
        ]

    def step(self, warming_k=0, temperature_c=None, **faults):
        return self.feed.step([self.sweeps(warming_k, **faults)], temperature_c=temperature_c)

    def first(self, *arguments, **faults):
        return self.step(*arguments, **faults)[0]

    def weather(self):
        """Some healthy days, from which the response to warmth is learnt."""
        return [verdict for warming_k in (3, -3, 1, -4, 4, 0) for verdict in self.step(warming_k)]


@pytest.fixture
def feed_of():
    return Feed


@pytest.fixture
def specimen_of():
    return Specimen
