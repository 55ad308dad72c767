"""Loadstep and the rivals on four real patches over 24 days of corrosion. It needs LOADSTEP_REAL_DATA.

The data is Mads Kofod Dahl's (github.com/MKD-software/ML_Dmg_Mehdi_Dataset), thinned to every 20th frequency.
It has no labels: those here are model-labelled from the spectra. Rounds count from 0.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .figures import Figure
from .verdict_rivals import RIVALS, Rival
from .verdict_trials import SweepTrial

FIRST_LATER_ROUND = 5
BASELINES = {"rounds 0 to 4": [0, 1, 2, 3, 4], "cool rounds only": [0, 1, 3, 4]}
# Columns of the data.
PROBE_1, PROBE_2, PROBE_3, PROBE_8 = range(4)
# Probes 3 and 8 have begun to creep by round 9.
WARM_AND_HEALTHY = [(round_, probe) for round_ in (5, 7) for probe in range(4)] + [(9, PROBE_1), (9, PROBE_2)]
DAMAGED = {
    "probe 8 from round 26": [(round_, PROBE_8) for round_ in range(26, 54)],
    "probe 3 from round 26": [(round_, PROBE_3) for round_ in range(26, 54)],
}
# A rival's limit is this many times the largest score of a baseline sweep against the others.
RIVAL_MARGIN = 2


def at(values: np.ndarray, sweeps: list[tuple[int, int]]) -> np.ndarray:
    return np.array([values[round_ - FIRST_LATER_ROUND, probe] for round_, probe in sweeps])


def counts(name: str, alarms: np.ndarray) -> Iterator[Figure]:
    for label, sweeps in {"healthy warm evenings": WARM_AND_HEALTHY, **DAMAGED}.items():
        yield Figure(f"{name}: {label}", at(alarms, sweeps).sum(), f"of {len(sweeps)}")


def without_false_alarms(score: np.ndarray) -> np.ndarray:
    """Each probe's limit is set, with hindsight, at its highest healthy score."""
    healthy = [[sweep for sweep in WARM_AND_HEALTHY if sweep[1] == probe] for probe in range(4)]
    return score > [at(score, sweeps).max() for sweeps in healthy]


def rival_score(rival: Rival, trial: SweepTrial) -> np.ndarray:
    """[round, probe], with 1 at the limit."""
    scores = []
    for baseline, later in zip(
        trial.baseline_ohm.swapaxes(0, 1), trial.later_ohm.swapaxes(0, 1), strict=True
    ):
        held_out = [
            rival(trial.frequency_hz, np.delete(baseline, index, 0), baseline[index : index + 1])
            for index in range(len(baseline))
        ]
        scores.append(rival(trial.frequency_hz, baseline, later) / (RIVAL_MARGIN * np.max(held_out)))
    return np.transpose(scores)


def right_answers(alarms: np.ndarray) -> float:
    return (
        np.mean([at(alarms, sweeps).mean() for sweeps in DAMAGED.values()])
        - at(alarms, WARM_AND_HEALTHY).mean()
    )


def compare(scratch: Path, name: str, trial: SweepTrial) -> Iterator[Figure]:
    judged = trial.judge(scratch)
    yield from counts(f"{name}, Loadstep changed", judged.status == "changed")
    yield from counts(f"{name}, Loadstep unconfirmed", judged.status == "unconfirmed")
    yield from counts(f"{name}, Loadstep's score with hindsight", without_false_alarms(judged.score))
    for rounds in ((25, 26), (39,)):
        trends = at(judged.trend, [(round_, PROBE_8) for round_ in rounds])
        yield Figure(f"{name}: probe 8 jumped in {rounds}", "jumped" in trends, "", "1")
    first = list(judged.verdicts.steps.values())[-1].ranking[0].sensor
    yield Figure(f"{name}: probe 8 ranks first at the end", first == str(PROBE_8 + 1), "", "1")
    scores = {key: rival_score(rival, trial) for key, rival in RIVALS.items()}
    for rival in dict.fromkeys(rival for rival, _ in RIVALS):
        own = [score for key, score in scores.items() if key[0] == rival]
        yield from counts(f"{name}, {rival}", max((score > 1 for score in own), key=right_answers))
        yield from counts(
            f"{name}, {rival} with hindsight", max(map(without_false_alarms, own), key=right_answers)
        )


def measure(scratch: Path) -> Iterator[Figure]:
    if not (folder := os.environ.get("LOADSTEP_REAL_DATA")):
        yield Figure("skipped, because LOADSTEP_REAL_DATA is not set", np.nan, "")
        return
    with np.load(Path(folder) / "impedance" / "corrosion-24-days" / "sweeps.npz") as data:
        frequency_hz, ohm = data["frequency_hz"], data["impedance_ohm"].swapaxes(0, 1).astype(complex)
        times = data["time"].astype("datetime64[s]")
    later_h = (times[FIRST_LATER_ROUND:] - times[0]) / np.timedelta64(1, "h")
    for name, rounds in BASELINES.items():
        yield from compare(
            scratch, name, SweepTrial(frequency_hz, ohm[rounds], ohm[FIRST_LATER_ROUND:], later_h)
        )
