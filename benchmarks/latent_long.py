"""How `loadstep analyze` grows with the run: the demo's size, and ten times its sweeps."""

from collections.abc import Iterator
from pathlib import Path

from loadstep.sim import FrpBeam

from .figures import Figure
from .latent_data import analyze_cost, write_run


def measure(scratch: Path) -> Iterator[Figure]:
    beam = FrpBeam(103)
    seconds = []
    for steps in (range(17), [number * 17 // 251 for number in range(251)]):
        path = write_run(scratch / f"{len(steps)}.h5", beam, steps, baseline_repeats=10)
        name = f"analyze, {9 * (len(steps) + 9)} sweeps in {len(steps)} steps"
        first_s, peak_mb = analyze_cost(path)
        seconds.append(first_s)
        yield Figure(name, first_s, "s")
        yield Figure(f"{name}, peak memory", peak_mb, "MB", "<= 4000 MB")
        yield Figure(f"{name}, again", analyze_cost(path)[0], "s")
    yield Figure("Ten times the sweeps take", seconds[1] / seconds[0], "x", "<= 12 x")
