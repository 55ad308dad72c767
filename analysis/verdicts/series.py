"""Reads one series of sweeps from a run, and compares each with its baseline and with the step before."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...acquisition import Run, Spectra, Sweep
from .baseline import Baseline, Comparison, Laid
from .curves import Reals, Values
from .indices import ccd, rmsd_percent
from .screening import ThinBaselineError

# More add nothing to the threshold, so a longer baseline is thinned evenly.
MOST_BASELINE_SWEEPS = 40
_LOADED_AT_ONCE = 64

Indices = tuple[float | None, float | None]


@dataclass(frozen=True)
class Measurement:
    """The costly part of a verdict, which is kept through retakes and relabels."""

    indices: Indices
    earlier: Sweep | None
    since_baseline: Comparison | None = None
    since_earlier: Comparison | None = None


def measured(spectra: Spectra) -> Values:
    return spectra.values if spectra.impedance_ohm is None else spectra.impedance_ohm


class Series:
    """One sensor's baseline sweeps, and what has been measured against exactly those."""

    def __init__(self, run: Run, baseline_sweeps: list[Sweep]) -> None:
        self.sweeps = baseline_sweeps
        rows = np.linspace(0, len(self.sweeps) - 1, min(len(self.sweeps), MOST_BASELINE_SWEEPS))
        self.fitted = [self.sweeps[row] for row in rows.round().astype(int)]
        self.baseline: Baseline | None = None
        self.good_rows: list[int] = []
        if self.sweeps:
            spectra = run.spectra(self.fitted)
            try:
                self.baseline = Baseline(spectra.frequency_hz, measured(spectra), spectra.quantity)
                self.good_rows = self.baseline.good_rows
            except ThinBaselineError as error:
                self.good_rows = error.rows
        self._mean = mean_of(run, self.sweeps)
        self._measurements: dict[int, Measurement] = {}
        self._recent: dict[int, Laid] = {}

    def measure(self, run: Run, sweep: Sweep, earlier: Sweep | None) -> Measurement:
        known = self._measurements.get(sweep.sequence)
        if known is None or known.earlier != earlier:
            known = self._measurements[sweep.sequence] = self._measure(run, sweep, earlier)
        return known

    def _measure(self, run: Run, sweep: Sweep, earlier: Sweep | None) -> Measurement:
        spectra = run.spectra([sweep])
        found = Measurement(indices(spectra.values[0], self._mean), earlier)
        if self.baseline is None or (laid := self.baseline.lay(measured(spectra)[0])) is None:
            return found
        before = None
        if earlier:
            before = self._recent.get(earlier.sequence) or self.baseline.lay(
                measured(run.spectra([earlier]))[0]
            )
        self._recent = {sweep.sequence: laid} | ({earlier.sequence: before} if earlier and before else {})
        since_earlier = before and self.baseline.compare(laid, before)
        return replace(found, since_baseline=self.baseline.compare(laid), since_earlier=since_earlier)


def rows_of(run: Run, sweeps: list[Sweep]) -> Iterator[Reals]:
    for start in range(0, len(sweeps), _LOADED_AT_ONCE):
        yield from run.spectra(sweeps[start : start + _LOADED_AT_ONCE]).values


def mean_of(run: Run, sweeps: list[Sweep]) -> Reals | None:
    total, count = 0.0, 0
    for values in rows_of(run, sweeps):
        valid = np.isfinite(values)
        total, count = total + np.where(valid, values, 0), count + valid
    return np.where(count, total / np.maximum(count, 1), np.nan) if sweeps else None


def indices(values: Reals, mean: Reals | None) -> Indices:
    return (None, None) if mean is None else (rmsd_percent(values, mean), ccd(values, mean))
