"""The pages of the form. Each is made of groups of fields and of tables."""

from collections.abc import Sequence

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QLayout, QLineEdit, QMenu, QScrollArea, QWidget

from ...acquisition import InputError
from ...acquisition.plans.draft import BLANK
from ...acquisition.plans.loads import loads_text, parse_loads_kn
from ..theme import Theme
from ..widgets import column, fill, label, row
from . import layout
from .form import ChoiceBox, KeyForm, mark_wrong
from .source import PlanSource
from .table import EntryTable


class FormPage(QScrollArea):
    # Whether the drawing is shown with it.
    has_drawing = False

    def __init__(self, source: PlanSource, parts: Sequence[KeyForm | EntryTable], content: QLayout) -> None:
        super().__init__()
        self.source, self.parts = source, parts
        inner = QWidget()
        fill(inner, content, 2)
        self.setWidget(inner)
        self.setWidgetResizable(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def commit(self) -> None:
        """Puts into the plan what is still being typed."""
        for part in self.parts:
            part.commit()

    def refresh(self, theme: Theme) -> None:
        for part in self.parts:
            part.refresh(theme)


class SpecimenPage(FormPage):
    has_drawing = True

    def __init__(self, source: PlanSource) -> None:
        self.test, self.body = KeyForm(source, "Test", layout.TEST), KeyForm(source, "Specimen", layout.SHAPE)
        self.shape = ChoiceBox()
        self.shape.addItems(layout.SHAPES)
        self.shape.activated.connect(self._reshape)
        self.body.rows.insertRow(1, label("Shape"), self.shape)
        super().__init__(source, (self.test, self.body), row((self.test, 1), (self.body, 1), spacing=20))
        QWidget.setTabOrder(self.test.inputs[layout.TEST[-1].name], self.shape)

    def refresh(self, theme: Theme) -> None:
        super().refresh(theme)
        self.shape.setCurrentIndex(min(len(self.source.draft.sides), len(layout.SHAPES)) - 1)

    def _reshape(self, index: int) -> None:
        self.source.edit(lambda draft: draft.set_sides([*draft.sides, BLANK, BLANK][: index + 1]))


class SensorsPage(FormPage):
    has_drawing = True

    def __init__(self, table: EntryTable, source: PlanSource) -> None:
        self.table = table
        super().__init__(source, (table,), column(table))


class ReadingsPage(FormPage):
    def __init__(self, source: PlanSource) -> None:
        hint = "Slow values, typed at each step or logged by a meter."
        self.table = EntryTable(source, "readings", "reading", layout.READINGS, hint)
        hint = "Add one, then choose it under Read by."
        self.meters = EntryTable(source, "meters", "meter", layout.METERS, hint, model="34970A")
        super().__init__(source, (self.table, self.meters), column((self.table, 2), (self.meters, 1)))
        self.usual = QMenu(self)
        for name, unit in layout.USUAL_READINGS.items():
            self.usual.addAction(
                f"{name} ({unit})", lambda name=name, unit=unit: self.table.add_entry(name=name, unit=unit)
            )
        self.usual.addAction("Another", lambda: self.table.add_entry())
        self.table.add.setMenu(self.usual)


class StepsPage(FormPage):
    def __init__(self, source: PlanSource) -> None:
        self.loads = QLineEdit()
        self.loads.setPlaceholderText("such as 10 20 35 50")
        self.loads.setAccessibleName("Loads in kN")
        self.loads.editingFinished.connect(self._take_loads)
        # Why the typed loads are not in the plan.
        self.complaint = ""
        hint = "The first step is the baseline, measured before any load."
        self.table = EntryTable(source, "steps", "step", layout.STEPS, hint)
        loads = row(label("Loads (kN)", "title"), (self.loads, 1))
        super().__init__(source, (self.table,), column(loads, (self.table, 1)))

    def commit(self) -> None:
        super().commit()
        self._take_loads()

    def refresh(self, theme: Theme) -> None:
        super().refresh(theme)
        if not (self.loads.isModified() or self.complaint):
            self.loads.setText(loads_text(self.source.draft.loads_kn))
        mark_wrong(self.loads, bool(self.complaint), theme)

    def _take_loads(self) -> None:
        if not self.loads.isModified():
            return
        self.loads.setModified(False)
        try:
            loads_kn, self.complaint = parse_loads_kn(self.loads.text()), ""
        except InputError as error:
            loads_kn, self.complaint = None, str(error)
        self.source.changed.emit()
        if loads_kn is not None:
            self.source.edit(lambda draft: draft.set_loads(loads_kn))


class InstrumentsPage(FormPage):
    def __init__(self, source: PlanSource) -> None:
        self.analyzer = KeyForm(source, "Impedance analyzer", layout.ANALYZER)
        self.switch, self.sweep = (
            KeyForm(source, "Switch", layout.SWITCH),
            KeyForm(source, "Sweep", layout.SWEEP),
        )
        self.daq = KeyForm(source, "Accelerometers' DAQ", layout.DAQ)
        self.simulator = KeyForm(source, "Simulator", layout.SIMULATOR)
        self._none = label("The instruments appear here once the plan has a sensor.", "muted")
        content = row(
            (column(self._none, self.analyzer, self.switch, None, spacing=14), 5),
            (column(self.sweep, None), 4),
            (column(self.daq, self.simulator, None, spacing=14), 5),
            spacing=20,
        )
        super().__init__(source, (self.analyzer, self.switch, self.sweep, self.daq, self.simulator), content)

    def refresh(self, theme: Theme) -> None:
        super().refresh(theme)
        draft = self.source.draft
        has_patches = bool(draft.get("sensors") or draft.get("analyzer"))
        has_accelerometers = bool(draft.get("accelerometers") or draft.get("daq"))
        for form in (self.analyzer, self.switch, self.sweep):
            form.setVisible(has_patches)
        self.daq.setVisible(has_accelerometers)
        self._none.setVisible(not (has_patches or has_accelerometers))
