"""Takes one sweep or recording, and sees each fault through to a retry, a skip or a stop."""

import contextlib
import time
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from ...instruments import InstrumentError, Spectrum
from .. import events
from ..plans import Stage, expected_durations
from ..storage import RunWriter
from .bench import Bench, Site
from .desk import Desk, Redirected, minutes_and_seconds
from .dialogue import ACTIONS, Choice, Prompt, Request
from .patches import PatchMemory, Spot, verify_fixture, verify_open_circuit
from .progress import Progress, Task

_TRIES_BEFORE_ASKING = 3
_PROMPTS_ASSUMED = 3
_RETRY_AFTER_S = 2
_REPORT_EVERY_S = 0.5


class Doubt(InstrumentError):
    """The instruments work, but this may not be the right patch. Only the operator can say."""

    def __init__(self, sensor: str, finding: str, set_aside: int | None = None) -> None:
        super().__init__(f"Sensor {sensor} {finding}")
        self.set_aside = set_aside


class Measurer:
    def __init__(self, writer: RunWriter, progress: Progress, desk: Desk, bench: Bench, site: Site) -> None:
        self._writer, self._progress, self._desk, self._bench, self._site = (
            writer,
            progress,
            desk,
            bench,
            site,
        )
        self._plan = progress.plan
        self._memory: PatchMemory | None = None
        self._leads_on = self._plan.sensors[0].name if len(self._plan.sensors) == 1 else None
        self._activity, self._reported_s = "", 0.0
        self.durations = expected_durations(self._plan)

    def reconsider(self) -> None:
        """Labels or baselines may have changed."""
        self._memory = None

    def connect(self) -> None:
        """Opens the analyzer and the switch, and with that every channel, unless they are open already."""
        for attempt in count(1) if self._plan.analyzer else ():
            try:
                _ = self._bench.switch, self._bench.analyzer
                return
            except InstrumentError as error:
                if self._desk.assume_yes or not self._desk.attendant.can_answer():
                    if attempt == _TRIES_BEFORE_ASKING:
                        raise
                    continue
                self._desk.log(events.Faulted(), str(error))
                self._desk.ask(Prompt("fault", str(error), (Choice("retry", "Retry"), ACTIONS["stop"])))

    def rest(self) -> None:
        """Disconnects the patches, whose charge under load can harm the analyzer, and frees the DAQ."""
        try:
            self._bench.close("daq")
            if self._bench.is_open("switch") and self._bench.switch:
                self._bench.switch.open_all()
        except InstrumentError as error:
            self._desk.warn(f"The bench could not be put to rest, so a patch may still be connected. {error}")

    def measure(self, task: Task, stage: Stage) -> None:
        self._desk.task = task
        try:
            self._until_settled(task, stage)
        finally:
            self._desk.task = None
            self._desk.link.publish_partial(None)

    def _until_settled(self, task: Task, stage: Stage) -> None:
        trusted, prompts = False, 0
        for attempt in count(1):
            started_s = time.monotonic()
            what = {
                "sweep": f"sensor {task.sensor}",
                "fixture": f"the {task.sensor} channel",
                "recording": "vibration",
            }
            activity = self._activity = f"Measuring {what[task.kind]}, repeat {task.repeat}"
            self._desk.show(
                state="measuring", sensor=task.sensor or None, repeat=task.repeat, activity=activity
            )
            self._site.before_measuring(self._writer.run, task.repeat, task.kind == "recording")
            try:
                if task.kind == "recording":
                    return self._record(task, stage)
                if task.kind == "fixture":
                    return self._sweep_fixture(task, stage)
                return self._sweep(task, stage, trusted, started_s)
            except InstrumentError as error:
                fault = error
            self._desk.log(
                events.Faulted(stage.name, task.sensor, task.kind == "fixture"),
                f"Step {stage.name}, {what[task.kind]}: {fault}",
            )
            self.rest()
            set_aside = fault.set_aside if isinstance(fault, Doubt) else None
            if attempt % _TRIES_BEFORE_ASKING and set_aside is None:
                self._desk.checkpoint(0 if self._site.instant else _RETRY_AFTER_S)
                continue
            if stage.every_s:
                self._desk.attendant.call()
                self._desk.skip(stage.name, task, task.repeat)
                raise Redirected
            prompts += 1
            if self._desk.assume_yes and prompts > _PROMPTS_ASSUMED:
                raise InstrumentError(
                    f"{fault}\nStopped; nothing saved is lost. The same command continues the run."
                )
            answer = self._ask_about(fault, task)
            trusted = answer == "keep"
            if trusted and set_aside is not None:
                self._desk.log(
                    events.SweepsAccepted((set_aside,)), f"The sweep was kept as sensor {task.sensor}."
                )
                self._desk.attendant.saved(stage.name, task.sensor, task.repeat)
                return self.reconsider()
            self._desk.log(events.Retried(), "Measuring it as it is." if trusted else "Trying again.")
            self._site.fault_attended()
        return None

    def _ask_about(self, fault: InstrumentError, task: Task) -> str:
        choices = [Choice("retry", "Retry")]
        if isinstance(fault, Doubt):
            choices.append(Choice("keep", f"Keep it: this is sensor {task.sensor}"))
        choices.append(ACTIONS["skip"])
        if task.kind == "sweep":
            choices.append(Choice("retire", f"Retire sensor {task.sensor}"))
        answer, _ = self._desk.ask(Prompt("fault", str(fault), (*choices, ACTIONS["stop"])), assumable=True)
        if answer == "retire":
            self._desk.amend(Request("retire", {"sensor": task.sensor}))
        return answer

    def _sweep(self, task: Task, stage: Stage, trusted: bool, started_s: float) -> None:
        name, memory = task.sensor, self._patch_memory(stage)
        switch, analyzer = self._bench.switch, self._bench.analyzer
        channel = next(sensor.channel for sensor in self._plan.sensors if sensor.name == name) or 0
        stray_nf = 0.0
        if switch:
            stray_nf = verify_open_circuit(analyzer, switch, self._plan)
            switch.select(channel)
        else:
            self._have_leads_moved(name)
            started_s = time.monotonic()
        spot = Spot.read(analyzer, self._plan.sweep_settings.level_v)
        doubt = None if trusted else memory.doubt_before(name, spot, stray_nf, analyzer)
        # With nobody to ask, a doubtful sweep is taken all the same, and can be accepted later.
        if doubt and not stage.every_s:
            raise Doubt(name, doubt)
        spectrum = self._spectrum()
        if switch:
            switch.confirm(channel)
        doubt = doubt or memory.doubt_after(name, spectrum.frequency_hz, spectrum.impedance_ohm, spot)
        source = {
            "analyzer": analyzer.identity,
            "settings": spectrum.settings,
            "capacitance_nf": spot.capacitance_nf,
        }
        sequence = self._save(task, stage, spectrum, source, set_aside=doubt and f"Sensor {name} {doubt}")
        if doubt:
            raise Doubt(name, f"{doubt} The sweep was set aside.", sequence)
        self._desk.attendant.saved(stage.name, name, task.repeat)
        memory.remember(name, spectrum.frequency_hz, spectrum.impedance_ohm, source)
        self.durations = replace(self.durations, sweep_s=time.monotonic() - started_s)

    def _sweep_fixture(self, task: Task, stage: Stage) -> None:
        switch, analyzer = self._bench.switch, self._bench.analyzer
        if switch:
            channel = verify_fixture(analyzer, switch, self._plan, task.sensor)
            spectrum = self._spectrum()
            switch.confirm(channel)
            self._save(
                task,
                stage,
                spectrum,
                {"analyzer": analyzer.identity, "settings": spectrum.settings},
                fixture=True,
            )

    def _record(self, task: Task, stage: Stage) -> None:
        names, settings = self._progress.accelerometers(stage), self._plan.daq_settings
        daq = self._bench.daq(names)
        if settings.excitation == "hammer":
            text = f"Get ready with the hammer. After you confirm, strike once (blow {task.repeat + 1})."
            self._desk.ask(Prompt("hammer", text, (Choice("ready", "Ready"),)), assumable=True)
        about = {
            "time_utc": self._site.now_utc(),
            "source": daq.settings | {"excitation": settings.excitation},
        }
        blocks = daq.record(settings.duration_s, trigger_g=settings.trigger_g, on_wait=self._desk.poll)
        with (
            contextlib.closing(blocks),
            self._writer.recording(
                stage.name, task.repeat, names, ["g"] * len(names), daq.sample_rate_hz, **about
            ) as record,
        ):
            lost = 0
            for block in blocks:
                lost += block.lost_before
                record.gap(block.lost_before)
                record.add(block.samples_g.astype(np.float32, copy=False))
                record.clipped(*block.clipped)
                self._report(
                    record.sample_count / daq.sample_rate_hz / settings.duration_s, self.durations.recording_s
                )
        self._desk.attendant.saved(stage.name, None, task.repeat)
        flaws = [f"an overrun left a gap of about {lost} samples"] if lost else []
        flaws += [f"{name} clipped" for name in sorted(record.clipped_channels)]
        if flaws:
            text = f"Step {stage.name}, recording {task.repeat}: {'; '.join(flaws)}. Consider a retake."
            self._writer.log(events.RecordingFlawed(stage.name, task.repeat), text)
            self._desk.warn(text)

    def _patch_memory(self, stage: Stage) -> PatchMemory:
        self._memory = self._memory or PatchMemory(self._writer.run, self._plan)
        for name in stage.renews:
            if (stage.name, name, 0) not in self._writer.ledger.sweeps:
                self._memory.forget(name)
        return self._memory

    def _have_leads_moved(self, name: str) -> None:
        if self._leads_on != name:
            self._leads_on = None
            prompt = Prompt(
                "leads",
                f"Connect the analyzer's leads to sensor {name}.",
                (Choice("connected", "Connected"),),
            )
            self._desk.ask(prompt, assumable=self._site.simulated)
            self._leads_on = name
        self._site.leads_moved(name)

    def _spectrum(self) -> Spectrum:
        settings = self._plan.sweep_settings
        frequency_hz = settings.frequency_hz
        started_s = self._reported_s = time.monotonic()

        def on_progress(partial: Spectrum) -> None:
            share = partial.frequency_hz.size / frequency_hz.size
            elapsed_s = time.monotonic() - started_s
            if self._report(share, elapsed_s / share if share > 0.02 else self.durations.sweep_s):
                self._desk.link.publish_partial(np.array([partial.frequency_hz, partial.impedance_ohm]))

        return self._bench.analyzer.sweep(frequency_hz, settings.level_v, settings.precision, on_progress)

    def _report(self, share: float, whole_s: float) -> bool:
        if share < 1:
            self._desk.poll()
        since_s = time.monotonic() - self._reported_s
        if since_s < _REPORT_EVERY_S:
            return False
        self._reported_s += since_s
        status, left_s = self._desk.status, (1 - share) * whole_s
        passed_s = min(since_s, _REPORT_EVERY_S + whole_s, status.step_left_s or 0)
        self._desk.show(
            activity=f"{self._activity}: {min(share, 1):.0%}, {minutes_and_seconds(left_s)} left",
            step_left_s=(status.step_left_s or 0) - passed_s,
            test_left_s=(status.test_left_s or 0) - passed_s,
        )
        return True

    def _save(
        self, task: Task, stage: Stage, spectrum: Spectrum, source: dict[str, Any], **options: Any
    ) -> int:
        values = {
            "resistance_ohm": np.real(spectrum.impedance_ohm),
            "reactance_ohm": np.imag(spectrum.impedance_ohm),
        }
        return self._writer.add_sweep(
            task.sensor,
            stage.name,
            task.repeat,
            spectrum.frequency_hz,
            values,
            time_utc=self._site.now_utc(),
            source=source,
            **options,
        )
