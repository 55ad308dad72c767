"""The keys for what a test records beside its sweeps: readings, details and calibration dates."""

from datetime import date, datetime, time
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ..names import checked_name
from ..readings import ReadingChannel, ReadingKind, reading_kind
from .keys import AnyCase, Name, Number, Section, Text
from .meters import MeteredKeys

MAX_READINGS = 120
# What the loading changes, and what is therefore zeroed and has a peak.
LOADING_KINDS = ("load", "deflection", "strain", "crack_width")


def _day(value: Any) -> str:
    try:
        return date.fromisoformat(str(value.date() if isinstance(value, datetime) else value)).isoformat()
    except ValueError:
        raise ValueError("must be a date, such as 2026-03-31") from None


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, date | time | bool) else value


Day = Annotated[str, BeforeValidator(_day)]


class PlannedReading(MeteredKeys):
    name: Annotated[Text, AfterValidator(lambda text: checked_name(text, "reading"))]
    unit: Name
    kind: Annotated[ReadingKind, AnyCase] | None = None
    zero: bool | None = None

    @model_validator(mode="after")
    def _can_be_used(self) -> Self:
        if self.zero and not self.meter:
            raise ValueError("zero: a typed reading is kept as it is typed. Zero the gauge itself")
        channel = self.reading_channel()
        if channel.kind in ("load", "deflection", "temperature") and channel.standard(0) is None:
            raise ValueError(f"unit: {self.unit!r} is not known as a unit of {channel.kind}")
        return self

    def reading_channel(self) -> ReadingChannel:
        return ReadingChannel(self.name, self.unit, self.kind or reading_kind(self.name, self.unit))

    @property
    def follows_loading(self) -> bool:
        return self.reading_channel().kind in LOADING_KINDS

    @property
    def is_zeroed(self) -> bool:
        return bool(self.meter) and (self.follows_loading if self.zero is None else self.zero)


class LoggingSettings(Section):
    interval_s: Annotated[Number, Field(ge=0.05, le=3600)] = 1.0


class PlannedDetails(Section):
    operator: Text | None = None
    specimen: Text | None = None
    project: Text | None = None
    fields: dict[Name, Annotated[str, BeforeValidator(_as_text)]] = Field(default_factory=dict)
