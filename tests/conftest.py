import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
# A lab computer's vendor VISA must not change what the tests exercise.
os.environ["PYVISA_LIBRARY"] = "@py"
# The tests run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Tests leave this computer's sleep mode alone.
os.environ["WAKEPY_FAKE_SUCCESS"] = "yes"

# The same examples every time, however busy the machine is.
settings.register_profile(
    "steady", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("steady")


@pytest.fixture(scope="session")
def real_data():
    """Other people's measurements, which are not part of this project."""
    folder = os.environ.get("LOADSTEP_REAL_DATA")
    if not folder:
        pytest.skip("LOADSTEP_REAL_DATA is not set")
    return Path(folder)
