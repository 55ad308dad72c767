"""The drivers against the specimen's truth, and what is particular to each model."""

import re
from contextlib import nullcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.instruments import (
    HP4192A,
    Agilent4294A,
    Analyzer,
    InstrumentError,
    KeysightE4990A,
    Spectrum,
    Timing,
)
from loadstep.instruments.analyzers.segments import split_grid
from loadstep.sim import QUIRKS

PAPER_GRID_HZ = np.linspace(10e3, 100e3, 7201)
# The 4192A shows |Z| to 1 part in 1300 at worst and the phase to 0.01°; the E4990A prints twelve digits.
RESOLUTION = {"4294A": 1e-11, "E4990A": 1e-11, "4192A": 4e-4}


@pytest.mark.parametrize("prologix", [False, True])
@pytest.mark.parametrize("model", RESOLUTION)
def test_the_papers_sweep_equals_the_specimen(rig, model, prologix):
    rig = rig(model, prologix=prologix)
    rig.bench.stage(53.4)
    rig.switch.select(104)
    spectrum = rig.analyzer.sweep(PAPER_GRID_HZ)
    truth_ohm = rig.beam.impedance_ohm(3, PAPER_GRID_HZ, 53.4)
    np.testing.assert_allclose(spectrum.impedance_ohm, truth_ohm, rtol=RESOLUTION[model])
    assert spectrum.settings.get("segments") == {"4294A": 9, "E4990A": 5}.get(model)


@pytest.mark.parametrize("quirk", QUIRKS)
def test_no_unconfirmed_behaviour_changes_the_result(rig, quirk):
    for model, resolution in RESOLUTION.items():
        for prologix in (False, True):
            one = rig(model, prologix=prologix, quirks=[quirk])
            one.switch.select(102)
            for grid_hz in ([80e3, 85e3, 90e3], [10e3, 20e3, 40e3], [50e3, 60e3]):
                measured_ohm = one.analyzer.sweep(grid_hz).impedance_ohm
                np.testing.assert_allclose(measured_ohm, one.beam.impedance_ohm(1, grid_hz), rtol=resolution)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([np.linspace, np.geomspace]),
    st.floats(40, 1e5),
    st.floats(1.5, 100),
    st.integers(2, 4000),
)
def test_an_even_grid_takes_the_fewest_segments(spacing, start_hz, ratio, count):
    grid_hz = spacing(start_hz, start_hz * ratio, count)
    segments = split_grid(grid_hz, 801)
    # A log sweep spans at least 20 Hz. From 50 kHz, a narrower piece of one is linear within a millihertz.
    assert all(np.ptp(grid_hz[segment.points]) >= 20 for segment in segments if segment.is_logarithmic)
    if spacing is np.linspace or start_hz >= 5e4:
        assert len(segments) == -(-(count - 1) // 800)
    assert [segment.points.start for segment in segments[1:]] == [
        segment.points.stop - 1 for segment in segments[:-1]
    ]
    assert (segments[0].points.start, segments[-1].points.stop) == (0, count)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.sampled_from([np.linspace, np.geomspace]),
    st.lists(st.tuples(st.integers(1, 40), st.integers(1, 9), st.integers(3, 30)), min_size=1, max_size=8),
)
def test_windows_of_any_stride_take_a_segment_each_and_leave_out_no_point(spacing, windows):
    steps = np.concatenate([[gap, *[stride] * (count - 1)] for gap, stride, count in windows])
    grid_hz = spacing(50e3, 100e3, 3001)[np.cumsum(steps)]
    segments = split_grid(grid_hz, 801)
    assert len(segments) <= len(windows)
    parts_hz = [grid_hz[segment.points] for segment in segments]
    assert np.array_equal(np.concatenate(parts_hz), grid_hz)
    for segment, part_hz in zip(segments, parts_hz, strict=True):
        swept = np.geomspace if segment.is_logarithmic else np.linspace
        assert swept(part_hz[0], part_hz[-1], part_hz.size) == pytest.approx(part_hz, abs=2e-3)


@pytest.mark.parametrize("model", RESOLUTION)
def test_a_grid_finer_than_the_resolution_is_rounded_by_the_instrument(rig, model):
    rig = rig(model)
    rig.bench.connect(2)
    grid_hz = np.geomspace(7777.7777, 3e6 / 7, 333)
    measured_ohm = rig.analyzer.sweep(grid_hz).impedance_ohm
    np.testing.assert_allclose(
        measured_ohm, rig.beam.impedance_ohm(2, grid_hz), rtol=RESOLUTION[model] + 1e-5
    )


def test_the_grid_of_a_real_4294a_log_sweep_can_be_repeated(rig, real_data):
    # Its last step is shorter than the others.
    trace = real_data / "impedance/fmt-4294a-trace/impedance.txt"
    grid_hz, rig = np.loadtxt(trace, skiprows=21, max_rows=534, usecols=0), rig()
    rig.bench.connect(0)
    measured_ohm = rig.analyzer.sweep(grid_hz).impedance_ohm
    np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(0, grid_hz), rtol=1e-5)


@pytest.mark.parametrize(
    ("driver", "arguments", "limit"),
    [
        (Agilent4294A, ([10, 100],), "from 40 Hz"),
        (HP4192A, ([1e3, 14e6],), "13,000,000 Hz"),
        (HP4192A, ([2e5, 200_000.01],), "at least 0.1 Hz"),
        (HP4192A, ([5, 7.07, 10],), "7.07 Hz.*multiples of 0.1 Hz"),
        (KeysightE4990A, ([2e3, 1e3],), "must rise"),
        (KeysightE4990A, ([1e3, np.nan],), "measures from"),
        (Agilent4294A, ([1e3],), "2 to 200,000"),
        (Agilent4294A, ([1e3, 2e3], 1.1), "to 1 V"),
        (Agilent4294A, ([1e3, 2e3], 1, 6), "precision"),
    ],
)
def test_a_sweep_beyond_a_limit_is_refused_by_name(driver, arguments, limit):
    with pytest.raises(ValueError, match=limit):
        driver.check_sweep(*arguments)


def test_durations_match_the_known_figures():
    assert Agilent4294A.sweep_duration_s(PAPER_GRID_HZ, 2) == pytest.approx(62, abs=1)
    assert HP4192A.sweep_duration_s(PAPER_GRID_HZ, 2) / 60 == pytest.approx(20, abs=1)


def test_a_frequency_that_the_analyzer_clamps_is_not_stored(rig):
    with pytest.raises(InstrumentError, match="measured at 10000000 Hz instead of 20000000 Hz"):
        rig("E4990A").analyzer.sweep([1e6, 20e6])


@pytest.mark.parametrize("quirks", [[], ["plausible_overflow"]])
def test_an_overflow_on_the_4192a_is_an_invalid_point(rig, quirks):
    # The open leads' 150 pF pass 1.3 MΩ at 816 Hz.
    impedance_ohm = rig("4192A", noise=1, quirks=quirks).analyzer.sweep([100, 500, 2e3, 4e3]).impedance_ohm
    assert (
        np.isnan(impedance_ohm.real).tolist()
        == np.isnan(impedance_ohm.imag).tolist()
        == [True, True, False, False]
    )


class Canned:
    """A port that plays back replies."""

    def __init__(self, *replies):
        self.replies = list(replies)

    def write(self, message):
        pass

    def read_line(self, timeout_s):
        return self.replies.pop(0)


@pytest.mark.parametrize(
    "reply",
    [
        b"NZFN+2.817E+03,NTDN-0.03E+00,K+1.0",
        b"NZFN+002.8170E+3,NTDN-0000.030E+00,K+00001.000000",
        b"NZFN+ 2.817E+03,NTDN-  0.03E+00,K 1.000000",
    ],
)
def test_a_4192as_reply_may_have_any_width(reply):
    analyzer = HP4192A("GPIB0::17::INSTR")
    analyzer.link._port = Canned(reply + b"\r\n")
    assert analyzer._read_point(1e3, 2) == pytest.approx(2817 - 1.475j, abs=1e-3)


def test_replies_captured_from_real_4192as():
    analyzer = HP4192A("GPIB0::17::INSTR")
    analyzer.link._port = Canned(
        b"NZFN+02.817E+03,NTDN-000.03E+00,K+01.000000\r\n", b"NCPN+0.7910E-06,NGFN+14.940E+00,K+01000.000\r\n"
    )
    assert analyzer._read_point(1e3, 2) == pytest.approx(2817 - 1.475j, abs=1e-3)
    with pytest.raises(InstrumentError, match="unexpected reply"):
        analyzer._read_point(1e6, 2)


@pytest.mark.parametrize("point", [0, 57, 99, 100])
def test_a_garbled_digit_on_the_4192a_is_measured_again(rig, monkeypatch, point):
    rig = rig("4192A")
    rig.bench.connect(0)
    grid_hz, read_line, garbled = PAPER_GRID_HZ[:101], rig.analyzer.link.read_line, []

    def garble_once(*arguments):
        line = read_line(*arguments)
        if not garbled and line.endswith(f"K{grid_hz[point] / 1000:+010.5f}"):
            garbled.append(line)
            return line.replace("NTDN-08", "NTDN-07")
        return line

    monkeypatch.setattr(rig.analyzer.link, "read_line", garble_once)
    spectrum = rig.analyzer.sweep(grid_hz)
    np.testing.assert_allclose(
        spectrum.impedance_ohm, rig.beam.impedance_ohm(0, grid_hz), rtol=RESOLUTION["4192A"]
    )
    assert "median of three" in spectrum.settings["retries"][0]


@pytest.mark.parametrize(("model", "command"), [("4294A", "COMSTA ON"), ("E4990A", ":SENS1:CORR2:OPEN ON")])
def test_compensation_is_kept_and_its_loss_is_named(rig, model, command):
    rig = rig(model, quirks=["power_cycle_drops_compensation"])
    with rig.analyzer.session():
        rig.analyzer.link.write(command)
    assert rig.analyzer.sweep([1e4, 2e4]).settings["compensation"]["open"]
    rig.bench.inject("power_cycle")
    with pytest.raises(InstrumentError, match="connection"):
        rig.analyzer.sweep([1e4, 2e4])
    with pytest.raises(InstrumentError, match="compensation has changed"):
        rig.analyzer.sweep([1e4, 2e4])


def test_trace_arithmetic_left_on_is_named(rig, monkeypatch):
    rig = rig()
    rig.bench.connect(0)
    monkeypatch.setattr("loadstep.sim.bench.agilent4294a._MEASUREMENTS", {"COMP": ("X", "ADM")})
    with pytest.raises(InstrumentError, match="trace arithmetic"):
        rig.analyzer.sweep([1e4, 2e4])


@pytest.mark.parametrize("model", ["4294A", "E4990A"])
def test_a_log_sweeps_least_span_is_never_in_the_way(rig, model):
    rig = rig(model)
    rig.bench.connect(0)
    for grid_hz in (np.geomspace(1e3, 1e5, 9), [1e4, 1e4 + 1], np.geomspace(100, 115, 9)):
        measured_ohm = rig.analyzer.sweep(grid_hz).impedance_ohm
        np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(0, grid_hz), rtol=1e-4)


def test_an_e4990a_without_the_speed_option_has_time_to_sweep(rig):
    # It takes 0.8 s, where one with the option takes 0.1 s.
    rig = rig("E4990A", Timing(reply_s=0.5), realtime=True, quirks=["no_speed_option"])
    rig.bench.connect(0)
    grid_hz = np.linspace(5e4, 6e4, 26)
    measured_ohm = rig.analyzer.sweep(grid_hz, precision=1).impedance_ohm
    np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(0, grid_hz))


def leave_on(analyzer, commands):
    with analyzer.session():
        assert analyzer.link.query(f"{commands};:SYST:ERR?").startswith("+0,")


@pytest.mark.parametrize(
    ("commands", "query", "reply"),
    [
        (":TRIG:POIN ON", ":TRIG:POIN?", "0"),
        (":SOUR1:ALC ON", ":SOUR1:ALC?", "0"),
        (":SENS1:SWE:DIR DOWN", ":SENS1:SWE:DIR?", "UP"),
        (":CALC1:PAR:COUN 1", ":CALC1:PAR:COUN?", "+2"),
        (":CALC1:PAR1:SEL;:CALC1:MATH:FUNC DIV", ":CALC1:PAR1:SEL;:CALC1:MATH:FUNC?", "NORM"),
        (":CALC1:PAR2:SEL;:CALC1:MATH:FUNC MULT", ":CALC1:PAR2:SEL;:CALC1:MATH:FUNC?", "NORM"),
    ],
)
def test_what_the_last_user_left_on_an_e4990a_is_undone(rig, commands, query, reply):
    rig = rig("E4990A")
    rig.bench.connect(0)
    leave_on(rig.analyzer, commands)
    measured_ohm = rig.analyzer.sweep(PAPER_GRID_HZ[:9]).impedance_ohm
    np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(0, PAPER_GRID_HZ[:9]))
    assert rig.analyzer.link.query(query) == reply


@pytest.mark.parametrize(
    ("commands", "recorded"),
    [
        (":SENS1:CORR1:STAT ON", {"user_calibration": True, "port_extension_s": 0}),
        (
            ":SENS1:CORR2:EDEL:TIME 2.5E-9;:SENS1:CORR2:EDEL:STAT ON",
            {"user_calibration": False, "port_extension_s": 2.5e-9},
        ),
    ],
)
def test_an_e4990as_calibration_is_recorded_and_may_not_change(rig, commands, recorded):
    analyzer = rig("E4990A").analyzer
    analyzer.spot(1e4)
    leave_on(analyzer, commands)
    assert recorded.items() <= analyzer.compensation().items()
    with pytest.raises(InstrumentError, match="compensation has changed"):
        analyzer.spot(1e4)


def test_the_4192a_gets_four_decimals_at_most(rig, tmp_path):
    rig = rig("4192A", transcript=tmp_path / "wire.log")
    rig.analyzer.sweep(np.geomspace(55.5555, 12_345_678.9, 60))
    decimals = re.findall(r"FR\d+\.(\d+)EN", (tmp_path / "wire.log").read_text())
    assert max(map(len, decimals)) == 4


class Coarse(Analyzer):
    """Steps of 10 Hz, and of 100 Hz from 100 kHz. It reads its own frequency in ohms."""

    model, frequency_range_hz, level_range_v = "Coarse", (20e3, 300e3), (0.1, 1.0)
    sweep_duration_s = identify = None
    session, read_compensation = staticmethod(nullcontext), staticmethod(dict)

    @classmethod
    def resolution_hz(cls, frequency_hz):
        return np.where(frequency_hz < 1e5, 10.0, 100.0)

    def measure(self, frequency_hz, level_v, precision):
        yield Spectrum(frequency_hz, frequency_hz + 0j)


@pytest.mark.parametrize(
    ("wanted_hz", "nearest_hz"),
    [(1e4, 20e3), (54_321, 54_320), (99_990, 99_990), (1e5, 1e5), (299_930, 299_900), (1e6, 300e3)],
)
def test_a_spot_reading_suits_any_range_and_resolution(wanted_hz, nearest_hz):
    assert Coarse.nearest_frequency_hz(wanted_hz) == nearest_hz
    assert Coarse("unused").spot(nearest_hz) == nearest_hz


def test_a_spot_reading_out_of_range_is_refused():
    with pytest.raises(ValueError, match="measures from 20,000 Hz"):
        Coarse("unused").spot(1e4)


@pytest.mark.parametrize(("model", "top_hz"), [("4294A", 110e6), ("4192A", 13e6)])
def test_a_spot_reading_at_the_ends_of_the_range(rig, model, top_hz):
    rig = rig(model)
    rig.bench.connect(0)
    for frequency_hz in (rig.analyzer.frequency_range_hz[0], 999_999.9, top_hz):
        truth_ohm = rig.beam.impedance_ohm(0, frequency_hz)[0]
        assert rig.analyzer.spot(frequency_hz) == pytest.approx(truth_ohm, rel=1e-3)
