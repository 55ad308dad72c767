"""The operator's side of the runner: what it is doing, what it asks, and what may be asked of it."""

import math
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import accumulate

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QApplication, QProgressBar, QPushButton, QSizePolicy, QWidget

from ...acquisition import ACTIONS, Choice, Prompt, Request, Status
from ...acquisition.plans import spoken_time_left
from ...acquisition.running import USUAL_CAUTION, RunOutline, outline_of
from ...acquisition.running.dialogue import CALL_EVERY_S
from ...analysis.timeline import Timeline
from ..following.curves import Loader
from ..following.follower import Follower
from ..views.log import LogText
from ..views.panel import short
from ..widgets import breakable, button, card, column, confirm, fill, label, row, say, set_role, tooltip
from .acts import Acts
from .commands import RunnerProcess
from .forms import Form
from .prompt import WIDTH_PX, PromptCard
from .remembered import WindowSettings

_NOTICE_S = 60
# The room for the list of steps to come.
_LISTED_LINES, _LINE_LETTERS = 7, 30
_STATES = {
    "starting": "Starting",
    "measuring": "Measuring",
    "waiting": "Waiting",
    "paused": "Paused",
    "prompting": "Your turn",
    "writing": "Writing the file",
}


class Console(QWidget):
    """`afterwards` are the buttons that it offers while there is no runner, the foremost first."""

    resume_wanted = pyqtSignal()

    def __init__(
        self,
        follower: Follower,
        runner: RunnerProcess | None,
        settings: WindowSettings,
        read_only: bool,
        afterwards: Mapping[str, Callable[[], object]],
    ) -> None:
        super().__init__()
        self._follower, self._runner, self._settings, self._read_only = follower, runner, settings, read_only
        self.has_sound = True
        self.card: PromptCard | None = None
        self.acts, self._loader = Acts(self, follower), Loader()
        self.acts.sent.connect(self._note_sent)
        self._status: Status | None = None
        self._was_live = self._was_stopped = False
        self._called_s = self._noticed_s = -math.inf
        self._listed: object = None
        self.setFixedWidth(WIDTH_PX)

        self.state, self.place = label(role="large", wrap=True), label(wrap=True)
        self.left, self.notice = label(role="muted", wrap=True), label(role="notice", wrap=True)
        self.caution, self.to_come = label(role="notice", wrap=True), label(role="muted", wrap=True)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.pause, self.stop = button("Pause", self._pause_or_resume), button("Stop", self._stop)
        self.more, correct = QPushButton("More"), QPushButton("Correct and add")
        for each in (self.more, correct):
            each.setMenu(self.acts.menu)
        self.undo = button(ACTIONS["undo"].label, partial(self.acts.begin, ACTIONS["undo"]), "small")
        self.go_on = button("Go on without the rest", partial(self.acts.begin, ACTIONS["go_on"]), "small")
        self.go_on.setToolTip(ACTIONS["go_on"].label)
        self.resume = button("Resume…", self.resume_wanted.emit, "primary")
        self.afterwards = {text: button(text, act) for text, act in afterwards.items()}
        self._live_buttons, self._idle_buttons = QWidget(), QWidget()
        fill(self._live_buttons, row(self.pause, self.stop, self.more, spacing=6))
        fill(self._idle_buttons, column(correct, *self.afterwards.values(), spacing=4))
        self._log = LogText("%H:%M", 30)
        self._log.setProperty("role", "key")
        self._log.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._log.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        summary = column(
            *(self.state, self._live_buttons, self.caution, self.place, self.bar, self.left, self.to_come),
            *(self.undo, self.go_on, self.notice, self.resume, self._idle_buttons),
            spacing=4,
        )
        self._layout = column(card(summary), (self._log, 1), spacing=6)
        fill(self, self._layout)
        for each in (self.notice, self.to_come):
            each.hide()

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
        self.acts.refresh(status)
        if timeline:
            self._log.show_entries(timeline.log)
        self.bar.setVisible(bool(status and status.step_total and not _is_for_next_step(status.prompt)))
        self.left.setVisible(bool(status and status.steps_total))
        self._live_buttons.setVisible(bool(status) and not self._read_only)
        is_past_the_first = bool(status and status.step and timeline and len(timeline.steps) > 1)
        self.undo.setVisible(is_past_the_first and not self._read_only)
        self.go_on.setVisible(bool(status and status.can_go_on and not status.prompt) and not self._read_only)

    def let_go(self) -> None:
        self._loader.close()
        self.acts.job.stop()

    def _answer(self, prompt: Prompt, choice: Choice, form: Form | None) -> None:
        def send(values: dict[str, str]) -> None:
            now = self._status.prompt if self._status else None
            if now and _is_same(now, prompt):
                self.acts.send(Request(choice.key, values, now.id))
            else:
                self._warn("That question no longer stands, so nothing was done.")

        if form is None:
            self.acts.complete(choice, send)
        elif (values := form.typed()) is not None:
            send(values)

    def _note_sent(self, request: Request) -> None:
        say(self.notice, "")
        self._was_stopped = request.action in ("stop", "finish", "end")
        if request.action == "measure":
            self._settings.drop_draft(self._follower.path)

    @property
    def _is_paused(self) -> bool:
        """A pause that was asked for during a prompt shows only in the log."""
        timeline = self._follower.timeline
        return bool(self._status and self._status.state == "paused") or bool(timeline and timeline.is_paused)

    def _stop(self) -> None:
        stop = partial(self.acts.begin, ACTIONS["stop"])
        if self._status and self._status.state == "measuring":
            text = (
                "The measurement under way will be taken again when you resume. To complete it, pause first."
            )
            confirm(self, text, "Stop now", stop)
        else:
            stop()

    def _pause_or_resume(self) -> None:
        self.acts.begin(ACTIONS["resume" if self._is_paused else "pause"])

    def _show_live(self, status: Status, before: Status | None) -> None:
        self._was_live = True
        is_fault = status.prompt and status.prompt.kind == "fault"
        pausing = ", then pause" if self._is_paused and status.state != "paused" else ""
        self.state.setText(("Fault" if is_fault else _STATES[status.state]) + pausing)
        say(self.caution, breakable(status.caution))
        doing = "Press Resume to go on." if status.state == "paused" else status.activity
        say(self.place, f"{_count_of(status)}\n{'' if status.prompt else doing}".strip())
        self.bar.setRange(0, max(status.step_total, 1))
        self.bar.setValue(status.step_done)
        times = (("this step", status.step_left_s), ("in all", status.test_left_s))
        left = ", ".join(f"{spoken_time_left(seconds)} {what}" for what, seconds in times if seconds)
        self.left.setText(
            f"{status.steps_done} of {status.steps_total} steps done" + (left and f"\nLeft: {left}")
        )
        # The step that is being asked for is on the card.
        to_come = status.steps_to_come[_is_for_next_step(status.prompt) :]
        self._list_steps(to_come, is_brief=status.prompt is not None)
        self.pause.setText("Resume" if self._is_paused else "Pause")
        if status.notice and status.notice_count != (before.notice_count if before else 0):
            self._warn(status.notice)
        elif time.monotonic() - self._noticed_s > _NOTICE_S:
            say(self.notice, "")
        self.resume.hide()
        self._idle_buttons.hide()
        self.show()

    def _show_idle(self, timeline: Timeline | None) -> None:
        failure = self._runner.failure if self._runner else ""
        is_finished = bool(timeline and timeline.activity == "finished" and not failure)
        if failure is None:
            state, text = "Stopping" if self._was_live else "Starting", ""
        elif is_finished:
            state, text = "Finished", ""
        else:
            state, text = "Not running", failure or "Everything that was saved is safe."
        is_unfinished = bool(timeline and timeline.plan_path and timeline.activity != "finished")
        outline = self._outline(timeline) if timeline and is_unfinished else None
        caution = (outline and outline.caution) or USUAL_CAUTION
        self.state.setText(state)
        say(self.caution, breakable(caution) if is_unfinished else "")
        say(self.place, breakable(short(text, 900)))
        say(self.notice, "")
        self._list_steps(outline.steps_to_come if outline else ())
        resume = "Add steps to the plan…" if is_finished else "Resume…"
        self.resume.setText(resume if timeline else "Back to the set-up")
        set_role(self.resume, "" if is_finished else "primary")
        set_role(next(iter(self.afterwards.values())), "primary" if is_finished else "")
        self.resume.setVisible(failure is not None)
        self.resume.setEnabled(not self.acts.job.is_running)
        self._idle_buttons.setVisible(failure is not None and bool(timeline))
        self.setVisible(not self._read_only and bool(self._runner or (timeline and timeline.plan_path)))

    def _outline(self, timeline: Timeline) -> RunOutline | None:
        return self._loader.request(self, len(timeline.log), partial(outline_of, self._follower.path))

    def _list_steps(self, steps: tuple[str, ...], is_brief: bool = False) -> None:
        """The tooltip has those that there is no room for."""
        if (steps, is_brief) == self._listed:
            return
        self._listed = steps, is_brief
        if is_brief:
            text = f"Then: {short(', '.join(steps[:1]), 60)}{', …' * (len(steps) > 1)}"
        else:
            letters = accumulate(max(len(step), _LINE_LETTERS) for step in steps)
            listed = steps[: max(sum(count <= _LISTED_LINES * _LINE_LETTERS for count in letters), 1)]
            text = "\n• ".join(["To come:", *listed, *["…"] * (listed != steps)])
        say(self.to_come, text if steps else "")
        self.to_come.setToolTip(tooltip("\n".join(steps)))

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
            self._keep_typing(self.card.form, prompt.text.partition("\n")[0])
            self._layout.insertWidget(1, self.card, 100 * self.card.is_long)
            self._call()
        elif prompt and prompt.kind == "fault" and time.monotonic() - self._called_s > CALL_EVERY_S:
            self._call()

    def _keep_typing(self, form: Form, question: str) -> None:
        """Brings back what was typed before the window was closed, and keeps what is typed from now on."""
        path = self._follower.path
        form.restore(self._settings.draft(path, question))
        form.edited.connect(partial(self._settings.keep_draft, path, question))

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


def _is_for_next_step(prompt: Prompt | None) -> bool:
    return prompt is not None and prompt.kind in ("start", "load", "slip")


def _count_of(status: Status) -> str:
    """Beside a question about the next step, the last one's count would pass for that step's."""
    if not status.step or _is_for_next_step(status.prompt):
        return ""
    skipped = f", {status.step_skipped} skipped" if status.step_skipped else ""
    count = f": {status.step_done} of {status.step_total} measured{skipped}" if status.step_total else ""
    return f"Step {status.step}{count}"
