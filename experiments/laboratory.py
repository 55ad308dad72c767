"""Builds the simulated laboratory that a plan describes, and plays the people in it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from ..acquisition import InputError, Plan, Run, Step, events
from ..acquisition.geometry import coordinates
from ..acquisition.plans import Stage, accelerometers_of, hammer_of, stages_of
from ..acquisition.plans.meters import is_in_switch
from ..acquisition.plans.shape import size_of
from ..acquisition.running import Site
from ..instruments import Meter34970A, NiMeter, meter_class
from ..sim import FAULTS, LASTING_FAULTS, SPECIMEN_LENGTH_M, FrpBeam, SimulatedBench
from ..sim.specimen import SLAB_SIDE_M, STEP_INTERVAL_H, Bending, Slab
from ..sim.vibration import DAQ_FAULTS, STRUCTURES, SimulatedDaq, SimulatedHammer, structure
from .slow_sensors import SlowSensors

# How long the frame takes for each notch of a loading, and its cycles in a step that the plan lacks.
_NOTCH_S, _USUAL_CYCLES = 5.0, 3


@dataclass(frozen=True)
class _SpecimenState:
    elapsed_h: float = 0
    peak_kn: float = 0
    held_kn: float = 0
    held_h: float = 0
    # The step's name in the plan, and the ambient by the clock. None in a step that is not timed.
    timed_step: str | None = None
    daily_ambient_c: float | None = None
    # The load that the step went to, and the hours until the clock's next turn.
    load_kn: float = 0
    every_h: float = 0


class _LoadHistory:
    """What the steps so far have done to the beam. It follows from the run, so a resume finds the same."""

    def __init__(self, beam: FrpBeam, stages: Sequence[Stage]) -> None:
        self.beam, self.bending = beam, Bending(beam.failure_load_kn)
        self._timed = {stage.name: stage for stage in stages if stage.every_s}
        self._states: list[_SpecimenState] = []

    def follow(self, steps: Sequence[Step]) -> _SpecimenState:
        # The newest step's load may have been corrected since, or steps may have been set aside.
        del self._states[max(min(len(self._states) - 1, len(steps)), 0) :]
        for step in steps[len(self._states) :]:
            self._states.append(self.after(step))
        return self.now

    @property
    def now(self) -> _SpecimenState:
        return self._states[-1] if self._states else _SpecimenState(elapsed_h=-STEP_INTERVAL_H)

    def after(self, step: Step) -> _SpecimenState:
        before = self.now
        timed = self._timed.get(step.name)
        goes_on = timed and timed.planned_step == before.timed_step
        waited_h = (timed.every_s or 0) / 3600 if timed and goes_on else 0
        elapsed_h = before.elapsed_h + (waited_h or STEP_INTERVAL_H)
        load_kn = abs((step.planned_load_kn or 0) if step.reached_load_kn is None else step.reached_load_kn)
        if step.reached_load_kn is None and step.planned_displacement_mm is not None:
            load_kn = self.bending.load_at_kn(abs(step.planned_displacement_mm), before.peak_kn)
        is_unnamed = step.planned_load_kn is None and step.planned_displacement_mm is None
        # A load is entered once, when it is applied, and not again at each turn of the clock or new baseline.
        if step.reached_load_kn is None and (waited_h or (step.held and is_unnamed)):
            load_kn = before.held_kn
        held_kn = load_kn if step.held else 0
        held_h = before.held_h + waited_h if waited_h and held_kn else 0
        return _SpecimenState(
            elapsed_h=elapsed_h,
            peak_kn=max(before.peak_kn, load_kn, self.beam.crept_load_kn(held_kn, held_h)),
            held_kn=held_kn,
            held_h=held_h,
            timed_step=timed.planned_step if timed else None,
            daily_ambient_c=self.beam.daily_ambient_c(elapsed_h) if timed else None,
            load_kn=load_kn,
            every_h=(timed.every_s or 0) / 3600 if timed else 0,
        )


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
        self._history = _LoadHistory(FrpBeam(), ())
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
        beam = _beam_for(plan, patches)
        self._history = _LoadHistory(beam, stages_of(plan))
        self._cycles = {stage.name: stage.cycles for stage in stages_of(plan)}
        sensors = self.slow_sensors = SlowSensors(plan, beam.ambient_c(0, 0))
        if run and run.steps:
            self._rest_sensors(self._history.follow(run.steps), len(run.steps) - 1, 0)
        with contextlib.ExitStack() as stack:
            try:
                if plan.sensors:
                    self.bench = stack.enter_context(self._bench_for(plan, beam, noise_stream, sensors))
                if plan.daq or sensors.ni_modules:
                    self.daq = stack.enter_context(_daq_for(plan, noise_stream, sensors))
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

    def _rest_sensors(self, state: _SpecimenState, step_index: int, repeat: int) -> None:
        if self.slow_sensors:
            self.slow_sensors.bend = self._history.bending.at(state.held_kn, state.peak_kn)
            self.slow_sensors.temperature_c = self._temperature_c(state, step_index, repeat)

    def _temperature_c(self, state: _SpecimenState, step_index: int, repeat: int) -> float:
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


def _beam_for(plan: Plan, patches: Sequence[Any]) -> FrpBeam:
    wanted = plan.simulation
    if wanted.specimen == "slab":
        x_m, y_m = (_positions_m(patches, plan, SLAB_SIDE_M, axis) for axis in (0, 1))
        shaped = Slab(positions_m=x_m, across_m=y_m)
    else:
        shaped = FrpBeam(positions_m=_positions_m(patches, plan, SPECIMEN_LENGTH_M))
    return replace(
        shaped,
        seed=wanted.seed,
        noise=wanted.noise,
        temperature_swing_k=wanted.temperature_swing_k,
        failure_load_kn=wanted.failure_load_kn,
        concrete_age_days=wanted.concrete_age_days,
    )


def _daq_for(plan: Plan, noise_stream: int, sensors: SlowSensors) -> SimulatedDaq:
    """A chassis may hold modules for readings alone."""
    wanted, daq, model = plan.simulation, plan.daq, _vibrating_model(plan)
    options: Mapping[str, Any] = {"failure_load_kn": wanted.failure_load_kn} if model == "frp-beam" else {}
    positions_m = _positions_m(plan.accelerometers, plan, STRUCTURES[model].length_m)
    return SimulatedDaq(
        structure(model, wanted.seed, positions_m, **options),
        module=daq.module if daq else "9215",
        wiring={sensor.channel: sensor.volts_per_g for sensor in accelerometers_of(plan)},
        excitation=daq.excitation if daq else "ambient",
        realtime=wanted.realtime,
        faults={name: chance for name, chance in wanted.faults.items() if name in DAQ_FAULTS},
        noise_stream=noise_stream,
        blow_g=4 * ((daq and daq.trigger_g) or 0),
        hammer=_hammer_for(plan),
        slow_modules=sensors.ni_modules,
        transducers=sensors.on_ni_modules(),
        slow_noise=wanted.noise,
    )


def _hammer_for(plan: Plan) -> SimulatedHammer | None:
    if not (plan.hammer and (hammer := hammer_of(plan))):
        return None
    length_m = STRUCTURES[_vibrating_model(plan)].length_m
    position_m = _positions_m([*plan.accelerometers, plan.hammer], plan, length_m)[-1]
    is_placed = plan.hammer.position_m is not None
    return SimulatedHammer(
        hammer.channel, hammer.volts_per_n, 4 * hammer.trigger_n, position_m if is_placed else None
    )


def _vibrating_model(plan: Plan) -> str:
    """The slab spans one way, and vibrates as the beam does."""
    return "frp-beam" if plan.simulation.specimen == "slab" else plan.simulation.specimen


def _positions_m(
    sensors: Sequence[Any], plan: Plan, model_length_m: float, axis: int | None = None
) -> tuple[float, ...]:
    """The plan's positions on an axis, scaled onto the simulated specimen. By default it is the longest.

    Sensors without one are spread evenly.
    """
    size_m = size_of(plan)
    points_m = [() if s.position_m is None else coordinates(s.position_m) for s in sensors]
    if axis is None:
        lengths_m = (size_m or max(points_m, key=sum, default=()))[: max(map(len, points_m), default=0)]
        axis = lengths_m.index(max(lengths_m)) if lengths_m else 0
    known_m = {i: abs(point_m[axis]) for i, point_m in enumerate(points_m) if axis < len(point_m)}
    length_m = size_m[axis] if axis < len(size_m) else max([model_length_m, *known_m.values()])
    shares = [
        known_m[i] / length_m if i in known_m else (i + 0.5) / len(sensors) for i in range(len(sensors))
    ]
    return tuple(min(share, 1) * model_length_m for share in shares)
