"""Natural frequencies and damping through the test, and mode shapes on the specimen."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from ...drawing.modes import mode_courses, most_moved
from ...drawing.sketch import sketch_at
from ...timeline import Timeline
from .canvas import INK, columns_for, entitle, key, legend, legend_in, panels, series_style, styled
from .labels import short
from .outline import BODY
from .scales import AxisScale, draw_trend
from .specimen import label_positions
from .spectra import LATEST_LINE

# As many as have a colour each.
MOST_MODES = 9
_BEFORE = {"color": INK, "linestyle": "--", "linewidth": 0.8, "marker": "o", "markersize": 2.5}
_AFTER = LATEST_LINE | {"linewidth": 1.2, "marker": "s", "markersize": 2.5}
_PLACE = {"facecolor": "#f6dcd9", "linewidth": 0}


@styled()
def mode_figure(timeline: Timeline, series: str) -> Figure | None:
    """Each mode's frequency and damping in one `series` of the `timeline`. A lost mode breaks its line."""
    courses, x_scale = (
        most_moved(mode_courses(timeline, series), timeline.last_step, MOST_MODES),
        AxisScale(timeline.step_names, timeline),
    )
    if not courses or len(courses[0].steps) < 2:
        return None
    names = [f"{course.track.number}: {course.name}" for course in courses]
    figure, axes = panels(
        2, 1.7, top_in=0.15 + legend_in(names), bottom_in=x_scale.bottom_in, gap_in=(0.7, 0)
    )
    for index, course in enumerate(courses):
        for panel, values in zip(axes, (course.change_percent, course.damping_percent), strict=True):
            draw_trend(panel, x_scale.places[course.steps], values, **series_style(index))
    axes[0].set(title="Natural frequencies", ylabel="Change (%)")
    axes[1].set(title="Damping", ylabel="Of critical (%)", ylim=(0, 1.05 * axes[1].get_ylim()[1]))
    for panel in axes:
        panel.grid(axis="y")
        x_scale.mark(panel)
    legend(figure, list(zip(names, axes[0].lines, strict=True)))
    return figure


@styled()
def shape_figure(timeline: Timeline, series: str) -> Figure | None:
    """Each mode's shape in one `series` of the `timeline`, at the baseline and at the last step."""
    step = timeline.last_step
    courses, sketch = most_moved(mode_courses(timeline, series), step, MOST_MODES), sketch_at(timeline, step)
    if not courses or len(courses[0].track.channels) < 2:
        return None
    figure, axes = panels(len(courses), 0.85, left_in=0.45, gap_in=(0.25, 0.32))
    steps, columns, length = courses[0].track.steps, columns_for(len(courses)), np.ptp(sketch.span)
    entries: dict[str, Artist] = {"baseline": key(**_BEFORE)}
    for index, (panel, course) in enumerate(zip(axes, courses, strict=True)):
        panel.add_patch(Rectangle((sketch.span[0], -0.07), length, 0.14, **BODY))
        across, before, after = course.shapes(sketch, step)
        panel.plot(across[np.isfinite(before)], before[np.isfinite(before)], **_BEFORE, zorder=3)
        if len(steps) > 1:
            panel.plot(across[np.isfinite(after)], after[np.isfinite(after)], **_AFTER)
            entries[f"step {short(steps[-1], 1.5)}"] = key(**_AFTER)
        if sketch.vibration_place:
            panel.axvspan(*sketch.vibration_place, **_PLACE, zorder=0)
            entries[short(f"change {sketch.vibration_words}", 1.8)] = Patch(**_PLACE)
        lost = "" if np.isfinite(after).any() else ", lost"
        entitle(panel, f"Mode {course.track.number}: {course.name}{lost}")
        panel.set(
            ylim=(-1.2, 1.2), yticks=[-1, 0, 1], xlim=np.add(sketch.span, [-0.03 * length, 0.03 * length])
        )
        label_positions(panel, sketch, 4)
        is_lowest = index >= len(courses) - columns
        panel.tick_params(labelleft=index % columns == 0, labelbottom=is_lowest)
        panel.xaxis.label.set_visible(is_lowest)
    legend(figure, entries)
    return figure
