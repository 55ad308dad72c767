from .errors import InputError, StorageError
from .exchange import read_impedance, read_vibration
from .plans import Plan, load_plan, plan_template
from .records import QUANTITY_UNITS, Entry, Recording, Sensor, Spectra, Step, Sweep
from .running import ACTIONS, Choice, Field, Prompt, Request, RunnerLink, Status
from .storage import Run, RunWriter, extend_run, open_run

__all__ = [
    "ACTIONS",
    "QUANTITY_UNITS",
    "Choice",
    "Entry",
    "Field",
    "InputError",
    "Plan",
    "Prompt",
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
    "extend_run",
    "load_plan",
    "open_run",
    "plan_template",
    "read_impedance",
    "read_vibration",
]
