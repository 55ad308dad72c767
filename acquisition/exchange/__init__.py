"""Other programs' files: reading them, importing them into a run, and exporting a run."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
