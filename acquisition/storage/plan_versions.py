"""Brings the keys of a stored plan up to date, whichever Loadstep stored it."""

from collections.abc import Callable
from typing import Any

from ..errors import InputError

# The first turns version 1 into version 2, and so on. Add one when a key is renamed or changes its meaning,
# or when a new key's default is not what older runs did. Any other new key needs none.
MIGRATIONS: list[Callable[[dict[str, Any]], dict[str, Any]]] = []


def plan_version() -> int:
    """The version under which a plan is stored today."""
    return len(MIGRATIONS) + 1


def migrated_plan(keys: dict[str, Any], version: int) -> dict[str, Any]:
    if version > plan_version():
        raise InputError("This run's plan was stored by a newer Loadstep. Upgrade Loadstep to open it.")
    for migrate in MIGRATIONS[version - 1 :]:
        keys = migrate(keys)
    return keys
