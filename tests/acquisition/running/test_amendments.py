import shutil
import threading

import pytest

from loadstep.acquisition import InputError, Request, events, open_run
from loadstep.acquisition.running import amend_run
from loadstep.acquisition.storage import open_writer
from loadstep.cli.console_closing import closing_handler
from tests.lab import SMALL_PLAN, Operator, keys

NOTE = Request("note", {"notes": "Trying something"})
SENSORS = SMALL_PLAN["sensors"]


def rename(path, old, new):
    return amend_run(path, Request("rename", {"sensor": old, "name": new}))


@pytest.mark.parametrize("name", ["B  c", "x" * 67])
def test_a_bad_name_is_refused_and_a_run_that_has_one_is_repaired(tmp_path, name):
    sensors = [SENSORS[0] | {"name": "a"}, SENSORS[1] | {"name": "b c"}]
    Operator(after={("20kN", "a", 0): Request("stop")}).run(tmp_path, sensors=sensors)
    with pytest.raises(InputError, match="name"):
        rename(path := tmp_path / "run.h5", "a", name)
    with open_writer(path, simulated=None) as writer:
        writer.log(events.Renamed("a", name), "As the first release allowed.")
    assert amend_run(path, None) == "Every record is intact."
    rename(path, name, "a")
    assert Operator().run(tmp_path, sensors=sensors) == "finished"
    assert open_run(path).omissions == []


@pytest.mark.parametrize("is_absolute", [True, False])
def test_only_the_original_feeds_the_mirror(tmp_path, is_absolute):
    real, scratch, mirror = (tmp_path / name for name in ("real", "scratch", "mirror"))
    real.mkdir()
    folder = str(mirror) if is_absolute else "../mirror"
    Operator(after={("20kN", "1", 0): Request("stop")}).run(real, mirror=folder)
    shutil.copytree(real, scratch)
    before = open_run(mirror / "run.h5").fingerprint
    assert "may be a copy" in amend_run(scratch / "run.h5", NOTE)
    Operator().run(scratch, mirror=folder)
    amend_run(scratch / "run.h5", NOTE)
    assert amend_run(mirror / "run.h5", None) == "Every record is intact."
    assert open_run(mirror / "run.h5").fingerprint == before
    amend_run(real / "run.h5", NOTE)
    assert open_run(mirror / "run.h5").log[-1].action == "note"
    moved = real.rename(tmp_path / "moved")
    Operator().run(moved, mirror=folder)
    assert (mirror / "run.h5").read_bytes() == (moved / "run.h5").read_bytes()


def test_a_new_baseline_follows_its_patch_through_a_swap(tmp_path):
    Operator(after={("20kN", "3", 0): Request("baseline", {"sensor": "1"})}).run(tmp_path)
    before = {sweep.sequence: sweep.baseline_step for sweep in open_run(tmp_path / "run.h5").sweeps}
    amend_run(tmp_path / "run.h5", Request("swap", {"sensor": "1", "other": "2"}))
    run = open_run(tmp_path / "run.h5")
    assert {sweep.sequence: sweep.baseline_step for sweep in run.sweeps} == before
    assert (run.steps[2].new_baseline, run.omissions) == (("2",), [])


def test_skipping_the_short_channel_spares_a_patch_of_that_name(tmp_path, monkeypatch):
    class Skipper(Operator):
        has_skipped = False

        def show(self, status):
            if status.activity.startswith("Measuring the short") and not self.has_skipped:
                self.has_skipped = True
                self.outbox.append(Request("skip"))
            super().show(status)

    monkeypatch.setattr("loadstep.acquisition.running.interaction._POLL_S", 0)
    operator, sensors = Skipper(), [SENSORS[0] | {"name": "short"}]
    operator.run(
        tmp_path, sensors=sensors, switch={"open_channel": 119, "short_channel": 120}, sweep={"points": 1700}
    )
    assert "The short channel was skipped in step baseline." in operator.said
    assert ("baseline", "short", 2) in keys(open_run(tmp_path / "run.h5"))


def test_closing_the_console_interrupts_and_waits_for_the_bench():
    has_ended, told = threading.Event(), []
    handle = closing_handler(lambda: told.append("closing"), has_ended)
    assert not handle(0)
    windows = threading.Thread(target=handle, args=(2,))
    with pytest.raises(KeyboardInterrupt):
        windows.start()
        for _ in range(400):
            has_ended.wait(0.01)
    assert (told, windows.is_alive()) == (["closing"], True)
    has_ended.set()
    windows.join()
