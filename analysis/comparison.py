"""Several runs side by side: when and where each specimen first changed, and when it failed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from joblib import Parallel, delayed

from ..acquisition import Step, TestDetails, open_run
from ..acquisition.geometry import position_text
from .drawing.listings import Listing
from .drawing.loading import StepPoints
from .drawing.marks import Mark
from .study import judge_run
from .timeline import Floats, Timeline, TimelineBuilder
from .verdicts import Finding, Kind, StepVerdict
from .verdicts.weighing import MEASUREMENTS


@dataclass(frozen=True)
class ComparedRun:
    """Plain values only, since it may come back from another computer."""

    path: Path
    name: str
    details: TestDetails
    simulated: bool
    is_finished: bool
    finding: Finding
    steps: list[Step]
    # The index of the step at which a change was first confirmed, and its place at that step.
    first_change: int | None
    place: dict[str, Any] | None
    has_failed: bool
    failure_load_kn: float | None
    # [step]: the largest change of each kind of sensor, as now known. NaN where none was judged.
    change_percent: dict[Kind, Floats]
    points: StepPoints

    @property
    def loads_kn(self) -> Floats:
        return np.array([step.load_kn for step in self.steps], float)

    @property
    def first_change_step(self) -> Step | None:
        return None if self.first_change is None else self.steps[self.first_change]

    @property
    def first_change_load_kn(self) -> float | None:
        return self.first_change_step.load_kn if self.first_change_step else None

    @property
    def is_first_change_load_planned(self) -> bool:
        step = self.first_change_step
        return step is not None and step.load_kn is not None and step.applied_load_kn is None

    @property
    def first_change_share(self) -> float | None:
        """Of the failure load."""
        load_kn = self.first_change_load_kn
        return load_kn / self.failure_load_kn if load_kn is not None and self.failure_load_kn else None


def compare_runs(paths: Sequence[str | PathLike[str]], jobs: int | None = None) -> list[ComparedRun]:
    """Judges the runs at `paths`, and gives them in that order.

    `jobs` is joblib's `n_jobs`, and `joblib.parallel_config` chooses the backend.
    """
    # A mistyped name is refused before any run is judged.
    for path in paths:
        open_run(path)
    judged = Parallel(n_jobs=jobs)(delayed(_compared)(Path(path).resolve()) for path in paths)
    runs = cast("list[ComparedRun]", judged)
    counts = Counter(run.name for run in runs)
    return [
        replace(run, name=str(path)) if counts[run.name] > 1 else run
        for run, path in zip(runs, paths, strict=True)
    ]


def _compared(path: Path) -> ComparedRun:
    run = open_run(path)
    judgement = judge_run(run)
    timeline = TimelineBuilder(judgement.examination.hindsight).update(run, judgement.verdicts, None)
    first = timeline.first_change
    return ComparedRun(
        path=path,
        name=run.details.specimen or path.stem,
        details=run.details,
        simulated=run.simulated,
        is_finished=run.state == "finished",
        finding=judgement.verdicts.latest,
        steps=run.steps,
        first_change=first,
        place=None if first is None else _place(timeline.step_verdict(first)),
        has_failed=run.has_failed,
        failure_load_kn=run.failure_load_kn,
        change_percent={kind: _largest_change_percent(timeline, kind) for kind in MEASUREMENTS},
        points=timeline.step_points,
    )


def _largest_change_percent(timeline: Timeline, kind: Kind) -> Floats:
    return np.fmax.reduce(timeline.grid.change_percent[list(timeline.rows_of(kind))], initial=np.nan)


def _place(step: StepVerdict | None) -> dict[str, Any] | None:
    patch = next((patch.sensor for patch in step.ranking if patch.alarm), None) if step else None
    if not (step and (patch or step.between)):
        return None
    return {
        "sensor": step.place.sensor if step.place else patch,
        "position_m": step.place and step.place.position_m,
        "position_range_m": step.place and step.place.range_m,
        "between": step.between,
    }


def comparison_document(runs: Sequence[ComparedRun]) -> dict[str, Any]:
    """What `loadstep compare --json` prints."""
    return {"runs": [_run_row(run) for run in runs]}


def _run_row(run: ComparedRun) -> dict[str, Any]:
    return {
        "path": str(run.path),
        "name": run.name,
        "simulated": run.simulated,
        "finished": run.is_finished,
        "status": run.finding.status,
        "finding": run.finding.text,
        "first_change_step": run.first_change_step and run.first_change_step.name,
        "first_change_load_kn": run.first_change_load_kn,
        "first_change_load_is_planned": run.is_first_change_load_planned,
        "first_change_share": run.first_change_share,
        "place": run.place,
        "failed": run.has_failed,
        "failure_load_kn": run.failure_load_kn,
    }


def comparison_listing(runs: Sequence[ComparedRun]) -> Listing:
    """The one table of the terminal and the report."""
    headings = ("Specimen", "Status", "First change", "At (kN)", "Failure (kN)", "Share (%)", "Place")
    rows = [
        (
            run.name + " (simulated)" * run.simulated + " (incomplete)" * (not run.is_finished),
            Mark.of(run.finding.status),
            run.first_change_step.name if run.first_change_step else "-",
            "planned " * run.is_first_change_load_planned + _number(run.first_change_load_kn),
            "not recorded"
            if run.has_failed and run.failure_load_kn is None
            else _number(run.failure_load_kn),
            "-" if run.first_change_share is None else f"{100 * run.first_change_share:.0f}",
            _place_words(run.place),
        )
        for run in runs
    ]
    return Listing(headings, list(rows), numeric=(3, 4, 5))


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:g}"


def _place_words(place: dict[str, Any] | None) -> str:
    if place is None:
        return "-"
    if place["sensor"] is None:
        return "between {} and {}".format(*place["between"])
    position = "" if place["position_m"] is None else f"{position_text(place['position_m'])} m, "
    return f"{position}near sensor {place['sensor']}"
