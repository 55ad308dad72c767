import numpy as np
import pytest

from loadstep.instruments import InstrumentError
from loadstep.instruments.daq import Accelerometer, Hammer, NiDaq, count_hits
from loadstep.sim.vibration import SimulatedDaq, SimulatedHammer, structure

SENSOR = Accelerometer("midspan", "cDAQ1Mod1/ai0", 100)
HAMMER = Hammer("cDAQ1Mod1/ai3", 2.25, trigger_n=100)


def strike(module="9234", rate_hz=512, fault=None, peak_n=400.0):
    model = structure("frp-beam", positions_m=[0.7])
    hammer = SimulatedHammer(HAMMER.channel, 2.25e-3, peak_n)
    with SimulatedDaq(model, module, {SENSOR.channel: 0.1}, "hammer", hammer=hammer) as simulator:
        if fault:
            simulator.inject(fault)
        with NiDaq(module, [SENSOR], rate_hz, HAMMER) as daq:
            blocks = list(daq.record_blow(2))
    unfiltered_n = np.concatenate([block.unfiltered_force_n for block in blocks])
    return daq, blocks, unfiltered_n


@pytest.mark.parametrize(
    ("module", "rate_hz"), [("9234", 512), ("9234", 1000), ("9234", 25600), ("9215", 512)]
)
def test_a_blow_keeps_its_impulse_and_its_time_through_the_filter(module, rate_hz):
    daq, blocks, unfiltered_n = strike(module, rate_hz)
    force_n = np.concatenate([block.force_n for block in blocks])
    rate_hz, rest_n = daq.sample_rate_hz, np.median(force_n)
    assert daq.settings["acquisition_rate_hz"] >= 12_800
    assert (
        len(force_n)
        == len(unfiltered_n)
        == sum(block.samples_g.shape[1] for block in blocks)
        == round(2 * rate_hz)
    )
    half_sine_n_s = (unfiltered_n.max() - rest_n) * 1e-3 * 2 / np.pi
    assert (force_n - rest_n).sum() / rate_hz == pytest.approx(half_sine_n_s, rel=0.03)
    assert abs(force_n.argmax() - unfiltered_n.max(axis=1).argmax()) <= 1
    assert force_n.argmax() / rate_hz == pytest.approx(0.2, abs=0.004)
    assert count_hits(unfiltered_n.ravel(), daq.settings["acquisition_rate_hz"]) == 1
    assert not any(block.clipped for block in blocks)


def test_faults_that_the_filter_hides_are_seen_before_it():
    daq, blocks, unfiltered_n = strike(rate_hz=64, fault="double_hit")
    assert count_hits(unfiltered_n.ravel(), daq.settings["acquisition_rate_hz"]) == 2
    _, blocks, _ = strike(fault="hammer_overload")
    assert blocks[0].clipped == ("hammer",)
    assert blocks[0].force_n.max() < 1100


@pytest.mark.parametrize("sign", [1, -1])
def test_the_ringing_of_a_hard_tip_is_no_second_hit(sign):
    from_peak = np.arange(-5000, 5000) + 0.3
    force_n = 7 + sign * 500 * np.sinc(0.9 * from_peak)
    assert count_hits(force_n, 25600) == 1
    assert count_hits(force_n + sign * 100 * np.sinc(0.9 * (from_peak - 80)), 25600) == 2


def test_a_blow_too_soft_is_named_in_newtons():
    with pytest.raises(InstrumentError, match=r"100 N trigger .* N\. Strike harder"):
        strike(peak_n=20)
