"""From responses to modes: the poles that stay put as the model's order rises."""

from collections.abc import Iterator, Sequence
from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike, NDArray
from threadpoolctl import threadpool_limits

from .mode import Floats, Mode, modal_assurance
from .poles import Poles, complex_assurance, poles_of
from .response import DECIMATION, Correlations, ResponseSummary, summarize_response
from .settings import SETTINGS
from .subspace import fit_models

# As shares of a band's rate: the top of the fastest band, and of those behind the decimating filter.
HIGHEST_SHARE, _PASSBAND_SHARE = 0.475, 0.4
# Neighbouring bands overlap by this factor, so that no mode falls between them.
_OVERLAP = 1.05
MAINS_HZ = np.array([50, 60, 100, 120, 150, 180])
# Grid codes hold the mains within 0.4 %, and its line is sharper than any built structure's mode.
_MAINS_TOLERANCE, _MAINS_DAMPING = 0.004, 0.0015


def identify_modes(
    recordings: ArrayLike | Sequence[ArrayLike], rate_hz: float, band_hz: tuple[float, float] | None = None
) -> list[Mode]:
    """The modes of `recordings`, lowest first: of one, [channel, sample], or of a list of them together.

    All are sampled at `rate_hz`, in any one unit. `band_hz` is (low, high): only modes within it are given.
    """
    arrays = recordings if isinstance(recordings, list | tuple) else [recordings]
    # NumPy and SciPy each have a BLAS, whose threads fight for the cores. Only a loaded one can be limited.
    import_module("scipy.linalg")
    with threadpool_limits(1, "blas"):
        responses = [summarize_response(np.atleast_2d(np.asarray(each)), rate_hz) for each in arrays]
        if not all((response.spectra.density > 0).any(axis=1).all() for response in responses):
            raise ValueError("A channel is constant or has no samples. Leave it out.")
        return modes_of(responses, band_hz)


def modes_of(responses: Sequence[ResponseSummary], band_hz: tuple[float, float] | None = None) -> list[Mode]:
    """The modes of `responses` that share channels and rate, lowest first, within `band_hz` if given."""
    low_hz, high_hz = band_hz or (0, np.inf)
    band_count = max(len(response.bands) for response in responses)
    longest_s = max(response.spectra.duration_s for response in responses)
    modes: list[Mode] = []
    for index in reversed(range(band_count)):
        band = [response.bands[index] for response in responses if index < len(response.bands)]
        rate_hz = band[0].rate_hz
        top_hz = min((_PASSBAND_SHARE if index else HIGHEST_SHARE) * rate_hz, high_hz)
        # The slowest band reaches down to one period in its lags.
        is_slowest = index == band_count - 1
        bottom = 1 / len(band[0].sums) if is_slowest else _PASSBAND_SHARE / DECIMATION / _OVERLAP
        bottom_hz = max(bottom * rate_hz, low_hz)
        if bottom_hz < top_hz:
            found = [
                mode for mode in _stable_modes(band, longest_s) if bottom_hz <= mode.frequency_hz <= top_hz
            ]
            modes += [mode for mode in found if not _is_mains(mode) and not _repeats(mode, modes)]
    modes = [mode for mode in modes if not _is_flank(mode, modes)]
    return sorted(_without_tones(modes, longest_s), key=lambda mode: mode.frequency_hz)


def _stable_modes(band: Sequence[Correlations], longest_s: float) -> Iterator[Mode]:
    models = [poles_of(model) for model in fit_models(band, longest_s)]
    if not models:
        return
    poles = Poles(
        np.concatenate([model.frequency_hz for model in models]),
        np.concatenate([model.damping for model in models]),
        np.concatenate([model.shapes for model in models]),
        np.concatenate([model.prominence_db for model in models]),
    )
    orders = np.repeat(np.arange(len(models)), [len(model.damping) for model in models])
    # Channels may differ in unit and sensitivity.
    mac = complex_assurance(poles.shapes / np.sqrt(np.diag(band[0].sums[0])))
    distance = np.abs(np.log(np.divide.outer(poles.frequency_hz, poles.frequency_hz)))
    is_alike = (distance < SETTINGS.stable_frequency) & (mac > SETTINGS.stable_mac)
    is_alike &= poles.damping < SETTINGS.most_damping
    duration_s = sum(each.sample_count for each in band) / band[0].rate_hz
    for members in _clusters(is_alike, distance + 1 - mac, orders):
        is_stable = len(members) > SETTINGS.stable_share * len(models)
        if is_stable and np.median(poles.prominence_db[members]) >= SETTINGS.least_prominence_db:
            yield _mode(poles, members, duration_s)


def _clusters(
    is_alike: NDArray[np.bool_], distance: Floats, orders: NDArray[np.integer]
) -> Iterator[NDArray]:
    """Takes the pole with the closest company first, and with it the nearest pole of every other order."""
    closeness = np.where(is_alike, 1 / (1 + distance / SETTINGS.stable_frequency), 0)
    is_free = np.diag(is_alike).copy()
    for centre in np.argsort(-closeness.sum(axis=1), kind="stable"):
        if is_free[centre]:
            near = np.flatnonzero(is_alike[centre] & is_free)
            near = near[np.argsort(distance[centre, near], kind="stable")]
            members = near[np.sort(np.unique(orders[near], return_index=True)[1])]
            is_free[members] = False
            yield members


def _mode(poles: Poles, members: NDArray[np.integer], duration_s: float) -> Mode:
    frequency_hz, damping = float(np.median(poles.frequency_hz[members])), np.median(poles.damping[members])
    prominence_db = float(np.median(poles.prominence_db[members]))
    # The least variance that random excitation allows, more for a faint peak, and what the order leaves open.
    variance = damping * frequency_hz / (2 * np.pi * duration_s)
    variance *= 1 + 10 ** ((SETTINGS.strong_db - prominence_db) / 10)
    variance += poles.frequency_hz[members].var()
    shapes = poles.shapes[members] / np.linalg.norm(poles.shapes[members], axis=1, keepdims=True)
    shape = np.linalg.svd(np.vstack([shapes.real, shapes.imag]), full_matrices=False)[2][0]
    shape = shape / shape[np.argmax(np.abs(shape))]
    return Mode(frequency_hz, float(np.sqrt(variance)), float(100 * damping), shape, prominence_db)


def _is_mains(mode: Mode) -> bool:
    is_sharp = mode.damping_percent / 100 < _MAINS_DAMPING
    return is_sharp and np.abs(mode.frequency_hz / MAINS_HZ - 1).min() < _MAINS_TOLERANCE


def _without_tones(modes: list[Mode], duration_s: float) -> list[Mode]:
    """Steady tones are a machine's. Where nothing else is strong, they are taken for undamped modes."""
    damped = [
        mode
        for mode in modes
        if 2 * np.pi * mode.frequency_hz * mode.damping_percent / 100 * duration_s > SETTINGS.least_decay
    ]
    return damped if any(mode.prominence_db >= SETTINGS.strong_db for mode in damped) else modes


def _is_flank(mode: Mode, found: Sequence[Mode]) -> bool:
    """A faint pole with the shape of a clear mode beside it only corrects the form of that one's peak."""
    if mode.prominence_db >= SETTINGS.strong_db or len(mode.shape) == 1:
        return False
    reach = 3 * max(SETTINGS.stable_frequency, mode.damping_percent / 100)
    return any(
        other.prominence_db >= SETTINGS.clear_db
        and abs(np.log(mode.frequency_hz / other.frequency_hz)) < reach
        and modal_assurance(mode.shape[None], other.shape[None])[0, 0] > SETTINGS.stable_mac
        for other in found
    )


def _repeats(mode: Mode, found: Sequence[Mode]) -> bool:
    """Whether a slower band, which resolves it better, has the mode already."""
    return any(
        abs(np.log(mode.frequency_hz / other.frequency_hz))
        < max(SETTINGS.stable_frequency, other.damping_percent / 100)
        and modal_assurance(mode.shape[None], other.shape[None])[0, 0] > SETTINGS.same_shape_mac
        for other in found
    )
