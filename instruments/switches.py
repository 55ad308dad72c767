"""The 34970A family of switches."""

import re
import time
from collections.abc import Collection, Iterable, Sequence

from . import ieee488
from .protocols import Switch
from .transport import Link

_POLL_S = 0.01
_SCAN_LIST = re.compile(r"(?:#\d+)?\(@([\d,:]*)\)")
# Cards on which every channel can be open at once, with their channel counts.
_CARDS = {
    **dict.fromkeys(("34901A", "34903A", "DAQM900A", "DAQM901A", "DAQM903A"), 20),
    **dict.fromkeys(("34902A", "DAQM902A"), 16),
}
# The 34902A has 100 ohm in each lead to its common, and the DAQM900A switches with transistors.
_RESISTIVE_CARDS = ("34902A", "DAQM902A", "DAQM900A")


class Switch34970A(Switch):
    """The 34970A, 34972A and DAQ970A family. Cards that hold none of the channels are left alone."""

    model = "34970A"
    factory_flow_control = "xon-xoff"
    # It would stop another card's scan.
    clears_on_connecting = False
    mainframes = ("34970A", "34972A", "DAQ970A", "DAQ973A")
    _relays: Sequence[int] = ()
    _relay_list = ""

    @classmethod
    def check_channels(cls, channels: Iterable[int]) -> None:
        listed = list(channels)
        if not listed:
            raise ValueError("a switch needs at least one channel")
        for channel in listed:
            if (
                not isinstance(channel, int)
                or channel // 100 not in (1, 2, 3)
                or not 1 <= channel % 100 <= 20
            ):
                raise ValueError(
                    f"a channel is the slot (1 to 3) then 01 to 20, such as 101, not {channel!r}"
                )

    def identify(self) -> str:
        identity = ieee488.identify(self.link, self.mainframes)
        slots = sorted({channel // 100 for channel in self.channels})
        self._check_scan_list(slots, identity)
        models = {slot: read_card(self.link, slot, _CARDS) for slot in slots}
        self.warnings = [
            f"The {model} in slot {slot} may add 100 ohm or more in series, which hides a patch's "
            "resonances. Use a 34901A or a DAQM901A."
            for slot, model in models.items()
            if model in _RESISTIVE_CARDS
        ]
        cards = [range(100 * slot + 1, 100 * slot + _CARDS[model] + 1) for slot, model in models.items()]
        # A relay left closed on a channel that is not in use would still be in parallel with every patch.
        self._relays = [channel for card in cards for channel in card]
        self._relay_list = ",".join(f"{card[0]}:{card[-1]}" for card in cards)
        if missing := [channel for channel in self.channels if channel not in self._relays]:
            raise self.link.error(f"its card has no channel {missing[0]}", "Correct the channel")
        return identity

    def open_relays(self) -> None:
        self._operate(f"*CLS;ROUT:OPEN (@{self._relay_list})")

    def close_relay(self, channel: int) -> None:
        self._operate(f"ROUT:CLOS (@{channel})")

    def read_closed(self) -> list[int]:
        reply = self.link.query(f"ROUT:CLOS? (@{self._relay_list})")
        states = [state.strip("+ ") for state in reply.split(",")]
        if len(states) != len(self._relays) or not set(states) <= {"0", "1"}:
            raise self.link.unexpected(reply)
        ieee488.check_errors(self.link, "SYST:ERR?")
        return [channel for channel, state in zip(self._relays, states, strict=True) if state == "1"]

    def _operate(self, command: str) -> None:
        """Waits for the relays alone: `*OPC?` would also wait for the end of another card's scan."""
        deadline_s = time.monotonic() + self.link.timing.reply_s
        done = self.link.query_number(f"{command};:ROUT:DONE?")
        while done == 0:
            if time.monotonic() > deadline_s:
                raise self.link.error("its relays do not finish moving")
            self.settle(_POLL_S)
            done = self.link.query_number("ROUT:DONE?")
        if done != 1:
            raise self.link.unexpected(f"{done:g}")

    def _check_scan_list(self, slots: Collection[int], identity: str) -> None:
        """A card that is in the scan list is connected to the mainframe's meter, and switched by it."""
        reply = self.link.query("ROUT:SCAN?")
        # Without a device clear, identities that an earlier connection asked for may still be queued.
        while reply == identity:
            reply = self.link.read_line()
        if not (listed := _SCAN_LIST.fullmatch(reply)):
            raise self.link.unexpected(reply)
        for channel in map(int, re.findall(r"\d+", listed[1])):
            if channel // 100 in slots:
                raise self.link.error(
                    f"channel {channel} is in its scan list, on a card that holds patches",
                    "Take that card's channels out of the scan list, or move them to another card",
                )


def read_card(link: Link, slot: int, usable: Collection[str]) -> str:
    reply = link.query_twice(f"SYST:CTYP? {100 * slot}")
    for model in usable:
        if model in reply:
            return model
    found = "is empty" if ",0,0,0" in reply else f"holds {reply[:60]!a}"
    raise link.error(f"slot {slot} {found}", f"Use the channels of one of these cards: {', '.join(usable)}")
