"""Turns a choice's fields into a form, and asks before anything that cannot be undone."""

from collections.abc import Callable, Mapping

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QDialog, QFileDialog, QGridLayout, QLineEdit, QWidget

from ...acquisition import Choice, Field, InputError
from ...analysis.timeline import Timeline
from ..widgets import breakable, button, column, fill, label, row, say

# By the choice's key: what the operator should know before going on.
CONSEQUENCES = {
    "end": "The steps that are left will not be measured.",
    "skip": "Once the next load is applied, this measurement can never be made.",
    "skip_step": "This step will not be measured.",
    "go_on": "The step keeps what it has, and the rest of it will not be measured.",
    "changed": "What this step still lacks will never be measured.",
    "retire": "The sensor will not be measured again, unless you start a new baseline for it.",
    "baseline": "Damage so far will not show in sweeps that are judged against the new baseline.",
    "retake": "Retake only if no load was applied since. The old sweeps are kept in the file, unused.",
    "withdraw": "That import's data is no longer used. It stays in the file.",
}
# For the button, where the choice's own words are too many.
_VERBS = {
    "end": "End the test",
    "restore": "Restore",
    "correct": "Correct",
    "skip": "Skip it",
    "go_on": "Go on",
    "changed": "Measure nothing more",
}
_NUMBER_WIDTH_PX = 84
_PHOTO_FILES = "Photos (*.jpg *.jpeg *.png)"


class Form(QWidget):
    # With the text of each field, whenever the operator has typed.
    edited = pyqtSignal(dict)

    def __init__(self, choice: Choice, timeline: Timeline | None, is_narrow: bool = False) -> None:
        """In a narrow form the labels wrap, and the fields are just wide enough for a number."""
        super().__init__()
        self.choice = choice
        self.inputs: dict[str, QLineEdit] = {}
        self.mistake = label(role="problem", wrap=True)
        layout = QGridLayout()
        layout.setVerticalSpacing(5)
        layout.setColumnStretch(0 if is_narrow else 1, 1)
        for number, field in enumerate(choice.fields):
            self.inputs[field.key] = edit = QLineEdit()
            edit.setMaxLength(2000)
            widget = self._input_for(field, edit, timeline)
            widget.setAccessibleName(field.label)
            edit.setText(field.typed)
            edit.textEdited.connect(lambda: self.edited.emit(self._texts()))
            if is_narrow and field.kind == "text":
                edit.setPlaceholderText(field.label)
                layout.addWidget(widget, number, 0, 1, 2)
                continue
            if is_narrow:
                widget.setFixedWidth(_NUMBER_WIDTH_PX)
            layout.addWidget(label(field.label, wrap=is_narrow), number, 0)
            layout.addWidget(widget, number, 1)
        fill(self, column(layout, self.mistake, None, spacing=4))
        self.mistake.hide()

    def restore(self, typed: Mapping[str, str], mistake: str = "") -> None:
        """Fills in what was `typed` before, and says what was wrong with it."""
        for key in typed.keys() & self.inputs.keys():
            self.inputs[key].setText(typed[key])
        say(self.mistake, breakable(mistake))

    def typed(self) -> dict[str, str] | None:
        """None, with the mistake shown, if the runner would refuse it."""
        try:
            self.choice.parse(self._texts())
        except InputError as error:
            say(self.mistake, str(error))
            return None
        say(self.mistake, "")
        return self._texts()

    def _texts(self) -> dict[str, str]:
        return {key: edit.text() for key, edit in self.inputs.items()}

    def _input_for(self, field: Field, edit: QLineEdit, timeline: Timeline | None) -> QWidget:
        if field.kind == "file":
            holder = QWidget()
            fill(holder, row((edit, 1), button("Choose…", lambda: self._ask_for_photo(edit))))
            return holder
        if timeline is None or field.kind not in ("sensor", "step", "reading"):
            return edit
        named = {
            "sensor": [*timeline.sensors, *timeline.accelerometers],
            "step": timeline.steps,
            "reading": timeline.reading_channels,
        }
        box = QComboBox()
        box.addItems(["", *(item.name for item in named[field.kind])])
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        box.setLineEdit(edit)
        # Completion would turn a typed 1 into 10.
        box.setCompleter(None)
        return box

    def _ask_for_photo(self, edit: QLineEdit) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Choose a photo", edit.text(), _PHOTO_FILES)
        edit.setText(name or edit.text())


class ChoiceDialog(QDialog):
    """Takes a choice's fields and its confirmation. Enter confirms only what is harmless."""

    def __init__(
        self,
        parent: QWidget,
        choice: Choice,
        timeline: Timeline | None,
        on_done: Callable[[dict[str, str]], object],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Loadstep")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(640)
        self.form, self._on_done = Form(choice, timeline), on_done
        self.go = button(_VERBS.get(choice.key, choice.label), self._confirm, "primary")
        self.go.setDefault(choice.key == "note")
        warning = label(role="notice", wrap=True)
        buttons = row(None, button("Cancel", self.reject), self.go)
        fill(
            self, column(label(choice.label, "large", wrap=True), warning, self.form, buttons, spacing=10), 16
        )
        say(warning, CONSEQUENCES.get(choice.key, ""))
        # Qt would allow for the heading's lines at a far smaller width.
        self.resize(self.minimumWidth(), self.heightForWidth(self.minimumWidth()))

    def _confirm(self) -> None:
        if (values := self.form.typed()) is not None:
            self.accept()
            self._on_done(values)
