import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A lab computer's vendor VISA must not change what the tests exercise.
os.environ["PYVISA_LIBRARY"] = "@py"
# The tests run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def real_data():
    """Other people's measurements, which are not part of this project."""
    folder = os.environ.get("LOADSTEP_REAL_DATA")
    if not folder:
        pytest.skip("LOADSTEP_REAL_DATA is not set")
    return Path(folder)
