"""Each driver's exact traffic, so that any change to it shows as a change to a file in transcripts/.

The replies were recorded from the simulators, not from hardware. After a deliberate change, record them again
with LOADSTEP_RECORD=1 and read the difference.
"""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from loadstep.instruments import (
    InstrumentError,
    Meter34970A,
    MeterChannel,
    NiMeter,
    Switch34970A,
    Timing,
    analyzer_class,
)
from loadstep.instruments.daq import Accelerometer, NiDaq
from loadstep.sim import FrpBeam, SimulatedBench
from loadstep.sim.transducers import LoadCell, StrainGauge, Thermocouple, VoltageOutput
from loadstep.sim.vibration import SimulatedDaq, structure
from loadstep.sim.vibration.interpreter import TaskState
from loadstep.sim.vibration.slow_modules import ChassisInterpreter
from tests.instruments.wire import HOST, Player, Recorder

FOLDER = Path(__file__).parent / "transcripts"
IS_RECORDING = bool(os.environ.get("LOADSTEP_RECORD"))
TIMING = Timing(pace=0)


def result(name, value):
    if isinstance(value, np.ndarray | complex):
        return f"= {name} {' '.join(f'{number:.9g}' for number in np.atleast_1d(value))}"
    return f"= {name} {json.dumps(value)}"


def use_analyzer(model):
    def use(port):
        with analyzer_class(model)(f"TCPIP0::{HOST}::{port}::SOCKET", timing=TIMING) as analyzer:
            linear = analyzer.sweep([10_000, 10_012.5, 10_025], level_v=0.25, precision=3)
            logarithmic = analyzer.sweep(np.geomspace(1e3, 2e5, 4), precision=1)
            return [
                result("identity", analyzer.identity),
                result("linear", linear.impedance_ohm),
                result("settings", linear.settings),
                result("logarithmic", logarithmic.impedance_ohm),
                result("spot", analyzer.spot(10_000)),
            ]

    return use


def use_switch(port):
    with Switch34970A(f"TCPIP0::{HOST}::{port}::SOCKET", channels=[101, 205], timing=TIMING) as switch:
        switch.select(205)
        switch.confirm(205)
        return [result("identity", switch.identity)]


TRANSDUCERS = [
    VoltageOutput(lambda: 2.0),
    LoadCell(lambda: 0.8),
    StrainGauge(lambda: 0.0018),
    Thermocouple(lambda: 21.5),
]


def meter_channels(voltage, bridge, strain, thermocouple, **supply):
    return [
        MeterChannel("deflection", voltage, "voltage", scale=2.5),
        MeterChannel("load", bridge, "bridge", scale=50, **supply),
        MeterChannel("strain", strain, "strain", 1e6, gauge_factor=2.1, gauge_ohm=120, bridge="quarter"),
        MeterChannel("air", thermocouple, "thermocouple"),
    ]


def scan_result(scan):
    return result("values", np.array(list(scan.values.values())))


def use_meter(port):
    channels = meter_channels("301", "302", "303", "304", excitation_channel="305")
    with Meter34970A(f"TCPIP0::{HOST}::{port}::SOCKET", channels, [101, 205], timing=TIMING) as meter:
        return [scan_result(meter.read())]


def use_adapter(model):
    def use(port):
        options = {"prologix": f"{HOST}:{port}", "timing": TIMING}
        with (
            analyzer_class(model)("GPIB0::17::INSTR", **options) as analyzer,
            Switch34970A("GPIB0::9::INSTR", channels=[101], **options) as switch,
        ):
            switch.select(101)
            return [result("spot", analyzer.spot(10_000))]

    return use


# For each transcript: what the driver is asked to do, the simulated analyzer, and the address to record at.
SESSIONS = {
    "4294A": (use_analyzer("4294A"), "4294A", "analyzer_resource"),
    "E4990A": (use_analyzer("E4990A"), "E4990A", "analyzer_resource"),
    "4192A": (use_analyzer("4192A"), "4192A", "analyzer_resource"),
    "34970A": (use_switch, "4294A", "switch_resource"),
    "34970A-meter": (use_meter, "4294A", "switch_resource"),
    "prologix-4294A": (use_adapter("4294A"), "4294A", "prologix"),
    "prologix-4192A": (use_adapter("4192A"), "4192A", "prologix"),
}


def save(name, lines):
    (FOLDER / f"{name}.txt").write_text("\n".join(lines) + "\n", "ascii")


def load(name):
    return (FOLDER / f"{name}.txt").read_text("ascii").splitlines()


def record(use, model, address):
    beam = FrpBeam(noise=0, temperature_swing_k=0)
    wired = dict(enumerate([*TRANSDUCERS, VoltageOutput(lambda: LoadCell.supply_v)], 301))
    with SimulatedBench(
        beam, model, {101: 0, 205: 1}, prologix=address == "prologix", transducers=wired
    ) as bench:
        bench.connect(0)
        with Recorder(int(re.search(rf"{HOST}:+(\d+)", getattr(bench, address))[1])) as recorder:
            results = use(recorder.port)
    return recorder.lines + results


def play(use, transcript):
    with Player(transcript) as player:
        try:
            results = use(player.port)
        except InstrumentError as error:
            results = [f"! {error}"]
    return player.lines + results


@pytest.mark.parametrize("name", SESSIONS)
def test_a_driver_says_exactly_what_its_transcript_holds(name):
    if IS_RECORDING:
        save(name, record(*SESSIONS[name]))
    assert play(SESSIONS[name][0], load(name)) == load(name)


def test_a_line_that_differs_or_is_left_over_fails():
    transcript = load("34970A")
    for other in (
        [line.replace("@205", "@204") for line in transcript],
        [*transcript[:-1], r"> *RST\n", transcript[-1]],
    ):
        assert play(use_switch, other) != other


def describe(argument):
    if isinstance(argument, np.ndarray):
        return f"array{list(argument.shape)}"
    if isinstance(argument, float):
        return f"{argument:.12g}"
    return "task" if isinstance(argument, TaskState) else repr(argument)


@pytest.fixture
def daqmx_calls(monkeypatch):
    """Every call that the `nidaqmx` package makes to NI's library."""
    calls, depth = [], []

    def noting(name, method):
        def call(interpreter, *arguments):
            if not depth:
                calls.append(f"> {name}({', '.join(map(describe, arguments))})")
            depth.append(name)
            try:
                return method(interpreter, *arguments)
            finally:
                depth.pop()

        return call

    for name in dir(ChassisInterpreter):
        if not name.startswith("_"):
            monkeypatch.setattr(ChassisInterpreter, name, noting(name, getattr(ChassisInterpreter, name)))
    return calls


@pytest.mark.parametrize("module", ["9215", "9234"])
def test_ni_daqmx_gets_exactly_the_calls_of_its_transcript(module, daqmx_calls):
    sensors = [Accelerometer("left", "cDAQ1Mod1/ai2", 100), Accelerometer("right", "cDAQ1Mod2/ai0", 50, 10)]
    wiring = {sensor.channel: sensor.volts_per_g for sensor in sensors}
    with (
        SimulatedDaq(structure("frp-beam", positions_m=[0.4, 0.7]), module, wiring),
        NiDaq(module, sensors, 512) as daq,
    ):
        sample_count = sum(block.samples_g.shape[1] for block in daq.record(duration_s=2))
    lines = [*daqmx_calls, result("samples", sample_count), result("settings", daq.settings)]
    if IS_RECORDING:
        save(f"ni-{module}", lines)
    assert lines == load(f"ni-{module}")


def test_ni_daqmx_gets_exactly_the_meters_calls(daqmx_calls):
    channels = ["Mod1/ai0", "Mod2/ai0", "Mod2/ai1", "Mod3/ai0"]
    wiring = {
        "slow_modules": {"Mod1": "9234", "Mod2": "9237", "Mod3": "9213"},
        "transducers": dict(zip(channels, TRANSDUCERS, strict=True)),
    }
    voltage, *others = meter_channels(*channels)
    with (
        SimulatedDaq(structure("frp-beam", positions_m=[]), "9215", {}, slow_noise=0, **wiring),
        NiMeter([replace(voltage, range_v=5), *others]) as meter,
    ):
        scan = meter.read()
    lines = [*daqmx_calls, scan_result(scan)]
    if IS_RECORDING:
        save("ni-meter", lines)
    assert lines == load("ni-meter")
