"""Alias rejection, the cost of filtering, and the speed of the vibration simulators."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.instruments.daq.decimation import Decimator
from loadstep.sim.vibration import NumericalBeam, SimulatedDaq, Structure, structure

from .figures import Figure, best_seconds


@contextmanager
def simulated(model: Structure, module: str, rate_hz: float, **options: Any) -> Iterator[NiDaq]:
    sensors = [
        Accelerometer(f"A{n + 1}", f"cDAQ1Mod{n // 4 + 1}/ai{n % 4}", 100)
        for n in range(len(model.positions_m))
    ]
    wiring = {sensor.channel: sensor.volts_per_g for sensor in sensors}
    with SimulatedDaq(model, module, wiring, **options), NiDaq(module, sensors, rate_hz) as daq:
        yield daq


def recorded_g(model: Structure, module: str, duration_s: float, **options: Any) -> np.ndarray:
    with simulated(model, module, 512, **options) as daq:
        return np.hstack([block.samples_g for block in daq.record(duration_s)])


def aliasing() -> Iterator[Figure]:
    tone_g, duration_s = 50.0, 64
    samples_g = recorded_g(structure("frp-beam"), "9215", duration_s, tones={400: tone_g})
    alias_g = 2 * np.abs(np.fft.rfft(samples_g)[:, 112 * duration_s]).max() / samples_g.shape[1]
    name = "A 400 Hz tone at 112 Hz (9215 at 512 Hz), the beam's own motion included"
    yield Figure(name, 20 * np.log10(alias_g / tone_g), "dB", "does not appear")


def filtering() -> Iterator[Figure]:
    factor = 25
    seconds = np.random.default_rng(0).normal(size=(30, 16, 512 * factor))
    whole = np.hstack(list(seconds))
    taps = scipy.signal.firwin((Decimator(factor, 16).run_in + 1) * factor, 0.9 / factor)

    def stream() -> None:
        decimator = Decimator(factor, 16)
        for second in seconds:
            decimator.push(second)

    ours_s = best_seconds(stream)
    scipy_s = best_seconds(lambda: scipy.signal.upfirdn(taps, whole, down=factor))
    yield Figure("Filtering 30 s of 16 channels from 12.8 kS/s to 512 Hz", ours_s, "s")
    yield Figure("Faster than SciPy's upfirdn with as many taps", scipy_s / ours_s, "times", "2")


def measure(scratch: Path) -> Iterator[Figure]:
    yield from aliasing()
    yield from filtering()
    beam_s = best_seconds(lambda: recorded_g(structure("frp-beam"), "9234", 32))
    yield Figure("Instant simulator: 4 channels for 32 s on a 9234", beam_s, "s")
    span_s = best_seconds(lambda: recorded_g(structure("span"), "9215", 512))
    yield Figure("Instant simulator: 2 channels for 512 s on a 9215", span_s, "s")
    yield Figure("Numerical beam: 900 records", best_seconds(lambda: NumericalBeam().records(900)), "s")
