from .base import SavedEstimator
from .dense import Autoencoder, VariationalAutoencoder
from .network import Coder, Network, draw_codes
from .recipes import AUTOENCODERS, VARIATIONAL_AUTOENCODERS, Recipe
from .span import Floats, Span, fit_span
from .training import train

__all__ = [
    "AUTOENCODERS",
    "VARIATIONAL_AUTOENCODERS",
    "Autoencoder",
    "Coder",
    "Floats",
    "Network",
    "Recipe",
    "SavedEstimator",
    "Span",
    "VariationalAutoencoder",
    "draw_codes",
    "fit_span",
    "train",
]
