"""Tells the user at home what happens in a run. Only the courier's process ever loads Apprise."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
