"""Where and when the structure changed, and the textbook indices."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ....acquisition import Run
from ...study import Study
from ...verdicts import SensorVerdict, StepVerdict
from .canvas import (
    CHANGED,
    INK,
    MUTED,
    UNCHANGED,
    key,
    legend,
    legend_in,
    panels,
    series_style,
    styled,
    width_in,
)
from .labels import TITLE_WIDENING, short, text_in
from .latent import map_title, shown_maps
from .scales import MOST_MARKS, VERDICT_MARKS, StepScale, bar_axes, draw_scores, draw_trend, verdict_keys

_STRETCH = {"facecolor": "#f6dcd9", "edgecolor": CHANGED, "hatch": "////", "linewidth": 0}


@styled()
def specimen_figure(run: Run, step: StepVerdict) -> Figure | None:
    """The specimen from the side, with each sensor's change at one step standing over it."""
    positions_m = {sensor.name: sensor.position_m for sensor in run.sensors if sensor.position_m is not None}
    length_m = run.specimen_length_m
    ranks = {rank.sensor: rank for rank in step.ranking if rank.sensor in positions_m}
    if not ranks:
        return None
    figure, (axes,) = panels(1, 1.2, top_in=0.22, bottom_in=0.38)
    ends_m = [
        *positions_m.values(),
        *((0, length_m) if length_m else ()),
        *(step.place.range_m if step.place else ()),
    ]
    start_m, span_m = min(ends_m), (max(ends_m) - min(ends_m)) or 1
    highest = max(0.05, *(_size(rank) for rank in ranks.values()))
    depth = 0.3 * highest
    margin_m = 0 if length_m else 0.05 * span_m
    beam = Rectangle(
        (start_m - margin_m, -depth), span_m + 2 * margin_m, depth, facecolor="#e8ebee", edgecolor=MUTED
    )
    axes.add_patch(beam).set_linewidth(0.6)
    entries = verdict_keys([True, False] + [None] * (len(ranks) < len(positions_m)))
    if step.place:
        low_m, high_m = step.place.range_m
        axes.add_patch(Rectangle((low_m, -depth), high_m - low_m, depth, **_STRETCH, alpha=0.6))
        entries["likely place"] = Patch(**_STRETCH, alpha=0.6)
    tops = {sensor: _size(ranks[sensor]) if sensor in ranks else 0 for sensor in positions_m}
    for sensor, position_m in positions_m.items():
        alarm = ranks[sensor].alarm if sensor in ranks else None
        axes.vlines(position_m, 0, tops[sensor], color=CHANGED if alarm else UNCHANGED)
        axes.plot(position_m, tops[sensor], **VERDICT_MARKS[alarm], markersize=6)
    _name_sensors(axes, positions_m, tops, 1.12 * span_m / width_in(axes))
    axes.set_yticks(
        [tick for tick in axes.yaxis.get_major_locator().tick_values(0, highest) if tick <= 1.25 * highest]
    )
    axes.set(ylim=(-1.25 * depth, 1.55 * highest), xlim=(start_m - 0.06 * span_m, start_m + 1.06 * span_m))
    axes.set(xlabel="Position along the specimen (m)", ylabel="Change (%)")
    axes.locator_params("x", nbins=8)
    legend(figure, entries)
    return figure


def _size(patch: SensorVerdict) -> float:
    return patch.change_percent.value if patch.change_percent else 0.0


def _name_sensors(axes: Axes, positions_m: dict[str, float], tops: dict[str, float], m_per_in: float) -> None:
    """Sensors that stand too close for a name each share a label, the most changed first."""
    room_in = min(TITLE_WIDENING * text_in(positions_m), 0.6) + 0.05
    crowds: dict[str, list[str]] = {}
    for sensor in sorted(positions_m, key=lambda sensor: -tops[sensor]):
        near = (head for head in crowds if abs(positions_m[head] - positions_m[sensor]) < room_in * m_per_in)
        crowds.setdefault(next(near, sensor), []).append(sensor)
    for head, crowd in crowds.items():
        names = [short(name, 0.6 / TITLE_WIDENING) for name in crowd]
        text = "\n".join(names if len(names) <= 2 else [names[0], f"+{len(names) - 1}"])
        point = (positions_m[head], tops[head])
        axes.annotate(
            text,
            point,
            (0, 5),
            textcoords="offset points",
            ha="center",
            va="bottom",
            weight="bold",
            linespacing=1,
        )


@styled()
def change_figure(run: Run, study: Study) -> Figure:
    """Each step's score, over a map of each sensor's change."""
    verdicts, steps = list(study.verdicts.steps.values()), StepScale(study.verdicts.steps)
    sensors = [sensor.name for sensor in run.sensors]
    rows, per_column = {sensor: row for row, sensor in enumerate(sensors)}, math.ceil(len(steps) / MOST_MARKS)
    shape = (len(sensors), math.ceil(len(steps) / per_column))
    changes, alarms = np.full(shape, np.nan), np.full(shape, np.nan)
    for place, step in enumerate(verdicts):
        for rank in step.ranking:
            cell = rows[rank.sensor], place // per_column
            changes[cell], alarms[cell] = (
                np.fmax(changes[cell], _size(rank)),
                np.fmax(alarms[cell], bool(rank.alarm)),
            )

    names = [short(sensor) for sensor in sensors]
    map_in, score_in = float(np.clip(0.16 * len(sensors), 0.5, 6)), 0.7
    left_in = max(0.6, 0.35 + text_in(names))
    figure, (heat,) = panels(
        1, map_in, left_in=left_in, right_in=0.88, top_in=score_in + 0.45, bottom_in=steps.bottom_in
    )
    extent = (-0.5, shape[1] * per_column - 0.5, len(sensors) - 0.5, -0.5)
    highest = max(np.nanmax(changes), 0.1)
    image = heat.imshow(
        changes,
        "Oranges",
        aspect="auto",
        extent=extent,
        norm=PowerNorm(0.5, 0, highest),
        interpolation="none",
    )
    for alarm, chosen in ((True, alarms == 1), (False, alarms == 0), (None, np.isnan(alarms))):
        row, column = np.nonzero(chosen)
        marks = VERDICT_MARKS[alarm] | ({"markeredgecolor": "white", "markeredgewidth": 0.5} if alarm else {})
        size = (5.5 if alarm else 3.5) * min(1, 40 / max(shape))
        heat.plot((column + 0.5) * per_column - 0.5, row, **marks, markersize=size)
    every = math.ceil(len(names) / 50)
    heat.set_yticks(range(0, len(names), every), names[::every], color=INK)
    heat.set_ylabel("Sensor")
    steps.mark(heat)
    figure.colorbar(image, bar_axes(figure, "Change (%)"))

    box, inch = heat.get_position(), 1 / figure.get_figheight()
    scores = figure.add_axes((box.x0, box.y1 + 0.17 * inch, box.width, score_in * inch))
    entries = draw_scores(scores, range(len(steps)), [step.score for step in verdicts])
    steps.mark(scores, labelled=False)
    legend(figure, entries | verdict_keys([None]))
    return figure


@styled()
def index_figure(study: Study) -> Figure | None:
    """RMSD and CCD of each sensor."""
    maps, steps = shown_maps(study), StepScale(study.verdicts.steps)
    if not maps:
        return None
    names = [short(map_title(found), 1.6) for found in maps]
    figure, axes = panels(2, 1.6, top_in=legend_in(names), bottom_in=steps.bottom_in, gap_in=(0.7, 0))
    styles = [series_style(index) | {"markersize": 3, "linewidth": 0.8} for index in range(len(maps))]
    for found, style in zip(maps, styles, strict=True):
        sweeps = [study.verdicts.sweeps[sequence].details for sequence in found.sequences]
        means = found.step_means(np.array([(sweep.rmsd_percent, sweep.ccd) for sweep in sweeps], float))
        for panel, values in zip(axes, means.T, strict=True):
            draw_trend(panel, steps.places(found.steps), values, **style)
    for panel, label in zip(axes, ("RMSD (%)", "CCD"), strict=True):
        panel.set(ylabel=label, ylim=(0, 1.05 * panel.get_ylim()[1]))
        panel.grid(axis="y")
        steps.mark(panel, 9)
    legend(figure, [(name, key(**style)) for name, style in zip(names, styles, strict=True)])
    return figure
