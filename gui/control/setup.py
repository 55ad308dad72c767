"""The page from which a test is started or resumed: its plan, its bench and its file."""

import itertools
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import QEvent, QFileInfo, pyqtSignal
from PyQt6.QtWidgets import QButtonGroup, QFileDialog, QLineEdit, QMenu, QPushButton, QRadioButton, QWidget

from ...acquisition import InputError, plan_template
from ...acquisition.names import MAX_NAME_LENGTH
from ...acquisition.plans.draft import PlanDraft
from ..planning.editor import PlanEditor
from ..theme import Theme
from ..widgets import Stack, breakable, button, card, column, confirm, fill, label, row, say, tooltip
from .checking import BenchCheck
from .planfile import PlanFile, draft_like

_EXAMPLES = {
    "Beam, nine patches": lambda: plan_template(mode="quick-first"),
    "Beam, nine patches and four accelerometers": lambda: plan_template(vibration=True, mode="quick-first"),
    "Viaduct, accelerometers only": lambda: plan_template("viaduct"),
}
PLAN_FILES, RUN_FILES = "Plans (*.toml)", "Runs (*.h5);;All files (*)"
_SIDE_PX = 330
_WELCOME = "A plan lists the specimen, its sensors, the instruments and the loads."
_NEXT_SPECIMEN = (
    "Copied from {}, without the specimen's name, details and photo, or its patches' own capacitances and "
    "bands. Check the positions and the loads."
)
_PLAN_FROM_RUN = "The plan is no longer where it was. This is the one that the run holds, saved beside it."
# A plan is never replaced, and a run is continued.
_NO_OVERWRITING = QFileDialog.Option.DontConfirmOverwrite


class Setup(QWidget):
    # The plan, the run file, and whether to simulate.
    start_wanted = pyqtSignal(Path, Path, bool)
    run_wanted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._file: PlanFile | None = None
        self.mistake, self.hint = label(role="problem", wrap=True), label(role="muted", wrap=True)
        self.editor, self.bench = PlanEditor(), BenchCheck()
        plan = self._build_plan_card()

        self.real = QRadioButton("Real instruments")
        self.simulated = QRadioButton("Simulator: nothing is measured")
        self.editor.tabs.currentChanged.connect(self.notice.hide)
        self._kinds = QButtonGroup(self)
        for kind in (self.real, self.simulated):
            self._kinds.addButton(kind)
            kind.toggled.connect(self._show_readiness)
        self.check = button("Check the bench", self._check)
        self.out = QLineEdit()
        self.out.setAccessibleName("Run file")
        self.start = button("Start the test", self._start, "primary")
        for signal in (self.out.textChanged, self.bench.ended, self.editor.source.changed):
            signal.connect(self._show_readiness)

        bench = column(label("2  Bench", "large"), self.real, self.simulated, self.check, (self.bench, 1))
        file_row = row((self.out, 1), button("Choose…", self._ask_for_out))
        run = column(label("3  Run file", "large"), file_row, self.hint, self.start)
        self._side = QWidget()
        self._side.setFixedWidth(_SIDE_PX)
        fill(self._side, column((card(bench), 1), card(run)))
        fill(self, column(self._build_heading(), self.mistake, (row((plan, 1), self._side), 1)), 12)
        self.mistake.hide()
        self._show_file(None)

    @property
    def plan(self) -> Path | None:
        return self._file.path if self._file else None

    @property
    def is_checking(self) -> bool:
        return self.bench.is_running

    def stop_checking(self) -> None:
        self.bench.stop()

    def set_theme(self, theme: Theme) -> None:
        self.editor.set_theme(theme)
        self.bench.set_theme(theme)

    def add_to_opening_page(self, widget: QWidget) -> None:
        """`widget` is shown while no plan is open."""
        self._opening.insertWidget(self._opening.count() - 1, widget, 100)

    def open_plan(self, path: Path) -> None:
        """Leaves the choice of bench open: whether data is real must never be a default."""
        self._leave_plan(lambda: self._show_file(PlanFile(path)))

    def new_plan(self, example: str | None = None) -> None:
        """Asks for its name. It has only a baseline, unless it is an `example`."""
        self._leave_plan(
            lambda: self._create(lambda title: _EXAMPLES[example]() if example else PlanDraft.new(title).text)
        )

    def plan_like(self, path: Path) -> None:
        """Makes the plan for the next specimen from the plan or run at `path`, and asks for its name."""

        def copy() -> None:
            draft = draft_like(path)

            def text_for(title: str) -> str:
                draft.make_next_specimen(title)
                return draft.text

            if self._create(text_for, path.parent):
                say(self.notice, _NEXT_SPECIMEN.format(path.name))

        self._leave_plan(copy)

    def prepare_resume(self, plan: Path | None, out: Path, simulated: bool) -> None:
        """A run's kind is settled, so here it is filled in. If its plan has moved, its own copy serves."""

        def prepare() -> None:
            self._show_file(None)
            self._welcome.setText(f"Open the plan of {out.name}.")
            if plan and QFileInfo(str(plan)).isFile():
                self.open_plan(plan)
            elif self._attempt(lambda: self._show_file(PlanFile.from_run(out))):
                say(self.notice, _PLAN_FROM_RUN)
            self.out.setText(str(out))
            (self.simulated if simulated else self.real).setChecked(True)

        self._leave_plan(prepare)

    def save_plan(self) -> bool:
        """Says whether the file now holds all that was typed. If not, the page says why."""
        self.editor.commit()
        file, text = self._file, self.editor.source.text
        if not (file and self._attempt(lambda: file.save(text))):
            return file is None
        if self.editor.steps.complaint:
            self.editor.show_mistake()
        return not self.editor.steps.complaint

    def event(self, a0: QEvent | None) -> bool:
        # The operator may be coming back from editing the plan in another program.
        if a0 is not None and a0.type() == QEvent.Type.WindowActivate and (file := self._file):
            self.editor.commit()
            is_saved = self.editor.source.text == file.saved_text and not self.editor.steps.complaint
            try:
                if is_saved and file.reread():
                    self.editor.load(file.saved_text)
            except InputError as error:
                say(self.mistake, breakable(str(error)))
        return super().event(a0)

    def _build_heading(self) -> QWidget:
        self.new = button("New plan…", self.new_plan)
        self.like = button("Next specimen like…", self._ask_for_model)
        self.like.setToolTip("Copies an earlier plan, or the plan in an earlier run.")
        examples, self.examples = QPushButton("Examples"), QMenu(self)
        examples.setMenu(self.examples)
        for name in _EXAMPLES:
            self.examples.addAction(f"{name}…", lambda name=name: self.new_plan(name))
        self._plan_buttons = self.new, self.like, examples, button("Open a plan…", self._ask_for_plan)
        heading, opening = QWidget(), button("Open a run…", self.run_wanted.emit)
        fill(heading, row(label("Set up a test", "headline"), None, *self._plan_buttons, opening))
        return heading

    def _build_plan_card(self) -> QWidget:
        self._welcome, opening = label(_WELCOME, "lead", wrap=True), QWidget()
        first_steps = row(
            button("New plan…", self.new_plan, "primary"), button("Open a plan…", self._ask_for_plan), None
        )
        self._opening = column(self._welcome, first_steps, None, spacing=12)
        fill(opening, self._opening)
        self._plan_pages = Stack()
        self._plan_pages.addWidget(opening)
        self._plan_pages.addWidget(self.editor)
        self.plan_name, self.notice = label(role="muted", wrap=True), label(role="notice", wrap=True)
        self.save, self.save_as = (
            button("Save", self.save_plan, "small"),
            button("Save as…", self._save_as, "small"),
        )
        title = row(label("1  Plan", "large"), (self.plan_name, 1), self.save, self.save_as, spacing=12)
        return card(column(title, self.notice, (self._plan_pages, 1)))

    def _attempt(self, act: Callable[[], object]) -> bool:
        say(self.mistake, "")
        try:
            act()
        except InputError as error:
            say(self.mistake, breakable(str(error)))
            return False
        finally:
            self._show_readiness()
        return True

    def _leave_plan(self, then: Callable[[], object]) -> None:
        if self.save_plan():
            self._attempt(then)
        else:
            reason = self.mistake.text() or self.editor.mistake.text()
            text = f"Not all that you typed could be saved. {reason}"
            confirm(self, text, "Drop these edits", lambda: self._attempt(then))

    def _show_file(self, file: PlanFile | None) -> None:
        self._file = file
        self.editor.turn_to(self.editor.specimen)
        self.editor.load(file.saved_text if file else "")
        self._plan_pages.setCurrentIndex(int(file is not None))
        self.plan_name.setToolTip(tooltip(str(file.path)) if file else "")
        self.out.setText(file.path.with_suffix(".h5").name if file else "")
        self.out.setCursorPosition(0)
        say(self.notice, "")
        self.bench.forget()
        self._kinds.setExclusive(False)
        for kind in (self.real, self.simulated):
            kind.setChecked(False)
        self._kinds.setExclusive(True)
        self._show_readiness()

    def _create(self, text_for: Callable[[str], str], folder: Path | None = None) -> bool:
        """`text_for` is given the new plan's title."""
        path = self._ask_for_name("Name the new plan", folder)
        if path:
            self._show_file(PlanFile.create(path, text_for(" ".join(path.stem.split())[:MAX_NAME_LENGTH])))
            # Another specimen's run must not be continued because it has the same name.
            names = (f"{path.stem}{f'-{number}' * (number > 1)}.h5" for number in itertools.count(1))
            self.out.setText(next(name for name in names if not path.with_name(name).exists()))
            self.out.setCursorPosition(0)
        return path is not None

    def _save_as(self) -> None:
        self.editor.commit()
        if path := self._ask_for_name("Save the plan as"):

            def save() -> None:
                is_run_named = self.plan and self._out_path() != self.plan.with_suffix(".h5")
                out = self._out_path() if is_run_named or self._has_run else path.with_suffix(".h5").name
                self._file = PlanFile.create(path, self.editor.source.text)
                self.plan_name.setToolTip(tooltip(str(path)))
                self.out.setText(str(out))

            self._attempt(save)

    def _ask_for_name(self, title: str, folder: Path | None = None) -> Path | None:
        suggested = (folder or self._folder) / "plan.toml"
        name, _ = QFileDialog.getSaveFileName(
            self, title, str(suggested), PLAN_FILES, options=_NO_OVERWRITING
        )
        return Path(name if name.lower().endswith(".toml") else f"{name}.toml") if name else None

    def _ask_for_plan(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open a plan", str(self._folder), PLAN_FILES)
        if name:
            resumed = (self.out.text(), self._kinds.checkedButton()) if self.plan is None else ("", None)
            self.open_plan(Path(name))
            if resumed[0] and resumed[1]:
                self.out.setText(resumed[0])
                resumed[1].setChecked(True)

    def _ask_for_model(self) -> None:
        kinds = "Plans and runs (*.toml *.h5)"
        name, _ = QFileDialog.getOpenFileName(self, "The plan or run to copy", str(self.plan or ""), kinds)
        if name:
            self.plan_like(Path(name))

    def _ask_for_out(self) -> None:
        suggested = str(self._out_path())
        name, _ = QFileDialog.getSaveFileName(self, "Run file", suggested, RUN_FILES, options=_NO_OVERWRITING)
        if name:
            self.out.setText(name)

    @property
    def _folder(self) -> Path:
        return self.plan.parent if self.plan else Path.cwd()

    def _out_path(self) -> Path:
        """A bare name lies beside the plan. Windows copies paths with quotes round them."""
        return self._folder / self.out.text().strip().strip('"')

    @property
    def _has_run(self) -> bool:
        return QFileInfo(str(self._out_path())).isFile()

    def _saved_plan(self, may_be_wrong: bool = False) -> Path | None:
        """None, with the mistake on show, unless the plan is saved and can be run."""
        if not self.save_plan():
            return None
        if self.editor.is_right or may_be_wrong:
            return self.plan
        self.editor.show_mistake()
        return None

    def _check(self) -> None:
        if plan := self._saved_plan():
            self.bench.start(plan, self._out_path())
            self._show_readiness()

    def _start(self) -> None:
        # A run may go on with the plan that it holds, even if the rules have changed since.
        if not (plan := self._saved_plan(may_be_wrong=self._has_run)):
            return

        def start() -> None:
            self.start_wanted.emit(plan, self._out_path(), self.simulated.isChecked())

        if failure := self.bench.failure:
            risk = "What is measured wrongly cannot be measured again once the next load is on."
            confirm(self, f"The last check of the bench failed: {failure}.\n\n{risk}", "Start anyway", start)
        else:
            start()

    def _show_readiness(self) -> None:
        is_chosen, text = self._kinds.checkedButton() is not None, self.editor.source.text
        waits = (
            (self.plan is None, "Make or open a plan first."),
            (not is_chosen, "Choose real instruments or the simulator."),
            (not self.out.text().strip(), "Name the run file."),
            (self.is_checking, "The bench is being checked."),
        )
        obstacle = next((words for is_so, words in waits if is_so), "")
        if self._has_run:
            outlook = "This run exists, and will be continued."
        elif self.editor.is_right:
            outlook = f"A new run will be made in {breakable(str(self._out_path().parent))}."
        else:
            outlook = "Complete the plan first."
        self.hint.setText(obstacle or outlook)
        kind = "simulated test" if self.simulated.isChecked() else "test"
        self.start.setText(f"{'Resume' if self._has_run else 'Start'} the {kind}")
        for action in (self.check, self.start):
            action.setEnabled(not obstacle)
        # A check that waits for the leads must stay in sight.
        for control in (self.real, self.simulated, *self._plan_buttons):
            control.setEnabled(not self.is_checking)
        self.bench.follow(text, self.simulated.isChecked() if is_chosen else None)
        for part in (self.save, self.save_as, self._side):
            part.setVisible(self._file is not None)
        state = (
            "saved"
            if self._file and text == self._file.saved_text
            else "saved when you check, start or close"
        )
        self.plan_name.setText(f"{self.plan.name} · {state}" if self.plan else "")
