"""A universal file for other modal tools: time histories, frequency responses and coherence as dataset 58."""

import shutil
import unicodedata
from collections.abc import Iterator
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import pyuff

from ...errors import InputError
from ...forces import newtons_in
from ...geometry import as_position, coordinates
from ...records import Recording
from ..vibration.units import STANDARD_GRAVITY_M_S2
from .contents import Contents, Tables

Dataset = dict[str, Any]

# A value takes 20 bytes, and pyuff formats a whole channel in memory.
MAX_VALUES, MAX_CHANNEL_VALUES = 100_000_000, 10_000_000
# The format's codes for kinds of function, and for kinds of data.
_TIME_RESPONSE, _FREQUENCY_RESPONSE, _COHERENCE = 1, 4, 6
_UNKNOWN, _ACCELERATION, _EXCITATION_FORCE, _TIME, _FREQUENCY = 0, 12, 13, 17, 18
# A run knows no directions, and most tools refuse a point without one.
_PLUS_Z = 3
_NAME_COLUMNS, _UNIT_COLUMNS, _LINE_COLUMNS = 10, 20, 80
_SI_UNITS = {"type": 164, "units_code": 1, "units_description": "SI", "temp_mode": 2}
_SI_UNITS |= {"length": 1.0, "force": 1.0, "temp": 1.0, "temp_offset": 273.15}


def check_uff(contents: Contents, value_count: int) -> None:
    recordings = contents.recordings
    if not contents.run.recordings or (contents.sweeps and not recordings):
        raise InputError("A universal file holds vibration only, and there is none to export. Choose .csv.")
    if sum(each.sample_count * len(each.channels) for each in recordings) > MAX_VALUES or any(
        each.sample_count > MAX_CHANNEL_VALUES for each in recordings
    ):
        raise InputError(
            f"The recordings are over the limit for a universal file: {MAX_VALUES:,} samples in all, and "
            f"{MAX_CHANNEL_VALUES:,} in one channel. Choose .csv, or give --results-only."
        )


def write_uff(contents: Contents, tables: Tables, file: BinaryIO) -> None:
    responses = tables.get("frequency_responses", [])
    if not (contents.recordings or responses):
        raise InputError("There is no frequency response to export: no usable recording has a force channel.")
    datasets = _Datasets(contents)
    histories = chain.from_iterable(map(datasets.histories, contents.recordings))
    with TemporaryDirectory() as folder:
        # pyuff takes only a path, and reads all of the file again after each dataset that it adds.
        single = Path(folder, "dataset.uff")
        writer = pyuff.UFF(str(single))
        for dataset in chain([dict(_SI_UNITS)], datasets.nodes(), histories, datasets.responses(responses)):
            writer.write_sets(dataset, mode="overwrite")
            with single.open("rb") as written:
                shutil.copyfileobj(written, file)


class _Datasets:
    """Each channel is a node, numbered from 1. Each step is a load case, and each repeat a version."""

    def __init__(self, contents: Contents) -> None:
        run = self._run = contents.run
        self._load_cases = {step.name: number for number, step in enumerate(run.steps)}
        self._positions_m = {sensor.name: sensor.position_m for sensor in run.accelerometers}
        for recording in run.recordings:
            hammer_m = as_position(recording.source.get("hammer", {}).get("position_m"))
            self._positions_m = self._positions_m | {
                name: hammer_m for name in recording.channels if name not in self._positions_m
            }
        self._nodes = {name: number for number, name in enumerate(self._positions_m, 1)}
        # A force that acts at an accelerometer shares its node: that makes a driving point.
        for force in {name for each in run.recordings for name in each.channels if name not in each.sensors}:
            if (position_m := self._positions_m[force]) is not None:
                self._nodes[force] = list(self._positions_m.values()).index(position_m) + 1

    def nodes(self) -> Iterator[Dataset]:
        placed = {self._nodes[name]: at_m for name, at_m in self._positions_m.items() if at_m is not None}
        if placed:
            x, y, z = np.array([(*coordinates(at_m), 0.0, 0.0)[:3] for at_m in placed.values()]).T.tolist()
            yield {"type": 15, "node_nums": list(placed), "x": x, "y": y, "z": z}

    def histories(self, recording: Recording) -> Iterator[Dataset]:
        """The format has no mark for a lost sample, so each stretch between gaps is a dataset."""
        samples = self._run.samples(recording)
        for name, unit, values in zip(recording.channels, recording.units, samples, strict=True):
            factor, ordinate = _axis("ordinate", unit)
            edges = np.flatnonzero(np.diff(np.isfinite(values), prepend=False, append=False))
            for start, stop in edges.reshape(-1, 2):
                yield (
                    self._function(_TIME_RESPONSE, name, recording.step)
                    | ordinate
                    | {
                        "id4": f"Repeat {recording.repeat}" + ", clipped" * (name in recording.clipped),
                        "ver_num": recording.repeat,
                        "abscissa_spec_data_type": _TIME,
                        "abscissa_axis_units_lab": "s",
                        # Of evenly spaced data, only the start and the step are written.
                        "x": np.array([start, start + 1]) / recording.sample_rate_hz,
                        "data": factor * values[start:stop].astype(np.float64),
                    }
                )

    def responses(self, rows: list[dict[str, Any]]) -> Iterator[Dataset]:
        for (step, force, name, unit), grouped in groupby(
            rows, itemgetter("step", "force", "channel", "unit")
        ):
            lines = list(grouped)
            factor, ordinate = _axis("ordinate", unit.removesuffix("/N"))
            common = self._point("ref", force) | {
                "abscissa_spec_data_type": _FREQUENCY,
                "abscissa_axis_units_lab": "Hz",
                "x": np.array([line["frequency_hz"] for line in lines]),
            }
            response = {"data": factor * np.array([line["real"] + 1j * line["imaginary"] for line in lines])}
            axes = ordinate | _axis("orddenom", "N")[1]
            yield self._function(_FREQUENCY_RESPONSE, name, step) | common | axes | response
            if lines[0]["coherence"] is not None:
                coherence = {"data": np.array([line["coherence"] for line in lines])}
                yield self._function(_COHERENCE, name, step) | common | coherence

    def _function(self, kind: int, channel: str, step: str) -> Dataset:
        return self._point("rsp", channel) | {
            "type": 58,
            "func_type": kind,
            "id1": _ascii(channel, _LINE_COLUMNS),
            "id2": _ascii(f"Step {step}", _LINE_COLUMNS),
            "id5": _ascii(
                f"{'SIMULATED run' if self._run.simulated else 'Run'} {self._run.title}", _LINE_COLUMNS
            ),
            "load_case_id": self._load_cases[step],
            "ref_node": 0,
            "ref_dir": 0,
            "abscissa_spacing": 1,
            "orddenom_spec_data_type": _UNKNOWN,
        }

    def _point(self, role: str, channel: str) -> Dataset:
        # Names that were cut short could be taken for one another. The first line has the whole name.
        name = channel if _ascii(channel, _NAME_COLUMNS) == channel else "NONE"
        return {f"{role}_ent_name": name, f"{role}_node": self._nodes[channel], f"{role}_dir": _PLUS_Z}


def _axis(axis: str, unit: str) -> tuple[float, Dataset]:
    """The factor that leads to SI units, and the axis's fields."""
    if unit == "g":
        factor, kind, label, exponents = STANDARD_GRAVITY_M_S2, _ACCELERATION, "m/s^2", (1, 0)
    elif newtons := newtons_in(unit):
        factor, kind, label, exponents = newtons, _EXCITATION_FORCE, "N", (0, 1)
    else:
        factor, kind, label, exponents = 1.0, _UNKNOWN, _ascii(unit, _UNIT_COLUMNS), (0, 0)
    names = ("spec_data_type", "axis_units_lab", "len_unit_exp", "force_unit_exp")
    return factor, {
        f"{axis}_{name}": value for name, value in zip(names, (kind, label, *exponents), strict=True)
    }


def _ascii(text: str, columns: int) -> str:
    """The format counts columns in bytes."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(letters.encode("ascii", "replace").decode().split())[:columns] or "NONE"
