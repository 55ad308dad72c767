"""Gives each name of an import one spelling, and asks about names that nearly match."""

import re
from collections.abc import Callable
from dataclasses import replace

from ..errors import InputError
from ..names import checked_name, name_key
from ..storage import Run
from .labels import Labels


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
                self._by_key[key] = name if kind == "state" else checked_name(name, kind)
            self._by_text[kind, name] = self._by_key[key]
        return self._by_text[kind, name]

    def of_labels(self, labels: Labels, *kinds: str) -> Labels:
        given = {kind: name for kind in kinds if (name := getattr(labels, kind))}
        spelled = {kind: self.of(kind, name) for kind, name in given.items()}
        return labels if spelled == given else replace(labels, **spelled)


def check_near_names(
    kind: str, measured: dict[str, set[str]], old_names: set[str], warn: Callable[[str], None]
) -> None:
    """A slip would split one sensor or step in two. `measured` has each sensor's steps, or the reverse."""
    firsts: dict[tuple[str, ...], str] = {}
    for name in measured:
        first = firsts.setdefault(_outline(name), name)
        if first == name or {first, name} <= old_names:
            continue
        if measured[first] != measured[name]:
            raise InputError(
                f"Are {first!r} and {name!r} the same {kind}? Nothing was imported. If they are, spell them "
                "alike. If not, give one of them a name that differs by more than zeros or punctuation."
            )
        warn(f"{first!r} and {name!r} were taken for two {kind}s, though their names nearly match.")


def _outline(name: str) -> tuple[str, ...]:
    """The same for `PZT 1`, `pzt_1.0` and `PZT01`. Decimals count, and so does a sign, as in `x-`."""
    text = re.sub(r"[.,]0(?!\d)", "", name_key(name))
    parts = re.findall(r"[^\W\d_]|(?<=\d)[.,]\d+|[1-9]\d*|0(?!\d)|[^\w\s.#-]|(?<!\w)-(?=\w)|-$", text)
    return tuple(part.replace(",", ".") for part in parts)
