"""The run on disk: sealed parts while it is measured, one HDF5 file at the end."""

from .mirror import Mirror
from .run import Run, open_run
from .writer import RunWriter, extend_run, is_being_written, open_writer

__all__ = ["Mirror", "Run", "RunWriter", "extend_run", "is_being_written", "open_run", "open_writer"]
