"""Carries evidence and weather from the runner to any number of windows, through files beside the run."""

import contextlib
import itertools
import struct
import uuid
from collections.abc import Iterable
from pathlib import Path

from ..acquisition import InputError, live_folder
from .archive import from_bytes, load_archive, to_bytes
from .cache import require_room
from .examination import WeatherModels
from .verdicts.impedance import WeatherModel
from .verdicts.weighing import EvidenceTable

Series = tuple[str, str]
# A model may be deleted, for a newer one, between the reading of its number and of its file.
_WEATHER_TRIES = 2
_LENGTHS = struct.Struct(">QQ")


class RelayWriter:
    """A journal that only grows. Each entry is two archives after their lengths: evidence, and weather.

    A weather model is too large to keep every version of, so it has a numbered file that the entry names.
    No file is replaced: that waits for the disk, and fails on Windows while a window reads it.
    """

    def __init__(self, run_path: Path) -> None:
        self._run_path = run_path
        self._journal = live_folder(run_path) / f"{uuid.uuid4().hex}.evidence"
        self._is_open = True
        self._numbers = itertools.count()
        self._weather_numbers: dict[Series, int] = {}
        self.send({}, {})

    def send(self, evidence: EvidenceTable, weather: WeatherModels) -> None:
        """`evidence` is what is new or revised."""
        self.send_archived(to_bytes(evidence), weather)

    def send_archived(self, evidence: bytes, weather: WeatherModels) -> None:
        if not self._is_open:
            return
        numbers = {series: next(self._numbers) for series in weather}
        outdated = [self._weather_numbers[series] for series in weather if series in self._weather_numbers]
        self._weather_numbers |= numbers
        try:
            require_room(self._run_path)
            for series, number in numbers.items():
                _weather_path(self._journal, number).write_bytes(to_bytes(weather[series]))
            named = to_bytes(numbers)
            with self._journal.open("ab") as file:
                file.write(_LENGTHS.pack(len(evidence), len(named)) + evidence + named)
        except OSError:
            self.close()
        self._delete_weather(outdated)

    def close(self) -> None:
        """Windows then judge for themselves, instead of waiting for evidence that will not come."""
        self._is_open = False
        with contextlib.suppress(OSError):
            self._journal.unlink()
        self._delete_weather(self._weather_numbers.values())

    def _delete_weather(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            with contextlib.suppress(OSError):
                _weather_path(self._journal, number).unlink()


class RelayReader:
    def __init__(self, run_path: Path) -> None:
        self._folder = live_folder(run_path)
        self._journal: Path | None = None
        self._offset = 0
        self._unreceived: EvidenceTable = {}
        self._weather_numbers: dict[Series, int] = {}

    def receive(self) -> EvidenceTable | None:
        """What was sent since the last call. None if nothing is being relayed, or by another version."""
        try:
            if self._journal is None:
                self._journal, self._offset = next(self._folder.glob("*.evidence"), None), 0
                self._weather_numbers, self._unreceived = {}, {}
            if self._journal is None:
                return None
            self._read(self._journal)
        except (OSError, InputError):
            self._journal = None
            return None
        evidence, self._unreceived = self._unreceived, {}
        return evidence

    def weather(self, series: Series) -> WeatherModel | None:
        """The runner's latest. None if it has none."""
        for _ in range(_WEATHER_TRIES):
            with contextlib.suppress(OSError, InputError):
                if self._journal is None:
                    return None
                self._read(self._journal)
                number = self._weather_numbers.get(series)
                return None if number is None else load_archive(_weather_path(self._journal, number))
        return None

    def _read(self, journal: Path) -> None:
        with journal.open("rb") as file:
            file.seek(self._offset)
            while len(prefix := file.read(_LENGTHS.size)) == _LENGTHS.size:
                lengths = _LENGTHS.unpack(prefix)
                news, named = map(file.read, lengths)
                if (len(news), len(named)) != lengths:
                    break
                self._unreceived |= from_bytes(news)
                self._weather_numbers |= from_bytes(named)
                self._offset = file.tell()


def _weather_path(journal: Path, number: int) -> Path:
    return journal.with_suffix(f".{number}.weather")
