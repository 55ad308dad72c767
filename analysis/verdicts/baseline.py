"""What one sensor's healthy sweeps look like, how they vary, and how far another sweep is from them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtri

from .bands import changed_bands
from .curves import (
    BLENDED_NOISE,
    FEWEST_BINS,
    Curve,
    Reals,
    Values,
    choose_bins,
    power,
    running_mean,
    signature,
)
from .indices import mean_spectrum
from .results import Band
from .template import Overlay, Template

FEWEST_SWEEPS = 3
# Warming moves resonances almost alike. This much of the common shift may be uneven before it counts.
THERMAL_UNEVENNESS = 0.22
# The design rate of false alarms from scatter alone; the rest of the 1 % is left for what no model foresees.
TAIL = 5e-4
# Bins are weighted for seeing an uneven shift of this size on a day that shifts all by the second.
_SMALL_DAMAGE, _USUAL_SHIFT = 2e-4, 2e-3
_CAPACITANCE_POWER = {"susceptance_s": 1, "reactance_ohm": -1, "magnitude_ohm": -1}


class ThinBaselineError(ValueError):
    """Fewer than three sweeps are valid and agree. `rows` are those that do."""

    def __init__(self, rows: Collection[int]) -> None:
        super().__init__(
            f"A verdict needs {FEWEST_SWEEPS} valid baseline sweeps that agree, not {len(rows)}."
        )
        self.rows = list(rows)


@dataclass(frozen=True)
class Comparison:
    """A sweep against a reference. Sizes are fractional shifts of resonances; `*_sq` are their squares."""

    # This and `level` count from the baseline's template, whatever the reference.
    shift: float
    # The fractional change of the curve's level, which is that of the capacitance if the sweep shows it.
    level: float
    # What single resonances did, less the noise that is expected.
    uneven_sq: float
    # The most of that which scatter and a coarse grid explain, and what this sweep's own noise adds.
    scatter_sq: float
    extra_noise_sq: float
    # What all resonances did together, other than shift.
    shape: float
    # The residual over the width of a resonance: near 1, the spectrum is another one altogether.
    mismatch: float
    bands: tuple[Band, ...]


class Baseline:
    """Learnt from [sweep, point] spectra: complex impedances, or one real `quantity`."""

    def __init__(self, frequency_hz: Reals, spectra: Values, quantity: str = "resistance_ohm") -> None:
        # Zero and repeated frequencies have no place on a logarithmic axis.
        self._points = np.diff(frequency_hz, prepend=0) > 0
        self._frequency_hz, self._quantity, self._scale = frequency_hz[self._points], quantity, 1.0
        self._log_hz = np.log(self._frequency_hz)
        self.has_capacitance = np.iscomplexobj(spectra) or quantity in _CAPACITANCE_POWER
        self._level_power = 1 if np.iscomplexobj(spectra) else _CAPACITANCE_POWER.get(quantity, 1)
        sizes = np.abs(signature(self._frequency_hz, spectra[:, self._points], quantity))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        self._scale = float(np.median(sizes)) if sizes.size else 1.0

        curves = {row: curve for row, values in enumerate(spectra) if (curve := self._curve(values))}
        overlays = self._first_overlays(curves)
        # `rows` are learnt from. `good_rows` are fewer only where a doubtful sweep is one of three.
        self.rows, self.good_rows = self._sift(overlays)
        self._learn([overlays[row] for row in self.rows], [curves[row] for row in self.rows])
        # Once more, over the sweeps' own mean and with weights that know the noise.
        overlays = self._overlays({row: curves[row] for row in self.rows})
        self.rows = list(overlays)
        self._learn(list(overlays.values()), [curves[row] for row in self.rows])

    @property
    def smallest_change(self) -> float:
        """The uneven shift of resonances that would just stand out from the baseline's scatter."""
        return float(np.sqrt(self._margin(1) * self._template.total(self._noise)))

    def compare(self, values: Values, earlier: Values | None = None) -> Comparison | None:
        """Against the baseline, or against an `earlier` sweep. None where too few points are valid."""
        template, variances, origin, known_sq = self._template, 1 + 1 / len(self.rows), None, 0.0
        if earlier is not None:
            if (origin := self._overlay(self._curve(earlier), template)) is None:
                return None
            template, variances = Template(template.bins, origin.aligned, template.doubt), 2.0
        curve = self._curve(values)
        overlay = self._overlay(curve, template)
        if curve is None or overlay is None or (coverage := template.coverage(overlay.residual)) < 0.25:
            return None

        terms = self._terms(overlay.shift)
        if origin is not None:
            terms = terms - self._terms(origin.shift)
            # The baseline's response to temperature is out of date as far as the resonances have moved.
            moved = min(1.0, 2 * self._mismatch(origin))
            known_sq = self._template.energy(self._template.uneven_part(terms @ self._response)) * moved**2
        residual = overlay.residual - terms @ self._response
        uneven = template.uneven_part(residual)
        present = np.where(np.isfinite(uneven), 1 / coverage, np.nan)
        noise = self._noise * (variances + terms @ self._leverage @ terms) * present
        own_noise = BLENDED_NOISE * (template.bins.mean(curve.roughness) - self._usual_roughness)
        extra_sq = max(0.0, template.total(own_noise / template.bins.counts * present))
        margin = self._margin(coverage)
        slid = overlay.shift - (origin.shift if origin else 0.0)
        return Comparison(
            shift=overlay.shift,
            level=self._level(overlay),
            uneven_sq=template.total(power(uneven) * present - noise) - extra_sq,
            scatter_sq=float(margin * template.total(noise) + template.total(self._aliasing(slid) * present))
            + 4 * known_sq,
            extra_noise_sq=float(margin * extra_sq),
            shape=float(np.sqrt(template.energy(residual - uneven) / coverage)),
            mismatch=self._mismatch(overlay),
            bands=changed_bands(template.bins.log_hz, template.weights * (power(residual) * present - noise)),
        )

    def _curve(self, values: Values) -> Curve | None:
        points = signature(self._frequency_hz, values[self._points], self._quantity)
        points = np.where(np.isfinite(points), points, np.nan) / self._scale
        return Curve(self._log_hz, points) if np.isfinite(points).sum() >= FEWEST_BINS else None

    def _overlay(self, curve: Curve | None, template: Template) -> Overlay | None:
        return curve and template.overlay(curve, self._has_resonances)

    def _overlays(self, curves: dict[int, Curve]) -> dict[int, Overlay]:
        overlays = {row: self._overlay(curve, self._template) for row, curve in curves.items()}
        kept = {row: overlay for row, overlay in overlays.items() if overlay}
        _require(kept)
        return kept

    def _first_overlays(self, curves: dict[int, Curve]) -> dict[int, Overlay]:
        """Lay every sweep over the most typical of the most complete ones."""
        _require(curves)
        stack = np.array([np.where(curve.valid, curve.at(0), np.nan) for curve in curves.values()])
        sample = stack[:, :: 1 + stack.shape[1] // 1000]
        distance = np.array([np.median(mean_spectrum(np.abs(sample - row).T)) for row in sample])
        complete = np.isfinite(stack).sum(axis=1)
        typical = list(curves.values())[np.lexsort((distance, complete < 0.9 * np.median(complete)))[0]]
        bins = choose_bins(typical)
        values = bins.average(typical)
        if np.isfinite(values).sum() < FEWEST_BINS:
            raise ThinBaselineError(())
        self._template, self._has_resonances = Template(bins, values), True
        overlays = self._overlays(curves)
        # Sliding noise over noise would find a shift where there is none.
        closest_sq = sorted(self._template.energy(overlay.residual) for overlay in overlays.values())[1]
        self._has_resonances = closest_sq < self._template.pattern_size**2
        return overlays if self._has_resonances else self._overlays(curves)

    def _sift(self, overlays: dict[int, Overlay]) -> tuple[list[int], list[int]]:
        """Leave out sweeps that would blind the threshold, such as one of a loose lead or of another patch."""
        template, rows = self._template, np.array(list(overlays))
        sizes = np.sqrt([template.energy(template.uneven_part(o.residual)) for o in overlays.values()])
        shifts = np.abs([overlay.shift for overlay in overlays.values()])
        mismatch = np.array([self._mismatch(overlay) for overlay in overlays.values()])
        # The upper median, since the template's own sweep differs by nothing.
        usual_size, usual_mismatch = (np.sort(part)[len(rows) // 2] for part in (sizes, mismatch))
        alien = mismatch > 3 * usual_mismatch + 0.4
        odd = sizes > 3 * usual_size + THERMAL_UNEVENNESS * np.minimum(shifts, 0.01) + _SMALL_DAMAGE
        good, usable = rows[~alien & ~odd].tolist(), rows[~alien].tolist()
        _require(usable)
        return (good if len(good) >= FEWEST_SWEEPS else usable), good

    def _margin(self, coverage: float) -> float:
        """By what share of itself the noise's energy may exceed its estimate."""
        freedom = self._freedom * coverage
        return float(1.15 * fdtri(freedom, freedom * self._spare, 1 - TAIL) - 1)

    def _learn(self, overlays: list[Overlay], curves: list[Curve]) -> None:
        template, bins = self._template, self._template.bins
        self.shifts = np.array([overlay.shift for overlay in overlays])
        residuals = np.array([overlay.residual for overlay in overlays])
        mean = mean_spectrum(residuals)
        present = np.isfinite(residuals)
        deviations = np.where(present, residuals - mean, 0)
        scatter = self._learn_response(deviations)
        uneven = np.array([template.uneven_part(row) for row in scatter])
        self.shape_scatter = float(np.sqrt(sum(map(template.energy, scatter - uneven)) / self._spare))

        spare = present.sum(axis=0) - (len(overlays) - self._spare)
        variance = np.where(spare > 0, power(uneven).sum(axis=0) / np.maximum(spare, 1), np.nan)
        point_noise = running_mean(variance * bins.counts, 12)
        self._noise = point_noise / bins.counts
        roughness = bins.mean(np.mean([curve.roughness for curve in curves], axis=0))
        self._unresolved = np.maximum(BLENDED_NOISE * running_mean(roughness, 3) - 2 * point_noise, 0)
        # Where the grid is coarse, damage changes the roughness too, and must not pass for noise.
        self._usual_roughness = roughness + 3 * self._unresolved / BLENDED_NOISE

        doubt = (self._noise + self._aliasing(_USUAL_SHIFT)) / _SMALL_DAMAGE**2
        self._template = Template(bins, template.values + mean, doubt)
        self.pattern_size = self._template.pattern_size
        self._freedom = _degrees_of_freedom(uneven * np.sqrt(self._template.weights), self._spare)
        self.levels = np.array([self._level(overlay) for overlay in overlays])

    def _learn_response(self, deviations: Values) -> Values:
        """Fit each bin's response to temperature, read from the common shift. Returns what is left."""
        count, extent = len(deviations), np.ptp(self.shifts)
        best = np.inf, 0, np.zeros((0, deviations.shape[1])), deviations
        for degree in range(min(2, (count - 2) // 3) + 1 if extent > 1e-4 else 1):
            self._degree = degree
            terms = np.array([self._terms(shift) for shift in self.shifts])
            response = np.linalg.pinv(terms) @ deviations
            left = deviations - terms @ response
            variance = sum(map(self._template.energy, left)) / (count - 1 - degree)
            if variance < 0.85 * best[0]:
                best = variance, degree, response, left
        _, self._degree, self._response, left = best
        terms = np.array([self._terms(shift) for shift in self.shifts])
        self._leverage = np.linalg.pinv(terms.T @ terms)
        self._spare = count - 1 - self._degree
        return left

    @property
    def known_shifts(self) -> tuple[float, float]:
        """The common shifts, and so the temperatures, for which the baseline can vouch."""
        reach = 0.2 * np.ptp(self.shifts) if self._degree else 0.0
        return float(self.shifts.min() - reach), float(self.shifts.max() + reach)

    def _terms(self, shift: float) -> Reals:
        orders = np.arange(1, self._degree + 1)
        centre, extent = self.shifts.mean(), np.ptp(self.shifts) or 1.0
        usual = np.mean(((self.shifts[:, None] - centre) / extent) ** orders, axis=0)
        return ((np.clip(shift, *self.known_shifts) - centre) / extent) ** orders - usual

    def _aliasing(self, shift: float) -> Reals:
        """The variance that sliding adds where the grid does not resolve the peaks."""
        bins = self._template.bins
        return self._unresolved / bins.counts * np.minimum(3, (6 * shift / bins.point_spacing) ** 2)

    def _mismatch(self, overlay: Overlay) -> float:
        return float(np.sqrt(self._template.energy(overlay.residual)) / self._template.width)

    def _level(self, overlay: Overlay) -> float:
        """The fractional change from the template. Medians look past the resonances."""
        both = np.isfinite(overlay.aligned - self._template.values)
        if not both.any():
            return 0.0
        now, then = overlay.aligned.real[both], self._template.values.real[both]
        ratio = 1 + np.median(now - then) / (np.median(then) or 1.0)
        return float(max(ratio, 1e-6) ** self._level_power - 1)


def _require(rows: Collection[int]) -> None:
    if len(rows) < FEWEST_SWEEPS:
        raise ThinBaselineError(rows)


def _degrees_of_freedom(scatter: Values, spare: int) -> float:
    """In how many independent ways the sweeps vary: hundreds for noise, one or two for creep.

    Box's approximation of a sum of squares, with Srivastava's estimate of its variance, taken at half.
    """
    gram = (scatter @ scatter.conj().T).real
    total = np.trace(gram)
    spread = (np.sum(gram**2) - total**2 / spare) / ((spare - 1) * (spare + 2))
    return float(
        np.clip(
            0.5 * (total / spare) ** 2 / max(spread, 1e-300), 3, min(5 * spare**2, scatter.shape[1] / 4 + 3)
        )
    )
