"""Host time for the paper's 7201-point sweep against the instant simulator, beside the alternatives.

The times include the simulator's own work, which runs in a thread of this process for all contenders.
"""

import socket
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import pyvisa
from pymeasure.instruments.agilent.agilent4294A import Agilent4294A as PyMeasure4294A

from loadstep.instruments import INSTANT, analyzer_class
from loadstep.sim import FrpBeam, SimulatedBench

from .figures import Figure, best_seconds

GRID_HZ = np.linspace(10e3, 100e3, 7201)


def loadstep_ms(model: str, grid_hz: np.ndarray, prologix: bool = False) -> float:
    with (
        SimulatedBench(FrpBeam(), model, prologix=prologix) as bench,
        analyzer_class(model)(bench.analyzer_resource, prologix=bench.prologix, timing=INSTANT) as analyzer,
    ):
        bench.connect(0)
        return 1000 * best_seconds(lambda: analyzer.sweep(grid_hz), tries=5)


def pymeasure_ms(segments: int, without_nagle: bool = False) -> float:
    """Its driver's properties and `get_data`, with the trigger and the wait that it leaves to the user."""
    with SimulatedBench(FrpBeam()) as bench:
        bench.connect(0)
        analyzer = PyMeasure4294A(bench.analyzer_resource, visa_library="@py")
        with closing(analyzer.adapter.connection) as resource:
            connection = resource.visalib.sessions[resource.session].interface
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, without_nagle)

            def sweep() -> None:
                analyzer.write("HOLD;MEAS IRIM;POWE 1;BWFACT 2;POIN 801")
                for start_hz in range(10_000, 10_000 * (segments + 1), 10_000):
                    analyzer.stop_frequency, analyzer.start_frequency = start_hz + 10_000, start_hz
                    analyzer.ask("SING;*OPC?")
                    analyzer.get_data()

            return 1000 * best_seconds(sweep)


def bare_4192a_ms() -> float:
    """PyMeasure has no 4192A driver. This is the floor: one PyVISA query a point, with nothing checked."""
    with (
        SimulatedBench(FrpBeam(), "4192A") as bench,
        pyvisa.ResourceManager("@py").open_resource(
            bench.analyzer_resource, read_termination="\n"
        ) as analyzer,
    ):
        bench.connect(0)
        analyzer.write("A1B1C2T3F1")
        return 1000 * best_seconds(lambda: [analyzer.query(f"FR{hz / 1000:.4f}ENEX") for hz in GRID_HZ])


def measure(scratch: Path) -> Iterator[Figure]:
    yield Figure("4294A, 7201 points", loadstep_ms("4294A", GRID_HZ), "ms", "at most 50")
    yield Figure("the same through a Prologix", loadstep_ms("4294A", GRID_HZ, prologix=True), "ms")
    yield Figure("the same with PyMeasure", pymeasure_ms(9), "ms")
    yield Figure("the same with PyMeasure, its socket's delay removed by hand", pymeasure_ms(9, True), "ms")
    yield Figure("4294A, 801 points", loadstep_ms("4294A", GRID_HZ[:801]), "ms")
    yield Figure("the same with PyMeasure", pymeasure_ms(1), "ms")
    yield Figure("4294A, 50,000 log points", loadstep_ms("4294A", np.geomspace(1e3, 5e5, 50_000)), "ms")
    yield Figure("E4990A, 7201 points", loadstep_ms("E4990A", GRID_HZ), "ms")
    yield Figure("4192A, a point", loadstep_ms("4192A", GRID_HZ) / GRID_HZ.size, "ms", "at most 0.5")
    yield Figure("the same through a Prologix", loadstep_ms("4192A", GRID_HZ, True) / GRID_HZ.size, "ms")
    yield Figure("the same with a bare PyVISA loop that checks nothing", bare_4192a_ms() / GRID_HZ.size, "ms")
