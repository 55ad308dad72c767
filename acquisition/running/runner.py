"""The loop of a test: measure what the present step lacks, review it, then have the next load applied."""

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from os import PathLike
from pathlib import Path

from ...instruments import Driver, InstrumentError
from .. import events
from ..errors import InputError, StorageError
from ..names import ordinal
from ..plans import Stage, read_plan_text, unjudged_loading
from ..records import RunState
from ..storage import RunWriter, open_writer, versions
from .bench import Bench, Site
from .dialogue import ACTIONS, NOTES, Choice, Prompt
from .instructions import sensors_in_words, step_prompt, warning_of_gaps
from .interaction import Attendant, Interaction, Redirected, StopRequested
from .loading import ask_for_step
from .measuring import Measurer
from .opening import adopt_plan, plan_for, store_backdrop
from .place import show_place, show_present_place
from .progress import PlanProgress
from .quick_passes import choose_full_sweeps, review_so_far
from .readings import ReadingRecorder
from .sources import Task
from .upkeep import DiskUpkeep


def run_plan(
    plan_path: str | PathLike[str],
    out: str | PathLike[str],
    attendant: Attendant | None = None,
    site: Site | None = None,
    *,
    assume_yes: bool = False,
    transcript: Path | None = None,
) -> RunState:
    """Starts or continues the run at `out`, until the plan at `plan_path` is done or the operator stops it.

    `attendant` shows the prompts and brings the answers. `site` is the laboratory, by default the real one.
    `assume_yes` gives the usual answers, but never says that a real specimen was loaded or its leads moved.
    `transcript` is a file for the instruments' traffic.
    """
    plan_text = read_plan_text(Path(plan_path))
    plan, site = plan_for(Path(out), plan_text, str(plan_path)), site or Site()
    with open_writer(out, title=plan.title, simulated=site.simulated or None) as writer:
        if not site.simulated and not writer.ledger.about.get("served"):
            writer.claim_origin(False)
        progress = adopt_plan(writer, plan, plan_text)
        interaction = Interaction(writer, progress, attendant or Attendant(), assume_yes)
        with contextlib.closing(interaction.link):
            _Runner(writer, progress, interaction, site, transcript).run(Path(plan_path).resolve())
        return writer.run.state


class _Runner:
    def __init__(
        self,
        writer: RunWriter,
        progress: PlanProgress,
        interaction: Interaction,
        site: Site,
        transcript: Path | None,
    ) -> None:
        self._writer, self._progress, self._interaction, self._site = writer, progress, interaction, site
        self._upkeep = DiskUpkeep(writer, progress, interaction)
        self._bench = Bench(progress.plan, writer.run, site, self._connected, transcript)
        self._readings = ReadingRecorder(progress.plan, writer, interaction, self._bench)
        self._measurer = Measurer(writer, progress.sources, interaction, self._bench, self._readings)
        interaction.on_idle = self._readings.tend
        interaction.on_pause = self._measurer.rest
        # True whenever the specimen may have been loaded since its last measurement.
        self._may_have_changed = True
        self._stage_began_s: float | None = None
        self._identities: dict[str, str] = {}

    def run(self, plan_path: Path) -> None:
        writer, progress = self._writer, self._progress
        for problem in writer.run.problems:
            self._interaction.warn(problem)
        if not writer.ledger.finished or progress.upcoming or progress.pending():
            try:
                self._open(plan_path)
                with (
                    self._bench,
                    self._readings.running(),
                    contextlib.nullcontext() if self._site.instant else _awake(self._interaction),
                ):
                    self._work(plan_path.parent)
            except StopRequested:
                self._interaction.log_status_changes(wait=True)
                self._interaction.log(events.Stopped(), f"Stopped by the operator.{self._unmeasured()}")
                self._interaction.attendant.say("The same command continues the run.")
                self._upkeep.at_stop()
                return
            except (InstrumentError, InputError) as error:
                with contextlib.suppress(StorageError):
                    self._interaction.log_status_changes()
                    writer.log(events.Stopped(), f"Stopped: {error}")
                    self._upkeep.at_stop()
                raise
            self._interaction.log_status_changes(wait=True)
            self._interaction.log(events.Finished(), "The run is finished.")
        self._upkeep.at_end()

    def _unmeasured(self) -> str:
        stage = self._progress.stage
        if not (stage and self._progress.pending()):
            return ""
        return f" Step {stage.name} is not measured in full, so do not change the load."

    def _open(self, plan_path: Path) -> None:
        writer = self._writer
        was_finished = writer.ledger.finished
        original = self._upkeep.original
        event, text = events.Started, "The run was started."
        if was_finished:
            event, text = events.Reopened, "The finished run is being extended."
        elif writer.ledger.steps:
            event, text = events.Resumed, "The run was resumed."
        self._interaction.log(event(versions(), str(plan_path), original and str(original)), text)
        if warning := unjudged_loading(self._progress.plan):
            self._interaction.warn(warning)
        # The run file must exist from the start, and must stop saying that it is complete.
        self._upkeep.tidy(merge=was_finished or not writer.run.path.exists())
        if writer.ledger.steps:
            self._interaction.attendant.recap()

    def _work(self, plan_folder: Path) -> None:
        progress = self._progress
        is_resuming, is_connected = True, False
        while True:
            newest = self._writer.ledger.newest_step
            try:
                # Before any pause, in which the last step's count would pass for this one's.
                show_present_place(self._interaction, progress)
                self._interaction.checkpoint()
                stage, pending = progress.stage, progress.pending()
                if not is_connected and (pending or progress.upcoming):
                    # Before anyone is asked to load the specimen.
                    self._measurer.connect()
                    self._readings.connect()
                    store_backdrop(self._writer, progress.plan, plan_folder, self._interaction.warn)
                    is_connected = True
                missing = len(pending) or len(progress.undecided())
                if stage and self._may_have_changed and (missing or is_resuming):
                    self._ask_if_unchanged(stage, missing)
                elif stage and missing:
                    self._measure(stage, pending)
                elif stage and stage.name not in progress.reviewed:
                    self._review(stage)
                elif progress.upcoming:
                    self._begin(progress.upcoming[0])
                else:
                    return self._ask_to_finish(stage)
                is_resuming = False
            except Redirected:
                # A step that was set aside, or put back, leaves the specimen's state in doubt.
                self._may_have_changed |= newest != self._writer.ledger.newest_step
                self._measurer.reconsider()
                self._readings.settle_failure_load()

    def _connected(self, role: str, driver: Driver) -> None:
        identity = driver.identity
        if not self._site.simulated:
            self._writer.claim_origin(driver.is_simulated, served=driver.is_simulated)
        if self._identities.get(role) != identity:
            self._identities[role] = identity
            text = f"Connected to the {'DAQ' if role == 'daq' else role}: {identity}"
            self._interaction.log(events.Connected(role, identity), text)

    def _ask_if_unchanged(self, stage: Stage, missing: int) -> None:
        load = "its load still held" if stage.held else "no load applied since"
        lack = f"{missing} measurement{'s' * (missing != 1)}"
        prompt = Prompt(
            "resume",
            f"Is the specimen still as it was in step {stage.name}, with {load}?"
            + f" That step still lacks {lack}." * bool(missing),
            (
                Choice("same", "Yes, it is unchanged"),
                Choice("changed", "No: measure no more of this step", (NOTES,)),
                ACTIONS["stop"],
            ),
        )
        # To go on with a load step is to confirm its load, which --yes may not do on a real specimen.
        is_first = len(self._writer.ledger.steps) == 1 and stage.name not in self._progress.reviewed
        assumable = self._site.simulated or not missing or bool(stage.every_s) or is_first
        answer, values = self._interaction.ask(prompt, assumable=assumable)
        if answer == "same":
            is_assumed = assumable and self._interaction.assume_yes
            how = "With --yes, it is assumed" if is_assumed else "The operator confirmed"
            self._writer.log(
                events.StateConfirmed(), f"{how} that the specimen is still as it was in step {stage.name}."
            )
        else:
            text = (
                f"The specimen has changed since step {stage.name}{f', which lacks {lack}' * bool(missing)}."
            )
            self._interaction.log(events.StateChanged(stage.name), f"{text} {values['notes'] or ''}".strip())
            self._progress.reload()
        self._may_have_changed = False

    def _measure(self, stage: Stage, pending: list[Task]) -> None:
        """Takes all that the step's verdict needs or, once that is in, what follows it up."""
        batch = [task for task in pending if not task.is_follow_up]
        if not batch and (undecided := self._progress.undecided()):
            choose_full_sweeps(self._interaction, stage, undecided)
            return
        batch, total = batch or pending, len(self._progress.tasks())
        left, skipped = Counter(task.kind for task in pending), len(self._progress.skipped())
        try:
            for done, task in enumerate(batch):
                review_so_far(self._interaction, stage, batch, done)
                show_place(self._interaction, self._progress, total, skipped, left, task.is_optional)
                self._interaction.checkpoint()
                left[task.kind] -= 1
                self._measurer.measure(task, stage)
        except Redirected:
            self._measurer.rest()
            raise
        self._measurer.rest()

    def _review(self, stage: Stage) -> None:
        self._upkeep.after_step()
        is_watched, is_baseline = (
            not (stage.every_s or self._interaction.assume_yes),
            self._progress.is_baseline,
        )
        advice = (
            self._interaction.attendant.advise(stage.name, is_baseline) if is_watched or is_baseline else None
        )
        sweeps = advice.sweeps if advice else ()
        if not is_watched:
            if advice:
                self._interaction.attendant.say(advice.text)
        elif is_baseline:
            choices = [Choice("good", "Accept the baseline"), ACTIONS["retake"], ACTIONS["stop"]]
            if sweeps:
                choices.insert(0, Choice("outliers", f"Retake the outliers ({len(sweeps)})"))
            text = f"{advice.text if advice else ''}\nOnce the specimen is loaded, this cannot be retaken."
            if self._interaction.ask(Prompt("baseline", text.strip(), tuple(choices)))[0] == "outliers":
                listed = ", ".join(
                    f"the {ordinal(repeat)} sweep of sensor {sensor}" for sensor, repeat in sweeps
                )
                self._interaction.log(
                    events.RetakeRequested(stage.name, sweeps), f"Retake in step {stage.name}: {listed}."
                )
                return self._progress.reload()
            self._writer.log(
                events.Reviewed(stage.name),
                f"Step {stage.name} was accepted: later steps are compared with it.",
            )
        elif advice and sweeps:
            sensors = list(dict.fromkeys(sensor for sensor, _ in sweeps))
            choices = [
                Choice("confirm", "Sweep again to confirm"),
                Choice("next", "Go on without confirming"),
            ]
            if self._interaction.ask(Prompt("alarm", advice.text, tuple(choices)))[0] == "confirm":
                text = f"To confirm step {stage.name}, another sweep of {sensors_in_words(sensors)} is taken."
                self._interaction.log(events.ConfirmationRequested(stage.name, tuple(sensors)), text)
                return self._progress.reload()
            self._writer.log(
                events.Reviewed(stage.name), f"Step {stage.name} was left without a confirming sweep."
            )
        return self._progress.reviewed.add(stage.name)

    def _begin(self, stage: Stage) -> None:
        values, present, is_loaded = {}, self._progress.stage, False
        # After a step in between, or a change of state, the load has to be brought back first.
        if stage.follows and present and present.planned_step == stage.planned_step:
            self._wait_for_turn(stage)
        else:
            self._may_have_changed = True
            prompt = step_prompt(
                stage, present, self._progress.plan, not self._writer.ledger.steps, self._lacking()
            )
            if is_loaded := prompt.kind == "load":
                self._readings.await_loading(stage)
            assumable = self._site.simulated or prompt.kind == "start"
            answer, values = ask_for_step(self._interaction, self._writer.ledger, stage, prompt, assumable)
            if answer == "skip_step":
                self._interaction.log(
                    events.StepsSkipped((stage.planned_step,)), f"Step {stage.planned_step} was skipped."
                )
                return self._progress.reload()
            self._stage_began_s = time.monotonic()
        values = self._readings.step_values(stage, values, is_loaded)
        self._writer.begin_step(
            stage.name,
            time_utc=self._site.now_utc(),
            planned_load_kn=stage.load_kn,
            state=stage.state,
            held=stage.held,
            new_baseline=stage.renews,
            planned_displacement_mm=stage.displacement_mm,
            **values,
        )
        if values["readings"]:
            self._interaction.attendant.say(self._writer.ledger.log[-1].text)
        self._progress.began()
        self._may_have_changed = False
        for source in self._progress.sources:
            source.step_began(stage, self._bench)
        return None

    def _lacking(self) -> list[str]:
        """The sensors that the newest step was meant to measure, and has not in full."""
        step = self._writer.ledger.newest_step
        gaps = (each for each in self._writer.run.omissions if each.step == step and each.cause != "retired")
        return [gap.sensor for gap in gaps if gap.sensor]

    def _wait_for_turn(self, stage: Stage) -> None:
        """Keeps time by the monotonic clock, and asks the calendar only across a restart."""
        every_s = stage.every_s or 0
        if self._site.instant:
            self._interaction.checkpoint()
            self._site.pass_time(every_s)
            return
        if self._stage_began_s is None:
            began_utc, ago_s = self._writer.run.steps[-1].time_utc, every_s
            if began_utc:
                now = datetime.fromisoformat(self._site.now_utc())
                ago_s = (now - datetime.fromisoformat(began_utc)).total_seconds()
            self._stage_began_s = time.monotonic() - max(ago_s, 0)
        due_s = max(self._stage_began_s + every_s, time.monotonic())
        self._interaction.checkpoint(due_s - time.monotonic())
        self._stage_began_s = due_s if time.monotonic() - due_s < 1 else time.monotonic()

    def _ask_to_finish(self, stage: Stage | None) -> None:
        if not (stage and stage.every_s):
            acts = (ACTIONS[key] for key in ("add", "retake", "stop", "failure"))
            choices = (Choice("finish", "Finish the run"), *acts)
            text = f"No step is left to measure.{warning_of_gaps(stage, self._lacking())}"
            self._interaction.ask(Prompt("finish", text, choices), assumable=True)


@contextlib.contextmanager
def _awake(interaction: Interaction) -> Iterator[None]:
    # A computer that sleeps drops its USB-GPIB adapter.
    from wakepy import keep

    with keep.running(
        on_fail=lambda _: interaction.warn(
            "This computer could not be kept awake. Switch its sleep mode off."
        )
    ):
        yield
