"""Turns a choice's fields into a form, and asks before anything that cannot be undone."""

from collections.abc import Callable

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QDialog, QFormLayout, QLineEdit, QWidget

from ...acquisition import Choice, InputError
from ...analysis.timeline import Timeline
from ..widgets import button, column, fill, label, row, say

# By the choice's key: what the operator should know before going on.
CONSEQUENCES = {
    "end": "The steps that are left will not be measured.",
    "skip": "Once the next load is applied, this measurement can never be made.",
    "skip_step": "This step will not be measured.",
    "changed": "What this step still lacks will never be measured.",
    "retire": "The sensor will not be measured again, unless you start a new baseline for it.",
    "baseline": "Damage so far will not show in sweeps that are judged against the new baseline.",
    "retake": "Retake only if no load was applied since. The old sweeps are kept as superseded.",
}


class Form(QWidget):
    def __init__(self, choice: Choice, timeline: Timeline | None) -> None:
        super().__init__()
        self._choice = choice
        self.inputs: dict[str, QLineEdit] = {}
        self.mistake = label(role="problem", wrap=True)
        layout = QFormLayout()
        layout.setVerticalSpacing(5)
        layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for field in choice.fields:
            widget = edit = QLineEdit()
            edit.setMaxLength(2000)
            if field.kind in ("sensor", "step") and timeline:
                named = (
                    timeline.steps if field.kind == "step" else [*timeline.sensors, *timeline.accelerometers]
                )
                widget = QComboBox()
                widget.addItems(["", *(item.name for item in named)])
                widget.setLineEdit(edit)
                # Completion would turn a typed 1 into 10.
                widget.setCompleter(None)
            widget.setAccessibleName(field.label)
            self.inputs[field.key] = edit
            layout.addRow(label(field.label), widget)
        fill(self, column(layout, self.mistake, spacing=4))
        self.mistake.hide()

    def typed(self) -> dict[str, str] | None:
        """None, with the mistake shown, if the runner would refuse it."""
        values = {key: edit.text() for key, edit in self.inputs.items()}
        try:
            self._choice.parse(values)
        except InputError as error:
            say(self.mistake, str(error))
            return None
        say(self.mistake, "")
        return values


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
        self.setMinimumWidth(460)
        self.form, self._on_done = Form(choice, timeline), on_done
        self.go = button(choice.label, self._confirm, "primary")
        self.go.setDefault(choice.key == "note")
        warning = label(role="notice", wrap=True)
        buttons = row(None, button("Cancel", self.reject), self.go)
        fill(
            self, column(label(choice.label, "large", wrap=True), warning, self.form, buttons, spacing=10), 16
        )
        say(warning, CONSEQUENCES.get(choice.key, ""))

    def _confirm(self) -> None:
        if (values := self.form.typed()) is not None:
            self.accept()
            self._on_done(values)
