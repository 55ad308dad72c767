import json
import time
import tracemalloc

import nidaqmx
import numpy as np
import pytest

from loadstep.instruments import InstrumentError
from loadstep.instruments.daq import Accelerometer, NiDaq


def joined(blocks):
    return np.hstack([block.samples_g for block in blocks])


def amplitude_g(samples_g, frequency_hz, rate_hz=512):
    tone = np.exp(2j * np.pi * frequency_hz * np.arange(samples_g.shape[1]) / rate_hz)
    return 2 * np.abs(samples_g @ tone) / len(tone)


@pytest.mark.parametrize(("module", "gain"), [("9234", 1), ("9234", 2), ("9215", 1), ("9215", 10)])
def test_a_known_acceleration_reads_true_on_every_channel(rig, module, gain):
    _, daq = rig(module, gain=gain, tones={30: 0.5})
    with daq:
        samples_g = joined(daq.record(2.5))
    assert samples_g.shape == (2, 1280)
    assert amplitude_g(samples_g, 30) == pytest.approx(0.5, rel=1e-3)


@pytest.mark.parametrize(
    ("module", "asked_hz", "clock_hz", "acquired_hz", "true_hz"),
    [
        ("9234", 512, 80e6, 2048, 512),
        ("9234", 1000, 80e6, 51200 / 17, 51200 / 51),
        ("9234", 51200, 80e6, 51200, 51200),
        ("9215", 512, 80e6, 12800, 512),
        ("9215", 512, 20e6, 20e6 / 1562, 20e6 / 1562 / 25),
        ("9215", 10, 80e6, 10000, 10),
    ],
)
def test_the_rate_is_the_one_read_back(rig, module, asked_hz, clock_hz, acquired_hz, true_hz):
    _, daq = rig(module, asked_hz, chassis_clock_hz=clock_hz, tones={3: 1.0})
    with daq:
        samples_g = joined(daq.record(2))
    assert daq.sample_rate_hz == pytest.approx(true_hz, rel=1e-12)
    assert daq.settings["acquisition_rate_hz"] == pytest.approx(acquired_hz, rel=1e-12)
    assert amplitude_g(samples_g, 3, true_hz) == pytest.approx(1, rel=2e-3)


@pytest.mark.parametrize("module", ["9215", "9234"])
def test_a_400_hz_tone_does_not_appear_at_112_hz(rig, module):
    _, daq = rig(module, tones={400: 5.0})
    with daq:
        assert amplitude_g(joined(daq.record(4)), 112).max() < 5e-4


def test_iepe_sensors_have_settled_by_the_first_sample_of_every_recording(rig):
    _, daq = rig("9234")
    with daq:
        for _ in range(2):
            assert abs(joined(daq.record(0.25)).mean()) < 5e-4


@pytest.mark.parametrize("reports_simulated", [True, False])
def test_settings_say_whether_the_devices_are_simulated(rig, reports_simulated):
    _, daq = rig(reports_simulated=reports_simulated)
    with daq:
        settings = json.loads(json.dumps(daq.settings))
    assert settings["simulated"] is reports_simulated
    assert [device["name"] for device in settings["devices"]] == ["cDAQ1Mod1", "cDAQ1Mod2"]


def test_clipping_is_flagged_even_where_the_filter_hides_it(rig):
    _, daq = rig("9215", sensitivity=1000, tones={3000: 12.0})
    with daq:
        blocks = list(daq.record(2))
    assert {block.clipped for block in blocks} == {("left",)}
    assert np.abs(joined(blocks)).max() < 2


def test_a_strong_signal_inside_the_range_is_not_flagged(rig):
    _, daq = rig("9234", sensitivity=1000, tones={30: 4.8})
    with daq:
        assert {block.clipped for block in daq.record(2)} == {()}


def test_an_overrun_leaves_one_gap_and_clean_data_on_both_sides(rig):
    sim, daq = rig(tones={30: 1.0})
    with daq:
        sim.inject("daq_overrun", after_s=2.5)
        blocks = list(daq.record(5))
    assert [block.lost_before > 0 for block in blocks] == [False, False, True, False, False, False]
    assert joined(blocks).shape == (2, 5 * 512)
    for side in (joined(blocks[:2])[0], joined(blocks[2:])[0]):
        # A pure tone obeys this recurrence at every sample, and breaks it at a joint or a transient.
        assert np.abs(side[2:] - 2 * np.cos(2 * np.pi * 30 / 512) * side[1:-1] + side[:-2]).max() < 0.05


@pytest.mark.parametrize(("stall_s", "expected_lost"), [(15, 0), (30, 30 * 512 + 67)])
def test_a_stalled_reader_loses_nothing_until_the_buffer_is_full(rig, clock, stall_s, expected_lost):
    _, daq = rig(realtime=True)
    with daq:
        blocks = daq.record(4)
        next(blocks)
        time.sleep(stall_s)
        assert sum(block.lost_before for block in blocks) == expected_lost


def test_a_computer_that_slept_does_not_fill_the_run_with_gap(rig, clock):
    _, daq = rig(realtime=True)
    with daq:
        blocks = daq.record(4)
        next(blocks)
        time.sleep(3600)
        with pytest.raises(InstrumentError, match="missed 3600 s"):
            next(blocks)


def test_endless_overruns_end_in_an_error(rig):
    # At this rate the filter needs longer to fill than the simulated fault takes to strike.
    _, daq = rig("9215", 10, faults={"daq_overrun": 1.0})
    with daq, pytest.raises(InstrumentError, match="cannot keep up"):
        list(daq.record(5))


def test_unplugging_is_named_and_the_next_recording_reconnects(rig):
    sim, daq = rig()
    with daq:
        for _ in range(8):
            sim.inject("daq_unplugged", after_s=1.5)
            for _ in ("while recording", "while still unplugged"):
                with pytest.raises(InstrumentError, match="unplugged"):
                    list(daq.record(4))
                assert sim.open_tasks == 0
            sim.repair()
            assert np.abs(joined(daq.record(1))).max() < 0.1


def test_unplugging_after_the_last_sample_spoils_nothing(rig):
    sim, daq = rig()
    with daq:
        for block in daq.record(0.5):
            assert block.samples_g.shape == (2, 256)
            sim.unplugged = True
        assert sim.open_tasks == 0


def test_random_faults_give_a_whole_recording_or_a_named_error(rig):
    sim, daq = rig(faults={"daq_overrun": 0.3, "daq_unplugged": 0.15})
    outcomes = set()
    for _ in range(30):
        try:
            with daq:
                blocks = list(daq.record(6))
        except InstrumentError as error:
            outcomes.add("unplugged" if "unplugged" in str(error) else str(error))
            sim.repair()
        else:
            assert joined(blocks).shape == (2, 6 * 512)
            outcomes.add("gap" if any(block.lost_before for block in blocks) else "whole")
    assert outcomes == {"unplugged", "gap", "whole"}


@pytest.mark.parametrize("interrupted_read", [3, 11], ids=["settling", "recording"])
def test_ctrl_c_closes_the_task_and_the_next_run_starts(rig, clock, monkeypatch, interrupted_read):
    sim, daq = rig(realtime=True)
    reads = iter(range(100))

    def sleep(_):
        if next(reads) == interrupted_read:
            raise KeyboardInterrupt

    monkeypatch.setattr(time, "sleep", sleep)
    monkeypatch.setattr(time, "monotonic", iter(np.arange(0, 100, 0.5)).__next__)
    with pytest.raises(KeyboardInterrupt), daq:
        list(daq.record(5))
    assert sim.open_tasks == 0
    with daq:
        assert joined(daq.record(1)).shape == (2, 512)


def test_an_abandoned_recording_does_not_disturb_the_next(rig):
    _, daq = rig()
    with daq:
        abandoned = daq.record(10)
        next(abandoned)
        blocks = daq.record(3)
        first = next(blocks)
        abandoned.close()
        assert joined([first, *blocks]).shape == (2, 3 * 512)


def test_memory_does_not_grow_with_the_duration(rig):
    _, daq = rig()
    peaks = []
    with daq:
        for duration_s in (5, 200):
            tracemalloc.start()
            for _ in daq.record(duration_s):
                pass
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_a_missing_driver_says_what_to_install(monkeypatch):
    def missing(*_):
        raise nidaqmx.errors.DaqNotFoundError("Could not find an installation of NI-DAQmx.")

    # A lab computer has the driver, and its hardware must be left alone.
    monkeypatch.setattr(nidaqmx.utils, "_select_interpreter", missing)
    with pytest.raises(InstrumentError, match=r"NI-DAQmx driver is not installed.*ni\.com/downloads"):
        NiDaq("9234", [Accelerometer("a", "Dev1/ai0", 100)]).__enter__()


@pytest.mark.parametrize(
    ("module", "channel", "message"),
    [
        ("9234", "Dev1/ai0", "'Dev1'.*sees cDAQ1Mod1, cDAQ1Mod2"),
        ("9215", "cDAQ1Mod1/ai0", "is an NI 9234, not an NI 9215"),
    ],
)
def test_a_plan_that_does_not_match_the_chassis_is_told_what_is_there(rig, module, channel, message):
    rig("9234")
    with pytest.raises(InstrumentError, match=message):
        NiDaq(module, [Accelerometer("a", channel, 100)]).__enter__()


def test_a_module_in_use_is_named(rig):
    _, daq = rig()
    with daq, pytest.raises(InstrumentError, match="Another program"):
        NiDaq("9234", daq.accelerometers).__enter__()


@pytest.mark.parametrize(("duration_s", "trigger_g"), [(0, None), (np.inf, None), (1, 0), (1, np.nan)])
def test_impossible_recordings_are_refused(rig, duration_s, trigger_g):
    _, daq = rig()
    with pytest.raises(ValueError, match="above zero"):
        list(daq.record(duration_s, trigger_g))
