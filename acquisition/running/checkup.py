"""Everything that can be verified before loading starts."""

import math
import shutil
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from ...instruments import Driver, InstrumentError
from ..errors import InputError
from ..plans import Plan, expected_durations, sentence_of_durations, stages_of, unjudged_loading
from ..storage.photos import read_photo
from .bench import Bench, Site
from .readings import check_calibrations, check_readings
from .sources import CheckResult, sources_of

# The parts, the run file, and the next run file while it is being written.
_COPIES_ON_DISK = 3.5


def check_bench(
    plan: Plan,
    site: Site,
    folder: Path,
    have_leads_moved: Callable[[str], bool],
    transcript: Path | None = None,
    survey: bool = False,
    plan_folder: Path | None = None,
) -> Iterator[CheckResult]:
    """Tries the `plan` at the `site`, and whether `folder` has room for its run. Nothing is saved.

    `have_leads_moved` is for a bench with no switch; it says whether that patch is now connected.
    `transcript` is a file for the instruments' traffic. `survey` adds a coarse sweep of each patch.
    `plan_folder` is where the specimen's photo is counted from, if that is not `folder`.
    """
    sources = sources_of(plan)
    yield CheckResult("ok", "plan", sentence_of_durations(plan))
    if warning := unjudged_loading(plan):
        yield CheckResult("warning", "plan", warning)
    stages = stages_of(plan)
    run_bytes = sum(source.task_bytes * sum(map(source.task_count, stages)) for source in sources)
    if metered := sum(bool(reading.meter) for reading in plan.readings):
        rows = sum(map(expected_durations(plan).of, stages)) / plan.logging.interval_s
        run_bytes += rows * 8 * (metered + 2)
    yield _disk("disk", folder, run_bytes)
    if plan.mirror:
        yield _disk("mirror", folder / plan.mirror, run_bytes)
    if plan.specimen and plan.specimen.photo:
        yield _backdrop((plan_folder or folder) / plan.specimen.photo)
    yield from check_calibrations(plan)
    identities: list[CheckResult] = []

    def connected(role: str, driver: Driver) -> None:
        level = "warning" if driver.is_simulated and not site.simulated else "ok"
        identities.append(CheckResult(level, role, driver.identity + " (simulated)" * driver.is_simulated))
        identities.extend(CheckResult("warning", role, text) for text in driver.warnings)

    with Bench(plan, None, site, connected, transcript) as bench:
        for source in sources:
            found, source.surveys = [], survey
            try:
                found.extend(source.check(bench, have_leads_moved))
            except InstrumentError as error:
                found.append(CheckResult("FAILED", source.name, str(error)))
            yield from identities + found
            identities.clear()
        found = list(check_readings(plan, bench))
        yield from identities + found


def _backdrop(path: Path) -> CheckResult:
    try:
        read_photo(path)
    except InputError as error:
        return CheckResult("warning", "photo", f"{error} The specimen would be drawn without it.")
    return CheckResult("ok", "photo", f"{path.name} will be drawn behind the sensors.")


def _disk(subject: str, folder: Path, run_bytes: float) -> CheckResult:
    try:
        nearest = next(path for path in (folder.resolve(), *folder.resolve().parents) if path.exists())
        # On Windows, `tempfile` takes a refusal for a name that is in use, and tries two billion others.
        probe = nearest / f"loadstep-{uuid.uuid4().hex}.tmp"
        probe.touch(exist_ok=False)
        probe.unlink()
        free, needed = shutil.disk_usage(nearest).free, run_bytes * _COPIES_ON_DISK
    except (OSError, StopIteration):
        advice = "Connect its disk, or choose another folder."
        return CheckResult("FAILED", subject, f"{folder} cannot be written to. {advice}")
    text = f"{_spoken_size(free)} free in {nearest}; the test needs up to {_spoken_size(needed)}."
    return CheckResult("ok" if free > needed else "FAILED", subject, text)


def _spoken_size(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{math.ceil(size_bytes / 1e6)} MB"
