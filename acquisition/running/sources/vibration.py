"""Recordings of all accelerometers together, through a DAQ."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import takewhile

import numpy as np

from ....instruments import Daq, daq_class
from ... import events
from ...plans import Plan, Stage, accelerometers_of, expected_durations
from ...storage import Ledger
from ..bench import Bench
from ..dialogue import Choice, Prompt
from .source import Attempt, CheckResult, Source, Task, active_sensors

_LISTEN_S = 2.0
# A channel has next to no signal below either: the first is about a module's own noise.
_SILENCE_V = 10e-6
_SILENT_SHARE_OF_LOUDEST = 0.03


class VibrationSource(Source):
    name = "vibration"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._settings = plan.daq_settings
        self._names = [sensor.name for sensor in plan.accelerometers]

    @staticmethod
    def is_in(plan: Plan) -> bool:
        return plan.daq is not None

    def check(self, bench: Bench, have_leads_moved: Callable[[str], bool]) -> Iterator[CheckResult]:
        daq = self._daq(bench, self._names)
        yield CheckResult("ok", "sample rate", f"{daq.sample_rate_hz:g} Hz")
        with contextlib.closing(daq.record(_LISTEN_S)) as stream:
            blocks = list(stream)
        levels_g = np.concatenate([block.samples_g for block in blocks], axis=1).std(axis=1)
        for sensor, level_g in zip(daq.accelerometers, levels_g, strict=True):
            subject, text = f"accelerometer {sensor.name}", f"{level_g:.2g} g rms"
            is_faint = level_g < _SILENT_SHARE_OF_LOUDEST * levels_g.max()
            if any(sensor.name in block.clipped for block in blocks):
                yield CheckResult("FAILED", subject, f"{text}, and it clips. Check its lead and the gain.")
            elif is_faint or level_g * sensor.volts_per_g < _SILENCE_V:
                advice = "Tap the specimen and check its lead."
                yield CheckResult("warning", subject, f"{text}, which is next to no signal. {advice}")
            else:
                yield CheckResult("ok", subject, text)

    def expected_task_s(self) -> float:
        return expected_durations(self.plan).recording_s

    def task_count(self, stage: Stage) -> int:
        return stage.recording_repeats

    @property
    def task_bytes(self) -> float:
        return 4 * self._settings.duration_s * self._settings.sample_rate_hz * len(self._names)

    def is_baseline(self, stage: Stage, ledger: Ledger) -> bool:
        channels = self._channels(stage, ledger)
        return bool(channels) and ledger.is_baseline(stage.name, None, tuple(channels))

    def tasks(self, stage: Stage, ledger: Ledger) -> list[Task]:
        count = (
            stage.recordings.count(self.is_baseline(stage, ledger)) if self._channels(stage, ledger) else 0
        )
        return [Task(self, events.VIBRATION, repeat, "vibration") for repeat in range(count)]

    def saved_at(self, task: Task, step: str, ledger: Ledger) -> int | None:
        recent = takewhile(lambda recording: recording.step == step, reversed(ledger.recordings.values()))
        return next((recording.sequence for recording in recent if recording.repeat == task.repeat), None)

    def measure(self, attempt: Attempt) -> None:
        step, repeat, settings = attempt.stage.name, attempt.task.repeat, self._settings
        writer, interaction, site = attempt.writer, attempt.interaction, attempt.bench.site
        site.before_measuring(writer.run, repeat, True)
        names = self._channels(attempt.stage, writer.ledger)
        daq = self._daq(attempt.bench, names)
        if settings.excitation == "hammer":
            text = f"Get ready with the hammer. After you confirm, strike once (blow {repeat + 1})."
            interaction.ask(Prompt("hammer", text, (Choice("ready", "Ready"),)), assumable=True)
        about = {"time_utc": site.now_utc(), "source": daq.settings | {"excitation": settings.excitation}}
        blocks = daq.record(settings.duration_s, trigger_g=settings.trigger_g, on_wait=interaction.poll)
        with (
            contextlib.closing(blocks),
            writer.recording(step, repeat, names, ["g"] * len(names), daq.sample_rate_hz, **about) as record,
        ):
            lost = 0
            for block in blocks:
                lost += block.lost_before
                record.gap(block.lost_before)
                record.add(block.samples_g.astype(np.float32, copy=False))
                record.clipped(*block.clipped)
                attempt.report(record.sample_count / daq.sample_rate_hz / settings.duration_s, self.task_s)
        interaction.attendant.saved(step, None, repeat)
        flaws = [f"an overrun left a gap of about {lost} samples"] if lost else []
        flaws += [f"{name} clipped" for name in sorted(record.clipped_channels)]
        if flaws:
            text = f"Step {step}, recording {repeat}: {'; '.join(flaws)}. Consider a retake."
            writer.log(events.RecordingFlawed(step, repeat), text)
            interaction.warn(text)

    def rest(self, bench: Bench) -> None:
        bench.close("daq")

    def _channels(self, stage: Stage, ledger: Ledger) -> list[str]:
        return active_sensors(self._names, stage, ledger) if stage.recording_repeats else []

    def _daq(self, bench: Bench, names: list[str]) -> Daq:
        wanted = [sensor for sensor in accelerometers_of(self.plan) if sensor.name in names]
        module, rate_hz = self._settings.module, self._settings.sample_rate_hz
        if (daq := bench.opened("daq")) and list(daq.accelerometers) != wanted:
            bench.close("daq")
        return bench.open("daq", lambda: daq_class(module)(module, wanted, rate_hz))
