"""The one rule for the names of sensors and steps, and what people call a repeat."""

import re
import unicodedata

from .errors import InputError

MAX_NAME_LENGTH = 64
# Control characters, line breaks, and the halves of characters that a wrong encoding leaves.
NOT_ON_ONE_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def name_key(name: str) -> str:
    """A form of `name` that is equal for all that a reader takes for one: in any case, spacing or Unicode."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())
    visible = "".join(letter for letter in folded if unicodedata.category(letter) != "Cf")
    return " ".join(visible.split())


def ordinal(repeat: int) -> str:
    """Repeats are stored from 0, and people count from 1: "1st" for a `repeat` of 0."""
    number = repeat + 1
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def checked_name(text: str, what: str) -> str:
    """`text` less its outer spaces. `what` it is the name of, such as "sensor", goes into a refusal."""
    name = text.strip()
    if not name_key(name) or len(name) > MAX_NAME_LENGTH or NOT_ON_ONE_LINE.search(name):
        raise InputError(
            f"{name[:80]!r} cannot name a {what}: a name is one line of 1 to {MAX_NAME_LENGTH} characters."
        )
    return name
