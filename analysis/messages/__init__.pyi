from .dispatch import check_address, send_test
from .limits import UserLimit, parse_limit
from .notifier import Notifier
from .settings import MessageSettings, address_label, load_settings, save_settings, settings_path

__all__ = [
    "MessageSettings",
    "Notifier",
    "UserLimit",
    "address_label",
    "check_address",
    "load_settings",
    "parse_limit",
    "save_settings",
    "send_test",
    "settings_path",
]
