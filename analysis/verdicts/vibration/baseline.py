"""What a series' baseline recordings say is normal: sound channels, modes, spectra, and their scatter."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...modal import Mode, follow_modes, modes_of
from ...modal.mode import Floats
from ...modal.settings import SETTINGS as MODAL
from ...modal.spectra import BandSpectra, decibels, mean_spectra, shared_edges_hz
from .channels import broad_change_db, departures_db, odd_channels
from .peaks import moved_share, shared_patterns
from .reading import CLIPPED, OTHER_BANDS, ChannelFault, ReadRecording
from .settings import SETTINGS
from .shifts import Shifts, shifts_between

# A mode that the user drops is the nearest one within this share of the frequency given.
_DROP_REACH = 0.05


@dataclass(frozen=True)
class RecordingBaseline:
    # Those that the modes and spectra refer to.
    channels: tuple[str, ...]
    recordings: tuple[ReadRecording, ...]
    spectra: BandSpectra
    modes: tuple[Mode, ...]
    # Kept only so that no other mode is matched to them.
    dropped_modes: tuple[Mode, ...]
    # Each recording's own modes, and their shifts from the pooled ones.
    repeats: tuple[tuple[Mode | None, ...], ...]
    repeat_shifts: tuple[Shifts, ...]
    # The modes that most recordings show alone. Only these give evidence.
    is_steady: NDArray[np.bool_]
    # The most that one recording's peaks seem to have moved from the others'.
    moved_share: float
    # How far a channel's spectrum may depart from the others'.
    odd_channel_db: float
    is_calibrated: bool

    def level(self, spectra: BandSpectra, channels: tuple[str, ...]) -> float:
        """The log ratio of a recording's amplitude to the baseline's, in the typical channel."""
        return _level(self.spectra.of_channels([self.channels.index(name) for name in channels]), spectra)


def set_aside_other_bands(reads: Sequence[ReadRecording]) -> list[ReadRecording]:
    """Gives a flaw to the recordings whose rate is too far from the commonest to share its spectrum."""
    counts = Counter(read.recording.sample_rate_hz for read in reads if read.response)
    checked, kept = {}, []
    for read in sorted(reads, key=lambda read: -counts[read.recording.sample_rate_hz]):
        if read.response and not read.shares_bands(kept):
            checked[read.recording.sequence] = replace(read, response=None, flaw=OTHER_BANDS)
        elif read.response:
            spectra = read.spectra_of(())
            kept = [spectra.on(shared_edges_hz([*kept, spectra]))]
    return [checked.get(read.recording.sequence, read) for read in reads]


def check_baseline_channels(
    reads: Sequence[ReadRecording], channels: tuple[str, ...]
) -> list[dict[str, ChannelFault]]:
    """Each recording's faults, with the channels that are odd against the baseline's typical recording."""
    faults = [{name: read.faults[name] for name in channels if name in read.faults} for read in reads]
    whole = [
        index for index, read in enumerate(reads) if read.response and set(channels) <= set(read.channels)
    ]
    sound = tuple(name for name in channels if not any(name in faults[index] for index in whole))
    if len(whole) >= 3 and sound:
        spectra = [reads[index].spectra_of(sound) for index in whole]
        mean = mean_spectra(spectra)
        changes_db = np.array([broad_change_db(mean, each) for each in spectra])
        changes_db -= np.median(changes_db, axis=1, keepdims=True) * (len(sound) > 2)
        # Twice the usual limit, because nothing is known yet of how the channels vary.
        for index, change_db in zip(whole, changes_db - np.median(changes_db, axis=0), strict=True):
            faults[index] |= odd_channels(sound, change_db, 2 * SETTINGS.odd_channel_db)
    return faults


def usable_channels(
    read: ReadRecording, channels: tuple[str, ...], faults: dict[str, ChannelFault]
) -> tuple[str, ...]:
    """The sound ones, or failing those the clipped ones, which still give frequencies."""
    present = [name for name in channels if name in read.channels] if read.response else []
    sound = tuple(name for name in present if name not in faults)
    return sound or tuple(name for name in present if faults[name] == CLIPPED)


def choose_channels(
    channels: tuple[str, ...], usable: Sequence[tuple[str, ...]], fewest: int
) -> tuple[str, ...]:
    """Gives up the recordings in which a channel failed, or the channel if too few would be left."""
    usable = [each for each in usable if each]
    needed = max(min(fewest, len(usable)), (len(usable) + 1) // 2, 1)
    kept = list(channels)
    while kept and sum(set(kept) <= set(each) for each in usable) < needed:
        kept.remove(min(kept, key=lambda name: sum(name in each for each in usable)))
    return tuple(kept)


def learn_baseline(
    reads: Sequence[ReadRecording],
    channels: tuple[str, ...],
    dropped_hz: Sequence[float],
    fewest: int,
    own_modes: Callable[[ReadRecording, tuple[str, ...]], list[Mode]],
) -> RecordingBaseline:
    """The channels are usable in all the recordings. `own_modes` identifies one recording alone."""
    # A power of two, so that a growing baseline keeps to recordings that have been identified already.
    reads = reads[:: 2 ** ((len(reads) - 1) // SETTINGS.baseline_recordings).bit_length()]
    rate_hz = Counter(read.recording.sample_rate_hz for read in reads).most_common(1)[0][0]
    pooled = [read for read in reads if read.recording.sample_rate_hz == rate_hz]
    found = modes_of([read.response_of(channels) for read in pooled], pooled[0].band_hz)
    modes, dropped = _split_dropped(found, dropped_hz)
    repeats = [follow_modes([*modes, *dropped], own_modes(read, channels))[: len(modes)] for read in reads]
    counts = np.array([sum(repeat[index] is not None for repeat in repeats) for index in range(len(modes))])
    is_strong = np.array([mode.prominence_db >= MODAL.strong_db for mode in modes], bool)

    spectra = [read.spectra_of(channels) for read in reads]
    mean = mean_spectra(spectra)
    repeat_shifts = [
        replace(shifts_between(modes, repeat), temperature_c=read.temperature_c, level=_level(mean, each))
        for repeat, read, each in zip(repeats, reads, spectra, strict=True)
    ]
    return RecordingBaseline(
        channels=channels,
        recordings=tuple(reads),
        spectra=mean,
        modes=tuple(modes),
        dropped_modes=tuple(dropped),
        repeats=tuple(map(tuple, repeats)),
        repeat_shifts=tuple(repeat_shifts),
        is_steady=is_strong if len(reads) == 1 else counts > len(reads) / 2,
        moved_share=_held_out_share(spectra, dropped_hz),
        odd_channel_db=max(
            SETTINGS.odd_channel_db,
            2 * max(departures_db(broad_change_db(mean, each)).max() for each in spectra),
        ),
        is_calibrated=len(reads) >= fewest,
    )


def _split_dropped(modes: list[Mode], dropped_hz: Sequence[float]) -> tuple[list[Mode], list[Mode]]:
    dropped = set()
    for frequency_hz in dropped_hz if modes else ():
        distances = [abs(mode.frequency_hz - frequency_hz) for mode in modes]
        if min(distances) <= _DROP_REACH * frequency_hz:
            dropped.add(int(np.argmin(distances)))
    return [mode for index, mode in enumerate(modes) if index not in dropped], [
        modes[i] for i in sorted(dropped)
    ]


def _held_out_share(spectra: list[BandSpectra], dropped_hz: Sequence[float]) -> float:
    if len(spectra) < 2:
        return 0.0
    halves = mean_spectra(spectra[::2]), mean_spectra(spectra[1::2])
    shares = [
        np.median(moved_share(*shared_patterns(halves[1 - index % 2], each), dropped_hz))
        for index, each in enumerate(spectra)
    ]
    return float(max(shares))


def _level(before: BandSpectra, now: BandSpectra) -> float:
    old, new = (each.density @ np.diff(each.edges_hz) for each in (before, now))
    ratios_db: Floats = decibels(new) - decibels(old)
    return float(np.median(ratios_db) * np.log(10) / 20)
