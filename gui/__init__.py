"""The operator's window. It shows what `analysis` finds and passes the operator's word to the runner."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
