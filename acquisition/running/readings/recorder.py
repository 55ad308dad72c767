"""The runner's side of the readings: zeros, each step's values and peak, and faults put into words."""

import contextlib
import math
import statistics
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from ....instruments import InstrumentError
from ... import events
from ...errors import StorageError
from ...plans import Plan, Stage
from ...readings import ReadingKind, first_standard, rounded_load_kn
from ...records import Step
from ...storage import RunWriter
from ..bench import Bench
from ..dialogue import PEAK_KEY, READING_KEY
from ..interaction import Interaction
from ..meters import open_meter
from .logger import ReadingLogger
from .peaks import LoadingPeak, loading_peak
from .polling import PolledMeter

_ZERO_SCANS = 5
_REOPEN_AFTER_S = 300
# A value this much older than the plan's interval is no longer the present one.
_LATE_S = 10


class ReadingRecorder:
    """Reads the meters of the `plan` on the `bench`, and saves their readings through the `writer`.

    No fault of a meter leaves this class: it is logged and said through `interaction`, and the test goes on.
    """

    def __init__(self, plan: Plan, writer: RunWriter, interaction: Interaction, bench: Bench) -> None:
        self._plan, self._writer, self._interaction, self._bench = plan, writer, interaction, bench
        self._ledger, self._site = writer.ledger, bench.site
        self._metered = {reading.name: reading for reading in plan.readings if reading.meter}
        self._logger = ReadingLogger(writer, list(self._metered), plan.logging.interval_s, self._now_s)
        self._fresh_s = plan.logging.interval_s + _LATE_S
        self._opened_s = -math.inf
        self._had_failed = self._ledger.has_failed
        self._is_connected = self._may_be_loaded = False
        # The channels whose fault has been told since the step began.
        self._told: set[str] = set()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """What cannot be sealed at the end stays in its journal, for the next writer."""
        try:
            yield
        except StorageError:
            raise
        except Exception:
            with contextlib.suppress(StorageError):
                self._finish()
            raise
        else:
            self._finish()
        finally:
            self._logger.close()

    def _finish(self) -> None:
        self._logger.close()
        self._logger.seal(everything=True)
        self._is_connected = False

    def connect(self) -> None:
        for reading in self._plan.readings:
            known = self._ledger.reading_channels.get(reading.name)
            channel = replace(reading.reading_channel(), offset=known.offset if known else 0.0)
            self._writer.describe_reading(channel)
            if reading.meter and (channel.name in self._ledger.zeroed or not reading.is_zeroed):
                self._logger.offsets[channel.name] = channel.offset
        # A loading that was under way when the runner stopped goes on.
        loading = self._writer.run.loading_log().step
        self._logger.label(str(loading[-1]) if loading.size else self._ledger.newest_step)
        self._open_meters()
        self._is_connected = bool(self._metered)
        if self._is_connected and not self._site.instant:
            self._logger.start()

    def tend(self) -> None:
        """For whenever the runner waits, or is between measurements."""
        if self._is_connected:
            self._logger.seal()
            self._tell_faults()
            if (present := self._present()) != self._interaction.status.readings:
                self._interaction.show(readings=present)

    def await_loading(self, stage: Stage) -> None:
        """The operator is about to be asked to load the specimen."""
        if self._is_connected:
            self._open_meters()
            self._logger.set_sweeping(False)
            if not (self._may_be_loaded or self._ledger.newest_step in self._ledger.course.closed):
                self._zero(self._newest)
            self._may_be_loaded = True
            self._logger.label(stage.name)
            self._logger.log_row()

    def step_values(self, stage: Stage, answers: Mapping[str, Any], was_loaded: bool) -> dict[str, Any]:
        """What `begin_step` takes: the operator's answers, with the readings typed and measured."""
        given = {key: value for key, value in answers.items() if value is not None}
        readings, peaks = _taken(given, READING_KEY), _taken(given, PEAK_KEY)
        if stage.held and was_loaded:
            peaks = dict(readings)
        if self._is_connected:
            self._logger.label(stage.name)
            step = Step(
                stage.name,
                stage.load_kn,
                given.get("reached_load_kn"),
                held=stage.held,
                planned_displacement_mm=stage.displacement_mm,
            )
            readings, peaks = self._at_arrival(step, was_loaded, readings, peaks)
        return given | {"readings": readings, "peaks": peaks}

    def before_measurement(self) -> None:
        if not self._is_connected or (step := self._newest) is None:
            return
        self._logger.label(step.name)
        self._logger.set_sweeping(True)
        if self._site.instant or not self._logger.latest:
            self._logger.log_row()
        else:
            self._logger.log_row_if_due()
        present = self._present()
        self._writer.set_step_readings(
            step.name, {k: v for k, v in present.items() if k not in step.readings}
        )
        self._writer.ambient_c = first_standard(self._writer.run.reading_channels, "temperature", present)

    def rest(self) -> None:
        """No sweep is under way or about to be."""
        self._logger.set_sweeping(False)

    def settle_failure_load(self) -> None:
        """If the specimen failed at a load that nobody typed, it is the highest that was measured."""
        is_news, self._had_failed = self._ledger.has_failed and not self._had_failed, self._ledger.has_failed
        if not (self._is_connected and is_news and self._ledger.failure_load_kn is None):
            return
        earlier_kn = max((abs(step.applied_load_kn or 0) for step in self._ledger.steps.values()), default=0)
        peak = self._peak(("load", earlier_kn), forgives_gaps=False)
        if peak_kn := first_standard(self._writer.run.reading_channels, "load", peak.values):
            load_kn = max(rounded_load_kn(peak_kn), earlier_kn)
            text = f"The failure load is taken as the highest that was reached: {load_kn:g} kN."
            self._interaction.log(events.FailureLoadGiven(load_kn), text)

    def _at_arrival(
        self, step: Step, was_loaded: bool, readings: dict[str, float], peaks: dict[str, float]
    ) -> tuple[dict[str, float], dict[str, float]]:
        if was_loaded:
            for _ in self._site.play_loading(self._writer.run, step):
                self._logger.log_row()
        elif time.monotonic() - self._opened_s > _REOPEN_AFTER_S:
            self._open_meters()
        self._may_be_loaded = False
        self._zero(step)
        measured = self._logger.log_row()
        self._tell_faults()
        self._told.clear()
        peaks = (self._step_peak(step) if was_loaded else {}) | peaks
        self._logger.set_sweeping(True)
        return measured | readings, peaks

    def _step_peak(self, step: Step) -> dict[str, float]:
        if step.planned_displacement_mm is not None and step.reached_load_kn is None:
            peak = self._peak(("deflection", step.planned_displacement_mm))
        else:
            peak = self._peak(("load", step.load_kn))
        if peak.problem:
            text = f"Step {step.name} has no measured peak: {peak.problem}."
            text += " Correct the step with the load that was reached." * (step.reached_load_kn is None)
            self._writer.log(events.PeakMissed(step.name), text)
            self._interaction.warn(text)
        return peak.values

    def _peak(self, wanted: tuple[ReadingKind, float | None], forgives_gaps: bool = True) -> LoadingPeak:
        self._logger.seal(everything=True)
        run, before = self._writer.run, self._newest
        channels = [channel for channel in run.reading_channels if channel.name in self._metered]
        # A simulated loading takes no real time, so its clock jumps.
        longest_gap_s = math.inf if self._site.simulated else self._fresh_s
        log = run.loading_log()
        return loading_peak(log, channels, wanted, longest_gap_s, bool(before and before.held), forgives_gaps)

    @property
    def _newest(self) -> Step | None:
        return self._ledger.steps.get(self._ledger.newest_step or "")

    def _zero(self, step: Step | None) -> None:
        """Zeroes the channels that still lack it, if the specimen is unloaded."""
        lacking = [name for name in self._metered if name not in self._logger.offsets]
        if not lacking or (step and step.held):
            return
        scans = [self._logger.read_raw() for _ in range(_ZERO_SCANS)]
        is_late = bool(step and self._ledger.steps and step.name != next(iter(self._ledger.steps)))
        for name in lacking:
            if values := [scan[name] for scan in scans if name in scan]:
                offset = statistics.fmean(values)
                text = f"Reading {name} was zeroed at {self._ledger.reading_channels[name].spoken(offset)}."
                if step and is_late:
                    text += f" It counts from step {step.name}, not from the baseline."
                self._interaction.log(events.ReadingZeroed(name, offset), text)
                self._logger.offsets[name] = offset

    def _open_meters(self) -> None:
        self._opened_s = time.monotonic()
        for settings in self._plan.meters:
            if settings.name in self._logger.meters:
                continue
            try:
                meter = open_meter(self._bench, self._plan, settings.name)
            except InstrumentError as error:
                names = [name for name, reading in self._metered.items() if reading.meter == settings.name]
                self._logger.faults.update(dict.fromkeys(names, str(error)))
                continue
            is_on_bus = bool(settings.prologix) or (settings.resource or "").upper().startswith("GPIB")
            self._logger.meters[settings.name] = PolledMeter(meter, meter.shares_switch or is_on_bus)
        self._tell_faults()

    def _tell_faults(self) -> None:
        by_reason: dict[str, list[str]] = {}
        for name in list(self._logger.faults):
            reason = self._logger.faults.pop(name)
            if name not in self._told:
                by_reason.setdefault(reason, []).append(name)
        for reason, names in by_reason.items():
            self._told.update(names)
            text = f"No reading of {', '.join(names)}: {reason.rstrip('.')}. The test goes on."
            self._writer.log(events.ReadingFaulted(tuple(names)), text)
            self._interaction.warn(text)

    def _present(self) -> dict[str, float]:
        offsets, oldest_s = self._logger.offsets, time.monotonic() - self._fresh_s
        return {
            name: value - offsets[name]
            for name, (value, read_s) in self._logger.latest.items()
            if name in offsets and read_s > oldest_s and not isinstance(value, str)
        }

    def _now_s(self) -> float:
        return datetime.fromisoformat(self._site.now_utc()).timestamp()


def _taken(answers: dict[str, Any], prefix: str) -> dict[str, float]:
    return {key.removeprefix(prefix): answers.pop(key) for key in list(answers) if key.startswith(prefix)}
