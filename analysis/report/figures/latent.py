"""The latent spaces, and drift from step to step."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...latent import SeriesMap
from ...study import Study
from ...timeline import Timeline
from .canvas import (
    INK,
    LINE,
    MOST_PANELS,
    MUTED,
    columns_for,
    entitle,
    key,
    label_edges,
    legend,
    legend_in,
    panels,
    series_style,
    styled,
)
from .labels import short
from .scales import MOST_MARKS, AxisScale, StepScale, draw_trend, thinned

_CLOUD_POINTS = 4000
_MEASURED = {"marker": "o", "linestyle": "", "color": MUTED, "markeredgecolor": INK, "markeredgewidth": 0.4}
_SYNTHETIC = {"marker": ".", "linestyle": "", "color": MUTED, "markersize": 2}


def shown_maps(study: Study, fewest_steps: int = 2) -> list[SeriesMap]:
    """In the run's order; of more than fit a page, those that drifted furthest."""
    maps = {series: found for series, found in study.maps.items() if len(found.steps) >= fewest_steps}
    furthest = sorted(maps, key=lambda series: -maps[series].drift.max())[:MOST_PANELS]
    return [found for series, found in maps.items() if series in furthest]


def map_title(found: SeriesMap) -> str:
    return f"Sensor {found.label}"


@styled()
def joint_figure(study: Study) -> Figure | None:
    """All sensors of the `study` in one three-dimensional space: by step, and by sensor."""
    joint, steps = study.joint, StepScale(study.verdicts.steps)
    if joint is None:
        return None
    sensors = list(dict.fromkeys(joint.sensors))
    # A legend of more would fill the figure.
    names = [f"Sensor {short(sensor)}" for sensor in sensors if len(sensors) <= MOST_PANELS]
    figure, (by_step, by_sensor) = panels(
        2,
        2.6,
        left_in=0,
        right_in=steps.label_in + 0.75,
        top_in=0.1 + legend_in(["measured", "synthetic", *names]),
        bottom_in=0.25,
        gap_in=(0.3, 0),
        projection="3d",
    )
    _draw_clouds(by_step, joint.clouds, steps.colours(step for _, step in joint.groups))
    _draw_points(by_step, joint.latent, steps.colours(joint.steps))
    for index, sensor in enumerate(sensors):
        points = joint.latent[np.array(joint.sensors) == sensor]
        by_sensor.plot(
            *points.T, **series_style(index), linestyle="", markersize=3, rasterized=len(points) > 99
        )
    for axes, title in ((by_step, "By step"), (by_sensor, "By sensor")):
        _dress_space(axes, by_step, title)
    steps.colour_bar(figure, gap_in=0.45)
    kinds = [("measured", key(**_MEASURED)), ("synthetic", key(**_SYNTHETIC))]
    legend(figure, [*kinds, *zip(names, by_sensor.lines, strict=False)])
    return figure


@styled()
def trail_figure(study: Study) -> Figure | None:
    """Each sensor's own latent space in the `study`, on its first two axes."""
    maps, steps = shown_maps(study), StepScale(study.verdicts.steps)
    if not maps:
        return None
    height_in = 2.2 if len(maps) < 3 else 1.1 if len(maps) <= 12 else 0.9
    figure, axes = panels(len(maps), height_in, right_in=steps.label_in + 0.5, gap_in=(0.42, 0.45))
    for panel, found in zip(axes, maps, strict=True):
        colours = steps.colours(found.steps)
        _draw_clouds(panel, found.clouds[..., :2], colours)
        if len(found.steps) <= MOST_MARKS:
            panel.plot(*found.step_means(found.latent).T[:2], color=MUTED, linewidth=0.6, zorder=2)
        _draw_points(panel, found.latent[:, :2], colours[found.step_index])
        panel.plot(*found.ellipse(0).T, color=INK, linewidth=0.8, linestyle="--", zorder=4)
        panel.set_aspect("equal", "datalim")
        entitle(panel, map_title(found))
    label_edges(axes, "Latent 1 (%)", "Latent 2 (%)")
    steps.colour_bar(figure)
    ellipse = key(color=INK, linewidth=0.8, linestyle="--")
    legend(
        figure,
        {"measured": key(**_MEASURED), "synthetic": key(**_SYNTHETIC), "undamaged range": ellipse},
    )
    return figure


@styled()
def drift_figure(study: Study, timeline: Timeline | None = None) -> Figure | None:
    """Each sensor's distance from its baseline in the `study`. With a `timeline`, against a rising load."""
    maps, x_scale = shown_maps(study), AxisScale(study.verdicts.steps, timeline)
    if not maps:
        return None
    height_in = 1.6 if len(maps) <= 3 else 0.95
    figure, axes = panels(len(maps), height_in, bottom_in=x_scale.bottom_in, gap_in=(0.2, 0.32))
    columns = columns_for(len(maps))
    highest = max(found.drift.max() for found in maps) or 1
    line = {"color": LINE, "marker": "o", "markersize": 2.5}
    reference = {"color": INK, "linestyle": ":", "linewidth": 0.8}
    entries = {"mean of the step's sweeps": key(**line)}
    for index, (panel, found) in enumerate(zip(axes, maps, strict=True)):
        draw_trend(panel, x_scale.places_of(found.steps), found.step_means(found.drift), **line)
        if found.sound_drift is not None:
            panel.axhline(found.sound_drift, **reference)
            entries["undamaged range"] = key(**reference)
        panel.set_ylim(0, 1.08 * highest)
        entitle(panel, map_title(found))
        panel.grid(axis="y")
        panel.tick_params(labelleft=index % columns == 0)
        x_scale.mark(panel, labelled=index >= len(maps) - columns)
    label_edges(axes, x_scale.label, "Drift (%)")
    legend(figure, entries)
    return figure


def _draw_clouds(axes: Axes, clouds: np.ndarray, colours: np.ndarray) -> None:
    points, colours = clouds.reshape(-1, clouds.shape[2]), np.repeat(colours, clouds.shape[1], axis=0)
    kept = thinned(len(points), _CLOUD_POINTS)
    axes.scatter(*points[kept].T, s=1.5, c=colours[kept], alpha=0.35, linewidths=0, rasterized=True)


def _draw_points(axes: Axes, points: np.ndarray, colours: np.ndarray) -> None:
    is_crowd = len(points) > 300
    size, edge = (3, 0) if is_crowd else (11, 0.3)
    axes.scatter(
        *points.T, s=size, c=colours, edgecolors=INK, linewidths=edge, alpha=1, zorder=3, rasterized=is_crowd
    )


def _dress_space(space: Any, model: Any, title: str) -> None:
    space.set(xlim=model.get_xlim(), ylim=model.get_ylim(), zlim=model.get_zlim())
    space.set_title(title, y=1.0)
    space.tick_params(pad=-2, labelsize=6)
    for number, axis in enumerate((space.xaxis, space.yaxis, space.zaxis), 1):
        axis.set_label_text(f"Latent {number}")
        axis.labelpad = -5
        axis.set_pane_color((0.97, 0.975, 0.98))
