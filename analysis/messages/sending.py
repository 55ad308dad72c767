"""All use of Apprise. It and urllib3 log addresses, so this runs only in the courier's mute process."""

import re
from urllib.parse import unquote

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, OverflowMode

from ...acquisition.errors import InputError

# These start a program on this computer.
_LOCAL_PROGRAMS = ("macosx", "swiftdialog")


def service_at(address: str) -> NotifyBase:
    """One service, and never a configuration file or a plugin. Raises InputError without quoting it."""
    if re.search(r"[\r\n]|[\s,]\w+://", address):
        raise InputError("That is more than one address. Add one at a time.")
    if address.partition("://")[0].strip().lower() in _LOCAL_PROGRAMS:
        raise InputError("That kind of address runs a program on this computer, which Loadstep never does.")
    if re.search(r"[?&;]\s*template\s*=", unquote(address), re.IGNORECASE):
        raise InputError("The option template= loads a message's form from elsewhere. Leave it out.")
    service = Apprise.instantiate(address, asset=AppriseAsset(interpret_emojis=False))
    if service is None:
        raise InputError(
            "Apprise cannot read that address. It looks like mailtos://USER:PASSWORD@example.org or "
            "ntfys://ntfy.example.org/TOPIC. In a password, write @ as %40, / as %2F and # as %23."
        )
    # Apprise reports an optional service's failure as a success.
    service.optional = False
    # A service that refused a long message would never get those behind it.
    if service.overflow_mode == OverflowMode.UPSTREAM:
        service.overflow_mode = OverflowMode.SPLIT
    return service


def send(address: str, title: str, body: str) -> str | None:
    """None once the service has taken it, and otherwise why not."""
    try:
        with Apprise(service_at(address)).notify(body, title, body_format=NotifyFormat.TEXT) as result:
            if result:
                return None
            # Apprise's own words name hosts and recipients.
            status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
    except InputError as error:
        return str(error)
    except Exception as error:  # noqa: BLE001 - its text may hold the address
        return f"Apprise failed with {type(error).__name__}."
    if status:
        return f"The server refused it, with HTTP status {status[1]}."
    return "The server was not reached, did not answer or refused it. Check the network and the address."
