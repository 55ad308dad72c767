"""Gives each name of an import one spelling, and asks about sensors' names that nearly match."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError
from ..storage import Run
from .labels import Labels, clean_name


def name_key(name: str) -> str:
    return clean_name(name).casefold()


def checked_name(name: str, what: str) -> str:
    return clean_name(name)


class Spellings:
    """By the run's rule for names. The run's own spelling wins, and then the first that was met."""

    def __init__(self, run: Run) -> None:
        known = {
            "sensor": [sensor.name for sensor in run.sensors],
            "channel": [sensor.name for sensor in run.accelerometers],
            "step": [step.name for step in run.steps],
            "state": [step.state for step in run.steps if step.state],
        }
        self._by_key = {(kind, name_key(name)): name for kind, names in known.items() for name in names}
        self._by_text = {(kind, name): name for kind, names in known.items() for name in names}

    def of(self, kind: str, name: str) -> str:
        if (kind, name) not in self._by_text:
            key = kind, name_key(name)
            if key not in self._by_key:
                self._by_key[key] = checked_name(name, kind)
            self._by_text[kind, name] = self._by_key[key]
        return self._by_text[kind, name]

    def of_labels(self, labels: Labels, *kinds: str) -> Labels:
        return replace(
            labels, **{kind: self.of(kind, name) for kind in kinds if (name := getattr(labels, kind))}
        )


def check_near_names(steps: dict[str, set[str]], new_names: set[str], warn: Callable[[str], None]) -> None:
    """`steps` has the steps that each sensor was measured in. A slip would split one sensor's history."""
    firsts: dict[tuple[str, ...], str] = {}
    for name in steps:
        first = firsts.setdefault(_outline(name), name)
        if first == name or not new_names & {first, name}:
            continue
        if steps[first] != steps[name]:
            raise InputError(
                f"Are {first!r} and {name!r} the same sensor? Nothing was imported. If they are, spell them "
                "alike. If not, give one of them a name that differs by more than zeros or punctuation."
            )
        warn(f"{first!r} and {name!r} were taken for two sensors, though their names nearly match.")


def _outline(name: str) -> tuple[str, ...]:
    """The same for `PZT 1`, `pzt_1` and `PZT01`. A sign at either end, as in `x-`, counts."""
    return tuple(
        re.findall(r"[^\W\d_]|[1-9]\d*|0(?!\d)|[^\w\s.#-]|^-|-$", re.sub(r"\.0$", "", name_key(name)))
    )
