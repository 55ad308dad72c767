"""The operator's side of the runner: what it is doing, what it asks, and what may be asked of it."""

import math
import time
from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import (
    QApplication,
    QMenu,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QWidget,
)

from ...acquisition import ACTIONS, Choice, Prompt, Request, Status
from ...acquisition.plans import spoken_time_left
from ...analysis.timeline import Timeline
from ..following.follower import Follower
from ..views.log import LogText
from ..views.panel import short
from ..widgets import breakable, button, card, column, confirm, fill, label, row, say
from .commands import Runner
from .forms import CONSEQUENCES, ChoiceDialog, Form
from .prompt import WIDTH_PX, PromptCard

_CALL_EVERY_S = 30
_NOTICE_S = 60
_STATES = {
    "starting": "Starting",
    "measuring": "Measuring",
    "waiting": "Waiting",
    "paused": "Paused",
    "prompting": "Your turn",
    "writing": "Writing the file",
}


class Console(QWidget):
    resume_wanted = pyqtSignal()

    def __init__(self, follower: Follower, runner: Runner | None, read_only: bool) -> None:
        super().__init__()
        self._follower, self._runner, self._read_only = follower, runner, read_only
        self.has_sound = True
        self.card: PromptCard | None = None
        self._status: Status | None = None
        self._was_live = self._was_stopped = False
        self._called_s = self._noticed_s = -math.inf
        self.setFixedWidth(WIDTH_PX)

        self.state, self.place = label(role="large", wrap=True), label(wrap=True)
        self.left, self.notice = label(role="muted", wrap=True), label(role="notice", wrap=True)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.pause = button("Pause", self._pause_or_resume)
        self.stop = button("Stop", self._stop)
        self.more, menu = QPushButton("More"), QMenu(self)
        self.more.setMenu(menu)
        self.actions_by_key = {
            key: menu.addAction(f"{choice.label}…", partial(self.act, choice))
            for key, choice in ACTIONS.items()
            if key not in ("pause", "resume", "stop")
        }
        self._buttons = QWidget()
        fill(self._buttons, row(self.pause, self.stop, self.more, spacing=6))
        self.resume = button("Resume…", self.resume_wanted.emit, "primary")
        self._log = LogText("%H:%M", 30)
        self._log.setProperty("role", "key")
        self._log.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._log.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        summary = column(
            self.state, self._buttons, self.place, self.bar, self.left, self.notice, self.resume, spacing=4
        )
        self._layout = column(card(summary), (self._log, 1), spacing=6)
        fill(self, self._layout)
        self.notice.hide()

    def refresh(self) -> None:
        status, timeline, before = self._follower.status, self._follower.timeline, self._status
        self._status = status
        if status:
            self._show_live(status, before)
        else:
            self._show_idle(timeline)
            if before and not self._was_stopped:
                self._call()
        self._show_prompt(status.prompt if status else None)
        if timeline:
            self._log.show_entries(timeline.log)
        for widget in (self.bar, self.left):
            widget.setVisible(bool(status and status.steps_total))
        self._buttons.setVisible(bool(status) and not self._read_only)

    def act(self, choice: Choice) -> None:
        """Asks the runner for one of ACTIONS."""
        asked_at = self._status

        def send(values: dict[str, str]) -> None:
            now = self._status
            # Both refer to where the runner is, and it does not wait while the operator reads a dialog.
            if (
                asked_at
                and now
                and choice.key in ("skip", "retake")
                and (now.step != asked_at.step or (choice.key == "skip" and now.sensor != asked_at.sensor))
            ):
                self._warn("The runner has moved on since you asked, so nothing was done. Pause it first.")
            else:
                self._send(Request(choice.key, values))

        self._complete(choice, None, send)

    def _answer(self, prompt: Prompt, choice: Choice, form: Form | None) -> None:
        def send(values: dict[str, str]) -> None:
            now = self._status.prompt if self._status else None
            if now and _is_same(now, prompt):
                self._send(Request(choice.key, values, now.id))
            else:
                self._warn("That question no longer stands, so nothing was done.")

        self._complete(choice, form, send)

    def _complete(self, choice: Choice, form: Form | None, send: Callable[[dict[str, str]], None]) -> None:
        if choice.key in CONSEQUENCES or (choice.fields and form is None):
            ChoiceDialog(self, choice, self._follower.timeline, send).open()
        elif (values := form.typed() if form else {}) is not None:
            send(values)

    def _send(self, request: Request) -> None:
        say(self.notice, "")
        self._was_stopped = request.action in ("stop", "finish", "end")
        try:
            self._follower.link.request(request)
        except OSError as error:
            self._warn(
                f"The runner could not be reached: {error.strerror}. Check the run's disk, then try again."
            )

    @property
    def _is_paused(self) -> bool:
        """A pause that was asked for during a prompt shows only in the log."""
        timeline = self._follower.timeline
        return bool(self._status and self._status.state == "paused") or bool(timeline and timeline.is_paused)

    def _stop(self) -> None:
        stop = partial(self.act, ACTIONS["stop"])
        if self._status and self._status.state == "measuring":
            text = (
                "The measurement under way will be taken again when you resume. To complete it, pause first."
            )
            confirm(self, text, "Stop now", stop)
        else:
            stop()

    def _pause_or_resume(self) -> None:
        self.act(ACTIONS["resume" if self._is_paused else "pause"])

    def _show_live(self, status: Status, before: Status | None) -> None:
        self._was_live = True
        is_fault = status.prompt and status.prompt.kind == "fault"
        pausing = ", then pause" if self._is_paused and status.state != "paused" else ""
        self.state.setText(("Fault" if is_fault else _STATES[status.state]) + pausing)
        step = f"Step {short(status.step, 24)}" if status.step else ""
        count = f" ({status.step_done} of {status.step_total} measured)" if status.step_total else ""
        doing = "" if status.prompt or status.state == "paused" else status.activity
        say(self.place, f"{step}{count}\n{doing}".strip())
        self.bar.setRange(0, max(status.step_total, 1))
        self.bar.setValue(status.step_done)
        if go_on := self.actions_by_key["go_on"]:
            go_on.setEnabled(status.can_go_on)
        times = (("this step", status.step_left_s), ("in all", status.test_left_s))
        left = ", ".join(f"{spoken_time_left(seconds)} {what}" for what, seconds in times if seconds)
        self.left.setText(
            f"{status.steps_done} of {status.steps_total} steps done" + (left and f"\nLeft: {left}")
        )
        self.pause.setText("Resume" if self._is_paused else "Pause")
        if status.notice and status.notice_count != (before.notice_count if before else 0):
            self._warn(status.notice)
        elif time.monotonic() - self._noticed_s > _NOTICE_S:
            say(self.notice, "")
        self.resume.hide()
        self.show()

    def _show_idle(self, timeline: Timeline | None) -> None:
        failure = self._runner.failure if self._runner else ""
        is_finished = bool(timeline and timeline.activity == "finished" and not failure)
        if failure is None:
            state, text = "Stopping" if self._was_live else "Starting", ""
        elif is_finished:
            state, text = "Finished", "To go on, add steps to the plan and resume."
        else:
            state, text = "Not running", failure or "Everything that was saved is safe."
        self.state.setText(state)
        say(self.place, breakable(short(text, 900)))
        say(self.notice, "")
        self.resume.setText("Resume…" if timeline else "Back to the set-up")
        self.resume.setVisible(failure is not None)
        self.setVisible(not self._read_only and bool(self._runner or (timeline and timeline.plan_path)))

    def _show_prompt(self, prompt: Prompt | None) -> None:
        # The runner asks again after a correction, and what was typed must not be lost.
        if self.card and not (prompt and _is_same(prompt, self.card.prompt)):
            if self.card.isAncestorOf(QApplication.focusWidget()):
                # Qt would pass the focus on to a button.
                self.setFocus()
            self.card.hide()
            self.card.deleteLater()
            self.card = None
        if prompt and not self.card:
            answer = None if self._read_only else partial(self._answer, prompt)
            self.card = PromptCard(prompt, self._follower.timeline, answer)
            self._layout.insertWidget(1, self.card, 100 * self.card.is_long)
            self._call()
        elif prompt and prompt.kind == "fault" and time.monotonic() - self._called_s > _CALL_EVERY_S:
            self._call()

    def _warn(self, text: str) -> None:
        self._noticed_s = time.monotonic()
        say(self.notice, breakable(short(text, 240)))

    def _call(self) -> None:
        self._called_s = time.monotonic()
        QApplication.alert(self.window())
        if self.has_sound:
            QApplication.beep()


def _is_same(one: Prompt, other: Prompt) -> bool:
    return (one.text, one.choices) == (other.text, other.choices)
