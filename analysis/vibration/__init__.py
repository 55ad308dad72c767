"""What the views draw of a run's vibration: spectra, modes and latent drift."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
