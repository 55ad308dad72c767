"""Loadstep and two rivals on real structures, each recording judged alone. It needs LOADSTEP_REAL_DATA."""

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from loadstep.analysis.verdicts.decide import confirms
from loadstep.analysis.verdicts.vibration import RecordingDetector

from .figures import Figure
from .vibration_runs import dwell_states, real_steps, rival_alarms, write_run


@dataclass(frozen=True)
class RealCase:
    name: str
    rate_hz: float
    baseline: list[np.ndarray]
    healthy: list[np.ndarray]
    damaged: list[np.ndarray]

    def cut(self, name: str, *index: slice | list[int]) -> "RealCase":
        parts = {
            part: [each[index] for each in getattr(self, part)] for part in ("baseline", "healthy", "damaged")
        }
        return replace(self, name=f"{self.name}, {name}", **parts)


def measure(scratch: Path) -> Iterator[Figure]:
    if not (folder := os.environ.get("LOADSTEP_REAL_DATA")):
        return
    totals: Counter[str] = Counter()
    for number, case in enumerate(_cases(Path(folder))):
        later = case.healthy + case.damaged
        run = write_run(scratch / f"{number}.h5", {"baseline": case.baseline, "later": later}, case.rate_hz)
        detector, count = RecordingDetector(), len(case.baseline)
        detector.weigh(run, run.recordings[:count])
        alarms = {
            "Loadstep": np.array(
                [confirms(detector.weigh(run, [each])[0]) for each in run.recordings[count:]]
            ),
            **rival_alarms(case.baseline, later),
        }
        for tool, flags in alarms.items():
            for kind, part in zip(("healthy", "damaged"), np.split(flags, [len(case.healthy)]), strict=True):
                totals.update({f"{tool}: {kind} recordings that alarm": int(part.sum())})
                if part.size:
                    yield Figure(f"{case.name}: {tool} on {part.size} {kind}", part.sum(), "")
        totals.update({"healthy recordings": len(case.healthy), "damaged recordings": len(case.damaged)})
    yield from (Figure(f"In all, {name}", count, "") for name, count in totals.items())


def _cases(folder: Path) -> Iterator[RealCase]:
    steps = real_steps(folder, "cut-frame")
    frame = RealCase("Cut frame", 200, steps["baseline"], steps["intact"], steps["large cuts"])
    yield frame
    yield RealCase("Cut frame, small cut", 200, steps["baseline"], [], steps["small cut"])
    yield frame.cut("one side", slice(0, None, 2))
    yield frame.cut("top sensor", [10])
    yield frame.cut("10 s", slice(None), slice(2000))

    steps = real_steps(folder, "grandstand")
    yield RealCase("Grandstand, 1 s", 1024, *steps.values())
    sound, loose = (
        [np.hstack(seconds[at : at + 4]) for at in range(0, 28, 4)]
        for seconds in (steps["baseline"] + steps["healthy"], steps["loose"])
    )
    yield RealCase("Grandstand, 4 s", 1024, sound[:3], sound[3:], loose)

    events = [
        samples for recordings in real_steps(folder, "hayward-bridge").values() for samples in recordings
    ]
    bridge = RealCase("Bridge", 100, events[:3], events[3:], [])
    yield bridge
    yield bridge.cut("three sensors", [3, 4, 8])
    yield RealCase("Bridge, last events as baseline", 100, events[4:], events[:4], [])
    yield RealCase(
        "Bridge, one event as baseline",
        100,
        np.array_split(events[4], 3, axis=1),
        events[:4] + events[5:],
        [],
    )

    blows = [recordings[0] for recordings in real_steps(folder, "ring-down").values()]
    yield RealCase("Ring-down", 12800, blows[:3], blows[3:], [])
    states = dwell_states(folder)
    yield RealCase("Cantilever", 5000, states[1][:4], states[1][4:14], states[0][:5] + states[2][:5])
