import numpy as np
import pytest

from loadstep.gui import MainWindow
from loadstep.gui.following.follower import Follower
from loadstep.sim import FrpBeam

FREQUENCY_HZ = np.linspace(10e3, 40e3, 601)


@pytest.fixture
def no_fitting(monkeypatch):
    """Spares the seconds that a process takes to load torch."""
    monkeypatch.setattr(Follower, "_is_refit_due", lambda self, run: False)


@pytest.fixture
def open_window(qtbot):
    windows = []

    def open_one(path=None, read_only=False):
        window = MainWindow(path, read_only)
        windows.append(window)
        window.resize(1366, 740)
        window.show()
        return window

    yield open_one
    for window in windows:
        window.let_go()
        window.hide()
        window.deleteLater()


@pytest.fixture
def wait(qtbot):
    return lambda is_so: qtbot.waitUntil(lambda: bool(is_so()), timeout=60_000)


@pytest.fixture(scope="session")
def save_step():
    """Saves a step of patches 3, 4 and 5. Only patch 4 ever changes."""
    beam = FrpBeam(seed=1, temperature_swing_k=0)

    def save(writer, step, load_kn, repeats=1, shift_percent=0, sensors="345"):
        rng = np.random.default_rng(len(writer.run.sweeps))
        specimen = (
            beam.altered(3, shift_percent=shift_percent, uneven=True, seed=0) if shift_percent else beam
        )
        if not writer.run.steps:
            for name in "345":
                writer.describe_sensor(name, beam.positions_m[int(name) - 1])
        if step not in [begun.name for begun in writer.run.steps]:
            writer.begin_step(step, reached_load_kn=load_kn)
        for repeat in range(repeats):
            for name in sensors:
                z = specimen.measure(int(name) - 1, FREQUENCY_HZ, 0, 20, rng)
                writer.add_sweep(
                    name, step, repeat, FREQUENCY_HZ, {"resistance_ohm": z.real, "reactance_ohm": z.imag}
                )

    return save
