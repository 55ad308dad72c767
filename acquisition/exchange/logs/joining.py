"""Gives each row of a log its step, and each of those steps its readings and its peak."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError
from ...names import name_key
from ...readings import ReadingChannel
from ...records import ReadingLog, Step
from ...storage import RunWriter
from ..files import listed
from ..labels import Labels
from ..step_readings import StepReadings
from .clocks import GIVE_START, local_text
from .cycles import LEAST_RISE, alike_cycles, find_cycles, fits, steps_of_cycles
from .reading import FileLog

JOINS = ("time", "cycles")
# A step was not unloaded if this share of its peak was still on.
_STILL_LOADED = 0.25
# So many different values do not come twice in the same order by chance.
_TELLING_COUNT = 10
Floats = NDArray[np.float64]


@dataclass(frozen=True)
class _Stretch:
    """The rows of one step, or of none. Its loading ends before the row `measured_from`."""

    step: str | None
    start: int
    measured_from: int
    stop: int


def _loading(step: str | None, start: int, stop: int) -> _Stretch:
    return _Stretch(step, start, stop, stop)


class LogImporter:
    """Joins logs to the steps of the `writer`'s run, and gives the steps their `readings`.

    `enter_step` begins a step unless the run has it, and gives its name as the run spells it. `warn` takes
    each warning.
    """

    def __init__(
        self,
        writer: RunWriter,
        readings: StepReadings,
        enter_step: Callable[[Labels], str],
        warn: Callable[[str], None],
    ) -> None:
        self._writer, self._readings, self._enter_step, self._warn = writer, readings, enter_step, warn

    def add(self, file: str, log: FileLog, join: str | None, sets_steps: bool) -> str | None:
        """Says how it was joined, or gives None if the run has these rows already."""
        if join not in (None, *JOINS):
            raise InputError(f"a log is joined by {' or '.join(JOINS)}, not by {join!r}.")
        channels = [self._readings.channel(name, unit) for name, unit in log.units.items()]
        log = replace(log, values=dict(zip((c.name for c in channels), log.values.values(), strict=True)))
        earlier = self._writer.run.reading_log(list(log.values))
        if _is_among(log, earlier):
            self._warn(f"Duplicate, left out: the run has the readings of {file} already.")
            return None
        stretches, how = self._stretches(file, log, _first_of(channels, "load", log), join)
        time_s = log.time_s if log.has_clock else self._placed_times_s(log, stretches)
        if ((earlier.time_s >= time_s[0]) & (earlier.time_s < time_s[-1])).any():
            raise InputError(
                f"the run has other readings of {listed(log.values)} from the same time. Give these other "
                "names with --columns, or withdraw the earlier import."
            )
        for stretch in stretches:
            rows = slice(stretch.start, stretch.stop)
            self._writer.add_readings(stretch.step, time_s[rows], {k: v[rows] for k, v in log.values.items()})
            if sets_steps and stretch.step in self._writer.ledger.steps:
                self._read_step(log, channels, stretch)
        return how

    def _stretches(
        self, file: str, log: FileLog, load_kn: Floats | None, join: str | None
    ) -> tuple[list[_Stretch], str]:
        steps = self._writer.run.steps
        if log.labels.step:
            name = self._enter_step(log.labels)
            return [_loading(name, 0, log.time_s.size)], f"to step {name}"
        if not join and (named := list(self._by_column(log, steps))):
            return named, "by its column step"
        timed = [step for step in steps if step.time_utc]
        if join == "time" or (log.has_clock and timed and not join):
            stretches = self._by_time(log, timed)
            if not join and load_kn is not None:
                _check_clocks(stretches, self._writer.ledger.steps, load_kn)
            return stretches, "by time"
        if load_kn is not None:
            return self._by_cycles(file, load_kn), "by its load cycles"
        if steps:
            missing = "the run's steps have no times" if log.has_clock else "it has no dates with its times"
            raise InputError(
                f"it has no load, and {missing}, so nothing shows which step a row belongs to. Add a column "
                f"step, or import each step's part with --step. {GIVE_START if timed else ''}".strip()
            )
        return [_loading(None, 0, log.time_s.size)], "to no step"

    def _by_column(self, log: FileLog, steps: list[Step]) -> Iterator[_Stretch]:
        """Nothing if the column only numbers the parts of the frame's own program."""
        if log.steps is None:
            return
        known = {name_key(step.name) for step in steps}
        names = [str(name) for name in np.unique(log.steps) if name]
        is_numbered = all(name.isdecimal() for name in names)
        if not log.is_exported and is_numbered and not known.issuperset(names):
            return
        edges = [0, *(np.flatnonzero(log.steps[1:] != log.steps[:-1]) + 1).tolist(), log.steps.size]
        for start, stop in pairwise(edges):
            name = str(log.steps[start])
            if name and steps and name_key(name) not in known and not log.is_exported:
                raise InputError(
                    f"it names the step {name!r}, and the run has {listed((s.name for s in steps), 30)}. "
                    "Spell them alike, or use --join."
                )
            # An exported log names the step that the specimen failed on the way to.
            is_begun = name_key(name) in known or (name and not (steps and log.is_exported))
            yield _loading(self._enter_step(Labels(step=name)) if is_begun else name or None, start, stop)

    def _by_time(self, log: FileLog, steps: list[Step]) -> list[_Stretch]:
        """A step is loaded from the last measurement of the one before until it begins."""
        if not (log.has_clock and steps):
            missing = f"it has no dates. {GIVE_START}" if steps else "the run's steps have no times."
            raise InputError(f"it cannot be joined by time: {missing}")
        run, time_s = self._writer.run, log.time_s
        begins_s = [_seconds(step.time_utc) for step in steps]
        last_s = {step.name: begin_s for step, begin_s in zip(steps, begins_s, strict=True)}
        for item in (*run.sweeps, *run.recordings):
            if item.time_utc and item.step in last_s:
                last_s[item.step] = max(last_s[item.step], _seconds(item.time_utc))
        ends_s = np.maximum.accumulate(list(last_s.values()))
        if time_s[0] > ends_s[-1] or time_s[-1] < begins_s[0]:
            raise InputError(
                f"it runs from {local_text(time_s[0])} to {local_text(time_s[-1])}, and the run's steps from "
                f"{local_text(begins_s[0])} to {local_text(ends_s[-1])}. {GIVE_START} Or use --join cycles."
            )
        edges = [0, *np.searchsorted(time_s, ends_s, "right").tolist()]
        begins = np.searchsorted(time_s, begins_s, "right").tolist()
        stretches = [
            _Stretch(step.name, start, begin, stop)
            for step, begin_s, begin, (start, stop) in zip(
                steps, begins_s, begins, pairwise(edges), strict=True
            )
            if start < stop or time_s[0] <= begin_s <= time_s[-1]
        ]
        return [*stretches, _loading(None, edges[-1], time_s.size)]

    def _by_cycles(self, file: str, load_kn: Floats) -> list[_Stretch]:
        cycles = find_cycles(load_kn)
        if self._writer.run.steps:
            names = [step and step.name for step in steps_of_cycles(cycles, self._writer.run.steps)]
        else:
            self._enter_step(Labels(step="baseline"))
            names = [
                name
                for group in alike_cycles(cycles)
                for name in [self._new_step(group[0].peak_kn)] * len(group)
            ]
        if stray := [
            f"{cycle.peak_kn:.3g} kN" for cycle, name in zip(cycles, names, strict=True) if not name
        ]:
            self._warn(f"{file}: its cycles to {listed(stray)} fit no step, and are logged without one.")
        stretches = []
        for name, group in groupby(zip(names, cycles, strict=True), key=lambda pair: pair[0]):
            start = stretches[-1].stop if stretches else 0
            stretches.append(_loading(name, start, max(cycle.stop for _, cycle in group)))
        return stretches or [_loading(None, 0, load_kn.size)]

    def _new_step(self, peak_kn: float) -> str:
        name, taken = f"{float(f'{peak_kn:.3g}'):g}kN", self._writer.ledger.steps
        names = (f"{name} ({number})" if number > 1 else name for number in range(1, len(taken) + 2))
        return self._enter_step(Labels(step=next(name for name in names if name not in taken)))

    def _placed_times_s(self, log: FileLog, stretches: list[_Stretch]) -> Floats:
        """Its last step's rows end as that step began. Without step times, it follows the log so far."""
        steps = self._writer.ledger.steps
        for stretch in reversed(stretches):
            if stretch.step in steps and (began := steps[stretch.step].time_utc):
                return log.time_s - log.time_s[stretch.stop - 1] + _seconds(began)
        logged_s = self._writer.run.reading_log(list(log.values)).time_s
        return log.time_s - log.time_s[0] + logged_s[-1] + 1 if logged_s.size else log.time_s

    def _read_step(self, log: FileLog, channels: list[ReadingChannel], stretch: _Stretch) -> None:
        if not (stretch.step and stretch.measured_from):
            return
        last, step = stretch.measured_from - 1, self._writer.ledger.steps[stretch.step]
        readings, peaks = {name: values[last] for name, values in log.values.items()}, {}
        load_kn = _first_of(channels, "load", log)
        sizes = _first_of(channels, "deflection", log) if load_kn is None else load_kn
        if sizes is not None and (row := _peak_row(sizes, stretch)) is not None:
            peaks = {name: values[row] for name, values in log.values.items()}
            if load_kn is not None and _is_still_loaded(load_kn, stretch, row) and not step.held:
                # The log stops before the load is off, so it holds no residual values.
                readings = {}
        self._readings.set_from_log(step.name, readings, peaks)


def _is_among(log: FileLog, earlier: ReadingLog) -> bool:
    """A room may read the same for hours, so a log of few values counts only at its own time or step."""
    rows = np.ones(earlier.time_s.size, bool)
    if all(np.unique(values).size < _TELLING_COUNT for values in log.values.values()):
        if log.has_clock:
            rows = (earlier.time_s >= log.time_s[0]) & (earlier.time_s <= log.time_s[-1])
        elif log.labels.step:
            steps = [step for step in np.unique(earlier.step) if name_key(step) == name_key(log.labels.step)]
            rows = np.isin(earlier.step, steps)
    return all(
        values.tobytes() in earlier.values[name][rows].tobytes() for name, values in log.values.items()
    )


def _peak_row(values: Floats, stretch: _Stretch) -> int | None:
    """None if the loading shows no more than the noise of a frame at rest."""
    sizes = np.nan_to_num(np.abs(values[stretch.start : stretch.measured_from]))
    is_moving = sizes.max(initial=0) > LEAST_RISE * np.nan_to_num(np.abs(values)).max()
    return stretch.start + int(sizes.argmax()) if is_moving else None


def _is_still_loaded(load_kn: Floats, stretch: _Stretch, peak_row: int) -> bool:
    return bool(abs(load_kn[stretch.measured_from - 1]) > _STILL_LOADED * abs(load_kn[peak_row]))


def _first_of(channels: list[ReadingChannel], kind: str, log: FileLog) -> Floats | None:
    """In kN or mm."""
    for channel in channels:
        if channel.kind == kind and (scale := channel.standard(1.0)):
            return scale * log.values[channel.name]
    return None


def _check_clocks(stretches: list[_Stretch], steps: dict[str, Step], load_kn: Floats) -> None:
    """The frame's computer may keep another time or zone, which would give steps each other's loads."""
    for stretch in stretches:
        step, row = steps.get(stretch.step or ""), _peak_row(load_kn, stretch)
        # The log may begin after this step's loading.
        if not step or step.held or (row is None and not (stretch.start and step.load_kn)):
            continue
        peak_kn = 0.0 if row is None else abs(load_kn[row])
        if row is not None and _is_still_loaded(load_kn, stretch, row):
            found = f"the load is still on as step {step.name} begins"
        elif step.load_kn and not fits(peak_kn, step):
            found = f"step {step.name} reaches {peak_kn:.3g} kN and not {step.load_kn:g} kN"
        else:
            continue
        raise InputError(
            f"by its times, {found}, so the frame's clock may differ from the run's. {GIVE_START} "
            "Or use --join cycles, or --join time if the clocks do agree."
        )


def _seconds(time_utc: str | None) -> float:
    return datetime.fromisoformat(time_utc or "").timestamp()
