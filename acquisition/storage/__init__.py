"""The run on disk: sealed parts while it is measured, one HDF5 file at the end."""

from .ledger import STOPPED, Ledger
from .lock import is_being_written
from .mirror import Mirror, last_original, mirror_path, original_of
from .opening import extend_run, open_writer, versions
from .plan_versions import plan_version
from .run import Run, open_run
from .writer import RunWriter, describe_step, now_utc

__all__ = [
    "STOPPED",
    "Ledger",
    "Mirror",
    "Run",
    "RunWriter",
    "describe_step",
    "extend_run",
    "is_being_written",
    "last_original",
    "mirror_path",
    "now_utc",
    "open_run",
    "open_writer",
    "original_of",
    "plan_version",
    "versions",
]
