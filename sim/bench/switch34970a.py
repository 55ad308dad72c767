"""A 34970A mainframe with a multiplexer in each slot that is wired, and its scan list."""

import math
import re
import time
from collections.abc import Collection

import numpy as np

from .ieee488 import CommandError, Handler, Ieee488Device
from .wiring import Wiring

RELAY_S = 0.01
# For each card: its channels, and the resistance that it puts in series with the common.
CARDS = {"34901A": (20, 0.0), "34902A": (16, 200.0)}
_CHANNEL_LIST = re.compile(r"\(@(\d{3}(:\d{3})?,?)+\)")


class Simulated34970A(Ieee488Device):
    gpib_address = 9

    def __init__(
        self,
        wiring: Wiring,
        quirks: Collection[str],
        realtime: bool,
        rng: np.random.Generator,
        slots: set[int],
        card: str,
        joined_commons: bool,
    ) -> None:
        self.scan_list: list[int] = []
        self.is_scanning = False
        super().__init__(wiring, quirks, realtime, rng)
        self._slots, self._card_model = slots, card
        count, wiring.switch_ohm = CARDS[card]
        self._relays = [100 * slot + number for slot in sorted(slots) for number in range(1, count + 1)]
        # The upper half of a card has a common of its own.
        wiring.unreached = {
            relay for relay in self._relays if relay % 100 > count // 2 and not joined_commons
        }
        self.terminator = b"\r\n" if "crlf_replies" in quirks else b"\n"

    @property
    def identity(self) -> str:
        if "newer_names" in self.quirks:
            return "Keysight Technologies,DAQ970A,SIMULATED,A.03.01-01.00-03.01-00.02-02.00-03-03"
        return "HEWLETT-PACKARD,34970A,SIMULATED,13-2-2"

    def power_on(self) -> None:
        super().power_on()
        if "power_cycle_keeps_relays" not in self.quirks:
            self.wiring.set_closed(set())

    def clear(self) -> None:
        super().clear()
        self.is_scanning = False

    def press_keys(self) -> None:
        self.wiring.set_closed(self.wiring.closed ^ {int(self.rng.choice(self._relays))})

    def commands(self) -> dict[str, Handler]:
        return {
            "*RST": lambda _: self._operate(set()),
            "ROUT:CLOS": lambda text: self._operate(self.wiring.closed | set(self._channels(text))),
            "ROUT:OPEN": lambda text: self._operate(self.wiring.closed - set(self._channels(text))),
            "ROUT:CLOS:EXCL": self._close_exclusively,
            "ROUT:CLOS?": lambda text: self._states(text, closed=True),
            "ROUT:OPEN?": lambda text: self._states(text, closed=False),
            "ROUT:DONE?": lambda _: self.integer(time.monotonic() >= self.busy_until_s),
            "ROUT:SCAN": self._set_scan_list,
            "ROUT:SCAN?": self._show_scan_list,
            "ABOR": lambda _: setattr(self, "is_scanning", False),
            "SYST:CTYP?": self._card,
            "SYST:ERR?": self.next_error,
        }

    def _wait(self, _: str) -> None:
        """A scan is an operation too, and a logger's never ends."""
        self.reply_at_s = math.inf if self.is_scanning else self.busy_until_s

    def _set_scan_list(self, text: str) -> None:
        self.scan_list = [] if text == "(@)" else self._channels(text)

    def _show_scan_list(self, _: str) -> str:
        text = f"(@{','.join(map(str, self.scan_list))})"
        return f"#{len(str(len(text)))}{len(text)}{text}"

    def _operate(self, closed: set[int]) -> None:
        self.wiring.set_closed(closed)
        self.busy_until_s = self.finish_time_s(RELAY_S)

    def _close_exclusively(self, text: str) -> None:
        channels = self._channels(text)
        slots = {channel // 100 for channel in channels}
        self._operate(
            {channel for channel in self.wiring.closed if channel // 100 not in slots} | set(channels)
        )

    def _states(self, text: str, closed: bool) -> str:
        return ",".join(
            str(int((channel in self.wiring.closed) == closed)) for channel in self._channels(text)
        )

    def _card(self, slot: str) -> str:
        if slot not in ("100", "200", "300"):
            raise CommandError('+111,"Channel list: slot number out of range"')
        card = self._card_model.replace("34", "DAQM") if "newer_names" in self.quirks else self._card_model
        return f"HEWLETT-PACKARD,{card},0,2.3" if int(slot[0]) in self._slots else "HEWLETT-PACKARD,0,0,0"

    def _channels(self, text: str) -> list[int]:
        if not _CHANNEL_LIST.fullmatch(text):
            raise CommandError('-102,"Syntax error"')
        spans = [
            (int(first), int(last or first)) for first, last in re.findall(r"(\d{3})(?::(\d{3}))?", text)
        ]
        if any(end not in self._relays for span in spans for end in span):
            raise CommandError('+112,"Channel list: channel number out of range"')
        return [relay for first, last in spans for relay in self._relays if first <= relay <= last]
