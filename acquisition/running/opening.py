"""Fits a plan to the run that it starts or continues, before any instrument is touched."""

from .. import events
from ..errors import InputError
from ..plans import Plan, compare_plans
from ..storage import RunWriter
from .amendments import Amendments
from .progress import Progress


def adopt_plan(writer: RunWriter, plan: Plan, plan_text: str) -> Progress:
    """Logs the plan, or its changes. Raises InputError, naming them, if any would spoil the run."""
    stored, ledger = writer.run.plan, writer.ledger
    was_started = any(isinstance(entry.event, events.Started) for entry in ledger.log)
    if stored is None and writer.array_bytes and not was_started:
        raise InputError(
            f"{writer.run.path} holds imported data, so a plan cannot be run into it. Use another file."
        )
    text, newcomers = "The plan was stored.", []
    if stored is not None:
        progress = Progress(writer, stored)
        measurements = [(sweep.step, sweep.sensor) for sweep in writer.run.sweeps]
        measurements += [(record.step, name) for record in writer.run.recordings for name in record.channels]
        stage = progress.stage
        renewing = (
            set(stage.renews) - {name for step, name in measurements if step == stage.name}
            if stage
            else set()
        )
        measured = {name for _, name in measurements}
        changes = compare_plans(
            stored,
            plan,
            measured=measured,
            released=progress.retired | progress.awaiting_baseline | renewing,
            begun=progress.begun_steps if measured else set(),
        )
        planned = {name for step in stored.steps for name in step.stage_names}
        changes.refused += [
            f"steps.{name}: the run already has an unplanned step of this name"
            for step in plan.steps
            for name in step.stage_names
            if name not in planned and progress.has_stage(name)
        ]
        if changes.refused:
            heading = f"The plan differs from the one that {writer.run.path.name} was measured by:"
            raise InputError("\n  ".join([heading, *changes.refused]))
        if stored == plan:
            return progress
        text = f"The plan changed: {'; '.join(changes.accepted) or 'the order of its entries'}."
        known = {sensor.name for sensor in (*stored.sensors, *stored.accelerometers)}
        newcomers = [
            s.name
            for s in (*plan.sensors, *plan.accelerometers)
            if s.name not in known and len(ledger.steps) > 1
        ]
    writer.log(events.PlanStored(plan.title, plan_text, plan.model_dump(mode="json")), text)
    progress = Progress(writer, plan)
    if newcomers:
        Amendments(writer, progress).request_baseline(newcomers)
    return progress
