"""One verdict for all the sweeps of a step, and where along the specimen the change lies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import log10

import numpy as np

from .results import SensorRank
from .scoring import Reading, Score


@dataclass
class Tally:
    """One sensor's judged sweeps in one step."""

    last: Reading
    scores: list[Score] = field(default_factory=list)
    since_previous: list[Score] = field(default_factory=list)


def lone_threshold(sweeps_so_far: int) -> float:
    """The score that one unconfirmed sweep needs for a step alarm. It rises as the chances add up."""
    return 1.3 + 0.2 * log10(max(sweeps_so_far, 150) / 150)


def sensor_score(scores: Sequence[float], sweeps_so_far: int) -> float:
    """Two alarms in a row confirm each other; a quiet sweep dismisses a lone alarm before it."""
    threshold = lone_threshold(sweeps_so_far)
    # Many repeats give many pairs.
    pair_threshold = 1 if len(scores) <= 5 else threshold
    return max([scores[-1] / threshold, *(min(pair) / pair_threshold for pair in pairwise(scores))])


def locate(ranking: Sequence[SensorRank], length_m: float | None) -> tuple[float, tuple[float, float]] | None:
    """The centre of the change round the leading sensor, and the stretch of the sensors that share it."""
    placed = sorted(
        (rank.position_m, rank.change_percent * rank.alarm) for rank in ranking if rank.position_m is not None
    )
    leader = ranking[0]
    if leader.position_m is None or not leader.alarm:
        return None
    positions_m, changes = np.array(placed).T
    # Far sensors feel a change faintly, and would drag the centre to the middle of the specimen.
    weights = np.maximum(changes - 0.5 * leader.change_percent, 0)
    first = last = placed.index((leader.position_m, leader.change_percent))
    while first > 0 and weights[first - 1] > 0:
        first -= 1
    while last < len(placed) - 1 and weights[last + 1] > 0:
        last += 1
    near = slice(first, last + 1)
    centre_m = np.average(positions_m[near], weights=weights[near] + 1e-12)
    ends_m = (min(0.0, positions_m[0]), max(length_m or 0.0, positions_m[-1]))
    edges_m = np.concatenate([ends_m[:1], (positions_m[:-1] + positions_m[1:]) / 2, ends_m[1:]])
    return float(centre_m), (float(edges_m[first]), float(edges_m[last + 1]))
