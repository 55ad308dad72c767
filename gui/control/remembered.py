"""What the window keeps for its user between sittings: the theme, recent runs, and answers half typed."""

import hashlib
import json
from pathlib import Path

from PyQt6.QtCore import QSettings

from ...acquisition.settings import settings_folder

_RECENT_RUNS = 8


class WindowSettings:
    """Kept in the user's own folder, and shared by all their windows."""

    def __init__(self) -> None:
        self._file = QSettings(str(settings_folder() / "window.ini"), QSettings.Format.IniFormat)

    @property
    def theme(self) -> str:
        return str(self._file.value("theme", "dark"))

    @theme.setter
    def theme(self, name: str) -> None:
        self._file.setValue("theme", name)

    @property
    def recent_runs(self) -> list[Path]:
        """The last one opened comes first."""
        return [Path(name) for name in self._file.value("runs", [], list)]

    def note_opened(self, run: Path) -> None:
        runs = list(dict.fromkeys([run, *self.recent_runs]))
        self._file.setValue("runs", [str(each) for each in runs[:_RECENT_RUNS]])

    def draft(self, run: Path, question: str) -> dict[str, str]:
        """What was typed for this question of the run's, and never sent."""
        kept = json.loads(self._file.value(_draft_key(run), "{}", str))
        return kept["typed"] if kept.get("question") == question else {}

    def keep_draft(self, run: Path, question: str, typed: dict[str, str]) -> None:
        """A run has one draft at most."""
        self._file.setValue(_draft_key(run), json.dumps({"question": question, "typed": typed}))

    def drop_draft(self, run: Path) -> None:
        self._file.remove(_draft_key(run))

    def save(self) -> None:
        """Qt also does so by itself, a moment after each change."""
        self._file.sync()


def _draft_key(run: Path) -> str:
    return f"drafts/{hashlib.sha256(bytes(run)).hexdigest()[:16]}"
