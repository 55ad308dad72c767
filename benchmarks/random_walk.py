"""Many seeds of the random walk of acts, amendments, kills and resumes, against its model."""

import sys
import traceback
from collections.abc import Iterator
from pathlib import Path

from harness.random_walk import walk, walks

from .figures import Figure

# Other seeds than the tests use.
_SEEDS = range(1000, 1100)


def measure(scratch: Path) -> Iterator[Figure]:
    planned, failed = walks(_SEEDS), 0
    for seed, mode in planned:
        try:
            walk(scratch / f"{seed}-{mode}", seed, mode)
        except Exception:  # noqa: BLE001
            print(f"Seed {seed}, mode {mode}:\n{traceback.format_exc()}", file=sys.stderr)
            failed += 1
    yield Figure(f"Of {len(planned)} random walks, those that left the model or crashed", failed, "", "0")
