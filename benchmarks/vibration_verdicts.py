"""False alarms, detection, location and damping on simulated frames and beams, and the cost of a verdict."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from loadstep.analysis import Judge
from loadstep.analysis.verdicts.vibration import RecordingDetector
from loadstep.sim.vibration import ShearFrame, SlenderBeam, Structure, record_g

from .figures import Figure
from .vibration_runs import Steps, rival_alarms, write_run

# No seed from here on was used in choosing a setting.
_FIRST_SEED = 2000
_HEALTHY_DAYS = 4
# Twice the default: within about 16 K of the baseline's day.
_WEATHER_SWING = 0.008
_EXCITATIONS = ("ambient", "ambient", "shaker", "hammer")


def measure(scratch: Path) -> Iterator[Figure]:
    totals: Counter[str] = Counter()
    for kind, count in (("frame", 40), ("beam", 20), ("cantilever", 20), ("bare-tipped cantilever", 20)):
        counts: Counter[str] = Counter()
        damping_errors = []
        for seed in range(_FIRST_SEED, _FIRST_SEED + count):
            outcome, errors = _trial(scratch / f"{kind}-{seed}.h5", kind, seed)
            counts.update(outcome)
            damping_errors += errors
        totals.update(counts)
        for outcome in ("changed", "placed between the right sensors", "placed wrongly"):
            yield Figure(f"Of {count} {kind}s with one element 15 % softer: {outcome}", counts[outcome], "")
        yield Figure(
            f"Median error of a {kind}'s damping", 100 * float(np.median(damping_errors)), "%", "at most 20"
        )
    yield Figure("Of 100 healthy tests: changed", totals["false alarm"], "", "at most 5")
    yield Figure("Of 100 healthy tests: any sign", totals["false sign"], "")
    yield Figure("Of 100 healthy tests: not all judged", totals["blind"], "")
    yield from (Figure(name, totals[name], "") for name in sorted(totals) if name.startswith("Rival"))
    for channel_count, duration_s, rate_hz in ((4, 32, 512), (12, 133, 200), (48, 120, 200), (4, 120, 25600)):
        seconds = _verdict_s(scratch / f"{channel_count}-{rate_hz}.h5", channel_count, duration_s, rate_hz)
        yield Figure(
            f"Verdict on {channel_count} channels of {duration_s} s at {rate_hz} Hz", seconds, "s", "under 1"
        )


def _trial(path: Path, kind: str, seed: int) -> tuple[dict[str, int], list[float]]:
    rng, element = np.random.default_rng([seed, 1]), 1 + seed % 7
    options = {
        "softer_element": element,
        "weather_swing": _WEATHER_SWING,
        "damping_ratio": rng.uniform(0.01, 0.03),
    }
    model: Structure = SlenderBeam(seed, is_cantilever="cantilever" in kind, **options)
    duration_s, rate_hz = 30, 512
    if kind == "cantilever":
        # The sensors move along by one element, so that the last is at the tip.
        model = replace(model, positions_m=np.linspace(0, 10, 10)[2:].tolist(), softer_element=element + 1)
    if kind == "frame":
        model, duration_s, rate_hz = ShearFrame(seed, **options), 120, 64

    def record(day: int, count: int, state: str = "sound") -> list[np.ndarray]:
        modes, level, excitation = model.modes(0, state, day), rng.lognormal(0, 0.5), _EXCITATIONS[seed % 4]
        return [record_g(model, modes, duration_s, rate_hz, rng, excitation, level) for _ in range(count)]

    steps: Steps = {"baseline": record(0, 3)} | {
        f"day {day}": record(day, 1) for day in range(1, _HEALTHY_DAYS + 1)
    }
    steps["softer"] = record(_HEALTHY_DAYS + 1, 1, "softer")
    verdicts = Judge().update(write_run(path, steps, rate_hz))
    path.unlink()
    *healthy, softer = [*verdicts.recordings.values()][3:]
    between, is_changed = softer.evidence.between, softer.status == "changed"
    right = (str(element - 1), str(element))
    rivals = rival_alarms(steps["baseline"], [recordings[0] for recordings in [*steps.values()][1:]])
    outcomes = {
        "false alarm": any(verdict.status == "changed" for verdict in healthy),
        "false sign": any(verdict.status in ("changed", "unconfirmed") for verdict in healthy),
        "blind": any(verdict.status == "partial" for verdict in healthy),
        "changed": is_changed,
        "placed between the right sensors": is_changed and between == right,
        "placed wrongly": is_changed and between not in (right, None),
    }
    for name, alarms in rivals.items():
        outcomes[f"Rival {name}: healthy tests that alarm"] = alarms[:-1].any()
        outcomes[f"Rival {name}: softer ones caught"] = alarms[-1]
    modes = [mode for verdict in healthy for mode in verdict.details.modes if mode]
    errors = [abs(mode.damping_percent / (100 * model.damping_ratio) - 1) for mode in modes]
    return {name: int(holds) for name, holds in outcomes.items()}, errors


def _verdict_s(path: Path, channel_count: int, duration_s: float, rate_hz: float) -> float:
    model = SlenderBeam(positions_m=np.linspace(0.3, 9.6, channel_count).tolist())
    rng = np.random.default_rng(_FIRST_SEED)
    recordings = [
        record_g(model, model.modes(), duration_s, rate_hz, rng).astype(np.float32) for _ in range(4)
    ]
    run = write_run(path, {"baseline": recordings[:3], "later": recordings[3:]}, rate_hz)
    detector = RecordingDetector()
    detector.weigh(run, run.recordings[:3])
    start_s = time.process_time()
    detector.weigh(run, run.recordings[3:])
    return time.process_time() - start_s
