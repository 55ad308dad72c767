"""The lock that allows one writer. The operating system frees it when its holder dies."""

from pathlib import Path

import filelock


def writer_lock(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(path.with_name(path.name + ".lock"))


def live_folder(run_path: Path) -> Path:
    """Where the runner of `run_path` keeps its status, and finds a window's requests."""
    return run_path.with_name(run_path.name + ".live")


def is_being_written(path: Path) -> bool:
    """Whether any process holds the writer's lock of the run at `path`."""
    lock = writer_lock(path)
    try:
        # Looking must not leave a lock file beside a run that has none.
        if Path(lock.lock_file).exists():
            # The short wait outlasts another reader's look.
            with lock.acquire(timeout=0.002, poll_interval=0.002):
                pass
    except filelock.Timeout:
        return True
    except OSError:
        # A folder that cannot be written to.
        return False
    return False
