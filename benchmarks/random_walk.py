"""Many seeds of the tests' random walk of acts, amendments, kills and resumes, against its model."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from .figures import Figure

_FIRST_SEED, _WALKS = 1000, 100


def measure(scratch: Path) -> Iterator[Figure]:
    results = scratch / "walks.xml"
    walk = "tests/acquisition/running/test_random_walk.py"
    subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short", f"--junitxml={results}", walk],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"LOADSTEP_WALK_SEEDS": json.dumps([_FIRST_SEED, _FIRST_SEED + _WALKS])},
        stdout=sys.stderr,
        check=False,
    )
    counts = ElementTree.parse(results).getroot()[0].attrib
    failed = int(counts["failures"]) + int(counts["errors"])
    yield Figure(f"Of {counts['tests']} random walks, those that left the model or crashed", failed, "", "0")
