"""The plan: what to measure, with what, at which loads."""

from .changes import compare_plans
from .keys import Connection
from .model import Plan, PlannedStep
from .reading import (
    accelerometers_of,
    check_against_instruments,
    hammer_of,
    load_plan,
    parse_plan,
    read_plan_text,
)
from .schedule import (
    Durations,
    Stage,
    expected_durations,
    look_shape,
    sentence_of_durations,
    spoken_duration,
    spoken_time_left,
    stages_of,
    unjudged_loading,
    unplanned_stages,
)
from .stored import read_stored_plan, stored_keys
from .template import EXAMPLES, plan_template

__all__ = [
    "EXAMPLES",
    "Connection",
    "Durations",
    "Plan",
    "PlannedStep",
    "Stage",
    "accelerometers_of",
    "check_against_instruments",
    "compare_plans",
    "expected_durations",
    "hammer_of",
    "load_plan",
    "look_shape",
    "parse_plan",
    "plan_template",
    "read_plan_text",
    "read_stored_plan",
    "sentence_of_durations",
    "spoken_duration",
    "spoken_time_left",
    "stages_of",
    "stored_keys",
    "unjudged_loading",
    "unplanned_stages",
]
