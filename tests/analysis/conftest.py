import numpy as np
import pytest
from scipy.signal import lfilter

from loadstep.acquisition import extend_run, open_run

RATE_HZ = 512.0


@pytest.fixture
def shake():
    """Three modes seen by two accelerometers with a fixed noise floor: not the product's own simulator."""
    random = np.random.default_rng(7)

    def record(softening=0.0, seconds=16, level=1.0, blow=False, rate_hz=RATE_HZ, damping=0.02):
        count, lead_in = round(seconds * rate_hz), 2048
        force = random.standard_normal(lead_in + count)
        if blow:
            force = 60.0 * (np.arange(lead_in + count) == lead_in + 20)
        samples = 0.02 * random.standard_normal((2, count))
        for number, frequency_hz in enumerate(np.array([14, 55, 128]) * (1 - softening), 1):
            angle = 2 * np.pi * frequency_hz / rate_hz
            radius = np.exp(-damping * angle)
            mode = lfilter(
                [np.sin(angle) * np.sqrt(damping * angle)], [1, -2 * radius * np.cos(angle), radius**2], force
            )
            samples += level * np.outer(np.sin(number * np.pi * np.array([0.23, 0.58])), mode[lead_in:])
        return samples

    return record


@pytest.fixture
def record_run(tmp_path):
    """Adds recordings, each (step, samples) or (step, samples, options), to a run."""

    def add(*recordings, name="run.h5"):
        with extend_run(tmp_path / name, title="test") as writer:
            for step, samples, *rest in recordings:
                options = rest[0] if rest else {}
                if step not in [each.name for each in writer.run.steps]:
                    writer.begin_step(
                        step, state=options.get("state"), temperature_c=options.get("temperature_c")
                    )
                repeat = options.get("repeat", sum(each.step == step for each in writer.run.recordings))
                channels = options.get("channels", ("a", "b"))
                with writer.recording(
                    step, repeat, channels, ["g"] * len(channels), options.get("rate_hz", RATE_HZ)
                ) as record:
                    record.add(samples)
                    for channel in options.get("clipped", ()):
                        record.clipped(channel)
        return open_run(tmp_path / name)

    return add


@pytest.fixture(scope="session")
def dwells(real_data):
    with np.load(real_data / "vibration" / "dropbear-beam" / "dwells.npz") as data:
        return dict(data)
