from . import events
from .errors import InputError, StorageError
from .exchange import read_impedance, read_vibration
from .forces import newtons_in
from .names import checked_name, name_key
from .plans import Plan, load_plan, plan_template
from .quantities import QUANTITIES, QUANTITY_UNITS, Quantity, mean_spectrum, same_grid
from .records import Activity, Entry, Omission, Recording, Sensor, Spectra, Step, Sweep
from .running import ACTIONS, Choice, Field, Prompt, Request, RunnerLink, Status
from .running.link import live_folder
from .storage import Run, RunWriter, extend_run, open_run

__all__ = [
    "ACTIONS",
    "QUANTITIES",
    "QUANTITY_UNITS",
    "Activity",
    "Choice",
    "Entry",
    "Field",
    "InputError",
    "Omission",
    "Plan",
    "Prompt",
    "Quantity",
    "Recording",
    "Request",
    "Run",
    "RunWriter",
    "RunnerLink",
    "Sensor",
    "Spectra",
    "Status",
    "Step",
    "StorageError",
    "Sweep",
    "checked_name",
    "events",
    "extend_run",
    "live_folder",
    "load_plan",
    "mean_spectrum",
    "name_key",
    "newtons_in",
    "open_run",
    "plan_template",
    "read_impedance",
    "read_vibration",
    "same_grid",
]
