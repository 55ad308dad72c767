"""Writes the report, an export or a comparison, each by the command that does so."""

from pathlib import Path

from PyQt6.QtCore import QObject, QUrl, pyqtSignal
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QFileDialog, QWidget

from .commands import Command
from .setup import RUN_FILES

# The ending, and the options of `loadstep export`.
_EXPORTS = {
    "Excel: data and results (*.xlsx)": (".xlsx",),
    "Excel: results only (*.xlsx)": (".xlsx", "--results-only"),
    "CSV: data and results (*.csv)": (".csv",),
    "CSV: results only (*.csv)": (".csv", "--results-only"),
    "MATLAB (*.mat)": (".mat",),
    "Universal file: vibration (*.uff *.unv)": (".uff",),
}
_EXPORT_ENDINGS = (".xlsx", ".csv", ".mat", ".uff", ".unv")


class ResultFiles(QObject):
    # What the operator should be told, and whether it is a warning.
    told = pyqtSignal(str, bool)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._owner, self.command = parent, Command(self)
        self._out, self._output = Path(), ""
        self.command.printed.connect(self._keep_output)
        self.command.ended.connect(self._finish)

    def write_report(self, run: Path) -> None:
        if self._is_free() and (out := self._ask_for_page("Write the report", run.with_suffix(".html"))):
            self._start("Writing the report…", out, "report", str(run), "--out", str(out))

    def compare(self, near: Path | None) -> None:
        """`near` is a run in the folder to start from."""
        if not self._is_free():
            return
        title = "Choose the runs to compare"
        names, _ = QFileDialog.getOpenFileNames(self._owner, title, str(near or ""), RUN_FILES)
        suggested = Path(names[0]).with_name("comparison.html") if names else None
        if suggested and (out := self._ask_for_page("Write the comparison", suggested)):
            self._start("Comparing the runs…", out, "compare", *names, "--out", str(out))

    def export(self, run: Path) -> None:
        if not self._is_free():
            return
        suggested = str(run.with_suffix(""))
        name, kind = QFileDialog.getSaveFileName(self._owner, "Export", suggested, ";;".join(_EXPORTS))
        if name:
            ending, *options = _EXPORTS.get(kind, (".xlsx",))
            has_ending = name.lower().endswith(_EXPORT_ENDINGS)
            out = Path(name if has_ending else name + ending)
            # The dialog has asked before replacing the very name that it gave, and no other.
            options += ["--overwrite"] * (has_ending and out.exists())
            self._start("Exporting…", out, "export", str(run), str(out), *options)

    def _is_free(self) -> bool:
        if self.command.is_running:
            self.told.emit(f"{self._out.name} is still being written. Try again when it is done.", True)
        return not self.command.is_running

    def _ask_for_page(self, title: str, suggested: Path) -> Path | None:
        name, _ = QFileDialog.getSaveFileName(self._owner, title, str(suggested), "HTML (*.html)")
        if not name or name.lower().endswith((".html", ".htm")):
            return Path(name) if name else None
        page = Path(f"{name}.html")
        # The dialog asks before replacing the very name that it gives, and no other.
        return self._ask_for_page(title, page) if page.exists() else page

    def _start(self, doing: str, out: Path, *arguments: str) -> None:
        self._out, self._output = out, ""
        self.told.emit(doing, False)
        self.command.start(*arguments)

    def _keep_output(self, text: str) -> None:
        self._output = text

    def _finish(self, succeeded: bool) -> None:
        if not succeeded:
            cause = self._output.rpartition("\nError: ")[2]
            self.told.emit(f"{self._out.name} was not written. {cause[-400:]}", True)
            return
        lines = self._output.splitlines()
        warnings = [line for line in lines if line.startswith("Warning")]
        others = sum(line.startswith("Wrote") for line in lines) - 1
        beside = f", and {others} more beside it" if others > 0 else ""
        self.told.emit(" ".join([f"Wrote {self._out}{beside}.", *warnings]), bool(warnings))
        if self._out.suffix.lower() not in _EXPORT_ENDINGS:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(self._out)))
