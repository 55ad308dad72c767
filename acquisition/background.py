"""Starts a module of Loadstep as a process that outlives its parent, a Ctrl-C and a closed terminal."""

import subprocess
import sys


def start_in_background(module: str, *arguments: str) -> "subprocess.Popen[str]":
    """Its input and output are pipes, for lines of JSON. Whatever it prints as an error is dropped."""
    flags = (
        subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW if sys.platform == "win32" else 0
    )
    return subprocess.Popen(
        # -P: a lab's own scripts in the working folder must not stand in for libraries.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=1,
        encoding="utf-8",
        errors="replace",
        # Not a session of its own: Linux would give that a full share of the CPU, however low its priority.
        process_group=0,
        creationflags=flags,
    )
