"""Power spectra in bands that widen with frequency, as resonance peaks do. Saved models rely on them."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import scipy
from numpy.typing import NDArray

from ..autoencoders import Floats

# The band spacing, as a share of the frequency, wherever the transform's bins are fine enough.
_RELATIVE_SPACING = 0.01
_NARROWEST_BINS = 2
# Share of a segment that is tapered. Little, because a blow's response is strongest at its start.
_TAPERED = 0.2
# As a share of the Nyquist frequency.
_PASSBAND = 0.8


@dataclass(frozen=True)
class Bands:
    """Overlapping triangular bands over the Fourier transform of `length` samples."""

    length: int
    # In bins of the transform.
    centres: Floats

    def density(self, segments: Floats) -> Floats:
        """[..., sample] to mean power in each band, [..., band]. White noise of variance 1 gives 1."""
        centred = segments - segments.mean(axis=-1, keepdims=True)
        transform = np.fft.rfft(centred * self.taper)
        power = transform.real**2 + transform.imag**2
        return (power.reshape(-1, power.shape[-1]) @ self._weights).reshape(*power.shape[:-1], -1)

    def is_flat(self, density: Floats) -> NDArray[np.bool_]:
        """Whether one segment's spectrum, [..., band], is white noise or silence: nothing stands out."""
        inside = slice(max(self.passband, 1))
        density, counts = density[..., inside], self.bin_counts[inside]
        level = np.average(density, axis=-1, weights=counts, keepdims=True)
        by_chance = scipy.special.gammainccinv(counts, 1e-6) / counts
        return (density <= by_chance * level).all(axis=-1)

    @property
    def passband(self) -> int:
        """How many bands lie below the range that anti-alias filters shape."""
        return int(np.searchsorted(self.centres, _PASSBAND * self.length / 2))

    @cached_property
    def taper(self) -> Floats:
        from_end = np.minimum(np.arange(self.length), np.arange(self.length)[::-1]) + 0.5
        taper = np.sin(np.pi / 2 * np.minimum(from_end / (_TAPERED / 2 * self.length), 1)) ** 2
        return taper / np.linalg.norm(taper)

    @cached_property
    def bin_counts(self) -> Floats:
        """How many independent values each band averages, for one segment of steady noise."""
        return np.maximum(0.9 / self._weights.power(2).sum(axis=0), 1)

    @cached_property
    def _weights(self) -> "scipy.sparse.csr_array":
        bins = np.arange(int(self.centres[0]), int(self.centres[-1]) + 1)
        place = np.interp(bins, self.centres, np.arange(len(self.centres)))
        share, band = np.r_[1 - place % 1, place % 1], np.r_[np.floor(place), np.ceil(place)].astype(int)
        shape = (self.length // 2 + 1, len(self.centres))
        return scipy.sparse.csr_array(
            (share / np.bincount(band, share)[band], (np.r_[bins, bins], band)), shape
        )


@lru_cache(maxsize=16)
def window_bands(length: int) -> Bands:
    """Bands from the first bin above zero to the last."""
    centres = [min(1.0, length // 2)]
    while (following := centres[-1] + max(_NARROWEST_BINS, _RELATIVE_SPACING * centres[-1])) <= length // 2:
        centres.append(following)
    return Bands(length, np.array(centres))
