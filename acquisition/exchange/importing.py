"""Brings files into a run, all of them or none."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..storage import extend_run
from .files import naming
from .importer import Imported, Importer
from .labels import Labels, overlaid
from .manifests import Listing, ReadOptions, read_manifest
from .measurements import open_measurements
from .ordering import are_numbered
from .patterns import match_folder

_KEPT_BYTES = 2**25
# Only so many files can be open at once, so smaller ones are copied and closed.
_STAY_OPEN_BYTES = 50_000_000


def import_files(
    sources: Path | str | Sequence[Path | str],
    out: Path | str,
    *,
    pattern: str | None = None,
    steps: Sequence[str] = (),
    labels: Labels | None = None,
    options: ReadOptions | None = None,
    skip_other_grids: bool = False,
    track: Callable[[list[Listing]], Iterable[Listing]] = iter,
) -> Imported:
    """Adds manifests, data files, or folders named by `pattern`, to a new or existing run.

    `steps` gives steps in order, and may name the run's own to put a new one before them.
    `labels` and `options` hold for files that have none of their own. `track` may show progress.
    """
    paths = [Path(source) for source in ([sources] if isinstance(sources, Path | str) else sources)]
    _keep_freed_memory()
    result = Imported()
    warn = result.warnings.append
    listings = [
        Listing(
            row.path,
            overlaid(labels or Labels(), row.labels),
            overlaid(options or ReadOptions(), row.options),
        )
        for path in paths
        for row in _listings(path, pattern, steps, warn)
    ]
    # The alphabet says nothing about where a folder's new steps belong among a run's old ones.
    is_in_order = not pattern or are_numbered(row.labels.step for row in listings if row.labels.step)
    with ExitStack() as stack:
        importer: Importer | None = None
        # These are closed only after the run has been written.
        open_files = stack.enter_context(ExitStack())
        for listing in track(listings):
            if not (path := listing.path):
                continue
            with naming(path), ExitStack() as this_file:
                stays_open = path.suffix.lower() == ".tdms" and path.stat().st_size > _STAY_OPEN_BYTES
                opened = open_measurements(path, listing.labels, listing.options, warn)
                sweeps, traces = (open_files if stays_open else this_file).enter_context(opened)
                # Only the first file can say whether the run is a simulated one.
                if importer is None:
                    simulated = bool((sweeps or traces)[0].labels.simulated)
                    writer = stack.enter_context(extend_run(out, title=paths[0].stem, simulated=simulated))
                    importer = Importer(
                        writer,
                        result,
                        [row.labels for row in listings],
                        steps,
                        is_listed_in_order=is_in_order,
                        skip_other_grids=skip_other_grids,
                    )
                importer.add_file(path, sweeps, traces, listing.options, stays_open)
        if importer:
            importer.finish()
    return result


def _keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block freed so far, which spares each file its page faults."""
    np.empty(_KEPT_BYTES // 2, np.uint8)


def _listings(
    path: Path, pattern: str | None, steps: Sequence[str], warn: Callable[[str], None]
) -> list[Listing]:
    if not path.is_dir():
        return read_manifest(path, warn) or [Listing(path, Labels(), ReadOptions())]
    if not pattern:
        raise InputError(
            f"{path} is a folder. "
            f"Say how its files are named: --pattern '{{sensor}}_{{step}}_{{repeat}}.csv'."
        )
    return match_folder(path, pattern, steps, warn)
