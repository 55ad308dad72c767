import numpy as np
import pytest

from loadstep.acquisition import extend_run, open_run


class Lab:
    """Writes runs from spectrum models. A step is (name, warming in K for each repeat, {sensor: faults})."""

    def __init__(self, folder):
        self.path = folder / "run.h5"
        self.rng = np.random.default_rng(5)

    def measure(self, models, steps, thermometer=False, positions_m=None, first_repeat=0, spoil=None):
        with extend_run(self.path, title="test", simulated=True) as writer:
            for sensor, position_m in (positions_m or {}).items():
                writer.describe_sensor(sensor, position_m=position_m)
            for name, warmings_k, faults in steps:
                if name not in [step.name for step in writer.run.steps]:
                    writer.begin_step(name)
                for repeat, warming_k in enumerate(warmings_k, first_repeat):
                    for sensor, model in models.items():
                        ohm = model.measure(self.rng, warming_k, **faults.get(sensor, {}))
                        ohm = spoil(sensor, repeat, ohm) if spoil else ohm
                        values = (
                            ohm
                            if isinstance(ohm, dict)
                            else {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                        )
                        temperature_c = 20 + float(warming_k) if thermometer else None
                        writer.add_sweep(
                            sensor, name, repeat, model.frequency_hz, values, temperature_c=temperature_c
                        )
        return open_run(self.path)


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)
