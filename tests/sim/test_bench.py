"""The simulated instruments, spoken to without Loadstep's drivers."""

import re
import socket
from contextlib import ExitStack

import numpy as np
import pytest
import pyvisa
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.sim import FrpBeam, SimulatedBench

BEAM = FrpBeam(noise=0, temperature_swing_k=0)


@pytest.fixture
def wire():
    with ExitStack() as stack:

        def build(model="4294A", beam=BEAM, **options):
            bench = stack.enter_context(SimulatedBench(beam, model, **options))
            open_resource = pyvisa.ResourceManager().open_resource
            return bench, *(
                stack.enter_context(
                    open_resource(name, read_termination="\n", write_termination="\n", timeout=10_000)
                )
                for name in (bench.analyzer_resource, bench.switch_resource)
            )

        yield build


def first_point_ohm(analyzer):
    return complex(*analyzer.query_ascii_values("STAR 10000;POIN 2;SING;*WAI;OUTPDATA?")[:2])


def test_the_4294a_clamps_without_a_word_and_queues_real_errors(wire):
    _, analyzer, _ = wire()
    assert analyzer.query("poin 7201;POIN?") == "+801"
    assert analyzer.query("OUTPERRO?") == '+0,"No error"'
    assert analyzer.query("SYST:ERR?;OUTPERRO?") == '-113,"Undefined header"'


@pytest.mark.parametrize(
    ("form", "kind", "big"), [("FORM2", "f", True), ("FORM3", "d", True), ("FORM5", "f", False)]
)
def test_the_4294as_binary_formats(wire, form, kind, big):
    bench, analyzer, _ = wire()
    bench.connect(0)
    query = f"STOP 20000;STAR 10000;MEAS IRIM;{form};SING;*WAI;OUTPDTRC?"
    trace = analyzer.query_binary_values(query, datatype=kind, is_big_endian=big)
    np.testing.assert_allclose(trace[::2], BEAM.impedance_ohm(0, np.linspace(1e4, 2e4, 201)).real, rtol=1e-6)
    assert not any(trace[1::2])


def test_reading_without_waiting_gives_the_old_trace(wire):
    bench, analyzer, _ = wire(realtime=True)
    bench.connect(0)
    old_ohm = first_point_ohm(analyzer)
    bench.connect(1)
    assert complex(*analyzer.query_ascii_values("POIN 801;BWFACT 5;SING;OUTPDATA?")[:2]) == old_ohm


def test_the_e4990a_takes_long_forms_and_ignores_a_trigger_unless_armed(wire):
    _, analyzer, _ = wire("E4990A")
    assert analyzer.query(":SENSe1:SWEep:POINts 9999;:SENS:SWE:POIN?") == "+1601"
    assert analyzer.query("*RST;:TRIG:SOUR BUS;:TRIG:SING;:SYST:ERR?").startswith("-211")


def test_the_4192a_quantises_and_changes_quantity_in_auto_mode(wire):
    bench, analyzer, _ = wire("4192A")
    bench.connect(2)
    assert analyzer.query("A2T3FR100ENEX").startswith("NRFN")
    assert analyzer.query("FR10ENEX").startswith("NGFN")
    reply = analyzer.query("C2F1FR10.0125ENEX")
    assert re.fullmatch(r"NRFN\+00\.0\d\dE\+03,NXFN-0\d\.\d{3}E\+03,K\+010\.01250\r", reply)


def test_lasting_faults_change_what_is_measured_but_not_what_the_switch_says(wire):
    bench, analyzer, switch = wire(short_channel=111)
    z = [BEAM.impedance_ohm(patch, 1e4)[0] for patch in range(3)]
    switch.query("ROUT:CLOS (@101);*OPC?")
    for fault, patch, expected_ohm in [
        ("stuck_relay", 2, 1 / (1 / z[0] + 1 / z[2])),
        ("swapped_leads", 0, z[1]),
        ("open_patch", 0, 5e14),
        ("shorted_patch", 0, 0),
    ]:
        bench.inject(fault, patch=patch, other_patch=1)
        assert first_point_ohm(analyzer) == pytest.approx(expected_ohm, abs=1e-6, rel=1e-9)
        assert switch.query("ROUT:CLOS? (@101:103)") == "1,0,0"
        bench.repair()
        assert first_point_ohm(analyzer) == pytest.approx(z[0])
    assert switch.query("ROUT:CLOS (@111);:ROUT:CLOS? (@101,111)") == "1,1"
    assert abs(first_point_ohm(analyzer)) < 1e-6


def test_faults_by_chance_strike_at_that_rate():
    with SimulatedBench(BEAM, faults={"open_patch": 0.2}) as bench:
        for _ in range(1000):
            bench.connect(0)
        assert len(bench.struck) == pytest.approx(200, abs=40)


def test_a_resumed_bench_goes_on_as_the_first_would_have(wire):
    def last_reading_ohm(steps, **options):
        bench, analyzer, _ = wire(beam=FrpBeam(), **options)
        for step in steps:
            bench.stage(20 * step, 0, step, 0)
            bench.connect(3)
            reading_ohm = first_point_ohm(analyzer)
        return reading_ohm

    assert last_reading_ohm([0, 1, 2]) == last_reading_ohm([2])
    assert last_reading_ohm([2]) not in (last_reading_ohm([2, 2]), last_reading_ohm([2], noise_stream=1))


def test_the_adapter_abandons_a_slow_reply():
    with SimulatedBench(BEAM, prologix=True, realtime=True) as bench:
        host, port = bench.prologix.split(":")
        with socket.create_connection((host, int(port))) as adapter, adapter.makefile("rb") as replies:
            adapter.sendall(b"++addr 17\n++read_tmo_ms 50\nBWFACT 5;SING;*OPC?\n++read eoi\n++ver\n")
            assert replies.readline().startswith(b"Prologix")


@pytest.mark.parametrize("prologix", [False, True])
def test_the_bench_closes_while_a_client_is_connected(prologix):
    with SimulatedBench(BEAM, prologix=prologix) as bench:
        port = int(re.search(r"127\.0\.0\.1:+(\d+)", bench.prologix or bench.analyzer_resource)[1])
        client = socket.create_connection(("127.0.0.1", port))
        client.sendall(b"++ver\n" if prologix else b"*IDN?\n")
        assert client.recv(100).endswith(b"\n")
    with client:
        assert client.recv(100) == b""


WORDS = (
    "STAR |STOP |POIN |SING|*RST|*OPC?|OUTPDTRC?|MEAS CPD|ROUT:CLOS |ROUT:CLOS? |(@101:305)|:TRIG:SING|"
    ':CALC1:DATA:FDAT?|FR|OL|EN|EX|EX|A2|A4|B2|C3|R1|H1|F1|0|13000|.005|-1|1E99|;|;|;|?|"|\xff'
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["4294A", "4192A", "E4990A"]), st.lists(st.sampled_from(WORDS.split("|")), max_size=12)
)
def test_nonsense_gets_a_whole_reply_or_none(model, words):
    for device in SimulatedBench(BEAM, model)._devices.values():
        assert device.execute("".join(words))[-1:] in (b"", b"\n")


@pytest.mark.parametrize("options", [{"analyzer": "4291B"}, {"faults": {"fire": 1}}, {"quirks": ["shy"]}])
def test_an_unknown_name_lists_the_known_ones(options):
    with pytest.raises(ValueError, match="choose from"):
        SimulatedBench(BEAM, **options)
