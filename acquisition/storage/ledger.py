"""Folds a run's record headers, oldest first, into its present state. Nothing here touches the disk."""

from dataclasses import fields, replace
from typing import Any

from ..records import Entry, Recording, Sensor, Step, Sweep
from .parts import Header

_STEP_FIELDS = {field.name for field in fields(Step)}


class Ledger:
    def __init__(self) -> None:
        self.headers: dict[int, Header] = {}
        self.log: list[Entry] = []
        self.about: dict[str, Any] = {}
        self.finished = False
        self.steps: dict[str, Step] = {}
        self.step_order: dict[str, int] = {}
        self.sensors: dict[str, Sensor] = {}
        self.accelerometers: dict[str, Sensor] = {}
        # Current sweeps by (step, sensor, repeat), and current recordings by (step, repeat, channels).
        self.sweeps: dict[tuple[str, str, int], Sweep] = {}
        self.recordings: dict[tuple[str, int, tuple[str, ...]], Recording] = {}
        self.blocks: dict[int, list[Header]] = {}
        # By (step, "open" or "short").
        self.fixtures: dict[tuple[str, str], Header] = {}
        # A sensor's grid and quantities, which all of its sweeps share.
        self.layouts: dict[str, tuple[int, list[str]]] = {}
        self._labels: dict[int, str] = {}
        self._accepted: set[int] = set()
        self._renewed_at: dict[str, list[int]] = {}
        self._baselines: dict[tuple[object, int, bool], str] = {}

    def take(self, header: Header) -> None:
        self.headers[header["sequence"]] = header
        match header["kind"]:
            case "entry":
                self._take_entry(header)
            case "sweep":
                self._labels[header["sequence"]] = header["sensor"]
                if not self._place_sweep(header):
                    self._replay()
            case "fixture":
                self.fixtures[header["step"], header["sensor"]] = header
            case "block":
                self.blocks.setdefault(header["recording"], []).append(header)
            case "recorded":
                if not self._place_recording(header):
                    self._replay()

    def sensor_of(self, header: Header) -> str:
        return self._labels.get(header["sequence"]) or header["sensor"]

    def is_baseline(self, step: str, sensor: str | None, channels: tuple[str, ...] = ()) -> bool:
        """Whether this step is the baseline of `sensor` or, without one, of recordings of `channels`."""
        key = self._series(sensor, (sensor,) if sensor else channels, self.steps[step])
        return self._baselines.get(key, step) == step

    def _take_entry(self, header: Header) -> None:
        details = header["details"]
        self.log.append(
            Entry(header["sequence"], header["time_utc"], header["action"], header["text"], details)
        )
        match header["action"]:
            case "created" | "origin":
                self.about.update(details)
            case "plan":
                self.about.update(details)
                for sensor in details["plan"]["sensors"]:
                    self._describe(self.sensors, sensor["name"], position_m=sensor["position_m"])
                for sensor in details["plan"]["accelerometers"]:
                    self._describe(self.accelerometers, sensor["name"], position_m=sensor["position_m"])
            case "sensor":
                group = self.accelerometers if details["accelerometer"] else self.sensors
                self._describe(group, details["name"], position_m=details["position_m"])
            case "step" | "step_corrected":
                step = self._step(details["name"])
                self.steps[step.name] = replace(
                    step, **{k: v for k, v in details.items() if k in _STEP_FIELDS}
                )
                for name in details.get("new_baseline", ()):
                    self._renewed_at.setdefault(name, []).append(self.step_order[step.name])
                    self._retire(name, False)
                if header["action"] == "step_corrected" and "temperature_c" in details:
                    self._replay()
            case "retired" | "sensor_restored":
                self._retire(details["sensor"], header["action"] == "retired")
            case "accepted":
                self._accepted.update(details["sweeps"])
                self._replay()
            case "relabelled":
                self._relabel(details["names"], details["step"])
            case "lost":
                self._drop(details["record"])
            case "finished" | "reopened":
                self.finished = header["action"] == "finished"

    def _step(self, name: str, held: bool = False) -> Step:
        # Made on demand, so that sweeps keep their place even if the step's own entry was damaged.
        self.step_order.setdefault(name, len(self.step_order))
        return self.steps.setdefault(name, Step(name, held=held))

    @staticmethod
    def _describe(group: dict[str, Sensor], name: str, **changes: Any) -> None:
        group[name] = replace(group.get(name) or Sensor(name), **changes)

    def _retire(self, name: str, retired: bool) -> None:
        for group in (self.sensors, self.accelerometers):
            if name in group:
                self._describe(group, name, retired=retired)

    def _series(self, source: object, names: tuple[str, ...], step: Step) -> tuple[object, int, bool]:
        order = self.step_order[step.name]
        renewals = [at for name in names for at in self._renewed_at.get(name, ()) if at <= order]
        return source, max(renewals, default=-1), step.held

    def _baseline_step(self, source: object, names: tuple[str, ...], step: Step) -> str | None:
        """The first step of the series, or None if `step` comes before the one taken for that so far."""
        key = self._series(source, names, step)
        first = self._baselines.setdefault(key, step.name)
        if self.step_order[step.name] < self.step_order[first]:
            self._baselines[key] = step.name
            return None
        return first

    def _place_sweep(self, header: Header) -> bool:
        sensor, step = self.sensor_of(header), self._step(header["step"], header["held"])
        self.layouts[sensor] = (header["grid"], header["quantities"])
        if header["set_aside"] and header["sequence"] not in self._accepted:
            return True
        if sensor not in self.sensors:
            self.sensors[sensor] = Sensor(sensor)
        baseline_step = self._baseline_step(sensor, (sensor,), step)
        key = (step.name, sensor, header["repeat"])
        self.sweeps.pop(key, None)
        self.sweeps[key] = Sweep(
            sensor=sensor,
            quantities=tuple(header["quantities"]),
            baseline_step=baseline_step or step.name,
            **_common(header, step),
        )
        return baseline_step is not None

    def _place_recording(self, end: Header) -> bool:
        header = self.headers.get(end["recording"])
        if header is None:
            return True
        step, channels = self._step(header["step"], header["held"]), tuple(header["channels"])
        blocks = self.blocks.get(header["sequence"], [])
        for name in channels:
            self.accelerometers.setdefault(name, Sensor(name))
        baseline_step = self._baseline_step(None, channels, step)
        key = (step.name, header["repeat"], channels)
        self.recordings.pop(key, None)
        self.recordings[key] = Recording(
            channels=channels,
            units=tuple(header["units"]),
            sample_rate_hz=header["sample_rate_hz"],
            sample_count=end["sample_count"],
            gaps=gaps_between(blocks, end["sample_count"]),
            clipped=tuple(end["clipped"]),
            baseline_step=baseline_step or step.name,
            **_common(header, step),
        )
        return baseline_step is not None

    def _relabel(self, names: dict[str, str], step: str | None) -> None:
        for sequence, label in self._labels.items():
            if label in names and step in (None, self.headers[sequence]["step"]):
                self._labels[sequence] = names[label]
        renamed = {old: new for old, new in names.items() if new not in self.sensors}
        self.sensors = {
            renamed.get(name, name): replace(sensor, name=renamed.get(name, name))
            for name, sensor in self.sensors.items()
        }
        if "plan" in self.about:
            sensors = [s | {"name": renamed.get(s["name"], s["name"])} for s in self.about["plan"]["sensors"]]
            self.about["plan"] = self.about["plan"] | {"sensors": sensors}
        self._renewed_at = {renamed.get(name, name): at for name, at in self._renewed_at.items()}
        self._replay()

    def _drop(self, sequence: int) -> None:
        header = self.headers.pop(sequence, None)
        if header is None:
            return
        self._labels.pop(sequence, None)
        self.fixtures = {key: kept for key, kept in self.fixtures.items() if kept is not header}
        if header["kind"] == "block":
            self.blocks[header["recording"]].remove(header)
        self._replay()

    def _replay(self) -> None:
        """Places every measurement again, after something changed the meaning of earlier ones."""
        self._baselines.clear()
        # The first pass finds each series' first step.
        for _ in range(2):
            self.sweeps, self.recordings, self.layouts = {}, {}, {}
            for header in self.headers.values():
                if header["kind"] == "sweep":
                    self._place_sweep(header)
                elif header["kind"] == "recorded":
                    self._place_recording(header)


def gaps_between(blocks: list[Header], sample_count: int) -> tuple[tuple[int, int], ...]:
    starts = [block["start"] for block in blocks] + [sample_count]
    ends = [0] + [block["start"] + block["count"] for block in blocks]
    return tuple((end, start - end) for end, start in zip(ends, starts, strict=True) if start > end)


def _common(header: Header, step: Step) -> dict[str, Any]:
    temperature_c = header["temperature_c"]
    return {
        "sequence": header["sequence"],
        "step": step.name,
        "repeat": header["repeat"],
        "time_utc": header["time_utc"],
        "temperature_c": step.temperature_c if temperature_c is None else temperature_c,
        "source": header["source"],
    }
