"""The plan as a form and as text, with its drawing, and its duration or its first mistake."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QColor, QFontDatabase, QKeyEvent, QTextCursor, QTextFormat
from PyQt6.QtWidgets import QPlainTextEdit, QTabBar, QTextEdit, QWidget

from ...acquisition.plans import Plan, sentence_of_durations, unjudged_loading
from ...acquisition.plans.mistakes import Mistake
from ..theme import THEMES, Theme, blend
from ..widgets import Stack, button, column, fill, label, row, say
from . import layout
from .form import KeyForm, default_colour
from .pages import FormPage, InstrumentsPage, ReadingsPage, SensorsPage, SpecimenPage, StepsPage
from .placing import PlacingDrawing
from .source import PlanSource
from .table import EntryTable

# A specimen that is taller than this share of its length gets more room than its table.
_TALL_SHARE = 0.35
# In a run these keys choose the step and the sensor.
_MOVING_KEYS = (Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_End)
_WORDS_FOR_KEYS = {
    field.keys[-1]: field.name for field in (*layout.STEPS, *layout.DAQ, *layout.SWEEP, *layout.SWITCH)
} | dict.fromkeys(("specimen_length_m", "specimen.size_m"), "the specimen's size")


@dataclass(frozen=True)
class _Pointer:
    """A mistake in the form's words, and the way to it."""

    sentence: str
    show: Callable[[], object]
    # Nothing is wrong yet: something is still to be filled in.
    is_to_do: bool = False


class PlanEditor(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._theme = THEMES["dark"]
        source = self.source = PlanSource(self)
        hint = "Positions count from the left end, or the lower left corner."
        self.specimen = SpecimenPage(source)
        self.patches = SensorsPage(EntryTable(source, "sensors", "patch", layout.PATCHES, hint), source)
        self.accelerometers = SensorsPage(
            EntryTable(source, "accelerometers", "accelerometer", layout.ACCELEROMETERS, ""), source
        )
        self.readings, self.steps = ReadingsPage(source), StepsPage(source)
        self.instruments, self.text = InstrumentsPage(source), QPlainTextEdit()
        self.text.setDocument(source.document)
        source.document.setDefaultFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setFont(source.document.defaultFont())
        self.text.setTabChangesFocus(True)
        self.text.setAccessibleName("The plan's text")
        self._forms: dict[str, FormPage] = {
            "Specimen": self.specimen,
            "Patches": self.patches,
            "Accelerometers": self.accelerometers,
            "Readings": self.readings,
            "Steps": self.steps,
            "Instruments": self.instruments,
        }
        self.tabs, self._pages = QTabBar(), Stack()
        self.tabs.setDrawBase(False)
        self.tabs.setExpanding(False)
        for name, page in (*self._forms.items(), ("Text", self.text)):
            self.tabs.addTab(name)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self._turn_page)

        self.drawing, self.advice, self._sketch = PlacingDrawing(source), label("", "muted", True), QWidget()
        fill(self._sketch, column((self.drawing, 1), self.advice, spacing=2))
        self.drawing.advised.connect(self.advice.setText)
        self.duration, self.mistake = label(wrap=True), label(role="problem", wrap=True)
        self._warning = label(role="notice", wrap=True)
        self.go_to_mistake = button("Show", self.show_mistake, "small")
        self.undo = button("Undo", lambda: self._after_commit(source.undo), "small")
        self.redo = button("Redo", lambda: self._after_commit(source.redo), "small")
        self._middle = column((self._pages, 3), (self._sketch, 2))
        status = row((column(self.duration, self._warning, self.mistake, spacing=2), 1), self.go_to_mistake)
        fill(self, column(row((self.tabs, 1), self.undo, self.redo), (self._middle, 1), status))
        source.changed.connect(self._refresh)
        source.refused.connect(lambda text: say(self.mistake, text))
        for page in (self.patches, self.accelerometers):
            page.table.row_chosen.connect(self._refresh_drawing)

    @property
    def is_right(self) -> bool:
        """Whether the plan can be run, and holds all that was typed."""
        return self.source.plan is not None and not self.steps.complaint

    def load(self, text: str) -> None:
        """Shows another plan, with nothing typed or chosen in it."""
        self.commit()
        self.steps.complaint = ""
        self.source.load("")
        self.source.load(text)
        if not self.source.is_toml:
            self.show_mistake()

    def commit(self) -> None:
        """Puts into the plan what is still being typed."""
        for page in self._forms.values():
            page.commit()
        self.source.review()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        # A placeholder here is mostly the value that holds, and must be legible.
        self.setStyleSheet(
            f"QLineEdit {{ placeholder-text-color: {default_colour(theme)}; }}"
            f"QTableView {{ gridline-color: {theme.border}; }}"
        )
        self._refresh()

    def turn_to(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def show_mistake(self) -> None:
        """Goes to the field of the first mistake, or else to its line."""
        self.commit()
        if pointer := self._first_pointer():
            pointer.show()

    def event(self, a0: QEvent | None) -> bool:
        if (
            isinstance(a0, QKeyEvent)
            and a0.type() == QEvent.Type.ShortcutOverride
            and a0.key() in _MOVING_KEYS
        ):
            a0.accept()
            return True
        return super().event(a0)

    def _after_commit(self, act: Callable[[], object]) -> None:
        self.commit()
        act()

    def _turn_page(self, index: int) -> None:
        self.commit()
        self._pages.setCurrentIndex(index)
        self._refresh()

    def _refresh(self) -> None:
        source = self.source
        for page in self._forms.values():
            page.setEnabled(source.is_toml)
            page.refresh(self._theme)
        for index, key in ((1, "sensors"), (2, "accelerometers"), (3, "readings"), (4, "steps")):
            name, count = list(self._forms)[index], source.draft.count(key)
            self.tabs.setTabText(index, f"{name} ({count})" if count else name)
        self.undo.setEnabled(source.document.isUndoAvailable())
        self.redo.setEnabled(source.document.isRedoAvailable())
        plan, pointer = source.plan if self.is_right else None, self._first_pointer()
        say(self.duration, self._in_words(sentence_of_durations(plan)) if plan else "")
        say(self._warning, _warning_of(plan) if plan else "")
        more = len(source.mistakes) + bool(self.steps.complaint) - 1
        say(self.mistake, pointer.sentence + f" ({more} more)" * (more > 0) if pointer else "")
        self.mistake.setStyleSheet(f"color: {self._theme.accent};" if pointer and pointer.is_to_do else "")
        self.go_to_mistake.setVisible(pointer is not None)
        self.text.setExtraSelections([self._highlight(each.line) for each in source.mistakes if each.line])
        self._refresh_drawing()

    def _refresh_drawing(self) -> None:
        page = self._pages.currentWidget()
        self._sketch.setVisible(isinstance(page, FormPage) and page.has_drawing)
        self.drawing.setEnabled(self.source.is_toml)
        self.drawing.refresh(self._theme, page.table if isinstance(page, SensorsPage) else None)
        outline = self.drawing.sketch and self.drawing.sketch.outline
        (left, bottom), (right, top) = outline.body if outline else ((0, 0), (1, 0))
        is_tall = top - bottom > _TALL_SHARE * (right - left)
        self._middle.setStretch(1, 4 if is_tall or page is self.specimen else 2)

    def _first_pointer(self) -> _Pointer | None:
        if self.steps.complaint:
            return _Pointer(
                f"Loads: {self.steps.complaint}", lambda: self._focus(self.steps, self.steps.loads)
            )
        return self._pointer_to(self.source.mistakes[0]) if self.source.mistakes else None

    def _pointer_to(self, mistake: Mistake) -> _Pointer:
        draft, is_form = self.source.draft, self._pages.currentWidget() is not self.text
        if mistake.path == ("sensors",) and not (draft.get("sensors") or draft.get("accelerometers")):
            if not draft.specimen.size_m:
                length = self.specimen.body.inputs[layout.SHAPE[0].name]
                return _Pointer(
                    "Next: give the specimen's size.", lambda: self._focus(self.specimen, length), True
                )
            return _Pointer("Next: add patches or accelerometers.", lambda: self.turn_to(self.patches), True)
        for page in self._forms.values() if is_form else ():
            for part in page.parts:
                if pointer := self._pointer_in(page, part, mistake):
                    return pointer
        place = f"Line {mistake.line}" if mistake.line else "The text"
        return _Pointer(f"{place}: {mistake.sentence}", lambda: self._show_line(mistake.line or 1))

    def _pointer_in(self, page: FormPage, part: KeyForm | EntryTable, mistake: Mistake) -> _Pointer | None:
        draft, (title, base, fields) = self.source.draft, part.fields_at(mistake.path)
        if not fields:
            return None
        # Of a position's coordinates, it is the one that cannot be read, or else one that is blank.
        field = max(fields, key=lambda each: (bool(each.complaint(draft, base)), not each.text(draft, base)))
        is_blank = not field.text(draft, base) and re.search("missing|valid number", mistake.text)
        text = field.complaint(draft, base) or ("fill this in" if is_blank else self._in_words(mistake.text))

        def show() -> None:
            self.turn_to(page)
            part.focus_on(field, base)

        return _Pointer(f"{title}, {field.label}: {text.rstrip('.')}.", show, bool(is_blank))

    def _in_words(self, text: str) -> str:
        """The form's names in place of the keys, unless the text is on show."""
        if self._pages.currentWidget() is self.text:
            return text
        return re.sub(r"(?:specimen\.)?\w+_\w+", lambda key: _WORDS_FOR_KEYS.get(key[0], key[0]), text)

    def _focus(self, page: QWidget, widget: QWidget) -> None:
        self.turn_to(page)
        widget.setFocus()

    def _show_line(self, line: int) -> None:
        self._focus(self.text, self.text)
        self.text.setTextCursor(self._highlight(line).cursor)
        self.text.centerCursor()

    def _highlight(self, line: int) -> QTextEdit.ExtraSelection:
        selection = QTextEdit.ExtraSelection()
        selection.cursor = QTextCursor(self.source.document.findBlockByNumber(line - 1))
        selection.format.setBackground(QColor(blend(self._theme.card, self._theme.alarm, 0.3)))
        selection.format.setProperty(QTextFormat.Property.FullWidthSelection, True)
        return selection


def _warning_of(plan: Plan) -> str:
    if len(plan.steps) == 1 and not plan.steps[0].count:
        return "The plan has only its baseline. Type the loads under Steps."
    return unjudged_loading(plan) or ""
