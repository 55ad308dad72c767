"""Builds the simulated laboratory that a plan describes, and plays the people in it."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..acquisition import InputError, Plan, Run
from ..acquisition.plans import accelerometers_of
from ..acquisition.running import Site
from ..sim import FAULTS, LASTING_FAULTS, SPECIMEN_LENGTH_M, FrpBeam, SimulatedBench
from ..sim.vibration import DAQ_FAULTS, STRUCTURES, SimulatedDaq, structure


class SimulatedSite(Site):
    simulated = True

    def __init__(self) -> None:
        self.bench: SimulatedBench | None = None
        self.daq: SimulatedDaq | None = None
        self._patch_indices: dict[str, int] = {}
        self._staged: tuple[int, float] = (0, 0.0)

    @contextlib.contextmanager
    def open(self, plan: Plan, run: Run | None) -> Iterator[None]:
        self.instant = not plan.simulation.realtime
        known = [*FAULTS, *LASTING_FAULTS, *DAQ_FAULTS]
        if unknown := [name for name in plan.simulation.faults if name not in known]:
            raise InputError(
                f"simulation.faults: {unknown[0]} is not one of {', '.join(dict.fromkeys(known))}."
            )
        # After a resume the specimen is the same, but the noise and the faults must not repeat themselves.
        noise_stream = run.log[-1].sequence if run else 0
        with contextlib.ExitStack() as stack:
            try:
                if plan.sensors:
                    self.bench = stack.enter_context(self._bench_for(plan, run, noise_stream))
                if plan.daq:
                    self.daq = stack.enter_context(_daq_for(plan, noise_stream))
            except ValueError as error:
                raise InputError(f"simulation: {error}") from None
            yield

    def _bench_for(self, plan: Plan, run: Run | None, noise_stream: int) -> SimulatedBench:
        # The run's own list keeps each patch in its place when the plan gains or loses one.
        patches = run.sensors if run else plan.sensors
        self._patch_indices = {patch.name: index for index, patch in enumerate(patches)}
        wanted = plan.simulation
        beam = FrpBeam(
            seed=wanted.seed,
            positions_m=_positions_m(patches, plan, SPECIMEN_LENGTH_M),
            noise=wanted.noise,
            temperature_swing_k=wanted.temperature_swing_k,
            failure_load_kn=wanted.failure_load_kn,
        )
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
        )

    def address(self, role: str, resource: str, prologix: str | None) -> tuple[str, str | None]:
        if self.bench is None:
            raise RuntimeError("the simulated bench is not open")
        return getattr(self.bench, f"{role}_resource"), self.bench.prologix

    def before_measuring(self, run: Run, repeat: int, is_vibration: bool) -> None:
        steps = run.steps
        loads_kn = [
            abs(step.reached_load_kn or step.planned_load_kn or 0) for step in steps[self._staged[0] :]
        ]
        self._staged = (len(steps) - 1, peak_kn := max(self._staged[1], *loads_kn))
        if is_vibration and self.daq:
            states = (step.state for step in reversed(steps) if step.state in self.daq.model.states)
            self.daq.stage(
                peak_kn, next(states, None) if self.daq.model.states else None, len(steps) - 1, repeat
            )
        elif self.bench:
            self.bench.stage(peak_kn, loads_kn[-1] if steps[-1].held else 0, len(steps) - 1, repeat)

    def leads_moved(self, sensor: str) -> None:
        if self.bench:
            self.bench.connect(self._patch_indices[sensor])

    def fault_attended(self) -> None:
        for part in (self.bench, self.daq):
            if part:
                part.repair()


def _daq_for(plan: Plan, noise_stream: int) -> SimulatedDaq:
    wanted, daq = plan.simulation, plan.daq_settings
    options: Mapping[str, Any] = (
        {"failure_load_kn": wanted.failure_load_kn} if wanted.specimen == "frp-beam" else {}
    )
    positions_m = _positions_m(plan.accelerometers, plan, STRUCTURES[wanted.specimen].length_m)
    return SimulatedDaq(
        structure(wanted.specimen, wanted.seed, positions_m, **options),
        module=daq.module,
        wiring={sensor.channel: sensor.volts_per_g for sensor in accelerometers_of(plan)},
        excitation=daq.excitation,
        realtime=wanted.realtime,
        faults={name: chance for name, chance in wanted.faults.items() if name in DAQ_FAULTS},
        noise_stream=noise_stream,
        blow_g=4 * (daq.trigger_g or 0),
    )


def _positions_m(sensors: Sequence[Any], plan: Plan, model_length_m: float) -> tuple[float, ...]:
    """The plan's positions, scaled onto the simulated specimen. Sensors without one are spread evenly."""
    length_m = plan.specimen_length_m or max(
        model_length_m, *(abs(sensor.position_m or 0) for sensor in sensors)
    )
    shares = [
        (i + 0.5) / len(sensors) if s.position_m is None else abs(s.position_m) / length_m
        for i, s in enumerate(sensors)
    ]
    return tuple(min(share, 1) * model_length_m for share in shares)
