"""The study of a run's vibration without labels: novelty, latent drift and natural frequencies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, takewhile

import numpy as np

from ...acquisition import Recording, Run
from ..autoencoders import Floats, fit_span
from .baseline import Baseline, learn_baseline, peaks_of, rms
from .peaks import Peak, match_peaks
from .results import ChannelResult, ModeTrack, RecordingResult, VibrationStudy
from .spectra import Spectrum, measure, segment_s
from .summary import summarize_steps, summarize_study

# The latent axes are learnt from a sample of this many recordings.
_MAP_RECORDINGS = 256


@dataclass
class _Series:
    """Recordings that share a baseline step and accelerometers."""

    baseline_step: str
    channels: tuple[str, ...]
    recordings: list[Recording] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{', '.join(self.channels)} against {self.baseline_step}"


def study_vibration(run: Run, seed: int = 0) -> VibrationStudy:
    """Compares each recording with the baseline recordings that were saved before it."""
    temperatures_c = {step.name: step.temperature_c for step in run.steps}
    recordings = [
        replace(recording, temperature_c=temperatures_c[recording.step])
        if recording.temperature_c is None
        else recording
        for recording in run.recordings
    ]
    results: list[RecordingResult] = []
    tracks: list[ModeTrack] = []
    for series in _split_series(recordings):
        opening = list(takewhile(_is_baseline, series.recordings)) or series.recordings[:1]
        duration_s = max(map(segment_s, opening))
        spectra = [measure(run, recording, duration_s) for recording in series.recordings]
        baseline = learn_baseline([spectrum for spectrum in spectra if _is_baseline(spectrum.recording)])
        found = _keep_causal(_compare(series.name, spectra, baseline, seed), spectra)
        results += found
        tracks += _track_modes(found, baseline, list(temperatures_c))
    if not results:
        return VibrationStudy()
    results.sort(key=lambda result: result.sequence)
    steps = summarize_steps(results, tracks, list(temperatures_c))
    return VibrationStudy(tuple(results), steps, tuple(tracks), summarize_study(steps))


def _is_baseline(recording: Recording) -> bool:
    return recording.step == recording.baseline_step


def _split_series(recordings: Sequence[Recording]) -> list[_Series]:
    found: list[_Series] = []
    for recording in recordings:
        shared = [
            len(set(series.channels) & set(recording.channels))
            * (series.baseline_step == recording.baseline_step)
            for series in found
        ]
        if not any(shared):
            found.append(_Series(recording.baseline_step, recording.channels))
        found[np.argmax(shared) if any(shared) else -1].recordings.append(recording)
    return found


def _keep_causal(results: list[RecordingResult], spectra: list[Spectrum]) -> list[RecordingResult]:
    """Judges again whatever was saved before the baseline was complete, by the baseline as it then stood."""
    in_baseline = [spectrum for spectrum in spectra if _is_baseline(spectrum.recording)]
    earlier: list[Spectrum] = []
    verdicts: dict[int, RecordingResult] = {}
    for is_baseline, stretch in groupby(spectra, lambda spectrum: _is_baseline(spectrum.recording)):
        if is_baseline:
            earlier += stretch
        elif len(earlier) < len(in_baseline):
            verdicts |= {
                then.sequence: then for then in _compare("", list(stretch), learn_baseline(earlier), 0)
            }
    return [
        replace(result, score=then.score, alarm=then.alarm, reason=then.reason, channels=then.channels)
        for result in results
        for then in [verdicts.get(result.sequence, result)]
    ]


def _compare(
    series: str, spectra: list[Spectrum], baseline: Baseline | None, seed: int
) -> list[RecordingResult]:
    changes = [baseline.changes_db(spectrum) if baseline else {} for spectrum in spectra]
    latents = _latent_points(changes, baseline, seed)
    origins = [mode.peak for mode in baseline.modes] if baseline else []
    last_seen, results = origins, []
    for spectrum, change, latent in zip(spectra, changes, latents, strict=True):
        recording, peaks = spectrum.recording, peaks_of(spectrum)
        # Follow each mode from where it was last seen, unless the structure is back at its baseline.
        options = [(start, match_peaks(start, peaks)) for start in (origins, last_seen)]
        found = min(options, key=lambda option: _strain(*option))[1]
        last_seen = [peak or before for peak, before in zip(found, last_seen, strict=True)]

        channel_scores, scores = {}, []
        if baseline and not _is_baseline(recording):
            channel_scores = {
                name: baseline.shape_score(name, spectrum.usable[name], change[name]) for name in change
            }
            scores = [*channel_scores.values(), *_mode_scores(baseline, found, recording.temperature_c)]
        score = max(scores, default=None)
        results.append(
            RecordingResult(
                sequence=recording.sequence,
                step=recording.step,
                repeat=recording.repeat,
                is_baseline=_is_baseline(recording),
                series=series,
                frequency_hz=spectrum.frequency_hz,
                channels=_channel_results(spectrum, channel_scores, change),
                score=score,
                alarm=None if score is None else score > 1,
                reason=_why_no_verdict(spectrum, baseline) if score is None else None,
                latent=latent,
                drift_db=rms(np.concatenate(list(change.values()))) if change else None,
                natural_frequencies_hz=tuple(peak and peak.frequency_hz for peak in found),
            )
        )
    return results


def _strain(start: Sequence[Peak], found: Sequence[Peak | None]) -> float:
    """How far the modes had to move to explain the peaks. A lost mode counts as far."""
    pairs = zip(start, found, strict=True)
    return sum(
        abs(np.log(peak.frequency_hz / old.frequency_hz)) ** 0.5 if peak else 0.5 for old, peak in pairs
    )


def _mode_scores(
    baseline: Baseline, found: Sequence[Peak | None], temperature_c: float | None
) -> list[float]:
    change_k = (
        0.0
        if temperature_c is None or baseline.temperature_c is None
        else temperature_c - baseline.temperature_c
    )
    return [mode.score(peak, abs(change_k)) for mode, peak in zip(baseline.modes, found, strict=True) if peak]


def _channel_results(
    spectrum: Spectrum, scores: dict[str, float], change: dict[str, Floats]
) -> tuple[ChannelResult, ...]:
    recording, results = spectrum.recording, []
    for name, unit, size, density in zip(
        recording.channels, recording.units, spectrum.rms, spectrum.density, strict=True
    ):
        reason = spectrum.reasons.get(name)
        if reason is None and name not in change:
            clipped = name in recording.clipped
            reason = (
                "clipped, so only its peaks count; lower the excitation"
                if clipped
                else "has no usable baseline"
            )
        drawn = density.astype(np.float32) if (density > 0).all() else np.empty(0, np.float32)
        size = float(size) if np.isfinite(size) else None
        results.append(
            ChannelResult(name, unit, size, drawn, scores.get(name), reason and f"{name} {reason}.")
        )
    return tuple(results)


def _why_no_verdict(spectrum: Spectrum, baseline: Baseline | None) -> str:
    if not spectrum.usable:
        name, reason = next(iter(spectrum.reasons.items()))
        return f"No channel is usable: {name} {reason}."
    if _is_baseline(spectrum.recording):
        return "It is part of the baseline."
    if baseline is None:
        return f"No usable recording of its channels came before it at {spectrum.recording.baseline_step}."
    return "Its channels are clipped or not in the baseline, and it shows none of the baseline's modes."


def _latent_points(
    changes: list[dict[str, Floats]], baseline: Baseline | None, seed: int
) -> list[tuple[float, float, float] | None]:
    """The changes on their three principal axes, in decibels like the drift."""
    if baseline is None or not any(changes):
        return [None] * len(changes)

    def row(change: dict[str, Floats]) -> Floats:
        parts = [(change.get(name, np.empty(0)), len(shape)) for name, shape in baseline.shapes.items()]
        joined = np.concatenate([np.pad(part, (0, size - len(part))) for part, size in parts])
        return joined / np.sqrt(sum(map(len, change.values())))

    known = [change for change in changes if change]
    sample = np.random.default_rng(seed).permutation(len(known))[:_MAP_RECORDINGS]
    axes = fit_span(np.array([row(known[index]) for index in sorted(sample)]), max_rank=3, centre=False).basis
    axes = np.pad(axes, [(0, 3 - len(axes)), (0, 0)])
    return [tuple((axes @ row(change)).tolist()) if change else None for change in changes]


def _track_modes(
    results: list[RecordingResult], baseline: Baseline | None, steps: list[str]
) -> list[ModeTrack]:
    tracks = []
    for index, mode in enumerate(baseline.modes if baseline else ()):
        seen: dict[str, list[float]] = {step: [] for step in steps}
        for result in results:
            if frequency_hz := result.natural_frequencies_hz[index]:
                seen[result.step].append(frequency_hz)
        medians = {step: float(np.median(values)) for step, values in seen.items() if values}
        tracks.append(
            ModeTrack(
                results[0].series, index + 1, mode.peak.frequency_hz, tuple(medians), tuple(medians.values())
            )
        )
    return tracks
