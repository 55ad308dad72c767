"""Runs `loadstep` commands for the window, each in a process of its own."""

import os
import subprocess
import tempfile
import threading
from pathlib import Path

from PyQt6.QtCore import QObject, QProcess, QProcessEnvironment, pyqtSignal

from ...acquisition.background import DETACHED_FLAGS, module_command

_LONGEST_ERROR = 4000


class RunnerProcess:
    """A runner that outlives the window and the terminal that the window was started from."""

    def __init__(self, plan: Path, out: Path, simulate: bool) -> None:
        self.plan, self.simulate = plan, simulate
        # None while it runs, and empty if it ended well.
        self.failure: str | None = None
        arguments = ["run", str(plan), "--out", str(out), "--remote", *["--simulate"] * simulate]
        threading.Thread(target=self._run, args=(arguments,), daemon=True).start()

    def _run(self, arguments: list[str]) -> None:
        try:
            # A pipe would fill if the window froze, and break if it closed.
            with tempfile.TemporaryFile() as errors:
                code = subprocess.Popen(
                    module_command("loadstep.cli", *arguments),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                    start_new_session=True,
                    creationflags=DETACHED_FLAGS,
                ).wait()
                errors.seek(0)
                text = errors.read().decode(errors="replace").strip()[-_LONGEST_ERROR:]
            self.failure = (text or f"The runner ended unexpectedly (code {code}).") if code else ""
        except OSError as error:
            self.failure = f"The runner could not be started: {error}"


class Command(QObject):
    """A short command, whose output is shown as it comes. One that `listens` can be told answers."""

    printed = pyqtSignal(str)
    ended = pyqtSignal(bool)

    def __init__(self, parent: QObject, listens: bool = False) -> None:
        super().__init__(parent)
        self._process, self._output = QProcess(self), b""
        environment = QProcessEnvironment.systemEnvironment()
        environment.insert("PYTHONIOENCODING", "utf-8")
        self._process.setProcessEnvironment(environment)
        self._process.setProcessChannelMode(QProcess.ProcessChannelMode.MergedChannels)
        if not listens:
            self._process.setStandardInputFile(QProcess.nullDevice())
        self._process.readyRead.connect(self._read)
        self._process.finished.connect(self._finish)

    @property
    def is_running(self) -> bool:
        return self._process.state() != QProcess.ProcessState.NotRunning

    def start(self, *arguments: str) -> None:
        self._output = b""
        program, *words = module_command("loadstep.cli", *arguments)
        self._process.start(program, words)

    def tell(self, line: str) -> None:
        self._process.write(f"{line}\n".encode())

    def stop(self) -> None:
        if self.is_running:
            self._process.kill()
            self._process.waitForFinished()

    def _read(self) -> None:
        self._output += self._process.readAll().data()
        self.printed.emit(self._output.decode(errors="replace").strip())

    def _finish(self, code: int, status: QProcess.ExitStatus) -> None:
        self.ended.emit(code == 0 and status == QProcess.ExitStatus.NormalExit)
