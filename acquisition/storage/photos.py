"""Which files may be kept in a run as photos. They are kept byte for byte, and never decoded here."""

import io
import warnings
from pathlib import Path

from ..errors import InputError

MAX_PHOTO_MB = 25
MAX_PHOTO_MEGAPIXELS = 80


def read_photo(path: Path) -> bytes:
    from PIL import Image

    if not path.is_file():
        raise InputError(f"There is no photo at {path}.")
    if (size_mb := path.stat().st_size / 1e6) > MAX_PHOTO_MB:
        raise InputError(
            f"{path.name} has {size_mb:.1f} MB, and a photo may have {MAX_PHOTO_MB}. Save a smaller copy."
        )
    too_many = InputError(f"{path.name} has over {MAX_PHOTO_MEGAPIXELS} megapixels. Save a smaller copy.")
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image,
        ):
            pixels = image.width * image.height
    except Image.DecompressionBombError:
        raise too_many from None
    except (OSError, ValueError):
        raise InputError(f"{path.name} is not a JPEG or PNG picture. Save it as one.") from None
    if pixels > MAX_PHOTO_MEGAPIXELS * 1e6:
        raise too_many
    return data
