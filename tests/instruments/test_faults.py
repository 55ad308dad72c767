"""Whatever happens on the wire, a sweep is right or it raises, and the next one works."""

import numpy as np
import pytest

from loadstep.instruments import InstrumentError, Timing
from loadstep.sim import FAULTS, LASTING_FAULTS

WIRE_FAULTS = [fault for fault in FAULTS if fault not in LASTING_FAULTS]
GRID_HZ = np.linspace(20e3, 20.5e3, 41)
IMPATIENT = Timing(reply_s=0.05, pace=0)


def until_it_works(call):
    """Many tries, because a busy computer can miss so short a deadline by itself."""
    errors = []
    for _ in range(20):
        try:
            return call(), errors
        except InstrumentError as error:
            errors.append(str(error))
    raise AssertionError(errors)


@pytest.mark.parametrize("fault", WIRE_FAULTS)
@pytest.mark.parametrize("prologix", [False, True])
@pytest.mark.parametrize("model", ["4294A", "E4990A", "4192A"])
def test_a_fault_never_reaches_the_data(rig, model, prologix, fault):
    rig = rig(model, IMPATIENT, prologix=prologix, quirks=["reply_outlives_connection", "one_connection"])
    rig.bench.connect(4)
    truth_ohm = rig.beam.impedance_ohm(4, GRID_HZ)
    # While connecting, setting up, sweeping, reading the trace and reading back.
    moments, noticed = (0, 12, *((28, 29, 30, 31, 35) if model == "E4990A" else (21, 22, 23, 24, 28))), 0
    for moment in moments:
        rig.bench.inject(fault, after_messages=moment)
        spectrum, errors = until_it_works(lambda: rig.analyzer.sweep(GRID_HZ))
        noticed += bool(errors or spectrum.settings.get("retries"))
        # A 4192A's reply cannot be read twice, so a wrong last digit passes.
        np.testing.assert_allclose(
            spectrum.impedance_ohm, truth_ohm, rtol=3e-3 if model == "4192A" else 1e-11
        )
        assert all(error.startswith(f"{model} at ") for error in errors)
    assert rig.bench.struck == [fault] * len(moments)
    assert noticed >= (1 if fault in ("front_panel", "garbled_block") else len(moments) - 1)


@pytest.mark.parametrize("fault", WIRE_FAULTS)
@pytest.mark.parametrize("prologix", [False, True])
def test_a_selected_channel_is_the_only_one_closed(rig, prologix, fault):
    rig = rig(timing=IMPATIENT, prologix=prologix)
    for moment in range(10):
        rig.switch.link.close()
        rig.bench.inject(fault, after_messages=moment, target="switch")
        until_it_works(lambda channel=101 + moment: (rig.switch.select(channel), rig.switch.confirm(channel)))
        assert rig.bench.closed_channels == {101 + moment}
    assert rig.bench.struck == [fault] * 10


def test_the_4192a_repeats_only_the_spoiled_stretch(rig):
    rig = rig("4192A")
    rig.bench.connect(0)
    grid_hz, counts = np.linspace(20e3, 30e3, 401), []
    rig.bench.inject("power_cycle", after_messages=270)
    spectrum = rig.analyzer.sweep(
        grid_hz, on_progress=lambda partial: counts.append(partial.frequency_hz.size)
    )
    np.testing.assert_allclose(spectrum.impedance_ohm, rig.beam.impedance_ohm(0, grid_hz), rtol=4e-4)
    assert (counts.count(200), counts.count(201), len(spectrum.settings["retries"])) == (1, 2, 1)


def test_the_4192a_gives_up_on_an_instrument_that_is_gone(rig):
    rig = rig("4192A")
    with pytest.raises(InstrumentError, match="switched on"):
        rig.analyzer.sweep(GRID_HZ, on_progress=lambda _: rig.bench.close())
