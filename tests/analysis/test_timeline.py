"""What the window and the report both draw."""

import io
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from loadstep.acquisition import Sensor, extend_run, open_run
from loadstep.analysis.drawing.backdrop import small_picture
from loadstep.analysis.drawing.listings import note_sentences, sensor_listing, unjudged_sentences
from loadstep.analysis.drawing.marks import LOOKS, Mark
from loadstep.analysis.drawing.scale import ChangeScale
from loadstep.analysis.drawing.sketch import sketch_at
from loadstep.analysis.examination import Examination
from loadstep.analysis.timeline import Grid, TimelineBuilder
from loadstep.analysis.verdicts import STATUS_LABELS, Estimate, Judge, Limits
from loadstep.analysis.verdicts.weighing import Weigher
from loadstep.sim import FrpBeam

FREQUENCY_HZ = np.linspace(10e3, 40e3, 601)
# Each step's patches, and the shift at patch 4.
STEPS = {"baseline": ("345", 0), "quiet": ("34", 0), "cracked": ("345", 1), "blind": ("35", 1)}


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    """The timelines of a run as it grew, sweep by sweep."""
    path, beam = tmp_path_factory.mktemp("timeline") / "run.h5", FrpBeam(seed=1, temperature_swing_k=0)
    rng, judge, builder, timelines = np.random.default_rng(0), Judge(), TimelineBuilder(), []
    with extend_run(path, simulated=True) as writer:
        for step, (names, shift_percent) in STEPS.items():
            writer.begin_step(step)
            specimen = beam.altered(3, shift_percent=shift_percent, uneven=True, seed=0)
            for name in names:
                writer.describe_sensor(name, beam.positions_m[int(name) - 1])
                for repeat in range(7 if step == "baseline" else 1):
                    ohm = specimen.measure(int(name) - 1, FREQUENCY_HZ, 0, 20, rng)
                    values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                    writer.add_sweep(name, step, repeat, FREQUENCY_HZ, values)
                timelines.append(builder.update(writer.run, judge.update(writer.run), None))
    return open_run(path), timelines


def test_marks_are_the_verdicts(grown):
    assert grown[1][-1].grid.marks.T.tolist() == [
        [Mark.BASELINE] * 3,
        [Mark.UNCHANGED, Mark.UNCHANGED, Mark.NO_VERDICT],
        [Mark.UNCHANGED, Mark.CHANGED, Mark.UNCHANGED],
        [Mark.UNCHANGED, Mark.CARRIED, Mark.UNCHANGED],
    ]


def test_only_unchanged_is_green_and_every_status_has_its_own_mark():
    assert [mark for mark, look in LOOKS.items() if look.tone == "good"] == [Mark.UNCHANGED]
    assert {status: LOOKS[Mark.of(status)].label for status in STATUS_LABELS} == STATUS_LABELS
    assert len({look.glyph for look in LOOKS.values()}) == len(Mark)
    # Where steps share a pixel, one that was not judged is not hidden by those that were.
    assert min(Mark.NO_VERDICT, Mark.PARTIAL) > Mark.UNCHANGED


def test_a_grown_timeline_is_the_same_as_a_fresh_one_and_earlier_ones_stay(grown):
    run, timelines = grown
    fresh = TimelineBuilder().update(run, Judge().update(run), None)
    for field in fields(Grid):
        np.testing.assert_array_equal(
            getattr(timelines[-1].grid, field.name), getattr(fresh.grid, field.name)
        )
    assert timelines[3].grid.marks[:, -1].tolist() == [Mark.UNCHANGED, Mark.NO_VERDICT, Mark.NO_VERDICT]


def test_hindsight_revises_the_change_but_not_the_status(grown):
    run, timelines = grown
    sweep = timelines[-1].sweeps_of("4", 1)[0]
    revised = (
        TimelineBuilder({sweep.sequence: Estimate(7, 6, 8)}).update(run, timelines[-1].verdicts, None).grid
    )
    assert (revised.change_low_percent[1, 1], revised.change_percent[1, 1]) == (6, 7)
    assert timelines[-1].grid.change_percent[1, 1] < 0.1
    assert revised.marks.tolist() == timelines[-1].grid.marks.tolist()


def test_what_was_not_judged_is_named_as_of_each_step(grown):
    timeline = grown[1][-1]
    assert unjudged_sentences(timeline, 2) == ["Not judged at step quiet: sensor 5 (not measured)."]
    assert unjudged_sentences(timeline, 3)[1:] == ["Not judged at step blind: sensor 4 (not measured)."]
    rows = {row[0]: row for row in sensor_listing(timeline, 3).rows}
    assert rows["3"][4] == "baseline (7 sweeps)"
    assert "found at step cracked is carried forward" in rows["4"][5]


def test_a_baseline_sweep_that_was_left_out_is_named(grown):
    run, timelines = grown
    sequence, evidence = timelines[-1].sweeps_of("5", 0)[2].sequence, Weigher().update(run)
    evidence[sequence] = (replace(evidence[sequence][0], flaw="it is noisy"),)
    timeline = TimelineBuilder().update(run, Judge(Examination(evidence, {}, {}, Limits())).update(run), None)
    assert sensor_listing(timeline, 3).rows[2][4] == "baseline (6 of 7 sweeps)"
    assert "The 3rd baseline sweep of sensor 5 at step baseline is left out: it is noisy." in note_sentences(
        timeline, 3
    )


def test_a_failure_leaves_the_earlier_steps_apart_on_the_scale():
    changes = np.array([0.1, 0.3, 0.9, 12, np.nan])
    scale = ChangeScale.spanning(changes)
    assert (np.diff(scale.shares(changes)[:4]) > 0.2).all()
    assert scale.needs_log_axis
    assert not ChangeScale.spanning(changes[:3]).needs_log_axis
    assert ChangeScale.spanning(np.array([0, np.nan])) is None


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from([-0.2, 0, 0.3, 0.301, 1, 2.5]), min_size=1, max_size=30))
def test_sensors_stand_apart_in_their_order_on_the_specimen(grown, positions_m):
    sensors = [Sensor(str(number), position_m) for number, position_m in enumerate(positions_m)]
    sketch = sketch_at(replace(grown[1][-1], sensors=sensors), -1)
    drawn = np.array([spot.position for spot in sketch.patches])[np.argsort(positions_m, kind="stable")]
    assert (np.diff(drawn) > 0.03 * np.ptp(sketch.span)).all()
    assert sketch.span[0] - 1e-9 <= drawn[0] <= drawn[-1] <= sketch.span[1] + 1e-9


def test_a_drawing_with_a_clear_ground_is_shown_on_white():
    drawing, file = Image.new("RGBA", (4, 2), (0, 0, 0, 0)), io.BytesIO()
    drawing.putpixel((0, 0), (0, 0, 0, 255))
    drawing.save(file, "PNG")
    assert small_picture(file.getvalue(), 10)[0, :2].tolist() == [[0, 0, 0], [255, 255, 255]]
