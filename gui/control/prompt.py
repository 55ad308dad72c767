"""A question of the runner's, with its choices."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy, QWidget

from ...acquisition import Choice, Prompt
from ...analysis.timeline import Timeline
from ..views.panel import short
from ..widgets import breakable, button, column, fill, label, say
from .forms import Form

WIDTH_PX = 300
# A double click on one prompt must not answer the next.
ARMING_MS = 500
_LARGE_LETTERS, _LONG_LETTERS = 90, 260
# With more fields than these, a small screen has no room for them all.
_FIELDS_THAT_FIT = 3


class PromptCard(QFrame):
    """The usual choice has its fields here. The others ask for theirs once they are chosen."""

    def __init__(
        self,
        prompt: Prompt,
        timeline: Timeline | None,
        answer: Callable[[Choice, Form | None], object] | None,
    ) -> None:
        super().__init__()
        usual = prompt.choices[0]
        self.prompt, self.form = prompt, Form(usual, timeline, is_narrow=True)
        self.buttons: dict[str, QPushButton] = {}
        self.setProperty("role", "fault" if prompt.kind == "fault" else "prompt")
        # What scrolls takes all the room that there is, and leaves the buttons in reach.
        has_long_text = len(prompt.text) > _LONG_LETTERS
        has_long_form = bool(answer) and len(usual.fields) > _FIELDS_THAT_FIT
        self.is_long = has_long_text or has_long_form
        words = self._words(has_long_text)
        layout = column(
            (_scrolling(words), 1) if has_long_text else words,
            (_scrolling(self.form), 2) if has_long_form else self.form,
            self.form.mistake,
            spacing=5,
        )
        fill(self, layout, 10)
        self.form.setVisible(bool(answer and usual.fields))
        if answer:
            for made in self._make_buttons(answer):
                layout.addWidget(made)
        QTimer.singleShot(ARMING_MS, self._arm)

    def _make_buttons(self, answer: Callable[[Choice, Form | None], object]) -> list[QPushButton]:
        prompt, usual = self.prompt, self.prompt.choices[0]
        # A value that looks like a slip is more often wrong than right.
        advised = "no" if prompt.kind == "slip" else usual.key
        # The Stop button is just above, and only after a fault is it a likely answer.
        choices = [choice for choice in prompt.choices if choice.key != "stop" or prompt.kind == "fault"]
        for choice in sorted(choices, key=lambda choice: choice.key != advised):
            act = partial(answer, choice, self.form if choice is usual else None)
            made = button(short(choice.label, 38), act, "primary" if choice.key == advised else "small")
            made.setEnabled(False)
            # If it asked for more than the card's width, the question would get too few lines.
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            # A button that kept the focus would hand it to the next prompt, and Space would press that.
            made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            self.buttons[choice.key] = made
        return list(self.buttons.values())

    def _words(self, is_long: bool) -> QWidget:
        """The order has to be read from the loading frame, so its step and its warning stand apart."""
        words, step, text, rest = QWidget(), self.prompt.step, self.prompt.text, ""
        if step:
            text, _, rest = text.removeprefix(f"Step {step}. ").partition("\n")
        size = "" if is_long else "large" if len(text) < _LARGE_LETTERS else "lead"
        heading, warning = label(role="title", wrap=True), label(role="notice", wrap=True)
        fill(words, column(heading, label(breakable(text), size, wrap=True), warning, None, spacing=2))
        say(heading, f"Step {step}" if step else "")
        say(warning, rest)
        return words

    def _arm(self) -> None:
        for made in self.buttons.values():
            made.setEnabled(True)


def _scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea()
    area.setWidget(content)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return area
