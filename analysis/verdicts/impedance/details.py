"""What the impedance detector reports of a sweep beside its scores."""

from dataclasses import dataclass
from typing import Literal

# "unknown" where the sweeps hold no reactance, or the baseline is missing.
PatchHealth = Literal["sound", "broken", "debonded", "unknown"]


@dataclass(frozen=True)
class Band:
    """A stretch of the spectrum that changed, and its share (0 to 1) of the whole change."""

    low_hz: float
    high_hz: float
    share: float

    @property
    def text(self) -> str:
        digits = 3 if self.high_hz > 1.05 * self.low_hz else 5
        low_khz, high_khz = (float(f"{hz / 1000:.{digits}g}") for hz in (self.low_hz, self.high_hz))
        return f"{low_khz:g} to {high_khz:g} kHz"


@dataclass(frozen=True)
class SweepDetails:
    """What the evidence of a sweep says beside its score and size."""

    # Textbook indices, uncompensated, against the mean of the whole baseline. None where they are undefined.
    rmsd_percent: float | None = None
    ccd: float | None = None
    # The common shift of all resonances (negative: down) and the change in the patch's capacitance.
    shift_percent: float | None = None
    capacitance_change_percent: float | None = None
    # The size of the change since `Evidence.previous_step`.
    change_since_previous_percent: float | None = None
    patch: PatchHealth = "unknown"
    # Largest first; only where there is a sign of change.
    bands: tuple[Band, ...] = ()
