import os
import uuid
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("harness")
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


@pytest.fixture(scope="session", autouse=True)
def settings_of_wider_fixtures(tmp_path_factory):
    """Neither a test nor a process that it starts may see the real user's settings."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LOADSTEP_SETTINGS", str(tmp_path_factory.mktemp("settings")))
        yield


@pytest.fixture(autouse=True)
def user_settings(settings_of_wider_fixtures):
    """The folder of this test's own settings, which does not exist yet."""
    shared = os.environ["LOADSTEP_SETTINGS"]
    os.environ["LOADSTEP_SETTINGS"] = own = str(Path(shared, uuid.uuid4().hex))
    yield Path(own)
    os.environ["LOADSTEP_SETTINGS"] = shared


@pytest.fixture(scope="session")
def real_data():
    """Other people's measurements, which are not part of this project."""
    folder = os.environ.get("LOADSTEP_REAL_DATA")
    if not folder:
        pytest.skip("LOADSTEP_REAL_DATA is not set")
    return Path(folder)
