"""Works the set-up form with the mouse and the keys, as an operator does. No TOML is typed."""

from unittest import mock

from PyQt6.QtCore import Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QComboBox, QFileDialog, QLineEdit

LEFT = Qt.MouseButton.LeftButton
PATCHES_M = {"Left-bottom": 0.6, "Mid-bottom": 1.5, "Mid-top": 1.8, "Right-bottom": 2.4}
ACCELEROMETERS_M = {"Quarter": 0.75, "Midspan": 1.5}
LOADS_KN = [10, 20, 35, 50, 65, 80]


def saving_as(path):
    return mock.patch.object(QFileDialog, "getSaveFileName", return_value=(str(path), ""))


def turn_to(editor, name):
    index = next(n for n in range(editor.tabs.count()) if editor.tabs.tabText(n).startswith(name))
    QTest.mouseClick(editor.tabs, LEFT, pos=editor.tabs.tabRect(index).center())
    QApplication.processEvents()


def enter(box, text):
    """Types over a field and presses Enter, or picks from a list."""
    assert box.isVisible()
    if isinstance(box, QComboBox):
        assert box.findText(text) >= 0
        box.showPopup()
        box.view().setCurrentIndex(box.model().index(box.findText(text), 0))
        QTest.keyClick(box.view(), Qt.Key.Key_Return)
    else:
        box.selectAll()
        QTest.keyClick(box, Qt.Key.Key_Delete)
        # QTest has keys for ASCII only.
        box.insert(text)
        QTest.keyClick(box, Qt.Key.Key_Return)
    QApplication.processEvents()


def open_cell(table):
    editors = table.view.viewport().findChildren((QLineEdit, QComboBox))
    return next(editor for editor in editors if editor.isVisible())


def enter_cell(table, row, name, text):
    table.view.scrollTo(table.cell(row, name))
    QTest.mouseClick(table.view.viewport(), LEFT, pos=table.view.visualRect(table.cell(row, name)).center())
    enter(open_cell(table), text)


def click_on_specimen(editor, *point_m):
    QTest.mouseClick(editor.drawing, LEFT, pos=editor.drawing.to_px((*point_m, 0)[:2]).toPoint())
    QApplication.processEvents()


def set_up_beam(window, plan_path):
    """A 3 m beam with four named patches, two accelerometers, a typed deflection and six loads.

    The sweeps and recordings are short, and the baseline has three of each.
    """
    setup, editor = window.setup, window.setup.editor
    with saving_as(plan_path):
        QTest.mouseClick(setup.new, LEFT)
    enter(editor.specimen.test.inputs["Title"], "Beam B1")
    enter(editor.specimen.body.inputs["Length, x"], "3 m")

    turn_to(editor, "Patches")
    for name, at_m in PATCHES_M.items():
        click_on_specimen(editor, at_m)
        enter(open_cell(editor.patches.table), name)
    turn_to(editor, "Accelerometers")
    for row, (name, at_m) in enumerate(ACCELEROMETERS_M.items()):
        click_on_specimen(editor, at_m)
        enter(open_cell(editor.accelerometers.table), name)
        enter_cell(editor.accelerometers.table, row, "Sensitivity", "1000")

    turn_to(editor, "Readings")
    next(action for action in editor.readings.usual.actions() if "Deflection" in action.text()).trigger()
    turn_to(editor, "Steps")
    enter(editor.steps.loads, "10 20 35 50 65 80")

    turn_to(editor, "Instruments")
    page = editor.instruments
    enter(page.switch.inputs["Model"], "34970A")
    for name, text in {"To": "40000", "Points": "301", "Baseline sweeps": "3"}.items():
        enter(page.sweep.inputs[name], text)
    for name, text in {"Duration": "8", "Baseline recordings": "3"}.items():
        enter(page.daq.inputs[name], text)


def start_beam_test(window, plan_path, wait):
    """Sets the beam up, checks the simulated bench and starts. Returns the run file's path."""
    set_up_beam(window, plan_path)
    setup = window.setup
    setup.simulated.click()
    QTest.mouseClick(setup.check, LEFT)
    wait(lambda: not setup.is_checking)
    assert setup.bench.verdict.text() == "The simulated bench is ready.", setup.bench.output.toPlainText()
    QTest.mouseClick(setup.start, LEFT)
    return plan_path.with_suffix(".h5")
