from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis import study_run
from loadstep.analysis.drawing.axes import suited_axis
from loadstep.analysis.report import figures
from loadstep.analysis.timeline import TimelineBuilder, timeline_of
from loadstep.sim import FrpBeam

HOURS = [0, 6, 12, 18, 24, 36]


def save(path, loads_kn, hours):
    beam, rng, frequency_hz = FrpBeam(seed=1), np.random.default_rng(0), np.linspace(10e3, 40e3, 201)
    with extend_run(path) as writer:
        for index, (load_kn, hour) in enumerate(zip(loads_kn, hours, strict=True)):
            writer.begin_step(f"s{index}", planned_load_kn=load_kn)
            time = None if hour is None else datetime(2026, 5, 1, tzinfo=UTC) + timedelta(hours=hour)
            for repeat in range(1 if index else 6):
                values = {"resistance_ohm": beam.measure(3, frequency_hz, 0, 20, rng).real}
                writer.add_sweep(
                    "4", f"s{index}", repeat, frequency_hz, values, time_utc=time and time.isoformat()
                )
    return open_run(path)


@pytest.mark.parametrize(
    ("loads_kn", "hours", "label"),
    [
        ([0, 1, 2, 3, 4, 5], HOURS, "Planned load (kN)"),
        ([0, 1, 2, 1, 4, 5], HOURS, "Step"),
        ([None] * 6, HOURS, "Time (h)"),
        ([None] * 6, [0, 1, 20, 22, 70, 75], "Step"),
        ([None] * 6, [None] * 6, "Step"),
        ([], [], "Step"),
    ],
)
def test_the_axis_suits_the_test(tmp_path, loads_kn, hours, label):
    timeline = TimelineBuilder().update(save(tmp_path / "run.h5", loads_kn, hours), None, None)
    assert suited_axis(timeline.axes).label == label


def test_timed_steps_are_drawn_at_their_hours_and_overlaid(tmp_path):
    run = save(tmp_path / "run.h5", [None] * 6, HOURS)
    study = study_run(run)
    timeline = timeline_of(run, study)
    hours, rmsd_percent = figures.index_figure(study, timeline).axes[0].lines[0].get_data()
    assert hours == pytest.approx(HOURS)
    assert rmsd_percent[1:] == pytest.approx(timeline.rmsd_percent[0, 1:])
    lines = figures.overlay_figure(study, timeline).axes[0].lines
    assert len(lines) == 6
    assert lines[-1].get_ydata() == pytest.approx(run.spectra(run.sweeps[-1:]).values[0])
