"""The tables and lists that the window and the report both show, as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..timeline import Timeline, mark_of
from ..verdicts import Gap, Kind, SensorVerdict, StepVerdict
from ..verdicts.weighing import Measurement
from ..verdicts.wording import MEASUREMENT_NOUNS, counted, gap_sentences, interval
from .marks import Mark
from .modes import ModeCourse
from .sketch import channel_faults

Cells = tuple[str | Mark, ...]
NO_VALUE = "–"
_MOST_SENTENCES = 40


@dataclass(frozen=True)
class Listing:
    headings: tuple[str, ...]
    rows: list[Cells]
    # The columns that hold numbers.
    numeric: tuple[int, ...] = ()


def number(value: float | None, style: str = "g") -> str:
    return NO_VALUE if value is None else format(value, style).replace("-", "−")


def sensor_listing(timeline: Timeline, until_step: int) -> Listing:
    """Each sensor's verdict, and what it is compared with."""
    rows: list[Cells] = []
    kinds: dict[Kind, list[str]] = {
        "impedance": [sensor.name for sensor in timeline.sensors],
        "vibration": [sensor.name for sensor in timeline.accelerometers],
    }
    for kind, names in kinds.items():
        step, verdict = timeline.kind_verdict(kind, until_step)
        whole = timeline.step_verdict(step)
        if not (verdict and whole):
            continue
        found = {sensor.sensor: sensor for sensor in verdict.sensors}
        faults = channel_faults(timeline, step) if kind == "vibration" else {}
        alike: dict[object, tuple[list[str], Cells]] = {}
        for name in names:
            own, fault = found.get(name), faults.get(name)
            remarks = [
                f"As at step {whole.step}." if step != until_step else None,
                fault and fault.reason,
                *(_remarks(own, whole) if own else ()),
            ]
            cells = (
                mark_of(own, whole) if own else Mark.NO_VERDICT if fault else Mark.UNMEASURED,
                (own and own.trend) or NO_VALUE,
                interval(own.change_percent) if own and own.change_percent else NO_VALUE,
                _baseline_words(timeline, own) if own else NO_VALUE,
                " ".join(filter(None, remarks)),
            )
            # Accelerometers are judged together, and share a row unless something sets one apart.
            alike.setdefault(cells if kind == "vibration" else name, ([], cells))[0].append(name)
        separator = "; " if any("," in name for name in names) else ", "
        rows += [(separator.join(group), *cells) for group, cells in alike.values()]
    return Listing(("Sensor", "Status", "Trend", "Change (95 % interval)", "Compared with", "Remarks"), rows)


def _remarks(sensor: SensorVerdict, step: StepVerdict) -> list[str | None]:
    fault = sensor.evidence.sensor_fault if sensor.evidence else None
    own = [gap for gap in step.gaps if (gap.kind, gap.sensor) == (sensor.kind, sensor.sensor)]
    return [
        sensor.carried_from and f"The change found at step {sensor.carried_from} is carried forward.",
        fault and f"It looks {fault}.",
        *(gap_sentences(own, step.step) if sensor.kind == "impedance" else ()),
    ]


def _baseline_words(timeline: Timeline, sensor: SensorVerdict) -> str:
    if not (sensor.evidence and timeline.verdicts):
        return NO_VALUE
    step, is_patch = sensor.evidence.baseline_step, sensor.kind == "impedance"
    verdicts = timeline.verdicts.sweeps if is_patch else timeline.verdicts.recordings
    measurements: Sequence[Measurement] = (timeline.sweeps if is_patch else timeline.recordings).get(step, ())
    own = [verdicts.get(m.sequence) for m in measurements if sensor.sensor in m.sensors]
    used = sum(bool(verdict and verdict.status == "baseline") for verdict in own)
    share = f"{used} of " if used < len(own) else ""
    return f"{step} ({share}{counted(len(own), MEASUREMENT_NOUNS[sensor.kind])})"


def unjudged_sentences(timeline: Timeline, until_step: int) -> list[str]:
    """All that was not judged, where the finding has room for only the first few."""
    steps = _steps_until(timeline, until_step)
    by_sensor: dict[object, list[Gap]] = {}
    for gap in (gap for step in steps for gap in step.gaps if gap.is_lasting or step is steps[-1]):
        by_sensor.setdefault((gap.cause, gap.kind, gap.reason, gap.sensor), []).append(gap)
    alike: dict[object, list[Gap]] = {}
    for gaps in by_sensor.values():
        key = gaps[0].cause, gaps[0].kind, gaps[0].reason, *(gap.step for gap in gaps)
        alike.setdefault(key, []).extend(gaps)
    return _capped([sentence for gaps in alike.values() for sentence in gap_sentences(gaps)])


def note_sentences(timeline: Timeline, until_step: int) -> list[str]:
    """Such as which baseline sweeps were left out, and why."""
    return _capped([note for step in _steps_until(timeline, until_step) for note in step.notes])


def mode_listing(courses: Sequence[ModeCourse], until_step: int) -> Listing:
    rows: list[Cells] = []
    for course in courses:
        track, index = course.track, course.last_index(until_step)
        hz, error_hz = track.frequency_hz[index], track.frequency_error_hz[index]
        rows.append(
            (
                str(track.number),
                number(track.baseline_hz, "#.4g"),
                "lost" if hz is None else number(hz, "#.4g"),
                number(error_hz, ".2g"),
                NO_VALUE if hz is None else number(course.change_percent[index], "+z.2f"),
                " → ".join(number(track.damping_percent[at], ".2f") for at in (0, index)),
            )
        )
    headings = ("Mode", "Before (Hz)", "After (Hz)", "± (Hz)", "Change (%)", "Damping (%)")
    return Listing(headings, rows, tuple(range(1, len(headings))))


def _steps_until(timeline: Timeline, step: int) -> list[StepVerdict]:
    return list(timeline.verdicts.steps.values())[: step + 1] if timeline.verdicts else []


def _capped(sentences: list[str]) -> list[str]:
    distinct = list(dict.fromkeys(sentences))
    extra = len(distinct) - _MOST_SENTENCES
    return distinct[:_MOST_SENTENCES] + [f"And {extra} more: see `loadstep export`."] * (extra > 0)
