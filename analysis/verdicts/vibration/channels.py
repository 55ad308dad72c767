"""Tells a sensor's fault from damage: a structure's change reaches every channel, and a fault only one."""

from collections.abc import Sequence

import numpy as np

from ...modal import Mode, modal_assurance
from ...modal.mode import Floats
from ...modal.settings import SETTINGS as MODAL
from ...modal.spectra import BandSpectra
from .peaks import shared_patterns
from .reading import ChannelFault
from .settings import SETTINGS

# Stretches of the spectrum so wide that a moved peak stays within its own.
_STRETCH_COUNT = 6
# A channel is odd when it departs this many times further than the others do.
_TIMES_THE_OTHERS = 4
_FEWEST_FOR_SHAPES = 3

_FADED = ChannelFault("dead", "is dead: its signal has faded while the others' have not", "check its lead")
_NOISY = ChannelFault(
    "noisy", "is noisy: it has signal that the others do not", "check its lead and mounting"
)
LOOSE = ChannelFault("loose", "seems loose or turned: it no longer follows the others", "check its mounting")


def broad_change_db(before: BandSpectra, now: BandSpectra) -> Floats:
    """[channel, stretch]"""
    old, new = shared_patterns(before, now)
    stretches = np.array_split(new.level_db - old.level_db, _STRETCH_COUNT, axis=1)
    return np.column_stack([stretch.mean(axis=1) for stretch in stretches])


def departures_db(change_db: Floats) -> Floats:
    """How far each channel's `broad_change_db` is its own."""
    if len(change_db) <= 2:
        # Either of two could be the odd one, so it is the one whose spectrum took another shape.
        return change_db.std(axis=1)
    return np.sqrt(np.mean((change_db - np.median(change_db, axis=0)) ** 2, axis=1))


def odd_channels(channels: tuple[str, ...], change_db: Floats, least_db: float) -> dict[str, ChannelFault]:
    sizes_db, faults = departures_db(change_db), {}
    for row, name in enumerate(channels if len(channels) > 1 else ()):
        others_db = np.median(np.delete(change_db, row, axis=0), axis=0)
        # Noise floors differ, so a change of level that all share parts the channels too.
        limit_db = least_db + np.abs(others_db).mean() / _TIMES_THE_OTHERS
        if sizes_db[row] > max(limit_db, _TIMES_THE_OTHERS * np.median(np.delete(sizes_db, row))):
            faults[name] = _name_fault(change_db[row] - others_db)
    return faults


def channel_out_of_shape(known: Sequence[Mode], found: Sequence[Mode]) -> int | None:
    """The one channel that spoils the shapes of modes which kept their frequencies, as if turned over."""
    if not (known and found) or np.isfinite(found[0].shape).sum() < _FEWEST_FOR_SHAPES:
        return None
    shifts = np.log(
        np.divide.outer([mode.frequency_hz for mode in known], [mode.frequency_hz for mode in found])
    )
    is_near = np.abs(shifts) < 2 * MODAL.near_reach
    shapes = np.array([mode.shape for mode in known]), np.array([mode.shape for mode in found])

    def alike_count(without: list[int]) -> int:
        mac = modal_assurance(*(np.delete(each, without, axis=1) for each in shapes))
        return int((is_near & (mac > MODAL.stable_mac)).any(axis=1).sum())

    counts = np.array([alike_count([row]) for row in range(len(found[0].shape))])
    runner_up, best = np.sort(counts)[-2:]
    lead = best - max(runner_up, alike_count([]))
    return int(np.argmax(counts)) if lead >= max(2, len(known) / 3) else None


def _name_fault(departure_db: Floats) -> ChannelFault:
    if departure_db.max() < -SETTINGS.stray_channel_db:
        return _FADED
    return _NOISY if departure_db.min() > -SETTINGS.odd_channel_db else LOOSE
