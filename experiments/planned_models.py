"""The simulated specimen and DAQ that a plan describes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..acquisition import Plan
from ..acquisition.geometry import coordinates
from ..acquisition.plans import accelerometers_of, hammer_of
from ..acquisition.plans.shape import size_of
from ..sim import SPECIMEN_LENGTH_M, FrpBeam
from ..sim.specimen import SLAB_SIDE_M, Slab
from ..sim.vibration import DAQ_FAULTS, STRUCTURES, SimulatedDaq, SimulatedHammer, structure
from .slow_sensors import SlowSensors


def beam_for(plan: Plan, patches: Sequence[Any]) -> FrpBeam:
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


def daq_for(plan: Plan, noise_stream: int, sensors: SlowSensors) -> SimulatedDaq:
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
