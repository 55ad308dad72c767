"""Spares work on many large arrays its page faults."""

_KEPT_BYTES = 2**25


def keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block freed so far. Elsewhere this does nothing."""
    bytes(_KEPT_BYTES // 2)
