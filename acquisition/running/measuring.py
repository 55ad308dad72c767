"""Has a source take one measurement, and sees each fault through to a retry, a skip or a stop."""

import time
from itertools import count

from ...instruments import InstrumentError
from .. import events
from ..names import ordinal
from ..plans import Stage
from ..storage import RunWriter
from .bench import Bench
from .dialogue import ACTIONS, Choice, Prompt, Request
from .interaction import Interaction, Redirected, minutes_and_seconds
from .readings import ReadingRecorder
from .sources import Attempt, Source, SuspectSensorError, Task

_TRIES_BEFORE_ASKING = 3
_PROMPTS_ASSUMED = 3
_RETRY_AFTER_S = 2
_REPORT_EVERY_S = 0.5


class Measurer:
    def __init__(
        self,
        writer: RunWriter,
        sources: list[Source],
        interaction: Interaction,
        bench: Bench,
        readings: ReadingRecorder,
    ) -> None:
        self._writer, self._sources, self._interaction, self._bench = writer, sources, interaction, bench
        self._readings = readings
        self._activity, self._reported_s = "", 0.0

    def reconsider(self) -> None:
        for source in self._sources:
            source.reconsider()

    def connect(self) -> None:
        interaction = self._interaction
        for tries in count(1):
            try:
                for source in self._sources:
                    source.connect(self._bench)
                return
            except InstrumentError as error:
                if interaction.assume_yes or not interaction.attendant.can_answer():
                    if tries == _TRIES_BEFORE_ASKING:
                        raise
                    continue
                interaction.log(events.Faulted(), str(error))
                interaction.ask(Prompt("fault", str(error), (Choice("retry", "Retry"), ACTIONS["stop"])))

    def rest(self) -> None:
        for source in self._sources:
            try:
                source.rest(self._bench)
            except InstrumentError as error:
                text = f"The bench could not be put to rest, so a sensor may still be connected. {error}"
                self._interaction.warn(text)
        self._readings.rest()

    def measure(self, task: Task, stage: Stage) -> None:
        self._interaction.task = task
        try:
            self._until_settled(task, stage)
        finally:
            self._interaction.task = None
            self._interaction.link.publish_partial(None)

    def _until_settled(self, task: Task, stage: Stage) -> None:
        interaction, site = self._interaction, self._bench.site
        is_trusted, prompts = False, 0
        for tries in count(1):
            fault = self._try(task, stage, is_trusted)
            if fault is None:
                return
            set_aside = fault.set_aside if isinstance(fault, SuspectSensorError) else None
            if tries % _TRIES_BEFORE_ASKING and set_aside is None:
                interaction.checkpoint(0 if site.instant else _RETRY_AFTER_S)
                continue
            if stage.every_s:
                interaction.attendant.call()
                interaction.skip(stage.name, task, task.repeat)
                raise Redirected
            prompts += 1
            if interaction.assume_yes and prompts > _PROMPTS_ASSUMED:
                advice = "Stopped; nothing saved is lost. The same command continues the run."
                raise InstrumentError(f"{fault}\n{advice}")
            is_trusted = self._ask_about(fault, task) == "keep"
            if is_trusted and set_aside is not None:
                text = f"The sweep was kept as sensor {task.sensor}."
                interaction.log(events.SweepsAccepted((set_aside,)), text)
                interaction.attendant.saved(stage.name, task.sensor, task.repeat)
                self.reconsider()
                return
            interaction.log(
                events.Retried(),
                "The operator vouched for the sensor, so it is measured as it is."
                if is_trusted
                else "Trying again.",
            )
            site.fault_attended()

    def _try(self, task: Task, stage: Stage, is_trusted: bool) -> InstrumentError | None:
        """A fault is logged and returned, with the bench at rest."""
        interaction = self._interaction
        doing = "Quick look at" if task.is_look else "Measuring"
        again = f" for the {ordinal(task.repeat)} time" if task.repeat else ""
        self._activity, self._reported_s = f"{doing} {task.subject}{again}", time.monotonic()
        interaction.show(
            state="measuring", sensor=task.sensor or None, repeat=task.repeat, activity=self._activity
        )
        self._bench.site.before_measuring(self._writer.run, task.repeat, task.sensor == events.VIBRATION)
        self._readings.before_measurement()
        attempt = Attempt(task, stage, self._bench, self._writer, interaction, is_trusted, self._report)
        try:
            task.source.measure(attempt)
        except InstrumentError as fault:
            event = events.Faulted(stage.name, task.sensor, task.is_fixture)
            interaction.log(event, f"Step {stage.name}, {task.subject}: {fault}")
            self.rest()
            return fault
        return None

    def _ask_about(self, fault: InstrumentError, task: Task) -> str:
        choices = [Choice("retry", "Retry")]
        if isinstance(fault, SuspectSensorError):
            choices.append(Choice("keep", f"Keep it: this is sensor {task.sensor}"))
        choices.append(ACTIONS["skip"])
        if task.sensor and not task.is_fixture:
            choices.append(Choice("retire", f"Retire sensor {task.sensor}"))
        prompt = Prompt("fault", str(fault), (*choices, ACTIONS["stop"]))
        answer, _ = self._interaction.ask(prompt, assumable=True)
        if answer == "retire":
            self._interaction.amend(Request("retire", {"sensor": task.sensor}))
        return answer

    def _report(self, share: float, whole_s: float) -> bool:
        if share < 1:
            self._interaction.poll()
        since_s = time.monotonic() - self._reported_s
        if since_s < _REPORT_EVERY_S:
            return False
        self._reported_s += since_s
        status, left_s = self._interaction.status, (1 - share) * whole_s
        passed_s = min(since_s, _REPORT_EVERY_S + share * whole_s, status.step_left_s or 0)
        self._interaction.show(
            activity=f"{self._activity}: {min(share, 1):.0%}, {minutes_and_seconds(left_s)} left",
            step_left_s=(status.step_left_s or 0) - passed_s,
            test_left_s=(status.test_left_s or 0) - passed_s,
        )
        return True
