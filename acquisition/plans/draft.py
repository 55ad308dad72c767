"""A plan that is being written: the edits that take several keys, and what is still wrong."""

import difflib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.resources import files
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from ..errors import InputError
from ..geometry import AXES, Position, Specimen
from ..names import name_key
from .document import PlanDocument
from .keys import Section
from .loads import MAX_TYPED_LOADS, loads_text
from .meters import MeteredKeys
from .mistakes import Mistake, PlanError
from .model import Plan
from .reading import parse_plan
from .shape import PlannedFace, PlannedPosition, PlannedSpecimen
from .statements import KeyPath
from .stored import section_in

# Stands in a size or a position for a number that is still to be typed.
BLANK = ""
# What a table starts with. The addresses are the factories', and the sweep is the papers'.
_USUAL_TABLES: dict[str, dict[str, Any]] = {
    "analyzer": {"model": "4294A", "resource": "GPIB0::17::INSTR"},
    "switch": {"model": "34970A", "resource": "GPIB0::9::INSTR"},
    "sweep": {"start_hz": 10_000, "stop_hz": 100_000, "step_hz": 12.5},
    "daq": {"module": "9234", "sample_rate_hz": 512, "duration_s": 32},
}
# The tables that each kind of sensor needs, and those that cannot stay without it.
_NEEDED = {"sensors": ("analyzer", "sweep"), "accelerometers": ("daq",)}
_DEPENDENT = {"sensors": ("analyzer", "switch", "sweep"), "accelerometers": ("daq", "hammer")}
_NAME_STEMS = {"sensors": "P", "accelerometers": "A", "readings": "Reading ", "meters": "Meter "}
_CARD_CHANNELS, _MODULE_INPUTS = 20, 4
_POSITION, _FACE = TypeAdapter(PlannedPosition), TypeAdapter(PlannedFace)
_SHAPE = TypeAdapter(PlannedSpecimen)


class PlanDraft(PlanDocument):
    """`set_aside` holds the values of instruments that left the plan, in case they come back."""

    def __init__(self, text: str, set_aside: dict[str, dict[str, Any]] | None = None) -> None:
        super().__init__(text)
        self._set_aside = {} if set_aside is None else set_aside

    @classmethod
    def new(cls, title: str) -> Self:
        """A plan with a baseline and nothing else."""
        draft = cls(files(__package__ or "").joinpath("new.toml").read_text("utf-8"))
        draft.set(("title",), title)
        return draft

    def make_next_specimen(self, title: str) -> None:
        """Drops what held only for the last specimen and its patches, and gives the plan this `title`."""
        self.set(("title",), title)
        own = itertools.product(["sensors"], range(self.count("sensors")), ("capacitance_nf", "bands_hz"))
        for path in (("test", "specimen"), ("test", "fields"), ("specimen", "photo"), *own):
            self.remove(path)

    def review(self) -> tuple[Plan | None, list[Mistake]]:
        """The plan, or else its mistakes, each with the nearest key and line."""
        try:
            return parse_plan(self.text), []
        except PlanError as error:
            mistakes = [replace(mistake, path=self._narrowed(mistake)) for mistake in error.mistakes]
        # A misspelt key explains the one that is missing.
        mistakes.sort(key=lambda mistake: self.get(*mistake.path) is None)
        return None, [replace(mistake, line=self.line_of(mistake.path)) for mistake in mistakes]

    def enter(self, path: KeyPath, value: Any) -> None:
        """As `set`, with the changes that follow from it elsewhere."""
        match path:
            case ("steps", int(index), "load_kn" | "displacement_mm" as key):
                self._set_target(index, key, value)
            case ("meters", int(), "name") if value:
                self._rename_meter(self.get(*path), value)
            case ("readings", int(index), "meter" | "sensor" as key):
                self._drop_stray_wiring(index, key, value)
            case ("switch", "model") if value is None:
                self._drop_table("switch")
            case ("switch", "model"):
                self._bring_table("switch")
                for index, channel in enumerate(self.column("sensors", "channel")):
                    self.set(("sensors", index, "channel"), channel or self._free_channel("sensors"))
            case ("sweep", "step_hz" | "points" as key) if value is not None:
                self.remove(("sweep", "points" if key == "step_hz" else "step_hz"))
        self.set(path, value)

    def add_entry(self, key: str, **values: Any) -> int:
        """Appends an entry to the list `key`, with a free name and channel. Returns its index."""
        for table in _NEEDED.get(key, ()):
            self._bring_table(table)
        index, wanted = self.count(key), values.pop("name", None)
        lists = _NEEDED if key in _NEEDED else (key,)
        names = (f"{_NAME_STEMS.get(key, 'step ')}{number}" for number in itertools.count(index + 1))
        if wanted:
            names = _numbered(wanted, " ")
        entry = {"name": _first_free(names, [name for each in lists for name in self.column(each, "name")])}
        if key == "accelerometers" or (key == "sensors" and self.get("switch")):
            values = {"channel": self._free_channel(key)} | values
        self.insert_entry(key, index, entry | values)
        return index

    def remove_entry(self, key: str, index: int) -> None:
        """The last sensor of a kind takes its instruments with it."""
        self.remove((key, index))
        for table in () if self.count(key) else _DEPENDENT.get(key, ()):
            self._drop_table(table)

    @property
    def loads_kn(self) -> list[float]:
        """Those of the steps after the baseline."""
        return [self.get("steps", index, "load_kn") for index in self._loaded_steps()]

    def set_loads(self, loads_kn: Sequence[float]) -> None:
        """Steps keep their other keys and comments, and those without a load stay where they are."""
        wanted = list(loads_kn[1:] if loads_kn and not loads_kn[0] and self.loads_kn[:1] != [0] else loads_kn)
        if not self.count("steps"):
            self.insert_entry("steps", 0, {"name": "baseline"})
        steps = self._loaded_steps()
        if len(steps) > MAX_TYPED_LOADS:
            raise InputError(
                f"The plan has over {MAX_TYPED_LOADS} loads. Change them in the table or the text."
            )
        changes = difflib.SequenceMatcher(None, self.loads_kn, wanted, autojunk=False).get_opcodes()
        # From the end, so that the indices hold.
        for kind, old_start, old_stop, new_start, new_stop in reversed(changes):
            if kind == "equal":
                continue
            old, new = steps[old_start:old_stop], wanted[new_start:new_stop]
            for index in reversed(old[len(new) :]):
                self.remove(("steps", index))
            end = steps[old_stop - 1] + 1 if old_stop else 1
            added = range(end, end + len(new) - len(old))
            for index in added:
                self.insert_entry("steps", index, {"name": ""})
            for index, load_kn in zip([*old, *added], new, strict=False):
                self.enter(("steps", index, "load_kn"), plain_number(load_kn))

    @property
    def sides(self) -> list[Any]:
        """The specimen's length, or its sizes along x, y and z, as they are written."""
        return as_list(self.get("specimen", "size_m") or self.get("specimen_length_m")) or [BLANK]

    def set_sides(self, sides_m: Sequence[Any]) -> None:
        """With another number of `sides_m`, positions gain a blank coordinate or lose their last."""
        old_count, count = len(self.sides), len(sides_m)
        self.set(("specimen_length_m",), sides_m[0] if count == 1 and sides_m[0] != BLANK else None)
        self.set(("specimen", "size_m"), list(sides_m) if count > 1 else None)
        if self.get("specimen") == {}:
            self.remove(("specimen",))
        if count == old_count:
            return
        for key in _NEEDED:
            for index, position_m in enumerate(self.column(key, "position_m")):
                if position_m is not None:
                    self.set(
                        (key, index, "position_m"), as_written([*as_list(position_m), BLANK, BLANK][:count])
                    )
        if self.get("simulation", "specimen") in (None, "slab"):
            self.set(("simulation", "specimen"), "slab" if count == 2 else None)

    def axis_count(self, key: str) -> int:
        """How many coordinates the positions of the list `key` have."""
        counts = [len(as_list(position_m)) for position_m in self.column(key, "position_m")]
        return min(max(counts, default=0) or len(self.sides), len(AXES))

    @property
    def specimen(self) -> Specimen:
        """As much of the shape as can be read, whatever else is wrong."""
        keys = {key: self.get("specimen", key) for key in ("supports_m", "load_points_m")} | {
            "size_m": self.sides
        }
        shape: dict[str, Any] = {
            key: getattr(_valid(_SHAPE, {key: value}), key, ()) for key, value in keys.items()
        }
        faces = {
            str(name): _valid(_FACE, face)
            for key in _NEEDED
            for name, face in zip(self.column(key, "name"), self.column(key, "face"), strict=True)
        }
        return Specimen(**shape, faces={name: face for name, face in faces.items() if face})

    def positions_m(self, key: str) -> list[Position | None]:
        """Of `sensors` or `accelerometers`. None where there is none that can be read."""
        return [_valid(_POSITION, position_m) for position_m in self.column(key, "position_m")]

    def _loaded_steps(self) -> list[int]:
        loads_kn = self.column("steps", "load_kn")
        return [index for index, load_kn in enumerate(loads_kn) if index and type(load_kn) in (int, float)]

    def _set_target(self, index: int, key: str, value: Any) -> None:
        """A step that is named after its load is named after the new one, or "20kN" would mislead."""
        name, names = str(self.get("steps", index, "name") or ""), self.column("steps", "name")
        if value is not None:
            self.remove(("steps", index, "displacement_mm" if key == "load_kn" else "load_kn"))
        if isinstance(value, int | float) and re.fullmatch(r"(-?[\d.]+ ?(kN|mm)(-\d+)?|step \d+)?", name):
            stem = loads_text([value]) + ("kN" if key == "load_kn" else "mm")
            choices = _numbered(stem, "-")
            self.set(("steps", index, "name"), _first_free(choices, names[:index] + names[index + 1 :]))

    def _rename_meter(self, old: str | None, new: str) -> None:
        for index, meter in enumerate(self.column("readings", "meter")):
            if meter and meter == old:
                self.set(("readings", index, "meter"), new)

    def _drop_stray_wiring(self, index: int, key: str, value: str | None) -> None:
        """A typed reading has no wiring, and one kind of sensor's scale is not another's."""
        if value != self.get("readings", index, key) and (key == "sensor" or value is None):
            kept = ("name", "unit", "meter", "channel") if key == "sensor" else ("name", "unit")
            for stray in (name for name in MeteredKeys.model_fields if name not in kept):
                self.remove(("readings", index, stray))

    def _free_channel(self, key: str) -> int | str:
        taken = self.column(key, "channel")
        if key == "accelerometers":
            inputs = (divmod(number, _MODULE_INPUTS) for number in itertools.count())
            # The chassis is that of the others.
            chassis = re.match(r"(\w+)Mod\d", str(taken[0])) if taken else None
            stem = chassis[1] if chassis else "cDAQ1"
            return _first_free((f"{stem}Mod{module + 1}/ai{number}" for module, number in inputs), taken)
        taken += [self.get("switch", spare) for spare in ("open_channel", "short_channel")]
        channels = (divmod(number, _CARD_CHANNELS) for number in itertools.count())
        return _first_free((100 * card + number + 101 for card, number in channels), taken)

    def _bring_table(self, table: str) -> None:
        if not self.get(table):
            for key, value in self._set_aside.get(table, _USUAL_TABLES[table]).items():
                self.set((table, key.lower()), value)

    def _drop_table(self, table: str) -> None:
        if isinstance(values := self.get(table), dict) and values:
            self._set_aside[table] = values
        self.remove((table,))

    def _narrowed(self, mistake: Mistake) -> KeyPath:
        """A table's mistake lies at the first key that it names, and a twin's at the later entry."""
        if len(mistake.path) == 1 and (twin := re.match(r"the (name|channel) .* twice", mistake.text)):
            seen = set()
            for key in _NEEDED if mistake.path == ("sensors",) else (str(mistake.path[0]),):
                for index, value in enumerate(self.column(key, twin[1])):
                    if value is not None and name_key(str(value)) in seen:
                        return (key, index, twin[1])
                    seen.add(name_key(str(value)))
        section = _section_at(mistake.path) if isinstance(self.get(*mistake.path), dict) else None
        named = [
            word for word in re.findall(r"\w+", mistake.text) if section and word in section.model_fields
        ]
        return (*mistake.path, *named[:1])


def plain_number(number: float) -> int | float:
    """20.0 is written as 20."""
    return int(number) if number == int(number) and abs(number) < 1e15 else number


def as_list(position_m: Any) -> list[Any]:
    """The coordinates of a position or a size as it is written, right or wrong."""
    return list(position_m) if isinstance(position_m, list) else [] if position_m is None else [position_m]


def as_written(numbers: Sequence[Any]) -> Any:
    """The reverse of `as_list`. None if all are blank."""
    if all(number == BLANK for number in numbers):
        return None
    return numbers[0] if len(numbers) == 1 else list(numbers)


def default_at(path: KeyPath) -> Any:
    """What the key at `path` means when it is left out. None if it has no default."""
    section = _section_at(path[:-1])
    field = section.model_fields.get(str(path[-1])) if section else None
    return None if field is None or field.is_required() else field.default


def _section_at(path: KeyPath) -> type[Section] | None:
    section: type[Section] | None = Plan
    for key in (part for part in path if isinstance(part, str)):
        field = section.model_fields.get(key) if section else None
        section = section_in(field.annotation) if field else None
    return section


def _numbered(name: str, joint: str) -> Iterator[str]:
    yield name
    yield from (f"{name}{joint}{number}" for number in itertools.count(2))


def _first_free(choices: Iterable[Any], taken: Iterable[Any]) -> Any:
    keys = {name_key(str(each)) for each in taken}
    return next(choice for choice in choices if name_key(str(choice)) not in keys)


def _valid(adapter: TypeAdapter[Any], value: Any) -> Any:
    try:
        return adapter.validate_python(value)
    except ValidationError:
        return None
