"""Lists a folder's files by a pattern of their names."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from natsort import natsort_keygen, ns

from ..errors import InputError
from .files import listed, naming
from .labels import Labels
from .manifests import Listing, ReadOptions, typed_values
from .tables import Dialect

_NUMBER = r"-?\d+(?:[.,]\d+)?"
_FIELDS = {"sensor": None, "step": None, "state": None, "repeat": None}
_FIELDS |= {"load_kn": _NUMBER, "temperature_c": _NUMBER, "position_m": _NUMBER}
_BASELINE = re.compile(
    r"(base(line)?|ref(erence)?|healthy|pristine|intact|undamaged)[\W_]*\d*", re.IGNORECASE
)
_natural = natsort_keygen(alg=ns.FLOAT | ns.NOEXP | ns.IGNORECASE)


def match_folder(
    folder: Path, pattern: str, steps: Sequence[str], warn: Callable[[str], None]
) -> list[Listing]:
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
        return order.get(parts.get("step", ""), 0), *map(_natural, texts)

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
    """The first step is the baseline, so the alphabet must not choose it."""
    if unknown := [name for name in first if name not in names]:
        raise InputError(
            f"No file has the step {unknown[0]!r}. The steps are {listed(sorted(names, key=_natural), 30)}."
        )
    rest = sorted(names - set(first), key=lambda name: (not _BASELINE.fullmatch(name), _natural(name)))
    is_numbered = len({re.sub(r"\d+([.,]\d+)?", "0", name) for name in rest}) <= 1
    if not first and not is_numbered and not _BASELINE.fullmatch(rest[0]):
        raise InputError(
            f"The names do not say which of the steps {listed(rest, 30)} is the baseline. Give their order "
            "with --steps, the baseline first."
        )
    return {name: index for index, name in enumerate([*first, *rest])}


def _listing(path: Path, parts: dict[str, str]) -> Listing:
    # The repeat in a name only orders the files: it may start at 1, or be a time.
    texts = {
        key: text.replace(",", ".") if _FIELDS[key] else text
        for key, text in parts.items()
        if key != "repeat"
    }
    with naming(path):
        return Listing(path, Labels(**typed_values(texts, Dialect())), ReadOptions())
