"""Where one user's own settings are kept, apart from every plan and run."""

import os
from pathlib import Path

from platformdirs import user_config_path


def settings_folder() -> Path:
    """It may not exist yet. The variable LOADSTEP_SETTINGS names another."""
    return Path(os.environ.get("LOADSTEP_SETTINGS") or user_config_path("loadstep", appauthor=False))
