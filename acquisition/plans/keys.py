"""What the tables of a plan are built from."""

from collections import Counter
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ...instruments import FlowControl
from ..names import MAX_NAME_LENGTH, NOT_ON_ONE_LINE, checked_name, name_key


def _one_line(text: str) -> str:
    if NOT_ON_ONE_LINE.search(text):
        raise ValueError(
            r"has a line break or control character. Put a Windows path in single quotes: 'D:\backup'"
        )
    return text


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Text = Annotated[str, AfterValidator(_one_line)]
Name = Annotated[Text, Field(min_length=1, max_length=MAX_NAME_LENGTH)]
SensorName = Annotated[Text, AfterValidator(lambda text: checked_name(text, "sensor"))]
StepName = Annotated[Text, AfterValidator(lambda text: checked_name(text, "step"))]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Repeats = Annotated[int, Field(ge=1, le=1000)]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _keys_in_any_case(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        refuse_twins("the key", list(table))
        return {key.lower(): value for key, value in table.items()}


class LinkKeys(Section):
    """How an instrument at a resource is talked to."""

    prologix: Text | None = None
    timeout_s: Positive | None = None
    baud_rate: Annotated[int, Field(gt=1)] | None = None
    flow_control: Annotated[FlowControl, AnyCase] | None = None


class Connection(LinkKeys):
    """An instrument's model, and how it is reached."""

    model: Name
    resource: Annotated[Text, Field(min_length=1)]


def refuse_twins(what: str, names: list[str]) -> None:
    keys = [name_key(name) for name in names]
    counts = Counter(keys)
    for name, key in zip(names, keys, strict=True):
        if counts[key] > 1:
            raise ValueError(f"{what} {name!r} is used twice")
