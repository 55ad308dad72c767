"""A titled group of fields, each for one key."""

from collections.abc import Sequence

from PyQt6.QtGui import QWheelEvent
from PyQt6.QtWidgets import QComboBox, QFormLayout, QLineEdit, QWidget

from ...acquisition.plans.statements import KeyPath
from ..theme import Theme, blend
from ..widgets import fill, label, tooltip
from .fields import PlanField
from .source import PlanSource


class ChoiceBox(QComboBox):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)

    def offer(self, labels: Sequence[str], chosen: str) -> None:
        """What the text has chosen is offered too, such as another package's driver."""
        self.clear()
        self.addItems(dict.fromkeys([*labels, chosen]))
        self.setCurrentText(chosen)

    def wheelEvent(self, e: QWheelEvent | None) -> None:
        # Scrolling past it must not change the plan.
        if e:
            e.ignore()


class KeyForm(QWidget):
    def __init__(self, source: PlanSource, title: str, fields: Sequence[PlanField]) -> None:
        super().__init__()
        self._source, self.title, self.fields = source, title, fields
        self.rows = QFormLayout()
        self.rows.setVerticalSpacing(5)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.rows.addRow(label(title, "title"))
        # By the field's name.
        self.inputs: dict[str, QLineEdit | ChoiceBox] = {}
        for field in fields:
            box = self.inputs[field.name] = ChoiceBox() if field.choices else QLineEdit()
            box.setToolTip(tooltip(field.tip))
            box.setAccessibleName(f"{title}: {field.label}")
            if isinstance(box, ChoiceBox):
                box.textActivated.connect(lambda text, field=field: self._write(field, text))
            else:
                box.editingFinished.connect(self.commit)
            self.rows.addRow(label(field.label), box)
        fill(self, self.rows)

    def commit(self) -> None:
        """Puts into the plan what is still being typed."""
        for field in self.fields:
            box = self.inputs[field.name]
            if isinstance(box, QLineEdit) and box.isModified():
                box.setModified(False)
                self._write(field, box.text())

    def refresh(self, theme: Theme) -> None:
        draft = self._source.draft
        for field in self.fields:
            box, text = self.inputs[field.name], field.text(draft)
            self.rows.setRowVisible(box, bool(field.is_wanted(draft)))
            if isinstance(box, ChoiceBox):
                box.offer(list(field.choices_in(draft)), text or field.placeholder(draft))
            else:
                box.setPlaceholderText(field.placeholder(draft))
                if not box.isModified() and box.text() != text:
                    box.setText(text)
                    box.setCursorPosition(0)
            mark_wrong(box, any(field.holds(mistake.path) for mistake in self._source.mistakes), theme)

    def fields_at(self, path: KeyPath) -> tuple[str, KeyPath, list[PlanField]]:
        """The group's title, the base of its keys, and those of its fields that hold `path`."""
        draft = self._source.draft
        return self.title, (), [each for each in self.fields if each.holds(path) and each.is_wanted(draft)]

    def focus_on(self, field: PlanField, base: KeyPath) -> None:
        self.inputs[field.name].setFocus()

    def _write(self, field: PlanField, text: str) -> None:
        self._source.edit(lambda draft: field.write(draft, (), text))


def mark_wrong(box: QWidget, is_wrong: bool, theme: Theme) -> None:
    style = f"QLineEdit, QComboBox {{ border: 2px solid {theme.alarm}; }}" * is_wrong
    if style != box.styleSheet():
        box.setStyleSheet(style)


def default_colour(theme: Theme) -> str:
    """Of a value that holds because the plan leaves it out."""
    return blend(theme.muted, theme.faint, 0.45)
