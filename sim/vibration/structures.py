"""The structures that can stand behind the simulated DAQ."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..choices import check_names
from ..specimen import PAPER_LOADS_KN, SPECIMEN_LENGTH_M
from ..specimen.damage import FIRST_CRACK_LOAD, moment
from .modes import NaturalModes, beam_modes, frame_modes
from .numerical_beam import BEAM_STATES, TABLE_ELEMENTS, NumericalBeam

# Concrete's frequencies fall by about 0.05 % a kelvin, so the default is a day within about 8 K of the first.
_WEATHER_SWING = 0.004
# Bearings and surfacing take part in each mode differently: the spread of the modes' response to weather.
_WEATHER_SPREAD = 0.3


@dataclass(frozen=True)
class Structure(ABC):
    """A beam with accelerometers at `positions_m`, measured from its left end.

    `seed` fixes the structure and its weather. `damping_ratio` is the share of critical damping, and
    `weather_swing` the largest share by which a day's weather moves the frequencies.
    """

    seed: int = 0
    positions_m: Sequence[float] = ()
    damping_ratio: float = 0.02
    weather_swing: float = _WEATHER_SWING

    length_m: ClassVar[float]
    # The first is the default. A structure without any changes with the load alone.
    states: ClassVar[tuple[str, ...]] = ()
    # Where a shaker or hammer acts, as a share of the length, and the frequency above which forces fade.
    force_position: ClassVar[float] = 0.3
    force_band_hz: ClassVar[float] = 300.0

    def __post_init__(self) -> None:
        if not all(0 <= position <= self.length_m for position in self.positions_m):
            raise ValueError(
                f"The simulated structure is {self.length_m:g} m long. "
                f"Place every accelerometer on it, not at {list(self.positions_m)} m."
            )
        if not 0 < self.damping_ratio < 1:
            raise ValueError(f"damping_ratio is a fraction above 0, such as 0.02, not {self.damping_ratio}.")

    def modes(self, peak_load_kn: float = 0.0, state: str | None = None, day: int = 0) -> NaturalModes:
        """The modes of the unloaded structure, after the highest load that it has borne. Day 0 is average."""
        if state is not None and self.states and state not in self.states:
            raise ValueError(f"The simulated structure's states are {', '.join(self.states)}, not {state!r}.")
        modes = self._modes(peak_load_kn, state or next(iter(self.states), ""))
        warmth = np.random.default_rng([self.seed, day]).uniform(-1, 1) if day else 0.0
        response = np.random.default_rng(self.seed).normal(1, _WEATHER_SPREAD, len(modes.frequency_hz))
        return replace(modes, frequency_hz=modes.frequency_hz * (1 - self.weather_swing * warmth * response))

    @abstractmethod
    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes: ...


@dataclass(frozen=True)
class CrackingBeam(Structure):
    """The FRP-strengthened beam in four-point bending.

    Its paper reports no vibration, so the section (120 mm by 175 mm), the bearings and the loss of
    stiffness are plausible values and no more.
    """

    positions_m: Sequence[float] = (0.2, 0.5, 0.85, 1.15)
    failure_load_kn: float = PAPER_LOADS_KN[-1]

    length_m: ClassVar = SPECIMEN_LENGTH_M

    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes:
        centres = (np.arange(24) + 0.5) / 24
        load = min(peak_load_kn / self.failure_load_kn, 1)
        demand = np.maximum(load * moment(centres), FIRST_CRACK_LOAD)
        # Eurocode 2's share of cracked behaviour. Cracks nearly close when the load is off, so they cost
        # far less than the fully cracked section would; once the steel has yielded they stay open.
        cracked = 1 - (FIRST_CRACK_LOAD / demand) ** 2
        yielded = np.maximum(demand - 0.6, 0) / 0.4
        # At failure the strip lets go from the left end to the middle.
        peeled = (load == 1) & (centres < 0.5)
        rigidity_n_m2 = 1.9e6 * (1 - 0.35 * cracked - 0.2 * yielded - 0.1 * peeled)
        return beam_modes(self.length_m, rigidity_n_m2, mass_kg_per_m=52.0, bearing_n_per_m=1.5e7)


@dataclass(frozen=True)
class ViaductSpan(Structure):
    """A uniform beam with the viaduct's length, and its first frequency before and after strengthening."""

    positions_m: Sequence[float] = (17.85, 5.95)

    length_m: ClassVar = 35.7
    first_frequency_hz: ClassVar = {"before": 13.37, "after": 13.76}
    states: ClassVar = tuple(first_frequency_hz)
    force_band_hz: ClassVar = 20.0

    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes:
        mass_kg_per_m = 10_000.0
        rigidity_n_m2 = mass_kg_per_m * (2 / np.pi * self.first_frequency_hz[state] * self.length_m**2) ** 2
        return beam_modes(self.length_m, np.full(12, rigidity_n_m2), mass_kg_per_m)


@dataclass(frozen=True)
class SteelBeam(Structure):
    """The numerical beam, in continuous time."""

    positions_m: Sequence[float] = tuple(NumericalBeam.points_m.values())
    damaged_elements: Sequence[int] = TABLE_ELEMENTS

    length_m: ClassVar = NumericalBeam.length_m
    states: ClassVar = tuple(BEAM_STATES)
    force_position: ClassVar = NumericalBeam.force_position_m / NumericalBeam.length_m

    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes:
        return NumericalBeam(BEAM_STATES[state], self.damaged_elements).modes


@dataclass(frozen=True)
class SlenderBeam(Structure):
    """An uneven beam of 10 m with eight accelerometers. In the state "softer" one of nine elements is."""

    positions_m: Sequence[float] = tuple(np.linspace(0, 10, 10)[1:-1].tolist())
    softer_element: int = 3
    stiffness_loss: float = 0.15
    is_cantilever: bool = False

    length_m: ClassVar = 10.0
    states: ClassVar = ("sound", "softer")
    force_position: ClassVar = 0.13

    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes:
        rigidity_n_m2 = 5e6 * _uneven(self.seed, 9)[0]
        rigidity_n_m2[self.softer_element] *= 1 - self.stiffness_loss * (state == "softer")
        return beam_modes(self.length_m, np.repeat(rigidity_n_m2, 2), 100.0, is_cantilever=self.is_cantilever)


@dataclass(frozen=True)
class ShearFrame(Structure):
    """Eight uneven storeys with an accelerometer on every floor.

    In the state "softer" the storey `softer_element`, counted from 0 at the ground, has lost the share
    `stiffness_loss` of its stiffness.
    """

    positions_m: Sequence[float] = tuple(np.linspace(3, 24, 8).tolist())
    softer_element: int = 3
    stiffness_loss: float = 0.15

    length_m: ClassVar = 24.0
    states: ClassVar = ("sound", "softer")
    force_position: ClassVar = 1.0
    force_band_hz: ClassVar = 30.0

    def _modes(self, peak_load_kn: float, state: str) -> NaturalModes:
        stiffness, mass = _uneven(self.seed, 8)
        stiffness[self.softer_element] *= 1 - self.stiffness_loss * (state == "softer")
        return frame_modes(self.length_m, 4e8 * stiffness, 1e5 * mass)


def _uneven(seed: int, count: int) -> NDArray[np.float64]:
    """Two rows of factors that differ by a tenth, as members built to one drawing do."""
    return np.random.default_rng([seed, count, 0]).lognormal(0, 0.1, (2, count))


STRUCTURES: dict[str, type[Structure]] = {
    "frp-beam": CrackingBeam,
    "span": ViaductSpan,
    "numerical-beam": SteelBeam,
}


def structure(
    name: str, seed: int = 0, positions_m: Sequence[float] | None = None, **options: Any
) -> Structure:
    """The one of STRUCTURES of this `name`, with this `seed`, any `positions_m`, and its own `options`."""
    check_names("structure", [name], STRUCTURES)
    model = STRUCTURES[name](seed, **options)
    return model if positions_m is None else replace(model, positions_m=tuple(positions_m))
