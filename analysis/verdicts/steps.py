"""One verdict for all the sweeps of a step, and where along the specimen the change lies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import log10

import numpy as np

from .results import SensorRank
from .scoring import Reading, Score

_LONE_THRESHOLD = 1.3
_USUAL_SWEEPS = 250


@dataclass
class Tally:
    """One sensor's judged sweeps in one step."""

    last: Reading
    scores: list[Score] = field(default_factory=list)
    since_previous: list[Score] = field(default_factory=list)


def standing_score(scores: Sequence[float]) -> float:
    """One sensor's score in a step. Two alarms in a row stand; a quiet sweep dismisses a lone one."""
    return max([scores[-1], *map(min, pairwise(scores))])


def step_score(scores_by_sensor: Sequence[Sequence[float]], sweeps_so_far: int) -> float:
    """1 is the threshold, which a second sweep or a second sensor makes easier to reach than a lone sweep.

    It rises with the length of the test, as the chances for an accident add up.
    """
    standing = sorted(map(standing_score, scores_by_sensor))
    confirmed = [min(pair) for scores in scores_by_sensor for pair in pairwise(scores)] + standing[-2:-1]
    best = max([standing[-1] / _LONE_THRESHOLD, *confirmed])
    return best / (1 + 0.15 * log10(max(sweeps_so_far / _USUAL_SWEEPS, 1)))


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
