"""The main window: its menus and keys, and which page it shows."""

import traceback
from collections.abc import Callable
from pathlib import Path
from types import TracebackType

from PyQt6.QtCore import QSize, Qt, QTimer
from PyQt6.QtGui import QAction, QActionGroup, QCloseEvent, QGuiApplication, QKeySequence
from PyQt6.QtWidgets import QFileDialog, QMainWindow, QMenu, QMenuBar, QWidget

from ..acquisition import RunnerLink
from .control.commands import RunnerProcess
from .control.console import Console
from .control.importing import ImportDialog
from .control.recent import RecentRuns
from .control.remembered import WindowSettings
from .control.results import ResultFiles
from .control.setup import RUN_FILES, Setup
from .following.follower import Follower
from .messages import MessagesDialog
from .theme import THEMES, apply_theme
from .views.dashboard import Dashboard
from .views.pages import PAGES
from .views.picture import ask_and_save
from .widgets import Stack, breakable, column, confirm, fill, label, say

_TICK_MS = 15


class MainWindow(QMainWindow):
    """Sets up, runs and shows a test. `path` and `read_only` are as for `show_window`."""

    def __init__(self, path: Path | None = None, read_only: bool = False) -> None:
        super().__init__()
        self._read_only, self._may_close = read_only, False
        self._settings = WindowSettings()
        self.follower: Follower | None = None
        self.dashboard: Dashboard | None = None
        self.console: Console | None = None
        self._runner: RunnerProcess | None = None

        self._pages, self.setup = Stack(), Setup()
        self._pages.addWidget(self.setup)
        self.message, centre = label(role="notice", wrap=True), QWidget()
        self.message.setContentsMargins(10, 0, 10, 4)
        fill(centre, column((self._pages, 1), self.message, spacing=0))
        self.message.hide()
        self.setCentralWidget(centre)
        self.setup.start_wanted.connect(self.start_test)
        self.setup.run_wanted.connect(self._ask_for_run)
        self.recent = RecentRuns(self._settings)
        self.recent.chosen.connect(self.open_run)
        self.setup.add_to_opening_page(self.recent)
        self.results = ResultFiles(self)
        self.results.told.connect(self._tell)
        self._build_menus()
        self.set_theme(self._settings.theme)
        screen = QGuiApplication.primaryScreen()
        self.resize(
            QSize(1366, 740).boundedTo(screen.availableSize() - QSize(0, 28)) if screen else QSize(1366, 740)
        )

        self.setWindowTitle("Loadstep")
        if path and path.suffix.lower() == ".toml":
            self.setup.open_plan(path)
        elif path:
            self.open_run(path)
        elif (last := self._last_run) and RunnerLink(last).is_live():
            self.open_run(last)
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self._timer.start(_TICK_MS)

    def open_run(self, path: Path, runner: RunnerProcess | None = None) -> None:
        self._drop_run()
        self.follower, self._runner = Follower(path.resolve()), runner
        afterwards = {
            "Write the report…": self._write_report,
            "Export…": self._export,
            "Import files…": self._import,
            "Compare runs…": self._compare_runs,
            "Next specimen like this one…": self._plan_next_specimen,
        }
        self.console = Console(self.follower, runner, self._settings, self._read_only, afterwards)
        self.console.acts.told.connect(self._tell)
        self.console.has_sound = self._sound.isChecked()
        self.console.resume_wanted.connect(self._prepare_resume)
        self.dashboard = Dashboard(self.follower, self._theme, self.console)
        self._pages.setCurrentIndex(self._pages.addWidget(self.dashboard))
        self.dashboard.setFocus()
        if not self._read_only:
            self._settings.note_opened(self.follower.path)
            self._bar.addMenu(self.console.acts.menu)
        self._run_actions.setEnabled(True)
        self.refresh()

    def start_test(self, plan: Path, out: Path, simulate: bool) -> None:
        """Joins the run's runner if it has one."""
        self.open_run(out, None if RunnerLink(out).is_live() else RunnerProcess(plan, out, simulate))

    def refresh(self) -> None:
        if self.follower and self.dashboard and self.console:
            # A fault in the one must not freeze the other.
            try:
                self.console.refresh()
            finally:
                self.dashboard.refresh()
            timeline = self.follower.timeline
            name = f"{'SIMULATED · ' * timeline.simulated}{timeline.title} · " if timeline else ""
            self.setWindowTitle(
                f"{name}{self.follower.path.name}{' (read-only)' * self._read_only} · Loadstep"
            )

    def set_theme(self, name: str) -> None:
        self._theme = THEMES.get(name, THEMES["dark"])
        self._settings.theme = name
        apply_theme(self, self._theme)
        self.setup.set_theme(self._theme)
        if self.dashboard:
            self.dashboard.theme = self._theme
            self.dashboard.invalidate()

    def report_fault(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        traceback.print_exception(kind, error, trace)
        self._tell(f"The window may be out of date: reopen it. The run is not affected. ({error!r})")

    def let_go(self) -> None:
        """Ends the window's own threads and processes. The runner is not one of them."""
        self._timer.stop()
        self.results.command.stop()
        self.recent.let_go()
        for dialog in self.findChildren(ImportDialog):
            dialog.job.stop()
        self.setup.stop_checking()
        self._drop_run()
        self._settings.save()

    def closeEvent(self, a0: QCloseEvent | None) -> None:
        text = ""
        if not self.setup.save_plan():
            text = "Your edits to the plan could not be saved."
        elif self.setup.is_checking:
            text = "The bench is being checked. If you close now, a switch channel may stay closed."
        elif self._is_saving:
            text = "A change to the run is being saved. If you close now, it may not be made."
        elif self.results.command.is_running:
            text = "A file is being written. If you close now, it will not be."
        elif self._is_controlling:
            text = (
                "The test goes on without the window, and will wait at its next question. "
                "Open Loadstep again to return to it; what you have typed is kept."
                "\n\nTo stop measuring, cancel and press Stop."
            )
        if text and a0 and not self._may_close:
            a0.ignore()
            confirm(self, text, "Close the window", self._close_anyway)
        else:
            self.let_go()

    @property
    def _is_controlling(self) -> bool:
        is_starting = self._runner and self._runner.failure is None
        return bool(not self._read_only and self.follower and (self.follower.status or is_starting))

    @property
    def _is_saving(self) -> bool:
        return bool(self.console and self.console.acts.job.is_running)

    def _close_anyway(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self.close)

    def _drop_run(self) -> None:
        self._tell("")
        self._run_actions.setEnabled(False)
        if self.follower and self.dashboard and self.console:
            self._bar.removeAction(self.console.acts.menu.menuAction())
            self.console.let_go()
            self.follower.close()
            self.dashboard.loader.close()
            self._pages.removeWidget(self.dashboard)
            self.dashboard.deleteLater()
        self.follower = self.dashboard = self.console = self._runner = None
        self.setWindowTitle("Loadstep")

    def _leave_run(self, then: Callable[[], object]) -> None:
        if self._is_saving:
            self._tell("A change to this run is being saved. Try again in a moment.")
        elif self._is_controlling:
            confirm(
                self, "This test goes on, but the window will no longer show its questions.", "Leave it", then
            )
        else:
            then()

    def _prepare_resume(self) -> None:
        timeline, runner, follower = self.follower and self.follower.timeline, self._runner, self.follower
        if follower and timeline:
            self.setup.prepare_resume(
                runner.plan if runner else timeline.plan_path, follower.path, timeline.simulated
            )
        self._drop_run()

    def _plan_next_specimen(self) -> None:
        def plan_like(run: Path) -> None:
            self._drop_run()
            self.setup.plan_like(run)

        if follower := self.follower:
            self._leave_run(lambda: plan_like(follower.path))

    def _ask_for_run(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Open a run", str(self._last_run or ""), RUN_FILES)
        if name:
            self._leave_run(lambda: self.open_run(Path(name)))

    @property
    def _last_run(self) -> Path | None:
        return next(iter(self._settings.recent_runs), None)

    def _write_report(self) -> None:
        if self.follower:
            self.results.write_report(self.follower.path)

    def _export(self) -> None:
        if self.follower:
            self.results.export(self.follower.path)

    def _compare_runs(self) -> None:
        self.results.compare(self._last_run)

    def _import(self) -> None:
        # A run that is being measured has its one writer.
        dialog = ImportDialog(
            self, self.follower.path if self.follower and not self._is_controlling else None
        )
        dialog.imported.connect(self._show_imported)
        dialog.open()

    def _show_imported(self, path: Path) -> None:
        if self._is_controlling:
            self._settings.note_opened(path.resolve())
        elif not (self.follower and self.follower.path == path.resolve()):
            self.open_run(path)

    def _tell(self, text: str, is_warning: bool = True) -> None:
        say(self.message, breakable(text[:500]), "notice" if is_warning else "title")

    def _build_menus(self) -> None:
        bar = self._bar = QMenuBar()
        # Those that need an open run.
        self._run_actions = QActionGroup(self)
        self._run_actions.setEnabled(False)
        self.setMenuBar(bar)
        file, view = QMenu("&File", bar), QMenu("&View", bar)
        bar.addMenu(file)

        def add(menu: QMenu, text: str, keys: str, act: Callable[[], object]) -> QAction:
            action = QAction(text, self)
            action.setShortcut(QKeySequence(keys))
            action.triggered.connect(lambda: act())
            menu.addAction(action)
            return action

        def on_run(act: Callable[[Dashboard], object]) -> Callable[[], object]:
            return lambda: self.dashboard and self.dashboard.frame and act(self.dashboard)

        if not self._read_only:
            add(file, "Set up a test", "Ctrl+N", lambda: self._leave_run(self._drop_run))
        add(file, "Open a run…", "Ctrl+O", self._ask_for_run)
        add(
            file,
            "Save a picture of this page…",
            "Ctrl+S",
            on_run(lambda shown: shown.frame and ask_and_save(shown.page, shown.frame)),
        )
        self._run_actions.addAction(add(file, "Write the report…", "Ctrl+R", self._write_report))
        self._run_actions.addAction(add(file, "Export…", "Ctrl+E", self._export))
        if not self._read_only:
            add(file, "Import files…", "Ctrl+I", self._import)
        add(file, "Compare runs…", "Ctrl+M", self._compare_runs)
        add(file, "Messages…", "", lambda: MessagesDialog(self).open())
        add(file, "Close the window", "Ctrl+Q", self.close)
        bar.addMenu(view)
        for index, name in enumerate(PAGES):
            add(
                view,
                name,
                f"Ctrl+{(index + 1) % 10}",
                on_run(lambda shown, index=index: shown.turn_to(index)),
            )
        view.addSeparator()
        add(view, "Step before", "Left", on_run(lambda shown: shown.step_by(-1)))
        add(view, "Step after", "Right", on_run(lambda shown: shown.step_by(1)))
        add(view, "Sensor before", "Up", on_run(lambda shown: shown.sensor_by(-1)))
        add(view, "Sensor after", "Down", on_run(lambda shown: shown.sensor_by(1)))
        add(view, "Follow the test", "End", on_run(lambda shown: shown.selection.follow()))
        view.addSeparator()
        add(
            view,
            "Light or dark",
            "Ctrl+T",
            lambda: self.set_theme("light" if self._theme is THEMES["dark"] else "dark"),
        )
        add(
            view,
            "Full screen",
            "F11",
            lambda: self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen),
        )
        self._sound = add(view, "Sound", "", self._set_sound)
        self._sound.setCheckable(True)
        self._sound.setChecked(True)

    def _set_sound(self) -> None:
        if self.console:
            self.console.has_sound = self._sound.isChecked()
