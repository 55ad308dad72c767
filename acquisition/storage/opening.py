"""Starts or continues a run, for one writer at a time."""

import contextlib
import platform
import shutil
import uuid
from collections.abc import Iterator
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import filelock
import h5py

from .. import events
from ..errors import InputError
from .durable import named_fault, sync_folder
from .journal import seal_journals
from .lock import live_folder, writer_lock
from .recovery import recover_late_parts
from .run import Run, open_run, read_store
from .staging import Staging
from .store import Store
from .writer import RunWriter

_written_here: dict[Path, Store] = {}


@contextlib.contextmanager
def open_writer(
    path: str | PathLike[str], *, title: str = "", simulated: bool | None = False
) -> Iterator[RunWriter]:
    """Starts or continues the run at `path`, saving each record durably.

    `title` and `simulated` are as for `extend_run`, and None accepts either kind of data.
    """
    with _locked(Path(path).resolve()) as store:
        with named_fault(store.folder):
            store.folder.mkdir(exist_ok=True)
        sync_folder(store.path.parent)
        try:
            writer = _started(store, title, simulated)
            seal_journals(writer)
            _written_here[store.path] = store
            yield writer
        finally:
            _written_here.pop(store.path, None)
            store.delete_parts_if_finished()


def writers_run(path: str | PathLike[str]) -> Run:
    """As `open_run`. Where this process is writing `path`, it is the writer's view, for its thread alone."""
    store = _written_here.get(Path(path).resolve())
    return open_run(path) if store is None else Run(store)


def follow_run(path: str | PathLike[str]) -> Run:
    """As `open_run`. Where this process is writing `path`, what the writer has saved is not read again."""
    if (store := _written_here.get(Path(path).resolve())) is None:
        return open_run(path)
    run = Run(store.copy())
    run.refresh()
    return run


@contextlib.contextmanager
def extend_run(path: str | PathLike[str], *, title: str = "", simulated: bool = False) -> Iterator[RunWriter]:
    """Makes a run at `path` or adds to one, all or nothing.

    `title` is for a new run. `simulated` marks data that was not measured, which never joins real data.
    """
    with _locked(Path(path).resolve()) as store:
        is_new = store.last_sequence < 0
        with _staging(store):
            writer = _started(store, title, simulated)
            writer.batch = store.last_sequence + 1
            yield writer
            if is_new:
                writer.log(events.Finished(), "The run was written.")
            writer.merge()
        store.delete_parts_if_finished()


@contextlib.contextmanager
def _staging(store: Store) -> Iterator[None]:
    folder = store.path.with_name(store.path.name + ".staging")
    shutil.rmtree(folder, ignore_errors=True)
    with named_fault(folder):
        folder.mkdir()
        file = (folder / "arrays").open("w+b")
    store.staging = Staging(file)
    try:
        yield
    finally:
        store.staging = None
        # On a full disk, closing repeats the error that is already on its way.
        with contextlib.suppress(OSError):
            file.close()
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(path: Path) -> Iterator[Store]:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the run, such as {path / 'run.h5'}.")
    try:
        # The wait outlasts a window's look at the lock.
        held = writer_lock(path).acquire(timeout=1)
    except filelock.Timeout:
        raise InputError(
            f"Another Loadstep is writing {path}. Stop that one, or watch with `loadstep view`."
        ) from None
    with held:
        # With the lock held again, a dead runner's last question would pass for a live one.
        shutil.rmtree(live_folder(path), ignore_errors=True)
        store = read_store(path)
        if store.index and not store.ledger.finished and not store.folder.is_dir():
            raise InputError(
                f"{path} is incomplete, and the folder {store.folder.name} with its newer records is not "
                f"beside it. Put that folder back. If it is gone for good, make an empty one of that name "
                f"to go on from the file's last entry: {store.ledger.log[-1].text}"
            )
        yield store


def _started(store: Store, title: str, simulated: bool | None) -> RunWriter:
    writer = RunWriter(store)
    if store.last_sequence < 0:
        text = "The run was created, with simulated data." if simulated else "The run was created."
        writer.log(events.Created(uuid.uuid4().hex, title, bool(simulated), versions()), text)
    if simulated is not None:
        writer.claim_origin(simulated)
    for sequence in list(store.unreadable):
        writer.log_loss(sequence)
    recover_late_parts(store, writer)
    return writer


def versions() -> dict[str, str]:
    """Of Loadstep and of what it measures and stores with, by name."""
    packages = {name: version(name) for name in ("loadstep", "numpy", "h5py", "pyvisa", "nidaqmx")}
    return packages | {
        "hdf5": h5py.version.hdf5_version,
        "python": platform.python_version(),
        "os": platform.system(),
    }
