"""Opens the window, or says what the computer lacks. Importing this module loads no Qt."""

import ctypes
import functools
import gc
import importlib
import os
import re
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from ..acquisition import InputError

if TYPE_CHECKING:
    from PyQt6.QtCore import QCoreApplication

# The Debian packages whose names do not follow from the library's.
_PACKAGES = {
    "libglib-2.0.so.0": "libglib2.0-0",
    "libgthread-2.0.so.0": "libglib2.0-0",
    "libz.so.1": "zlib1g",
}
_WITHOUT_DISPLAY = "Use a desktop or `ssh -X`, or use `loadstep run`, `analyze` and `report` in the terminal."


def has_display() -> bool:
    """Whether a window would be seen."""
    if os.environ.get("QT_QPA_PLATFORM") in ("offscreen", "minimal"):
        return False
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def require_qt() -> None:
    """Raises InputError where Qt would fail to load, or abort the process."""
    platform = os.environ.get("QT_QPA_PLATFORM")
    if not (platform or has_display()):
        raise InputError(f"There is no display for the window. {_WITHOUT_DISPLAY}")
    try:
        qt = importlib.import_module("PyQt6")
        importlib.import_module("PyQt6.QtWidgets")
        plugin = Path(qt.__path__[0], "Qt6", "plugins", "platforms", "libqxcb.so")
        if (platform == "xcb" or not (platform or os.environ.get("WAYLAND_DISPLAY"))) and plugin.exists():
            _try_x_server(ctypes.CDLL(str(plugin)))
    except (ImportError, OSError) as error:
        raise InputError(explain_missing(str(error))) from error


def _try_x_server(xcb: ctypes.CDLL) -> None:
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    has_failed = xcb.xcb_connection_has_error(connection)
    xcb.xcb_disconnect(connection)
    if has_failed:
        raise InputError(f"The display {os.environ.get('DISPLAY')} does not answer. {_WITHOUT_DISPLAY}")


def explain_missing(loader_message: str) -> str:
    found = re.search(r"(lib[\w.+-]+?)\.so\.(\d+): cannot open", loader_message)
    if not found:
        return f"Qt cannot be loaded ({loader_message}). Reinstall it: pip install --force-reinstall PyQt6"
    stem, version = found.groups()
    library = f"{stem}.so.{version}"
    usual = f"{stem}-{version}" if stem[-1].isdigit() else stem + version
    package = _PACKAGES.get(library, usual.lower().replace("_", "-"))
    return (
        f"The window needs the system library {library}. On Debian or Ubuntu: sudo apt install {package}. "
        f"On Fedora: sudo dnf install '{library}()(64bit)'."
    )


@functools.cache
def make_application() -> "QCoreApplication":
    """The process's one Qt application, set up for the window."""
    from PyQt6.QtWidgets import QApplication

    application = QApplication.instance() or QApplication(["loadstep"])
    # The native styles ignore palettes, so only this one is legible in both themes.
    QApplication.setStyle("Fusion")
    # The thread that draws must get its turn quickly while another one judges sweeps.
    sys.setswitchinterval(0.0005)
    # The libraries' objects live for good, and looking through them would make each collection a stall.
    gc.freeze()
    # Each timeline of a long run is thousands of short-lived lists, which would set off full collections.
    gc.set_threshold(20_000)
    return application


def show_window(path: Path | None = None, read_only: bool = False) -> int:
    """Blocks until the window is closed, and gives the exit status.

    `path` is a plan, or a run, which may be yet to appear. With `read_only` the window only shows it.
    """
    require_qt()
    from .window import MainWindow

    application = make_application()
    window = MainWindow(path, read_only)
    window.show()
    # PyQt would abort on a fault in one view, and take the operator's controls with it.
    sys.excepthook = window.report_fault
    interrupt = signal.signal(signal.SIGINT, lambda *_: application.exit(130))
    try:
        return application.exec()
    finally:
        sys.excepthook = sys.__excepthook__
        signal.signal(signal.SIGINT, interrupt)
        window.let_go()
