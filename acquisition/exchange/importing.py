"""Brings files into a run, all of them or none."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..memory import keep_freed_memory
from ..storage import extend_run
from ..storage.ahead import reading_ahead
from .exported import ExportedRecords, with_their_records
from .files import naming
from .imported import Imported
from .importer import Importer
from .labels import Labels, overlaid
from .manifests import ManifestRow, ReadOptions, read_manifest
from .measurements import open_measurements
from .ordering import are_numbered
from .patterns import match_folder
from .tables import Table, UnparsedTable, parse_together, read_unparsed

# Only so many files can be open at once, so smaller ones are copied and closed.
_STAY_OPEN_BYTES = 50_000_000
_TEXT_SUFFIXES = (".csv", ".txt", ".tsv", ".dat", ".lvm")
# Arrow gives a larger file several threads by itself, and a few such files would fill the memory.
_SMALL_BYTES = 2**22
_BATCH_FILES, _BATCH_BYTES = 8, 3_000_000
_BATCHES_AHEAD, _PARSING_THREADS = 2, 2


def import_files(
    sources: Path | str | Sequence[Path | str],
    out: Path | str,
    *,
    pattern: str | None = None,
    steps: Sequence[str] = (),
    labels: Labels | None = None,
    options: ReadOptions | None = None,
    skip_other_grids: bool = False,
    track: Callable[[list[ManifestRow]], Iterable[ManifestRow]] = iter,
    confirm: Callable[[str], bool] = lambda _question: True,
) -> Imported:
    """Adds the `sources` to the new or existing run at `out`: all of them, or none.

    They are manifests, data files, or folders whose files are named by `pattern`. `steps` gives steps in
    order, and may name the run's own to put a new one before them. `labels` and `options` hold for files that
    have none of their own. `skip_other_grids` leaves out sweeps with other frequencies than their baseline.
    `track` may show progress. `confirm` is asked about each load or temperature that looks like a slip. False
    stops the import.
    """
    paths = [Path(source) for source in ([sources] if isinstance(sources, Path | str) else sources)]
    keep_freed_memory()
    result = Imported()
    warn = result.warnings.append
    exported = ExportedRecords()
    listings = [
        replace(
            row,
            labels=overlaid(labels or Labels(), row.labels),
            options=overlaid(options or ReadOptions(), row.options),
        )
        for path in with_their_records(paths, warn)
        if not exported.take(path)
        for row in _listings(path, pattern, steps, warn)
    ]
    # The alphabet says nothing about where a folder's new steps belong among a run's old ones.
    is_in_order = not pattern or are_numbered(row.labels.step for row in listings if row.labels.step)
    with ExitStack() as stack:
        # These are closed only after the run has been written.
        open_files = stack.enter_context(ExitStack())
        importers: list[Importer] = []

        def importer(simulated: bool | None) -> Importer:
            """Only the first file can say whether the run is a simulated one."""
            if not importers:
                writer = stack.enter_context(extend_run(out, title=paths[0].stem, simulated=bool(simulated)))
                settings = {"is_listed_in_order": is_in_order, "skip_other_grids": skip_other_grids}
                labelled = [row.labels for row in listings]
                importers.append(Importer(writer, result, labelled, steps, exported, **settings))
            return importers[0]

        # The other threads only parse: if they ran Python too, all would keep waiting for one another.
        parsed = reading_ahead(parse_together, _batches(listings), _BATCHES_AHEAD, _PARSING_THREADS)
        tables = chain.from_iterable(batch.result() for _, batch in stack.enter_context(parsed))
        for listing, table in zip(track(listings), tables, strict=True):
            if listing.path:
                _add_file(listing.path, listing, table, importer, open_files, warn)
            elif listing.readings:
                importer(listing.labels.simulated).add_readings([listing.labels], listing.readings)
        if importers or exported.paths:
            importer(exported.simulated).finish(confirm)
    return result


def _batches(listings: list[ManifestRow]) -> Iterator[list[UnparsedTable | None]]:
    batch: list[UnparsedTable | None] = []
    for listing in listings:
        batch.append(_unparsed(listing))
        if len(batch) == _BATCH_FILES or sum(len(file.rows) for file in batch if file) > _BATCH_BYTES:
            yield batch
            batch = []
    yield batch


def _unparsed(listing: ManifestRow) -> UnparsedTable | None:
    """None unless the row names a small text file. One with a fault is read again in its turn, and named."""
    path = listing.path
    with suppress(InputError, OSError, csv.Error):
        if path and path.suffix.lower() in _TEXT_SUFFIXES and path.stat().st_size <= _SMALL_BYTES:
            return read_unparsed(path, listing.options.decimal)
    return None


def _add_file(
    path: Path,
    listing: ManifestRow,
    table: Table | None,
    importer_for: Callable[[bool | None], Importer],
    open_files: ExitStack,
    warn: Callable[[str], None],
) -> None:
    with naming(path), ExitStack() as this_file:
        stays_open = path.suffix.lower() == ".tdms" and path.stat().st_size > _STAY_OPEN_BYTES
        opened = open_measurements(path, listing.labels, listing.options, warn, table)
        found = (open_files if stays_open else this_file).enter_context(opened)
        importer = importer_for(found.labels[0].simulated)
        importer.add_file(path, found, listing.options, stays_open)
        if listing.readings:
            importer.add_readings(found.labels, listing.readings)


def _listings(
    path: Path, pattern: str | None, steps: Sequence[str], warn: Callable[[str], None]
) -> list[ManifestRow]:
    if not path.is_dir():
        return read_manifest(path, warn) or [ManifestRow(path, Labels(), ReadOptions())]
    if not pattern:
        raise InputError(
            f"{path} is a folder. "
            f"Say how its files are named: --pattern '{{sensor}}_{{step}}_{{repeat}}.csv'."
        )
    return match_folder(path, pattern, steps, warn)
