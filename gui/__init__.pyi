from .launch import has_display, make_application, require_qt, show_window
from .window import MainWindow

__all__ = ["MainWindow", "has_display", "make_application", "require_qt", "show_window"]
