"""Chooses the format, and writes every file or none."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ...errors import InputError, StorageError
from ...storage import Run
from ...storage.durable import replacing
from ..files import listed
from .contents import Contents, Tables, record_tables

_HDF5_SIGNATURE = b"\x89HDF"


def export_run(
    run: Run,
    out: Path | str,
    results: Callable[[], Tables] = dict,
    *,
    sensors: Sequence[str] = (),
    with_data: bool = True,
    overwrite: bool = False,
) -> list[Path]:
    """Writes .csv, .xlsx or .mat, and returns the files made. `results` is called after the checks."""
    out = Path(out)
    suffix = out.suffix.lower()
    if suffix not in (".csv", ".xlsx", ".mat"):
        raise InputError(f"{out} names no format that can be exported. End it in .csv, .xlsx or .mat.")
    if not out.parent.is_dir():
        raise InputError(f"There is no folder {out.parent}. Make it first, or choose another.")
    _check_target(out, run, overwrite)
    contents = _selected(run, sensors) if with_data else Contents(run, [], [])
    if suffix == ".csv":
        from .to_csv import csv_writers

        writers = csv_writers(out, contents, record_tables(run, results()))
    else:
        if suffix == ".xlsx":
            from .to_excel import check_excel as check
            from .to_excel import write_excel as write
        else:
            from .to_matlab import check_matlab as check
            from .to_matlab import write_matlab as write
        check(contents, _value_count(contents))
        writers = {out: partial(write, contents, record_tables(run, results()))}
    for path in writers:
        _check_target(path, run, overwrite)
    try:
        with ExitStack() as stack:
            for path, write_file in writers.items():
                write_file(stack.enter_context(replacing(path)))
    except OSError as error:
        raise StorageError(
            f"Cannot write {out}: {error.strerror or error}. "
            "Close it if it is open in Excel, and check the disk."
        ) from error
    return list(writers)


def _check_target(path: Path, run: Run, overwrite: bool) -> None:
    if not path.exists():
        return
    with path.open("rb") as file:
        is_run = file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE
    if is_run or any(
        Path(item.source.get("file", "")).name == path.name for item in (*run.sweeps, *run.recordings)
    ):
        raise InputError(
            f"{path} is a run, or has the name of a file that was imported. Choose another name."
        )
    if not overwrite:
        raise InputError(f"{path} exists. Choose another name, or replace it with --overwrite.")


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
    )


def _value_count(contents: Contents) -> int:
    count = sum(recording.sample_count * len(recording.channels) for recording in contents.recordings)
    for sweeps in contents.by_sensor().values():
        count += len(sweeps) * len(sweeps[0].quantities) * len(contents.run.spectra(sweeps[:1]).frequency_hz)
    return count
