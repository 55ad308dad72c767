"""Measures a plan into a run, with an operator at the terminal or the window."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
