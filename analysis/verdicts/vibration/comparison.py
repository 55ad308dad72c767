"""One step's pooled recordings against their baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...modal import Mode, follow_modes, modes_of
from ...modal.mode import Floats
from ...modal.spectra import mean_spectra
from .baseline import RecordingBaseline
from .channels import channel_out_of_shape
from .location import ChangePlace, place_change
from .peaks import SpectraCheck, moved_share, shared_patterns
from .reading import ReadRecording
from .shifts import ShiftModel, Shifts, ShiftTest, relative_error, shifts_between
from .signs import (
    Rates,
    Sign,
    common_sign,
    damping_sign,
    local_sign,
    loss_sign,
    peak_limit,
    peak_sign,
    pooled_sign,
    uneven_sign,
)


@dataclass(frozen=True)
class StepComparison:
    modes: tuple[Mode | None, ...]
    shifts: Shifts
    # None where no steady mode was followed.
    test: ShiftTest | None
    # The sign that weather could give, and the others.
    common: Sign | None
    others: tuple[Sign, ...]
    placement: ChangePlace | None
    channel_scores: dict[str, float]
    # Left out because they spoil the shapes.
    loose_channels: tuple[str, ...] = ()

    @property
    def signs(self) -> tuple[Sign, ...]:
        return (self.common, *self.others) if self.common else self.others


@dataclass(frozen=True)
class Comparer:
    baseline: RecordingBaseline
    model: ShiftModel
    rates: Rates
    # Each mode as it was last followed, if the step before had changed.
    last_seen: tuple[Mode, ...] | None
    dropped_hz: tuple[float, ...]

    def compare(
        self, reads: Sequence[ReadRecording], positions: dict[str, float], is_clipped: bool
    ) -> StepComparison:
        """`positions` has the channels to use, in the baseline's order. The last recording is the newest."""
        baseline, channels = self.baseline, tuple(positions)
        rows = [baseline.channels.index(name) for name in channels]
        reference = baseline.spectra.of_channels(rows)
        spectra = mean_spectra([read.spectra_of(channels) for read in reads])
        found = modes_of([read.response_of(channels) for read in reads], reads[-1].band_hz)
        found = [replace(mode, shape=self._spread(mode.shape, rows)) for mode in found]
        if (row := channel_out_of_shape(baseline.modes, found)) is not None:
            rest = {name: at for name, at in positions.items() if name != baseline.channels[row]}
            comparison = self.compare(reads, rest, is_clipped)
            return replace(comparison, loose_channels=(*comparison.loose_channels, baseline.channels[row]))
        level = baseline.level(spectra, channels)
        modes = self._follow(found, SpectraCheck(reference, spectra, level))

        shifts = replace(
            shifts_between(baseline.modes, modes), temperature_c=reads[-1].temperature_c, level=level
        )
        baseline_variances = np.array([relative_error(mode) ** 2 for mode in baseline.modes])
        test = self.model.test(replace(shifts, variances=shifts.variances + baseline_variances))
        common = test and common_sign(test, self.rates)
        others = [uneven_sign(baseline.modes, modes, test, self.rates)] if test else []
        if is_clipped:
            return StepComparison(tuple(modes), shifts, test, common, tuple(others), None, {})

        before, now = shared_patterns(reference, spectra, test.weather if test else 0)
        scores = moved_share(before, now, self.dropped_hz) / peak_limit(baseline, spectra, level)
        placement = test and place_change(baseline.modes, modes, test, rows, np.array([*positions.values()]))
        are_unmoved = bool(
            test and (np.abs(test.values) < 2 * np.sqrt(test.variances))[baseline.is_steady].all()
        )
        others += [peak_sign(scores, are_unmoved), damping_sign(baseline, modes, self.rates)]
        others += filter(
            None, [loss_sign(baseline, modes, before, now), placement and local_sign(placement, self.rates)]
        )
        others.append(pooled_sign([common, *others] if common else others, self.rates))
        channel_scores = dict(zip(channels, scores.tolist(), strict=True))
        return StepComparison(tuple(modes), shifts, test, common, tuple(others), placement, channel_scores)

    def _follow(self, found: list[Mode], spectra: SpectraCheck) -> list[Mode | None]:
        """From the baseline, and a mode that is lost that way from where a change had last left it."""
        known, dropped = self.baseline.modes, self.baseline.dropped_modes
        followed = follow_modes([*known, *dropped], found, spectra)[: len(known)]
        if self.last_seen is None:
            return followed
        onwards = follow_modes([*self.last_seen, *dropped], found)[: len(known)]
        taken_hz = {mode.frequency_hz for mode in followed if mode}
        return [
            first or (second if second and second.frequency_hz not in taken_hz else None)
            for first, second in zip(followed, onwards, strict=True)
        ]

    def _spread(self, shape: Floats, rows: list[int]) -> Floats:
        spread = np.full(len(self.baseline.channels), np.nan)
        spread[rows] = shape
        return spread
