"""Which mode continues which, by shape and frequency. A doubtful match is no match."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from .mode import Flags, Floats, Mode, modal_assurance
from .settings import SETTINGS


class SpectralCheck(Protocol):
    """What the spectra say of a move, since modes can line up by chance where there are many."""

    def bears_out(self, shift: float) -> bool:
        """Whether the peaks line up better after a shift by this log ratio than without it."""
        ...

    def are_new_peaks(self, frequencies_hz: Floats) -> Flags: ...


def follow_modes(
    known: Sequence[Mode], found: Sequence[Mode], spectra: SpectralCheck | None = None
) -> list[Mode | None]:
    """For each `known` mode, the `found` one that continues it, signed alike, or None if it is lost.

    With `spectra`, a large move counts only if they bear it out.
    """
    followed: list[Mode | None] = [None] * len(known)
    if not known or not found:
        return followed
    shifts = np.log(np.divide.outer(_frequencies_hz(found), _frequencies_hz(known)).T)
    mac = _assurance(known, [*known, *found])
    mac_among_known, mac = mac[:, : len(known)], mac[:, len(known) :]
    is_alike = mac >= SETTINGS.same_shape_mac
    common = _common_shift(known, shifts, is_alike, mac_among_known >= SETTINGS.same_shape_mac)
    if spectra and abs(common) > 2 * SETTINGS.near_reach and not spectra.bears_out(common):
        common = 0.0

    # A mode may have moved with the others, or have stayed where it was.
    distance = np.minimum(np.abs(shifts - common), np.abs(shifts) + _tolerance(common) - _tolerance(0))
    unlikeness = np.abs(_looks(known)[:, None] - _looks(found)).sum(axis=2)
    cost = distance + SETTINGS.shape_weight * (1 - mac) + SETTINGS.look_weight * unlikeness
    cost[~is_alike] = np.inf
    errors = np.hypot.outer(_relative_errors(known), _relative_errors(found))
    is_near = distance < _tolerance(common) + 3 * errors
    weaker_db = np.minimum.outer(_prominences_db(known), _prominences_db(found))
    is_far = weaker_db >= np.where(distance < SETTINGS.strong_reach, SETTINGS.strong_db, SETTINGS.clear_db)
    is_far &= (mac >= SETTINGS.stable_mac) & (unlikeness < 2)
    if spectra:
        # A mode that has moved further than its peak is wide must have made a new one.
        widths = np.array([[2 * mode.damping_percent / 100] for mode in known])
        is_far &= spectra.are_new_peaks(_frequencies_hz(found)) | (np.abs(shifts) < widths)
    is_possible = is_alike & (is_near | is_far) & (np.abs(shifts) < SETTINGS.far_reach)
    pairs = [pair for pair in zip(*np.nonzero(is_possible), strict=True) if _is_unrivalled(cost, *pair)]

    # Softening raises no mode. A peak that rises while the rest fall is a neighbour, unless unmistakable.
    do_most_fall = pairs and np.median([shifts[pair] for pair in pairs]) < -SETTINGS.near_reach / 2
    is_mistakable = (unlikeness > 0.5) | (_prominences_db(found) < SETTINGS.clear_db)
    for pair in pairs:
        if not (do_most_fall and shifts[pair] > 2 * errors[pair] and is_mistakable[pair]):
            followed[pair[0]] = _signed_like(known[pair[0]], found[pair[1]])
    return followed


def _is_unrivalled(cost: Floats, row: int, column: int) -> bool:
    rivals = np.r_[np.delete(cost[row], column), np.delete(cost[:, column], row), np.inf]
    return rivals.min() > SETTINGS.match_margin * cost[row, column]


def _looks(modes: Sequence[Mode]) -> Floats:
    """[mode, 2]: height in tens of decibels and width in factors of three, as far as either is repeatable."""
    heights = [min(mode.prominence_db, SETTINGS.clear_db) / 10 for mode in modes]
    # An estimate of damping is as uncertain as that of frequency, so it means nothing below that.
    widths = np.array([mode.damping_percent / 100 for mode in modes]) + _relative_errors(modes)
    return np.column_stack([heights, np.log(widths) / np.log(3)])


def _tolerance(common: float) -> float:
    return SETTINGS.near_reach + SETTINGS.uneven_share * abs(common)


def _common_shift(known: Sequence[Mode], shifts: Floats, is_alike: Flags, look_alike: Flags) -> float:
    """The shift that lines up the most modes, two at least. Each counts by how unlikely that is by chance."""
    logs = np.log(_frequencies_hz(known))
    gaps = np.where(look_alike, np.abs(np.subtract.outer(logs, logs)), np.inf)
    np.fill_diagonal(gaps, 2 * SETTINGS.far_reach)
    spacing = np.maximum(gaps.min(axis=1), SETTINGS.near_reach)
    weights = np.where(_prominences_db(known) >= SETTINGS.strong_db, 1, 0.5)

    def support(common: float) -> float:
        tolerance = _tolerance(common)
        closeness = (is_alike * np.exp(-0.5 * ((shifts - common) / tolerance) ** 2)).max(axis=1)
        if common and (closeness > 0.5).sum() < 2:
            return -np.inf
        # Half of the modes are taken to line up, and the others to lie anywhere.
        return float(weights @ np.log(0.5 + 0.5 * closeness * spacing / (np.sqrt(2 * np.pi) * tolerance)))

    candidates = shifts[is_alike & (np.abs(shifts) < SETTINGS.far_reach)]
    return max([0.0, *np.unique(candidates.round(3)).tolist()], key=support)


def _assurance(known: Sequence[Mode], others: Sequence[Mode]) -> Floats:
    """With the channels evened out, so that a sensitive one does not make all shapes alike."""
    shapes = np.array([mode.shape for mode in known])
    scale = np.sqrt(np.mean(shapes**2, axis=0)) + np.finfo(float).eps
    return modal_assurance(shapes / scale, np.array([mode.shape for mode in others]) / scale)


def _frequencies_hz(modes: Sequence[Mode]) -> Floats:
    return np.array([mode.frequency_hz for mode in modes])


def _relative_errors(modes: Sequence[Mode]) -> Floats:
    return np.array([mode.frequency_error_hz / mode.frequency_hz for mode in modes])


def _prominences_db(modes: Sequence[Mode]) -> Floats:
    return np.array([mode.prominence_db for mode in modes])


def _signed_like(known: Mode, found: Mode) -> Mode:
    return found if np.nansum(known.shape * found.shape) >= 0 else replace(found, shape=-found.shape)
