"""Chooses the format, and writes every file or none."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

from ...errors import InputError, StorageError
from ...records import Photo
from ...storage import Run
from ...storage.durable import replacing
from ..files import listed
from .contents import Contents, Tables, record_tables

_HDF5_SIGNATURE = b"\x89HDF"
# Formats of one file. For NAME, the module to_NAME has check_NAME and write_NAME, and loads when it is used.
_FORMATS = {".xlsx": "excel", ".mat": "matlab", ".uff": "uff", ".unv": "uff"}
_Writers = dict[Path, Callable[[BinaryIO], None]]


def export_run(
    run: Run,
    out: Path | str,
    results: Callable[[], Tables] = dict,
    *,
    sensors: Sequence[str] = (),
    with_data: bool = True,
    overwrite: bool = False,
) -> list[Path]:
    """Writes the `run` in the format that `out` ends in, and gives the files made: all of them, or none.

    `results` gives further tables, and is called after the checks. `sensors` names those to export, by
    default all. Without `with_data` only the tables are written. `overwrite` allows replacing files, but
    never a run.
    """
    out = Path(out)
    *endings, last = ".csv", *_FORMATS
    if out.suffix.lower() not in (*endings, last):
        raise InputError(
            f"{out} names no format that can be exported. End it in {', '.join(endings)} or {last}."
        )
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it first, or choose another.")
    _check_target(out, run, overwrite)
    writers = _writers(out, _selected(run, sensors) if with_data else Contents(run, [], []), results)
    for path in writers:
        _check_target(path, run, overwrite)
    _write_all(writers)
    return list(writers)


def _writers(out: Path, contents: Contents, results: Callable[[], Tables]) -> _Writers:
    name, run = _FORMATS.get(out.suffix.lower()), contents.run
    photos, rows = _photo_files(out, run) if contents.has_log_and_photos and name != "uff" else ({}, [])
    if not name:
        from .to_csv import csv_writers

        return csv_writers(out, contents, record_tables(run, results() | {"photos": rows})) | photos
    module = import_module(f".to_{name}", __package__)
    getattr(module, f"check_{name}")(contents, _value_count(contents))
    tables = record_tables(run, results() | {"photos": rows})
    return {out: partial(getattr(module, f"write_{name}"), contents, tables), **photos}


def _photo_files(out: Path, run: Run) -> tuple[_Writers, list[dict[str, Any]]]:
    """They are numbered, since a photo's own name is the user's text and never a path."""
    placed = [(None, photo) for photo in run.specimen_photos]
    placed += [(step.name, photo) for step in run.steps for photo in step.photos]
    writers: _Writers = {}
    rows = []
    for number, (step, photo) in enumerate(placed, 1):
        picture = run.photo(photo)
        ending = "png" if picture.startswith(b"\x89PNG") else "jpg"
        path = out.with_name(f"{out.stem}_photo_{number}.{ending}")
        # An export to another format may have put it there already.
        if not _holds(path, picture):
            writers[path] = partial(_write_photo, run, photo)
        rows.append({"name": photo.name, "step": step, "saved_as": path.name})
    return writers, rows


def _holds(path: Path, data: bytes) -> bool:
    with _blaming(path):
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data


def _write_photo(run: Run, photo: Photo, file: BinaryIO) -> None:
    file.write(run.photo(photo))


def _write_all(writers: _Writers) -> None:
    """No file takes its name before all are on the disk, and all the old ones are free."""
    with ExitStack() as stack:
        for path, write_file in writers.items():
            stack.enter_context(_blaming(path))
            file = stack.enter_context(replacing(path))
            write_file(file)
            file.raise_error()
            os.fsync(file.fileno())
        for path in writers:
            _check_free(path)


def _check_free(path: Path) -> None:
    """Windows cannot replace a file that is open or read-only, and these two harmless acts fail alike."""
    if path.exists():
        with _blaming(path):
            path.open("r+b").close()
            path.replace(path)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        advice = "Close it if it is open in Excel" if isinstance(error, PermissionError) else "Check the disk"
        raise StorageError(f"Cannot write {path}: {error.strerror or error}. {advice}.") from error


def _check_target(path: Path, run: Run, overwrite: bool) -> None:
    if not path.exists():
        return
    with _blaming(path), path.open("rb") as file:
        is_run = file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
    if is_run or any(
        Path(item.source.get("file", "")).name == path.name for item in (*run.sweeps, *run.recordings)
    ):
        raise InputError(
            f"{path} is a run, or has the name of a file that was imported. Choose another name."
        )
    if not overwrite:
        raise InputError(f"{path} exists. Choose another name, or replace it with --overwrite.")
    _check_free(path)


def _selected(run: Run, sensors: Sequence[str]) -> Contents:
    known = [sensor.name for sensor in run.sensors + run.accelerometers]
    if unknown := [name for name in sensors if name not in known]:
        raise InputError(f"The run has no sensor {unknown[0]!r}. Choose from {listed(known, 30)}.")
    wanted = set(sensors or known)
    order = {step.name: index for index, step in enumerate(run.steps)}
    sensor_order = {name: index for index, name in enumerate(dict.fromkeys(known))}
    sweeps = [sweep for sweep in run.sweeps if sweep.sensor in wanted]
    recordings = [recording for recording in run.recordings if wanted.intersection(recording.channels)]
    return Contents(
        run,
        sorted(sweeps, key=lambda sweep: (order[sweep.step], sensor_order[sweep.sensor], sweep.repeat)),
        sorted(recordings, key=lambda recording: (order[recording.step], recording.repeat)),
        has_log_and_photos=True,
    )


def _value_count(contents: Contents) -> int:
    count = sum(recording.sample_count * len(recording.channels) for recording in contents.recordings)
    for sweeps in contents.by_grid():
        count += len(sweeps) * len(sweeps[0].quantities) * len(contents.run.spectra(sweeps[:1]).frequency_hz)
    return count + sum(values.size for values in contents.log_columns.values())
