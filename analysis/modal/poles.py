"""The resonances of one state-space model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .mode import Floats
from .settings import SETTINGS

Complexes = NDArray[np.inexact]


@dataclass(frozen=True)
class StateModel:
    """x(t + 1) = transition x(t) + gain e(t), and y(t) = output x(t) + e(t). The states are uncorrelated."""

    transition: Floats
    # For the mixtures of channels that were modelled, and for every channel.
    output: Floats
    channel_output: Floats
    channel_rms: Floats
    gain: Floats
    # The states' standard deviations: their canonical correlations, of which chance gives up to `by_chance`.
    correlations: Floats
    by_chance: float
    rate_hz: float
    # Of the longest recording.
    duration_s: float


@dataclass(frozen=True)
class Poles:
    frequency_hz: Floats
    damping: Floats
    # [pole, channel]
    shapes: Complexes
    prominence_db: Floats


def complex_assurance(shapes: Complexes) -> Floats:
    """The MAC of every pair of rows."""
    unit = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    return np.abs(unit.conj() @ unit.T) ** 2


def poles_of(model: StateModel) -> Poles:
    """Those that oscillate, decay, and are better predicted than chance would allow."""
    roots, states = np.linalg.eig(model.transition)
    inverse = np.linalg.inv(states)
    # A steady tone's root falls on either side of the unit circle by chance.
    slowest = SETTINGS.least_decay / 2 / (model.rate_hz * model.duration_s)
    is_steady = np.abs(np.abs(roots) - 1) < slowest
    roots[is_steady] *= (1 - slowest) / np.abs(roots[is_steady])
    kept = np.flatnonzero((np.imag(roots) > 0) & (np.abs(roots) < 1))
    if not kept.size:
        return Poles(np.empty(0), np.empty(0), np.empty((0, len(model.channel_rms)), complex), np.empty(0))
    shapes = (model.channel_output @ states[:, kept]).T / model.channel_rms
    groups = _twin_groups(roots[kept], shapes, model.rate_hz * model.duration_s)

    # A group's pole is the ratio of its motion's covariances at lags one and zero. One alone keeps its own.
    leaders = shapes[groups.argmax(axis=1)]
    amplitudes = groups * (leaders.conj() @ shapes.T)
    coordinates = inverse[kept] * model.correlations
    covariances = (amplitudes @ coordinates).conj() @ coordinates.T
    powers = amplitudes * covariances
    merged = powers @ roots[kept] / powers.sum(axis=1)

    predictability = np.linalg.norm(model.correlations[:, None] * states[:, kept], axis=0)
    is_real = (groups & (predictability > model.by_chance)).any(axis=1) & (np.abs(merged) < 1)
    members = np.zeros((is_real.sum(), len(roots)), bool)
    members[:, kept] = groups[is_real]
    continuous = np.log(merged[is_real]) * model.rate_hz
    return Poles(
        frequency_hz=np.abs(continuous) / (2 * np.pi),
        damping=-continuous.real / np.abs(continuous),
        shapes=((groups * covariances) @ shapes)[is_real] * model.channel_rms,
        prominence_db=_prominence_db(
            merged[is_real], members, roots, model.output @ states, inverse @ model.gain
        ),
    )


def _twin_groups(roots: Complexes, shapes: Complexes, sample_count: float) -> NDArray[np.bool_]:
    """[group, pole]. A generous order splits a strong mode into poles of one shape under one peak."""
    angles, half_widths = np.angle(roots), -np.log(np.abs(roots))
    reach = np.minimum(
        1.5 * np.add.outer(half_widths, half_widths), 4 * np.minimum.outer(half_widths, half_widths)
    )
    are_twins = np.abs(np.subtract.outer(angles, angles)) < reach + 2 * np.pi / sample_count
    are_twins &= complex_assurance(shapes) > SETTINGS.stable_mac
    return _connected(are_twins)


def _connected(are_linked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """[group, item], in order of their first items. SciPy's graphs take longer to import than all of this."""
    reached = are_linked | are_linked.T | np.eye(len(are_linked), dtype=bool)
    while ((further := reached @ reached) != reached).any():
        reached = further
    return reached[reached.argmax(axis=1) == np.arange(len(reached))]


def _prominence_db(
    poles: Complexes, members: NDArray[np.bool_], roots: Complexes, outputs: Complexes, inputs: Complexes
) -> Floats:
    """How far the spectrum's determinant falls at each pole's frequency when its `members` are taken out."""
    resolvents = 1 / np.subtract.outer(poles / np.abs(poles), roots)
    with_and_without = np.array([resolvents, resolvents * ~members])
    transfers = np.eye(len(outputs)) + (outputs * with_and_without[:, :, None, :]) @ inputs
    whole, rest = np.linalg.slogdet(transfers).logabsdet
    return 20 / np.log(10) * (whole - rest)
