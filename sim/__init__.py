"""A simulated laboratory: specimens, and instruments that speak the real wire protocols."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
