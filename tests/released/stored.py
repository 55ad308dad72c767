"""The files that the release wrote; see README.md."""

import zipfile
from pathlib import Path

FILES = Path(__file__).with_name("files.zip")


def unpack(name, folder):
    """A fresh copy of finished, crashed, imported, models or manual, as `folder / name`."""
    with zipfile.ZipFile(FILES) as archive:
        archive.extractall(folder, [path for path in archive.namelist() if path.startswith(f"{name}/")])
    return folder / name


def manual():
    """The code blocks of each page."""
    with zipfile.ZipFile(FILES) as archive:
        return {page.name: page.read_text("utf-8") for page in zipfile.Path(archive, "manual/").iterdir()}
