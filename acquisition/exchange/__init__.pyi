from .export import export_run
from .impedance import FileSweep, read_impedance
from .imported import Imported
from .importing import import_files
from .labels import Labels
from .manifests import ReadOptions
from .text import read_text
from .vibration import Channel, read_vibration

__all__ = [
    "Channel",
    "FileSweep",
    "Imported",
    "Labels",
    "ReadOptions",
    "export_run",
    "import_files",
    "read_impedance",
    "read_text",
    "read_vibration",
]
