"""The page from which a test is started or resumed: its plan, its bench and its file."""

from pathlib import Path

from PyQt6.QtCore import QEvent, QFileInfo, QSaveFile, pyqtSignal
from PyQt6.QtGui import QFontDatabase
from PyQt6.QtWidgets import (
    QButtonGroup,
    QFileDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QRadioButton,
    QWidget,
)

from ...acquisition import InputError, plan_template
from ...acquisition.plans import read_plan_text
from ..widgets import button, card, column, fill, label, row, say
from .commands import Command

_EXAMPLES = {
    "Beam, nine patches, 4294A": ("frp", "4294A", False),
    "Beam, nine patches, E4990A": ("frp", "E4990A", False),
    "Beam, nine patches, 4192A": ("frp", "4192A", False),
    "Beam, nine patches and four accelerometers": ("frp", "4294A", True),
    "Viaduct, accelerometers only": ("viaduct", "4294A", False),
}
PLAN_FILES, RUN_FILES = "Plans (*.toml)", "Runs (*.h5);;All files (*)"


class Setup(QWidget):
    # The plan, the run file, and whether to simulate.
    start_wanted = pyqtSignal(Path, Path, bool)
    run_wanted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.plan: Path | None = None
        self._saved_text = ""
        self.plan_name, self.editor = label("No plan is open.", "muted", wrap=True), QPlainTextEdit()
        self.editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.editor.setPlaceholderText(
            "A plan lists the instruments, sensors and load steps. Open one, or start a new one."
        )
        self.editor.setTabChangesFocus(True)
        new, examples = QPushButton("New plan"), QMenu(self)
        new.setMenu(examples)
        for name in _EXAMPLES:
            examples.addAction(f"{name}…", lambda name=name: self._ask_for_new(name))
        plan_row = row(label("1  Plan", "large"), None, button("Open a plan…", self._ask_for_plan), new)

        self.real, self.simulated = (
            QRadioButton("Real instruments"),
            QRadioButton("Simulator: nothing is measured"),
        )
        self._kinds = QButtonGroup(self)
        for kind in (self.real, self.simulated):
            self._kinds.addButton(kind)
            kind.toggled.connect(self._show_readiness)
        self.check = button("Check the bench", self._check)
        self.output = QPlainTextEdit()
        self.output.setReadOnly(True)
        self.output.setPlaceholderText(
            "The check tries the instruments, each sensor and the disk. It saves nothing."
        )
        self._errand = Command(self)
        self._errand.printed.connect(self._show_output)
        self._errand.ended.connect(self._show_readiness)

        self.out = QLineEdit()
        self.out.setAccessibleName("Run file")
        self.out.textChanged.connect(self._show_readiness)
        self.mistake, self.hint = label(role="problem", wrap=True), label(role="muted", wrap=True)
        self.start = button("Start the test", self._start, "primary")

        bench = column(label("2  Bench", "large"), self.real, self.simulated, self.check, (self.output, 1))
        file_row = row((self.out, 1), button("Choose…", self._ask_for_out))
        run = column(label("3  Run file", "large"), file_row, self.mistake, self.hint, self.start)
        heading = row(label("Set up a test", "headline"), None, button("Open a run…", self.run_wanted.emit))
        self._opening = column(plan_row, self.plan_name, (self.editor, 1))
        plan = card(self._opening)
        fill(self, column(heading, (row((plan, 3), (column((card(bench), 1), card(run)), 2)), 1)), 14)
        self.mistake.hide()
        self._show_readiness()

    @property
    def is_checking(self) -> bool:
        return self._errand.is_running

    def add_to_opening_page(self, widget: QWidget) -> None:
        self._opening.addWidget(widget, 1)

    def open_plan(self, path: Path) -> None:
        """Leaves the choice of bench open: whether data is real must never be a default."""
        if not (self.save_plan() and self._read(path)):
            return
        self.plan = path.resolve()
        self.plan_name.setText(f"{self.plan}\nEdits are saved when you check, start or close.")
        self.out.setText(str(self.plan.with_suffix(".h5")))
        self._kinds.setExclusive(False)
        for kind in (self.real, self.simulated):
            kind.setChecked(False)
        self._kinds.setExclusive(True)
        self._show_readiness()

    def prepare_resume(self, plan: Path | None, out: Path, simulated: bool) -> None:
        """A run's kind is settled, so here it is filled in. If its plan has moved, the operator finds it."""
        if not self.save_plan():
            return
        self.plan = None
        self.editor.clear()
        self.plan_name.setText("Open the plan of this run.")
        if plan:
            self.open_plan(plan)
        self.out.setText(str(out))
        (self.simulated if simulated else self.real).setChecked(True)
        self._show_readiness()

    def save_plan(self) -> bool:
        """Writes only what was edited here, so that edits made in another program stand."""
        text = self.editor.toPlainText()
        say(self.mistake, "")
        if self.plan and text != self._saved_text:
            file = QSaveFile(str(self.plan))
            if not (
                file.open(QSaveFile.OpenModeFlag.WriteOnly)
                and file.write(text.encode()) >= 0
                and file.commit()
            ):
                say(self.mistake, f"{self.plan} could not be saved: {file.errorString()}.")
                return False
            self._saved_text = text
        return True

    def event(self, a0: QEvent | None) -> bool:
        # The operator may be coming back from editing the plan in another program.
        is_back = a0 is not None and a0.type() == QEvent.Type.WindowActivate
        if is_back and self.plan and self.editor.toPlainText() == self._saved_text:
            self._read(self.plan)
        return super().event(a0)

    def _read(self, path: Path) -> bool:
        try:
            text = "\n".join(read_plan_text(path).splitlines()) + "\n"
        except (InputError, OSError) as error:
            say(self.mistake, str(error))
            return False
        if text != self.editor.toPlainText():
            self.editor.setPlainText(text)
        self._saved_text = self.editor.toPlainText()
        return True

    def stop_checking(self) -> None:
        self._errand.stop()

    def _ask_for_plan(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open a plan", str(self.plan or ""), PLAN_FILES)
        if name:
            kept = self.out.text() if self.plan is None else ""
            self.open_plan(Path(name))
            self.out.setText(kept or self.out.text())

    def _ask_for_new(self, example: str) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save the new plan as", "plan.toml", PLAN_FILES)
        if name:
            self.new_plan(Path(name), example)

    def new_plan(self, path: Path, example: str) -> None:
        kind, analyzer, vibration = _EXAMPLES[example]
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(plan_template(kind, analyzer, vibration=vibration))
        except OSError as error:
            say(self.mistake, f"{path} was not written: {error.strerror}. Choose another name.")
        else:
            self.open_plan(path)

    def _ask_for_out(self) -> None:
        # An existing run is continued, never replaced.
        options = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(self, "Run file", self.out.text(), RUN_FILES, options=options)
        if name:
            self.out.setText(name)

    def _out_path(self) -> Path:
        """A bare name lies beside the plan. Windows copies paths with quotes round them."""
        return (self.plan.parent if self.plan else Path.cwd()) / self.out.text().strip().strip('"')

    def _check(self) -> None:
        if self.save_plan():
            self.output.setPlainText("Checking…")
            simulate = ["--simulate"] * self.simulated.isChecked()
            self._errand.start("check", str(self.plan), "--out", str(self._out_path()), *simulate)
            self._show_readiness()

    def _start(self) -> None:
        if self.plan and self.save_plan():
            self.start_wanted.emit(self.plan, self._out_path(), self.simulated.isChecked())

    def _show_output(self, text: str) -> None:
        self.output.setPlainText(text)
        self.output.moveCursor(self.output.textCursor().MoveOperation.End)

    def _show_readiness(self) -> None:
        waits = (
            (self.plan is None, "Open a plan first."),
            (self._kinds.checkedButton() is None, "Choose real instruments or the simulator."),
            (not self.out.text().strip(), "Name the run file."),
            (self.is_checking, "The bench is being checked."),
        )
        obstacle = next((text for is_so, text in waits if is_so), "")
        exists = QFileInfo(str(self._out_path())).isFile()
        self.hint.setText(
            obstacle or ("This run exists, and will be continued." if exists else "A new run will be made.")
        )
        kind = "simulated test" if self.simulated.isChecked() else "test"
        self.start.setText(f"{'Resume' if exists else 'Start'} the {kind}")
        self.editor.setReadOnly(self.plan is None)
        for action in (self.check, self.start):
            action.setEnabled(not obstacle)
