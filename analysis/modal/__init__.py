"""Natural frequencies, damping and mode shapes from responses alone."""

from .identify import identify_modes, modes_of
from .mode import Mode, modal_assurance
from .response import ResponseSummary, summarize_response
from .settings import ModalSettings
from .tracking import follow_modes

__all__ = [
    "ModalSettings",
    "Mode",
    "ResponseSummary",
    "follow_modes",
    "identify_modes",
    "modal_assurance",
    "modes_of",
    "summarize_response",
]
