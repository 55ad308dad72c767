"""The runner's process judges, the log records it, and a window only follows."""

import collections
import threading
from dataclasses import replace

import pytest

from loadstep.acquisition import Run, events, live_folder, open_run
from loadstep.acquisition.running import run_plan
from loadstep.analysis import Judge, judge_run
from loadstep.analysis.archive import to_bytes
from loadstep.analysis.monitor import RunnerMonitor, WindowMonitor
from loadstep.analysis.relay import RelayReader, RelayWriter
from loadstep.analysis.verdicts import weighing
from loadstep.cli.commentary import Commentary
from loadstep.cli.terminal import Terminal
from loadstep.experiments.laboratory import SimulatedSite
from tests.lab import VIBRATION, Operator, write_plan

PLAN = {
    "sweep": {"points": 1601, "baseline_repeats": 5},
    "simulation": {"temperature_swing_k": 0},
    "steps": [{"name": f"{load}kN", "load_kn": load} for load in (0, 2, 4, 60, 61)],
}


@pytest.fixture
def weighers(monkeypatch):
    """Counts the calls of each set of detectors."""
    calls, update = collections.Counter(), weighing.Weigher.update

    def counted(self, run: Run):
        calls[self] += 1
        return update(self, run)

    monkeypatch.setattr(weighing.Weigher, "update", counted)
    return calls


class Watched(Operator):
    """Keeps a runner's monitor and a window's up to date at every turn."""

    def __init__(self, path, **script):
        super().__init__(**script)
        self.path, self.runner, self.window, self.seen = path, None, None, []

    def show(self, status):
        self.runner = self.runner or RunnerMonitor(self.path)
        self.window = self.window or WindowMonitor(self.path)
        ours, theirs = self.runner.update(), self.window.update()
        assert (theirs.status, theirs.finding) == (ours.status, ours.finding)
        if (sweeps := self.window.run.sweeps) and not sweeps[-1].is_baseline:
            known = self.runner._source.weigher.weather_of(sweeps[-1].series)
            assert to_bytes(self.window.weather_of(sweeps[-1].series)) == to_bytes(known)
        if sweeps and not any(step.is_under_way for step in ours.steps.values()):
            known = self.runner._source.weigher.weather(self.runner.run)
            assert all(
                to_bytes(model) == to_bytes(known[key]) for key, model in self.window.weather().items()
            )
        self.seen.append((status, theirs))
        super().show(status)

    def status_changes(self, wait):
        if wait:
            self.runner.store()
        return []


def test_a_live_measurement_is_judged_by_one_set_of_detectors(tmp_path, weighers):
    operator = Watched(tmp_path / "run.h5")
    operator.run(tmp_path, **PLAN, **VIBRATION)
    for _ in range(2):
        shown = operator.window.update()
    analyzed = judge_run(open_run(tmp_path / "run.h5")).verdicts
    assert len(weighers) == 1
    replayed = Judge().update(open_run(tmp_path / "run.h5"))
    assert shown.finding == analyzed.finding == replayed.finding
    assert shown.sweeps == analyzed.sweeps == replayed.sweeps


def test_a_window_is_not_green_during_a_lead_fault_or_a_step(tmp_path):
    operator = Watched(tmp_path / "run.h5")
    operator.after["2kN", "3", 0] = lambda: operator.site.bench.inject("open_patch", patch=1)
    operator.run(tmp_path, **PLAN | {"steps": PLAN["steps"][:3]})
    (at_fault, *_) = [
        shown for status, shown in operator.seen if status.prompt and status.prompt.kind == "fault"
    ]
    assert at_fault.status == "partial"
    assert "sensor 2 (a fault is waiting)" in at_fault.finding
    measuring = {shown.status for status, shown in operator.seen if status.sensor and not status.prompt}
    assert "partial" in measuring
    assert "unchanged" not in measuring
    assert operator.window.update().status == "unchanged"


def test_a_window_leaves_green_as_soon_as_its_runner_dies(tmp_path, weighers):
    def die():
        raise SystemExit

    operator = Watched(tmp_path / "run.h5", answers={"60kN": [die]})
    with pytest.raises(SystemExit):
        operator.run(tmp_path, **PLAN)
    assert operator.seen[-1][1].status == "unchanged"
    shown = operator.window.update()
    assert (shown.status, len(weighers)) == ("partial", 1)
    assert "The runner ended unasked" in shown.finding
    assert operator.window.update().finding == shown.finding


def run_at_a_terminal(folder, step_count):
    terminal = Terminal(has_window=False, lines=[])
    terminal.commentary = Commentary(folder / "run.h5", terminal.say)
    plan = write_plan(folder, **PLAN | {"steps": PLAN["steps"][:step_count]})
    with terminal.attending():
        run_plan(plan, folder / "run.h5", terminal, SimulatedSite(), assume_yes=True)


def test_each_turn_of_the_status_is_logged_once(tmp_path, capfd):
    for count in (3, 5):
        run_at_a_terminal(tmp_path, count)
    log = open_run(tmp_path / "run.h5").log
    turns = [entry for entry in log if isinstance(entry.event, events.StatusChanged)]
    assert [(turn.event.step, turn.event.previous, turn.event.status) for turn in turns] == [
        ("0kN", None, "baseline"),
        ("2kN", "baseline", "unchanged"),
        ("60kN", "unchanged", "changed"),
    ]
    assert turns[-1].text.startswith("Status at step 60kN: Changed. A change was first found at step 60kN")
    said = capfd.readouterr().out
    assert (
        said.index("Status: Unchanged.") < said.index("Step 60kN: Changed.") < said.index("Status: Changed.")
    )


def test_a_resumed_run_says_where_the_test_stands_before_it_goes_on(tmp_path, capfd, monkeypatch):
    monkeypatch.setattr("loadstep.cli.commentary._LONGEST_RECAP_S", 60)
    for count in (4, 5):
        run_at_a_terminal(tmp_path, count)
        said = capfd.readouterr().out
        assert ("So far:" in said) == (count == 5)
    assert said.index("So far: Changed. A change was first found at step 60kN") < said.index("Connected")


def test_a_slow_recap_does_not_hold_up_the_measuring(tmp_path, monkeypatch):
    monkeypatch.setattr("loadstep.cli.commentary._LONGEST_RECAP_S", 0.01)
    may_judge, said = threading.Event(), []
    monkeypatch.setattr(Commentary, "_tell_finding", lambda _, heading: said.append(may_judge.wait(30)))
    commentary = Commentary(tmp_path / "run.h5", said.append, is_live=False)
    commentary.recap()
    assert not said
    may_judge.set()
    commentary.finish(with_finding=False)


def test_the_relay_keeps_one_weather_a_patch_and_a_slow_window_gets_it(specimen):
    run, weigher = specimen.baseline(sensors="3"), weighing.Weigher()
    evidence, series = weigher.update(run), run.sweeps[0].series
    (folder := live_folder(run.path)).mkdir()
    writer, reader = RelayWriter(run.path), RelayReader(run.path)
    assert reader.receive() == {}
    for scale in (1.0, 2.0, 3.0):
        writer.send(evidence, {series: replace(weigher.weather_of(series), scale=scale)})
    assert len(list(folder.glob("*.weather"))) == 1
    assert reader.weather(series).scale == 3
    assert reader.receive() == evidence
    writer.close()
    assert not any(folder.iterdir())
