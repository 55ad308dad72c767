"""Recordings of all accelerometers together, through a DAQ."""

import contextlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import takewhile

import numpy as np

from ....instruments import Daq, daq_class
from ....instruments.daq import count_hits
from ... import events
from ...plans import Plan, Stage, accelerometers_of, expected_durations, hammer_of
from ...storage import Ledger
from ...storage.recording_writer import RecordingWriter
from ..bench import Bench
from ..dialogue import Choice, Prompt
from .source import Attempt, CheckResult, Source, Task, active_sensors

_LISTEN_S = 2.0
# A channel has next to no signal below either: the first is about a module's own noise.
_SILENCE_V = 10e-6
_SILENT_SHARE_OF_LOUDEST = 0.03
# With --yes, the last of this many spoilt blows in a row is kept, with a warning.
_BLOWS_ASSUMED = 3
_AGAIN_OR_KEEP = (Choice("again", "Ready to strike again"), Choice("keep", "Keep this blow"))


class _SpoiltBlowError(Exception):
    """Ends a recording early, which leaves it in the run as superseded."""


class VibrationSource(Source):
    name = "vibration"

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._settings = plan.daq_settings
        self._names = [sensor.name for sensor in plan.accelerometers]
        self._hammer = hammer_of(plan)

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
        if self._hammer:
            if any(self._hammer.name in block.clipped for block in blocks):
                yield CheckResult("FAILED", "hammer", "It clips at rest. Check its lead and the gain.")
            else:
                yield CheckResult(
                    "ok", "hammer", "Its input is within range. Only a blow can test it further."
                )

    def expected_task_s(self) -> float:
        return expected_durations(self.plan).recording_s

    def task_count(self, stage: Stage) -> int:
        return stage.recording_repeats

    @property
    def task_bytes(self) -> float:
        return (
            4
            * self._settings.duration_s
            * self._settings.sample_rate_hz
            * len(self._stored_channels(self._names))
        )

    def is_baseline(self, stage: Stage, ledger: Ledger) -> bool:
        channels = self._channels(stage, ledger)
        return bool(channels) and ledger.is_baseline(stage.name, None, self._stored_channels(channels))

    def tasks(self, stage: Stage, ledger: Ledger) -> list[Task]:
        count = (
            stage.recordings.count(self.is_baseline(stage, ledger)) if self._channels(stage, ledger) else 0
        )
        return [Task(self, events.VIBRATION, repeat, "vibration") for repeat in range(count)]

    def saved_at(self, task: Task, step: str, ledger: Ledger) -> int | None:
        recent = takewhile(lambda recording: recording.step == step, reversed(ledger.recordings.values()))
        return next((recording.sequence for recording in recent if recording.repeat == task.repeat), None)

    def measure(self, attempt: Attempt) -> None:
        step, repeat, interaction = attempt.stage.name, attempt.task.repeat, attempt.interaction
        daq = self._daq(attempt.bench, self._channels(attempt.stage, attempt.writer.ledger))
        if self._settings.excitation == "hammer":
            flaws = self._record_blow(attempt, daq)
        else:
            with self._recording(attempt, daq) as record:
                flaws = self._fill(record, attempt, daq)
        interaction.attendant.saved(step, None, repeat)
        if flaws:
            text = f"Step {step}, {attempt.task.description}: {flaws}. Consider a retake."
            attempt.writer.log(events.RecordingFlawed(step, repeat), text)
            interaction.warn(text)

    def rest(self, bench: Bench) -> None:
        bench.close("daq")

    def _channels(self, stage: Stage, ledger: Ledger) -> list[str]:
        return active_sensors(self._names, stage, ledger) if stage.recording_repeats else []

    def _stored_channels(self, names: list[str]) -> tuple[str, ...]:
        return (*names, self._hammer.name) if self._hammer else tuple(names)

    def _daq(self, bench: Bench, names: list[str]) -> Daq:
        wanted = [sensor for sensor in accelerometers_of(self.plan) if sensor.name in names]
        module, rate_hz = self._settings.module, self._settings.sample_rate_hz
        if (daq := bench.opened("daq")) and list(daq.accelerometers) != wanted:
            bench.close("daq")
        # A driver that records no force need not take the argument.
        options = {"hammer": self._hammer} if self._hammer else {}
        return bench.open("daq", lambda: daq_class(module)(module, wanted, rate_hz, **options))

    def _record_blow(self, attempt: Attempt, daq: Daq) -> str:
        """The operator is asked before a spoilt blow counts, so that no verdict or crash ever meets one."""
        step, repeat, interaction = attempt.stage.name, attempt.task.repeat, attempt.interaction
        text = f"Get ready with the hammer. After you confirm, strike once (blow {repeat + 1})."
        interaction.ask(Prompt("hammer", text, (Choice("ready", "Ready"),)), assumable=True)
        tries = 0
        while True:
            tries += 1
            with contextlib.suppress(_SpoiltBlowError), self._recording(attempt, daq) as record:
                flaws = self._fill(record, attempt, daq)
                if not flaws or (interaction.assume_yes and tries == _BLOWS_ASSUMED):
                    return flaws
                text = f"Blow {repeat + 1} is spoilt: {flaws}."
                if interaction.ask(Prompt("hammer", text, _AGAIN_OR_KEEP), assumable=True)[0] == "keep":
                    return flaws
                raise _SpoiltBlowError
            interaction.log(events.Retried(), f"Step {step}: {text} It is set aside, and struck again.")

    def _recording(self, attempt: Attempt, daq: Daq) -> AbstractContextManager[RecordingWriter]:
        names = [sensor.name for sensor in daq.accelerometers]
        units, source = ["g"] * len(names), daq.settings | {"excitation": self._settings.excitation}
        if self.plan.hammer:
            units.append("N")
            source["hammer"] = self.plan.hammer.model_dump()
        return attempt.writer.recording(
            attempt.stage.name,
            attempt.task.repeat,
            self._stored_channels(names),
            units,
            daq.sample_rate_hz,
            time_utc=attempt.bench.site.now_utc(),
            source=source,
        )

    def _fill(self, record: RecordingWriter, attempt: Attempt, daq: Daq) -> str:
        """Saves each block as it comes. Returns what is wrong with the recording, if anything."""
        duration_s, on_wait = self._settings.duration_s, attempt.interaction.poll
        if self._hammer:
            blocks = daq.record_blow(duration_s, on_wait)
        else:
            blocks = daq.record(duration_s, trigger_g=self._settings.trigger_g, on_wait=on_wait)
        lost, unfiltered_n = 0, []
        with contextlib.closing(blocks):
            for block in blocks:
                lost += block.lost_before
                samples = block.samples_g
                if block.force_n is not None:
                    samples = np.vstack([samples, block.force_n])
                    unfiltered_n.append(block.unfiltered_force_n)
                record.gap(block.lost_before)
                record.add(samples.astype(np.float32, copy=False))
                record.clipped(*block.clipped)
                attempt.report(record.sample_count / daq.sample_rate_hz / duration_s, self.task_s)
        flaws = [f"an overrun left a gap of about {lost} samples"] if lost else []
        flaws += [f"{name} clipped" for name in sorted(record.clipped_channels)]
        if record.clipped_channels and self._settings.excitation == "hammer":
            flaws[-1] += " (an overload: strike more softly)"
        if unfiltered_n:
            force_n = np.concatenate(unfiltered_n)
            if (hits := count_hits(force_n.ravel(), force_n.shape[1] * daq.sample_rate_hz)) > 1:
                flaws.append(f"the hammer struck {hits} times (a double hit: let it spring back)")
        return "; ".join(flaws)
