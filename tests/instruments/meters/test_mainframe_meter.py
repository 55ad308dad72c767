import math
import threading
from dataclasses import replace
from types import SimpleNamespace

import pytest

from loadstep.instruments import (
    INSTANT,
    InstrumentError,
    Meter34970A,
    MeterChannel,
    Switch34970A,
    Timing,
    analyzer_class,
)
from loadstep.sim import FrpBeam, SimulatedBench
from loadstep.sim.transducers import LoadCell, StrainGauge, Thermocouple, VoltageOutput

# Not in the order of their channels, in which the values come.
CHANNELS = [
    MeterChannel("air", "207", "thermocouple", thermocouple="T"),
    MeterChannel("load", "205", "bridge", scale=50, excitation_channel="206"),
    MeterChannel("strain", "202", "strain", 1e6, gauge_factor=2.1, gauge_ohm=120, bridge="quarter"),
    MeterChannel("deflection", "201", "voltage", scale=2.5, intercept=-1),
]
TRUTH = {"air": 21.5, "load": 40.0, "strain": 1800.0, "deflection": 4.0}


@pytest.fixture
def lab(stack):
    def build(channels=CHANNELS, timing=INSTANT, **options):
        wired = {
            201: VoltageOutput(lambda: 2.0),
            202: StrainGauge(lambda: 1800e-6),
            205: LoadCell(lambda: 0.8),
            206: VoltageOutput(lambda: LoadCell.supply_v),
            207: Thermocouple(lambda: 21.5, "T"),
        }
        bench = stack.enter_context(SimulatedBench(FrpBeam(noise=0), transducers=wired, **options))
        link = {"prologix": bench.prologix, "timing": timing}
        switch = Switch34970A(bench.switch_resource, [101, 102], **link)
        meter = Meter34970A(bench.switch_resource, channels, switch.channels, **link)
        meter.link = switch.link
        stack.callback(switch.link.close)
        return SimpleNamespace(bench=bench, wired=wired, switch=switch, meter=meter, link=link)

    return build


@pytest.mark.parametrize(
    "quirks", [(), ("newer_names", "crlf_replies", "unsigned_integers", "one_connection")]
)
@pytest.mark.parametrize("prologix", [False, True])
def test_it_reads_the_truth_and_leaves_the_patch_connected(lab, prologix, quirks):
    lab = lab(prologix=prologix, quirks=quirks)
    with lab.switch, lab.meter:
        lab.switch.select(102)
        scan = lab.meter.read()
        lab.switch.confirm(102)
        assert lab.meter.is_simulated and lab.meter.shares_switch
    assert (scan.values, scan.faults) == (pytest.approx(TRUTH, rel=1e-5), {})
    assert lab.bench.mainframe.scan_list == []


@pytest.mark.parametrize(
    ("channel", "change", "name", "fault"),
    [
        (207, {"is_broken": True}, "air", "broken wire"),
        (202, {"is_broken": True}, "strain", "broken wire"),
        (202, {"nominal_ohm": 350}, "strain", "not a gauge of 120 ohm"),
        (206, {"is_broken": True}, "load", "no excitation"),
        (205, {"output_mv_per_v": lambda: 15}, "load", "overload"),
        (201, {"volts": lambda: -12.5}, "deflection", "overload"),
    ],
)
def test_a_faulty_channel_gives_no_number_and_spares_the_others(lab, channel, change, name, fault):
    lab = lab()
    lab.wired[channel] = replace(lab.wired[channel], **change)
    scan = lab.meter.read()
    assert scan.faults == {name: fault}
    assert scan.values == pytest.approx(TRUTH | {name: math.nan}, rel=1e-5, nan_ok=True)


def test_the_simulator_has_the_traps_of_the_real_meter(lab):
    lab = lab()
    link = lab.switch.link
    lab.wired[207].is_broken = True
    with lab.switch:
        link.write("TEMP:TRAN:TC:CHEC ON,(@207);:CONF:VOLT:DC 10,(@201);:CONF:TEMP TC,T,(@207)")
        # One value, as the second CONF replaced the list; and a number, as it turned the check off.
        assert 292 <= float(link.query("READ?")) <= 789
        assert float(link.query("ROUT:SCAN (@207,201);:READ?").split(",")[0]) == 2
        lab.switch.select(101)
        link.query("CONF:VOLT:DC 10,(@110);:READ?")
        assert lab.bench.closed_channels == set()


@pytest.mark.parametrize(
    "fault", ["garbled_block", "cut_block", "late_reply", "dropped_connection", "power_cycle", "front_panel"]
)
def test_a_fault_never_gives_a_wrong_number_nor_lasts(lab, fault):
    lab = lab(timing=Timing(reply_s=0.1, pace=0))
    lab.meter.read()
    # A key press during the scan itself shows only at the next reading.
    for after_messages in range(2 if fault == "front_panel" else 7):
        lab.bench.inject(fault, target="switch", after_messages=after_messages)
        scans = []
        while len(scans) < 2:
            try:
                scans.append(lab.meter.read())
            except InstrumentError:
                lab.switch.link.timing = INSTANT
        lab.switch.link.timing = Timing(reply_s=0.1, pace=0)
        assert [scan.values for scan in scans] == [pytest.approx(TRUTH, rel=1e-5)] * 2
        assert len(lab.bench.struck) == after_messages + 1


def test_it_takes_over_from_a_scan_that_is_running(lab):
    lab = lab()
    with lab.switch:
        lab.switch.link.query("ROUT:SCAN (@210);:INIT;:ROUT:DONE?")
        assert lab.bench.mainframe.is_scanning
        assert lab.meter.read().values == pytest.approx(TRUTH, rel=1e-5)


def test_a_scan_that_moves_the_patches_relays_is_reported(lab):
    lab = lab(quirks=["scan_opens_other_cards"])
    lab.switch.select(101)
    with pytest.raises(InstrumentError, match="moved the patches' relays"):
        lab.meter.read()


@pytest.mark.parametrize("prologix", [False, True])
def test_another_thread_can_read_while_patches_are_switched_and_swept(lab, prologix):
    lab, scans = lab(prologix=prologix), []
    reader = threading.Thread(target=lambda: scans.extend(lab.meter.read() for _ in range(10)))
    with lab.switch, analyzer_class("4294A")(lab.bench.analyzer_resource, **lab.link) as analyzer:
        reader.start()
        while reader.is_alive():
            lab.switch.select(101)
            assert analyzer.spot(10_000).imag < 0
            lab.switch.confirm(101)
    assert [scan.values for scan in scans] == [pytest.approx(TRUTH, rel=1e-5)] * 10


GAUGE = CHANNELS[2]


@pytest.mark.parametrize(
    ("channels", "options", "message"),
    [
        (CHANNELS, {"quirks": ["no_internal_meter"]}, "no internal meter"),
        ([replace(GAUGE, channel="302")], {}, "slot 3 is empty"),
        ([replace(GAUGE, channel="212")], {}, "needs channel 222"),
        ([GAUGE, MeterChannel("v", "212", "voltage")], {}, "needs channel 212"),
        ([GAUGE, MeterChannel("v", "210", "voltage")], {"card": "34902A"}, "needs channel 210"),
        ([MeterChannel("v", "217", "voltage")], {"card": "34902A"}, "no channel 217"),
    ],
)
def test_wiring_that_the_mainframe_cannot_serve_is_named(lab, channels, options, message):
    with pytest.raises(InstrumentError, match=message):
        lab(channels, **options).meter.read()


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        (replace(GAUGE, channel="105"), "card that holds patches"),
        (replace(GAUGE, channel="201);*RST"), "such as 201"),
        (replace(GAUGE, bridge="half"), "single gauge"),
        (MeterChannel("load", "205", "bridge"), "supplies no excitation"),
        (MeterChannel("load", "205", "bridge", excitation_channel="205"), "both a reading's"),
    ],
)
def test_channels_are_checked_without_the_instrument(channel, message):
    with pytest.raises(ValueError, match=message):
        Meter34970A("GPIB0::9::INSTR", [channel], switch_channels=[101])
