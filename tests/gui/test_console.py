"""The console against the runner's end of the link, which these tests hold themselves."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication, QDialog, QLabel, QMessageBox, QPushButton

from loadstep.acquisition import ACTIONS, Choice, Field, Prompt, RunnerLink, Status
from loadstep.acquisition.running import Reply
from loadstep.acquisition.running.link import LinkHost
from loadstep.acquisition.storage import open_writer
from loadstep.gui.views.spectra import SweepPanel

LOAD = Prompt(
    "load",
    "Load to 6 kN.",
    (Choice("measure", "Done: measure", (Field("reached_load_kn", "Load (kN)", "number"),)), ACTIONS["end"]),
)


@pytest.fixture
def host(tmp_path, save_step, no_fitting):
    with open_writer(tmp_path / "run.h5", simulated=True) as writer:
        save_step(writer, "baseline", 0)
        yield LinkHost(tmp_path / "run.h5")


@pytest.fixture
def window(host, open_window, tmp_path):
    return open_window(tmp_path / "run.h5")


@pytest.fixture
def publish(host, window, wait):
    def show(**changes):
        status = Status(**changes)
        host.publish(status)
        wait(lambda: window.follower.status == status and window.follower.timeline)
        window.refresh()
        return window.console.card

    return show


def dialog_of(window):
    return next(dialog for dialog in window.findChildren(QDialog) if dialog.isVisible())


def test_only_a_deliberate_click_confirms_a_load(qtbot, host, publish, wait):
    card = publish(state="prompting", prompt=LOAD)
    field, done = card.form.inputs["reached_load_kn"], card.buttons["measure"]
    wait(done.isEnabled)
    qtbot.keyClicks(field, "6.1")
    for target in (field, done):
        qtbot.keyClick(target, Qt.Key.Key_Return)
    assert host.requests() == []
    done.click()
    assert [(r.action, r.values, r.prompt_id) for r in host.requests()] == [
        ("measure", {"reached_load_kn": "6.1"}, LOAD.id)
    ]


def test_a_new_prompt_ignores_the_rest_of_a_double_click(host, publish, monkeypatch):
    monkeypatch.setattr("loadstep.gui.control.prompt.ARMING_MS", 10**6)
    publish(state="prompting", prompt=LOAD).buttons["measure"].click()
    assert host.requests() == []


def test_typing_survives_a_mistake_and_a_repeated_question(host, publish, wait):
    card = publish(state="prompting", prompt=LOAD)
    wait(card.buttons["measure"].isEnabled)
    card.form.inputs["reached_load_kn"].setText("six")
    card.buttons["measure"].click()
    assert "not a number" in card.form.mistake.text()
    assert publish(state="prompting", prompt=replace(LOAD, id="again")) is card
    card.form.inputs["reached_load_kn"].setText("6")
    card.buttons["measure"].click()
    assert [request.prompt_id for request in host.requests()] == ["again"]


@pytest.mark.parametrize("key", ["end", "retire", "baseline", "skip", "retake"])
def test_what_cannot_be_undone_is_asked_first(qtbot, host, window, publish, key):
    publish(state="measuring", step="baseline", sensor="4")
    window.console.acts.by_key[key].trigger()
    dialog = dialog_of(window)
    if "sensor" in dialog.form.inputs:
        dialog.form.inputs["sensor"].setText("4")
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert host.requests() == []
    dialog.go.click()
    assert [request.action for request in host.requests()] == [key]


def test_stopping_in_the_middle_of_a_sweep_is_asked_first(qtbot, host, window, publish):
    publish(state="measuring", step="baseline", sensor="4")
    window.console.stop.click()
    qtbot.keyClick(dialog_of(window), Qt.Key.Key_Return)
    assert host.requests() == []
    publish(state="paused")
    window.console.stop.click()
    assert [request.action for request in host.requests()] == ["stop"]


def test_a_skip_does_not_fall_on_the_next_sensor(host, window, publish):
    publish(state="measuring", step="baseline", sensor="4")
    window.console.acts.by_key["skip"].trigger()
    publish(state="measuring", step="baseline", sensor="5")
    dialog_of(window).go.click()
    assert host.requests() == []
    assert "moved on" in window.message.text()


def test_a_sound_calls_for_a_prompt_and_for_a_runner_that_vanished(host, window, publish, wait, monkeypatch):
    sounds = []
    monkeypatch.setattr(QApplication, "beep", lambda: sounds.append(1))
    publish(state="measuring")
    assert not sounds
    publish(state="prompting", prompt=Prompt("fault", "No reply.", (Choice("retry", "Retry"),)))
    assert (len(sounds), window.console.state.text()) == (1, "Fault")
    host.close()
    wait(lambda: window.console.state.text() == "Not running")
    assert len(sounds) == 2


def test_a_viewer_sees_the_question_and_cannot_answer(host, open_window, wait, tmp_path):
    host.publish(Status(state="prompting", prompt=LOAD))
    window = open_window(tmp_path / "run.h5", read_only=True)
    wait(lambda: window.console.card)
    assert not any(button.isVisible() for button in window.console.findChildren(QPushButton))
    assert window.close()


def test_a_long_question_leaves_its_buttons_on_a_small_screen(window, publish, wait):
    text = "\n".join(f"Sensor {number}: 10 sweeps, scatter 2.3 %." for number in range(120))
    card = publish(
        state="prompting", prompt=replace(LOAD, text=text), notice="Warning. " * 400, notice_count=1
    )
    last = card.buttons["end"]
    wait(last.isEnabled)
    assert window.height() == 740
    assert window.rect().contains(last.mapTo(window, last.rect().bottomRight()))


def test_a_slow_sweep_is_shown_as_it_comes(host, window, publish, wait):
    host.publish_partial(np.array([[10e3, 11e3], [5 - 9j, 4 - 8j]]))
    publish(state="measuring", step="baseline", sensor="3")
    wait(lambda: window.dashboard.page.findChild(SweepPanel))
    spectrum = window.dashboard.page.findChild(SweepPanel)
    wait(lambda: spectrum.title.text() == "Sensor 3, being swept")
    assert "not&nbsp;yet&nbsp;saved" in spectrum.key.text()


def test_typing_survives_closing_the_window(qtbot, host, window, publish, open_window, wait, tmp_path):
    qtbot.keyClicks(publish(state="prompting", prompt=LOAD).form.inputs["reached_load_kn"], "6.1")
    window.let_go()
    again = open_window(tmp_path / "run.h5")
    wait(lambda: again.console.card)
    assert again.console.card.form.typed() == {"reached_load_kn": "6.1"}
    host.publish(Status(state="prompting", prompt=replace(LOAD, text="Load to 14 kN.")))
    wait(lambda: "14" in again.console.card.prompt.text)
    assert again.console.card.form.typed() == {"reached_load_kn": ""}


def test_a_doubted_correction_comes_back_as_it_was_typed(host, window, publish):
    publish(state="measuring", step="baseline")
    window.console.acts.by_key["correct"].trigger()
    typed = {"step": "baseline", "reached_load_kn": "202", "temperature_c": ""}
    dialog_of(window).form.restore(typed)
    dialog_of(window).go.click()
    (request,) = host.requests()
    publish(state="measuring", step="baseline", replies=(Reply(request.id, "question", "Is 202 kN right?"),))
    assert dialog_of(window).text() == "Is 202 kN right?"
    dialog_of(window).button(QMessageBox.StandardButton.Cancel).click()
    assert dialog_of(window).form.typed() == typed
    assert host.requests() == []


def test_a_dead_runners_question_is_not_shown_to_the_next_writer(tmp_path):
    path = tmp_path / "run.h5"
    with open_writer(path):
        LinkHost(path).publish(Status(state="prompting", prompt=LOAD))
    with open_writer(path):
        assert RunnerLink(path).status() is None


def test_a_long_choice_leaves_the_question_its_room(publish):
    choices = (Choice("confirm", "Retire sensor MIDSPAN-BOTTOM-WEST-WEB now"),)
    card = publish(state="prompting", prompt=Prompt("alarm", "There is a sign of change. " * 8, choices))
    QApplication.processEvents()
    (words,) = (each for each in card.findChildren(QLabel) if "sign of change" in each.text())
    assert words.height() >= words.heightForWidth(words.width())
