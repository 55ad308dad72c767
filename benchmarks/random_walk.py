"""Many seeds of the tests' random walk of acts, amendments, kills and resumes, against its model."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds = json.dumps([options.first_seed, options.first_seed + options.walks])
    command = [sys.executable, "-m", "pytest", "-q", "tests/acquisition/running/test_random_walk.py"]
    environment = os.environ | {"LOADSTEP_WALK_SEEDS": seeds}
    sys.exit(subprocess.run(command, cwd=Path(__file__).parents[1], env=environment, check=False).returncode)


if __name__ == "__main__":
    main()
