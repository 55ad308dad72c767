"""The run on disk: sealed parts while it is measured, one HDF5 file at the end."""

from .ledger import Ledger
from .lock import is_being_written
from .mirror import Mirror
from .opening import extend_run, open_writer, versions
from .plan_versions import plan_version
from .run import Run, open_run
from .writer import RunWriter, describe_step, now_utc

__all__ = [
    "Ledger",
    "Mirror",
    "Run",
    "RunWriter",
    "describe_step",
    "extend_run",
    "is_being_written",
    "now_utc",
    "open_run",
    "open_writer",
    "plan_version",
    "versions",
]
