"""What a coarse sweep says of a patch: where its resonances are, and which bands are worth measuring."""

import numpy as np

from ..instruments import Spectrum
from .looks import Reals, information

_POINTS = 401
_COLUMNS, _BARS = 48, "▁▂▃▄▅▆▇█"
# Bands are made of slices of equal width in log frequency, and hold this share of the information.
_SLICES, _PROPOSED_SHARE = 12, 0.8
# Of the relative change from point to point: what noise of 0.1 % gives, three times over.
_FAINTEST_CHANGE = 0.003


def survey_grid_hz(grid_hz: Reals) -> Reals:
    """Even in log frequency, since a resonance is about as wide as a share of its frequency."""
    return grid_hz if grid_hz.size <= _POINTS else np.geomspace(grid_hz[0], grid_hz[-1], _POINTS)


def describe_survey(spectrum: Spectrum) -> str:
    frequency_hz = spectrum.frequency_hz
    change = np.sqrt(information(frequency_hz, spectrum.impedance_ohm))
    peaks = np.array([part.max() for part in np.array_split(change, min(_COLUMNS, change.size))])
    heights = (len(_BARS) - 1) * np.sqrt(peaks / max(peaks.max(), _FAINTEST_CHANGE))
    bars = "".join(_BARS[height] for height in heights.round().astype(int))
    picture = f"{frequency_hz[0] / 1e3:g} kHz {bars} {frequency_hz[-1] / 1e3:g} kHz"
    if not (bands := proposed_bands_hz(spectrum)):
        return f"{picture}\nNo resonance stands out. Check the patch's bond, or survey a wider range."
    listed = ", ".join(f"[{low_hz:.10g}, {high_hz:.10g}]" for low_hz, high_hz in bands)
    return f"{picture}\nMost of its resonances lie within bands_hz = [{listed}]"


def proposed_bands_hz(spectrum: Spectrum) -> list[tuple[float, float]]:
    frequency_hz = spectrum.frequency_hz
    told = information(frequency_hz, spectrum.impedance_ohm)
    if told.max() < _FAINTEST_CHANGE**2:
        return []
    edges_hz = np.geomspace(frequency_hz[0], frequency_hz[-1], _SLICES + 1)
    amounts = np.histogram(frequency_hz, edges_hz, weights=told)[0]
    best = np.argsort(-amounts)
    count = np.searchsorted(np.cumsum(amounts[best]), _PROPOSED_SHARE * amounts.sum()) + 1
    is_taken = np.isin(np.arange(_SLICES), best[:count])
    # Round numbers, to a tenth of the narrowest slice.
    edges_hz[1:-1] = edges_hz[1:-1].round(1 - int(np.floor(np.log10(edges_hz[1] - edges_hz[0]))))
    ends = np.flatnonzero(np.diff(is_taken, prepend=False, append=False)).reshape(-1, 2)
    return [(float(edges_hz[low]), float(edges_hz[high])) for low, high in ends]
