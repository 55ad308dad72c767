"""Gets a run's messages to one address: once each, in spite of failures, and never as a flood."""

import contextlib
import hashlib
import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from filelock import FileLock

from ...acquisition.settings import settings_folder
from .message import Message, RunLabel, letter

# So many letters go at once, and after that one in each interval.
BURST = 12
FLOOD_INTERVAL_S = 15 * 60
_FIRST_RETRY_S, _LONGEST_RETRY_S = 2, 15 * 60


class Receipts:
    """The keys that an address has had. They are kept with the user's settings, for a resumed run."""

    def __init__(self, run_id: str, address: str) -> None:
        self._path = settings_folder() / "sent" / _digest(f"{run_id} {address}")
        self._digests: set[str] = set()

    def __contains__(self, key: str) -> bool:
        return _digest(key) in self._digests

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        """An earlier runner's courier may still be trying. A full disk must not stop a message."""
        with contextlib.ExitStack() as stack:
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(mode=0o700, exist_ok=True)
                stack.enter_context(FileLock(self._path.with_suffix(".lock")))
                self._digests.update(self._path.read_text("ascii", "replace").split())
            yield

    def add(self, keys: Sequence[str]) -> None:
        digests = list(map(_digest, keys))
        self._digests.update(digests)
        with contextlib.suppress(OSError), self._path.open("a") as file:
            file.write("".join(f"\n{digest}" for digest in digests))


class Delivery:
    """`send` takes a title and a body, and returns None or why it failed. `warn` tells the operator."""

    def __init__(
        self,
        run: RunLabel,
        receipts: Receipts,
        send: Callable[[str, str], str | None],
        warn: Callable[[str], object],
    ) -> None:
        self._run, self._receipts, self._send, self._warn = run, receipts, send, warn
        self._allowance, self._counted_s = float(BURST), -math.inf
        self._retry_after_s = 0.0
        self._retry_at_s = self._warned_s = -math.inf

    def work(self, posted_s: Mapping[Message, float], now_s: float, is_last_chance: bool = False) -> bool:
        """Sends at most one letter, and says whether all of these messages have been delivered.

        `posted_s` has when each was ready, since 1970. `now_s` is by the monotonic clock.
        """
        self._allowance = min(self._allowance + (now_s - self._counted_s) / FLOOD_INTERVAL_S, BURST)
        self._counted_s = now_s
        if self._next_batch(posted_s, is_last_chance) and now_s >= self._retry_at_s:
            with self._receipts.current():
                if batch := self._next_batch(posted_s, is_last_chance):
                    self._try(batch, posted_s[batch[0]], now_s)
        return all(message.key in self._receipts for message in posted_s)

    def hurry(self) -> None:
        """Ends the wait after a failure."""
        self._retry_at_s = -math.inf

    def _next_batch(self, posted_s: Mapping[Message, float], is_last_chance: bool) -> list[Message]:
        waiting = [message for message in posted_s if message.key not in self._receipts]
        if len(waiting) <= self._allowance:
            return waiting[:1]
        may_go = self._allowance >= 1 or is_last_chance or any(message.is_urgent for message in waiting)
        return waiting if may_go else []

    def _try(self, batch: list[Message], posted_s: float, now_s: float) -> None:
        started_s = time.monotonic()
        problem = self._send(*letter(self._run, batch, posted_s))
        if problem is None:
            self._receipts.add([message.key for message in batch])
            self._allowance = max(self._allowance - 1, 0)
            if self._retry_after_s:
                self._warn("Messages get through again.")
            self._retry_after_s, self._warned_s = 0, -math.inf
            return
        self._retry_after_s = min(2 * self._retry_after_s or _FIRST_RETRY_S, _LONGEST_RETRY_S)
        self._retry_at_s = now_s + (time.monotonic() - started_s) + self._retry_after_s
        if now_s - self._warned_s >= _LONGEST_RETRY_S:
            self._warned_s = now_s
            self._warn(f"A message could not be sent. {problem} It will be tried again.")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]
