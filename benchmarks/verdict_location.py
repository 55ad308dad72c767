"""The demo's test on other specimens: whether the verdicts tell its story, and point at the right place."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from loadstep.sim import PAPER_LOADS_KN, FrpBeam

from .figures import Figure
from .verdict_trials import PATCHES, Judged, loaded_trial, percent, seeds

EVENT_LOADS_KN = {"the first crack": 14, "the start of debonding": 53.4, "the failure": 94}


def story(beam: FrpBeam, judged: Judged) -> dict[str, bool]:
    steps = dict(zip(PAPER_LOADS_KN, judged.verdicts.steps.values(), strict=True))
    is_changed, before_failure = judged.status == "changed", steps[92]
    leader = before_failure.ranking[0].sensor if before_failure.ranking else None
    low_m, high_m = before_failure.place.range_m if before_failure.place else (0, 0)
    return {
        "an alarm before the first crack": bool(steps[6].alarm),
        "an alarm at the first crack": bool(steps[14].alarm),
        "an alarm by the step after it": bool(steps[16].alarm),
        "a sensor that heals": bool((is_changed[:-1] & ~is_changed[1:]).any()),
        **{f"jumped at {event}": steps[kn].trend == "jumped" for event, kn in EVENT_LOADS_KN.items()},
        "growing or jumped at the start of debonding": steps[53.4].trend in ("growing", "jumped"),
        "sensor 4 or a neighbour first before the failure": leader in ("3", "4", "5"),
        "sensor 4 itself": leader == "4",
        "the origin of debonding within the stretch named": low_m <= beam.debond_origin_m <= high_m,
        "a sound patch called faulty before the failure": any(
            sweep.evidence.sensor_fault for sweep in judged.verdicts.sweeps.values() if int(sweep.step) < 16
        ),
    }


def measure(scratch: Path) -> Iterator[Figure]:
    stories, errors_m, damage, status = [], [], [], []
    for beam in map(FrpBeam, seeds(20, block=4)):
        judged = loaded_trial(beam).judge(scratch)
        stories.append(story(beam, judged))
        damage.append([[beam.damage_percent(p, kn) for p in range(PATCHES)] for kn in PAPER_LOADS_KN[1:]])
        status.append(judged.status)
        place = list(judged.verdicts.steps.values())[-2].place
        errors_m.append(abs(place.position_m - beam.debond_origin_m) if place else np.inf)
    for name in stories[0]:
        yield Figure(name, sum(told[name] for told in stories), f"of {len(stories)}")
    yield Figure("median distance from the origin of debonding", float(np.median(errors_m)), "m")
    damage, status = np.array(damage), np.array(status)
    for low, high in ((0.06, 0.12), (0.12, 0.24), (0.12, np.inf)):
        within = status[(damage >= low) & (damage < high)]
        for name in ("changed", "unconfirmed"):
            yield Figure(f"sweeps with damage of {low} to {high} %, {name}", percent(within == name), "%")
    yield Figure("the largest damage in a sweep that is unchanged", damage[status == "unchanged"].max(), "%")
