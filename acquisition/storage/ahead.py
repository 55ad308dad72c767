"""Reads the next few things on other threads, while the caller works on the one before."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def reading_ahead(
    read: Callable[[Item], Result], items: Iterable[Item], lead_count: int = 1, thread_count: int = 1
) -> Iterator[Iterator[tuple[Item, Future[Result]]]]:
    """Gives each item in turn, with the future of `read(item)`. No thread outlasts the `with`."""

    def in_turn(pool: ThreadPoolExecutor) -> Iterator[tuple[Item, Future[Result]]]:
        waiting: deque[tuple[Item, Future[Result]]] = deque()
        for item in items:
            waiting.append((item, pool.submit(read, item)))
            if len(waiting) > lead_count:
                yield waiting.popleft()
        yield from waiting

    with ThreadPoolExecutor(thread_count) as pool:
        yield in_turn(pool)
