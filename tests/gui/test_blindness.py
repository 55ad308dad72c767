"""The banner is never green while the window cannot know the specimen's present state."""

import threading

import psutil
import pytest
from PyQt6.QtGui import QColor

from loadstep.acquisition import ACTIONS, Prompt, Request, RunnerLink, Status
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.analysis.monitor import WindowMonitor
from tests.lab import SMALL_PLAN, write_plan

pytestmark = pytest.mark.usefixtures("no_fitting")


def is_green(window):
    window.refresh()
    banner = window.dashboard.headline
    image, green = banner.grab().toImage(), QColor(window.dashboard.theme.good)
    is_painted = any(image.pixelColor(x, 30) == green for x in range(110))
    assert is_painted == (banner.property("status") == "unchanged")
    return is_painted


def asking(kind, step="6kN"):
    return Status("prompting", step, prompt=Prompt(kind, "Well?", (ACTIONS["stop"],)))


@pytest.fixture
def sound(tmp_path, save_step, open_window, wait):
    """A green window, and the runner's end of its link."""
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        save_step(writer, "baseline", 0, repeats=6)
        save_step(writer, "6kN", 6)
        host = LinkHost(writer.run.path)
        host.publish(Status("waiting", "6kN"))
        window = open_window(writer.run.path, read_only=True)
        wait(lambda: is_green(window))
        yield window, host


def test_it_says_what_keeps_the_runner_from_knowing(sound, wait):
    window, host = sound
    for status, headline in (
        (Status("measuring", "6kN"), "Measuring"),
        (Status("measuring", "6kN", can_go_on=True), "Quick look: No change at 6 kN"),
        (Status("paused", "6kN"), "Paused"),
        (asking("fault"), "Fault: not measuring"),
        (asking("resume"), "Not measured since the break"),
        (Status("waiting", "a step that the window has not seen"), "Catching up"),
    ):
        host.publish(status)
        wait(lambda headline=headline: window.dashboard.headline.headline.text() == headline)
        assert not is_green(window)
        assert window.dashboard.headline.property("status") == "partial"
    host.publish(asking("load"))
    wait(lambda: is_green(window))
    assert window.dashboard.headline.step.text() == "As of 6kN"


def test_a_window_that_fails_to_read_the_run_says_so_and_ends_its_replay(sound, wait, monkeypatch):
    window, _ = sound
    window.dashboard.selection.choose(step=0)

    def fail(self):
        raise OSError("The share is gone")

    with monkeypatch.context() as patch:
        patch.setattr(WindowMonitor, "update", fail)
        wait(lambda: window.dashboard.headline.headline.text() == "Not following the run")
        assert not is_green(window)
        assert window.dashboard.problem.text() == "The share is gone"
    wait(lambda: is_green(window))


def test_a_disk_that_stops_answering_is_noticed(sound, wait, monkeypatch):
    window, _ = sound
    answers, update = threading.Event(), WindowMonitor.update
    monkeypatch.setattr("loadstep.gui.following.follower._LONGEST_SILENCE_S", 0.3)
    monkeypatch.setattr(WindowMonitor, "update", lambda self: answers.wait(60) and update(self))
    wait(lambda: not is_green(window))
    assert window.dashboard.headline.headline.text() == "Catching up"
    answers.set()
    wait(lambda: is_green(window))


def test_a_real_runner_that_is_paused_under_a_new_load_or_killed(tmp_path, open_window, wait):
    steps = [{"name": f"{kn}kN", "load_kn": kn} for kn in (0, 1, 2, 3)]
    plan = write_plan(
        tmp_path,
        steps=steps,
        sensors=SMALL_PLAN["sensors"][:1],
        sweep={"baseline_repeats": 6},
        simulation={"temperature_swing_k": 0},
    )
    out, window, answered = tmp_path / "run.h5", open_window(), set()
    link, others = RunnerLink(out), set(psutil.Process().children())
    window.start_test(plan, out, simulate=True)

    def is_asking_for(step):
        prompt = window.follower.status and window.follower.status.prompt
        if prompt and step not in prompt.text and prompt.id not in answered:
            answered.add(prompt.id)
            link.answer(prompt, prompt.choices[0].key)
        return prompt and step in prompt.text

    try:
        wait(lambda: is_asking_for("Step 2kN") and is_green(window))
        link.request(Request("pause"))
        wait(lambda: not is_asking_for("Step 3kN") and "2kN" in window.follower.timeline.step_index)
        assert not is_green(window)
        link.request(Request("resume"))
        wait(lambda: is_asking_for("Step 3kN") and is_green(window))
    finally:
        for runner in set(psutil.Process().children()) - others:
            runner.kill()
    wait(lambda: window.follower.status is None)
    assert not is_green(window)
    wait(lambda: "The runner ended unasked" in window.dashboard.frame.finding.text)
    assert not is_green(window)
