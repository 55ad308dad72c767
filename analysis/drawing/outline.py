"""A specimen that is more than a line, seen from one side: a slab, a column, a beam with two faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...acquisition import Location, Position, Sensor, Specimen
from ...acquisition.geometry import AXES, coordinates

Point = tuple[float, float]
# The lower left and the upper right corner.
Box = tuple[Point, Point]
# Of the longest side: a side of unknown size, and how far apart sensors that hide one another are set.
_UNKNOWN_SIDE, _HIDDEN_GAP = 0.15, 0.09


@dataclass(frozen=True)
class Outline:
    """In metres, rightwards and upwards."""

    body: Box
    # "x", "y" or "z", and empty for a direction that is not to scale.
    axis_names: tuple[str, str]
    # In the order of the timeline's sensors. None for an accelerometer without a position.
    patches: tuple[Point, ...]
    accelerometers: tuple[Point | None, ...]
    supports: tuple[Point, ...]
    load_points: tuple[Point, ...]
    region: Box | None

    @property
    def height_share(self) -> float:
        """Its height over its width."""
        (left, bottom), (right, top) = self.body
        return (top - bottom) / (right - left)


def outline_of(
    specimen: Specimen, patches: Sequence[Sensor], accelerometers: Sequence[Sensor], place: Location | None
) -> Outline | None:
    """None where a line says it all, or a patch has no position."""
    sensors = [*patches, *accelerometers]
    placed_m = [coordinates(s.position_m) for s in sensors if s.position_m is not None]
    fixtures_m = [coordinates(at_m) for at_m in (*specimen.supports_m, *specimen.load_points_m)]
    is_shaped = specimen.faces or fixtures_m or any(len(each) > 1 for each in (specimen.size_m, *placed_m))
    # A plan that is being written has its size before its sensors.
    is_known = placed_m or (specimen.size_m and not sensors)
    if not (is_known and is_shaped) or any(patch.position_m is None for patch in patches):
        return None
    view = _View(specimen, placed_m, fixtures_m)
    points = view.set_apart(
        [
            None if s.position_m is None else view.point(s.position_m, specimen.faces.get(s.name))
            for s in sensors
        ]
    )
    return Outline(
        body=(view.point((), "bottom", "left"), view.point((), "top", "right")),
        axis_names=view.axis_names,
        patches=tuple(point for point in points[: len(patches)] if point),
        accelerometers=tuple(points[len(patches) :]),
        supports=tuple(view.point(at_m, "bottom") for at_m in specimen.supports_m),
        load_points=tuple(view.point(at_m, "top") for at_m in specimen.load_points_m),
        region=place
        and (view.point(place.range_m[0], "bottom", "left"), view.point(place.range_m[1], "top", "right")),
    )


class _View:
    """Shows the two axes along which the sensors spread most."""

    def __init__(
        self, specimen: Specimen, sensors_m: list[tuple[float, ...]], fixtures_m: list[tuple[float, ...]]
    ) -> None:
        points_m = np.array([(*point_m, 0, 0)[:3] for point_m in ((0,), *sensors_m, *fixtures_m)], float)
        self._low_m, self._high_m = specimen.bounds_m(points_m)
        sides_m = self._high_m - self._low_m
        spreads_m = [np.ptp([p[axis] for p in sensors_m if axis < len(p)] or [0]) for axis in range(3)]
        # Plain numbers are seen from the side, where z is the height if the specimen has one.
        is_line = max(map(len, sensors_m or [specimen.size_m])) == 1
        ranked = sorted(range(3), key=lambda axis: (-spreads_m[axis], -sides_m[axis]))
        self._axes = [0, 2 if sides_m[2] else 1] if is_line else sorted(ranked[:2])
        across, up = (AXES[axis] if sides_m[axis] else "" for axis in self._axes)
        self.axis_names = across, up
        self._longest_m = float(sides_m[self._axes].max()) or 1.0
        self._high_m = self._high_m + (sides_m == 0) * _UNKNOWN_SIDE * self._longest_m

    def point(self, position_m: Position, *faces: str | None) -> Point:
        """On an axis that the position leaves out it lies at its face, or else in the middle."""
        known_m, point_m = coordinates(position_m), []
        for axis, (low_face, high_face) in zip(
            self._axes, (("left", "right"), ("bottom", "top")), strict=True
        ):
            share = 0 if low_face in faces else 1 if high_face in faces else 0.5
            guess_m = (1 - share) * self._low_m[axis] + share * self._high_m[axis]
            point_m.append(float(known_m[axis] if axis < len(known_m) else guess_m))
        return point_m[0], point_m[1]

    def set_apart(self, points: Sequence[Point | None]) -> list[Point | None]:
        """Sensors at one point of the view, as on opposite faces, stand side by side round it."""
        apart: list[Point | None] = []
        for index, point in enumerate(points):
            gaps = points[:index].count(point) - (points.count(point) - 1) / 2
            apart.append(point and (point[0] + gaps * _HIDDEN_GAP * self._longest_m, point[1]))
        return apart
