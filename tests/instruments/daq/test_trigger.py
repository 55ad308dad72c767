import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.instruments import InstrumentError
from loadstep.instruments.daq import Block
from loadstep.instruments.daq.blocks import Trigger, from_trigger


def triggered(signal_g, gap_before_block=None):
    """The first 200 samples after triggering at 1 g, with blocks of a second at 100 Hz."""
    pieces = np.split(signal_g, signal_g.shape[1] // 100, axis=1)
    blocks = (Block(piece, 50 * (index == gap_before_block)) for index, piece in enumerate(pieces))
    return np.hstack(
        [block.samples_g for block in from_trigger(blocks, Trigger(1.0, "g"), 200, 100, lambda: None)]
    )[:, :200]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    blow=st.integers(50, 400),
    channel=st.integers(0, 1),
    peak_g=st.sampled_from([-2, 2]),
    offset_g=st.floats(-9, 9),
)
def test_the_blow_lands_a_tenth_into_the_recording_whatever_the_offset(blow, channel, peak_g, offset_g):
    signal_g = np.random.default_rng(0).normal(offset_g, 0.01, (2, 700))
    signal_g[channel, blow] += peak_g
    np.testing.assert_array_equal(triggered(signal_g), signal_g[:, blow - 20 : blow + 180])


def test_ringing_from_before_the_wait_does_not_trigger():
    signal_g = np.zeros((1, 700))
    signal_g[0, :180] = 3 * np.sin(np.arange(180))
    signal_g[0, 400] = 2
    assert np.flatnonzero(triggered(signal_g)).tolist() == [20]


def test_pre_trigger_samples_never_come_from_before_a_gap():
    signal_g = np.zeros((1, 700))
    signal_g[0, [205, 400]] = 2, 3
    assert triggered(signal_g, gap_before_block=2)[0, 20] == 3


@pytest.mark.parametrize("module", ["9215", "9234"])
def test_a_hammer_recording_holds_quiet_then_the_blow_then_its_decay(rig, module):
    _, daq = rig(module, excitation="hammer")
    waits = []
    with daq:
        blocks = list(daq.record(2, trigger_g=0.3, on_wait=lambda: waits.append(1)))
    samples_g = np.hstack([block.samples_g for block in blocks])
    size_g = np.abs(samples_g - np.median(samples_g, axis=1, keepdims=True)).max(axis=0)
    assert len(size_g) == 1024
    assert size_g[:60].max() < 0.05 < 0.25 < size_g[102]
    assert size_g[-200:].max() < 0.05
    assert len(waits) >= 3


@pytest.mark.parametrize("blow_s", [2.9, 2.95, 2.99, 3.0])
def test_a_clipped_blow_is_flagged_wherever_it_falls_in_a_block(rig, monkeypatch, blow_s):
    monkeypatch.setattr("loadstep.sim.vibration.motion.BLOW_AFTER_S", blow_s)
    _, daq = rig("9215", sensitivity=1000, gain=10, excitation="hammer")
    with daq:
        assert {name for block in daq.record(1, trigger_g=0.3) for name in block.clipped} == {"left"}


@pytest.mark.parametrize(("tones", "advice"), [({}, "Strike harder"), ({30: 1.0}, "come to rest")])
def test_the_wait_has_a_deadline(rig, tones, advice):
    _, daq = rig(tones=tones)
    with daq, pytest.raises(InstrumentError, match=f"within 60 s.*{advice}"):
        list(daq.record(2, trigger_g=0.5))


def test_the_wait_can_be_given_up_and_tried_again(rig):
    def give_up():
        raise TimeoutError

    _, daq = rig(excitation="hammer")
    with daq:
        with pytest.raises(TimeoutError):
            list(daq.record(1, trigger_g=0.3, on_wait=give_up))
        assert max(np.abs(block.samples_g).max() for block in daq.record(1, trigger_g=0.3)) > 0.3
