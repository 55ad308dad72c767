"""Reads one listed file, and settles the sensor and step of everything in it."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np

from ..errors import InputError
from ..names import name_key
from . import impedance, logs, vibration
from .files import listed
from .headings import parse_names
from .impedance import FileSweep
from .labels import SIMULATED_TITLE, Labels, overlaid
from .large import sweeps_in_pieces, traces_in_pieces
from .manifests import ReadOptions
from .tables import WORKBOOK_SUFFIXES, IrregularTableError, Table, read_pieces, read_tables
from .variables import ARRAY_SUFFIXES, Variables, read_variables
from .vibration import FileChannel
from .vibration.slow_logs import is_excitation, slow_traces

_LARGE_BYTES = 50_000_000
_REPEAT_LABEL = re.compile(
    r"(sheet|tabelle|feuil|hoja|rep\w*|sweep|run|trial|test|meas\w*|scan|r|#)[\W_]*\d+", re.I
)
# In "PZT 10 kN", the number is a load.
_PATCH_LABEL = re.compile(r"(?:sensor|pzt|patch|piezo)[\W_]*([a-z]{0,2}\d+)(?!\d| ?[a-z]?n\b)", re.I)


@dataclass(frozen=True)
class Measurements:
    """A file holds one of the three."""

    sweeps: list[FileSweep] = field(default_factory=list)
    traces: list[FileChannel] = field(default_factory=list)
    log: logs.FileLog | None = None

    @property
    def labels(self) -> list[Labels]:
        return [item.labels for item in (*self.sweeps, *self.traces, self.log) if item]


@contextmanager
def open_measurements(
    path: Path,
    labels: Labels,
    options: ReadOptions,
    warn: Callable[[str], None],
    table: Table | None = None,
) -> Iterator[Measurements]:
    """Its headings, or the names of its arrays, say what a file holds. Its `table` may be read already."""
    if options.read_as not in (None, "readings", "vibration"):
        raise InputError(f"a file is read as readings or as vibration, not as {options.read_as!r}.")
    hints = vibration.VibrationHints(
        options.sample_rate_hz,
        options.unit,
        options.channels,
        options.columns,
        has_sensitivity=options.sensitivity_mv_per_g is not None,
        keeps_slow=True,
    )
    with ExitStack() as stack:
        if table:
            found = _in_tables(path, [table], options, hints)
        elif path.suffix.lower() in vibration.LOGGER_SUFFIXES:
            found = Measurements(traces=stack.enter_context(vibration.open_traces(path, hints)))
        else:
            found = _read_in_pieces(path, options, hints, stack) or _read_whole(path, options, hints)
        sweeps, traces, log = found.sweeps, found.traces, found.log
        if traces and _is_log(options, lambda: bool(slow_traces(traces, hints))):
            log = logs.log_of_traces(traces, options.start)
        if log:
            yield Measurements(log=replace(log, labels=overlaid(labels, log.labels)))
            return
        if _ends_cut_short(sweeps):
            count = len(sweeps.pop().frequency_hz)
            warn(f"{path.name}: its last sweep stops after {count} points and is left out.")
        if sweeps:
            sweeps = _labelled_sweeps(sweeps, labels, options.sweep)
        else:
            traces = _labelled_traces(traces, labels, options)
        for warning in dict.fromkeys(text for item in (*sweeps, *traces) for text in item.warnings):
            warn(f"{path.name}: {warning}.")
        yield Measurements(sweeps, traces)


def _sweep_hints(options: ReadOptions) -> impedance.Hints:
    return impedance.Hints(options.columns, options.quantity, options.frequency_unit)


def _is_log(options: ReadOptions, looks_so: Callable[[], bool]) -> bool:
    return options.read_as == "readings" if options.read_as else looks_so()


def _read_in_pieces(
    path: Path, options: ReadOptions, hints: vibration.VibrationHints, stack: ExitStack
) -> Measurements | None:
    """None unless the file is a large and regular table."""
    if path.suffix.lower() in (*ARRAY_SUFFIXES, *WORKBOOK_SUFFIXES) or path.stat().st_size < _LARGE_BYTES:
        return None
    sweep_hints = _sweep_hints(options)
    with suppress(IrregularTableError), closing(read_pieces(path, options.decimal)) as later:
        first = next(later)
        pieces = chain([first], later)
        if not _is_time_history([first], options, sweep_hints, hints):
            read = partial(_sweeps_in, path, sweep_hints=sweep_hints)
            return Measurements(
                sweeps_in_pieces(pieces, sweep_hints, read, stack.enter_context(TemporaryFile()))
            )
        if _is_log(options, lambda: logs.holds_log([first], hints)):
            return Measurements(log=logs.log_in([Table.stacked(list(pieces))], hints, options.start))
        return Measurements(traces=traces_in_pieces(pieces, hints, stack.enter_context(TemporaryFile())))
    return None


def _read_whole(path: Path, options: ReadOptions, hints: vibration.VibrationHints) -> Measurements:
    sweep_hints = _sweep_hints(options)
    if sweeps := impedance.touchstone_sweeps(path, sweep_hints):
        return Measurements(sweeps)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        variables = read_variables(path)
        if not _holds_sweeps(variables, sweep_hints, hints):
            return Measurements(traces=vibration.traces_among(variables, hints))
        return Measurements(impedance.sweeps_among(variables, sweep_hints))
    return _in_tables(path, read_tables(path, options.sheet, options.decimal), options, hints)


def _in_tables(
    path: Path, tables: list[Table], options: ReadOptions, hints: vibration.VibrationHints
) -> Measurements:
    sweep_hints = _sweep_hints(options)
    if not _is_time_history(tables, options, sweep_hints, hints):
        return Measurements(_sweeps_in(path, tables, sweep_hints))
    if _is_log(options, lambda: logs.holds_log(tables, hints)):
        return Measurements(log=logs.log_in(tables, hints, options.start))
    return Measurements(traces=vibration.traces_in(tables, hints))


def _is_time_history(
    tables: list[Table], options: ReadOptions, sweep_hints: impedance.Hints, hints: vibration.VibrationHints
) -> bool:
    if options.read_as:
        return True
    return not impedance.has_sweeps(tables, sweep_hints) and vibration.looks_like_time_history(tables, hints)


def _sweeps_in(path: Path, tables: list[Table], sweep_hints: impedance.Hints) -> list[FileSweep]:
    _refuse_several_patches([table.sheet for table in tables], "sheet")
    sweeps = impedance.impedance_in(path, tables, sweep_hints)
    if any(row[0] == SIMULATED_TITLE for table in tables for row in table.header):
        sweeps = [replace(sweep, labels=replace(sweep.labels, simulated=True)) for sweep in sweeps]
    return sweeps


def _holds_sweeps(
    variables: Variables, sweep_hints: impedance.Hints, hints: vibration.VibrationHints
) -> bool:
    has_clock = vibration.has_clock(variables) or bool(hints.sample_rate_hz)
    if frequencies := impedance.named_frequencies(variables, sweep_hints):
        return not (has_clock and vibration.has_records_beside(variables, frequencies))
    frequencies = impedance.possible_frequencies(variables)
    if not frequencies or has_clock or hints.channels:
        return False
    return not vibration.has_records_beside(variables, frequencies)


def _refuse_several_patches(names: list[str], option: str) -> None:
    """Taken for one sensor's steps, the differences between patches would read as damage."""
    patches = {found[1].lower(): name for name in names if (found := _PATCH_LABEL.match(name))}
    if len(patches) > 1:
        raise InputError(
            f"its {option}s {listed(patches.values())} are different sensors. Import each with --{option} "
            f"and --sensor, or give each a manifest row with the columns {option} and sensor."
        )


def _ends_cut_short(sweeps: list[FileSweep]) -> bool:
    if len(sweeps) < 2 or sweeps[-1].labels.sensor != sweeps[-2].labels.sensor:
        return False
    # In a step of its own, it may have been swept over a narrower band on purpose.
    if sweeps[-1].labels.step != sweeps[-2].labels.step or sweeps[-1].labels.repeat is not None:
        return False
    whole_hz, last_hz = (sweep.frequency_hz for sweep in sweeps[-2:])
    ends = (whole_hz[: len(last_hz)], whole_hz[-len(last_hz) :])
    return len(last_hz) < len(whole_hz) and any(np.array_equal(end, last_hz) for end in ends)


def _labelled_sweeps(sweeps: list[FileSweep], labels: Labels, wanted: str | None) -> list[FileSweep]:
    """Columns or sheets that are named for states must not become repeats of one step."""
    names = list(dict.fromkeys(sweep.label for sweep in sweeps))
    if not wanted:
        _refuse_several_patches([sweep.label for sweep in sweeps if not sweep.labels.sensor], "sweep")
    if wanted and wanted.lower() != "all":
        sweeps = _picked(sweeps, wanted)
        if not sweeps:
            choices = listed(filter(None, names), 30) or "a number from 1"
            raise InputError(f"it has no sweep {wanted!r}. Choose from {choices}.")
    elif labels.step and len(names) > 1 and not wanted:
        is_counted = names in ([str(n + start) for n in range(len(names))] for start in (0, 1))
        if not is_counted and not all(map(_REPEAT_LABEL.fullmatch, names)):
            sweeps = [sweep for sweep in sweeps if name_key(labels.step) == name_key(sweep.label)]
            if not sweeps:
                raise InputError(
                    f"it holds the sweeps {listed(names, 30)}, but has one step. Give no step to make a step "
                    "of each, or choose with --sweep (manifest column sweep): a name, or all if they are "
                    "repeats."
                )
    result = []
    ruling = _ruling(labels, [sweep.labels for sweep in sweeps])
    for sweep in sweeps:
        settled = _settled(overlaid(sweep.labels, ruling), labels, sweep.label)
        if not settled.sensor:
            raise InputError("its sensor is not named. Give --sensor, or fill the manifest's column sensor.")
        result.append(replace(sweep, labels=settled))
    return result


def _picked(sweeps: list[FileSweep], wanted: str) -> list[FileSweep]:
    by_name = [sweep for sweep in sweeps if name_key(sweep.label) == name_key(wanted)]
    return by_name or [sweep for number, sweep in enumerate(sweeps, 1) if str(number) == wanted]


def _ruling(given: Labels, own: list[Labels]) -> Labels:
    """What was given beats a column that never changes, such as an instrument's `Step` of 1 in every file."""
    keys = ("sensor", "step", "state", "load_kn", "temperature_c")
    return Labels(**{key: getattr(given, key) for key in keys if len({getattr(o, key) for o in own}) == 1})


def _settled(own: Labels, given: Labels, label: str) -> Labels:
    """The file's own columns are the more particular, so they win."""
    labels = overlaid(given, own) if own != Labels() else given
    step = labels.step or label or labels.state
    if not step:
        raise InputError("its step is not named. Give --step, or fill the manifest's column step.")
    return replace(labels, step=step)


def _labelled_traces(traces: list[FileChannel], labels: Labels, options: ReadOptions) -> list[FileChannel]:
    names = list(dict.fromkeys(trace.name for trace in traces))
    sensors = parse_names(labels.sensor) if labels.sensor else []
    if picked := [trace for trace in traces if name_key(trace.name) == name_key(labels.sensor or "")]:
        traces = picked
    elif not options.channels:
        traces = _accelerations(traces)
    names = list(dict.fromkeys(trace.name for trace in traces))
    if len(sensors) != len(names):
        sensors = [f"{labels.sensor} {name}" if labels.sensor else name for name in names]
    renamed = dict(zip(names, sensors, strict=True))
    ruling = _ruling(labels, [trace.labels for trace in traces])
    return [
        replace(trace, name=renamed[trace.name], labels=_settled(overlaid(trace.labels, ruling), labels, ""))
        for trace in traces
    ]


def _accelerations(traces: list[FileChannel]) -> list[FileChannel]:
    """Beside them only the force that excited them is kept, and no drive voltage, frame's load or weather."""
    kept = {trace.name for trace in traces if vibration.to_stored_unit(trace.unit)[0] == "g"}
    if not kept or any(trace.labels.repeat is not None for trace in traces):
        return traces
    clocks = {(trace.sample_rate_hz, len(trace.samples)) for trace in traces if trace.name in kept}
    forces = {t.name for t in traces if (t.sample_rate_hz, len(t.samples)) in clocks and is_excitation(t)}
    kept |= forces if len(forces) == 1 else set()
    others = {trace.name: None for trace in traces if trace.name not in kept}
    note = f"; left out {listed(others)}, which are not accelerations (see --channels)" if others else ""
    return [replace(trace, reading=trace.reading + note) for trace in traces if trace.name in kept]
