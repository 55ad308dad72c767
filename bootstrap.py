"""Sets up .venv if it needs it, then runs a job: `python bootstrap.py demo|test|lint|COMMAND [options]`."""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")


def call(*command: object, folder: Path | None = ROOT) -> None:
    process = subprocess.Popen([str(part) for part in command], cwd=folder)
    while True:
        try:
            if code := process.wait():
                sys.exit(code)
            return
        except KeyboardInterrupt:
            # The job got the same Ctrl-C, and needs time to put the bench to rest.
            continue


def install(extra: str) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")) + bytes(
        ROOT
    )
    stamp = ENVIRONMENT / f"installed-{extra}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not stamp.exists():
        print("Installing Loadstep into .venv. The first time takes a few minutes.", flush=True)
        if not any(SCRIPTS.glob("pip*")):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
        call(
            PYTHON,
            "-m",
            "pip",
            "install",
            "-q",
            "-c",
            "constraints.txt",
            "-e",
            f".[{extra}]" if extra else ".",
        )
        stamp.touch()


def main(job: str = "--help", *options: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("Loadstep needs Python 3.11 or newer.")
    install(job if job in ("test", "lint") else "")
    if job == "test":
        call(PYTHON, "-m", "pytest", "-n", "2", *options)
    elif job == "lint":
        call(PYTHON, "-m", "ruff", "check")
        call(PYTHON, "-m", "ruff", "format", "--check")
        call(PYTHON, "-m", "pyright")
        call(SCRIPTS / "lint-imports")
    else:
        call(SCRIPTS / "loadstep", job, *options, folder=None)


if __name__ == "__main__":
    main(*sys.argv[1:])
