"""A plan's instruments, each opened when it is first needed."""

import contextlib
import re
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import filelock

from ...instruments import HARDWARE, INSTANT, Analyzer, InstrumentError, Switch, analyzer_class, switch_class
from ...instruments.daq import NiDaq
from ..plans import Plan, accelerometers_of
from ..storage import Run, now_utc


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

    def leads_moved(self, sensor: str) -> None: ...

    def fault_attended(self) -> None: ...


# Told of each instrument as it opens: its role, identity, and whether it is simulated.
OnConnect = Callable[[str, str, bool], None]


class Bench:
    def __init__(
        self, plan: Plan, run: Run | None, site: Site, on_connect: OnConnect, transcript: Path | None
    ) -> None:
        self._plan = plan
        self._run = run
        self._site = site
        self._on_connect = on_connect
        self._transcript = transcript
        self._exits = contextlib.ExitStack()
        self._open: dict[str, tuple[Any, contextlib.ExitStack]] = {}

    def __enter__(self) -> Self:
        # A check, or a run into another file, would flip relays in the middle of a sweep.
        if (wanted := self._plan.switch or self._plan.analyzer) and not self._site.simulated:
            key = zlib.crc32(f"{wanted.resource} {wanted.prologix}".upper().encode())
            lock = filelock.FileLock(
                Path(tempfile.gettempdir()) / f"loadstep-bench-{key:08x}.lock", mode=0o666
            )
            try:
                self._exits.enter_context(lock.acquire(timeout=0))
            except filelock.Timeout:
                raise InstrumentError(
                    f"Another Loadstep is using {wanted.resource}. Stop that one first."
                ) from None
        self._exits.enter_context(self._site.open(self._plan, self._run))
        return self

    def __exit__(self, *_: object) -> None:
        with self._exits:
            for role in self._open:
                self._exits.callback(self.close, role)

    def close(self, role: str) -> None:
        if role in self._open:
            self._open.pop(role)[1].close()

    @property
    def _options(self) -> dict[str, Any]:
        return {"transcript": self._transcript, "timing": INSTANT if self._site.instant else HARDWARE}

    def is_open(self, role: str) -> bool:
        return role in self._open

    @property
    def analyzer(self) -> Analyzer:
        if "analyzer" not in self._open and (wanted := self._plan.analyzer):
            resource, prologix = self._site.address("analyzer", wanted.resource, wanted.prologix)
            self._enter(
                "analyzer", analyzer_class(wanted.model)(resource, prologix=prologix, **self._options)
            )
        return self._open["analyzer"][0]

    @property
    def switch(self) -> Switch | None:
        """Opening it opens all of its channels."""
        wanted = self._plan.switch
        if wanted is None:
            return None
        if "switch" not in self._open:
            resource, prologix = self._site.address("switch", wanted.resource, wanted.prologix)
            driver = switch_class(wanted.model)
            self._enter(
                "switch",
                driver(resource, channels=self._plan.switch_channels, prologix=prologix, **self._options),
            )
        return self._open["switch"][0]

    def daq(self, names: list[str]) -> NiDaq:
        wanted = [item for item in accelerometers_of(self._plan) if item.name in names]
        if "daq" in self._open and list(self._open["daq"][0].accelerometers) != wanted:
            self.close("daq")
        if "daq" not in self._open and (daq := self._plan.daq):
            self._enter(
                "daq", NiDaq(module=daq.module, accelerometers=wanted, sample_rate_hz=daq.sample_rate_hz)
            )
        return self._open["daq"][0]

    def _enter(self, role: str, driver: Any) -> None:
        with contextlib.ExitStack() as stack:
            stack.enter_context(driver)
            if role == "daq":
                settings = driver.settings
                identity = ", ".join(f"{d['product_type']} {d['serial_number']}" for d in settings["devices"])
                self._on_connect(role, identity, settings["simulated"])
            else:
                wanted = getattr(self._plan, role)
                # A 4192A has no identity to say so in, and no real one lives on this computer's own address.
                has_serial_number = driver.identity.count(",") >= 3
                is_local = bool(re.search(r"127\.0\.0\.1|localhost", f"{wanted.resource} {wanted.prologix}"))
                self._on_connect(
                    role, driver.identity, "SIMULATED" in driver.identity if has_serial_number else is_local
                )
            self._open[role] = (driver, stack.pop_all())
