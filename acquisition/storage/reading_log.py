"""Joins the stored blocks of readings into one log, and thins it for drawing."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..readings import ReadingChannel
from ..records import ReadingLog
from .parts import Header

Floats = NDArray[np.float64]
# A header, and its rows as [time and the header's channels, row].
ReadingBlock = tuple[Header, Floats]


def joined_log(
    blocks: Sequence[ReadingBlock], channels: Sequence[ReadingChannel], most_points: int | None
) -> ReadingLog:
    counts = [rows.shape[1] for _, rows in blocks]
    places = {channel.name: place for place, channel in enumerate(channels)}
    time_s, values = np.empty(sum(counts)), np.full((len(channels), sum(counts)), np.nan)
    start = 0
    for header, rows in blocks:
        span = slice(start, start := start + rows.shape[1])
        time_s[span] = rows[0]
        for name, row in zip(header["channels"], rows[1:], strict=True):
            if name in places:
                values[places[name], span] = row
    block_of_row = np.repeat(np.arange(len(blocks)), counts)
    if (np.diff(time_s) < 0).any():
        order = np.argsort(time_s, kind="stable")
        time_s, values, block_of_row = time_s[order], values[:, order], block_of_row[order]
    if most_points is not None and time_s.size > most_points:
        kept = _thinned(values, [channel.kind in ("load", "deflection") for channel in channels], most_points)
        time_s, values, block_of_row = time_s[kept], values[:, kept], block_of_row[kept]
    steps = np.array([header["step"] or "" for header, _ in blocks], str)
    return ReadingLog(time_s, steps[block_of_row], dict(zip(places, values, strict=True)))


def _thinned(values: Floats, is_loading: Sequence[bool], most_points: int) -> NDArray[np.intp]:
    """The first and last rows, and those of each channel's least and greatest value in each stretch.

    Half of the stretches are of equal length. The others go where the load and deflection move, since the
    minutes of loading in a week's log would otherwise fall within one.
    """
    count = values.shape[1]
    stretches = (most_points - 2) // (2 * len(values))
    if stretches < 1:
        return np.linspace(0, count - 1, most_points).astype(np.intp)
    progress = np.arange(count) / count
    movement = sum((_movement(row) for row in values[np.flatnonzero(is_loading)]), np.zeros(count)).cumsum()
    if movement[-1] > 0:
        progress += movement / movement[-1]
    starts = np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], stretches, endpoint=False)))
    lengths, kept = np.diff(starts, append=count), [np.array([0, count - 1])]
    for row in values:
        for extreme in (np.fmin, np.fmax):
            hits = np.flatnonzero(row == np.repeat(extreme.reduceat(row, starts), lengths))
            first_hits = np.searchsorted(hits, starts)
            kept.append(hits[first_hits[first_hits < hits.size]])
    return np.unique(np.concatenate(kept))


def _movement(row: Floats) -> Floats:
    """How far each value lies from the one before, beyond the noise, as a share of the whole range."""
    known = np.flatnonzero(np.isfinite(row))
    movement = np.zeros(row.size)
    if known.size > 1 and (whole := np.ptp(row[known])) > 0:
        changes = np.abs(np.diff(row[known]))
        # Gaussian noise stays below seven times its median change, in all but two rows of a million.
        movement[known[1:]] = np.where(changes > 7 * np.median(changes), changes / whole, 0)
    return movement
