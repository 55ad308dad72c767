"""Refuses a name that the simulator does not know."""

from collections.abc import Collection, Iterable


def check_names(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"there is no simulated {kind} {unknown[0]!r}; choose from {', '.join(known)}")
