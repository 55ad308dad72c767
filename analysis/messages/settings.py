"""What a user has set up for messages. Addresses hold secrets, so no error or label here quotes one."""

import json
import os
import re
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ...acquisition.errors import InputError
from ...acquisition.settings import settings_folder
from .limits import UserLimit, parse_limit

LONGEST_WAIT_MIN = 24 * 60


@dataclass(frozen=True)
class MessageSettings:
    """With no address, nothing is sent."""

    addresses: tuple[str, ...] = field(default=(), repr=False)
    limits: tuple[UserLimit, ...] = ()
    # How long a question waits before it is worth a message. Most loadings take less.
    wait_min: float = 15
    # Whether simulated runs send messages too.
    simulated: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.wait_min <= LONGEST_WAIT_MIN:
            raise InputError(
                f"The wait is 0 to {LONGEST_WAIT_MIN} minutes, so {self.wait_min:g} will not do."
            )


def settings_path() -> Path:
    """The file that holds this user's addresses and limits."""
    return settings_folder() / "messages.json"


def load_settings() -> MessageSettings:
    """The defaults if nothing was ever set up. Raises InputError for a file that cannot be read."""
    path = settings_path()
    try:
        match json.loads(path.read_text("utf-8-sig")):
            case {
                "addresses": [*addresses],
                "limits": [*limits],
                "wait_min": int(wait_min) | float(wait_min),
                "simulated": bool(simulated),
            } if all(type(text) is str for text in addresses + limits):
                return MessageSettings(tuple(addresses), tuple(map(parse_limit, limits)), wait_min, simulated)
        cause = "a key is missing, or has a wrong value"
    except FileNotFoundError:
        return MessageSettings()
    except OSError as error:
        cause = error.strerror
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno} is not JSON"
    except UnicodeError:
        cause = "it is not UTF-8"
    except ValueError:
        cause = "a limit or the wait is wrong"
    raise InputError(f"{path} cannot be read: {cause}. Mend it, or delete it and set messages up again.")


def save_settings(settings: MessageSettings) -> None:
    """Replaces the file whole with these `settings`, so that only this user can read it."""
    path = settings_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    stored = vars(settings) | {"limits": list(map(str, settings.limits))}
    # It has mode 600 from its first byte. On Windows it inherits the rights of the user's own profile.
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            json.dump(stored, file, indent=2)
            file.flush()
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)


def address_label(number: int, address: str) -> str:
    """The `number` and scheme of an `address`, as in "address 2 (mailtos)". Even its host may be a secret."""
    scheme = re.match(r"(\w{2,20})://", address)
    return f"address {number} ({scheme[1].lower() if scheme else 'unreadable'})"
