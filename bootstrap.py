"""Sets up .venv if it needs it, then runs a job: `python bootstrap.py demo|test|lint|COMMAND [options]`."""

import ctypes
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
# Windows' limit of 259 characters, less torch's longest path and `\.venv\Lib\site-packages\`.
LONGEST_ROOT = 259 - 167 - 25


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


def windows_obstacles(root: Path, has_long_paths: bool, has_runtime: bool) -> list[str]:
    """What would otherwise show only minutes later, as an error of pip's or torch's."""
    obstacles = []
    if not has_runtime:
        obstacles.append(
            "PyTorch needs the Microsoft Visual C++ Redistributable, which is not installed. "
            "Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe and try again."
        )
    if len(str(root)) > LONGEST_ROOT and not has_long_paths:
        obstacles.append(
            f"The path of {root} has {len(str(root))} characters, and PyTorch can be installed only "
            f"with up to {LONGEST_ROOT}. Move the folder to a shorter path, such as C:\\loadstep."
        )
    return obstacles


def check_windows() -> None:
    if sys.platform != "win32":
        return
    try:
        # Python brings the other libraries of the Redistributable, but not this one.
        has_runtime = bool(ctypes.CDLL("msvcp140.dll"))
    except OSError:
        has_runtime = False
    long_paths_enabled = getattr(ctypes.windll.ntdll, "RtlAreLongPathsEnabled", lambda: 0)
    # It returns one byte.
    if obstacles := windows_obstacles(ROOT, bool(long_paths_enabled() & 0xFF), has_runtime):
        sys.exit("\n".join(obstacles))


def install(extra: str) -> None:
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt")) + bytes(
        ROOT
    )
    stamp = ENVIRONMENT / f"installed-{extra}-{hashlib.sha256(recipe).hexdigest()[:12]}"
    if not stamp.exists():
        check_windows()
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
