import numpy as np
import pytest

from loadstep.acquisition import extend_run, open_run


def resonances(sensor, damage, points=300, seed=0):
    """Damage moves each of a sensor's resonances down by its own amount."""
    frequency_hz = np.linspace(10e3, 100e3, points)
    rng = np.random.default_rng(ord(sensor[0]))
    centres_hz = rng.uniform(15e3, 95e3, 12) * (1 - 0.01 * damage * rng.uniform(0, 1, 12))
    peaks = 30 / (1 + ((frequency_hz[:, None] - centres_hz) / 900) ** 2)
    noise = np.random.default_rng([seed, ord(sensor[0])]).normal(0, 0.05, points)
    return frequency_hz, 2e6 / frequency_hz + peaks.sum(axis=1) + noise


@pytest.fixture(scope="session")
def add_steps():
    """Adds {step: [damage of each repeat]} to a run. `spoil(values, step, repeat)` may alter a sweep."""

    def add(path, steps, sensors="A", points=300, spoil=None, held=False):
        with extend_run(path, title="Test") as writer:
            for step, damages in steps.items():
                writer.begin_step(step, held=held)
                for repeat, damage in enumerate(damages):
                    for sensor in sensors:
                        seed = len(writer.run.sweeps)
                        frequency_hz, values = resonances(sensor, damage, points, seed)
                        if spoil:
                            spoil(values, step, repeat)
                        writer.add_sweep(sensor, step, repeat, frequency_hz, {"resistance_ohm": values})
        return open_run(path)

    return add


@pytest.fixture(scope="session")
def cracked_run(tmp_path_factory, add_steps):
    steps = {"new": [0] * 4, "low": [0], "mid": [0], "cracked": [1, 1], "broken": [3]}
    return add_steps(tmp_path_factory.mktemp("cracked") / "run.h5", steps, sensors="AB")
