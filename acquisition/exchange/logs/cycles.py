"""Finds the load cycles in a log, and the step that each of them loads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...records import Step
from ..files import listed

# Shares of the log's highest load. A smaller rise is noise or seating.
LEAST_RISE, _AT_REST = 0.02, 0.003
# Between two cycles the load falls below this share of the lower peak. A crack's drop is smaller.
_UNLOADED = 0.5
# The cycles of one step agree within this share, and a step's load agrees with its cycles within the other.
_SAME_PEAK, _FITTING_LOAD = 0.02, 0.1
_WAYS_OUT = (
    "Give the log's start with --start, add a column step to it, or import each step's part with --step."
)


@dataclass(frozen=True)
class Cycle:
    peak_kn: float
    # The row after its last, which is where the next begins to rise.
    stop: int


def find_cycles(load_kn: NDArray[np.float64]) -> list[Cycle]:
    """A frame may count compression as negative."""
    from scipy.signal import find_peaks

    rows = np.flatnonzero(np.isfinite(load_kn))
    size_kn = np.abs(load_kn[rows])
    if not (highest_kn := size_kn.max(initial=0)):
        return []
    peaks: list[int] = []
    # The zeros let a log begin or end under load.
    for peak in find_peaks(np.pad(size_kn, 1), prominence=LEAST_RISE * highest_kn)[0] - 1:
        if peaks and size_kn[peaks[-1] : peak].min() > _UNLOADED * size_kn[[peaks[-1], peak]].min():
            peaks[-1] = max(peaks[-1], peak, key=size_kn.__getitem__)
        else:
            peaks.append(peak)
    stops = []
    for peak, following in pairwise(peaks):
        between_kn = size_kn[peak:following]
        is_at_rest = between_kn <= between_kn.min() + _AT_REST * highest_kn
        last = np.flatnonzero(is_at_rest)[-1]
        # Back from where the load has only just begun to rise.
        while last and is_at_rest[last - 1] and between_kn[last - 1] < between_kn[last]:
            last -= 1
        stops.append(int(rows[peak + last]) + 1)
    return [Cycle(float(size_kn[p]), stop) for p, stop in zip(peaks, [*stops, len(load_kn)], strict=True)]


def alike_cycles(cycles: Sequence[Cycle]) -> list[list[Cycle]]:
    groups: list[list[Cycle]] = []
    for cycle in cycles:
        if groups and abs(cycle.peak_kn / groups[-1][0].peak_kn - 1) <= _SAME_PEAK:
            groups[-1].append(cycle)
        else:
            groups.append([cycle])
    return groups


def fits(peak_kn: float, step: Step) -> bool:
    return step.load_kn is None or abs(peak_kn - abs(step.load_kn)) <= _FITTING_LOAD * abs(step.load_kn)


def steps_of_cycles(cycles: Sequence[Cycle], steps: Sequence[Step]) -> list[Step | None]:
    """For each cycle its step. Cycles before the first step's and after the last's may have none."""
    if held := [step.name for step in steps if step.held]:
        raise InputError(
            f"step {held[0]} is held under load, so load cycles do not show its rows. {_WAYS_OUT}"
        )
    loaded = [
        s
        for number, s in enumerate(steps)
        if s.load_kn or (number and s.load_kn is None and not s.new_baseline)
    ]
    found = _one_group_each(cycles, loaded) or _by_nearest_load(cycles, loaded)
    if not found:
        peaks = [f"{len(each)} to {each[0].peak_kn:.3g} kN" for each in alike_cycles(cycles)]
        loads = [
            f"{s.name} ({'no load given' if s.load_kn is None else f'{s.load_kn:g} kN'})" for s in loaded
        ]
        raise InputError(
            f"its load cycles ({listed(peaks, 20) or 'none'}) do not fit the run's loaded steps in one way "
            f"only: {listed(loads, 20) or 'it has none'}. {_WAYS_OUT}"
        )
    return found


def _one_group_each(cycles: Sequence[Cycle], steps: Sequence[Step]) -> list[Step | None]:
    """Every step has the same number of cycles, or else a peak of its own."""
    if not steps or not cycles:
        return []
    count = len(cycles) // len(steps) if len(cycles) % len(steps) == 0 else len(cycles) + 1
    evenly = [cycles[start : start + count] for start in range(0, len(cycles), count)]
    for groups in (evenly, alike_cycles(cycles)):
        if len(groups) == len(steps) and all(
            len(alike_cycles(group)) == 1 and fits(group[0].peak_kn, step)
            for group, step in zip(groups, steps, strict=True)
        ):
            return [step for group, step in zip(groups, steps, strict=True) for _ in group]
    return []


def _by_nearest_load(cycles: Sequence[Cycle], steps: Sequence[Step]) -> list[Step | None]:
    if not steps or any(step.load_kn is None for step in steps):
        return []
    places: list[int | None] = []
    for cycle in cycles:
        misses_kn = np.abs(np.abs([step.load_kn or 0 for step in steps]) - cycle.peak_kn)
        nearest = int(misses_kn.argmin())
        is_fitting = fits(cycle.peak_kn, steps[nearest])
        if is_fitting and np.count_nonzero(misses_kn <= 2 * misses_kn[nearest]) > 1:
            return []
        places.append(nearest if is_fitting else None)
    stretches = [place for place, _ in groupby(places)]
    known = [place for place in stretches if place is not None]
    if not known or known != sorted(known) or None in stretches[1:-1]:
        return []
    return [None if place is None else steps[place] for place in places]
