"""One field of the form: how its key's value is shown, and how what is typed becomes a value."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ...acquisition import InputError
from ...acquisition.names import NOT_ON_ONE_LINE
from ...acquisition.plans.draft import BLANK, PlanDraft, as_list, as_written, default_at, plain_number
from ...acquisition.plans.statements import KeyPath, is_within
from ...acquisition.typed import typed_number

# Each label with the value that it stands for.
Choices = Mapping[str, Any]
SIDES: KeyPath = ("specimen", "size_m")
# Between two numbers, and not between a number and its unit.
_GAP = re.compile(r",?\s+(?=[\d.,+-])")


@dataclass(frozen=True)
class PlanField:
    """In a table, `keys` count from the entry, which each method is given as its `base`."""

    keys: KeyPath
    name: str
    unit: str = ""
    kind: Literal["text", "number", "points", "path"] = "text"
    choices: Choices | Callable[[PlanDraft], Choices] | None = None
    # Which coordinate of a position or a size it is.
    axis: int | None = None
    is_wanted: Callable[[PlanDraft], object] = lambda draft: True
    # Its default means something only beside one of these keys.
    goes_with: tuple[str, ...] = ()
    example: str = ""
    tip: str = ""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name

    def choices_in(self, draft: PlanDraft) -> Choices:
        return self.choices(draft) if callable(self.choices) else self.choices or {}

    def text(self, draft: PlanDraft, base: KeyPath = ()) -> str:
        """Empty if the plan leaves it out."""
        value = self._value(draft, base)
        return "" if value is None else self._shown(draft, value)

    def placeholder(self, draft: PlanDraft, base: KeyPath = ()) -> str:
        """What holds while the plan leaves it out."""
        if self.goes_with and not any(draft.get(*base, key) for key in self.goes_with):
            return ""
        return self._shown(draft, default_at(base + self.keys)) or self.example

    def write(self, draft: PlanDraft, base: KeyPath, text: str) -> None:
        """Text that cannot be read goes in as it is, so that it is not lost and the plan cannot be run."""
        text, path = NOT_ON_ONE_LINE.sub(" ", text).strip(), base + self.keys
        if text == self.text(draft, base):
            return
        try:
            value = self._parsed(draft, text) if text else None
        except InputError:
            value = text
        if self.axis is None:
            draft.enter(path, value)
            return
        is_side = path == SIDES
        numbers = draft.sides if is_side else as_list(draft.get(*path))
        count = len(numbers) if is_side else draft.axis_count(str(base[0]))
        numbers = [*numbers, BLANK, BLANK, BLANK][: max(count, self.axis + 1)]
        numbers[self.axis] = BLANK if value is None else value
        if is_side:
            draft.set_sides(numbers)
        else:
            draft.enter(path, as_written(numbers))

    def holds(self, path: KeyPath, base: KeyPath = ()) -> bool:
        """Whether a mistake at `path` lies in this field."""
        own = base + self.keys
        if own == SIDES and path == ("specimen_length_m",):
            return self.axis == 0
        return is_within(path, own) and (self.axis is None or path[len(own) :] in ((), (self.axis,)))

    def complaint(self, draft: PlanDraft, base: KeyPath = ()) -> str | None:
        """Why what was typed here could not be read."""
        value = self._value(draft, base)
        try:
            if isinstance(value, str) and value:
                self._parsed(draft, value)
        except InputError as error:
            return str(error)
        return None

    def _value(self, draft: PlanDraft, base: KeyPath) -> Any:
        value = draft.sides if self.keys == SIDES else draft.get(*base, *self.keys)
        return value if self.axis is None else next(iter(as_list(value)[self.axis :]), None)

    def _shown(self, draft: PlanDraft, value: Any) -> str:
        for label, meant in self.choices_in(draft).items():
            if (meant is None) == (value is None) and str(meant).casefold() == str(value).casefold():
                return label
        if isinstance(value, list | tuple):
            return "; ".join(" ".join(map(str, as_list(point))) for point in value)
        return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)

    def _parsed(self, draft: PlanDraft, text: str) -> Any:
        if self.kind == "number":
            return plain_number(typed_number(text, self.unit))
        if self.kind == "points":
            groups = [_GAP.split(group.strip()) for group in text.split(";") if group.strip()]
            points = [[plain_number(typed_number(word, self.unit)) for word in group] for group in groups]
            is_line = len(draft.sides) == 1
            return [x for point in points for x in point] if is_line else [as_written(p) for p in points]
        if self.kind == "path":
            # Windows copies a path with quotes around it.
            return text.strip('"') or None
        return self.choices_in(draft).get(text, text)
