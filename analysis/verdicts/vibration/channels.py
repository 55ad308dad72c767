"""Tells a sensor's fault from damage: a structure's change reaches every channel, and a fault only one."""

import numpy as np

from ...modal.mode import Floats
from ...modal.spectra import BandSpectra
from .peaks import shared_patterns
from .reading import ChannelFault
from .settings import SETTINGS

# Stretches of the spectrum so wide that a moved peak stays within its own.
_STRETCH_COUNT = 6
# A channel is odd when it departs this many times further than the others do.
_TIMES_THE_OTHERS = 4

_FADED = ChannelFault("dead", "is dead: its signal has faded while the others' have not", "check its lead")
_NOISY = ChannelFault(
    "noisy", "is noisy: it has signal that the others do not", "check its lead and mounting"
)
_LOOSE = ChannelFault("loose", "seems loose: it no longer follows the others", "check its mounting")


def broad_change_db(before: BandSpectra, now: BandSpectra) -> Floats:
    """[channel, stretch]"""
    old, new = shared_patterns(before, now)
    stretches = np.array_split(new.level_db - old.level_db, _STRETCH_COUNT, axis=1)
    return np.column_stack([stretch.mean(axis=1) for stretch in stretches])


def odd_channels(channels: tuple[str, ...], change_db: Floats) -> dict[str, ChannelFault]:
    """From `broad_change_db`."""
    if len(channels) < 2:
        return {}
    if len(channels) == 2:
        # Either could be the odd one, so it is the one whose spectrum took another shape.
        departure_db = change_db - change_db[np.argmin(change_db.std(axis=1))]
        sizes_db = change_db.std(axis=1)
    else:
        departure_db = change_db - np.median(change_db, axis=0)
        sizes_db = np.sqrt(np.mean(departure_db**2, axis=1))
    faults = {}
    for row, name in enumerate(channels):
        others_db = np.median(np.delete(sizes_db, row))
        if sizes_db[row] > max(SETTINGS.odd_channel_db, _TIMES_THE_OTHERS * others_db):
            faults[name] = _name_fault(departure_db[row])
    return faults


def _name_fault(departure_db: Floats) -> ChannelFault:
    if departure_db.max() < -SETTINGS.stray_channel_db:
        return _FADED
    return _NOISY if departure_db.min() > -SETTINGS.odd_channel_db else _LOOSE
