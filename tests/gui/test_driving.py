"""The window and a real runner, in its own process, on the simulated bench."""

import subprocess
import sys
import time

import h5py
import psutil
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QDialog, QMessageBox

from loadstep.acquisition import Request, RunnerLink, open_run
from tests.gui.setting_up import LOADS_KN, PATCHES_M, saving_as, start_beam_test

PLAN = """
title = "Two patches"
[analyzer]
model = "4294A"
resource = "GPIB0::17::INSTR"
[switch]
model = "34970A"
resource = "GPIB0::9::INSTR"
[sweep]
start_hz = 10000
stop_hz = 40000
points = 201
baseline_repeats = 2
[[sensors]]
name = "1"
channel = 101
position_m = 0.3
[[sensors]]
name = "2"
channel = 102
position_m = 0.6
[[steps]]
name = "baseline"
[[steps]]
name = "6kN"
load_kn = 6
[[steps]]
name = "14kN"
load_kn = 14
"""
pytestmark = pytest.mark.usefixtures("no_fitting")


@pytest.fixture
def plan(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(PLAN)
    yield path
    # A test that failed must not leave its runner waiting for ever.
    link = RunnerLink(path.with_suffix(".h5"))
    if link.is_live():
        link.request(Request("stop"))


@pytest.fixture(autouse=True)
def quick_arming(monkeypatch):
    monkeypatch.setattr("loadstep.gui.control.prompt.ARMING_MS", 0)


@pytest.fixture
def prompt(wait):
    def wait_for(window, kind):
        def is_ready():
            card = window.console.card
            return card and card.prompt.kind == kind and all(b.isEnabled() for b in card.buttons.values())

        wait(is_ready)
        return window.console.card

    return wait_for


@pytest.fixture
def answer(qtbot, wait, prompt):
    def press(window, kind, key):
        card = prompt(window, kind)
        qtbot.mouseClick(card.buttons[key], Qt.MouseButton.LeftButton)
        wait(lambda: window.console.card is not card)

    return press


def shown(window, kind):
    return next(dialog for dialog in window.findChildren(kind) if dialog.isVisible())


def measured(run):
    return sorted((sweep.step, sweep.sensor, sweep.repeat) for sweep in run.sweeps)


EVERY_SWEEP = sorted(
    (step, sensor, repeat)
    for step, repeats in (("baseline", 2), ("6kN", 1), ("14kN", 1))
    for sensor in "12"
    for repeat in range(repeats)
)


def test_a_whole_test_is_driven_from_the_window(qtbot, open_window, wait, prompt, answer, plan):
    out, window = plan.with_suffix(".h5"), open_window(plan)
    assert not window.setup.start.isEnabled(), "real or simulated must be chosen"
    window.setup.simulated.click()
    window.setup.start.click()
    answer(window, "start", "measure")
    answer(window, "baseline", "good")

    card = prompt(window, "load")
    qtbot.keyClicks(card.form.inputs["reached_load_kn"], "6,2")
    qtbot.keyClicks(card.form.inputs["notes"], "<i>hairline</i> crack")
    window.console.pause.click()
    wait(lambda: window.console.pause.text() == "Resume")
    answer(window, "load", "measure")
    wait(lambda: window.console.state.text() == "Paused")
    assert len(open_run(out).sweeps) == 4
    assert window.console.bar.value() == 0
    assert window.console.caution.text() == "Do not change the load: step 6kN is not measured yet."
    window.console.pause.click()
    prompt(window, "load")

    first_take = open_run(out).sweeps[-1]
    window.console.acts.by_key["retake"].trigger()
    dialog = shown(window, QDialog)
    qtbot.keyClicks(dialog.form.inputs["sensor"], "2")
    dialog.go.click()
    answer(window, "resume", "same")
    wait(lambda: window.follower.timeline.newest.sequence > first_take.sequence)

    assert not window.close()
    box = shown(window, QMessageBox)
    assert "The test goes on" in box.text()
    press(box, "Close the window")
    wait(lambda: not window.isVisible())
    assert RunnerLink(out).is_live()

    window = open_window()
    assert window.follower.path == out.resolve(), "a new window finds the live run"
    prompt(window, "load")
    window.console.stop.click()
    wait(window.console.resume.isVisible)
    window.console.resume.click()
    assert window.setup.start.text() == "Resume the simulated test"
    window.setup.start.click()
    answer(window, "resume", "same")
    answer(window, "load", "measure")
    answer(window, "finish", "finish")
    wait(lambda: window.console.state.text() == "Finished")

    run = open_run(out)
    assert (run.state, run.simulated, measured(run)) == ("finished", True, EVERY_SWEEP)
    assert [step.reached_load_kn for step in run.steps] == [None, 6.2, None]
    assert run.steps[1].notes == "<i>hairline</i> crack"
    assert first_take not in run.sweeps
    assert {"paused", "retake", "stopped", "resumed"} <= {entry.action for entry in run.log}


@pytest.fixture
def work_through(wait, answer):
    """Answers what the verdicts ask in between, until a question of the wanted kind stands."""

    def until(window, kind, step=None):
        while True:
            wait(lambda: window.console.card)
            asked = window.console.card.prompt
            if (asked.kind, asked.step) == (kind, step):
                return window.console.card
            assert asked.kind == "alarm", asked.text
            answer(window, "alarm", "next")

    return until


def press(box, text):
    next(button for button in box.buttons() if button.text() == text).click()


def test_a_new_operator_needs_the_window_alone(
    qtbot, open_window, wait, prompt, answer, work_through, tmp_path, monkeypatch, request
):
    def type_in(form, **texts):
        for key, text in texts.items():
            form.inputs[key].selectAll()
            qtbot.keyClicks(form.inputs[key], text)

    def has_question():
        return any(box.isVisible() for box in window.findChildren(QMessageBox))

    window = open_window()
    out = start_beam_test(window, tmp_path / "B1.toml", wait)
    link = RunnerLink(out)
    request.addfinalizer(lambda: link.is_live() and link.request(Request("stop")))
    type_in(prompt(window, "start").form, temperature_c="21")
    answer(window, "start", "measure")
    answer(window, "baseline", "good")

    # Done before the load was applied.
    type_in(work_through(window, "load", "10kN").form, reached_load_kn="0")
    answer(window, "load", "measure")
    work_through(window, "load", "20kN")
    too_early = {each.sequence for each in open_run(out).sweeps if each.step == "10kN"}
    wait(window.console.undo.isVisible)
    window.console.undo.click()
    wait(has_question)
    press(shown(window, QMessageBox), "Set it aside")
    wait(lambda: window.console.card and window.console.card.prompt.step == "10kN")
    wait(lambda: window.follower.timeline.step_names == ["baseline"])
    type_in(prompt(window, "load").form, reached_load_kn="10.1 kN")
    answer(window, "load", "measure")

    # A slip, which is asked about.
    type_in(work_through(window, "load", "20kN").form, reached_load_kn="202", notes="hairline")
    answer(window, "load", "measure")
    assert "Is 202 kN right, for a planned 20 kN?" in prompt(window, "slip").prompt.text
    answer(window, "slip", "no")
    type_in(prompt(window, "load").form, reached_load_kn="20,2", **{"peak:Deflection": "0.31 cm"})

    # The window is closed with that half typed.
    assert not window.close()
    press(shown(window, QMessageBox), "Close the window")
    wait(lambda: not window.isVisible())
    window = open_window()
    answer(window, "load", "measure")
    for load_kn in LOADS_KN[2:]:
        type_in(work_through(window, "load", f"{load_kn}kN").form, reached_load_kn=str(load_kn))
        answer(window, "load", "measure")
    work_through(window, "finish")
    answer(window, "finish", "finish")
    wait(lambda: window.console.state.text() == "Finished")

    window.console.acts.by_key["correct"].trigger()
    type_in(shown(window, QDialog).form, step="50kN", reached_load_kn="49.8 kN")
    shown(window, QDialog).go.click()
    wait(lambda: "Step 50kN was corrected" in window.message.text())
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    for text, name in (("Export…", "B1.csv"), ("Write the report…", "B1.html")):
        with saving_as(tmp_path / name):
            window.console.afterwards[text].click()
        wait(lambda: not window.results.command.is_running)
        assert window.message.text().startswith("Wrote"), window.message.text()

    run = open_run(out)
    assert (run.state, run.omissions, run.specimen_length_m) == ("finished", [], 3)
    assert [step.reached_load_kn for step in run.steps] == [None, 10.1, 20.2, 35, 49.8, 65, 80]
    assert (run.steps[2].notes, run.steps[2].peak_readings) == ("hairline", {"Deflection": 3.1})
    assert measured(run) == sorted(
        (step.name, patch, repeat)
        for step in run.steps
        for patch in PATCHES_M
        for repeat in range(3 if step.name == "baseline" else 1)
    )
    assert [len(recording.channels) for recording in run.recordings] == [2] * 9
    with h5py.File(out) as file:
        kept = {int(n) for group in file["superseded/impedance"].values() for n in group["sequence"]}
        assert (kept, len(kept), len(file["superseded/vibration"])) == (too_early, 4, 1)
    assert "49.8" in (tmp_path / "B1_steps.csv").read_text("utf-8")
    assert [url.fileName() for url in opened] == ["B1.html"]
    assert "Done was pressed too early" in (tmp_path / "B1.html").read_text("utf-8")


def test_a_frozen_and_then_killed_window_costs_nothing(plan, wait):
    out = plan.with_suffix(".h5")
    script = (
        "import sys; from pathlib import Path; from loadstep.gui import MainWindow, make_application\n"
        "application = make_application(); window = MainWindow(); window.show()\n"
        "window.start_test(Path(sys.argv[1]), Path(sys.argv[2]), True); application.exec()"
    )
    link, answered = RunnerLink(out), set()

    def go_on_until(text):
        prompt = (status := link.status()) and status.prompt
        if prompt and text not in prompt.text and prompt.id not in answered:
            answered.add(prompt.id)
            link.answer(prompt, prompt.choices[0].key)
        time.sleep(0.02)
        return prompt and text in prompt.text

    with subprocess.Popen([sys.executable, "-P", "-c", script, plan, out]) as window:
        try:
            wait(lambda: go_on_until("baseline"))
            psutil.Process(window.pid).suspend()
            wait(lambda: go_on_until("Step 14kN"))
            assert len(open_run(out).sweeps) == 6
        finally:
            window.kill()
    wait(lambda: go_on_until("never asked") or not link.is_live())
    run = open_run(out)
    assert (run.state, measured(run)) == ("finished", EVERY_SWEEP)


def test_a_runner_that_refuses_to_start_says_why(open_window, wait, plan):
    plan.write_text(PLAN.replace("stop_hz = 40000", "stop_hz = 400"))
    window = open_window(plan)
    window.start_test(plan, plan.with_suffix(".h5"), True)
    wait(window.console.resume.isVisible)
    assert "stop_hz must be above start_hz" in window.console.place.text()
    assert "Traceback" not in window.console.place.text()
    window.console.resume.click()
    assert window.setup.isVisible()
