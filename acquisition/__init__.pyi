from . import events
from .errors import InputError, StorageError
from .exchange import read_impedance, read_vibration
from .exchange.export.contents import reading_columns
from .forces import newtons_in
from .geometry import Location, Position, Specimen
from .names import checked_name, name_key, ordinal
from .plans import Plan, load_plan, plan_template
from .quantities import QUANTITIES, QUANTITY_UNITS, Quantity, mean_spectrum, same_grid
from .readings import ReadingChannel, ReadingKind, first_standard, reading_kind
from .records import (
    Activity,
    Entry,
    Omission,
    Photo,
    ReadingLog,
    Recording,
    Sensor,
    Spectra,
    Step,
    Sweep,
    TestDetails,
    whole_if_any,
)
from .running import ACTIONS, Choice, Field, Prompt, Request, RunnerLink, Status
from .storage import Run, RunWriter, extend_run, live_folder, open_run

__all__ = [
    "ACTIONS",
    "QUANTITIES",
    "QUANTITY_UNITS",
    "Activity",
    "Choice",
    "Entry",
    "Field",
    "InputError",
    "Location",
    "Omission",
    "Photo",
    "Plan",
    "Position",
    "Prompt",
    "Quantity",
    "ReadingChannel",
    "ReadingKind",
    "ReadingLog",
    "Recording",
    "Request",
    "Run",
    "RunWriter",
    "RunnerLink",
    "Sensor",
    "Specimen",
    "Spectra",
    "Status",
    "Step",
    "StorageError",
    "Sweep",
    "TestDetails",
    "checked_name",
    "events",
    "extend_run",
    "first_standard",
    "live_folder",
    "load_plan",
    "mean_spectrum",
    "name_key",
    "newtons_in",
    "open_run",
    "ordinal",
    "plan_template",
    "read_impedance",
    "read_vibration",
    "reading_columns",
    "reading_kind",
    "same_grid",
    "whole_if_any",
]
