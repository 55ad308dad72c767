"""A run's photos, made small enough for the report."""

import base64
import io
from dataclasses import dataclass

from PIL import Image

from ...acquisition import Photo, Run
from ..drawing.backdrop import small_picture

# At about 150 kB each, the report stays at a few megabytes.
MOST_PHOTOS = 24
_LONGEST_SIDE_PX = 1000


@dataclass(frozen=True)
class ShownPhoto:
    name: str
    # None for a photo of the specimen.
    step: str | None
    # None where the picture cannot be decoded.
    uri: str | None


def all_photos(run: Run) -> list[tuple[str | None, Photo]]:
    of_steps = [(step.name, photo) for step in run.steps for photo in step.photos]
    return [*((None, photo) for photo in run.specimen_photos), *of_steps]


def shown_photos(run: Run) -> list[ShownPhoto]:
    """Of too many, the first and the last ones: the specimen as it was, and as it broke."""
    photos = all_photos(run)
    if len(photos) > MOST_PHOTOS:
        photos = photos[: MOST_PHOTOS // 2] + photos[-MOST_PHOTOS // 2 :]
    return [ShownPhoto(photo.name, step, _small_uri(run.photo(photo))) for step, photo in photos]


def _small_uri(data: bytes) -> str | None:
    """Only the pixels are copied, so the camera's record of the place stays out of the report."""
    if (pixels := small_picture(data, _LONGEST_SIDE_PX)) is None:
        return None
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
