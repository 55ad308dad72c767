"""Brings files into a run, all of them or none."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

from ..errors import InputError
from ..storage import extend_run
from .files import naming
from .importer import Imported, Importer
from .labels import Labels, overlaid
from .manifests import Listing, ReadOptions, read_manifest
from .measurements import open_measurements
from .ordering import are_numbered
from .patterns import match_folder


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
        for listing in track(listings):
            if not (path := listing.path):
                continue
            with (
                naming(path),
                open_measurements(path, listing.labels, listing.options, warn) as (sweeps, traces),
            ):
                own = [item.labels for item in (*sweeps, *traces)]
                # Only the first file can say whether the run is a simulated one.
                if importer is None:
                    opened = extend_run(out, title=paths[0].stem, simulated=bool(own[0].simulated))
                    known = [row.labels for row in listings]
                    importer = Importer(stack.enter_context(opened), result, known, steps, is_in_order)
                importer.add_file(path, sweeps, traces, listing.options)
        if importer:
            importer.finish(skip_other_grids)
    return result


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
