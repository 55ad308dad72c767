"""The specimen from the side: where its sensors stand, what each says, and where the change lies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Location, Sensor, Specimen
from ...acquisition.geometry import along_row_m, coordinates
from ..timeline import Timeline, mark_of
from ..verdicts import Kind
from ..verdicts.vibration import ChannelReading
from ..verdicts.wording import where
from .marks import Mark
from .outline import Outline, Point, outline_of

Stretch = tuple[float, float]
# Sensors on two faces may share a position. They are set this share of the length apart.
_LEAST_GAP = 0.045


@dataclass(frozen=True)
class Spot:
    name: str
    position: float
    mark: Mark
    # NaN where it was not judged.
    change_percent: float
    retired: bool
    # A word such as "dead" or "debonded".
    fault: str | None
    face: str | None = None


@dataclass(frozen=True)
class Sketch:
    """Positions are in metres if `is_to_scale`. Sensors that lack them stand evenly, in their order."""

    span: Stretch
    is_to_scale: bool
    patches: tuple[Spot, ...]
    accelerometers: tuple[Spot, ...]
    # Where each kind of sensor puts the change.
    patch_place: Stretch | None
    vibration_place: Stretch | None
    # Such as "between A1 and A2" or "not placed". Empty unless the vibration has changed.
    vibration_words: str
    # What a reader could mistake, such as "accelerometers not to scale".
    remarks: tuple[str, ...]
    # Where the specimen is more than a line. The fields above then serve the modes' shapes.
    outline: Outline | None = None
    backdrop: NDArray[np.uint8] | None = field(default=None, compare=False)
    # The outline's points of the two accelerometers that the change lies between.
    vibration_ends: tuple[Point, ...] = ()

    @property
    def has_patch_place(self) -> bool:
        return bool(self.outline.region if self.outline else self.patch_place)


def sketch_of(
    specimen: Specimen,
    patches: Sequence[Sensor],
    accelerometers: Sequence[Sensor],
    place: Location | None = None,
) -> Sketch:
    """The specimen and its sensors before any verdict. `place` is where the patches put a change."""
    outline = outline_of(specimen, patches, accelerometers, place)
    patch_row, accelerometer_row = _in_a_row(patches), _in_a_row(accelerometers)
    # Only plain numbers run along the specimen's length.
    is_line = all(not isinstance(s.position_m, tuple) for s in (*patches, *accelerometers))
    length_m = next(iter(specimen.size_m), None) if is_line else None
    span_m = _span_m([accelerometer_row] if outline else [patch_row, accelerometer_row], length_m)
    span = span_m or (0.0, 1.0)
    remarks = [
        f"{noun} not to scale"
        for noun, row in (("patches", patch_row), ("accelerometers", accelerometer_row))
        if span_m and not outline and row and not _are_placed(row)
    ]
    if outline and None in outline.accelerometers:
        remarks.append("accelerometers without a position are not drawn")

    def spots(row: Sequence[Sensor]) -> tuple[Spot, ...]:
        return tuple(
            Spot(s.name, position, Mark.UNMEASURED, np.nan, s.retired, None, specimen.faces.get(s.name))
            for s, position in zip(row, _positions(row, span), strict=True)
        )

    return Sketch(
        span=span,
        is_to_scale=span_m is not None,
        patches=spots(patch_row),
        accelerometers=spots(accelerometer_row),
        patch_place=(coordinates(place.range_m[0])[0], coordinates(place.range_m[1])[0])
        if place and is_line and _are_placed(patch_row)
        else None,
        vibration_place=None,
        vibration_words="",
        remarks=tuple(remarks),
        outline=outline,
    )


def sketch_at(timeline: Timeline, step: int) -> Sketch:
    swept_step, swept = timeline.kind_verdict("impedance", step)
    shaken_step, shaken = timeline.kind_verdict("vibration", step)
    bare = sketch_of(timeline.specimen, timeline.sensors, timeline.accelerometers, swept and swept.place)
    earlier = [
        f"{noun} as at step {timeline.steps[judged_step].name}"
        for noun, judged_step in (("patches", swept_step), ("accelerometers", shaken_step))
        if judged_step != step
    ]
    between = (shaken and shaken.between) or ()
    names = [spot.name for spot in bare.accelerometers]
    points = dict(zip(names, bare.outline.accelerometers if bare.outline else (), strict=False))
    drawn_ends = tuple(point for name in between if (point := points.get(name)))
    ends = [spot.position for spot in bare.accelerometers if spot.name in between]
    return replace(
        bare,
        patches=_judged(bare.patches, timeline, "impedance", swept_step),
        accelerometers=_judged(bare.accelerometers, timeline, "vibration", shaken_step),
        vibration_place=(min(ends), max(ends)) if ends else None,
        vibration_words=where(shaken) if shaken and shaken.status == "changed" else "",
        remarks=(*bare.remarks, *earlier),
        backdrop=timeline.backdrop,
        vibration_ends=drawn_ends if len(drawn_ends) == 2 else (),
    )


def channel_faults(timeline: Timeline, step: int) -> dict[str, ChannelReading]:
    """The accelerometers that were not sound in some recording of this step."""
    faults: dict[str, ChannelReading] = {}
    if timeline.verdicts and step >= 0:
        for recording in timeline.recordings.get(timeline.steps[step].name, ()):
            verdict = timeline.verdicts.recordings.get(recording.sequence)
            for evidence in verdict.all_evidence if verdict else ():
                faults |= {c.name: c for c in evidence.details.channels if c.state != "sound"}
    return faults


def _judged(bare: Sequence[Spot], timeline: Timeline, kind: Kind, step: int) -> tuple[Spot, ...]:
    verdict = timeline.step_verdict(step)
    found = {s.sensor: s for s in verdict.kinds[kind].sensors} if verdict and kind in verdict.kinds else {}
    faults = channel_faults(timeline, step) if kind == "vibration" else {}
    spots = []
    for spot in bare:
        own, reading = found.get(spot.name), faults.get(spot.name)
        mark = mark_of(own, verdict) if own and verdict else Mark.NO_VERDICT if reading else Mark.UNMEASURED
        change = own.change_percent.value if own and own.is_judged and own.change_percent else np.nan
        patch_fault = own.evidence.sensor_fault if own and own.evidence and kind == "impedance" else None
        fault = reading.state if reading else patch_fault
        spots.append(replace(spot, mark=mark, change_percent=float(change), fault=fault))
    return tuple(spots)


def _are_placed(sensors: Sequence[Sensor]) -> bool:
    return bool(sensors) and all(sensor.position_m is not None for sensor in sensors)


def _in_a_row(sensors: Sequence[Sensor]) -> list[Sensor]:
    """With a plain number for a position, or with none if they form no row."""
    along_m = iter(along_row_m([s.position_m for s in sensors if s.position_m is not None]) or ())
    return [s if s.position_m is None else replace(s, position_m=next(along_m, None)) for s in sensors]


def _span_m(rows: Sequence[Sequence[Sensor]], length_m: float | None) -> Stretch | None:
    positions_m = [coordinates(s.position_m or 0.0)[0] for row in rows if _are_placed(row) for s in row]
    if not positions_m:
        return (0.0, length_m) if length_m and not any(rows) else None
    low_m, high_m = min(0.0, *positions_m), max(length_m or 1.1 * max(positions_m), *positions_m)
    return (low_m, high_m) if high_m > low_m else (low_m - 0.5, high_m + 0.5)


def _positions(sensors: Sequence[Sensor], span: Stretch) -> list[float]:
    count, length = len(sensors), span[1] - span[0]
    if not _are_placed(sensors):
        return (span[0] + (np.arange(count) + 0.5) * length / max(count, 1)).tolist()
    positions = np.array([sensor.position_m for sensor in sensors], float)
    order = np.argsort(positions, kind="stable")
    offsets = min(_LEAST_GAP, 1 / count) * length * np.arange(count)
    # Pushed apart to the right and to the left; the mean keeps a crowd centred on its place.
    packed = positions[order] - offsets
    pushed = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    positions[order] = np.clip(pushed, span[0], span[1] - offsets[-1]) + offsets
    return positions.tolist()
