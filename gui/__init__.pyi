from .launch import has_display, require_qt, show_window
from .window import MainWindow

__all__ = ["MainWindow", "has_display", "require_qt", "show_window"]
