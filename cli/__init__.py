"""The `loadstep` command: it parses, calls and prints."""

from .app import main

__all__ = ["main"]
