"""The window keeps up with a run that is being written."""

import multiprocessing

import pytest

from loadstep.acquisition import Status, events, open_run
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.analysis.verdicts import Judge
from loadstep.analysis.vibration.findings import VibrationStudy
from loadstep.gui.following.refitter import Refitter
from loadstep.gui.views.pages import PAGES
from loadstep.gui.views.spectra import SweepPanel


@pytest.fixture
def writer(tmp_path):
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        yield writer


def test_the_finding_follows_each_sweep(writer, save_step, open_window, wait, no_fitting):
    window = open_window(writer.run.path, read_only=True)
    headline = window.dashboard.headline.headline.text
    wait(lambda: headline() == "Nothing measured yet")
    assert window.dashboard.headline.badge.text() == "SIMULATED"
    save_step(writer, "baseline", 0, repeats=6)
    wait(lambda: headline() == "Baseline")
    save_step(writer, "6kN", 6, sensors="3")
    wait(lambda: headline() == "Partial verdict at 6 kN (1 of 3 judged)")
    save_step(writer, "6kN", 6, sensors="45")
    wait(lambda: headline() == "No change at 6 kN")

    # Choosing the newest step must not hide the next one's alarm.
    window.dashboard.selection.choose(step=1)
    window.refresh()
    save_step(writer, "14kN", 14, shift_percent=1)
    wait(lambda: headline() == "Change jumped at 14 kN")
    assert window.dashboard.headline.gist.text().endswith(" m, near sensor 4")
    assert window.follower.timeline.verdicts == Judge().update(open_run(writer.run.path))
    wait(lambda: window.dashboard.page.findChild(SweepPanel).title.text() == "Sensor 4 at 14kN")

    save_step(writer, "16kN", 16)
    wait(lambda: headline() == "Earlier change is gone at 16 kN")
    assert "first found at step 14kN" in window.dashboard.headline.detail.text()


def test_an_alarm_stands_while_the_next_step_is_under_way(writer, save_step, open_window, wait, no_fitting):
    save_step(writer, "baseline", 0, repeats=6)
    save_step(writer, "6kN", 6, shift_percent=1)
    save_step(writer, "14kN", 14, shift_percent=1, sensors="3")
    LinkHost(writer.run.path).publish(Status("measuring", "14kN", step_done=1, step_total=3))
    banner = open_window(writer.run.path, read_only=True).dashboard.headline
    wait(lambda: banner.headline.text().endswith("(1 of 3 judged)"))
    assert banner.property("status") == "changed"
    assert "near sensor 4" in banner.gist.text()


def test_a_new_step_ends_a_replay(writer, save_step, open_window, wait, no_fitting):
    save_step(writer, "baseline", 0, repeats=6)
    save_step(writer, "6kN", 6)
    window = open_window(writer.run.path, read_only=True)
    wait(lambda: window.dashboard.frame)
    window.dashboard.selection.choose(step=0)
    save_step(writer, "14kN", 14, shift_percent=1)
    wait(lambda: window.dashboard.frame.timeline.last_step == 2 and window.dashboard.frame.step == 2)
    wait(lambda: window.dashboard.headline.headline.text().startswith("Change"))


def test_maps_are_fitted_elsewhere_and_new_sweeps_placed_at_once(
    writer, save_step, open_window, wait, monkeypatch
):
    others = set(multiprocessing.active_children())
    save_step(writer, "baseline", 0, repeats=3, sensors="4")
    save_step(writer, "6kN", 6, shift_percent=0.5, sensors="4")
    window = open_window(writer.run.path, read_only=True)
    follower = window.follower
    wait(lambda: follower.timeline and follower.timeline.trails)
    fitted = follower.timeline.models

    with monkeypatch.context() as patch:
        patch.setattr(type(follower), "_is_refit_due", lambda self, run: False)
        save_step(writer, "14kN", 14, shift_percent=1, sensors="4")
        wait(lambda: len(follower.timeline.trails[0].steps) == 3)
        assert follower.timeline.models is fitted
        drift = follower.timeline.trails[0].drift
        assert drift[0] < drift[1] < drift[2]

    wait(lambda: follower.timeline.models is not fitted)
    assert follower.timeline.trails[0].map.steps == ("baseline", "6kN", "14kN")

    # The maps still hold a step that is taken back.
    window.dashboard.tabs.setCurrentIndex(list(PAGES).index("Indicators"))
    writer.log(events.StepUndone(("14kN",)), "Too early.")
    wait(lambda: window.dashboard.frame.timeline.last_step == 1)
    wait(lambda: [trail.map.steps for trail in follower.timeline.trails] == [("baseline", "6kN")])
    window.close()
    assert set(multiprocessing.active_children()) <= others


def test_a_fitting_process_that_dies_is_reported(tmp_path, wait):
    refitter, others = Refitter(tmp_path / "run.h5"), set(multiprocessing.active_children())
    refitter.start({}, VibrationStudy())
    wait(lambda: set(multiprocessing.active_children()) - others)
    (worker,) = set(multiprocessing.active_children()) - others
    worker.kill()
    wait(lambda: refitter.collect() or not refitter.is_busy)
    assert "could not be fitted" in refitter.problem


def test_a_file_that_is_no_run_is_named_as_such(tmp_path, open_window, wait):
    (tmp_path / "notes.h5").write_text("not HDF5")
    window = open_window(tmp_path / "notes.h5")
    wait(lambda: "is not a Loadstep run" in window.dashboard.problem.text())
