"""A resume goes on from the detectors' saved state, and says exactly what a replay would."""

import shutil

import pytest

from loadstep.acquisition import extend_run, live_folder, open_run
from loadstep.acquisition.storage import follow_run, open_writer, store
from loadstep.analysis import Judge, archive, cache, checkpoint, judge_run
from loadstep.analysis.archive import to_bytes
from loadstep.analysis.cache import cache_folder
from loadstep.analysis.checkpoint import ResumedWeigher
from loadstep.analysis.monitor import RunnerMonitor, WindowMonitor
from loadstep.analysis.verdicts.impedance import SweepDetector
from loadstep.analysis.verdicts.weighing import Weigher
from tests.lab import VIBRATION, Operator


@pytest.fixture
def weighed(monkeypatch):
    """The steps that impedance detectors are given."""
    steps, weigh = [], SweepDetector.weigh

    def noted(self, run, sweeps):
        steps.append(sweeps[0].step)
        return weigh(self, run, sweeps)

    monkeypatch.setattr(SweepDetector, "weigh", noted)
    return steps


def save(run):
    weigher = ResumedWeigher(run)
    weigher.update(run)
    weigher.save(run)


def findings(weigher, run):
    evidence = weigher.update(run)
    current = [evidence[each.sequence] for each in (*run.sweeps, *run.recordings)]
    return to_bytes([current, sorted(weigher.hindsight().items()), sorted(weigher.weather(run).items())])


class Restarted(Operator):
    """Its monitor is killed after each measurement, once it has had time to save."""

    def __init__(self, path):
        super().__init__()
        self.path = path

    def saved(self, step, sensor, repeat):
        monitor = RunnerMonitor(self.path)
        ours = monitor.update()
        theirs = WindowMonitor(self.path).update()
        assert (theirs.sweeps, theirs.finding) == (ours.sweeps, ours.finding)
        monitor.update()
        monitor.close()


@pytest.mark.parametrize("mode", ["full", "quick-first"])
def test_a_kill_after_every_measurement_changes_no_bit(tmp_path, monkeypatch, weighed, mode):
    monkeypatch.setattr(checkpoint, "SAVE_EVERY_S", 0)
    steps = [{"name": f"{load}kN", "load_kn": load} for load in (0, 2, 60, 61)]
    sweep, changes = ({}, VIBRATION) if mode == "full" else ({"points": 801}, {})
    Restarted(tmp_path / "run.h5").run(tmp_path, sweep={"mode": mode, **sweep}, steps=steps, **changes)
    assert weighed == sorted(weighed)
    assert set(weighed) == {step["name"] for step in steps}
    run = open_run(tmp_path / "run.h5")
    weighed.clear()
    resumed = findings(ResumedWeigher(run), run)
    assert not weighed
    assert resumed == findings(Weigher(), run)


def test_a_history_that_has_been_thinned_goes_on_alike(specimen, weighed):
    specimen.baseline(sensors="3")
    save(specimen.sweep("long", "3", repeats=range(28)))
    run = specimen.sweep("later", "3", {"3": 0.3}, repeats=range(2))
    weighed.clear()
    resumed = findings(ResumedWeigher(run), run)
    assert weighed == ["later"]
    assert resumed == findings(Weigher(), run)


def retake(specimen, monkeypatch):
    specimen.sweep("a", "3", {"3": 0.5})


def move_a_patch(specimen, monkeypatch):
    with extend_run(specimen.path, simulated=True) as writer:
        writer.describe_sensor("3", position_m=0.01)


def tear_the_evidence(specimen, monkeypatch):
    (path,) = cache_folder(specimen.path).glob("evidence*")
    path.write_bytes(path.read_bytes()[:-1])


def tear_the_state(specimen, monkeypatch):
    (path,) = cache_folder(specimen.path).glob("[0-9a-f][0-9a-f]*")
    path.write_bytes(path.read_bytes()[:1000])


def upgrade(specimen, monkeypatch):
    monkeypatch.setattr(archive, "code_digest", lambda: bytes(32))


@pytest.mark.parametrize("spoil", [retake, move_a_patch, tear_the_evidence, tear_the_state, upgrade])
def test_a_checkpoint_that_no_longer_holds_is_not_used(specimen, monkeypatch, weighed, spoil):
    specimen.baseline(sensors="3")
    specimen.sweep("a", "3")
    save(specimen.sweep("b", "3"))
    spoil(specimen, monkeypatch)
    run = open_run(specimen.path)
    weighed.clear()
    verdicts = judge_run(run).verdicts
    assert weighed == ["baseline", "a", "b"]
    assert verdicts == Judge().update(run)


def test_a_checkpoint_that_was_deleted_is_made_again(specimen):
    run = specimen.baseline(sensors="3")
    weigher = ResumedWeigher(run)
    weigher.update(run)
    weigher.save(run)
    shutil.rmtree(cache_folder(run.path))
    weigher.update(run := specimen.sweep("a", "3"))
    weigher.save(run)
    assert ResumedWeigher(run).evidence == weigher.evidence


def test_a_cache_that_cannot_be_written_costs_no_verdict(specimen):
    run = specimen.baseline(sensors="3")
    cache_folder(run.path).touch()
    save(run)
    assert judge_run(run).verdicts.status == "baseline"


def test_the_runners_monitor_starts_from_the_writers_records(tmp_path, monkeypatch):
    with open_writer(tmp_path / "run.h5") as writer:
        writer.begin_step("a")
        with monkeypatch.context() as patch:
            patch.delattr(store, "read_part")
            run = follow_run(tmp_path / "run.h5")
        writer.begin_step("b")
        assert [step.name for step in run.steps] == ["a"]
        run.refresh()
        assert (run.fingerprint, run.log) == (writer.run.fingerprint, open_run(run.path).log)


def test_the_last_of_a_disk_is_left_to_the_measurements(specimen, monkeypatch):
    run = specimen.baseline(sensors="3")
    save(run)
    live_folder(run.path).mkdir()
    monkeypatch.setattr(cache, "_RESERVED_BYTES", 2**62)
    monitor = RunnerMonitor(run.path)
    monitor.store()
    assert monitor.update().status == "baseline"
    assert not cache_folder(run.path).exists()
    assert not list(live_folder(run.path).iterdir())
    monitor.close()
