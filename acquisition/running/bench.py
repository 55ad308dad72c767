"""A plan's instruments, each opened when it is first needed."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, TypeVar

from ...instruments import HARDWARE, INSTANT, Driver, claim
from ...instruments.instrument import Instrument
from ...instruments.transport import Link
from ..plans import Connection, Plan
from ..records import Step
from ..storage import Run, now_utc

_Driver = TypeVar("_Driver", bound=Driver)


class Site:
    """The lab around the instruments. In a real one people do these things; a simulation overrides them."""

    simulated = False
    # Instruments answer at once, and timed steps do not wait.
    instant = False

    def open(self, plan: Plan, run: Run | None) -> contextlib.AbstractContextManager[Any]:
        return contextlib.nullcontext()

    def address(self, role: str, resource: str, prologix: str | None) -> tuple[str, str | None]:
        return resource, prologix

    def now_utc(self) -> str:
        """The time that is stored with a step, a sweep or a recording."""
        return now_utc()

    def pass_time(self, seconds: float) -> None:
        """A timed step would have waited this long, had the site not been `instant`."""

    def before_measuring(self, run: Run, repeat: int, is_vibration: bool) -> None: ...

    def play_loading(self, run: Run, step: Step) -> Iterator[None]:
        """Takes a simulated specimen through the loading to a step not yet begun, a notch at a time."""
        return iter(())

    def leads_moved(self, sensor: str) -> None: ...

    def fault_attended(self) -> None: ...


# Told of each instrument as it opens: its role and its driver.
OnConnect = Callable[[str, Driver], None]


class Bench:
    def __init__(
        self, plan: Plan, run: Run | None, site: Site, on_connect: OnConnect, transcript: Path | None
    ) -> None:
        self._plan = plan
        self._run = run
        self.site = site
        self._on_connect = on_connect
        self._transcript = transcript
        self._exits = contextlib.ExitStack()
        self._links: dict[tuple[str, str, str | None], Link] = {}
        self._open: dict[str, tuple[Any, contextlib.ExitStack]] = {}

    def __enter__(self) -> Self:
        # A check, or a run into another file, would flip relays in the middle of a sweep.
        if (wanted := self._plan.switch or self._plan.analyzer) and not self.site.simulated:
            self._exits.enter_context(claim(wanted.resource, wanted.prologix))
        self._exits.enter_context(self.site.open(self._plan, self._run))
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            for role in self._open:
                self._exits.callback(self.close, role)

    def close(self, role: str) -> None:
        if role in self._open:
            self._open.pop(role)[1].close()

    def opened(self, role: str) -> Any:
        """The role's driver if it is open, and otherwise None."""
        return self._open[role][0] if role in self._open else None

    def open(self, role: str, make: Callable[[], _Driver]) -> _Driver:
        """The role's driver, which is made and opened unless it is open already."""
        if role not in self._open:
            with contextlib.ExitStack() as stack:
                driver = make()
                stack.enter_context(driver)
                self._on_connect(role, driver)
                self._open[role] = (driver, stack.pop_all())
        return self._open[role][0]

    def connect(
        self, role: str, class_of: Callable[[str], Callable[..., _Driver]], wanted: Connection, **options: Any
    ) -> _Driver:
        """As `open`, for an instrument at a VISA address."""

        def make() -> _Driver:
            resource, prologix = self.site.address(role, wanted.resource, wanted.prologix)
            timing = replace(HARDWARE, reply_s=wanted.timeout_s or HARDWARE.reply_s)
            serial_line = wanted.model_dump(include={"baud_rate", "flow_control"}, exclude_none=True)
            driver = class_of(wanted.model)(
                resource,
                prologix=prologix,
                transcript=self._transcript,
                timing=INSTANT if self.site.instant else timing,
                **serial_line,
                **options,
            )
            if isinstance(driver, Instrument):
                # A mainframe that both switches and meters may take only one connection.
                driver.link = self._links.setdefault((driver.model, resource, prologix), driver.link)
            return driver

        return self.open(role, make)
