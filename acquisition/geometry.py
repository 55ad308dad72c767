"""Where things are on a specimen: along a line, in a plane or in space, in metres from one corner."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Position = float | tuple[float, ...]
Face = Literal["top", "bottom", "front", "back", "left", "right"]
AXES = "xyz"
# Points that spread sideways by less than this share of their length are a row, as on a beam's two faces.
_ROW_WIDTH_SHARE = 0.25


@dataclass(frozen=True)
class Specimen:
    """What the plan says of the specimen's shape. Any of it may be empty."""

    size_m: tuple[float, ...] = ()
    supports_m: tuple[Position, ...] = ()
    load_points_m: tuple[Position, ...] = ()
    # The name of the run's photo that is drawn behind the sensors.
    photo: str | None = None
    # By the sensor's name.
    faces: Mapping[str, Face] = field(default_factory=dict)

    def bounds_m(self, points_m: NDArray[np.float64]) -> NDArray[np.float64]:
        """The lowest and highest corner of the box that holds the specimen and [point, axis]."""
        size_m = np.array([*self.size_m, 0, 0, 0][: points_m.shape[1]])
        return np.array([np.minimum(points_m.min(axis=0), 0), np.maximum(points_m.max(axis=0), size_m)])


@dataclass(frozen=True)
class Location:
    """A centre, and the ends of the stretch or the lowest and highest corner of the box that holds it."""

    position_m: Position
    range_m: tuple[Position, Position]

    @property
    def extent_words(self) -> str:
        """Such as "0.32 to 0.64 m" or "x 0.00 to 0.40 m and y 0.40 to 0.80 m"."""
        ends_m = zip(*map(coordinates, self.range_m), strict=True)
        spans = [f"{low_m:.2f} to {high_m:.2f} m" for low_m, high_m in ends_m]
        named = [f"{axis} {span}" for axis, span in zip(AXES, spans, strict=False)]
        return spans[0] if len(spans) == 1 else f"{', '.join(named[:-1])} and {named[-1]}"


def as_position(value: Any) -> Position:
    """From a number, or a list or array of one to three."""
    if not np.ndim(value):
        return value
    numbers = tuple(float(number) for number in value)
    if not (1 <= len(numbers) <= len(AXES) and all(map(math.isfinite, numbers))):
        raise InputError(f"A position is a number, [x, y] or [x, y, z], not {list(numbers)}.")
    return numbers[0] if len(numbers) == 1 else numbers


def coordinates(position_m: Position | Sequence[float]) -> tuple[float, ...]:
    return tuple(position_m) if isinstance(position_m, Sequence) else (position_m,)


def shared_coordinates(positions_m: Sequence[Position]) -> NDArray[np.float64]:
    """[point, axis], on the axes that all of them give."""
    points_m = [coordinates(position_m) for position_m in positions_m]
    axis_count = min(map(len, points_m))
    return np.array([point_m[:axis_count] for point_m in points_m], float)


def along_row_m(positions_m: Sequence[Position]) -> list[float] | None:
    """Each point's place along the row that they form. None if they spread over a plane."""
    if not positions_m:
        return []
    points_m = shared_coordinates(positions_m)
    if points_m.shape[1] == 1:
        return points_m[:, 0].tolist()
    directions = np.linalg.svd(points_m - points_m.mean(axis=0))[2]
    length_m, *widths_m = np.ptp(points_m @ directions.T, axis=0)
    if max(widths_m) > _ROW_WIDTH_SHARE * length_m:
        return None
    forward = directions[0] * np.sign(directions[0][np.abs(directions[0]).argmax()])
    return (points_m @ forward).round(9).tolist()


def position_text(position_m: Position | Sequence[float], style: str = ".2f") -> str:
    """Such as "0.52" or "(0.52, 0.30)"."""
    numbers = [format(number, style) for number in coordinates(position_m)]
    return numbers[0] if len(numbers) == 1 else f"({', '.join(numbers)})"


def position_columns(position_m: Position | Sequence[float] | None, stem: str = "position") -> dict[str, Any]:
    """`position_m`, and `position_y_m` and `position_z_m` where there are such."""
    numbers = (None,) if position_m is None else coordinates(position_m)
    return dict(zip((f"{stem}_m", f"{stem}_y_m", f"{stem}_z_m"), numbers, strict=False))
