"""The operator's acts that change the course or the labels of a run. Each is one entry in its log."""

from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import Any

from .. import events
from ..errors import InputError
from ..names import checked_name, name_key, ordinal
from ..plans import PlannedStep
from ..records import Step
from ..slips import question_about_failure_load, question_about_load
from ..storage import STOPPED, RunWriter, describe_step, imports_of, records_to_withdraw
from ..typed import typed_number
from .dialogue import ACTIONS, RENAME, WITHDRAW, Request, UnconfirmedError
from .instructions import sensors_in_words
from .progress import PlanProgress
from .questions import loads_so_far_kn, question_about_step
from .sources import active_sensors


class Amendments:
    """One method for each of ACTIONS, taking that action's fields."""

    def __init__(self, writer: RunWriter, progress: PlanProgress | None) -> None:
        self._writer = writer
        self._ledger = writer.ledger
        self._plan_progress = progress
        self._confirmed = ""

    def apply(self, request: Request) -> str:
        """Returns the entry's text. Raises InputError, with nothing logged, if the act makes no sense.

        That is an UnconfirmedError if the operator has yet to say that they mean it.
        """
        self._confirmed = request.confirmed
        choice = (ACTIONS | {RENAME.key: RENAME, WITHDRAW.key: WITHDRAW})[request.action]
        getattr(self, f"_{choice.key}")(**choice.parse(request.values))
        if self._plan_progress:
            self._plan_progress.reload()
        return self._ledger.log[-1].text

    def is_ready_to_undo(self, request: Request) -> bool:
        """Whether `request` has confirmed the very step that would now be set aside."""
        return not self._progress.undone and request.confirmed == self._question_about_undoing()

    def _require_yes(self, question: str | None) -> None:
        if question and question != self._confirmed:
            raise UnconfirmedError(question)

    @property
    def _progress(self) -> PlanProgress:
        if self._plan_progress is None:
            raise InputError("This run was imported, so nothing more will be measured in it.")
        return self._plan_progress

    def _note(self, notes: str) -> None:
        self._writer.log(events.Noted(self._ledger.newest_step), f"Note: {notes}")

    def _retake(self, sensor: str | None, number: float | None) -> None:
        if number is not None and not (number >= 1 and number.is_integer()):
            raise InputError("Which sweep or recording: type 1 for the first, 2 for the second, and so on.")
        repeat = None if number is None else int(number) - 1
        stage = self._progress.stage
        if stage is None:
            raise InputError("There is no step to retake: the specimen is no longer in the state of one.")
        name = sensor and self._sensor(sensor)
        wanted = events.VIBRATION if name in self._ledger.accelerometers else name
        tasks = [
            (task.sensor, task.repeat)
            for task in self._progress.tasks()
            if not task.is_fixture and wanted in (None, task.sensor) and repeat in (None, task.repeat)
        ]
        which = "measurement" if repeat is None else f"{ordinal(repeat)} measurement"
        if not tasks or (name and not active_sensors([name], stage, self._ledger)):
            raise InputError(
                f"Step {stage.name} has no {which} of {f'sensor {name}' if name else 'any sensor'}."
            )
        what = f"sensor {name}" if name else "all sensors"
        what = what if repeat is None else f"the {which} of {what}"
        self._writer.log(
            events.RetakeRequested(stage.name, tuple(dict.fromkeys(tasks))),
            f"Retake in step {stage.name}: {what}.",
        )

    def _question_about_undoing(self) -> str:
        stages = self._progress.newest_stages()
        if not stages:
            return ""
        since = f" and every {stages[0].planned_step} step after it" if stages[0].every_s else ""
        again = "" if self._has_ended_at(stages[-1].name) else ", and ask for that step again"
        return f"Set aside all that was measured as step {stages[0].name}{since}{again}? Nothing is deleted."

    def _has_ended_at(self, step: str) -> bool:
        return any(
            isinstance(e.event, events.EndedEarly) and e.event.closes == step for e in self._ledger.log
        )

    def _undo(self) -> None:
        stages = self._progress.newest_stages()
        if undone := self._progress.undone:
            raise InputError(f"Step {undone.steps[0]} is already set aside. Earlier steps stay as they are.")
        if not stages:
            raise InputError("There is no step to set aside: none of the plan's is the newest.")
        self._require_yes(self._question_about_undoing())
        first, last = stages[0].name, stages[-1].name
        dropped = (stages[0].planned_step,) if self._has_ended_at(last) else ()
        what = f"Step {first} was" if first == last else f"Steps {first} to {last} were"
        self._writer.log(
            events.StepUndone(tuple(stage.name for stage in stages), dropped),
            f"{what} set aside, because Done was pressed too early. The data stays in the file, "
            "and Restore brings it back until another step begins.",
        )

    def _go_on(self) -> None:
        progress = self._progress
        stage = progress.stage
        if stage is None or not any(task.is_optional for task in progress.pending()):
            raise InputError(
                "Nothing can be left out now: only the full sweeps after quick looks can, "
                "and the later repeats of a short baseline."
            )
        what = "the baseline's further repeats" if progress.is_baseline else "its remaining full sweeps"
        self._writer.log(events.WentOn(stage.name), f"Step {stage.name} goes without {what}.")

    def _add(self, name: str, load_kn: float | None, hold: str | None) -> None:
        if not self._ledger.steps:
            raise InputError("The baseline comes first. Add the step once that has been measured.")
        if self._progress.has_stage(name):
            raise InputError(f"There is already a step named {name!r}. If it was skipped, restore it.")
        answer = (hold or "no").lower()
        if answer not in ("y", "yes", "n", "no"):
            raise InputError(f"Hold the load: type yes or no, not {hold!r}.")
        step = PlannedStep(name=checked_name(name, "step"), load_kn=load_kn, unload=answer[0] == "n")
        self._require_yes(question_about_load(load_kn or 0, None, loads_so_far_kn(self._ledger)))
        text = describe_step(f"Unplanned step {name} was added", {"planned_load_kn": load_kn})
        self._writer.log(events.StepAdded(step.model_dump(exclude_defaults=True)), text)

    def _end(self, failure_load_kn: float | None, notes: str | None) -> None:
        load = "" if failure_load_kn is None else f" at {failure_load_kn:g} kN"
        if failure_load_kn is not None:
            self._require_yes(question_about_failure_load(failure_load_kn, loads_so_far_kn(self._ledger)))
        steps = tuple(sorted({stage.planned_step for stage in self._progress.upcoming}))
        self._writer.log(
            events.EndedEarly(failure_load_kn, steps, self._ledger.newest_step or ""),
            f"The test was ended early: the specimen failed{load}. {notes or ''}".strip(),
        )

    def _retire(self, sensor: str) -> None:
        name = self._sensor(sensor)
        self._writer.log(events.SensorRetired(name), f"Sensor {name} was retired. Its data so far is kept.")

    def _restore(self, name: str) -> None:
        undone = self._plan_progress and self._plan_progress.undone
        set_aside = undone.steps[:1] if undone else ()
        names = sorted({*self._ledger.retired, *self._ledger.course.dropped, *set_aside})
        name = _named(name, names, "sensor or step to restore")
        if name in set_aside:
            self._writer.log(events.StepPutBack(name), f"Step {name}, which was set aside, counts again.")
        elif name in self._ledger.retired:
            self._writer.log(
                events.SensorRestored(name), f"Sensor {name} is measured again, against its old baseline."
            )
        else:
            self._writer.log(events.StepsRestored((name,)), f"Step {name} is back in the plan.")

    def _baseline(self, sensor: str) -> None:
        plan, retired = self._progress.plan, self._ledger.retired
        patches = [item.name for item in plan.sensors if item.name not in retired]
        accelerometers = [item.name for item in plan.accelerometers if item.name not in retired]
        groups = {"patches": patches, "accelerometers": accelerometers, "all": patches + accelerometers}
        if sensor.lower() in groups and sensor not in self._ledger.sensors:
            names = groups[sensor.lower()]
        else:
            names = [self._sensor(sensor)]
        if not self._ledger.steps:
            raise InputError("There is no earlier baseline to replace.")
        if not {item.name for item in (*plan.sensors, *plan.accelerometers)} & set(names):
            raise InputError(f"The plan, as it was last run, has nothing to measure for {sensor!r}.")
        self.request_baseline(names)

    def request_baseline(self, names: list[str]) -> None:
        progress = self._progress
        accelerometers = [item.name for item in progress.plan.accelerometers]
        if set(names) & set(accelerometers):
            # Accelerometers are recorded together, so they share one baseline.
            names = names + [
                name for name in accelerometers if name not in names and name not in self._ledger.retired
            ]
        name = next(name for number in count(2) if not progress.has_stage(name := f"baseline-{number}"))
        held = bool(progress.stage and progress.stage.held)
        text = f"A new baseline of {sensors_in_words(names)} was asked for, as step {name}."
        self._writer.log(events.BaselineRequested(name, tuple(names), held), text)
        progress.reload()

    def _correct(self, step: str, **values: Any) -> None:
        changes = {key: value for key, value in values.items() if value is not None}
        if not changes:
            raise InputError("Give the load that was reached, or the temperature.")
        name = self._step(step)
        self._require_likely(name, **changes)
        self._writer.log(
            events.StepCorrected(name, **changes), describe_step(f"Step {name} was corrected", changes)
        )

    def _require_likely(self, step: str, **typed: Any) -> None:
        planned_kn = self._ledger.steps[step].planned_load_kn
        self._require_yes(question_about_step(self._ledger, Step(step, planned_kn, **typed)))

    def _swap(self, sensor: str, other: str, step: str | None) -> None:
        first, second, step = self._sensor(sensor), self._sensor(other), step and self._step(step)
        layouts = self._ledger.layouts
        if first == second or first not in layouts or layouts[first] != layouts.get(second):
            raise InputError("A swap needs two patches that have sweeps on the same frequencies.")
        where = f"step {step}" if step else "all steps"
        text = f"The labels of sensors {first} and {second} were swapped in {where}."
        text += " If the test goes on, uncross the leads or swap the plan's channels."
        self._writer.log(events.Swapped(first, second, step), text)

    def _rename(self, sensor: str, name: str) -> None:
        old = _named(sensor, self._ledger.sensors, "patch")
        name = checked_name(name, "sensor")
        others = {*self._ledger.sensors, *self._ledger.accelerometers} - {old}
        if taken := [other for other in others if name_key(other) == name_key(name)] or [old] * (name == old):
            raise InputError(f"The name {name!r} is taken: the run has a sensor {taken[0]!r}.")
        self._writer.log(events.Renamed(old, name), f"Sensor {old} was renamed {name}.")

    def _accept(self, sensor: str, step: str | None) -> None:
        name, step = self._sensor(sensor), step and self._step(step)
        newest = {
            (header["step"], name, header["repeat"]): sequence
            for sequence, header in self._ledger.headers.items()
            if header.get("set_aside") not in (None, STOPPED)
            and sequence not in self._ledger.withdrawn
            and self._ledger.sensor_of(header) == name
            and step in (None, header["step"])
        }
        sweeps = [sequence for key, sequence in newest.items() if key not in self._ledger.sweeps]
        if not sweeps:
            raise InputError(f"Sensor {name} has no sweep that was set aside and not measured again.")
        what = (
            "a sweep that was set aside is"
            if len(sweeps) == 1
            else f"{len(sweeps)} sweeps that were set aside are"
        )
        self._writer.log(
            events.SweepsAccepted(tuple(sweeps)),
            f"Sensor {name}: {what} accepted after all.",
        )

    def _photo(self, path: str, step: str | None) -> None:
        # Windows copies a path with quotes around it.
        self._writer.add_photo(self._step(step) if step else self._ledger.newest_step, Path(path.strip('"')))

    def _reading(self, step: str, name: str, value: str | None, peak: str | None) -> None:
        if value is None and peak is None:
            raise InputError("Give the reading's value at the step, at the peak, or both.")
        name = _named(name, self._ledger.reading_channels, "reading")
        step, unit = self._step(step), self._ledger.reading_channels[name].unit
        readings, peaks = ({} if each is None else {name: typed_number(each, unit)} for each in (value, peak))
        self._require_likely(step, readings=readings, peak_readings=peaks)
        self._writer.set_step_readings(step, readings, peaks)

    def _failure(self, failure_load_kn: float) -> None:
        self._require_yes(question_about_failure_load(failure_load_kn, loads_so_far_kn(self._ledger)))
        self._writer.set_failure_load(failure_load_kn)

    def _details(self, name: str | None, text: str | None, **named: Any) -> None:
        if (text and not name) or not (name or any(named.values())):
            raise InputError("Give the operator, the specimen or the project, or a field's name and text.")
        self._writer.set_details(**named, fields={checked_name(name, "field"): text or ""} if name else None)

    def _withdraw(self, number: str) -> None:
        gone = {e.event.entry for e in self._ledger.log if isinstance(e.event, events.ImportWithdrawn)}
        imports = {str(n): e for n, e in enumerate(imports_of(self._ledger), 1) if e.sequence not in gone}
        number = next(reversed(imports), number) if number.lower() == "last" else number
        if number not in imports:
            listed = "".join(f"\n  {n}  {e.time_utc[:16]}  {e.text}" for n, e in imports.items())
            raise InputError(f"The run has no import {number!r} to withdraw. It has:{listed or ' none.'}")
        last = imports[number]
        self._writer.log(
            events.ImportWithdrawn(last.sequence, records_to_withdraw(self._ledger, last)),
            f"Import {number} was withdrawn. Its data stays in the file, unused. ({last.text})",
        )

    def _sensor(self, typed: str) -> str:
        return _named(typed, self._ledger.sensors | self._ledger.accelerometers, "sensor")

    def _step(self, typed: str) -> str:
        return _named(typed, self._ledger.steps, "step")


def _named(typed: str, known: Collection[str], what: str) -> str:
    matches = [typed] if typed in known else [name for name in known if name_key(name) == name_key(typed)]
    if len(matches) != 1:
        raise InputError(
            f"The run has no {what} named {typed!r}. It has: {', '.join(list(known)[-30:]) or 'none'}."
        )
    return matches[0]
