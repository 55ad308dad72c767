"""Reads a finished, running or crashed run."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..events import RecordLost
from ..geometry import Specimen, as_position
from ..readings import ReadingChannel
from ..records import (
    Activity,
    Entry,
    Omission,
    Photo,
    ReadingLog,
    Recording,
    RunState,
    Sensor,
    Spectra,
    Step,
    Sweep,
    TestDetails,
)
from .journal import unsealed_blocks
from .lock import is_being_written
from .omissions import Omissions
from .parts import Arrays, DamagedRecordError, Header, checksum
from .reading_log import ReadingBlock, joined_log
from .store import Store

if TYPE_CHECKING:
    from ..plans import Plan


class Run:
    """What a run held at the last `refresh`. It keeps no file open and no arrays in memory.

    `open_run` makes one, over the `store` of the run's records.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ledger = store.ledger
        self._lists: dict[str, tuple[int, list[Any]]] = {}
        self._omissions = Omissions(store.ledger)
        self.path = store.path

    def refresh(self) -> bool:
        """Takes in what was saved since the last call, and says whether there was any."""
        before = self._store.last_sequence
        self._store.catch_up()
        return self._store.last_sequence != before

    @property
    def run_id(self) -> str:
        return self._ledger.about["run_id"]

    @property
    def title(self) -> str:
        return self._ledger.about["title"]

    @property
    def simulated(self) -> bool:
        return self._ledger.about["simulated"]

    @property
    def state(self) -> RunState:
        return "finished" if self._ledger.finished else "incomplete"

    @property
    def activity(self) -> Activity:
        """As the disk shows it now, even if that is past the last `refresh`."""
        if self._ledger.finished:
            return "finished"
        if is_being_written(self.path):
            return "live"
        store = read_store(self.path) if self._store.is_behind else self._store
        if store.ledger.finished:
            return "finished"
        if not store.folder.is_dir():
            return "copied"
        return "stopped" if store.ledger.course.was_stopped else "crashed"

    @property
    def omissions(self) -> list[Omission]:
        """What each step that has begun should hold and does not; then the steps that were skipped."""
        return self._omissions.current()

    @property
    def fingerprint(self) -> str:
        # The time tells apart two copies of a run that were continued separately.
        newest = next(reversed(self._ledger.headers.values()))
        return f"{self.run_id}-{self._store.last_sequence}-{len(self._ledger.headers)}-{newest['saved_ns']}"

    @property
    def problems(self) -> list[str]:
        """Damage to the stored data, in plain words."""
        losses = [(e.event.record, e.text) for e in self._ledger.log if isinstance(e.event, RecordLost)]
        losses += [(n, f"Record {n} is damaged or missing and is left out.") for n in self._store.unreadable]
        found = [text for sequence, text in losses if sequence not in self._ledger.recovered]
        if count := self._store.late_count:
            found.append(
                f"Records that arrived late are not in the run yet: {count}. "
                f"`loadstep amend {self.path.name} --verify` takes them in."
            )
        if self._store.file_fault:
            found.append(f"{self.path.name} cannot be read, so the run was read from its parts.")
        return found

    def verify(self) -> None:
        """Checks every array. A damaged record is named in `problems`, and left out from then on."""
        self._store.verify()

    def digest(self, measurement: Sweep | Recording) -> str:
        """Changes when what `spectra` or `samples` would load of a `measurement` does. No array is read."""
        if isinstance(measurement, Recording):
            blocks = self._ledger.blocks.get(measurement.sequence, [])
            places = np.array([(block["start"], block["count"], block["crc32"]) for block in blocks], "<i8")
            return f"{measurement.sample_count}-{checksum([places.tobytes()]):08x}"
        header = self._header(measurement.sequence)
        headers = [header, *self._ledger.fixtures_for(measurement.baseline_step, header)]
        return "-".join(f"{crc:08x}" for crc in (measurement.grid, *(each["crc32"] for each in headers)))

    @property
    def plan(self) -> "Plan | None":
        """The plan as last run; None for an imported run."""
        from ..plans import read_stored_plan

        stored = self._ledger.about.get("plan")
        return read_stored_plan(stored) if stored else None

    @property
    def plan_text(self) -> str | None:
        return self._ledger.about.get("toml")

    @property
    def specimen_length_m(self) -> float | None:
        return next(iter(self.specimen.size_m), None)

    @property
    def specimen(self) -> Specimen:
        plan = self._ledger.about.get("plan", {})
        shape, length_m = plan.get("specimen") or {}, plan.get("specimen_length_m")
        sensors = (*plan.get("sensors", ()), *plan.get("accelerometers", ()))
        return Specimen(
            size_m=tuple(shape.get("size_m") or ([length_m] if length_m else [])),
            supports_m=tuple(map(as_position, shape.get("supports_m", ()))),
            load_points_m=tuple(map(as_position, shape.get("load_points_m", ()))),
            photo=PureWindowsPath(shape["photo"]).name if shape.get("photo") else None,
            faces={sensor["name"]: sensor["face"] for sensor in sensors if sensor.get("face")},
        )

    @property
    def sensors(self) -> list[Sensor]:
        return self._listed("sensors")

    @property
    def accelerometers(self) -> list[Sensor]:
        return self._listed("accelerometers")

    @property
    def steps(self) -> list[Step]:
        return self._listed("steps")

    @property
    def sweeps(self) -> list[Sweep]:
        """The current sweeps, in the order of saving."""
        return self._listed("sweeps")

    @property
    def recordings(self) -> list[Recording]:
        return self._listed("recordings")

    @property
    def log(self) -> list[Entry]:
        return self._listed("log")

    @property
    def details(self) -> TestDetails:
        return self._ledger.details

    @property
    def has_failed(self) -> bool:
        """Whether the specimen was said to have failed, at a known load or not."""
        return self._ledger.has_failed

    @property
    def failure_load_kn(self) -> float | None:
        return self._ledger.failure_load_kn

    @property
    def reading_channels(self) -> list[ReadingChannel]:
        return self._listed("reading_channels")

    def reading_log(self, names: Sequence[str] | None = None, most_points: int | None = None) -> ReadingLog:
        """The rows that hold any of the channels with these `names`, by default all.

        Thinned to `most_points`, it keeps their extremes.
        """
        known = dict(self._ledger.reading_channels)
        wanted = dict.fromkeys(known if names is None else names)
        if unknown := [name for name in wanted if name not in known]:
            raise InputError(f"The run has no reading {unknown[0]!r}. It has: {', '.join(known) or 'none'}.")
        headers = [h for h in list(self._ledger.reading_blocks.values()) if wanted.keys() & h["channels"]]
        blocks = self._reading_blocks(headers) + [
            block
            for block in unsealed_blocks(self.path, self._ledger)
            if wanted.keys() & block[0]["channels"]
        ]
        return joined_log(blocks, [known[name] for name in wanted], most_points)

    def loading_log(self) -> ReadingLog:
        """The sealed rows since the operator was asked to load to a step that has not begun."""
        newest_first = reversed(self._ledger.reading_blocks.values())
        headers = takewhile(
            lambda h: h["step"] is not None and h["step"] not in self._ledger.steps, newest_first
        )
        return joined_log(self._reading_blocks(list(headers)[::-1]), self.reading_channels, None)

    def _reading_blocks(self, headers: Sequence[Header]) -> list[ReadingBlock]:
        with self._loading() as load:
            return [(header, load(header)["rows"]) for header in headers]

    @property
    def specimen_photos(self) -> tuple[Photo, ...]:
        """Those that belong to no step."""
        return self._ledger.photos_of(None)

    def photo(self, photo: Photo) -> bytes:
        """The bytes of the JPEG or PNG file that was stored as this `photo`."""
        with self._loading() as load:
            return load(self._header(photo.sequence))["image"].tobytes()

    def spectra(self, sweeps: Sequence[Sweep], corrected: bool = True) -> Spectra:
        """The values of `sweeps` that share their frequencies and quantities.

        They are `corrected` for the leads where the run has an open and a short.
        """
        headers = [self._header(sweep.sequence) for sweep in sweeps]
        if len({(header["grid"], *header["quantities"]) for header in headers}) != 1:
            raise ValueError("spectra() needs one or more sweeps with the same frequencies and quantities")
        quantities = headers[0]["quantities"]
        is_complex = len(quantities) == 2
        values = np.empty((len(headers), headers[0]["points"]), complex if is_complex else float)
        is_measured = None if all(sweep.is_whole for sweep in sweeps) else np.ones(values.shape, bool)
        with self._loading() as load:
            frequency_hz = load(headers[0])["frequency_hz"].copy()
            for index, (row, header) in enumerate(zip(values, headers, strict=True)):
                arrays = load(header)
                if is_measured is not None:
                    is_measured[index] = arrays.get("is_measured", True)
                row.real = arrays[quantities[0]]
                if is_complex:
                    row.imag = arrays[quantities[1]]
            if is_complex and corrected and self._ledger.fixtures:
                for row, sweep, header in zip(values, sweeps, headers, strict=True):
                    fixtures = self._ledger.fixtures_for(sweep.baseline_step, header)
                    self._correct_for_leads(row, frequency_hz, [load(each) for each in fixtures])
        real = np.ascontiguousarray(np.real(values))
        return Spectra(frequency_hz, values if is_complex else None, real, quantities[0], is_measured)

    def samples(self, recording: Recording, start: int = 0, stop: int | None = None) -> NDArray[np.floating]:
        """[channel, sample] of a `recording`, in its units, from `start` up to `stop`. Gaps are NaN."""
        start, stop, _ = slice(start, stop).indices(recording.sample_count)
        blocks = self._ledger.blocks.get(recording.sequence, [])
        dtype = np.result_type(np.float32, *{block["dtype"] for block in blocks})
        samples = np.full((len(recording.channels), max(stop - start, 0)), np.nan, dtype)
        with self._loading() as load:
            for block in blocks:
                first, last = max(start, block["start"]), min(stop, block["start"] + block["count"])
                if first < last:
                    wanted = slice(first - block["start"], last - block["start"])
                    samples[:, first - start : last - start] = load(block)["samples"][:, wanted]
        return samples

    def _correct_for_leads(
        self, impedance_ohm: NDArray[Any], frequency_hz: NDArray[Any], loaded: list[Arrays]
    ) -> None:
        if loaded:
            at = np.searchsorted(loaded[0]["frequency_hz"], frequency_hz)
            open_ohm, short_ohm = (
                arrays["resistance_ohm"][at] + 1j * arrays["reactance_ohm"][at] for arrays in loaded
            )
            # An open or short past the analyzer's range is as good as an ideal one.
            short_ohm = np.nan_to_num(short_ohm)
            with np.errstate(invalid="ignore", divide="ignore"):
                stray_s = np.nan_to_num(1 / (open_ohm - short_ohm))
                impedance_ohm -= short_ohm
                impedance_ohm /= 1 - impedance_ohm * stray_s

    def _header(self, sequence: int) -> Header:
        if sequence not in self._ledger.headers:
            raise InputError(f"{self.path} no longer holds record {sequence}.")
        return self._ledger.headers[sequence]

    def _listed(self, name: str) -> list[Any]:
        revision, items = self._lists.get(name, (None, []))
        if revision != self._ledger.revision:
            source = getattr(self._ledger, name)
            items = list(source.values() if isinstance(source, dict) else source)
            self._lists[name] = (self._ledger.revision, items)
        return items

    @contextlib.contextmanager
    def _loading(self) -> Iterator[Callable[[Header], Arrays]]:
        try:
            with self._store.loading() as load:
                yield load
        except DamagedRecordError as error:
            raise error.explained(self.path) from error


def read_store(path: Path) -> Store:
    """The store is empty only if there is nothing at `path`: a file that is not a run is an error."""
    store = Store(path)
    store.catch_up()
    if "run_id" not in store.ledger.about and (store.file_fault or store.last_sequence >= 0):
        cause = store.file_fault or "its first record is damaged or missing"
        raise InputError(f"{path} is not a Loadstep run, or is damaged ({cause}). It was left as it is.")
    return store


def open_run(path: str | PathLike[str]) -> Run:
    """Opens the finished, running or crashed run at `path` for reading."""
    store = read_store(Path(path).resolve())
    if store.last_sequence < 0:
        raise InputError(
            f"There is no run at {path}. Check the name; `loadstep run` and `loadstep import` make one."
        )
    return Run(store)
