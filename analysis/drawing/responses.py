"""Which frequency responses of a hammer test are shown together."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...acquisition import Recording, Run
from ..frequency_response import FrequencyResponse, frequency_responses
from ..timeline import Timeline

# Where the force is this far below its maximum, the response is mostly noise.
_WEAK_FORCE_DB = -20


@dataclass(frozen=True)
class ResponsePair:
    latest: FrequencyResponse
    # None where `latest` is the baseline, or the baseline has no usable blow.
    baseline: FrequencyResponse | None

    @property
    def weak_band_hz(self) -> tuple[float, float] | None:
        """The top of the spectrum, if the force gave too little there."""
        frequency_hz = self.latest.frequency_hz
        strong_hz = frequency_hz[self.latest.force_db > _WEAK_FORCE_DB].max(initial=0)
        return (float(strong_hz), float(frequency_hz[-1])) if strong_hz < frequency_hz[-1] else None


def struck_recordings(timeline: Timeline, until_step: int) -> list[Recording]:
    """Those of the last step that has a force channel, after those of its baseline."""
    for step in reversed(timeline.step_names[: until_step + 1]):
        if own := [each for each in timeline.recordings.get(step, ()) if each.sensors != each.channels]:
            last = own[-1]
            before = timeline.recordings.get(last.baseline_step, ()) if last.baseline_step != step else ()
            return [each for each in (*before, *own) if each.channels == last.channels]
    return []


def response_pair(run: Run, recordings: Sequence[Recording]) -> ResponsePair | None:
    """Of `struck_recordings`. None if their last step has no usable blow."""
    found = {response.step: response for response in frequency_responses(run, recordings)}
    latest = found.pop(recordings[-1].step, None) if recordings else None
    return latest and ResponsePair(latest, next(iter(found.values()), None))
