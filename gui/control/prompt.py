"""A question of the runner's, with its choices."""

from collections.abc import Callable
from functools import partial

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QFrame, QPushButton, QScrollArea, QWidget

from ...acquisition import Choice, Prompt
from ...analysis.timeline import Timeline
from ..views.panel import short
from ..widgets import breakable, button, column, fill, label
from .forms import Form

WIDTH_PX = 300
# A double click on one prompt must not answer the next.
ARMING_MS = 500
_LARGE_LETTERS, _LONG_LETTERS = 90, 260


class PromptCard(QFrame):
    """The usual choice has its fields here. The others ask for theirs once they are chosen."""

    def __init__(
        self,
        prompt: Prompt,
        timeline: Timeline | None,
        answer: Callable[[Choice, Form | None], object] | None,
    ) -> None:
        super().__init__()
        self.prompt, self.form = prompt, Form(prompt.choices[0], timeline)
        self.buttons: dict[str, QPushButton] = {}
        self.setProperty("role", "fault" if prompt.kind == "fault" else "prompt")
        self.is_long = len(prompt.text) > _LONG_LETTERS
        layout = column((self._words(breakable(prompt.text)), 1), self.form, spacing=5)
        fill(self, layout, 10)
        self.form.setVisible(bool(answer and prompt.choices[0].fields))
        if answer:
            for number, choice in enumerate(prompt.choices):
                act = partial(answer, choice, None if number else self.form)
                made = button(short(choice.label, 38), act, "small" if number else "primary")
                made.setEnabled(False)
                # A button that kept the focus would hand it to the next prompt, and Space would press that.
                made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
                layout.addWidget(made)
                self.buttons[choice.key] = made
        QTimer.singleShot(ARMING_MS, self._arm)

    def _words(self, text: str) -> QWidget:
        """A long text scrolls, so that the buttons are always in reach."""
        if not self.is_long:
            return label(text, "large" if len(text) < _LARGE_LETTERS else "lead", wrap=True)
        area, words = QScrollArea(), label(text, wrap=True)
        words.setAlignment(Qt.AlignmentFlag.AlignTop)
        area.setWidget(words)
        area.setWidgetResizable(True)
        area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        return area

    def _arm(self) -> None:
        for made in self.buttons.values():
            made.setEnabled(True)
