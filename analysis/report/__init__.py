"""The report to hand in, and its figures. It shows what `study_run` found and works out nothing itself."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
