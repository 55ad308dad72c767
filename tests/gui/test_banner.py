"""What is read from the loading frame, also without colour."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PyQt6.QtGui import QColor

from loadstep.acquisition import Status, events
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.analysis.drawing.labels import place_labels
from loadstep.analysis.verdicts import Finding, Headline
from loadstep.gui.theme import THEMES
from loadstep.gui.views.banner import banner_colours

# From a hairline crack to failure.
COURSE = [
    Headline("", trend="stable", change_percent=0.1),
    Headline("", trend="growing", change_percent=0.4),
    Headline("", trend="jumped", change_percent=0.4),
    Headline("", trend="jumped", change_percent=5),
    Headline("", has_failed=True),
]


def luminance(colour):
    channels = np.array(QColor(colour).getRgbF()[:3])
    linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    return linear @ [0.2126, 0.7152, 0.0722]


def contrast(first, second):
    low, high = sorted(luminance(colour) + 0.05 for colour in (first, second))
    return high / low


@pytest.mark.parametrize("theme", THEMES.values(), ids=THEMES)
def test_a_graver_change_is_heavier_in_grey_and_stays_legible(theme):
    looks = [banner_colours(Finding("changed", glance, ""), theme) for glance in COURSE]
    weights = [contrast(look.ground, theme.card) for look in looks]
    assert all(later > 1.2 * earlier for earlier, later in pairwise(weights))
    assert min(contrast(look.ground, ink) for look in looks for ink in (look.text, look.headline)) > 4.5


def test_a_failure_leads_and_a_replay_still_has_the_steps_before(
    tmp_path, save_step, open_window, wait, no_fitting
):
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        save_step(writer, "baseline", 0, repeats=6)
        save_step(writer, "first", 6.5)
        save_step(writer, "second", 14, shift_percent=1)
        writer.log(events.EndedEarly(17.3, (), "second"), "It failed.")
        dashboard = open_window(writer.run.path, read_only=True).dashboard
        wait(lambda: dashboard.headline.headline.text() == "Failed at 17.3 kN")
        assert dashboard.headline.gist.text() == "Last verdict: change jumped at 14 kN"
        dashboard.selection.choose(step=1)
        wait(lambda: dashboard.headline.headline.text() == "No change at 6.5 kN")


def test_a_pause_within_a_step_is_not_called_measuring(tmp_path, save_step, open_window, wait, no_fitting):
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        save_step(writer, "baseline", 0, repeats=6)
        save_step(writer, "6kN", 6, sensors="3")
        LinkHost(writer.run.path).publish(Status("paused", "6kN"))
        banner = open_window(writer.run.path, read_only=True).dashboard.headline
        wait(lambda: banner.headline.text() == "Paused")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.sets(st.tuples(st.integers(1, 3), st.integers(1, 3)), min_size=1), st.integers(10, 100))
def test_names_on_a_slab_hide_nothing(cells, width):
    points, size = 75.0 * np.array(sorted(cells)), np.array([width, 14])
    centres = place_labels(points, [size] * len(points), 12, [(0, 0), (300, 300)])
    assert all((np.abs(a - b) >= size - 1e-9).any() for a, b in combinations(centres, 2))
    assert (np.abs(centres[:, None] - points) >= size / 2 + 12 - 1e-9).any(axis=2).all()
