"""The 34970A family of switches."""

from collections.abc import Iterable, Sequence

from . import ieee488
from .protocols import Switch


class Switch34970A(Switch):
    """The 34970A, 34972A and DAQ970A family. Cards that hold none of the channels are left alone."""

    model = "34970A"
    factory_flow_control = "xon-xoff"
    mainframes = ("34970A", "34972A", "DAQ970A", "DAQ973A")
    # Cards on which every channel can be open at once, with their channel counts.
    _CARDS = (
        *[(card, 20) for card in ("34901A", "34903A", "DAQM900A", "DAQM901A", "DAQM903A")],
        *[(card, 16) for card in ("34902A", "DAQM902A")],
    )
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
        cards = [
            self._card_channels(slot)
            for slot in sorted({100 * (channel // 100) for channel in self.channels})
        ]
        # A relay left closed on a channel that is not in use would still be in parallel with every patch.
        self._relays = [channel for card in cards for channel in card]
        self._relay_list = ",".join(f"{card[0]}:{card[-1]}" for card in cards)
        if missing := [channel for channel in self.channels if channel not in self._relays]:
            raise self.link.error(f"its card has no channel {missing[0]}", "Correct the channel")
        return identity

    def open_relays(self) -> None:
        ieee488.wait_for(self.link, f"*CLS;ROUT:OPEN (@{self._relay_list})")

    def close_relay(self, channel: int) -> None:
        ieee488.wait_for(self.link, f"ROUT:CLOS (@{channel})")

    def read_closed(self) -> list[int]:
        reply = self.link.query(f"ROUT:CLOS? (@{self._relay_list})")
        states = [state.strip("+ ") for state in reply.split(",")]
        if len(states) != len(self._relays) or not set(states) <= {"0", "1"}:
            raise self.link.unexpected(reply)
        ieee488.check_errors(self.link, "SYST:ERR?")
        return [channel for channel, state in zip(self._relays, states, strict=True) if state == "1"]

    def _card_channels(self, slot: int) -> range:
        reply = self.link.query_twice(f"SYST:CTYP? {slot}")
        for card, count in self._CARDS:
            if card in reply:
                return range(slot + 1, slot + count + 1)
        found = "is empty" if ",0,0,0" in reply else f"holds {reply[:60]!a}"
        cards = ", ".join(card for card, _ in self._CARDS)
        raise self.link.error(
            f"slot {slot // 100} {found}", f"Use the channels of one of these cards: {cards}"
        )
