"""Opens the simulated laboratory of a plan, and plays the people in it."""

import contextlib
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from ..acquisition import InputError, Plan, Run, Step, events
from ..acquisition.plans import stages_of
from ..acquisition.plans.meters import is_in_switch
from ..acquisition.running import Site
from ..instruments import Meter34970A, NiMeter, meter_class
from ..sim import FAULTS, LASTING_FAULTS, FrpBeam, SimulatedBench
from ..sim.vibration import DAQ_FAULTS, SimulatedDaq
from .load_history import LoadHistory, SpecimenState
from .planned_models import beam_for, daq_for
from .slow_sensors import SlowSensors

# How long the frame takes for each notch of a loading, and its cycles in a step that the plan lacks.
_NOTCH_S, _USUAL_CYCLES = 5.0, 3


class SimulatedSite(Site):
    simulated = True

    def __init__(self) -> None:
        self.bench: SimulatedBench | None = None
        self.daq: SimulatedDaq | None = None
        self.slow_sensors: SlowSensors | None = None
        # By role, the bench whose mainframe holds each meter.
        self._mainframes: dict[str, SimulatedBench] = {}
        self._cycles: dict[str, int] = {}
        self._patch_indices: dict[str, int] = {}
        self._history = LoadHistory(FrpBeam(), ())
        # How far the simulated clock is ahead of the real one, because timed steps did not wait.
        self._ahead = timedelta()

    @contextlib.contextmanager
    def open(self, plan: Plan, run: Run | None) -> Iterator[None]:
        self.instant = not plan.simulation.realtime
        known = [*FAULTS, *LASTING_FAULTS, *DAQ_FAULTS]
        if unknown := [name for name in plan.simulation.faults if name not in known]:
            raise InputError(
                f"simulation.faults: {unknown[0]} is not one of {', '.join(dict.fromkeys(known))}."
            )
        # After a resume the specimen is the same, but the noise and the faults must not repeat themselves.
        noise_stream = sum(isinstance(entry.event, events.RunnerBegan) for entry in run.log) if run else 0
        self._ahead = _time_ahead(run) if run else timedelta()
        # The run's own list keeps each patch in its place when the plan gains or loses one.
        patches = run.sensors if run else plan.sensors
        self._patch_indices = {patch.name: index for index, patch in enumerate(patches)}
        beam = beam_for(plan, patches)
        self._history = LoadHistory(beam, stages_of(plan))
        self._cycles = {stage.name: stage.cycles for stage in stages_of(plan)}
        sensors = self.slow_sensors = SlowSensors(plan, beam.ambient_c(0, 0))
        if run and run.steps:
            self._rest_sensors(self._history.follow(run.steps), len(run.steps) - 1, 0)
        with contextlib.ExitStack() as stack:
            try:
                if plan.sensors:
                    self.bench = stack.enter_context(self._bench_for(plan, beam, noise_stream, sensors))
                if plan.daq or sensors.ni_modules:
                    self.daq = stack.enter_context(daq_for(plan, noise_stream, sensors))
                self._serve_meters(plan, beam, sensors, stack)
            except ValueError as error:
                raise InputError(f"simulation: {error}") from None
            yield

    def _bench_for(
        self, plan: Plan, beam: FrpBeam, noise_stream: int, sensors: SlowSensors
    ) -> SimulatedBench:
        wanted = plan.simulation
        shared = [sensors.on_mainframe(meter.name) for meter in plan.meters if is_in_switch(plan, meter)]
        return SimulatedBench(
            beam,
            analyzer=plan.analyzer.model if plan.analyzer else "",
            channels={
                s.channel: self._patch_indices[s.name] for s in plan.sensors if plan.switch and s.channel
            },
            open_channel=plan.switch and plan.switch.open_channel,
            short_channel=plan.switch and plan.switch.short_channel,
            realtime=wanted.realtime,
            faults={name: chance for name, chance in wanted.faults.items() if name not in DAQ_FAULTS},
            noise_stream=noise_stream,
            prologix=bool(plan.analyzer and plan.analyzer.prologix),
            transducers=shared[0] if shared else None,
        )

    def _serve_meters(
        self, plan: Plan, beam: FrpBeam, sensors: SlowSensors, stack: contextlib.ExitStack
    ) -> None:
        for meter in plan.meters:
            driver, role = meter_class(meter.model), f"meter {meter.name}"
            if driver not in (Meter34970A, NiMeter):
                raise ValueError(f"there is no simulated meter {meter.model!r}")
            if self.bench and is_in_switch(plan, meter):
                self._mainframes[role] = self.bench
            elif driver is Meter34970A:
                wiring = sensors.on_mainframe(meter.name)
                bench = SimulatedBench(
                    beam, channels={}, realtime=plan.simulation.realtime, transducers=wiring
                )
                self._mainframes[role] = stack.enter_context(bench)

    def address(self, role: str, resource: str, prologix: str | None) -> tuple[str, str | None]:
        if mainframe := self._mainframes.get(role):
            return mainframe.switch_resource, mainframe.prologix
        if self.bench is None:
            raise RuntimeError("the simulated bench is not open")
        return getattr(self.bench, f"{role}_resource"), self.bench.prologix

    def now_utc(self) -> str:
        return (datetime.now(UTC) + self._ahead).isoformat(timespec="milliseconds")

    def pass_time(self, seconds: float) -> None:
        self._ahead += timedelta(seconds=seconds)
        now = self._history.now
        if self.slow_sensors and now.every_h:
            self.slow_sensors.temperature_c = self._history.beam.daily_ambient_c(now.elapsed_h + now.every_h)

    def truth(self) -> dict[str, float]:
        """What each metered reading is on the specimen at this moment."""
        return self.slow_sensors.truth() if self.slow_sensors else {}

    def play_loading(self, run: Run, step: Step) -> Iterator[None]:
        if not (sensors := self.slow_sensors):
            return
        before, after = self._history.follow(run.steps), self._history.after(step)
        sensors.temperature_c = self._temperature_c(after, len(run.steps), 0)
        cycles = self._cycles.get(step.name, _USUAL_CYCLES)
        for bend in self._history.bending.path(
            before.held_kn, after.load_kn, before.peak_kn, cycles, step.held
        ):
            sensors.bend = bend
            self._ahead += timedelta(seconds=_NOTCH_S)
            yield
        self._rest_sensors(after, len(run.steps), 0)

    def _rest_sensors(self, state: SpecimenState, step_index: int, repeat: int) -> None:
        if self.slow_sensors:
            self.slow_sensors.bend = self._history.bending.at(state.held_kn, state.peak_kn)
            self.slow_sensors.temperature_c = self._temperature_c(state, step_index, repeat)

    def _temperature_c(self, state: SpecimenState, step_index: int, repeat: int) -> float:
        by_clock_c = state.daily_ambient_c
        return self._history.beam.ambient_c(step_index, repeat) if by_clock_c is None else by_clock_c

    def before_measuring(self, run: Run, repeat: int, is_vibration: bool) -> None:
        steps = run.steps
        index, now = len(steps) - 1, self._history.follow(steps)
        self._rest_sensors(now, index, repeat)
        if is_vibration and self.daq:
            states = (step.state for step in reversed(steps) if step.state in self.daq.model.states)
            self.daq.stage(now.peak_kn, next(states, None) if self.daq.model.states else None, index, repeat)
        elif self.bench:
            self.bench.stage(
                now.peak_kn,
                now.held_kn,
                index,
                repeat,
                elapsed_h=now.elapsed_h,
                temperature_c=now.daily_ambient_c,
            )

    def leads_moved(self, sensor: str) -> None:
        if self.bench:
            self.bench.connect(self._patch_indices[sensor])

    def fault_attended(self) -> None:
        for part in (self.bench, self.daq):
            if part:
                part.repair()


def _time_ahead(run: Run) -> timedelta:
    """A resumed run's clock goes on from its newest record."""
    newest = (*run.steps[-1:], *run.sweeps[-1:], *run.recordings[-1:])
    times = [datetime.fromisoformat(record.time_utc).astimezone(UTC) for record in newest if record.time_utc]
    times += [datetime.fromtimestamp(time_s, UTC) for time_s in run.reading_log().time_s[-1:].tolist()]
    now = datetime.now(UTC)
    return max([now, *times]) - now
