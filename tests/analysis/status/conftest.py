import numpy as np
import pytest

from loadstep.acquisition import extend_run, open_run
from loadstep.sim import FrpBeam

FREQUENCY_HZ = np.linspace(10e3, 100e3, 1601)


class Specimen:
    """Writes the sweeps of a beam in a steady room. Sensors are named from 1, and lie 0.16 m apart."""

    def __init__(self, path):
        self.path, self.beam, self.rng = (
            path,
            FrpBeam(seed=2, temperature_swing_k=0),
            np.random.default_rng(1),
        )

    def sweep(self, step, sensors="345", shifts_percent=None, repeats=(0,), **details):
        """`shifts_percent` is the damage, by sensor."""
        with extend_run(self.path, simulated=True) as writer:
            if step not in [begun.name for begun in writer.run.steps]:
                writer.begin_step(step, **details)
            for name in sensors:
                patch = int(name) - 1
                writer.describe_sensor(name, position_m=self.beam.positions_m[patch])
                beam = self.beam.altered(patch, shift_percent=(shifts_percent or {}).get(name, 0))
                for repeat in repeats:
                    ohm = beam.measure(patch, FREQUENCY_HZ, 0, 20, self.rng)
                    values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                    writer.add_sweep(name, step, repeat, FREQUENCY_HZ, values)
        return open_run(self.path)

    def baseline(self, step="baseline", sensors="345", shifts_percent=None, **details):
        return self.sweep(step, sensors, shifts_percent, range(6), **details)


@pytest.fixture
def specimen(tmp_path):
    return Specimen(tmp_path / "run.h5")
