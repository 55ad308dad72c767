"""Carries evidence and weather from the runner to any number of windows, through files beside the run."""

import contextlib
import itertools
import struct
import uuid
from pathlib import Path

from ..acquisition import InputError, live_folder
from .archive import from_bytes, load_archive, to_bytes
from .examination import WeatherModels
from .verdicts.impedance import WeatherModel
from .verdicts.weighing import EvidenceTable

Series = tuple[str, str]
_LENGTHS = struct.Struct(">QQ")


class RelayWriter:
    """A journal that only grows. Each entry is two archives after their lengths: evidence, and weather.

    A weather model is too large to keep every version of, so it has a numbered file that the entry names.
    No file is replaced: that waits for the disk, and fails on Windows while a window reads it.
    """

    def __init__(self, run_path: Path) -> None:
        self._journal = live_folder(run_path) / f"{uuid.uuid4().hex}.evidence"
        self._is_open = True
        self._numbers = itertools.count()
        self._weather_numbers: dict[Series, list[int]] = {}
        self.send({}, {})

    def send(self, evidence: EvidenceTable, weather: WeatherModels) -> None:
        """`evidence` is what is new or revised."""
        self.send_archived(to_bytes(evidence), weather)

    def send_archived(self, evidence: bytes, weather: WeatherModels) -> None:
        if not self._is_open:
            return
        try:
            numbers = {series: self._write_weather(series, model) for series, model in weather.items()}
            named = to_bytes(numbers)
            with self._journal.open("ab") as file:
                file.write(_LENGTHS.pack(len(evidence), len(named)) + evidence + named)
        except OSError:
            self.close()

    def close(self) -> None:
        """Windows then judge for themselves, instead of waiting for evidence that will not come."""
        self._is_open = False
        with contextlib.suppress(OSError):
            self._journal.unlink()

    def _write_weather(self, series: Series, model: WeatherModel) -> int:
        """The version before stays, for a window that has yet to hear of this one."""
        numbers = self._weather_numbers.setdefault(series, [])
        numbers.append(next(self._numbers))
        _weather_path(self._journal, numbers[-1]).write_bytes(to_bytes(model))
        if len(numbers) > 2:
            with contextlib.suppress(OSError):
                _weather_path(self._journal, numbers.pop(0)).unlink()
        return numbers[-1]


class RelayReader:
    def __init__(self, run_path: Path) -> None:
        self._folder = live_folder(run_path)
        self._journal: Path | None = None
        self._offset = 0
        self._weather_numbers: dict[Series, int] = {}

    def receive(self) -> EvidenceTable | None:
        """What was sent since the last call. None if nothing is being relayed, or by another version."""
        try:
            if self._journal is None:
                self._journal, self._offset = next(self._folder.glob("*.evidence"), None), 0
                self._weather_numbers = {}
            return None if self._journal is None else self._read(self._journal)
        except (OSError, InputError):
            self._journal = None
            return None

    def weather(self, series: Series) -> WeatherModel | None:
        """As known with the evidence last received. None if the runner has none, or is far ahead."""
        with contextlib.suppress(OSError, InputError):
            if self._journal and series in self._weather_numbers:
                return load_archive(_weather_path(self._journal, self._weather_numbers[series]))
        return None

    def _read(self, journal: Path) -> EvidenceTable:
        evidence: EvidenceTable = {}
        with journal.open("rb") as file:
            file.seek(self._offset)
            while len(prefix := file.read(_LENGTHS.size)) == _LENGTHS.size:
                lengths = _LENGTHS.unpack(prefix)
                news, named = map(file.read, lengths)
                if (len(news), len(named)) != lengths:
                    break
                evidence |= from_bytes(news)
                self._weather_numbers |= from_bytes(named)
                self._offset = file.tell()
        return evidence


def _weather_path(journal: Path, number: int) -> Path:
    return journal.with_suffix(f".{number}.weather")
