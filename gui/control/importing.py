"""The dialog that brings other programs' files into a run, as `loadstep import` does."""

from functools import partial
from pathlib import Path

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QDialog, QFileDialog, QLineEdit, QPlainTextEdit, QWidget

from ...acquisition import Choice, Field
from ..widgets import breakable, button, column, fill, label, row, say
from .forms import Form
from .jobs import Job
from .setup import RUN_FILES
from .work import import_into

# Each label has its option's name, since a refusal says which option to give.
_LABELS = (
    Field("sensor", "Sensor, if the files hold one (--sensor)"),
    Field("step", "Step, if the files hold one (--step)"),
    Field("pattern", "How a folder's files are named (--pattern)"),
    Field("steps", "The steps in order (--steps)"),
)
_IMPEDANCE = (
    Field("columns", "All columns (--columns)"),
    Field("quantity", "Quantity (--quantity)"),
    Field("frequency_unit", "Hz, kHz or MHz (--frequency-unit)"),
    Field("sweep", "Which sweep (--sweep)"),
    Field("sheet", "Which sheet (--sheet)"),
    Field("decimal", "Decimal mark (--decimal)"),
    Field("channels", "Which channels (--channels)"),
)
_HISTORIES = (
    Field("sample_rate_hz", "Sample rate (--sample-rate-hz)", "number", unit="Hz"),
    Field("unit", "Channels' unit (--unit)"),
    Field("sensitivity_mv_per_g", "Sensitivity (--sensitivity-mv-per-g)", "number", unit="mV/g"),
    Field("read_as", "Readings or vibration (--read-as)"),
    Field("start", "When a log began (--start)"),
    Field("join", "By time or cycles (--join)"),
)


class ImportDialog(QDialog):
    """It stays open, with the refusal or with how each file was read."""

    imported = pyqtSignal(Path)

    def __init__(self, parent: QWidget, run: Path | None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Loadstep")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(820)
        self.job = Job(self)
        self._sources: list[Path] = []
        self._chosen = label("A manifest, data files, or a folder of them.", "muted", wrap=True)
        self.out = QLineEdit(str(run or ""))
        self.out.setAccessibleName("Run file")
        self.out.setPlaceholderText("A run to add to, or the name of a new one")
        self.forms = [Form(Choice("", "", fields), None) for fields in (_LABELS, _IMPEDANCE, _HISTORIES)]
        self.forms[0].inputs["pattern"].setPlaceholderText("{sensor}_{step}_{repeat}.csv")
        self.forms[0].inputs["steps"].setPlaceholderText("new, cracked")
        self.has_options, options = QCheckBox("Say more about how to read the files"), QWidget()
        fill(options, row(*(column(form, None) for form in self.forms[1:]), spacing=16))
        options.hide()
        self.has_options.toggled.connect(options.setVisible)
        self.state, self.output = label(wrap=True), QPlainTextEdit()
        self.output.setReadOnly(True)
        self.output.setMinimumHeight(70)
        self.output.setPlaceholderText("Either all the files are imported, or the run stays as it is.")
        self.go = button("Import", self._start, "primary")
        choosing = (
            button("Choose files…", self._ask_for_files),
            button("Choose a folder…", self._ask_for_folder),
        )
        parts = column(
            label("Import files", "large"),
            row((self._chosen, 1), *choosing),
            row(label("Into the run"), (self.out, 1), button("Choose…", self._ask_for_run)),
            self.forms[0],
            self.has_options,
            options,
            self.state,
            (self.output, 1),
            row(None, button("Close", self.reject), self.go),
        )
        fill(self, parts, 16)
        self.state.hide()
        self.finished.connect(self.job.stop)

    def choose(self, sources: list[Path]) -> None:
        if sources:
            self._sources = sources
            more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
            self._chosen.setText(breakable(f"{sources[0]}{more}"))
            self.out.setText(self.out.text() or str(sources[0].parent / "run.h5"))

    def _ask_for_files(self) -> None:
        names, _ = QFileDialog.getOpenFileNames(self, "Choose a manifest, or data files")
        self.choose([Path(name) for name in names])

    def _ask_for_folder(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Choose a folder of data files")
        self.choose([Path(name)] if name else [])

    def _ask_for_run(self) -> None:
        # An existing run is added to, never replaced.
        options = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(self, "Run file", self.out.text(), RUN_FILES, options=options)
        self.out.setText(name or self.out.text())

    def _start(self) -> None:
        name = self.out.text().strip().strip('"')
        if not (self._sources and name):
            return self._show("Choose the files, and name the run.", "problem")
        values = {}
        for form in self.forms:
            if (typed := form.typed()) is None:
                return self.has_options.setChecked(True)
            values |= form.choice.parse(typed)
        # A bare name lies beside the files.
        out = self._sources[0].parent / name
        self.go.setEnabled(False)
        self.output.clear()
        self._show("Importing…", "muted")
        return self.job.start(partial(import_into, self._sources, out, values), partial(self._finish, out))

    def _finish(self, out: Path, is_done: bool, text: str) -> None:
        self.go.setEnabled(True)
        self.output.setPlainText(text)
        if is_done:
            self._show("Done. Check below that the files were read as you meant.", "title")
            self.imported.emit(out)
        else:
            self._show("Nothing was imported.", "problem")

    def _show(self, text: str, role: str) -> None:
        say(self.state, text, role)
