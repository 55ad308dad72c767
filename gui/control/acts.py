"""The operator's acts: asked of the runner if there is one, and otherwise logged as `loadstep amend` does."""

from collections.abc import Callable, Mapping
from functools import partial

from PyQt6.QtCore import QObject, pyqtSignal
from PyQt6.QtGui import QAction
from PyQt6.QtWidgets import QMenu, QWidget

from ...acquisition import ACTIONS, Choice, Request, Status
from ...acquisition.running import RENAME, WITHDRAW
from ..following.follower import Follower
from ..widgets import confirm
from .forms import CONSEQUENCES, ChoiceDialog
from .jobs import YES, Job
from .work import amend

_CHOICES = ACTIONS | {RENAME.key: RENAME, WITHDRAW.key: WITHDRAW}
# The menu, group by group.
_GROUPS = (
    ("note", "photo", "details"),
    ("undo", "correct", "reading", "failure", "swap", "accept", "rename", "withdraw"),
    ("retake", "skip", "go_on"),
    ("add", "retire", "restore", "baseline", "end"),
)
_NEED_A_RUNNER = ("retake", "skip", "go_on", "end")
_NEED_A_PLAN = ("undo", "add", "baseline")


class Acts(QObject):
    # What the operator should be told, and whether it is a warning.
    told = pyqtSignal(str, bool)
    sent = pyqtSignal(Request)

    def __init__(self, parent: QWidget, follower: Follower) -> None:
        super().__init__(parent)
        self._owner, self._follower = parent, follower
        self.job, self.menu = Job(parent), QMenu("&Correct and add", parent)
        self.by_key: dict[str, QAction] = {}
        self._unanswered: list[Request] = []
        self._offered: object = None
        for group in _GROUPS:
            self.menu.addSeparator()
            for key in group:
                self.by_key[key] = action = QAction(f"{_CHOICES[key].label}…", self)
                action.triggered.connect(lambda _, key=key: self.begin(_CHOICES[key]))
                self.menu.addAction(action)

    def refresh(self, status: Status | None) -> None:
        """Takes the runner's replies, and offers what can be done now."""
        timeline = self._follower.timeline
        has_plan = bool(timeline and timeline.plan_path)
        state = bool(status), bool(status and status.can_go_on), has_plan, bool(timeline), self.job.is_running
        if state != self._offered:
            self._offered = state
            for key, action in self.by_key.items():
                if status:
                    action.setEnabled(key in ACTIONS and (key != "go_on" or status.can_go_on))
                else:
                    is_possible = key not in _NEED_A_RUNNER and (has_plan or key not in _NEED_A_PLAN)
                    action.setEnabled(is_possible and bool(timeline) and not self.job.is_running)
        for request in list(self._unanswered):
            reply = status and status.reply_to(request)
            if reply or status is None:
                self._unanswered.remove(request)
            if reply and reply.outcome == "question":
                self._ask(request, reply.text)
            elif reply and reply.outcome == "refused":
                self._take_back(request, reply.text)
            elif status is None:
                self._tell_of_no_answer(request)

    def begin(self, choice: Choice, typed: Mapping[str, str] | None = None, mistake: str = "") -> None:
        """Takes the fields of one of the acts, and has it carried out."""
        asked_at = self._follower.status

        def send(values: dict[str, str]) -> None:
            now = self._follower.status
            # They refer to where the runner is, and it does not wait while the operator reads a dialog.
            if (
                asked_at
                and now
                and choice.key in ("skip", "retake", "go_on")
                and (now.step != asked_at.step or (choice.key == "skip" and now.sensor != asked_at.sensor))
            ):
                self.told.emit(
                    "The test has moved on since you asked, so nothing was done. Pause it first.", True
                )
            else:
                self.send(Request(choice.key, values))

        self.complete(choice, send, typed, mistake)

    def complete(
        self,
        choice: Choice,
        send: Callable[[dict[str, str]], None],
        typed: Mapping[str, str] | None = None,
        mistake: str = "",
    ) -> None:
        """Calls `send` with the choice's fields, after a dialog if it has any or cannot be undone."""
        if choice.key in CONSEQUENCES or choice.fields:
            dialog = ChoiceDialog(self._owner, choice, self._follower.timeline, send)
            dialog.form.restore(typed or {}, mistake)
            dialog.open()
        else:
            send({})

    def send(self, request: Request) -> None:
        self.told.emit("", False)
        if self._follower.status is None and request.prompt_id is None:
            return self._amend(request)
        try:
            self._follower.link.request(request)
        except OSError as error:
            text = f"The runner could not be reached: {error.strerror}. Check the run's disk, then try again."
            return self.told.emit(text, True)
        self._unanswered.append(request)
        return self.sent.emit(request)

    def _amend(self, request: Request) -> None:
        def ended(is_done: bool, text: str) -> None:
            self.told.emit(f"Saved. {text}" if is_done else "", False)
            if not is_done:
                self._take_back(request, text)

        if request.action not in self.by_key or request.action in _NEED_A_RUNNER:
            self.told.emit("The test is no longer running, so nothing was done.", True)
        elif self.job.is_running:
            self._take_back(request, "The last change is still being saved. Try again in a moment.")
        else:
            self.told.emit("Saving the change…", False)
            self.job.start(partial(amend, self._follower.path, request), ended, _yes_to(request))

    def _ask(self, request: Request, question: str) -> None:
        confirm(
            self._owner,
            question,
            _yes_to(request),
            lambda: self.send(request.confirming(question)),
            lambda: self._take_back(request, question),
        )

    def _tell_of_no_answer(self, request: Request) -> None:
        """It is not sent again, since a swap that is repeated undoes itself."""
        if request.prompt_id is None and request.action in self.by_key.keys() - _NEED_A_RUNNER:
            what = "; ".join(filter(None, [_CHOICES[request.action].label, *request.values.values()]))
            self.told.emit(f"The runner ended without an answer. See if the log has this: {what}", True)

    def _take_back(self, request: Request, reason: str) -> None:
        """Hands the operator their form again, so that nothing has to be typed twice."""
        choice = _CHOICES.get(request.action)
        if choice and choice.fields:
            self.begin(choice, request.values, reason)
        elif self._follower.status is None:
            self.told.emit(f"Nothing was done. {reason}", True)


def _yes_to(request: Request) -> str:
    return "Set it aside" if request.action == "undo" else YES
