"""The window with no runner: recent runs, corrections, photos, imports and comparisons."""

from pathlib import Path

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QAction, QDesktopServices, QImage
from PyQt6.QtWidgets import QDialog, QFileDialog, QMessageBox

from loadstep.acquisition import Request, open_run
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.gui.control.importing import ImportDialog
from tests.lab import Operator

pytestmark = pytest.mark.usefixtures("no_fitting")
SMALL = {"sweep": {"points": 101}}


def shown(window, kind=QDialog):
    return next((dialog for dialog in window.findChildren(kind) if dialog.isVisible()), None)


@pytest.fixture
def stopped(tmp_path):
    """A run that was stopped in the middle of its second step."""
    Operator(after={("20kN", "1", 0): Request("stop")}).run(tmp_path, **SMALL)
    return tmp_path / "run.h5"


def test_a_stopped_run_says_what_is_left(open_window, wait, stopped):
    console = open_window(stopped).console
    wait(console.to_come.isVisible)
    assert console.to_come.text() == "To come:\n• 60kN"
    assert console.caution.text() == "Do not change the load: step 20kN is not measured yet."
    enabled = {key for key, action in console.acts.by_key.items() if action.isEnabled()}
    assert enabled >= {"note", "photo", "correct", "undo", "rename"}
    assert not enabled & {"skip", "retake", "go_on"}


def test_a_note_that_an_ending_runner_never_took_is_not_dropped_in_silence(open_window, wait, stopped):
    window = open_window(stopped)
    with open_writer(stopped, simulated=None):
        LinkHost(stopped)
        wait(lambda: window.follower.status)
        window.console.acts.send(Request("note", {"notes": "A crack near patch 2"}))
    wait(window.message.isVisible)
    assert window.message.text().startswith("The runner ended without an answer.")
    assert window.message.text().endswith("A crack near patch 2")


def test_a_run_whose_plan_has_gone_resumes_with_its_own_copy(open_window, wait, stopped):
    plan, others = stopped.with_name("plan.toml"), stopped.with_name("run-plan.toml")
    text = plan.read_text("utf-8")
    plan.unlink()
    others.write_text("# Somebody else's")
    for _ in ("written", "found again"):
        window = open_window(stopped)
        wait(window.console.resume.isVisible)
        window.console.resume.click()
        setup = window.setup
        assert (setup.plan.name, setup.plan.read_text("utf-8")) == ("run-plan-2.toml", text)
        assert (setup.out.text(), setup.start.text()) == (str(stopped), "Resume the simulated test")
        assert setup.start.isEnabled()
    assert others.read_text() == "# Somebody else's"


def test_unfinished_runs_are_offered_first(qtbot, open_window, wait, stopped, tmp_path, user_settings):
    (other := tmp_path / "other").mkdir()
    Operator().run(other, assume_yes=True, title="Done with", **SMALL)
    for path in (stopped, tmp_path / "gone.h5", other / "run.h5"):
        open_window(path).let_go()
    assert (user_settings / "window.ini").exists()
    window = open_window()
    runs = window.recent.list

    def lines():
        return [runs.item(row).text().partition("\n")[0] for row in range(runs.count())]

    wait(lambda: len(lines()) == 3 and "…" not in "".join(lines()))
    assert lines()[:2] == [
        "Unfinished, stopped · Small beam (simulated) · at step 20kN",
        "Finished · Done with (simulated)",
    ]
    assert "not there" in lines()[2]
    qtbot.mouseClick(
        runs.viewport(), Qt.MouseButton.LeftButton, pos=runs.visualItemRect(runs.item(0)).center()
    )
    assert window.follower.path == stopped


def test_a_refused_photo_comes_back_and_a_sound_one_is_kept(open_window, wait, stopped, tmp_path):
    window = open_window(stopped)
    wait(window.console.acts.by_key["photo"].isEnabled)
    window.console.acts.by_key["photo"].trigger()
    shown(window).form.restore({"path": str(tmp_path / "crack.png"), "step": "baseline"})
    shown(window).go.click()
    wait(lambda: shown(window))
    assert "crack.png" in shown(window).form.mistake.text()
    QImage(8, 8, QImage.Format.Format_RGB32).save(str(tmp_path / "crack.png"))
    shown(window).go.click()
    wait(lambda: "was added" in window.message.text())
    assert [photo.name for photo in open_run(stopped).steps[0].photos] == ["crack.png"]


def test_files_are_imported_and_a_slip_in_them_is_asked_about(open_window, wait, tmp_path):
    frequency_hz = np.linspace(10e3, 40e3, 60)
    for number in (1, 2):
        rows = np.c_[frequency_hz, 50 + np.sin(frequency_hz / 900) + number / 100, -1e7 / frequency_hz]
        header = "Frequency (Hz),R (ohm),X (ohm)"
        np.savetxt(tmp_path / f"{number}.csv", rows, delimiter=",", header=header, comments="")
    (tmp_path / "manifest.csv").write_text("file,sensor,step,load_kn\n1.csv,A,new,0\n2.csv,A,20kN,202\n")
    window = open_window()
    next(a for a in window.findChildren(QAction) if a.text() == "Import files…").trigger()
    dialog = shown(window, ImportDialog)
    dialog.choose([tmp_path / "manifest.csv"])
    for answer in ("Cancel", "Yes, that is right"):
        assert not (tmp_path / "run.h5").exists()
        dialog.go.click()
        wait(lambda: shown(dialog, QMessageBox))
        box = shown(dialog, QMessageBox)
        assert "Is 202 kN right" in box.text()
        next(button for button in box.buttons() if button.text() == answer).click()
        wait(dialog.go.isEnabled)
    assert "Imported 2 sweeps" in dialog.output.toPlainText()
    assert window.follower.path == tmp_path / "run.h5"
    assert [step.reached_load_kn for step in open_run(tmp_path / "run.h5").steps] == [0, 202]


def test_a_comparison_that_fails_says_why(open_window, wait, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(tmp_path / "gone.h5")] * 2, ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "both.html"), ""))
    window = open_window()
    window.results.compare(None)
    wait(lambda: "both.html was not written" in window.message.text())
    assert "gone.h5" in window.message.text()
    assert not opened


def test_runs_are_compared_and_the_page_is_opened(open_window, wait, stopped, monkeypatch):
    (other := stopped.parent / "Träger #2").mkdir()
    Operator().run(other, assume_yes=True, **SMALL)
    opened, runs, page = [], [str(stopped), str(other / "run.h5")], other / "both.html"
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: (runs, ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(page.with_suffix("")), ""))
    window = open_window()
    window.results.compare(None)
    wait(lambda: "both.html" in window.message.text())
    assert [Path(url.toLocalFile()) for url in opened] == [page], window.message.text()
    assert "Träger #2" in page.read_text("utf-8")
