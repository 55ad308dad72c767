"""The accelerometers that share a baseline, through the steps of a test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...modal import Mode, modes_of
from ..limits import Limits
from .baseline import (
    RecordingBaseline,
    check_baseline_channels,
    choose_channels,
    learn_baseline,
    set_aside_other_bands,
    usable_channels,
)
from .channels import LOOSE, broad_change_db, odd_channels
from .comparison import Comparer, StepComparison
from .describing import RecordingEvidence, blind_spots_of_modes, describe, doubt_of, place_in_words
from .history import StepRecord, change_size, growth, persistent_score, since_last_jump, slopes_per_step
from .peaks import shape_change_db, shared_patterns
from .reading import CLIPPED, OTHER_BANDS, ChannelFault, ReadRecording
from .settings import SETTINGS
from .shifts import ShiftModel, Shifts, ShiftTest, learn_shifts
from .signs import Rates, causes_of

# The rate for a whole test is shared among this many measurements, and among more once there are more.
_USUAL_MEASUREMENTS = 20


@dataclass(frozen=True)
class _Judged:
    read: ReadRecording
    channels: tuple[str, ...]
    evidence: RecordingEvidence
    record: StepRecord | None = None
    # A later recording of the step may fill these, so they count only for its last.
    mode_blind_spots: tuple[str, ...] = ()


@dataclass
class RecordingSeries:
    channels: tuple[str, ...]
    baseline_step: str
    limits: Limits
    dropped_hz: tuple[float, ...]

    _baseline: RecordingBaseline | None = None
    # Why a channel is not in the baseline.
    _unusable: dict[str, ChannelFault] = field(default_factory=dict)
    _own_modes: dict[tuple[int, tuple[str, ...]], list[Mode]] = field(default_factory=dict)
    _last_seen: tuple[Mode, ...] = ()
    _records: list[StepRecord] = field(default_factory=list)
    _quiet: list[Shifts] = field(default_factory=list)
    _judged_count: int = 0
    _this_step: list[_Judged] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{', '.join(self.channels)} against {self.baseline_step}"

    def close_step(self) -> None:
        """The next recordings belong to another step."""
        judged = [each for each in self._this_step if each.record]
        if judged and (record := judged[-1].record):
            followed = judged[-1].evidence.details.modes
            self._last_seen = tuple(new or old for new, old in zip(followed, self._last_seen, strict=True))
            self._records = [*self._records, record][-SETTINGS.remembered_steps :]
            if record.score <= 1:
                self._quiet = [*self._quiet, record.shifts][-SETTINGS.remembered_steps :]
        self._judged_count += len(judged)
        self._this_step, self._own_modes = [], {}

    def weigh_baseline(self, reads: Sequence[ReadRecording]) -> list[RecordingEvidence]:
        reads = set_aside_other_bands(reads)
        faults = check_baseline_channels(reads, self.channels)
        usable = [
            usable_channels(read, self.channels, each) for read, each in zip(reads, faults, strict=True)
        ]
        fewest = self.limits.fewest_baseline_count
        channels = choose_channels(self.channels, usable, fewest)
        used = [
            read for read, each in zip(reads, usable, strict=True) if channels and set(channels) <= set(each)
        ]
        baseline = (
            learn_baseline(used, channels, self.dropped_hz, fewest, self._identify_alone) if used else None
        )
        self._baseline, self._last_seen = baseline, baseline.modes if baseline else ()
        self._unusable = {
            name: _fault_in_baseline([each[name] for each in faults if name in each])
            for name in self.channels
            if name not in channels
        }
        modes = {}
        if baseline:
            modes = dict(
                zip((read.recording.sequence for read in baseline.recordings), baseline.repeats, strict=True)
            )
            modes[used[-1].recording.sequence] = baseline.modes
        is_used = {read.recording.sequence for read in used}
        return [
            self._describe(
                read,
                channels if read.recording.sequence in is_used else (),
                each,
                modes.get(read.recording.sequence, ()),
            )
            for read, each in zip(reads, faults, strict=True)
        ]

    def weigh_step(
        self, reads: Sequence[ReadRecording], positions: Mapping[str, float] | None
    ) -> list[RecordingEvidence]:
        """Each recording is pooled with those before it in its step. A grid has no `positions`."""
        pairs = zip(self._this_step, reads, strict=False)
        same = next(
            (index for index, (judged, read) in enumerate(pairs) if judged.read is not read), len(reads)
        )
        del self._this_step[same:]
        for read in reads[len(self._this_step) :]:
            self._this_step.append(self._judge(read, positions))
        last = next((each for each in reversed(self._this_step) if each.record), None)
        return [
            replace(each.evidence, blind_spots=each.evidence.blind_spots + each.mode_blind_spots)
            if each is last and each.mode_blind_spots
            else each.evidence
            for each in self._this_step
        ]

    def _identify_alone(self, read: ReadRecording, channels: tuple[str, ...]) -> list[Mode]:
        key = read.recording.sequence, channels
        if key not in self._own_modes:
            self._own_modes[key] = modes_of([read.response_of(channels)], read.band_hz)
        return self._own_modes[key]

    def _describe(
        self,
        read: ReadRecording,
        channels: tuple[str, ...],
        faults: dict[str, ChannelFault],
        modes: Sequence[Mode | None] = (),
        channel_scores: Mapping[str, float] | None = None,
    ) -> RecordingEvidence:
        evidence = describe(
            read, self.name, self.baseline_step, self.channels, channels, faults, channel_scores or {}
        )
        if not (baseline := self._baseline) or not channels:
            return evidence
        rows = [baseline.channels.index(name) for name in channels]
        before, now = shared_patterns(baseline.spectra.of_channels(rows), read.spectra_of(channels))
        drift_db = float(np.sqrt(np.mean(shape_change_db(before.spectra.density, now.spectra.density) ** 2)))
        details = replace(
            evidence.details, shape_channels=baseline.channels, modes=tuple(modes), drift_db=drift_db
        )
        return replace(evidence, details=details, is_calibrated=baseline.is_calibrated)

    def _check_channels(
        self, read: ReadRecording, baseline: RecordingBaseline
    ) -> tuple[tuple[str, ...], dict[str, ChannelFault]]:
        faults = self._unusable | {
            name: fault for name, fault in read.faults.items() if name in self.channels
        }
        channels = usable_channels(read, baseline.channels, faults)
        if channels and channels[0] not in faults:
            reference = baseline.spectra.of_channels([baseline.channels.index(name) for name in channels])
            faults |= odd_channels(
                channels, broad_change_db(reference, read.spectra_of(channels)), baseline.odd_channel_db
            )
        return usable_channels(read, baseline.channels, faults), faults

    def _judge(self, read: ReadRecording, positions: Mapping[str, float] | None) -> _Judged:
        baseline = self._baseline
        if (flaw := _why_incomparable(read, baseline, self.baseline_step)) or baseline is None:
            return _Judged(read, (), replace(self._describe(read, (), read.faults), flaw=flaw))
        channels, faults = self._check_channels(read, baseline)
        if not channels:
            return _Judged(read, (), self._describe(read, (), faults))

        pool = [
            each.read
            for each in self._this_step
            if set(channels) <= set(each.channels)
            and each.read.recording.sample_rate_hz == read.recording.sample_rate_hz
        ]
        count = self._judged_count + len(self._this_step)
        rates = Rates(
            self.limits.false_sign_rate, self.limits.false_alarm_rate / max(count, _USUAL_MEASUREMENTS)
        )
        model = learn_shifts(baseline.repeat_shifts, self._quiet, baseline.is_steady)
        order = positions or {name: float(index) for index, name in enumerate(channels)}
        along = dict(sorted(((name, order[name]) for name in channels), key=lambda item: item[1]))
        last_seen = self._last_seen if self._records and self._records[-1].score > 1 else None
        comparison = Comparer(baseline, model, rates, last_seen, self.dropped_hz).compare(
            [*pool, read][-SETTINGS.pooled_recordings :], along, faults.get(channels[0]) == CLIPPED
        )
        faults |= dict.fromkeys(comparison.loose_channels, LOOSE)
        channels = tuple(name for name in channels if name not in comparison.loose_channels)
        evidence = self._describe(read, channels, faults, comparison.modes, comparison.channel_scores)
        if not comparison.signs:
            return _Judged(
                read, (), replace(evidence, flaw="it is clipped and shows none of the baseline's modes")
            )
        if positions is None:
            # The place follows from the bending of a row, and would be wrong on a grid.
            comparison = replace(comparison, placement=None)
        evidence = _with_signs(
            evidence, comparison, model, rates, tuple(name for name in along if name in channels)
        )
        evidence, record = self._with_history(evidence, comparison, model, rates)
        return _Judged(read, channels, evidence, record, blind_spots_of_modes(baseline, comparison, read))

    def _with_history(
        self, evidence: RecordingEvidence, comparison: StepComparison, model: ShiftModel, rates: Rates
    ) -> tuple[RecordingEvidence, StepRecord]:
        shifts, test = comparison.shifts, comparison.test
        score, lone_score = evidence.score or 0.0, evidence.confirmed_score or 0.0
        recent = [record.shifts for record in since_last_jump(self._records)]
        since_previous = jump_score = score
        if recent:
            foretold = replace(recent[-1], values=recent[-1].values + slopes_per_step(recent))
            since_previous, jump_score = (
                _score(model.test(shifts, each), rates) for each in (recent[-1], foretold)
            )
            jump_score = min(jump_score, since_previous)
            if self._records[-1].score <= 1 < score and not self._is_growing(recent, test):
                # A first sign that no shift foretold, such as a lost mode.
                since_previous, jump_score = max(since_previous, score), max(jump_score, score)
        evidence = replace(
            evidence,
            confirmed_score=persistent_score(self._records, score, lone_score),
            previous_step=self._records[-1].step if self._records else self.baseline_step,
            score_since_previous=since_previous,
            jump_score=jump_score,
            growth_percent_per_step=growth([*recent, shifts], test) if test and jump_score <= 1 else None,
        )
        return evidence, StepRecord(evidence.step, shifts, score, lone_score, jump_score > 1)

    @staticmethod
    def _is_growing(recent: Sequence[Shifts], test: ShiftTest | None) -> bool:
        rate = test and growth(recent, test)
        return bool(rate and rate.low > 0)


def _why_incomparable(
    read: ReadRecording, baseline: RecordingBaseline | None, baseline_step: str
) -> str | None:
    if read.flaw:
        return read.flaw
    if baseline is None:
        return f"its accelerometers have no usable recording at {baseline_step}"
    return None if read.shares_bands([baseline.spectra]) else OTHER_BANDS


def _with_signs(
    evidence: RecordingEvidence,
    comparison: StepComparison,
    model: ShiftModel,
    rates: Rates,
    along: tuple[str, ...],
) -> RecordingEvidence:
    test, signs = comparison.test, comparison.signs
    score = max(sign.score for sign in signs)
    between, place_notes = place_in_words(comparison.placement if score > 1 else None, along)
    doubt, doubt_notes = doubt_of(comparison, model, rates)
    return replace(
        evidence,
        score=score,
        confirmed_score=max(sign.confirmed_score for sign in signs),
        doubt=doubt,
        change_percent=change_size(test, max(sign.least_percent * (sign.score > 1) for sign in signs)),
        smallest_change_percent=test and 100 * rates.deviations(rates.sign) * test.common_error,
        cause=causes_of(signs),
        between=between,
        notes=evidence.notes + place_notes + doubt_notes,
    )


def _score(test: ShiftTest | None, rates: Rates) -> float:
    return rates.weigh(min(test.common_chance, test.uneven_chance)).score if test else 0.0


def _fault_in_baseline(faults: Sequence[ChannelFault]) -> ChannelFault:
    state = faults[-1].state if faults else "missing"
    return ChannelFault(state, f"was {state} in the baseline", "mend it, and take a new baseline")
