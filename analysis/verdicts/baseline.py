"""What one sensor's healthy sweeps look like, how they vary, and how far another sweep is from them."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from .bands import changed_bands
from .curves import FEWEST_BINS, Curve, Reals, Values, power, signature, usable_points
from .impedance.details import Band
from .indices import mean_spectrum
from .response import Response
from .scatter import USUAL_SHIFT, Scatter
from .screening import first_template, has_resonances, require_enough, sift
from .template import Overlay, Template

# Single quantities whose level is a power of the capacitance.
_CAPACITANCE_POWER = {"susceptance_s": 1, "reactance_ohm": -1, "magnitude_ohm": -1}


@dataclass(frozen=True)
class Laid:
    curve: Curve
    overlay: Overlay


@dataclass(frozen=True)
class Comparison:
    """A sweep against a reference. Sizes are fractional shifts of resonances; `*_sq` are their squares."""

    # These two count from the baseline's template, whatever the reference. `level` is the fractional
    # change of the curve's level, which is that of the capacitance if the sweep shows it.
    shift: float
    level: float
    # What single resonances did, less the noise that is expected.
    uneven_sq: float
    # The most of that which the baseline's scatter, a coarse grid and this sweep's own noise explain.
    scatter_sq: float
    aliasing_sq: float
    extra_noise_sq: float
    # What all resonances did together, other than shift.
    shape: float
    mismatch: float
    bands: tuple[Band, ...]


class Baseline:
    """Learnt from [sweep, point] spectra on an ascending grid: complex impedances, or one real `quantity`.

    Raises ThinBaselineError, a ValueError, unless three of the sweeps are valid and agree.
    """

    def __init__(self, frequency_hz: Reals, spectra: Values, quantity: str = "resistance_ohm") -> None:
        self._points = usable_points(frequency_hz)
        self._frequency_hz, self._quantity = frequency_hz[self._points], quantity
        self._log_hz = np.log(self._frequency_hz)
        self.has_capacitance = np.iscomplexobj(spectra) or quantity in _CAPACITANCE_POWER
        self._level_power = 1 if np.iscomplexobj(spectra) else _CAPACITANCE_POWER.get(quantity, 1)
        sizes = np.abs(signature(self._frequency_hz, spectra[:, self._points], quantity))
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
        self._scale = float(np.median(sizes)) if sizes.size else 1.0

        curves = {row: curve for row, values in enumerate(spectra) if (curve := self._curve(values))}
        require_enough(curves)
        self._template, self.has_resonances = first_template(curves.values()), True
        overlays = self._overlays(curves)
        if not has_resonances(self._template, overlays.values()):
            self.has_resonances = False
            overlays = self._overlays(curves)
        rows, self.good_rows = sift(self._template, overlays)
        self._learn({row: overlays[row] for row in rows}, curves)
        # Once more, over the sweeps' own mean and with weights that know the noise.
        self._learn(self._overlays({row: curves[row] for row in rows}), curves)
        self.shift_error = self._template.shift_error(self._scatter.variance)

    @property
    def pattern_size(self) -> float:
        """The shift that would change the spectrum as much as losing its resonances would."""
        return self._template.pattern_size

    @property
    def smallest_change(self) -> float:
        """The uneven shift of resonances that would just stand out from scatter and a coarse grid."""
        scatter = self._scatter
        return sqrt(self._template.total(scatter.margin() * scatter.variance + scatter.aliasing(USUAL_SHIFT)))

    def lay(self, values: Values) -> Laid | None:
        """Lay a sweep over the baseline. None where too few of its points are valid."""
        curve = self._curve(values)
        overlay = curve and self._overlay(curve, self._template)
        return Laid(curve, overlay) if curve and overlay else None

    def compare(self, sweep: Laid, earlier: Laid | None = None) -> Comparison | None:
        """Against the baseline, or against an `earlier` sweep. None where they share too few points."""
        template, response, scatter = self._template, self.response, self._scatter
        curve, overlay, origin = sweep.curve, sweep.overlay, earlier and earlier.overlay
        if origin is not None:
            template = Template(template.bins, origin.aligned, scatter.doubt)
            if (overlay := self._overlay(curve, template)) is None:
                return None

        level, terms = self._level(overlay), response.terms(overlay.shift)
        slid, warmed, variances, stale_sq = overlay.shift, level, 1 + 1 / len(self.rows), 0.0
        if origin is not None:
            slid, warmed, variances = slid - origin.shift, level - self._level(origin), 2.0
            terms = terms - response.terms(origin.shift)
            # The baseline's response to temperature is out of date as far as the resonances have moved.
            stale = template.uneven_part(terms @ response.coefficients)
            stale_sq = template.energy(stale) * min(1.0, 2 * self._template.mismatch(origin)) ** 2

        residual = overlay.residual - terms @ response.coefficients
        uneven, coverage = template.uneven_part(residual), template.coverage(residual)
        present = np.where(np.isfinite(uneven), 1 / coverage, np.nan)
        noise = scatter.variance * (variances + terms @ response.leverage @ terms) * present
        extra_sq, margin = (
            max(0.0, template.total(scatter.extra_noise(curve) * present)),
            scatter.margin(coverage),
        )
        aliasing_sq = template.total(scatter.aliasing(self._warm_day_shift(slid, warmed)) * present)
        return Comparison(
            shift=overlay.shift,
            level=level,
            uneven_sq=template.total(power(uneven) * present - noise) - extra_sq,
            scatter_sq=margin * template.total(noise) + 4 * stale_sq,
            # Where hardly a peak is resolved, the slopes that give the sizes are wrong as well.
            aliasing_sq=aliasing_sq * (1 + 2 * min(1, aliasing_sq / template.width**2)),
            extra_noise_sq=margin * extra_sq,
            shape=sqrt(template.energy(residual - uneven) / coverage),
            mismatch=self._template.mismatch(overlay),
            bands=changed_bands(template.bins.log_hz, template.weights * (power(residual) * present - noise)),
        )

    def _warm_day_shift(self, shift: float, level: float) -> float:
        """Peaks that fall between the points give a false shift, so the level bounds it."""
        warmed = min(abs(level), 0.1)
        return float(
            np.clip(abs(shift), 0.06 * warmed, 0.3 * warmed + 5e-4 if self.has_capacitance else None)
        )

    def _curve(self, values: Values) -> Curve | None:
        points = signature(self._frequency_hz, values[self._points], self._quantity)
        # Some analyzers write 9.9e37 for an overflow.
        valid = np.abs(points) < 1e9 * self._scale
        return (
            Curve(self._log_hz, np.where(valid, points, np.nan) / self._scale)
            if valid.sum() >= FEWEST_BINS
            else None
        )

    def _overlay(self, curve: Curve, template: Template) -> Overlay | None:
        # A fit that slides the resonances out of the band has found nothing.
        slid = template.overlay(curve, slide=True) if self.has_resonances else None
        return slid or template.overlay(curve, slide=False)

    def _overlays(self, curves: dict[int, Curve]) -> dict[int, Overlay]:
        overlays = {row: self._overlay(curve, self._template) for row, curve in curves.items()}
        kept = {row: overlay for row, overlay in overlays.items() if overlay}
        require_enough(kept)
        return kept

    def _learn(self, overlays: dict[int, Overlay], curves: dict[int, Curve]) -> None:
        template, self.rows = self._template, list(overlays)
        self.shifts = np.array([overlay.shift for overlay in overlays.values()])
        residuals = np.array([overlay.residual for overlay in overlays.values()])
        mean, present = mean_spectrum(residuals), np.isfinite(residuals)
        self.response = response = Response(self.shifts, np.where(present, residuals - mean, 0), template)
        uneven = np.array([template.uneven_part(row) for row in response.scatter])
        self.shape_scatter = sqrt(sum(map(template.energy, response.scatter - uneven)) / response.spare)
        self._scatter = Scatter(template, [curves[row] for row in overlays], uneven, present, response.spare)
        self._template = Template(template.bins, template.values + mean, self._scatter.doubt)
        self.levels = np.array([self._level(overlay) for overlay in overlays.values()])

    def _level(self, overlay: Overlay) -> float:
        """Medians look past the resonances."""
        both = np.isfinite(overlay.aligned - self._template.values)
        if not both.any():
            return 0.0
        now, then = np.real(overlay.aligned[both]), np.real(self._template.values[both])
        ratio = 1 + np.median(now - then) / (np.median(then) or 1.0)
        return float(np.clip(ratio, 1e-6, 1e6) ** self._level_power - 1)
