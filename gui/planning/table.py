"""A table of one of the plan's lists, such as its patches or its steps."""

from collections.abc import Sequence
from typing import Any

from PyQt6.QtCore import QAbstractItemModel, QAbstractTableModel, QModelIndex, Qt, pyqtSignal
from PyQt6.QtGui import QColor
from PyQt6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QLineEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from ...acquisition.plans.statements import KeyPath
from ..theme import THEMES, Theme, blend
from ..widgets import button, column, fill, label, row, tooltip
from .fields import PlanField
from .form import ChoiceBox, default_colour
from .source import PlanSource

_Role = Qt.ItemDataRole
_ROW_PX, _NARROWEST_PX, _NAME_PX = 26, 62, 130
_NO_PARENT = QModelIndex()


class _Entries(QAbstractTableModel):
    def __init__(self, parent: QWidget, source: PlanSource, key: str, fields: Sequence[PlanField]) -> None:
        super().__init__(parent)
        self.source, self.key, self.fields = source, key, fields
        self.theme, self._count = THEMES["dark"], 0

    def refresh(self) -> None:
        """Rows come and go at the end, so that the choice of a cell lasts."""
        count = self.source.draft.count(self.key)
        if count > self._count:
            self.beginInsertRows(_NO_PARENT, self._count, count - 1)
            self._count = count
            self.endInsertRows()
        elif count < self._count:
            self.beginRemoveRows(_NO_PARENT, count, self._count - 1)
            self._count = count
            self.endRemoveRows()
        if count:
            self.dataChanged.emit(self.index(0, 0), self.index(count - 1, len(self.fields) - 1))

    def rowCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.fields)

    def flags(self, index: QModelIndex) -> Qt.ItemFlag:
        return super().flags(index) | Qt.ItemFlag.ItemIsEditable

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == _Role.DisplayRole else None
        field = self.fields[section]
        heading = field.label + " ▾" * bool(field.choices)
        return {_Role.DisplayRole.value: heading, _Role.ToolTipRole.value: tooltip(field.tip)}.get(role)

    def data(self, index: QModelIndex, role: int = _Role.DisplayRole) -> Any:
        field, draft, base = self.fields[index.column()], self.source.draft, (self.key, index.row())
        match role:
            case _Role.EditRole:
                return field.text(draft, base)
            case _Role.DisplayRole:
                return field.text(draft, base) or field.placeholder(draft, base)
            case _Role.ToolTipRole:
                return tooltip(field.tip or field.text(draft, base))
            case _Role.ForegroundRole if not field.text(draft, base):
                return QColor(default_colour(self.theme))
            case _Role.BackgroundRole if any(field.holds(each.path, base) for each in self.source.mistakes):
                return QColor(blend(self.theme.card, self.theme.alarm, 0.35))
        return None

    def setData(self, index: QModelIndex, value: Any, role: int = _Role.EditRole) -> bool:
        field, base = self.fields[index.column()], (self.key, index.row())
        if index.row() < self.source.draft.count(self.key):
            self.source.edit(lambda draft: field.write(draft, base, value))
        return True


class _CellEditors(QStyledItemDelegate):
    def __init__(self, entries: _Entries) -> None:
        super().__init__(entries)
        self._entries = entries
        self.open_editor: QWidget | None = None

    def createEditor(
        self, parent: QWidget | None, option: QStyleOptionViewItem, index: QModelIndex
    ) -> QWidget:
        if self._entries.fields[index.column()].choices:
            self.open_editor = ChoiceBox(parent)
            self.open_editor.activated.connect(lambda: self.finish())
        else:
            self.open_editor = QLineEdit(parent)
            self.open_editor.setStyleSheet("padding: 0 2px; border-radius: 0;")
        return self.open_editor

    def destroyEditor(self, editor: QWidget | None, index: QModelIndex) -> None:
        if editor is self.open_editor:
            self.open_editor = None
        super().destroyEditor(editor, index)

    def setEditorData(self, editor: QWidget | None, index: QModelIndex) -> None:
        if isinstance(editor, ChoiceBox):
            labels = self._entries.fields[index.column()].choices_in(self._entries.source.draft)
            editor.offer(list(labels), index.data())
        else:
            super().setEditorData(editor, index)

    def setModelData(
        self, editor: QWidget | None, model: QAbstractItemModel | None, index: QModelIndex
    ) -> None:
        if isinstance(editor, QLineEdit):
            self._entries.setData(index, editor.text())
        elif isinstance(editor, ChoiceBox) and editor.currentText() != index.data():
            self._entries.setData(index, editor.currentText())

    def finish(self) -> None:
        if editor := self.open_editor:
            self.commitData.emit(editor)
            self.closeEditor.emit(editor)


class EntryTable(QWidget):
    """`noun` is what one entry of the list `key` is called. `usual` are the values that a new one has."""

    row_chosen = pyqtSignal()

    def __init__(
        self, source: PlanSource, key: str, noun: str, fields: Sequence[PlanField], hint: str, **usual: Any
    ) -> None:
        super().__init__()
        self._source, self.key, self._noun, self.fields = source, key, noun, fields
        self._entries = _Entries(self, source, key, fields)
        self._editors = _CellEditors(self._entries)
        self.view = QTableView()
        self.view.setModel(self._entries)
        self.view.setItemDelegate(self._editors)
        self.view.setAccessibleName(f"Table of {noun}s")
        # The table scrolls, so its page must not.
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.setWordWrap(False)
        self.view.setCornerButtonEnabled(False)
        self.view.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.view.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.view.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.view.clicked.connect(self._edit_cell)
        self._header, numbers = QHeaderView(Qt.Orientation.Horizontal), QHeaderView(Qt.Orientation.Vertical)
        self.view.setHorizontalHeader(self._header)
        self.view.setVerticalHeader(numbers)
        numbers.setDefaultSectionSize(_ROW_PX)
        self._header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        self._header.setMinimumSectionSize(_NARROWEST_PX)
        self._header.setResizeContentsPrecision(50)
        self._header.geometriesChanged.connect(self._share_width)
        if selection := self.view.selectionModel():
            selection.currentRowChanged.connect(self._show_choice)
        article = "an" if noun[0] in "aeiou" else "a"
        self.add = button(f"Add {article} {noun}", lambda: self.add_entry(**usual), "small")
        self.remove = button("Remove", self._remove, "small")
        self.up = button("Up", lambda: self._move(-1), "small")
        self.down = button("Down", lambda: self._move(1), "small")
        buttons = row(self.add, self.remove, self.up, self.down, (label(hint, "muted", wrap=True), 1))
        fill(self, column(buttons, (self.view, 1)))

    @property
    def current_row(self) -> int | None:
        index = self.view.currentIndex()
        return index.row() if index.isValid() else None

    def cell(self, number: int, name: str) -> QModelIndex:
        """In the row `number`, counted from 0, and the column of the field `name`."""
        return self._entries.index(number, [field.name for field in self.fields].index(name))

    def choose_row(self, number: int) -> None:
        self.view.setCurrentIndex(self._entries.index(number, max(self.view.currentIndex().column(), 0)))

    def add_entry(self, **values: Any) -> None:
        """Appends one with these `values`, and opens its name for typing."""
        self.commit()
        count = self._entries.rowCount()
        self._source.edit(lambda draft: draft.add_entry(self.key, **values))
        if self._entries.rowCount() > count:
            self.focus_on(self.fields[0], (self.key, count))

    def commit(self) -> None:
        """Puts into the plan what is still being typed."""
        self._editors.finish()

    def refresh(self, theme: Theme) -> None:
        self._entries.theme = theme
        self._entries.refresh()
        for number, field in enumerate(self.fields):
            self.view.setColumnHidden(number, not field.is_wanted(self._source.draft))
        self._share_width()
        self._show_choice()

    def fields_at(self, path: KeyPath) -> tuple[str, KeyPath, list[PlanField]]:
        """What the entry at `path` is called, its own path, and those of its fields that hold `path`."""
        draft, base = self._source.draft, path[:2]
        if not (len(base) == 2 and base[0] == self.key and isinstance(base[1], int)):
            return "", (), []
        title = f"{self._noun.capitalize()} {draft.get(*base, 'name') or base[1] + 1}"
        return title, base, [each for each in self.fields if each.holds(path, base) and each.is_wanted(draft)]

    def focus_on(self, field: PlanField, base: KeyPath) -> None:
        index = self.cell(int(base[1]), field.name)
        self.view.setFocus()
        self.view.setCurrentIndex(index)
        self.view.scrollTo(index)
        self._edit_cell(index)

    def _edit_cell(self, index: QModelIndex) -> None:
        if not self._editors.open_editor:
            self.view.edit(index)
            if isinstance(box := self._editors.open_editor, ChoiceBox):
                box.showPopup()

    def _share_width(self) -> None:
        """Each column is as wide as its text and has an equal share of the rest. Long names give way."""
        self.view.resizeColumnsToContents()
        header = self._header
        shown = [number for number in range(header.count()) if not header.isSectionHidden(number)]
        spare_px = header.width() - header.length()
        if spare_px < 0:
            header.resizeSection(0, max(_NAME_PX, header.sectionSize(0) + spare_px))
        for number in shown if spare_px > 0 else ():
            header.resizeSection(number, header.sectionSize(number) + spare_px // len(shown))

    def _show_choice(self) -> None:
        number = self.current_row
        self.remove.setEnabled(number is not None)
        self.up.setEnabled(bool(number))
        self.down.setEnabled(number is not None and number + 1 < self._entries.rowCount())
        self.row_chosen.emit()

    def _remove(self) -> None:
        self.commit()
        if (number := self.current_row) is not None:
            self._source.edit(lambda draft: draft.remove_entry(self.key, number))

    def _move(self, rows: int) -> None:
        self.commit()
        if (number := self.current_row) is not None:
            self._source.edit(lambda draft: draft.swap_entries(self.key, number, number + rows))
            self.choose_row(number + rows)
