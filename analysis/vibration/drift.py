"""The vibration's latent drift: each recording's change of spectral shape, on its three principal axes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..autoencoders import Floats, fit_span
from ..verdicts.vibration.peaks import shape_change_db
from .findings import RecordingResult, VibrationStudy

# The axes are learnt from a sample of this many recordings.
_MAP_RECORDINGS = 256


def with_latent_drift(study: VibrationStudy, seed: int = 0) -> VibrationStudy:
    """The `study` with a place for each used recording, in decibels, and the baseline at the origin.

    `seed` picks the recordings that set the axes, where there are many.
    """
    by_series: dict[str, list[RecordingResult]] = {}
    for result in study.recordings:
        if result.drift_db is not None:
            by_series.setdefault(result.series, []).append(result)
    points = {}
    for series, results in by_series.items():
        changes = shape_changes(results)
        sample = np.sort(np.random.default_rng(seed).permutation(len(changes))[:_MAP_RECORDINGS])
        axes = fit_span(changes[sample], max_rank=3, centre=False).basis
        places = np.pad(changes @ axes.T, [(0, 0), (0, 3 - len(axes))])
        points |= {
            (series, r.sequence): tuple(place) for r, place in zip(results, places.tolist(), strict=True)
        }
    placed = (
        replace(result, latent=points.get((result.series, result.sequence))) for result in study.recordings
    )
    return replace(study, recordings=tuple(placed))


def shape_changes(results: Sequence[RecordingResult]) -> Floats:
    """[recording, channel and band] of one series. A row's length is its root mean square change."""
    grid_hz = results[0].frequency_hz
    names = [channel.name for channel in results[0].channels]
    log_densities = np.full((len(results), len(names), len(grid_hz)), np.nan, np.float32)
    for rows, result in zip(log_densities, results, strict=True):
        for channel in result.channels:
            if channel.state == "sound" and channel.density.size and channel.name in names:
                known = result.frequency_hz, np.log(channel.density)
                rows[names.index(channel.name)] = np.interp(grid_hz, *known, left=np.nan, right=np.nan)

    baseline = np.exp(log_densities[[result.is_baseline for result in results]].astype(float))
    is_known = np.isfinite(baseline)
    baseline /= np.nansum(baseline, axis=2, keepdims=True) + np.finfo(float).tiny
    reference = np.nansum(baseline, axis=0) / np.maximum(is_known.sum(axis=0), 1)
    changes = np.zeros(log_densities.shape, np.float32)
    for change, rows in zip(changes, log_densities, strict=True):
        is_shared = np.isfinite(rows) & (reference > 0)
        for channel in np.flatnonzero(is_shared.any(axis=1)):
            bands = is_shared[channel]
            change[channel, bands] = shape_change_db(
                reference[None, channel, bands], np.exp(rows[None, channel, bands])
            )[0]
        change /= np.sqrt(max(is_shared.sum(), 1))
    return changes.reshape(len(results), -1)
