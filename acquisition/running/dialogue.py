"""What passes between the runner and its operator, the same at the terminal and in the window."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from ..errors import InputError
from ..typed import typed_number

USUAL_CAUTION = "Do not change the load until you are asked to."
# The operator is called again this often while a prompt waits.
CALL_EVERY_S = 30


class UnconfirmedError(InputError):
    """Its text is a question. The request is carried out once it comes with that question confirmed."""


@dataclass(frozen=True)
class Field:
    """One value that the operator may type."""

    key: str
    label: str
    # "sensor", "step" and "reading" name one of the run's, so a window can offer a list. "file" is a path.
    kind: Literal["text", "number", "sensor", "step", "reading", "file"] = "text"
    required: bool = False
    # Of a number. A value that is typed with another unit is converted.
    unit: str = ""
    # What was typed before, where the same is asked for again.
    typed: str = ""


@dataclass(frozen=True)
class Choice:
    """One answer to a prompt, or one act, with the fields that it asks for."""

    key: str
    label: str
    fields: tuple[Field, ...] = ()

    def parse(self, typed: Mapping[str, str]) -> dict[str, str | float | None]:
        """Each field's value, None where it was left empty."""
        values: dict[str, str | float | None] = {}
        for item in self.fields:
            text = typed.get(item.key, "").strip()
            if item.required and not text:
                raise InputError(f"{item.label}: please fill this in.")
            values[item.key] = _number(item, text) if text and item.kind == "number" else text or None
        return values


@dataclass(frozen=True)
class Prompt:
    """A question that the runner waits on. Its first choice is the usual one."""

    kind: Literal[
        "resume", "start", "load", "slip", "leads", "hammer", "baseline", "alarm", "fault", "finish"
    ]
    text: str
    choices: tuple[Choice, ...]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    # The step that is about to begin. The text then opens with "Step NAME. ".
    step: str | None = None


@dataclass(frozen=True)
class Request:
    """One of ACTIONS or, with `prompt_id`, the answer to that prompt. Values are the text as typed."""

    action: str
    values: dict[str, str] = field(default_factory=dict)
    prompt_id: str | None = None
    # The question about this request that the operator has answered with yes.
    confirmed: str = ""
    id: str = field(default_factory=lambda: uuid.uuid4().hex, compare=False)

    def confirming(self, question: str) -> "Request":
        """The request to send after a yes to `question`. It is an act, whichever prompt stands by then."""
        return replace(self, prompt_id=None, confirmed=question, id=uuid.uuid4().hex)


@dataclass(frozen=True)
class Reply:
    """What became of a request. `text` is the refusal, or the question that has to be confirmed."""

    request_id: str
    outcome: Literal["done", "refused", "question"]
    text: str = ""


@dataclass(frozen=True)
class Status:
    """What the runner is doing and asking, for the terminal and the window."""

    state: Literal["starting", "measuring", "waiting", "paused", "prompting", "writing"] = "starting"
    step: str | None = None
    sensor: str | None = None
    repeat: int | None = None
    # What is going on, in plain words.
    activity: str = ""
    # Measurements of the present step, and steps of the whole test.
    step_done: int = 0
    step_skipped: int = 0
    step_total: int = 0
    steps_done: int = 0
    steps_total: int = 0
    step_left_s: float | None = None
    test_left_s: float | None = None
    # The next few steps of the plan, in words.
    steps_to_come: tuple[str, ...] = ()
    # Whether the action "go_on" would save any time.
    can_go_on: bool = False
    prompt: Prompt | None = None
    # The last warning or refusal. The count rises with each, so a repeated text is seen to be new.
    notice: str = ""
    notice_count: int = 0
    # To the last few requests.
    replies: tuple[Reply, ...] = ()
    # The present value of each metered reading that has one.
    readings: dict[str, float] = field(default_factory=dict)

    @property
    def caution(self) -> str:
        """What to tell whoever stands at the loading frame. Empty only while they may load the specimen."""
        if self.prompt and self.prompt.kind in ("load", "finish"):
            return ""
        if self.step_done + self.step_skipped < self.step_total:
            return unmeasured_caution(self.step)
        is_over = self.state == "writing" and 0 < self.steps_total == self.steps_done
        return "" if is_over else USUAL_CAUTION

    def reply_to(self, request: Request) -> Reply | None:
        """None until the runner has dealt with `request`."""
        return next((reply for reply in self.replies if reply.request_id == request.id), None)


def unmeasured_caution(step: str | None) -> str:
    """For as long as `step` has measurements to come."""
    return f"Do not change the load: step {step} is not measured yet."


def _number(item: Field, text: str) -> float:
    try:
        return typed_number(text, item.unit)
    except InputError as error:
        raise InputError(f"{item.label}: {error}") from None


REACHED = Field("reached_load_kn", "Load reached (kN)", "number", unit="kN")
TEMPERATURE = Field("temperature_c", "Temperature (°C)", "number", unit="°C")
_FAILURE_LOAD = Field("failure_load_kn", "Failure load (kN)", "number", unit="kN")
NOTES = Field("notes", "Notes")
# With a reading's name after them, the keys of the fields that ask for it at a step.
READING_KEY, PEAK_KEY = "reading:", "peak:"
_SENSOR = Field("sensor", "Sensor", "sensor", required=True)

# Only between runs, because the plan has to follow.
RENAME = Choice("rename", "Rename a patch", (_SENSOR, Field("name", "New name", required=True)))
# Only between runs, because it can take steps away.
WITHDRAW = Choice(
    "withdraw", "Withdraw an import", (Field("number", "Import (1 is the first)", required=True),)
)

# What the operator may ask for at any time.
ACTIONS = {
    choice.key: choice
    for choice in (
        Choice("pause", "Pause after this measurement"),
        Choice("resume", "Resume"),
        Choice("stop", "Stop for now"),
        Choice("note", "Add a note", (Field("notes", "Note", required=True),)),
        Choice(
            "retake",
            "Retake in this step",
            (
                Field("sensor", "Sensor (empty for all)", "sensor"),
                Field("number", "Which sweep or recording (1 is the first; empty for all)", "number"),
            ),
        ),
        Choice("skip", "Skip this sensor in this step"),
        Choice(
            "add",
            "Add an unplanned step",
            (
                Field("name", "Name", required=True),
                Field("load_kn", "Planned load (kN)", "number", unit="kN"),
                Field("hold", "Hold the load while measuring? (yes or no; empty for no)"),
            ),
        ),
        Choice("end", "End the test: the specimen failed", (_FAILURE_LOAD, NOTES)),
        Choice(
            "restore",
            "Restore a retired sensor, or a step that was skipped or set aside",
            (Field("name", "Sensor or step", required=True),),
        ),
        Choice("retire", "Retire a dead sensor", (_SENSOR,)),
        Choice(
            "baseline",
            "Start a new baseline",
            (Field("sensor", "Sensor, or patches, accelerometers or all", "sensor", required=True),),
        ),
        Choice(
            "correct",
            "Correct a load or a temperature",
            (Field("step", "Step", "step", required=True), REACHED, TEMPERATURE),
        ),
        Choice(
            "swap",
            "Swap two sensors' labels",
            (
                _SENSOR,
                Field("other", "Other sensor", "sensor", True),
                Field("step", "Step (empty for all)", "step"),
            ),
        ),
        Choice(
            "accept",
            "Accept sweeps that were set aside",
            (_SENSOR, Field("step", "Step (empty for all)", "step")),
        ),
        Choice(
            "photo",
            "Add a photo",
            (
                Field("path", "JPEG or PNG file", "file", True),
                Field("step", "Step (empty for the newest)", "step"),
            ),
        ),
        Choice(
            "reading",
            "Correct a reading",
            (
                Field("step", "Step", "step", required=True),
                Field("name", "Reading", "reading", required=True),
                # Read as numbers once the reading, and so their unit, is known.
                Field("value", "Value at the step"),
                Field("peak", "Value at the peak"),
            ),
        ),
        Choice("failure", "Give the failure load", (replace(_FAILURE_LOAD, required=True),)),
        Choice(
            "details",
            "Give details of the test",
            (
                Field("operator", "Operator"),
                Field("specimen", "Specimen"),
                Field("project", "Project"),
                Field("name", "Another field's name"),
                Field("text", "Its text (empty to remove it)"),
            ),
        ),
        Choice("go_on", "Go on without the remaining full sweeps or baseline repeats"),
        Choice("undo", "I pressed Done too early"),
    )
}
