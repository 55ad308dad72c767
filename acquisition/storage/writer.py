"""Adds records to a run. Nothing that was saved is ever changed."""

import contextlib
import errno
import itertools
import math
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import events
from ..clock import now_utc
from ..errors import InputError, StorageError
from ..geometry import as_position, position_text
from ..names import ordinal
from ..quantities import QUANTITY_UNITS
from .durable import named_fault, replacing
from .merge import write_run_file
from .observation_writer import ObservationWriter, finite_values
from .parts import Arrays, DamagedRecordError, Header, checksum, encode_part, keep_aside, part_path
from .recording_writer import RecordingWriter
from .run import Run
from .runfile import Index, RunFile
from .store import Store


class RunWriter(ObservationWriter):
    """Each method returns once its record is on the disk, or raises StorageError and leaves no trace.

    `extend_run` and `open_writer` make one, over the `store` of the run's records.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.ledger = store.ledger
        self.run = Run(store)
        # Asked after each failed attempt to save, while the record is still in memory.
        self.should_retry: Callable[[StorageError, int], bool] | None = None
        # The newest measured temperature, which each measurement takes with it.
        self.ambient_c: float | None = None
        # The first sequence of records that are written all or nothing, as an import's are.
        self.batch: int | None = None
        self.array_bytes = sum(header.get("bytes", 0) for header in store.ledger.headers.values())

    def log(self, event: events.Event, text: str) -> int:
        """Logs an `event` with its `text` for people, and gives its sequence."""
        return self.append(
            "entry", time_utc=now_utc(), action=event.action, text=text, details=event.stored()
        )

    def claim_origin(self, simulated: bool, served: bool | None = None) -> None:
        """Declares whether what comes next is `simulated`. That may change only while the run has no data.

        `served` says that it comes from simulated instruments that another program serves.
        """
        if simulated != self.run.simulated:
            held, offered = ("real", "simulated") if simulated else ("simulated", "real")
            if self.array_bytes:
                raise InputError(
                    f"{self.run.path} holds {held} data, and {offered} data never joins it. Use another file."
                )
            self.log(events.OriginChanged(simulated, served), f"The run's data is {offered}.")

    def describe_sensor(
        self, name: str, position_m: float | Sequence[float] | None = None, accelerometer: bool = False
    ) -> None:
        """Places the patch or `accelerometer` `name` at `position_m`: a number, [x, y] or [x, y, z]."""
        at_m = None if position_m is None else as_position(position_m)
        place = "has no position" if at_m is None else f"is at {position_text(at_m, 'g')} m"
        self.log(events.SensorDescribed(name, at_m, accelerometer), f"Sensor {name} {place}.")

    def begin_step(self, name: str, *, before: str | None = None, **details: Any) -> None:
        """Adds the step `name`. `details` are fields of `Step`. A forgotten one goes `before` another."""
        if name in self.ledger.steps:
            raise InputError(f"The run already has a step named {name!r}.")
        if before is not None and before not in self.ledger.steps:
            raise InputError(f"The run has no step named {before!r} to put {name!r} before.")
        details.setdefault("time_utc", now_utc())
        opening = f"Step {name} began" if before is None else f"Step {name} was put before {before}"
        readings, peaks = (finite_values(details.pop(key, None)) for key in ("readings", "peaks"))
        text = describe_step(opening, details)
        if said := self._said_readings(readings, peaks):
            text = f"{text.removesuffix('.')}. Readings: {said}."
        event = events.StepBegan(
            name, before=before, readings=readings or None, peaks=peaks or None, **details
        )
        self.log(event, text)

    def add_sweep(
        self,
        sensor: str,
        step: str,
        repeat: int,
        frequency_hz: ArrayLike,
        quantities: Mapping[str, ArrayLike],
        *,
        temperature_c: float | None = None,
        time_utc: str | None = None,
        source: Mapping[str, Any] | None = None,
        set_aside: str | None = None,
        fixture: bool = False,
        is_measured: ArrayLike | None = None,
    ) -> int:
        """Supersedes any sweep of the same `sensor`, `step` and `repeat`, and gives the new one's sequence.

        `frequency_hz` rises. `quantities` has `resistance_ohm` and `reactance_ohm`, or one of QUANTITIES
        alone. With `is_measured`, which marks some of the frequencies, it has values for those alone.
        `time_utc` is ISO 8601, `temperature_c` the ambient's, and `source` any JSON on where the sweep came
        from. A sweep with a reason to be `set_aside` is kept but not used. A `fixture` is the leads' open or
        short.
        """
        grid_hz = np.ascontiguousarray(frequency_hz, "<f8")
        arrays = {
            name: np.ascontiguousarray(quantities[name], "<f8")
            for name in QUANTITY_UNITS
            if name in quantities
        }
        names = list(arrays)
        if len(names) != len(quantities) or (
            len(names) != 1 and names != ["resistance_ohm", "reactance_ohm"]
        ):
            raise ValueError(f"A sweep holds R and X, or one of {', '.join(QUANTITY_UNITS)}")
        marks = np.ones(grid_hz.shape, bool) if is_measured is None else np.asarray(is_measured, bool)
        count = int(np.count_nonzero(marks))
        if (
            grid_hz.ndim != 1
            or marks.shape != grid_hz.shape
            or not count
            or any(array.shape != (count,) for array in arrays.values())
        ):
            raise ValueError("A sweep needs one value for each frequency")
        if not (grid_hz[0] > 0 and np.isfinite(grid_hz[-1]) and (grid_hz[1:] > grid_hz[:-1]).all()):
            raise InputError(
                f"The frequencies of sensor {sensor} in step {step} must be above 0 Hz and rise. "
                "Sort them, with their values, and leave out any that is repeated or unknown."
            )
        if not fixture and self.ledger.layouts.get(sensor, (0, names))[1] != names:
            raise InputError(f"This sweep of sensor {sensor} has other quantities than its earlier ones.")
        partial: dict[str, Any] = {} if count == marks.size else {"measured_points": count}
        return self.append(
            "fixture" if fixture else "sweep",
            _on_whole_grid(arrays, marks) if partial else arrays,
            grid_hz,
            sensor=sensor,
            step=step,
            held=self._is_held(step),
            repeat=int(repeat),
            time_utc=time_utc,
            temperature_c=temperature_c,
            source=self._with_ambient(source),
            set_aside=set_aside,
            quantities=names,
            grid=checksum([grid_hz]),
            points=grid_hz.size,
            **partial,
        )

    @contextlib.contextmanager
    def recording(
        self,
        step: str,
        repeat: int,
        channels: Sequence[str],
        units: Sequence[str],
        sample_rate_hz: float,
        *,
        temperature_c: float | None = None,
        time_utc: str | None = None,
        source: Mapping[str, Any] | None = None,
    ) -> Iterator[RecordingWriter]:
        """Takes one `repeat` of a `step` block by block: these `channels`, in `units`, at `sample_rate_hz`.

        It counts once the `with` ends well. An interrupted one is kept as superseded. `temperature_c`,
        `time_utc` and `source` are as for `add_sweep`.
        """
        if not 0 < sample_rate_hz < math.inf:
            raise InputError(f"The sample rate in step {step} must be above 0 Hz, not {sample_rate_hz}.")
        if not 0 < len(set(channels)) == len(channels) == len(units):
            raise InputError(
                f"A recording in step {step} needs channels of different names, and a unit for each."
            )
        sequence = self.append(
            "recording",
            step=step,
            held=self._is_held(step),
            repeat=int(repeat),
            channels=list(channels),
            units=list(units),
            sample_rate_hz=float(sample_rate_hz),
            temperature_c=temperature_c,
            time_utc=time_utc,
            source=self._with_ambient(source),
        )
        record = RecordingWriter(self.append, sequence, len(channels))
        yield record
        clipped = [name for name in channels if name in record.clipped_channels]
        self.append("recorded", recording=sequence, sample_count=record.sample_count, clipped=clipped)

    def append(
        self,
        kind: str,
        arrays: Arrays | None = None,
        grid_hz: Any = None,
        again: Callable[[], Any] | None = None,
        **fields: Any,
    ) -> int:
        """Saves a record of this `kind`, with `fields` in its header, and gives its sequence.

        `grid_hz` are the frequencies of its `arrays`, if any. `again` is as for `RecordingWriter.add`.
        """
        sequence = self._store.last_sequence + 1
        run_id = self.ledger.about.get("run_id") or fields["details"]["run_id"]
        header: Header = {
            "sequence": sequence,
            "kind": kind,
            "run_id": run_id,
            "saved_ns": time.time_ns(),
            **fields,
        }
        if self.batch is not None:
            header["batch"] = self.batch
        if arrays:
            header |= {
                "crc32": checksum(arrays.values()),
                "bytes": sum(array.nbytes for array in arrays.values()),
            }
        if self._store.staging:
            with named_fault(self._store.path):
                self._store.staging.add(header, arrays or {}, grid_hz, again)
        else:
            self._save_part(header, (arrays or {}) | ({} if grid_hz is None else {"frequency_hz": grid_hz}))
        self._store.take(header)
        self.array_bytes += header.get("bytes", 0)
        return sequence

    def _with_ambient(self, source: Mapping[str, Any] | None) -> dict[str, Any]:
        ambient = {} if self.ambient_c is None else {"measured_temperature_c": self.ambient_c}
        return dict(source or {}) | ambient

    def _is_held(self, step: str) -> bool:
        return step in self.ledger.steps and self.ledger.steps[step].held

    def _save_part(self, header: Header, arrays: Arrays) -> None:
        data = encode_part(header, arrays)
        path = part_path(self._store.folder, header["sequence"])
        for attempt in itertools.count(1):
            try:
                with named_fault(path.parent):
                    keep_aside(path)
                    with replacing(path) as file:
                        file.write(data)
                return
            except StorageError as error:
                if not (self.should_retry and self.should_retry(error, attempt)):
                    raise

    @property
    def is_merged(self) -> bool:
        return self._store.is_merged

    def merge(self, drop_damaged: bool = False) -> None:
        """Replaces the run file by one that holds every record, after reading all of it back.

        A damaged record is an InputError. With `drop_damaged` its loss is logged, and the old file kept.
        """
        path, suspects = self._store.path, set()
        while True:
            try:
                with named_fault(path):
                    self._merge_into(path)
                break
            except DamagedRecordError as error:
                if not drop_damaged:
                    raise error.explained(path) from error
                # One failed read may have been a disk that dropped out for a moment.
                if error.sequence in suspects:
                    self.log_loss(error.sequence)
                suspects.add(error.sequence)
        self._store.catch_up()

    def _merge_into(self, path: Path) -> None:
        if shutil.disk_usage(path.parent).free < 1.05 * self.array_bytes:
            raise OSError(errno.ENOSPC, "no room")
        store = self._store
        # The order matters on Windows: the old file must be closed before the new one takes its name.
        with replacing(path) as target:
            with store.loading() as load:
                write_run_file(target, self.ledger, store.last_sequence, load)
            with target.syncing(), RunFile(path, target) as written:
                index = written.index()
                try:
                    for header in self.ledger.headers.values():
                        if "crc32" in header:
                            written.arrays(header, index)
                except DamagedRecordError as error:
                    raise OSError(errno.EIO, "the file did not read back as it was written") from error
            if path.exists() and (store.file_fault or not self.holds_all_of(store.index)):
                shutil.copyfile(path, path.with_name(f"{path.name}.damaged-{store.last_sequence}"))
        store.index = index

    def holds_all_of(self, index: Index | None) -> bool:
        """Whether this run has every record in the `index` of a run file."""
        return index is None or index.locations.keys() <= self.ledger.headers.keys()

    def log_loss(self, sequence: int) -> None:
        """Logs that the record of this `sequence` is damaged or missing, which leaves it out from here on."""
        header = self.ledger.headers.get(sequence, {})
        what = f"Record {sequence}"
        if header.get("kind") == "sweep":
            what += (
                f" (the {ordinal(header['repeat'])} sweep of sensor {self.ledger.sensor_of(header)} "
                f"in step {header['step']})"
            )
        self.log(events.RecordLost(sequence), f"{what} is damaged or missing and is left out.")


def _on_whole_grid(arrays: Arrays, is_measured: Any) -> Arrays:
    spread = {name: np.full(is_measured.size, np.nan, "<f8") for name in arrays}
    for name, values in arrays.items():
        spread[name][is_measured] = values
    return spread | {"is_measured": is_measured.astype("u1")}


def describe_step(opening: str, details: Mapping[str, Any]) -> str:
    """For the log: the `opening`, then the loads, temperature and notes among a step's `details`."""
    wording = {
        "planned_load_kn": "planned {:g} kN",
        "planned_displacement_mm": "planned {:g} mm",
        "reached_load_kn": "reached {:g} kN",
        "temperature_c": "{:g} °C",
        "notes": "note: {}",
    }
    facts = [form.format(details[key]) for key, form in wording.items() if details.get(key) not in (None, "")]
    text = f"{opening}: {', '.join(facts)}" if facts else opening
    return text if text.endswith((".", "!", "?")) else f"{text}."
