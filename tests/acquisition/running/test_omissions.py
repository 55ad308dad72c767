"""What a run says that it lacks, read from the disk as the analysis would."""

import shutil

import numpy as np
import pytest

from loadstep.acquisition import Omission, Request, events, extend_run, open_run
from loadstep.acquisition.plans import load_plan, stages_of, unjudged_loading
from loadstep.acquisition.running import amend_run
from tests.lab import SMALL_PLAN, VIBRATION, Operator, keys, write_plan

GRID_HZ = np.linspace(1e4, 1e5, 11)


def sweep(writer, sensor, step, repeat=0, value=1.0, **options):
    values = {"resistance_ohm": value + GRID_HZ / 1e5, "reactance_ohm": -GRID_HZ}
    return writer.add_sweep(sensor, step, repeat, GRID_HZ, values, **options)


class Watcher(Operator):
    """Follows the run as it grows, and checks at every turn that a fresh reader would say the same."""

    def __init__(self, folder, *arguments, **options):
        super().__init__(*arguments, **options)
        self.path, self.reader, self.seen = folder / "run.h5", None, []

    def show(self, status):
        self.reader = self.reader or open_run(self.path)
        if self.reader.refresh():
            assert self.reader.omissions == open_run(self.path).omissions
            assert self.reader.activity in ("live", "finished")
            self.seen += self.reader.omissions
        super().show(status)


def test_what_is_pending_is_no_longer_lacking_once_it_is_measured(tmp_path):
    watcher = Watcher(tmp_path)
    steps = [{"name": "baseline"}, {"name": "a", "impedance": False}, {"name": "b", "vibration": False}]
    watcher.run(tmp_path, steps=steps, **VIBRATION)
    assert {Omission("baseline", "2", "pending", True), Omission("a", "A1", "pending")} <= set(watcher.seen)
    assert {(o.step, o.sensor) for o in watcher.seen} & {("a", "1"), ("b", "A1")} == set()
    run = open_run(watcher.path)
    assert (run.omissions, run.activity) == ([], "finished")


def test_retired_sensors_and_skipped_steps_are_named_under_their_present_names(tmp_path):
    steps = [*SMALL_PLAN["steps"], {"name": "70kN", "load_kn": 70}, {"name": "80kN", "load_kn": 80}]
    after = {("20kN", "1", 0): Request("retire", {"sensor": "3"})}
    Watcher(tmp_path, {"Step 60kN": ["skip_step"], "Step 80kN": ["end"]}, after).run(tmp_path, steps=steps)
    amend_run(tmp_path / "run.h5", Request("rename", {"sensor": "3", "name": "right"}))
    assert open_run(tmp_path / "run.h5").omissions == [
        Omission("20kN", "right", "retired"),
        Omission("70kN", "right", "retired"),
        Omission("60kN", None, "step_skipped"),
        Omission("80kN", None, "step_skipped"),
    ]


def test_a_fault_shows_only_until_the_patch_is_measured_well(tmp_path):
    watcher = Watcher(tmp_path)
    watcher.after["20kN", "1", 0] = lambda: watcher.site.bench.inject("open_patch", patch=1)
    watcher.run(tmp_path)
    assert Omission("20kN", "2", "fault") in watcher.seen
    assert open_run(watcher.path).omissions == []


def test_a_new_baseline_and_a_new_sensor_leave_nothing_lacking(tmp_path):
    after = {("20kN", "3", 0): Request("baseline", {"sensor": "2"})}
    Watcher(tmp_path, after=after).run(tmp_path)
    sensors = [*SMALL_PLAN["sensors"], {"name": "4", "channel": 104}]
    Watcher(tmp_path).run(tmp_path, sensors=sensors, steps=[*SMALL_PLAN["steps"], {"name": "last"}])
    run = open_run(tmp_path / "run.h5")
    assert [step.new_baseline for step in run.steps if step.new_baseline] == [("2",), ("4",)]
    assert run.omissions == []


def test_a_step_that_the_specimen_has_left_stays_short(tmp_path):
    Operator(after={("20kN", "1", 0): Request("stop")}).run(tmp_path)
    run = open_run(tmp_path / "run.h5")
    assert (run.activity, {o.cause for o in run.omissions}) == ("stopped", {"pending"})
    Watcher(tmp_path, {"resume": ["changed"]}).run(tmp_path, sweep={"repeats": 2})
    assert run.activity == "finished"
    run.refresh()
    assert [(o.step, o.sensor, o.cause, o.is_partial) for o in run.omissions] == [
        ("20kN", "1", "missing", True),
        ("20kN", "2", "missing", False),
        ("20kN", "3", "missing", False),
    ]


def test_a_crash_and_a_copy_without_parts_are_told_apart(tmp_path):
    def die():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Operator(after={("20kN", "1", 0): die}).run(tmp_path)
    shutil.copy(tmp_path / "run.h5", tmp_path / "copy.h5")
    assert [open_run(tmp_path / name).activity for name in ("run.h5", "copy.h5")] == ["crashed", "copied"]
    assert not (tmp_path / "copy.h5.lock").exists()


def test_without_a_plan_sensors_are_held_against_one_another(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        for step, sensors, renewed in [("0", "ab", ""), ("1", "ac", ""), ("2", "a", "a"), ("3", "b", "")]:
            writer.begin_step(step, new_baseline=list(renewed))
            for sensor in sensors:
                sweep(writer, sensor, step)
            lacking = [(o.step, o.sensor, o.cause) for o in writer.run.omissions]
        assert lacking == [("1", "b", "missing"), ("3", "a", "missing"), ("3", "c", "missing")]
        sweep(writer, "b", "1")
        sweep(writer, "d", "0")
        assert [o.step + o.sensor for o in writer.run.omissions] == ["1d", "3a", "3c", "3d"]


def test_a_damaged_sweep_is_found_without_loading_it_and_then_lacks(tmp_path):
    with extend_run(path := tmp_path / "run.h5") as writer:
        for step in "01":
            writer.begin_step(step)
            sweep(writer, "a", step)
            sweep(writer, "b", step, value=7.0 + int(step))
    data = path.read_bytes()
    path.write_bytes(data.replace(np.float64(8.0 + GRID_HZ[0] / 1e5).tobytes(), bytes(8)))
    run = open_run(path)
    before = run.fingerprint
    assert len({run.digest(each) for each in run.sweeps}) == 3
    assert len({each.grid for each in run.sweeps}) == 1
    run.verify()
    assert (len(run.problems), run.omissions) == (1, [Omission("1", "b", "missing")])
    assert run.fingerprint != before


def test_the_digest_covers_the_lead_correction_and_the_samples(tmp_path):
    with extend_run(tmp_path / "run.h5") as writer:
        writer.begin_step("0")
        sweep(writer, "a", "0")
        run, digests = writer.run, set()
        for value in (1, 2):
            digests.add(run.digest(run.sweeps[0]))
            for name in ("open", "short"):
                sweep(writer, name, "0", value=value, fixture=True)
            with writer.recording("0", 0, ["deck"], ["g"], 512) as record:
                record.add(np.full((1, 8), value))
            digests |= {run.digest(run.sweeps[0]), run.digest(run.recordings[0])}
    assert len(digests) == 5


def test_changes_of_status_are_logged_up_to_the_finish(tmp_path):
    class Judging(Operator):
        def status_changes(self, wait):
            if wait:
                return [(events.StatusChanged("60kN", "changed", "unchanged"), "Changed.")]
            if len(self.saves) == 10 and not self.said.count("told"):
                self.said.append("told")
                return [(events.StatusChanged("20kN", "unchanged", None), "Unchanged.")]
            return []

    Judging().run(tmp_path)
    log = open_run(tmp_path / "run.h5").log
    assert [entry.event.status for entry in log if entry.action == "status"] == ["unchanged", "changed"]
    assert [type(entry.event) for entry in log[-2:]] == [events.StatusChanged, events.Finished]
    assert all(type(entry.event) is not events.Event for entry in log)


def held(name, load_kn):
    return {"name": name, "load_kn": load_kn, "unload": False}


def test_each_held_load_has_a_baseline_of_its_own(tmp_path):
    steps = [{"name": "baseline"}, held("60", 60), held("30", 30), held("60 again", 60)]
    operator = Operator()
    operator.run(tmp_path, steps=steps)
    run = open_run(tmp_path / "run.h5")
    assert {s.step: s.baseline_step for s in run.sweeps} == {
        "baseline": "baseline",
        "60": "60",
        "30": "30",
        "60 again": "60",
    }
    measured = [sum(key[:2] == (step.name, "1") for key in keys(run)) for step in run.steps]
    assert measured == [stage.sweep_repeats for stage in stages_of(run.plan)] == [3, 3, 3, 1]
    assert any("Add an unloaded step at the end" in text for text in operator.said)
    assert unjudged_loading(load_plan(write_plan(tmp_path, steps=[*steps, {"name": "off"}]))) is None


def test_without_planned_loads_the_reached_ones_decide(tmp_path):
    with extend_run(path := tmp_path / "run.h5") as writer:
        for step, load_kn in [("a", 50), ("b", 50.9), ("c", 52), ("d", None)]:
            writer.begin_step(step, reached_load_kn=load_kn, held=True)
            sweep(writer, "1", step)
    assert [each.baseline_step for each in open_run(path).sweeps] == list("aacc")
    amend_run(path, Request("correct", {"step": "c", "reached_load_kn": "50.2"}))
    assert [each.baseline_step for each in open_run(path).sweeps] == list("aaaa")


def test_a_forgotten_step_takes_its_place(tmp_path):
    with extend_run(path := tmp_path / "run.h5") as writer:
        writer.begin_step("loaded")
        sweep(writer, "1", "loaded")
        writer.begin_step("sound", before="loaded")
        sweep(writer, "1", "sound")
    run = open_run(path)
    assert [step.name for step in run.steps] == ["sound", "loaded"]
    assert {each.baseline_step for each in run.sweeps} == {"sound"}
