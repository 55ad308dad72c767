"""Reads the plan that a run holds."""

from typing import Any

from .model import Plan


def read_stored_plan(stored: dict[str, Any]) -> Plan:
    return Plan.model_validate(stored)
