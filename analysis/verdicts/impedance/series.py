"""Loads one series' sweeps from a run, and lays them over its baseline."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import exp

import numpy as np

from ....acquisition import QUANTITIES, Run, Spectra, Sweep, mean_spectrum, same_grid
from ...thinning import evenly
from ..limits import Limits
from .baseline import TOO_FEW_POINTS, TOO_NOISY, Baseline, ThinBaselineError
from .curves import Reals, Values
from .details import Band
from .indices import ccd, rmsd_percent
from .template import Reading

# More add nothing to the reference curve, so a longer baseline is thinned evenly.
_MOST_BASELINE_SWEEPS = 40
_LOADED_AT_ONCE = 32
# A sweep that is compared on no more than this share of the resonances cannot show that nothing changed.
BLIND_SHARE = 0.5
# A look's windows sample the whole band, so less will do. On peaks 0.1 % wide they hold a tenth or more.
_BLIND_SHARE_OF_LOOKS = 0.05


@dataclass(frozen=True)
class Measurement:
    """The costly part of a sweep's evidence, which does not depend on the other patches."""

    rmsd_percent: float | None = None
    ccd: float | None = None
    reading: Reading | None = None
    flaw: str | None = None
    # Set for a sweep on another grid than the baseline's; its share is that of the baseline's resonances.
    shared_band: Band | None = None
    # Its points span most of the baseline's resonances, but are too few to follow enough of them.
    is_too_coarse: bool = False


def measured(spectra: Spectra) -> Values:
    return spectra.values if spectra.impedance_ohm is None else spectra.impedance_ohm


class Series:
    """One sensor's baseline sweeps. `baseline` is None where none of them is valid."""

    def __init__(
        self, run: Run, sweeps: Sequence[Sweep], limits: Limits, band_hz: tuple[float, float] | None
    ) -> None:
        self.sweeps = tuple(sweeps)
        self._grid = Counter(sweep.grid for sweep in sweeps).most_common(1)[0][0]
        on_grid = [sweep for sweep in sweeps if sweep.grid == self._grid]
        self.fitted = [on_grid[row] for row in evenly(len(on_grid), _MOST_BASELINE_SWEEPS)]
        spectra = run.spectra(self.fitted)
        self._frequency_hz, self._quantity = spectra.frequency_hz, spectra.quantity
        low_hz, high_hz = band_hz or (0, np.inf)
        self._in_band = (self._frequency_hz >= low_hz) & (self._frequency_hz <= high_hz)
        is_whole = len(self.fitted) == len(on_grid)
        self._mean = mean_spectrum(
            [spectra.values] if is_whole else (s.values for _, s in _batches(run, on_grid))
        )
        self.baseline: Baseline | None = None
        flaws, readings = dict.fromkeys(range(len(self.fitted)), TOO_FEW_POINTS), {}
        try:
            self.baseline = Baseline(
                self._frequency_hz, measured(spectra), self._quantity, limits=limits, band_hz=band_hz
            )
            flaws, readings = self.baseline.flaws, self.baseline.readings
        except ThinBaselineError:
            pass
        self.measurements = {
            sweep.sequence: Measurement(
                *self._indices(self._frequency_hz, values), readings.get(row), flaws.get(row)
            )
            for row, (sweep, values) in enumerate(zip(self.fitted, spectra.values, strict=True))
        }
        for batch, spectra in _batches(run, [s for s in sweeps if s.sequence not in self.measurements]):
            for sweep, values in zip(batch, spectra.values, strict=True):
                is_comparable = spectra.quantity == self._quantity
                found = self._indices(spectra.frequency_hz, values) if is_comparable else (None, None)
                self.measurements[sweep.sequence] = Measurement(*found)

    def measure(self, run: Run, sweeps: Sequence[Sweep], hint_percent: float) -> Iterator[Measurement]:
        """Later sweeps, in order: each starts from the shift of the one before."""
        for _, spectra in _batches(run, sweeps):
            for row in range(len(spectra.values)):
                found = self._measure(spectra, row, hint_percent)
                hint_percent = found.reading.shift_percent if found.reading else hint_percent
                yield found

    def _measure(self, spectra: Spectra, row: int, hint_percent: float) -> Measurement:
        baseline, frequency_hz, values = self.baseline, spectra.frequency_hz, measured(spectra)[row]
        is_complex = bool(baseline and baseline.is_complex)
        if spectra.impedance_ohm is not None and not is_complex:
            with np.errstate(all="ignore"):
                values = QUANTITIES[self._quantity].of_impedance(values)
        elif spectra.quantity != self._quantity or is_complex != np.iscomplexobj(values):
            return Measurement(flaw="it holds another quantity than its baseline")
        indices = self._indices(frequency_hz, np.real(values))
        if baseline is None:
            return Measurement(*indices, flaw="no baseline sweep has enough valid points")
        is_on_grid = same_grid(frequency_hz, self._frequency_hz)
        reading = baseline.read(frequency_hz, values, hint_percent)
        if reading is None:
            return Measurement(
                *indices, flaw=TOO_FEW_POINTS if is_on_grid else "it shares too few points with its baseline"
            )
        if baseline.is_too_noisy(reading):
            return Measurement(*indices, flaw=TOO_NOISY)
        knots, valid_hz = baseline.template.knots, frequency_hz[np.isfinite(values) & (frequency_hz > 0)]
        low, high = np.clip(np.log(valid_hz[[0, -1]]), knots[0], knots[-1])
        share = baseline.template.coverage((knots >= low) & (knots <= high))
        compared = baseline.template.coverage(reading.is_measured)
        if is_on_grid and share > BLIND_SHARE:
            return Measurement(*indices, reading, is_too_coarse=compared <= _BLIND_SHARE_OF_LOOKS)
        is_too_coarse = compared <= BLIND_SHARE < share
        return Measurement(*indices, reading, None, Band(exp(low), exp(high), share), is_too_coarse)

    def _indices(self, frequency_hz: Reals, values: Reals) -> tuple[float | None, float | None]:
        if not same_grid(frequency_hz, self._frequency_hz):
            values = np.interp(self._frequency_hz, frequency_hz, values, left=np.nan, right=np.nan)
        values, mean = values[self._in_band], self._mean[self._in_band]
        return rmsd_percent(values, mean), ccd(values, mean)


def _batches(run: Run, sweeps: Sequence[Sweep]) -> Iterator[tuple[list[Sweep], Spectra]]:
    for _, on_grid in groupby(sweeps, lambda sweep: sweep.grid):
        alike = list(on_grid)
        for start in range(0, len(alike), _LOADED_AT_ONCE):
            batch = alike[start : start + _LOADED_AT_ONCE]
            yield batch, run.spectra(batch)
