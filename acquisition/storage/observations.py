"""The part of the ledger that holds readings, photos and the test's details."""

from dataclasses import replace

from .. import events
from ..readings import ReadingChannel, first_standard, rounded_load_kn
from ..records import Photo, Step, TestDetails
from .parts import Header


class Observations:
    def __init__(self) -> None:
        self.reading_channels: dict[str, ReadingChannel] = {}
        # An offset of zero may be a measured one.
        self.zeroed: set[str] = set()
        # Both by sequence.
        self.reading_blocks: dict[int, Header] = {}
        self.photos: dict[int, Header] = {}
        self.details = TestDetails()
        self.has_failed = False
        self.failure_load_kn: float | None = None

    def photos_of(self, step: str | None) -> tuple[Photo, ...]:
        return tuple(Photo(each["name"], n) for n, each in self.photos.items() if each["step"] == step)

    def _observe(self, event: events.Event) -> None:
        match event:
            case events.ReadingDescribed():
                self.reading_channels[event.name] = ReadingChannel(**event.stored())
            case events.ReadingZeroed(name, offset) if name in self.reading_channels:
                self.reading_channels[name] = replace(self.reading_channels[name], offset=offset)
                self.zeroed.add(name)
            case events.DetailsGiven():
                fields = {k: text for k, text in (self.details.fields | (event.fields or {})).items() if text}
                self.details = replace(self.details, **event.stored() | {"fields": fields})
            case events.EndedEarly(load_kn) | events.FailureLoadGiven(load_kn):
                self.has_failed = True
                self.failure_load_kn = self.failure_load_kn if load_kn is None else load_kn

    def _with_readings(self, step: Step, event: events.StepRead) -> Step:
        readings, peaks = step.readings | event.readings, step.peak_readings | event.peaks
        channels = self.reading_channels.values()
        peak_kn = first_standard(channels, "load", peaks)
        return replace(
            step,
            readings=readings,
            peak_readings=peaks,
            peak_load_kn=peak_kn and rounded_load_kn(peak_kn),
            measured_temperature_c=first_standard(channels, "temperature", readings),
        )
