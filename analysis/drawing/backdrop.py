"""The photo that a plan puts behind the specimen's drawing."""

import io

import numpy as np
from numpy.typing import NDArray

from ...acquisition import InputError, Photo, Run

_LONGEST_SIDE_PX = 800


class Backdrop:
    """Decodes each photo once."""

    def __init__(self) -> None:
        self._photo: Photo | None = None
        self._pixels: NDArray[np.uint8] | None = None

    def of(self, run: Run) -> NDArray[np.uint8] | None:
        """[row, column, RGB]. None without a photo, or with a damaged one, of which the report tells."""
        name = run.specimen.photo
        photo = next((each for each in reversed(run.specimen_photos) if each.name == name), None)
        if photo != self._photo:
            self._photo, self._pixels = photo, photo and _pixels(run, photo)
        return self._pixels


def _pixels(run: Run, photo: Photo) -> NDArray[np.uint8] | None:
    try:
        return small_picture(run.photo(photo), _LONGEST_SIDE_PX)
    except (InputError, OSError):
        return None


def small_picture(data: bytes, longest_side_px: int) -> NDArray[np.uint8] | None:
    """[row, column, RGB] of a JPEG or PNG: upright, and white where it is clear. None if it is damaged."""
    from PIL import Image, ImageOps

    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
            image.thumbnail((longest_side_px, longest_side_px))
            upright = ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, ValueError, SyntaxError):
        return None
    page = Image.new("RGB", upright.size, "white")
    page.paste(upright, mask=upright)
    return np.array(page)
