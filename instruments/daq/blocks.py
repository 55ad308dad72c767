"""Pieces of a recording, and the choice of where in an endless stream the recording starts and ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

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
    """About a second of evenly spaced samples.

    `samples_g` is [channel, sample], and never empty. `lost_before` counts the samples lost to an overrun
    since the block before, estimated from the clock. `clipped` names the accelerometers, and the hammer,
    whose input reached the end of the module's range.

    With a hammer, `force_n` is [sample], filtered like the accelerations, and `unfiltered_force_n` what was
    acquired in the time of each of those, [sample, acquired sample].
    """

    samples_g: NDArray[np.float64]
    lost_before: int = 0
    clipped: tuple[str, ...] = ()
    force_n: NDArray[np.float64] | None = None
    unfiltered_force_n: NDArray[np.float64] | None = None

    def cut(self, part: slice) -> "Block":
        block = replace(self, samples_g=self.samples_g[:, part])
        if self.force_n is None or self.unfiltered_force_n is None:
            return block
        return replace(block, force_n=self.force_n[part], unfiltered_force_n=self.unfiltered_force_n[part])

    def after(self, earlier: "Block") -> "Block":
        """With the earlier samples in front. Its flags stay its own."""

        def joined(name: str, axis: int) -> Any:
            pair = getattr(earlier, name), getattr(self, name)
            return None if pair[0] is None else np.concatenate(pair, axis)

        forces = {name: joined(name, 0) for name in ("force_n", "unfiltered_force_n")}
        return replace(self, samples_g=joined("samples_g", 1), **forces)


@dataclass(frozen=True)
class Trigger:
    """In g it watches every accelerometer, and in N the hammer before filtering."""

    level: float
    unit: Literal["g", "N"]

    def departures(self, block: Block) -> NDArray[np.float64]:
        """[sample], from the resting level."""
        if self.unit == "N" and (force_n := block.unfiltered_force_n) is not None:
            return np.abs(force_n - np.median(force_n)).max(axis=1)
        return np.abs(block.samples_g - np.median(block.samples_g, axis=1, keepdims=True)).max(axis=0)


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
        yield replace(block.cut(slice(remaining)), lost_before=lost_before)
        remaining -= block.samples_g.shape[1]
        if remaining <= 0:
            return


def from_trigger(
    blocks: Iterator[Block],
    trigger: Trigger,
    count: int,
    sample_rate_hz: float,
    on_wait: Callable[[], object],
) -> Iterator[Block]:
    """The stream from shortly before the trigger's level is first reached."""
    quiet = round(_QUIET_S * sample_rate_hz)
    pre_trigger = min(quiet, round(_LONGEST_PRE_TRIGGER_SHARE * count))
    waited, strongest, recent = 0, 0.0, None
    for block in blocks:
        on_wait()
        window = block if recent is None or block.lost_before else block.after(recent)
        departures = trigger.departures(window)
        above = np.flatnonzero(departures >= trigger.level)
        onsets = above[np.diff(above, prepend=-1) > quiet]
        if onsets.size:
            yield window.cut(slice(onsets[0] - pre_trigger, None))
            yield from blocks
            return
        recent = window.cut(slice(-quiet, None))
        strongest = max(strongest, departures.max())
        waited += block.lost_before + block.samples_g.shape[1]
        if waited > TRIGGER_DEADLINE_S * sample_rate_hz:
            advice = (
                "Strike harder, or lower the trigger level."
                if strongest < trigger.level
                else "Let the specimen come to rest before striking, or raise the trigger level."
            )
            raise InstrumentError(
                f"No hammer blow set off the {trigger.level:g} {trigger.unit} trigger within "
                f"{TRIGGER_DEADLINE_S:.0f} s; the strongest signal was {strongest:.2g} {trigger.unit}. "
                f"{advice}"
            )
