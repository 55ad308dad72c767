"""Starts a module of Loadstep as a process that outlives its parent, a Ctrl-C and a closed terminal."""

import subprocess
import sys

# On Windows: no console of its own, and deaf to the parent's Ctrl-C.
DETACHED_FLAGS = (
    subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW if sys.platform == "win32" else 0
)


def module_command(module: str, *arguments: str) -> list[str]:
    # -P: a lab's own scripts in the working folder must not stand in for libraries.
    return [sys.executable, "-P", "-m", module, *arguments]


def start_in_background(module: str, *arguments: str) -> "subprocess.Popen[str]":
    """Its input and output are pipes, for lines of JSON. Whatever it prints as an error is dropped."""
    return subprocess.Popen(
        module_command(module, *arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=1,
        encoding="utf-8",
        errors="replace",
        # Not a session of its own: Linux would give that a full share of the CPU, however low its priority.
        process_group=0,
        creationflags=DETACHED_FLAGS,
    )
