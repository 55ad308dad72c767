"""What a baseline's recordings say is normal, and how far a later recording lies from that.

Two things can raise an alarm: a natural frequency that has moved, and a spectrum whose shape has changed.
Neither depends on the excitation's level or its broad colour, or on the instrument's noise floor.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from ..autoencoders import Floats
from .peaks import Peak, decibels, find_peaks, match_peaks, noise_db, pool, smooth
from .spectra import Spectrum

# A shift of frequency must pass the weather's share, and then this many standard errors.
_WEATHER, _WEATHER_PER_K = 0.005, 0.0005
_STANDARD_ERRORS = 4.0
_TAIL = 5e-4
_SHAPE_LIMIT_DB = 3.0
# Against a spectrum's 90th percentile: how deep its valleys count, and the noise floors that are tried.
_DEPTH = 3e-3
_FLOORS = np.geomspace(1e-3, 1, 10)[:, None]
_TREND_DEGREE = 3


@dataclass(frozen=True)
class Mode:
    peak: Peak
    # As found in each of the baseline's recordings.
    repeats: tuple[Peak, ...]

    def score(self, found: Peak, temperature_change_k: float) -> float:
        """The shift of frequency, over the largest that a healthy structure would show."""
        shift = abs(np.log(found.frequency_hz / self.peak.frequency_hz))
        return float(shift / (_WEATHER + _WEATHER_PER_K * temperature_change_k + self._by_chance(found)))

    def _by_chance(self, found: Peak) -> float:
        count = len(self.repeats)
        usual_error = np.mean([peak.error for peak in self.repeats or [self.peak]])
        # A peak that happens to look sharp is no better known than the baseline's were.
        expected = _STANDARD_ERRORS * np.hypot(max(found.error, usual_error), self.peak.error)
        if count < 2:
            return expected
        # The repeats' own scatter widens that at once, but narrows it only as far as their number proves.
        scatter = np.log([peak.frequency_hz for peak in self.repeats]).std(ddof=1) * np.sqrt(1 + 1 / count)
        proven = (
            scipy.special.stdtrit(count - 1, 1 - _TAIL) * scatter * max(found.error / (usual_error or 1), 1)
        )
        return max(min(expected, proven), _STANDARD_ERRORS * scatter)


@dataclass(frozen=True)
class Baseline:
    shapes: dict[str, Floats]
    # The largest change that one of the baseline's recordings shows against the others.
    scatter_db: dict[str, float]
    modes: tuple[Mode, ...]
    temperature_c: float | None

    def changes_db(self, spectrum: Spectrum) -> dict[str, Floats]:
        """Band by band, for each channel that can be compared."""
        return {
            name: _change_db(power, self.shapes[name])
            for name, power in _unclipped(spectrum).items()
            if name in self.shapes
        }

    def shape_score(self, name: str, power: Floats, change_db: Floats) -> float:
        by_chance_db = np.hypot(rms(noise_db(power)), rms(noise_db(self.shapes[name])))
        return rms(change_db) / max(float(np.hypot(_SHAPE_LIMIT_DB, by_chance_db)), 2 * self.scatter_db[name])


def learn_baseline(spectra: Sequence[Spectrum]) -> Baseline | None:
    """None if no channel of any recording is usable."""
    spectra = [spectrum for spectrum in spectra if spectrum.usable]
    if not spectra:
        return None
    by_channel: dict[str, list[Floats]] = {}
    for spectrum in spectra:
        for name, power in _unclipped(spectrum).items():
            by_channel.setdefault(name, []).append(power)

    pooled = pool(pool(spectrum.usable.values()) for spectrum in spectra)
    peaks = find_peaks(spectra[0].passband_hz, pooled)
    repeats = zip(*(match_peaks(peaks, peaks_of(spectrum)) for spectrum in spectra), strict=True)
    modes = [Mode(peak, tuple(filter(None, found))) for peak, found in zip(peaks, repeats, strict=True)]
    temperatures_c = [t for spectrum in spectra if (t := spectrum.recording.temperature_c) is not None]
    return Baseline(
        {name: pool(rows) for name, rows in by_channel.items()},
        {name: _scatter_db(rows) for name, rows in by_channel.items()},
        tuple(modes),
        float(np.mean(temperatures_c)) if temperatures_c else None,
    )


def peaks_of(spectrum: Spectrum) -> list[Peak]:
    return find_peaks(spectrum.passband_hz, pool(spectrum.usable.values())) if spectrum.usable else []


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def _unclipped(spectrum: Spectrum) -> dict[str, Floats]:
    """Clipping leaves the peaks where they are, but distorts the rest of the spectrum."""
    return {name: power for name, power in spectrum.usable.items() if name not in spectrum.recording.clipped}


def _scatter_db(rows: list[Floats]) -> float:
    if len(rows) < 2:
        return 0.0
    halves = pool(rows[::2]), pool(rows[1::2])
    # The upper quartile, so that one spoilt recording among many does not blind the channel.
    return float(np.quantile([rms(_change_db(row, halves[1 - i % 2])) for i, row in enumerate(rows)], 0.75))


def _change_db(power: Floats, reference: Floats) -> Floats:
    """The difference that is left by the best choice of level, smooth trend and added noise."""
    count = min(len(power), len(reference))
    new, old = (smooth(row[:count]) for row in (power, reference))
    new, old = (row / np.quantile(row, 0.9) + _DEPTH for row in (new, old))
    changes = decibels(np.vstack([new / old, (new + _FLOORS) / old, new / (old + _FLOORS)]))
    trends = np.linalg.qr(np.vander(np.linspace(-1, 1, count), _TREND_DEGREE + 1))[0]
    changes -= changes @ trends @ trends.T
    return changes[np.argmin((changes**2).sum(axis=1))]
