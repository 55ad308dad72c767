"""Simulated instruments for other programs to talk to."""

import contextlib
from collections.abc import Iterator, Mapping

from ..acquisition import InputError
from ..sim import FrpBeam, SimulatedBench


@contextlib.contextmanager
def served_instruments(
    seed: int, load_kn: float, noise: float, realtime: bool, fault_chances: Mapping[str, float]
) -> Iterator[dict[str, str]]:
    """Each model's VISA address on loopback, while the block lasts. All of them see one beam."""
    try:
        bench = SimulatedBench(
            FrpBeam(seed=seed, noise=noise),
            open_channel=110,
            short_channel=111,
            realtime=realtime,
            faults=fault_chances,
        )
    except ValueError as error:
        raise InputError(f"--fault: {error}") from error
    with bench:
        bench.stage(load_kn)
        bench.close_channel(101)
        yield {
            "4294A": bench.analyzer_resource,
            "4192A": bench.add_analyzer("4192A"),
            "E4990A": bench.add_analyzer("E4990A"),
            "34970A": bench.switch_resource,
        }
