"""Errors whose text is meant for the operator: the cause, then what to do."""


class InputError(ValueError):
    """A plan, file or option cannot be used as it stands."""


class StorageError(OSError):
    """A record could not be saved. Everything saved before it is intact."""
