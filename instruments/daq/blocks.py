"""Pieces of a recording, and the choice of where in an endless stream the recording starts and ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ..errors import InstrumentError

TRIGGER_DEADLINE_S = 60.0
# A blow counts only after this long below the level, so that the tail of an earlier one cannot trigger.
_QUIET_S = 0.5
_LONGEST_PRE_TRIGGER_SHARE = 0.1
_TOLERATED_LOSS_S = 60.0


@dataclass(frozen=True)
class Block:
    """About a second of evenly spaced samples."""

    # [channel, sample], never empty.
    samples_g: NDArray[np.float64]
    # Samples lost to an overrun between the block before and this one, estimated from the clock.
    lost_before: int = 0
    # The accelerometers whose input reached the end of the module's range.
    clipped: tuple[str, ...] = ()


def take(blocks: Iterator[Block], count: int, sample_rate_hz: float) -> Iterator[Block]:
    """The first `count` measured samples. Gaps come on top, so a recording is never short of data."""
    remaining, lost = count, 0
    for block in blocks:
        # Before the first sample there is nothing to leave a gap after.
        lost_before = block.lost_before if remaining < count else 0
        lost += lost_before
        if lost > max(count, _TOLERATED_LOSS_S * sample_rate_hz):
            raise InstrumentError(
                f"The computer missed {lost / sample_rate_hz:.0f} s of this recording. "
                "Keep it awake, close other programs and record again."
            )
        yield Block(block.samples_g[:, :remaining], lost_before, block.clipped)
        remaining -= block.samples_g.shape[1]
        if remaining <= 0:
            return


def from_trigger(
    blocks: Iterator[Block],
    trigger_g: float,
    count: int,
    sample_rate_hz: float,
    on_wait: Callable[[], object],
) -> Iterator[Block]:
    """The stream from shortly before any channel first departs by `trigger_g` from its resting level."""
    quiet = round(_QUIET_S * sample_rate_hz)
    pre_trigger = min(quiet, round(_LONGEST_PRE_TRIGGER_SHARE * count))
    waited, strongest_g, recent_g = 0, 0.0, None
    for block in blocks:
        on_wait()
        window_g = block.samples_g
        if recent_g is not None and not block.lost_before:
            window_g = np.concatenate([recent_g, window_g], axis=1)
        departure_g = np.abs(window_g - np.median(window_g, axis=1, keepdims=True)).max(axis=0)
        above = np.flatnonzero(departure_g >= trigger_g)
        onsets = above[np.diff(above, prepend=-1) > quiet]
        if onsets.size:
            yield replace(block, samples_g=window_g[:, onsets[0] - pre_trigger :])
            yield from blocks
            return
        recent_g = window_g[:, -quiet:]
        strongest_g = max(strongest_g, departure_g.max())
        waited += block.lost_before + block.samples_g.shape[1]
        if waited > TRIGGER_DEADLINE_S * sample_rate_hz:
            advice = (
                "Strike harder, or lower the trigger level."
                if strongest_g < trigger_g
                else "Let the specimen come to rest before striking, or raise the trigger level."
            )
            raise InstrumentError(
                f"No hammer blow set off the {trigger_g:g} g trigger within {TRIGGER_DEADLINE_S:.0f} s; "
                f"the strongest signal was {strongest_g:.2g} g. {advice}"
            )
