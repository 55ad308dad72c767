"""The keys of a plan that give positions and the specimen's shape."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import BeforeValidator, Field, TypeAdapter

from ..geometry import AXES, Face, Position, as_position, coordinates
from .keys import AnyCase, Number, Positive, Section, Text

if TYPE_CHECKING:
    from .model import Plan

_COORDINATE = TypeAdapter(Annotated[Number, Field(allow_inf_nan=False)])


def _position(value: Any) -> Position:
    if not isinstance(value, list | tuple):
        return _COORDINATE.validate_python(value)
    if not 1 <= len(value) <= len(AXES):
        raise ValueError("must be a number, [x, y] or [x, y, z]")
    return as_position([_COORDINATE.validate_python(number) for number in value])


PlannedPosition = Annotated[Position, BeforeValidator(_position)]
PlannedFace = Annotated[Face, AnyCase]
_Points = Annotated[tuple[PlannedPosition, ...], Field(max_length=100)]


class PlannedSpecimen(Section):
    size_m: Annotated[tuple[Positive, ...], Field(min_length=1, max_length=len(AXES))] | None = None
    supports_m: _Points = ()
    load_points_m: _Points = ()
    photo: Annotated[Text, Field(min_length=1)] | None = None


def size_of(plan: "Plan") -> tuple[float, ...]:
    length_m = (plan.specimen_length_m,) if plan.specimen_length_m else ()
    return (plan.specimen and plan.specimen.size_m) or length_m


def check_positions(plan: "Plan") -> None:
    is_sized = bool(plan.specimen and plan.specimen.size_m)
    if is_sized and plan.specimen_length_m:
        raise ValueError("specimen.size_m: give either this or specimen_length_m")
    for key, position_m in _positions(plan):
        if not all(0 <= at <= end for at, end in zip(coordinates(position_m), size_of(plan), strict=False)):
            raise ValueError(
                f"{key}: lies outside 0 to {'specimen.size_m' if is_sized else 'specimen_length_m'}"
            )
    for key, sensors in (("sensors", plan.sensors), ("accelerometers", plan.accelerometers)):
        if len({len(coordinates(s.position_m)) for s in sensors if s.position_m is not None}) > 1:
            raise ValueError(f"{key}: give every position_m the same number of coordinates")


def _positions(plan: "Plan") -> Iterator[tuple[str, Position]]:
    if plan.hammer and plan.hammer.position_m is not None:
        yield "hammer.position_m", plan.hammer.position_m
    for key, sensors in (("sensors", plan.sensors), ("accelerometers", plan.accelerometers)):
        for number, sensor in enumerate(sensors, 1):
            if sensor.position_m is not None:
                yield f"{key}[{number}].position_m", sensor.position_m
    for key in ("supports_m", "load_points_m") if plan.specimen else ():
        for number, position_m in enumerate(getattr(plan.specimen, key), 1):
            yield f"specimen.{key}[{number}]", position_m
