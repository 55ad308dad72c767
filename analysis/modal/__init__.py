"""Natural frequencies, damping and mode shapes from responses alone."""

from .mode import Mode

__all__ = ["Mode"]
