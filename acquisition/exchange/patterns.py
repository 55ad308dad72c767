"""Lists a folder's files by a pattern of their names."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ..errors import InputError
from ..names import name_key
from .files import listed, naming
from .labels import Labels
from .manifests import ManifestRow, ReadOptions, typed_values
from .ordering import natural_key, ordered_steps
from .tables import Dialect

_NUMBER = r"-?\d+(?:[.,]\d+)?"
_FIELDS = {"sensor": None, "step": None, "state": None, "repeat": None}
_FIELDS |= {"load_kn": _NUMBER, "temperature_c": _NUMBER, "position_m": _NUMBER}


def match_folder(
    folder: Path, pattern: str, steps: Sequence[str], warn: Callable[[str], None]
) -> list[ManifestRow]:
    """The matching files by step, sensor and repeat, each in natural order."""
    pattern = pattern.replace("\\", "/")
    shortest, longest = (_expression(pattern, text) for text in ("[^/]+?", "[^/]+"))
    paths = [path for path in folder.glob("/".join("*" * (pattern.count("/") + 1))) if path.is_file()]
    found, others = [], []
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if path.name.startswith((".", "~$")):
            continue
        if not (match := shortest.fullmatch(name)) or not (other := longest.fullmatch(name)):
            others.append(name)
        elif match.groupdict() != other.groupdict():
            raise InputError(
                f"{name} fits {pattern} in two ways: {match.groupdict()} and {other.groupdict()}. Write more "
                "of the name into the pattern, or list the files in a manifest."
            )
        else:
            found.append((path, match.groupdict()))
    if not found:
        raise InputError(f"No file in {folder} fits {pattern}. It holds {listed(sorted(others)) or 'none'}.")
    if others:
        warn(f"Left out, as they do not fit the pattern: {listed(sorted(others))}.")
    for _, parts in found:
        if "load_kn" in parts:
            parts.setdefault("step", f"{parts['load_kn']}kN")
    order = _step_order({parts["step"] for _, parts in found if "step" in parts}, steps)

    def key(item: tuple[Path, dict[str, str]]) -> tuple[object, ...]:
        path, parts = item
        texts = (parts.get("sensor", ""), parts.get("repeat", "").replace(".", " "), path.name)
        return order.get(name_key(parts.get("step", "")), 0), *map(natural_key, texts)

    return [_listing(path, parts) for path, parts in sorted(found, key=key)]


def _expression(pattern: str, any_text: str) -> re.Pattern[str]:
    pieces, seen = [], set()
    for index, piece in enumerate(re.split(r"\{(.*?)\}", pattern)):
        if index % 2 == 0:
            pieces.append("[^/]*".join(map(re.escape, re.split(r"\*+", piece))))
        elif piece not in _FIELDS:
            raise InputError(f"The pattern has {{{piece}}}. Use {', '.join(_FIELDS)}, or * for any text.")
        else:
            pieces.append(f"(?P={piece})" if piece in seen else f"(?P<{piece}>{_FIELDS[piece] or any_text})")
            seen.add(piece)
    return re.compile("".join(pieces), re.IGNORECASE)


def _step_order(names: set[str], first: Sequence[str]) -> dict[str, int]:
    """By the key of each name."""
    keys = {name_key(name): index for index, name in enumerate(first)}
    rest = {name_key(name): name for name in sorted(names) if name_key(name) not in keys}
    ordered = ordered_steps(rest.values(), has_baseline=bool(first))
    return keys | {name_key(name): index for index, name in enumerate(ordered, len(first))}


def _listing(path: Path, parts: dict[str, str]) -> ManifestRow:
    # The repeat in a name only orders the files: it may start at 1, or be a time.
    texts = {
        key: text.replace(",", ".") if _FIELDS[key] else text
        for key, text in parts.items()
        if key != "repeat"
    }
    with naming(path):
        return ManifestRow(path, Labels(**typed_values(texts, Dialect())), ReadOptions())
