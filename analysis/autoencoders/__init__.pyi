from .base import SavedEstimator
from .dense import Autoencoder, VariationalAutoencoder
from .network import Coder, Network
from .span import Floats, Span, fit_span

__all__ = [
    "Autoencoder",
    "Coder",
    "Floats",
    "Network",
    "SavedEstimator",
    "Span",
    "VariationalAutoencoder",
    "fit_span",
]
