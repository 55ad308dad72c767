"""Shares the slow jobs of an analysis with other processes. The results are the same without them."""

import contextlib
import functools
import gc
import importlib
import itertools
import multiprocessing
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, TypeVar

import psutil

from .. import acquisition
from ..acquisition.memory import keep_freed_memory, loading_libraries, with_roomy_stack

if TYPE_CHECKING:
    from ..acquisition import Run

Result = TypeVar("Result")

# Each takes about 400 MB once it has loaded PyTorch.
_MOST_WORKERS = 3
_workers: ContextVar[Sequence["_Worker"]] = ContextVar("workers", default=())


@contextlib.contextmanager
def using_other_cores(at_once: bool = False) -> Iterator[None]:
    """Within it, a large analysis starts processes. A script needs `if __name__ == "__main__"` round it.

    With `at_once`, one of them loads the detectors straight away, while the caller loads its own.
    """
    keep_freed_memory()
    core_count = psutil.cpu_count(logical=False) or 1
    workers = [_Worker() for _ in range(min(core_count - 1, _MOST_WORKERS))]
    token = _workers.set(workers)
    if at_once and workers:
        threading.Thread(target=workers[0].prepare, args=(f"{__package__}.examination",), daemon=True).start()
    try:
        yield
    finally:
        _workers.reset(token)
        for worker in workers:
            worker.close()


def run_jobs(
    run: "Run",
    jobs: Sequence[Callable[["Run"], Result]],
    *,
    is_large: bool,
    module: str,
    on_start: Callable[[int], object] = lambda index: None,
) -> list[Result]:
    """Each job's result. This process takes the first job, and any that a worker cannot do.

    Workers are used only if the work `is_large`, and join in once they have imported `module`.
    `on_start` is told the index of each job that this process begins.
    """
    waiting, results = deque(range(1, len(jobs))), dict[int, Result]()
    workers = _workers.get()[: len(waiting)] if is_large else ()

    def taken() -> Iterator[int]:
        with contextlib.suppress(IndexError):
            while True:
                yield waiting.popleft()

    def feed(worker: _Worker, is_busy: threading.Lock) -> None:
        if worker.prepare(module):
            with is_busy, contextlib.suppress(_WorkerError):
                for index in taken():
                    results[index] = worker.call(_run_job, jobs[index], str(run.path), fingerprint)

    def do(index: int) -> None:
        on_start(index)
        results[index] = jobs[index](run)

    fingerprint, busy_locks = run.fingerprint, [threading.Lock() for _ in workers]
    for pair in zip(workers, busy_locks, strict=True):
        threading.Thread(target=feed, args=pair, daemon=True).start()
    for index in itertools.chain([0] if jobs else [], taken()):
        do(index)
    for is_busy in busy_locks:
        # With a timeout, since Ctrl-C does not end a plain wait on Windows.
        while not is_busy.acquire(timeout=0.1):
            pass
        is_busy.release()
    for index in sorted(set(range(len(jobs))) - results.keys()):
        do(index)
    return [results[index] for index in range(len(jobs))]


class _WorkerError(Exception):
    """The caller then does the job itself, and so meets any error in it first hand."""


class _Worker:
    """A process that starts with the first call."""

    def __init__(self) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._process: Any = None
        self._is_closed = False
        self._calling, self._starting = threading.Lock(), threading.Lock()

    def prepare(self, module: str) -> bool:
        """Has it import `module`, and says whether it could."""
        try:
            self.call(_import, module)
        except _WorkerError:
            return False
        return True

    def call(self, function: Callable[..., Result], *arguments: object) -> Result:
        with self._calling:
            try:
                self._start()
                self._connection.send((function, arguments))
                return self._connection.recv()
            except (EOFError, OSError) as error:
                raise _WorkerError from error

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            if self._process:
                self._process.kill()

    def _start(self) -> None:
        with self._starting:
            if self._is_closed:
                raise _WorkerError
            if self._process is None:
                self._connection, theirs = self._context.Pipe()
                with theirs:
                    process = self._context.Process(
                        target=_serve, args=(theirs, gc.get_threshold()[0]), daemon=True
                    )
                    process.start()
                self._process = process


@with_roomy_stack
def _serve(connection: Connection, objects_between_collections: int) -> None:
    """Any failure ends the process in silence, as does the end of its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(objects_between_collections)
    keep_freed_memory()
    with contextlib.suppress(Exception):
        while True:
            function, arguments = connection.recv()
            connection.send(function(*arguments))


def _import(module: str) -> None:
    with loading_libraries():
        importlib.import_module(module)


def _run_job(job: Callable[["Run"], Result], path: str, fingerprint: str) -> Result:
    run = _opened(path)
    if run.fingerprint != fingerprint:
        raise _WorkerError("the run has changed since the analysis began")
    return job(run)


@functools.lru_cache(1)
def _opened(path: str) -> "Run":
    return acquisition.open_run(path)
