"""The file of the plan that is being edited. It never replaces what it has not read."""

import itertools
from pathlib import Path
from typing import Self

from PyQt6.QtCore import QSaveFile

from ...acquisition import InputError, open_run
from ...acquisition.plans import read_plan_text
from ...acquisition.plans.draft import PlanDraft


class PlanFile:
    """Its methods raise InputError, with words for the operator."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.saved_text = _read(self.path)

    @classmethod
    def create(cls, path: Path, text: str) -> Self:
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise InputError(f"{path} was not written: {error.strerror}. Choose another name.") from None
        return cls(path)

    @classmethod
    def from_run(cls, run_path: Path) -> Self:
        """The plan that the run holds, written out beside it unless that was done before."""
        text, stem = _plain(_stored_text(run_path)), f"{run_path.stem}-plan"
        paths = (run_path.with_name(f"{stem}{f'-{n}' * (n > 1)}.toml") for n in itertools.count(1))
        path = next(path for path in paths if not path.exists() or _read(path) == text)
        return cls(path) if path.exists() else cls.create(path, text)

    def save(self, text: str) -> None:
        """Writes only what was edited here, so that edits made in another program stand."""
        if text == self.saved_text:
            return
        if self.path.exists() and _read(self.path) != _plain(self.saved_text):
            raise InputError(
                f"{self.path.name} was also changed in another program. Use Save as… for these edits."
            )
        file = QSaveFile(str(self.path))
        if not (
            file.open(QSaveFile.OpenModeFlag.WriteOnly) and file.write(text.encode()) >= 0 and file.commit()
        ):
            raise InputError(f"{self.path} could not be saved: {file.errorString()}. Use Save as….")
        self.saved_text = text

    def reread(self) -> bool:
        """Says whether another program has changed it."""
        text = _read(self.path)
        if is_changed := text != _plain(self.saved_text):
            self.saved_text = text
        return is_changed


def draft_like(path: Path) -> PlanDraft:
    """The plan in the file at `path`, which is a plan or a run."""
    return PlanDraft(_read(path) if path.suffix.lower() == ".toml" else _stored_text(path))


def _stored_text(path: Path) -> str:
    try:
        text = open_run(path).plan_text
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    if not text:
        raise InputError(f"{path.name} holds imported data, and no plan.")
    return text


def _read(path: Path) -> str:
    try:
        return _plain(read_plan_text(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _plain(text: str) -> str:
    return "".join(f"{line}\n" for line in text.splitlines())
