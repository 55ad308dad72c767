"""The four kinds of instrument, as the runner sees them. A driver subclasses one."""

import math
from abc import abstractmethod
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .errors import InstrumentError
from .instrument import Driver, Instrument
from .slow_channels import MeterChannel, MeterScan

if TYPE_CHECKING:
    from .daq import Accelerometer, Block, Hammer

MAX_POINTS = 200_000
PRECISIONS = range(1, 6)
SPOT_SPAN_SHARE = 1e-4
OPENING_ATTEMPTS = 3
RELAY_SETTLING_S = 0.1


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The `impedance_ohm` at each `frequency_hz`, and the analyzer's `settings` as it read them back.

    Z = R + jX, so a capacitor has a negative imaginary part. Points that overflowed are NaN.
    """

    frequency_hz: np.ndarray
    impedance_ohm: np.ndarray
    settings: dict[str, Any] = field(default_factory=dict)


class Analyzer(Instrument):
    """Measures impedance at a list of frequencies."""

    frequency_range_hz: ClassVar[tuple[float, float]]
    level_range_v: ClassVar[tuple[float, float]]
    _first_compensation: dict[str, Any] | None = None

    @classmethod
    @abstractmethod
    def sweep_duration_s(cls, frequency_hz: ArrayLike, precision: int = 2) -> float:
        """An estimate for real hardware, of a sweep at `frequency_hz` with this `precision`."""

    @abstractmethod
    def read_compensation(self) -> dict[str, Any]:
        """The state of the analyzer's own fixture compensation; empty if it cannot be read."""

    @abstractmethod
    def measure(self, frequency_hz: np.ndarray, level_v: float, precision: int) -> Iterator[Spectrum]:
        """Sets everything up and yields the points so far; the last time all, with the settings found.

        `frequency_hz`, `level_v` and `precision` are those of `sweep`, already checked.
        """

    @classmethod
    def check_sweep(cls, frequency_hz: ArrayLike, level_v: float = 1.0, precision: int = 2) -> None:
        """Raises a ValueError that names the limit, without touching the instrument.

        `frequency_hz`, `level_v` and `precision` are as for `sweep`.
        """
        grid_hz = np.asarray(frequency_hz, dtype=float)
        (low_hz, high_hz), (low_v, high_v) = cls.frequency_range_hz, cls.level_range_v
        if grid_hz.ndim != 1 or not 2 <= grid_hz.size <= MAX_POINTS:
            raise ValueError(f"a sweep is a list of 2 to {MAX_POINTS:,} frequencies, not {grid_hz.size:,}")
        if not low_hz <= grid_hz.min() <= grid_hz.max() <= high_hz:
            raise ValueError(
                f"the {cls.model} measures from {low_hz:,.0f} Hz to {high_hz:,.0f} Hz, "
                f"not from {grid_hz.min():,.10g} Hz to {grid_hz.max():,.10g} Hz"
            )
        resolution_hz = cls.resolution_hz(grid_hz[1:])
        if (too_close := np.diff(grid_hz) < 0.999 * resolution_hz).any():
            index = too_close.argmax()
            raise ValueError(
                f"frequencies must rise by at least {resolution_hz[index]:g} Hz on the {cls.model}, "
                f"but {grid_hz[index + 1]:.12g} Hz follows {grid_hz[index]:.12g} Hz"
            )
        if not low_v <= level_v <= high_v:
            raise ValueError(f"the {cls.model}'s level is {low_v:g} V to {high_v:g} V, not {level_v:g} V")
        if precision not in PRECISIONS:
            raise ValueError(f"precision is 1 (fastest) to 5 (most precise), not {precision}")

    @classmethod
    def window_overhead_s(cls, frequency_hz: np.ndarray) -> float:
        """What each window of the grid `frequency_hz` costs beside its points."""
        # No measured figure is known. This allows for six exchanges on GPIB and a retrace.
        return 0.1

    @classmethod
    def resolution_hz(cls, frequency_hz: np.ndarray) -> np.ndarray:
        """The analyzer's smallest step at each of `frequency_hz`."""
        return np.full_like(frequency_hz, 1e-3)

    @classmethod
    def nearest_frequency_hz(cls, frequency_hz: float) -> float:
        """The nearest to `frequency_hz` at which the analyzer can measure."""
        step_hz = cls._resolution_at_hz(frequency_hz)
        return float(np.clip(step_hz * round(frequency_hz / step_hz), *cls.frequency_range_hz))

    def compensation(self) -> dict[str, Any]:
        """As `read_compensation`, connecting if need be."""
        with self.session():
            return self.read_compensation()

    def sweep(
        self,
        frequency_hz: ArrayLike,
        level_v: float = 1.0,
        precision: int = 2,
        on_progress: Callable[[Spectrum], object] | None = None,
    ) -> Spectrum:
        """Measures at any rising list of `frequency_hz`, or raises InstrumentError.

        `level_v` is the test signal's. `precision` goes from 1, the fastest, to 5. `on_progress` gets the
        points measured so far, not yet fully verified. It may raise to stop the sweep.
        """
        self.check_sweep(frequency_hz, level_v, precision)
        grid_hz = np.array(frequency_hz, dtype=float)
        spectrum = Spectrum(grid_hz[:0], np.empty(0, complex))
        with self.session():
            compensation = self._check_compensation(self._first_compensation)
            for spectrum in self.measure(grid_hz, float(level_v), int(precision)):
                if on_progress:
                    on_progress(spectrum)
            self._first_compensation = self._check_compensation(compensation)
        return Spectrum(grid_hz, spectrum.impedance_ohm, {**spectrum.settings, "compensation": compensation})

    def spot(self, frequency_hz: float, level_v: float = 1.0) -> complex:
        """The impedance in ohm at one `frequency_hz` and `level_v`; NaN if it overflows."""
        # The shortest sweep has two points. The second is close by, but on a step that the analyzer has.
        above_hz = frequency_hz * (1 + SPOT_SPAN_SHARE) + self._resolution_at_hz(frequency_hz)
        step_hz = self._resolution_at_hz(above_hz)
        span_hz = step_hz * max(1, round(SPOT_SPAN_SHARE * frequency_hz / step_hz))
        if frequency_hz + span_hz > self.frequency_range_hz[1]:
            return complex(self.sweep([frequency_hz - span_hz, frequency_hz], level_v).impedance_ohm[1])
        return complex(self.sweep([frequency_hz, frequency_hz + span_hz], level_v).impedance_ohm[0])

    @classmethod
    def _resolution_at_hz(cls, frequency_hz: float) -> float:
        return float(cls.resolution_hz(np.array([frequency_hz], dtype=float))[0])

    def _check_compensation(self, earlier: dict[str, Any] | None) -> dict[str, Any]:
        """A power cut or a preset can switch compensation off, which would look like damage everywhere."""
        compensation = self.read_compensation()
        if earlier not in (None, compensation):
            raise self.link.error(
                f"its fixture compensation has changed from {earlier} to {compensation}",
                "Restore it at the front panel, or later sweeps will not compare with earlier ones",
            )
        return compensation


class Switch(Instrument):
    """Connects one of its `channels` at a time to the analyzer. `options` are those of `Instrument`.

    It opens all its channels on entry and on exit: relays latch, so they outlive a program that died.
    """

    def __init__(self, resource: str, channels: Iterable[int], **options: Any) -> None:
        super().__init__(resource, **options)
        self.channels = sorted(set(channels))
        self.check_channels(self.channels)

    def __enter__(self) -> Self:
        self._insist_on_opening()
        return self

    def __exit__(self, _kind: object = None, failure: object = None, *_: object) -> None:
        try:
            self._insist_on_opening()
        except (InstrumentError, KeyboardInterrupt) as error:
            earlier = f" Before that: {failure}" if isinstance(failure, Exception) else ""
            raise InstrumentError(
                "The switch could not be reached, so a channel may still be closed. "
                f"{str(error) or 'The attempt was interrupted.'}{earlier}"
            ) from error
        finally:
            self.link.close()

    @classmethod
    @abstractmethod
    def check_channels(cls, channels: Iterable[int]) -> None:
        """Raises a ValueError that names one of the `channels` which cannot exist. No I/O."""

    @abstractmethod
    def open_relays(self) -> None:
        """Opens every channel, and returns once the relays have moved."""

    @abstractmethod
    def close_relay(self, channel: int) -> None:
        """Closes one `channel`, and returns once its relay has moved."""

    @abstractmethod
    def read_closed(self) -> list[int]:
        """What the switch was told to close, which need not be what its contacts did."""

    def open_all(self) -> None:
        """Opens every channel, checks that, and waits for the relays to settle."""
        with self.session():
            self.open_relays()
            self._expect_closed([])
        self.settle(RELAY_SETTLING_S)

    def select(self, channel: int) -> None:
        """Closes `channel` alone. It opens everything first: a card does not break before it makes."""
        if channel not in self.channels:
            raise ValueError(f"channel {channel} is not among {self.channels}")
        with self.session():
            self.open_relays()
            self.close_relay(channel)
            self._expect_closed([channel])
        self.settle(RELAY_SETTLING_S)

    def confirm(self, channel: int) -> None:
        """After a sweep: raises if a power cut or a key press has left other than `channel` alone closed."""
        with self.session():
            self._expect_closed([channel])

    def _expect_closed(self, channels: list[int]) -> None:
        if (closed := self.read_closed()) != channels:
            raise self.link.error(
                f"its closed channels are {closed or 'none'} instead of {channels or 'none'}"
            )

    def _insist_on_opening(self) -> None:
        for attempt in range(1, OPENING_ATTEMPTS + 1):
            try:
                self.open_all()
                return
            except InstrumentError:
                if attempt == OPENING_ATTEMPTS:
                    raise


class Daq(Driver):
    """Samples `accelerometers`, and any `hammer`, together. Entering powers them and lets them settle.

    `module` is the name under which the plan asked for the driver. `sample_rate_hz` is the rate wanted.
    """

    # Read back from the hardware, so they exist once it has been opened. `settings` is stored as JSON.
    sample_rate_hz: float
    settings: dict[str, Any]

    def __init__(
        self,
        module: str,
        accelerometers: Sequence["Accelerometer"],
        sample_rate_hz: float,
        hammer: "Hammer | None" = None,
    ) -> None:
        self.check_settings(module, accelerometers, sample_rate_hz)
        if hammer:
            self.check_hammer(module, accelerometers, hammer)
        self.accelerometers, self.hammer = tuple(accelerometers), hammer

    @classmethod
    @abstractmethod
    def check_settings(
        cls, module: str, accelerometers: Sequence["Accelerometer"], sample_rate_hz: float
    ) -> None:
        """Raises a ValueError if the `module` cannot take `accelerometers` at `sample_rate_hz`. No I/O."""

    @classmethod
    def check_hammer(cls, module: str, accelerometers: Sequence["Accelerometer"], hammer: "Hammer") -> None:
        """Like `check_settings` of a `module`, for a `hammer` beside the `accelerometers`.

        A driver that overrides this one also has `record_blow`.
        """
        raise ValueError(f"the driver of the {module} records no force")

    @classmethod
    def settling_s(cls, module: str) -> float:
        """How long opening this `module` takes."""
        return 0.0

    @abstractmethod
    def record(
        self, duration_s: float, trigger_g: float | None = None, on_wait: Callable[[], object] | None = None
    ) -> Generator["Block", None, None]:
        """Yields `duration_s` of measured samples, from now or from just before a blow of `trigger_g`.

        `on_wait` is called about once a second until the blow, and may raise to give up.
        """

    def record_blow(
        self, duration_s: float, on_wait: Callable[[], object] | None = None
    ) -> Generator["Block", None, None]:
        """Like `record` for `duration_s` with `on_wait`, from just before the hammer's force triggers it.

        Its blocks carry the force.
        """
        raise NotImplementedError


class Meter(Driver):
    """Reads slow `channels`, such as load or temperature. It never zeroes them: the run keeps the offsets."""

    # Then it must not be read while a patch is being swept.
    shares_switch = False

    def __init__(self, channels: Sequence[MeterChannel]) -> None:
        self.check_channels(channels)
        self.channels = tuple(channels)

    @classmethod
    @abstractmethod
    def check_channels(cls, channels: Sequence[MeterChannel]) -> None:
        """Raises a ValueError that names the limit if it cannot read these `channels`. No I/O."""

    @classmethod
    def check_beside_switch(cls, channels: Sequence[MeterChannel], switch_channels: Iterable[int]) -> None:
        """Like `check_channels`, for `channels` in the mainframe that switches the patches.

        A driver that overrides this one also takes `switch_channels`, the patches'.
        """
        raise ValueError("this meter is no part of the switch. Give it a resource of its own")

    @abstractmethod
    def read_inputs(self) -> list[float | str]:
        """For each channel its input, unscaled, or else what is wrong with it, such as "overload"."""

    def read(self) -> MeterScan:
        """Raises InstrumentError if nothing can be read. The next call then starts afresh."""
        values, faults = {}, {}
        for channel, found in zip(self.channels, self.read_inputs(), strict=True):
            if isinstance(found, str) or not math.isfinite(found):
                values[channel.name] = math.nan
                faults[channel.name] = found if isinstance(found, str) else "not a number"
            else:
                values[channel.name] = channel.scale * found + channel.intercept
        return MeterScan(values, faults)
