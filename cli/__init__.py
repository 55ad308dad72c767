"""The `loadstep` command: it parses, calls and prints."""

from .start import main

__all__ = ["main"]
