"""The set-up page: its form, its file and its check of the bench."""

import pytest
from PyQt6.QtCore import QEvent, QPoint, Qt
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QLabel, QMessageBox

from loadstep.acquisition import extend_run, load_plan, plan_template
from loadstep.acquisition.events import PlanStored
from loadstep.acquisition.plans import parse_plan, stored_keys
from loadstep.acquisition.storage import plan_version
from loadstep.sim import FrpBeam, SimulatedBench
from tests.gui.setting_up import (
    ACCELEROMETERS_M,
    LEFT,
    LOADS_KN,
    PATCHES_M,
    click_on_specimen,
    enter,
    enter_cell,
    open_cell,
    saving_as,
    set_up_beam,
    turn_to,
)

TEMPLATE = plan_template()


@pytest.fixture
def plan(tmp_path):
    path = tmp_path / "plan.toml"
    path.write_text(TEMPLATE, encoding="utf-8")
    return path


@pytest.fixture
def setup(open_window, plan):
    """With the example open. It notes each start, and makes none."""
    window = open_window(plan)
    window.setup.start_wanted.disconnect()
    window.setup.starts = starts = []
    window.setup.start_wanted.connect(lambda *start: starts.append(start))
    return window.setup


@pytest.fixture
def new_editor(open_window, tmp_path):
    setup = open_window().setup
    with saving_as(tmp_path / "new.toml"):
        setup.new.click()
    return setup.editor


def question(widget):
    return next((box for box in widget.window().findChildren(QMessageBox) if box.isVisible()), None)


def press(box, text):
    next(button for button in box.buttons() if text in button.text()).click()


def test_a_beam_is_set_up_without_any_toml(open_window, tmp_path):
    window = open_window()
    set_up_beam(window, tmp_path / "B1 at 1.5 m")
    assert "the whole test" in window.setup.editor.duration.text()
    assert window.close()
    plan = load_plan(tmp_path / "B1 at 1.5 m.toml")
    assert (plan.title, plan.specimen_length_m) == ("Beam B1", 3)
    assert {patch.name: patch.position_m for patch in plan.sensors} == PATCHES_M
    assert {each.name: each.position_m for each in plan.accelerometers} == ACCELEROMETERS_M
    assert [patch.channel for patch in plan.sensors] == [101, 102, 103, 104]
    assert [reading.reading_channel().kind for reading in plan.readings] == ["deflection"]
    assert [step.load_kn for step in plan.steps] == [None, *LOADS_KN]
    assert (plan.sweep.stop_hz, plan.sweep.points) == (40_000, 301)


def test_a_slab_s_patches_are_clicked_dragged_and_undone(new_editor):
    editor = new_editor
    enter(editor.specimen.shape, "Slab or wall")
    enter(editor.specimen.body.inputs["Length, x"], "2000 mm")
    assert editor.mistake.text().startswith("Specimen, Width, y (m): fill this in.")
    enter(editor.specimen.body.inputs["Width, y"], "1,5")
    enter(editor.specimen.body.inputs["Supports"], "0,1 0,1; 1,9 0,1")
    turn_to(editor, "Patches")
    click_on_specimen(editor, 0.5, 1.2)
    editor.patches.table.add.click()
    assert editor.advice.text() == "Click on the specimen to place P2."
    click_on_specimen(editor, 1.5, 0.3)

    def positions_m():
        return [at_m for patch in editor.source.plan.sensors for at_m in patch.position_m]

    assert positions_m() == pytest.approx([0.5, 1.2, 1.5, 0.3], abs=0.011)
    assert editor.source.plan.specimen.supports_m == ((0.1, 0.1), (1.9, 0.1))
    start = editor.drawing.to_px((0.5, 1.2)).toPoint()
    QTest.mousePress(editor.drawing, LEFT, pos=start)
    QTest.mouseMove(editor.drawing, start - QPoint(500, 0))
    QTest.mouseRelease(editor.drawing, LEFT, pos=start - QPoint(500, 0))
    assert positions_m() == pytest.approx([0, 1.2, 1.5, 0.3], abs=0.011)
    editor.undo.click()
    assert positions_m()[0] == pytest.approx(0.5, abs=0.011)


def test_a_metered_reading_gets_the_columns_that_its_sensor_needs(setup):
    editor, table = setup.editor, setup.editor.readings.table
    turn_to(editor, "Readings")
    enter_cell(table, 0, "Read by", "(typed)")
    enter_cell(table, 1, "Unit", "µm/m")
    enter_cell(table, 1, "Sensor", "strain")
    assert editor.mistake.text() == "Reading Deflection, Gauge factor: fill this in."
    for name, text in {"Gauge factor": "2,1", "Gauge": "120", "Bridge": "quarter"}.items():
        enter_cell(table, 1, name, text)
    enter_cell(editor.readings.meters, 0, "Name", "logger")
    typed, strain, _ = editor.source.plan.readings
    assert (typed.meter, strain.meter, strain.gauge_factor, strain.scale) == (None, "logger", 2.1, None)


def test_the_form_changes_only_what_was_typed_and_text_stays_text(setup, plan):
    name = '<b>"Mid" \\ # é</b>'
    turn_to(setup.editor, "Patches")
    enter_cell(setup.editor.patches.table, 2, "Name", name)
    assert setup.save_plan()
    assert load_plan(plan).sensors[2].name == name
    before, after = TEMPLATE.splitlines(), plan.read_text("utf-8").splitlines()
    assert [old for old, new in zip(before, after, strict=True) if old != new] == ['name = "3"']
    enter_cell(setup.editor.patches.table, 2, "x", "7")
    assert setup.editor.mistake.text() == f"Patch {name}, x (m): lies outside 0 to the specimen's size."
    assert {each.textFormat() for each in setup.findChildren(QLabel)} == {Qt.TextFormat.PlainText}


def test_what_cannot_be_read_is_kept_and_start_goes_to_it(setup, plan):
    editor, table = setup.editor, setup.editor.steps.table
    turn_to(editor, "Steps")
    enter_cell(table, 3, "Load", "1,250")
    assert "could mean 1250 or 1.250" in editor.mistake.text()
    turn_to(editor, "Specimen")
    setup.simulated.click()
    setup.start.click()
    assert (setup.starts, table.view.currentIndex()) == ([], table.cell(3, "Load"))
    assert open_cell(table).text() == "1,250"
    # Start takes a value that is still being typed.
    QTest.keyClicks(open_cell(table), "12,5 kN")
    setup.start.click()
    assert setup.starts == [(plan, plan.with_suffix(".h5"), True)]
    assert (load_plan(plan).steps[3].name, load_plan(plan).steps[3].load_kn) == ("12.5kN", 12.5)


def test_ambiguous_loads_change_nothing_and_are_not_dropped_unasked(setup):
    turn_to(setup.editor, "Steps")
    enter(setup.editor.steps.loads, "10,20")
    assert setup.editor.mistake.text().startswith("Loads: In 10,20 a comma could part two loads")
    setup.simulated.click()
    setup.start.click()
    assert (setup.starts, setup.editor.source.text) == ([], TEMPLATE)
    assert not setup.window().close()
    press(question(setup), "Cancel")
    enter(setup.editor.steps.loads, "10, 20")
    assert [step.name for step in setup.editor.source.plan.steps] == ["baseline", "10kN", "20kN"]


@pytest.mark.parametrize("line", ["pionts = 5", "points = 5,5"])
def test_a_mistake_in_the_text_points_at_its_line(setup, line):
    editor = setup.editor
    turn_to(editor, "Text")
    editor.text.setPlainText(TEMPLATE.replace("[sweep]\n", f"[sweep]\n{line}\n"))
    turn_to(editor, "Instruments")
    assert editor.mistake.text().startswith(f"Line {TEMPLATE.splitlines().index('[sweep]') + 2}: ")
    assert editor.instruments.isEnabled() == ("," not in line)
    editor.go_to_mistake.click()
    assert editor.text.isVisible()
    assert editor.text.textCursor().block().text() == line


def test_the_arrow_keys_move_in_a_table(setup, qtbot):
    with qtbot.waitActive(setup.window()):
        setup.window().activateWindow()
    turn_to(setup.editor, "Steps")
    table = setup.editor.steps.table
    table.choose_row(1)
    table.view.setFocus()
    QTest.keyClick(setup.window().windowHandle(), Qt.Key.Key_Down)
    table.down.click()
    assert table.current_row == 3
    assert setup.editor.steps.loads.text().startswith("6 16 14 ")


def test_edits_made_in_another_program_stand(setup, plan):
    plan.write_bytes(edited := TEMPLATE.replace("FRP-s", "S").replace("\n", "\r\n").encode("utf-16"))
    QApplication.sendEvent(setup, QEvent(QEvent.Type.WindowActivate))
    assert setup.editor.specimen.test.inputs["Title"].text() == "Strengthened beam"
    assert setup.save_plan()
    assert plan.read_bytes() == edited


def test_edits_here_and_elsewhere_are_both_kept(setup, plan):
    QTest.keyClicks(setup.editor.specimen.test.inputs["Project"], "Mine")
    plan.write_text(theirs := f"{TEMPLATE}# theirs\n", encoding="utf-8")
    setup.open_plan(plan)
    assert "changed in another program" in question(setup).text()
    press(question(setup), "Cancel")
    with saving_as(plan.with_name("mine.toml")):
        setup.save_as.click()
    assert (plan.read_text("utf-8"), load_plan(plan.with_name("mine.toml")).test.project) == (theirs, "Mine")


def test_a_new_plan_never_replaces_a_file_or_continues_a_run(open_window, plan):
    setup = open_window().setup
    with saving_as(plan):
        setup.new.click()
    assert plan.read_text("utf-8") == TEMPLATE
    assert "Choose another name" in setup.mistake.text()
    plan.with_name("new.h5").touch()
    with saving_as(plan.with_name("new.toml")):
        setup.examples.actions()[-1].trigger()
    assert (len(setup.editor.source.plan.accelerometers), setup.out.text()) == (2, "new-2.h5")


def test_the_next_specimen_is_copied_from_a_run(setup, plan):
    text = TEMPLATE.replace("channel = 102", "channel = 102\ncapacitance_nf = 9")
    with extend_run(run := plan.with_name("B1.h5")) as writer:
        writer.log(PlanStored("B1", text, stored_keys(parse_plan(text)), plan_version()), "Stored.")
    with saving_as(plan.with_name("B2.toml")):
        setup.plan_like(run)
    assert setup.plan.read_text("utf-8") == TEMPLATE.replace('"FRP-strengthened beam"', '"B2"')
    assert (setup.out.text(), setup.start.isEnabled()) == ("B2.h5", False)
    setup.plan_like(plan.with_name("none.h5"))
    assert setup.mistake.isVisible()


def test_the_check_asks_for_the_leads_and_start_asks_about_a_failure(setup, wait):
    editor, check = setup.editor, setup.bench
    for _ in range(6):
        editor.source.edit(lambda draft: draft.remove_entry("sensors", 3))
    editor.source.edit(lambda draft: [draft.remove((key,)) for key in ("readings", "meters", "switch")])
    with SimulatedBench(FrpBeam(), channels={}) as bench:
        turn_to(editor, "Instruments")
        enter(editor.instruments.analyzer.inputs["Address"], bench.analyzer_resource)
        setup.real.click()
        setup.check.click()
        assert not setup.start.isEnabled()
        # The leads are said to be on the first patch while they hang loose.
        for name, patch, button in (
            ("1", None, check.connected),
            ("2", 1, check.connected),
            ("3", 1, check.skip),
        ):
            wait(lambda name=name: check.question.isVisible() and f"sensor {name}." in check.question.text())
            bench.connect(patch)
            button.click()
        wait(lambda: not setup.is_checking)
    assert "FAILED" in check.verdict.text()
    found = check.output.toPlainText()
    assert found.startswith("FAILED sensor 1:")
    assert "✓ sensor 2:" in found
    assert "Warning sensor 3: not checked" in found
    setup.start.click()
    assert "failed: sensor 1." in question(setup).text()
    assert not setup.starts
    press(question(setup), "Start anyway")
    assert len(setup.starts) == 1


def test_a_pasted_path_loses_its_quotes_and_each_position_may_have_a_unit(setup, plan):
    page = setup.editor.specimen
    enter(page.test.inputs["Mirror folder"], r'"D:\lab copies"')
    enter(page.body.inputs["Supports"], "100 mm, 1.33 m")
    assert setup.save_plan()
    assert load_plan(plan).mirror == r"D:\lab copies"
    assert list(load_plan(plan).specimen.supports_m) == [0.1, 1.33]
