"""A sensor's reference curve, from those of its baseline sweeps that are not faulty."""

from dataclasses import replace

import numpy as np

from ....acquisition import mean_spectrum
from ..limits import Limits
from .curves import (
    FEWEST_POINTS,
    Curve,
    Reals,
    Values,
    power,
    roughness,
    running_mean,
    signature,
    spaced_points,
)
from .template import SPARSE_SHARE, Reading, Template

TOO_FEW_POINTS = "too few of its points are valid"
UNLIKE_THE_REST = "it is unlike the other baseline sweeps, by more than weather explains"
TOO_NOISY = "it is far noisier than the baseline"
# Single quantities whose level is a power of the capacitance.
_CAPACITANCE_POWER = {"susceptance_s": 1, "reactance_ohm": -1, "magnitude_ohm": -1}
# Analyzers write 9.9e37 for an overload.
_OVERLOAD = 1e30
# The power of complex noise passes so many times its median at one point in 250.
_MOST_NOISE_MEDIANS = 8

Points = tuple[Reals, Values]


class ThinBaselineError(ValueError):
    """No baseline sweep has enough valid points."""


class Baseline:
    """Learnt from `spectra`, [sweep, point]: complex impedances in ohm, or one real `quantity`.

    `frequency_hz` rises. `band_hz` is (low, high): comparisons keep to it. `limits` holds the thresholds.
    `readings` has the sweeps that it rests on, by row, and `flaws` says why the others were left out. Raises
    ThinBaselineError, a ValueError, where none is valid.
    """

    def __init__(
        self,
        frequency_hz: Reals,
        spectra: Values,
        quantity: str = "resistance_ohm",
        *,
        limits: Limits = Limits(),  # noqa: B008
        band_hz: tuple[float, float] | None = None,
    ) -> None:
        self.frequency_hz, spectra = np.asarray(frequency_hz, float), np.asarray(spectra)
        self.quantity, self.limits, self.is_complex = quantity, limits, np.iscomplexobj(spectra)
        self._band_hz = band_hz or (0.0, np.inf)
        self.capacitance_power = 1 if self.is_complex else _CAPACITANCE_POWER.get(quantity, 0)
        sizes = np.abs(signature(self.frequency_hz, spectra, quantity))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        self.scale = float(np.median(sizes)) if sizes.size else 1.0

        points = {row: self.points(self.frequency_hz, values) for row, values in enumerate(spectra)}
        points = {row: pair for row, pair in points.items() if spaced_points(pair[0]).size >= FEWEST_POINTS}
        if not points:
            raise ThinBaselineError("No baseline sweep has enough valid points.")
        self._log_hz = np.unique(np.concatenate([log_hz for log_hz, _ in points.values()]))
        self._log_hz = self._log_hz[spaced_points(self._log_hz)]
        # No curve is drawn through the points of a quick look.
        fewest = SPARSE_SHARE * max(log_hz.size for log_hz, _ in points.values())
        curves = {row: _curve_through(*pair) for row, pair in points.items() if pair[0].size >= fewest}
        self.template = self._first_template(list(curves.values()))
        self.readings = self._read_all(points)
        faults = self._find_faults()
        sound = {row: reading for row, reading in self.readings.items() if row not in faults}
        if len(whole := [row for row in sound if row in curves]) > 1:
            self.template = self._mean_template([curves[row] for row in whole], [sound[row] for row in whole])
            sound = self._read_all({row: points[row] for row in sound})
        if not sound:
            raise ThinBaselineError("No baseline sweep has enough valid points.")
        self.readings = sound
        self.flaws = {row: faults.get(row, TOO_FEW_POINTS) for row in range(len(spectra)) if row not in sound}

    @property
    def is_calibrated(self) -> bool:
        return len(self.readings) >= self.limits.fewest_baseline_count

    @property
    def noise_percent(self) -> float:
        """The shift of resonances that is as large as one sweep's white noise."""
        return float(np.sqrt(self.template.weights @ self.template.noise))

    @property
    def blind_spot(self) -> str | None:
        """Why finding no change against this baseline would prove little."""
        if not self.template.has_resonances:
            return "its baseline shows no resonances above the noise"
        if self.template.aliased_share > 0.5:
            return "its grid is too coarse for its resonances"
        return None

    def points(self, frequency_hz: Reals, values: Values) -> Points:
        in_band = (frequency_hz >= self._band_hz[0]) & (frequency_hz <= self._band_hz[1])
        return valid_points(frequency_hz[in_band], values[in_band], self.quantity, self.scale)

    def read(self, frequency_hz: Reals, values: Values, hint_percent: float = 0.0) -> Reading | None:
        return self._read(self.points(frequency_hz, values), hint_percent)

    def is_too_noisy(self, reading: Reading, usual_noise: Reals | None = None) -> bool:
        """Whether a sweep's noise is both far above the usual, and large enough to hide a change."""
        weights = self.template.weights_for(reading)
        usual_noise = self.template.noise if usual_noise is None else usual_noise
        return bool(weights @ reading.noise > max(25 * weights @ usual_noise, self.limits.weather_percent**2))

    def _read(self, points: Points, hint_percent: float = 0.0) -> Reading | None:
        reading = self.template.read(*points, hint_percent)
        return reading and replace(reading, level_percent=self.capacitance_power * reading.level_percent)

    def _read_all(self, points: dict[int, Points]) -> dict[int, Reading]:
        return {row: reading for row, pair in points.items() if (reading := self._read(pair))}

    def _first_template(self, curves: list[Curve]) -> Template:
        """The most typical of the most complete sweeps."""
        sample = self._log_hz[:: 1 + self._log_hz.size // 500]
        stack = np.array([curve.at(sample) for curve in curves])
        distances = np.array([np.median(np.abs(stack - row), axis=1) for row in stack])
        sizes = np.array([curve.log_hz.size for curve in curves])
        middle = np.lexsort((distances.sum(axis=1), sizes < 0.9 * np.median(sizes)))[0]
        typical = curves[middle]
        rough = roughness(typical.values)
        if len(curves) == 1:
            # Peaks too narrow for the grid are rough too, but only here and there.
            blocks = np.array_split(rough, max(rough.size // 100, 1))
            noise = np.concatenate([np.full(block.size, _clipped_mean(block)) for block in blocks])
            return self._make_template(typical, noise)
        nearest = curves[next(at for at in np.argsort(distances[middle]) if at != middle)]
        between = roughness(typical.values - nearest.at(typical.log_hz)) / 2
        return self._make_template(typical, np.minimum(running_mean(between, 20), running_mean(rough, 20)))

    def _mean_template(self, curves: list[Curve], readings: list[Reading]) -> Template:
        """The sweeps' mean at their middle shift, so that most of them need hardly any interpolation."""
        middle = np.median([reading.shift_percent for reading in readings])
        aligned = []
        for curve, reading in zip(curves, readings, strict=True):
            log_hz = self._log_hz + (reading.shift_percent - middle) / 100
            gain = np.exp(self.capacitance_power * reading.level_percent / 100)
            is_covered = curve.covers(np.clip(log_hz, self._log_hz[0], self._log_hz[-1]))
            aligned.append(np.where(is_covered, curve.at(log_hz) / gain, np.nan))
        mean = mean_spectrum([np.array(aligned)])
        is_valid = np.isfinite(mean)
        if is_valid.sum() < FEWEST_POINTS:
            return self.template
        reference = Curve(self._log_hz[is_valid], mean[is_valid])
        # Each sweep's own noise, before interpolation smooths it. The median passes over interference.
        noises = []
        for curve, reading in zip(curves, readings, strict=True):
            moved = curve.log_hz - (reading.shift_percent - middle) / 100
            gain = np.exp(self.capacitance_power * reading.level_percent / 100)
            rough = roughness(curve.values / gain - reference.at(moved))
            noises.append(np.interp(reference.log_hz, moved, running_mean(rough, 30)))
        noise = np.median(noises, axis=0) * len(curves) / (len(curves) - 1)
        return self._make_template(reference, noise)

    def _make_template(self, curve: Curve, noise: Reals) -> Template:
        # Even a noise-free export is rounded.
        noise = noise + 1e-14
        return Template(curve, noise, self.capacitance_power != 0, self.limits)

    def _find_faults(self) -> dict[int, str]:
        """One sweep of a loose lead or of another patch would raise the limit above any damage."""
        limits, template = self.limits, self.template
        if len(self.readings) < limits.fewest_baseline_count:
            return {}
        sizes = {
            row: float(
                template.size_percent(
                    template.weights_for(reading) @ (power(reading.residual) - reading.noise)
                )
            )
            for row, reading in self.readings.items()
        }
        usual = sorted(sizes.values())[len(sizes) // 2]
        usual_noise = np.median([reading.noise for reading in self.readings.values()], axis=0)
        faults = {}
        for row, reading in self.readings.items():
            warmth = min(abs(reading.shift_percent), 3 * limits.weather_percent)
            if self.capacitance_power:
                warmth = min(warmth, 5 * limits.shift_per_capacitance * abs(reading.level_percent))
            if self.is_too_noisy(reading, usual_noise):
                faults[row] = TOO_NOISY
            elif (
                template.has_resonances
                and sizes[row] > 3 * (usual + limits.drift_percent) + 2 * limits.most_unevenness * warmth
            ):
                faults[row] = UNLIKE_THE_REST
        return faults


def valid_points(frequency_hz: Reals, values: Values, quantity: str, scale: float) -> Points:
    """The log frequencies and the scaled signature of a sweep's valid points."""
    with np.errstate(all="ignore"):
        scaled = signature(frequency_hz, values.astype(np.result_type(values, float)), quantity) / scale
    is_valid = (frequency_hz > 0) & (np.abs(values) < _OVERLOAD) & (np.abs(scaled) < 1e9)
    return np.log(frequency_hz[is_valid]), scaled[is_valid]


def _curve_through(log_hz: Reals, values: Values) -> Curve:
    kept = spaced_points(log_hz)
    return Curve(log_hz[kept], values[kept])


def _clipped_mean(powers: Reals) -> float:
    """That of white noise to within a few percent, whatever a few of the powers are."""
    return float(np.minimum(powers, _MOST_NOISE_MEDIANS * np.median(powers)).mean())
