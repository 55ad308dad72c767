"""Carries evidence from the runner's process to any number of windows, through files beside the run."""

import contextlib
import uuid
from pathlib import Path

from ..acquisition import InputError, live_folder
from .archive import from_bytes, load_archive, save_archive, to_bytes
from .examination import WeatherModels
from .verdicts.weighing import EvidenceTable

_LENGTH_BYTES = 8


class RelayWriter:
    """A journal that only grows: each entry is its length, then the evidence that is new or revised."""

    def __init__(self, run_path: Path) -> None:
        self._journal = live_folder(run_path) / f"{uuid.uuid4().hex}.evidence"
        self._is_open = True
        self.send({})

    def send(self, evidence: EvidenceTable) -> None:
        if not self._is_open:
            return
        content = to_bytes(evidence)
        try:
            with self._journal.open("ab") as file:
                file.write(len(content).to_bytes(_LENGTH_BYTES, "big") + content)
        except OSError:
            self.close()

    def send_weather(self, weather: WeatherModels) -> None:
        with contextlib.suppress(OSError):
            save_archive(self._journal.with_suffix(".weather"), weather)

    def close(self) -> None:
        """Windows then judge for themselves, instead of waiting for evidence that will not come."""
        self._is_open = False
        with contextlib.suppress(OSError):
            self._journal.unlink()


class RelayReader:
    def __init__(self, run_path: Path) -> None:
        self._folder = live_folder(run_path)
        self._journal: Path | None = None
        self._offset = 0

    def receive(self) -> EvidenceTable | None:
        """What was sent since the last call. None if nothing is being relayed, or by another version."""
        try:
            if self._journal is None:
                self._journal, self._offset = next(self._folder.glob("*.evidence"), None), 0
            return None if self._journal is None else self._read(self._journal)
        except (OSError, InputError):
            self._journal = None
            return None

    def weather(self) -> WeatherModels:
        with contextlib.suppress(OSError, InputError):
            if self._journal:
                return load_archive(self._journal.with_suffix(".weather"))
        return {}

    def _read(self, journal: Path) -> EvidenceTable:
        evidence: EvidenceTable = {}
        with journal.open("rb") as file:
            file.seek(self._offset)
            while len(prefix := file.read(_LENGTH_BYTES)) == _LENGTH_BYTES:
                length = int.from_bytes(prefix, "big")
                if len(content := file.read(length)) < length:
                    break
                evidence |= from_bytes(content)
                self._offset = file.tell()
        return evidence
