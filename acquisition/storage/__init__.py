"""The run on disk: sealed parts while it is measured, one HDF5 file at the end."""

from ..clock import now_utc
from .imports import imports_of, records_to_withdraw
from .journal import Journal, remove_journal_folder
from .ledger import Ledger
from .lock import is_being_written, live_folder
from .mirror import Mirror, last_original, mirror_path, original_of
from .opening import extend_run, follow_run, open_writer, versions, writers_run
from .placements import STOPPED
from .plan_versions import plan_version
from .run import Run, open_run
from .writer import RunWriter, describe_step

__all__ = [
    "STOPPED",
    "Journal",
    "Ledger",
    "Mirror",
    "Run",
    "RunWriter",
    "describe_step",
    "extend_run",
    "follow_run",
    "imports_of",
    "is_being_written",
    "last_original",
    "live_folder",
    "mirror_path",
    "now_utc",
    "open_run",
    "open_writer",
    "original_of",
    "plan_version",
    "records_to_withdraw",
    "remove_journal_folder",
    "versions",
    "writers_run",
]
