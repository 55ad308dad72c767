from .autoencoders import Autoencoder, VariationalAutoencoder
from .autoencoders.sparse import SparseAutoencoder
from .study import Study, study_run
from .verdicts import Judge, review_baseline
from .vibration import StateClassifier, study_vibration

__all__ = [
    "Autoencoder",
    "Judge",
    "SparseAutoencoder",
    "StateClassifier",
    "Study",
    "VariationalAutoencoder",
    "review_baseline",
    "study_run",
    "study_vibration",
]
