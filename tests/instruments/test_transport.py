import os
import re
import select
import socket
import struct
import threading
from contextlib import suppress

import numpy as np
import pytest
import pyvisa

from loadstep.instruments import (
    INSTANT,
    Agilent4294A,
    InstrumentError,
    KeysightE4990A,
    Switch34970A,
    Timing,
    analyzer_class,
)

GRID_HZ = np.linspace(10e3, 20e3, 801)


def connect(address):
    port = int(re.search(r"127\.0\.0\.1:+(\d+)", address)[1])
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def in_background(stack, job):
    def run():
        with suppress(OSError):
            job()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    stack.callback(thread.join)


@pytest.fixture
def serial_port(stack):
    """A real serial device, a pseudo-terminal, whose other end is a simulator's socket."""
    tty = pytest.importorskip("tty")

    def build(address):
        controller, terminal = os.openpty()
        tty.setraw(terminal)
        stack.callback(os.close, controller)
        stack.callback(os.close, terminal)
        simulator = stack.enter_context(connect(address))

        def relay():
            while True:
                if controller in select.select([controller, simulator], [], [])[0]:
                    simulator.sendall(os.read(controller, 4096))
                elif received := simulator.recv(512):
                    os.write(controller, received)
                else:
                    return

        in_background(stack, relay)
        stack.callback(simulator.shutdown, socket.SHUT_RDWR)
        return os.ttyname(terminal)

    return build


@pytest.fixture
def vxi11_gateway(stack):
    """The least of VXI-11 that puts a simulated instrument behind an INSTR resource, with END and clear."""

    def build(device):
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        def answer(procedure, arguments):
            if procedure == 10:  # create_link
                return struct.pack(">4I", 0, 1, 0, 4096)
            if procedure == 11:  # device_write
                (size,) = struct.unpack_from(">I", arguments, 16)
                device.receive(arguments[20 : 20 + size])
                return struct.pack(">2I", 0, size)
            if procedure == 12:  # device_read
                _, size, _, _, flags, _ = struct.unpack(">6I", arguments)
                line = device.output.find(b"\n", 0, size) + 1 if flags & 0x80 else 0
                data = device.take_output(line or size)
                reason = (len(data) == size) | 2 * bool(line) | 4 * (not device.output)
                return struct.pack(">3I", 0 if data else 15, reason, len(data)) + data + bytes(-len(data) % 4)
            if procedure == 15:
                device.clear()
            return bytes(4)

        def serve():
            with listener.accept()[0] as client, client.makefile("rb") as calls:
                while header := calls.read(4):
                    call = calls.read(int.from_bytes(header) & 0x7FFFFFFF)
                    reply = call[:4] + struct.pack(">5I", 1, 0, 0, 0, 0) + answer(call[23], call[40:])
                    client.sendall((1 << 31 | len(reply)).to_bytes(4) + reply)

        in_background(stack, serve)
        return f"TCPIP0::127.0.0.1,{listener.getsockname()[1]}::gpib0,17::INSTR"

    return build


@pytest.mark.parametrize("model", ["4294A", "E4990A", "4192A"])
def test_an_instr_resource_is_cleared_and_read(rig, vxi11_gateway, model):
    rig = rig(model)
    rig.bench.connect(1)
    device = rig.bench._devices["analyzer"]
    device.output += b"#6012816 left by a program that died"
    with analyzer_class(model)(vxi11_gateway(device), timing=INSTANT) as analyzer:
        np.testing.assert_allclose(
            analyzer.sweep(GRID_HZ).impedance_ohm, rig.beam.impedance_ohm(1, GRID_HZ), rtol=4e-4
        )
        rig.bench.inject("no_reply")
        with pytest.raises(InstrumentError, match="no complete reply"):
            analyzer.link.query("EX" if model == "4192A" else "*IDN?")


@pytest.mark.parametrize("count", [512, 1024, 1536])
def test_a_reply_may_end_on_a_chunk_boundary(rig, vxi11_gateway, count):
    rig, grid_hz = rig("E4990A"), np.linspace(1e4, 1e5, count)
    rig.bench.connect(1)
    with KeysightE4990A(vxi11_gateway(rig.bench._devices["analyzer"]), timing=INSTANT) as analyzer:
        measured_ohm = analyzer.sweep(grid_hz).impedance_ohm
        reply_bytes = len(analyzer.link.query(":CALC1:DATA:FDAT?")) + 1
    assert reply_bytes % pyvisa.resources.MessageBasedResource.chunk_size == 0
    np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(1, grid_hz), rtol=1e-5)


def test_connecting_to_the_switch_does_not_stop_its_scan(rig, vxi11_gateway):
    mainframe = rig(channels={101: 0, 201: 1}).bench._devices["switch"]
    mainframe.execute("ROUT:SCAN (@205);:INIT")
    with Switch34970A(vxi11_gateway(mainframe), channels=[101], timing=INSTANT):
        assert mainframe.is_scanning


@pytest.mark.parametrize("model", ["4294A", "4192A"])
def test_a_usb_prologix_serves_analyzer_and_switch(rig, serial_port, model):
    rig = rig(model, prologix=True)
    options = {"prologix": serial_port(rig.bench.prologix), "timing": INSTANT}
    with (
        analyzer_class(model)("GPIB0::17::INSTR", **options) as analyzer,
        Switch34970A("gpib::9", channels=[103], **options) as switch,
    ):
        switch.select(103)
        np.testing.assert_allclose(
            analyzer.sweep(GRID_HZ).impedance_ohm, rig.beam.impedance_ohm(2, GRID_HZ), rtol=4e-4
        )


@pytest.mark.parametrize(
    ("options", "baud_rate", "flow_flags"),
    [
        ({}, 9600, (True, False)),
        ({"baud_rate": 57_600, "flow_control": "rts-cts"}, 57_600, (False, True)),
        ({"flow_control": "none"}, 9600, (False, False)),
    ],
)
def test_a_switch_on_rs232(rig, serial_port, options, baud_rate, flow_flags):
    bench = rig(quirks=["crlf_replies"]).bench
    device, termios = serial_port(bench.switch_resource), pytest.importorskip("termios")
    with Switch34970A(f"ASRL{device}::INSTR", channels=[107], timing=INSTANT, **options) as switch:
        switch.select(107)
        assert bench.closed_channels == {107}
        terminal = os.open(device, os.O_RDONLY | os.O_NOCTTY)
        input_flags, _, control_flags, _, speed, *_ = termios.tcgetattr(terminal)
        os.close(terminal)
    assert speed == getattr(termios, f"B{baud_rate}")
    assert (bool(input_flags & termios.IXON), bool(control_flags & termios.CRTSCTS)) == flow_flags


def test_silence_on_rs232_names_the_settings_in_use(rig, serial_port):
    bench = rig().bench
    bench.inject("no_reply", target="switch")
    switch = Switch34970A(f"ASRL{serial_port(bench.switch_resource)}::INSTR", [107], timing=Timing(0.05, 0))
    with pytest.raises(InstrumentError, match="9600 baud, 8 bits, no parity and flow control xon-xoff"):
        switch.open_all()


@pytest.mark.parametrize("quirks", [[], ["patient_adapter"]])
def test_a_sweep_may_outlast_the_adapters_read_timeout(rig, quirks):
    # The adapter waits 0.5 s, and the sweep takes 0.8 s.
    rig = rig(timing=Timing(reply_s=1), prologix=True, realtime=True, quirks=quirks)
    rig.bench.connect(0)
    measured_ohm = rig.analyzer.sweep(GRID_HZ[:5], precision=5).impedance_ohm
    np.testing.assert_allclose(measured_ohm, rig.beam.impedance_ohm(0, GRID_HZ[:5]))


@pytest.mark.parametrize("prologix", [False, True])
def test_a_closed_connection_is_not_mistaken_for_silence(rig, prologix):
    rig = rig(timing=Timing(reply_s=600), prologix=prologix)
    rig.bench.inject("dropped_connection", after_messages=3)
    with pytest.raises(InstrumentError, match="the connection failed"):
        rig.analyzer.compensation()


@pytest.mark.parametrize("prologix", [False, True])
def test_an_instrument_that_is_off_is_named(rig, prologix):
    rig = rig(prologix=prologix)
    rig.bench.close()
    with pytest.raises(InstrumentError, match=r"4294A at .*switched on"):
        rig.analyzer.compensation()


def test_the_wrong_instrument_is_named(rig):
    with pytest.raises(InstrumentError, match="the instrument there is 'HEWLETT-PACKARD,34970A"):
        Agilent4294A(rig().bench.switch_resource).compensation()


@pytest.mark.parametrize(
    ("resource", "prologix", "advice"),
    [
        ("17", None, "Write it like GPIB0::17::INSTR"),
        ("GPIB0::31::INSTR", "127.0.0.1", "like GPIB0::17::INSTR"),
        ("GPIB0::17::INSTR", "not an address", "like 192.168.1.50, COM3"),
    ],
)
def test_a_mistyped_address_gets_an_example(resource, prologix, advice):
    with pytest.raises(InstrumentError, match=advice):
        Agilent4294A(resource, prologix=prologix).compensation()


@pytest.mark.parametrize("missing", ["ResourceManager", "ResourceManager.open_resource"])
def test_a_missing_library_says_what_to_install(monkeypatch, missing):
    def refuse(*_, **__):
        raise ValueError("Please install linux-gpib")

    monkeypatch.setattr(f"pyvisa.{missing}", refuse)
    with pytest.raises(InstrumentError, match="Install NI-VISA"):
        Agilent4294A("GPIB0::17::INSTR").compensation()


def test_the_transcript_holds_both_instruments_and_the_failure(rig, tmp_path):
    rig = rig(transcript=tmp_path / "wire.log")
    rig.switch.select(101)
    rig.analyzer.spot(1e4)
    rig.bench.inject("dropped_connection")
    with pytest.raises(InstrumentError):
        rig.analyzer.spot(1e4)
    text = (tmp_path / "wire.log").read_text("ascii")
    assert "34970A > 'ROUT:CLOS (@101);:ROUT:DONE?'" in text
    assert "4294A > 'SWPT LIN;STAR 40;STOP 10001.000;STAR 10000.000;POIN 2;SWPT LIN;SING;*OPC?'" in text
    assert "4294A ! 'the connection failed" in text.splitlines()[-1]


def test_a_transcript_that_cannot_be_written_is_refused_at_once(tmp_path):
    with pytest.raises(InstrumentError, match="Cannot write the transcript"):
        Agilent4294A("GPIB0::17::INSTR", transcript=tmp_path / "no folder" / "wire.log")
