"""Fits a plan to the run that it starts or continues, before any instrument is touched."""

import contextlib
from collections.abc import Callable
from pathlib import Path

from .. import events
from ..errors import InputError
from ..names import name_key
from ..plans import Plan, check_against_instruments, compare_plans, parse_plan, stored_keys
from ..storage import RunWriter, open_run, plan_version
from .amendments import Amendments
from .progress import PlanProgress


def plan_for(run_path: Path, plan_text: str, origin: str) -> Plan:
    """A run can go on with the very plan that it holds, even if the rules have changed since."""
    try:
        return parse_plan(plan_text, origin)
    except InputError:
        plan = None
        with contextlib.suppress(InputError):
            run = open_run(run_path)
            plan = run.plan if (run.plan_text or "").splitlines() == plan_text.splitlines() else None
        if plan is None:
            raise
    check_against_instruments(plan, origin)
    return plan


def adopt_plan(writer: RunWriter, plan: Plan, plan_text: str) -> PlanProgress:
    """Logs the plan, or its changes. Raises InputError, naming them, if any would spoil the run."""
    stored, ledger = writer.run.plan, writer.ledger
    was_started = any(isinstance(entry.event, events.Started) for entry in ledger.log)
    if stored is None and writer.array_bytes and not was_started:
        raise InputError(
            f"{writer.run.path} holds imported data, so a plan cannot be run into it. Use another file."
        )
    if stored == plan:
        return PlanProgress(ledger, plan)
    text, newcomers = "The plan was stored.", []
    if stored is not None:
        changes = _accepted_changes(writer, stored, plan)
        text = f"The plan changed: {'; '.join(changes) or 'the order of its entries'}."
        if len(ledger.steps) > 1:
            known = {sensor.name for sensor in (*stored.sensors, *stored.accelerometers)}
            newcomers = [s.name for s in (*plan.sensors, *plan.accelerometers) if s.name not in known]
    _store_details(writer, stored, plan)
    writer.log(events.PlanStored(plan.title, plan_text, stored_keys(plan), plan_version()), text)
    progress = PlanProgress(ledger, plan)
    if newcomers:
        Amendments(writer, progress).request_baseline(newcomers)
    return progress


def store_backdrop(writer: RunWriter, plan: Plan, plan_folder: Path, warn: Callable[[str], None]) -> None:
    """Once the instruments have said whether they are real, since a run with data cannot change that."""
    path, stored = plan.specimen and plan.specimen.photo, writer.run.specimen_photos
    if path and writer.run.specimen.photo not in [photo.name for photo in stored]:
        try:
            writer.add_photo(None, plan_folder / path)
        except InputError as error:
            warn(f"specimen.photo: {error} The specimen is drawn without it.")


def _store_details(writer: RunWriter, stored: Plan | None, plan: Plan) -> None:
    """Only those that the plan changes, so that a correction by `amend` stands."""

    def changed(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
        return {key: new.get(key, "") for key in old | new if old.get(key) != new.get(key)}

    named, fields = map(changed, _details_of(stored) if stored else ({}, {}), _details_of(plan))
    writer.set_details(**named, fields=fields)


def _details_of(plan: Plan) -> tuple[dict[str, str], dict[str, str]]:
    calibrations = {f"Calibration of {name}": day for name, day in plan.calibrations.items()}
    return plan.test.model_dump(exclude={"fields"}, exclude_none=True), plan.test.fields | calibrations


def _accepted_changes(writer: RunWriter, stored: Plan, plan: Plan) -> list[str]:
    progress, intent = PlanProgress(writer.ledger, stored), writer.ledger.intent
    measurements = [(sweep.step, sweep.sensor) for sweep in writer.run.sweeps]
    measurements += [(record.step, name) for record in writer.run.recordings for name in record.channels]
    measured, renewing = {name for _, name in measurements}, set()
    if stage := progress.stage:
        renewing = set(stage.renews) - {name for step, name in measurements if step == stage.name}
    changes = compare_plans(
        stored,
        plan,
        measured=measured,
        released=intent.retired | intent.awaiting | renewing,
        begun=progress.begun_steps if measured else set(),
        read=writer.ledger.zeroed.union(*(step.readings for step in writer.run.steps)),
    )
    unplanned = progress.unplanned_keys
    changes.refused += [
        f"steps.{name}: the run already has an unplanned step of this name"
        for step in plan.steps
        for name in dict.fromkeys([step.name, *step.stage_names])
        if name_key(name) in unplanned
    ]
    if changes.refused:
        heading = f"The plan differs from the one that {writer.run.path.name} was measured by:"
        raise InputError("\n  ".join([heading, *changes.refused]))
    return changes.accepted
