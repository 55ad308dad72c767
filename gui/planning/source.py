"""The plan's text, which the form and the text page both edit, and what follows from it."""

from collections.abc import Callable
from typing import Any

from PyQt6.QtCore import QObject, QTimer, pyqtSignal
from PyQt6.QtGui import QTextCursor, QTextDocument
from PyQt6.QtWidgets import QPlainTextDocumentLayout

from ...acquisition import InputError, Plan
from ...acquisition.plans.draft import PlanDraft
from ...acquisition.plans.mistakes import Mistake, PlanError

# Text that is being typed is judged once the typing rests.
_REST_MS = 300


class PlanSource(QObject):
    """The text is the only state, so one undo serves the form and the text alike."""

    changed = pyqtSignal()
    refused = pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.document = QTextDocument(self)
        self.document.setDocumentLayout(QPlainTextDocumentLayout(self.document))
        # While the text is not TOML, the draft is the last one that was.
        self.draft, self.is_toml = PlanDraft(""), True
        self.plan: Plan | None = None
        self.mistakes: list[Mistake] = []
        self._reviewed_text: str | None = None
        self._set_aside: dict[str, dict[str, Any]] = {}
        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.setInterval(_REST_MS)
        self._rest.timeout.connect(self.review)
        self.document.contentsChanged.connect(self._rest.start)

    @property
    def text(self) -> str:
        # `toPlainText` would change the no-break spaces in a name.
        return self.document.toRawText().replace("\N{PARAGRAPH SEPARATOR}", "\n")

    def load(self, text: str) -> None:
        """Begins anew, with nothing to undo."""
        self._set_aside.clear()
        self._reviewed_text = None
        self.document.setPlainText(text)
        self.review()

    def edit(self, change: Callable[[PlanDraft], object]) -> None:
        """Makes the whole `change` as one step to undo, or else none of it."""
        try:
            draft = PlanDraft(self.text, self._set_aside)
            change(draft)
        except InputError as error:
            self.refused.emit(str(error))
            return
        if draft.text != self.text:
            cursor = QTextCursor(self.document)
            cursor.beginEditBlock()
            cursor.select(QTextCursor.SelectionType.Document)
            cursor.insertText(draft.text)
            cursor.endEditBlock()
        self.review()

    def undo(self) -> None:
        self.document.undo()
        self.review()

    def redo(self) -> None:
        self.document.redo()
        self.review()

    def review(self) -> None:
        if self.text == self._reviewed_text:
            return
        self._reviewed_text = self.text
        try:
            self.draft, self.is_toml = PlanDraft(self.text), True
        except PlanError as error:
            self.plan, self.mistakes, self.is_toml = None, list(error.mistakes), False
        else:
            self.plan, self.mistakes = self.draft.review()
        self.changed.emit()
