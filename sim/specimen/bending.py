"""Load, deflection and strain of the strengthened beam, from the first crack to failure.

The curve is the usual one of three straight parts: uncracked, cracked, and yielding while the strip peels.
Its sizes are plausible guesses, as the damage's are. Loads are shares of the failure load.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .damage import DEBONDING_LOAD, FIRST_CRACK_LOAD

# The last point lets a plan push a broken beam on, at next to no more load.
_ENVELOPE_LOAD = (0.0, FIRST_CRACK_LOAD, DEBONDING_LOAD, 1.0, 2.0)
_ENVELOPE_MM = (0.0, 0.4, 3.5, 11.0, 111.0)
# Of the deflection beyond the uncracked beam's, this share stays when the load is off.
_LASTING_SHARE = 0.3
# Friction in the cracks holds the beam back on its way down, by up to a quarter of this share of the way.
_HYSTERESIS = 0.2
# Curvature is taken to follow deflection.
STRIP_STRAIN_PER_MM, CONCRETE_STRAIN_PER_MM = 550e-6, -200e-6
_CRACK_MM_PER_MM = 0.08
_NOTCHES = 12


@dataclass(frozen=True)
class Bend:
    """The beam's load, and what that does to it at midspan."""

    load_kn: float = 0.0
    deflection_mm: float = 0.0
    crack_width_mm: float = 0.0


@dataclass(frozen=True)
class Bending:
    """Like the beam it has no memory: a state follows from the load and the highest load so far."""

    failure_load_kn: float

    def at(self, load_kn: float, peak_kn: float, is_unloading: bool = False) -> Bend:
        peak_kn = max(peak_kn, load_kn)
        if not peak_kn:
            return Bend()
        peak_mm, residual_mm = self._turning_points_mm(peak_kn)
        share = load_kn / peak_kn
        share += is_unloading * _HYSTERESIS * share * (1 - share) * (residual_mm > 0)
        deflection_mm = residual_mm + share * (peak_mm - residual_mm)
        return Bend(load_kn, deflection_mm, _CRACK_MM_PER_MM * (deflection_mm - self._uncracked_mm(load_kn)))

    def load_at_kn(self, deflection_mm: float, peak_kn: float) -> float:
        """What a frame under displacement control has to push with."""
        peak_mm, residual_mm = self._turning_points_mm(peak_kn)
        if deflection_mm >= peak_mm:
            return self.failure_load_kn * float(np.interp(deflection_mm, _ENVELOPE_MM, _ENVELOPE_LOAD))
        return peak_kn * max(0.0, deflection_mm - residual_mm) / (peak_mm - residual_mm)

    def path(
        self, from_kn: float, to_kn: float, peak_kn: float, cycles: int, is_held: bool
    ) -> Iterator[Bend]:
        """Up to `to_kn` and down again, so many times. A load that is held is applied once and stays."""
        for target_kn in [to_kn] if is_held else [to_kn, 0.0] * cycles:
            if target_kn != from_kn:
                for load_kn in np.linspace(from_kn, target_kn, _NOTCHES + 1)[1:].tolist():
                    peak_kn = max(peak_kn, load_kn)
                    yield self.at(load_kn, peak_kn, is_unloading=target_kn < from_kn)
            from_kn = target_kn

    def _turning_points_mm(self, peak_kn: float) -> tuple[float, float]:
        peak_mm = float(np.interp(peak_kn / self.failure_load_kn, _ENVELOPE_LOAD, _ENVELOPE_MM))
        is_cracked = peak_kn > FIRST_CRACK_LOAD * self.failure_load_kn
        return peak_mm, is_cracked * _LASTING_SHARE * (peak_mm - self._uncracked_mm(peak_kn))

    def _uncracked_mm(self, load_kn: float) -> float:
        return _ENVELOPE_MM[1] * load_kn / (FIRST_CRACK_LOAD * self.failure_load_kn)
