"""The part of the ledger that says which measurements are current, and what their baselines are."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any

from ..records import Recording, Sensor, Step, Sweep
from .headers import recording_of, sweep_of, temperature_of
from .parts import Header
from .roster import Roster
from .series import SeriesIndex

# Why a sweep that was cut short is set aside.
STOPPED = "stopped"


class Placements(Roster, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.headers: dict[int, Header] = {}
        self.steps: dict[str, Step] = {}
        # Current sweeps by (step, sensor, repeat), and current recordings by (step, repeat, channels).
        self.sweeps: dict[tuple[str, str, int], Sweep] = {}
        self.recordings: dict[tuple[str, int, tuple[str, ...]], Recording] = {}
        self.set_aside: set[tuple[str, str, int]] = set()
        self.blocks: dict[int, list[Header]] = {}
        # The sequences of the records that no longer count.
        self.withdrawn: set[int] = set()
        # By (step, "open" or "short").
        self.fixtures: dict[tuple[str, str], Header] = {}
        # A sensor's first grid, and the quantities that all of its sweeps share.
        self.layouts: dict[str, tuple[int, list[str]]] = {}
        # The first rises with every change, and the second when earlier measurements change their meaning.
        self.revision = self.replays = 0
        self._accepted: set[int] = set()
        self._series = SeriesIndex()

    def start_of(self, recording: int) -> Header | None:
        header = self.headers.get(recording)
        return header if header and header["kind"] == "recording" else None

    def is_baseline(self, step: str, sensor: str | None, channels: tuple[str, ...] = ()) -> bool:
        """Whether this step is the baseline of `sensor` or, without one, of recordings of `channels`."""
        return self._series.is_baseline(step, sensor, (sensor,) if sensor else channels)

    def baseline_of(self, step: str, patch: str) -> str:
        return self._series.baseline_of(step, patch, (patch,))

    def fixtures_for(self, baseline_step: str, sweep: Header) -> list[Header]:
        """The open and the short that correct a series, or none. They stay, to keep it comparable."""
        steps = [baseline_step]
        if self.steps[baseline_step].held and (baseline_step, "open") not in self.fixtures:
            # The first release swept them under the first held load only.
            order = self.step_order[baseline_step]
            earlier = [step for step, _ in self.fixtures if self.step_order.get(step, order) < order]
            steps += [step for step in earlier if self.steps[step].held]
        pair = [self.fixtures.get((steps[-1], name)) for name in ("open", "short")]
        # Bands are parts of the plan's grid, all of which the open and the short have.
        is_banded = "bands_hz" in sweep["source"]
        found = [header for header in pair if header and (is_banded or header["grid"] == sweep["grid"])]
        return found if len(found) == 2 else []

    @property
    def step_order(self) -> dict[str, int]:
        return self._series.step_order

    @abstractmethod
    def _step(self, name: str, held: bool = False) -> Step: ...

    def _was_retaken(self, header: Header, current: Sweep | Recording | None) -> bool:
        """A record that arrived late does not supersede one that was measured after it."""
        if current is None or "first_sequence" not in header:
            return False
        return self.headers[current.sequence]["saved_ns"] > header["saved_ns"]

    def _place_sweep(self, header: Header) -> bool:
        sensor, step = self.sensor_of(header), self._step(header["step"], header["held"])
        self.layouts.setdefault(sensor, (header["grid"], header["quantities"]))
        key = (step.name, sensor, header["repeat"])
        if header["set_aside"] and header["sequence"] not in self._accepted:
            # One that was cut short was not found wrong.
            self.set_aside |= set() if header["set_aside"] == STOPPED else {key}
            return True
        if self._was_retaken(header, self.sweeps.get(key)):
            return True
        if sensor not in self.sensors:
            self.sensors[sensor] = Sensor(sensor)
        baseline_step = self._series.place(step.name, sensor, (sensor,))
        self.sweeps.pop(key, None)
        self.sweeps[key] = sweep_of(header, sensor, step, baseline_step or step.name)
        return baseline_step is not None

    def _place_recording(self, end: Header) -> bool:
        header = self.start_of(end["recording"])
        if header is None:
            return True
        step, channels = self._step(header["step"], header["held"]), tuple(header["channels"])
        blocks = self.blocks.get(header["sequence"], [])
        # The plan's hammer is the last channel.
        for name in channels[:-1] if "hammer" in header["source"] else channels:
            self.accelerometers.setdefault(name, Sensor(name))
        key = (step.name, header["repeat"], channels)
        if self._was_retaken(end, self.recordings.get(key)):
            return True
        baseline_step = self._series.place(step.name, None, channels)
        self.recordings.pop(key, None)
        self.recordings[key] = recording_of(header, end, blocks, step, baseline_step or step.name)
        return baseline_step is not None

    def _renew_temperatures(self, step: Step) -> None:
        """Of one step's measurements. Nothing else depends on them, so none is placed again."""
        self.revision += 1
        self.replays += 1

        def renew(placed: dict[Any, Any]) -> None:
            for key in [key for key in placed if key[0] == step.name]:
                temperature_c = temperature_of(self.headers[placed[key].sequence], step)
                placed[key] = replace(placed[key], temperature_c=temperature_c)

        renew(self.sweeps)
        renew(self.recordings)

    def _replay(self) -> None:
        """Places every measurement again, after something changed the meaning of earlier ones."""
        self.revision += 1
        self.replays += 1
        self._series = SeriesIndex(self.steps.values())
        # The first pass finds each series' first step.
        for _ in range(2):
            self.sweeps, self.recordings, self.layouts, self.set_aside = {}, {}, {}, set()
            for header in self.headers.values():
                if header["sequence"] in self.withdrawn:
                    continue
                if header["kind"] == "sweep":
                    self._place_sweep(header)
                elif header["kind"] == "recorded":
                    self._place_recording(header)
