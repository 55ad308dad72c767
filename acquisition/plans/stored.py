"""A plan as a run holds it. It was checked when it was stored, so no later rule applies to it."""

from typing import Any, TypeVar, get_args

from .keys import Section
from .model import Plan

_Section = TypeVar("_Section", bound=Section)


def stored_keys(plan: Plan) -> dict[str, Any]:
    """The `plan` as a run holds it. Unset keys are left out, so a new optional one changes no old run."""
    keys = plan.model_dump(mode="json", exclude_none=True)
    for group in ("sensors", "accelerometers"):
        # Format 1 has this one even when it is unknown.
        keys[group] = [{"position_m": None} | sensor for sensor in keys[group]]
    return keys


def read_stored_plan(keys: dict[str, Any]) -> Plan:
    """The plan that a run holds as these `keys`, unchecked."""
    return _unchecked(Plan, keys)


def _unchecked(section: type[_Section], keys: dict[str, Any]) -> _Section:
    values = {}
    for name in keys.keys() & section.model_fields.keys():
        value, inner = keys[name], section_in(section.model_fields[name].annotation)
        if isinstance(value, list):
            value = tuple(_unchecked(inner, item) if inner else _frozen(item) for item in value)
        elif inner and value is not None:
            value = _unchecked(inner, value)
        values[name] = value
    return section.model_construct(**values)


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def section_in(annotation: Any) -> type[Section] | None:
    kinds = get_args(annotation) or (annotation,)
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Section)), None)
