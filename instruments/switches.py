"""Switches that connect one patch at a time to the analyzer."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Self

from . import ieee488
from .errors import InstrumentError
from .instrument import Instrument
from .transport import HARDWARE, Timing

OPENING_ATTEMPTS = 3
RELAY_SETTLING_S = 0.1


class Switch(Instrument):
    """Opens all its channels on entry and on exit: relays latch, so they outlive a program that died."""

    def __init__(
        self,
        resource: str,
        channels: Iterable[int],
        *,
        prologix: str | None = None,
        transcript: str | os.PathLike[str] | None = None,
        timing: Timing = HARDWARE,
    ) -> None:
        super().__init__(resource, prologix=prologix, transcript=transcript, timing=timing)
        self.channels = sorted(set(channels))
        self.check_channels(self.channels)

    def __enter__(self) -> Self:
        self._insist_on_opening()
        return self

    def __exit__(self, _kind: object = None, failure: object = None, *_: object) -> None:
        try:
            self._insist_on_opening()
        except (InstrumentError, KeyboardInterrupt) as error:
            earlier = f" Before that: {failure}" if isinstance(failure, Exception) else ""
            raise InstrumentError(
                "The switch could not be reached, so a channel may still be closed. "
                f"{str(error) or 'The attempt was interrupted.'}{earlier}"
            ) from error
        finally:
            self.link.close()

    @classmethod
    @abstractmethod
    def check_channels(cls, channels: Iterable[int]) -> None:
        """Raises a ValueError that names a channel which cannot exist, without touching the instrument."""

    @abstractmethod
    def open_relays(self) -> None: ...

    @abstractmethod
    def close_relay(self, channel: int) -> None: ...

    @abstractmethod
    def read_closed(self) -> list[int]:
        """What the switch was told to close, which need not be what its contacts did."""

    def open_all(self) -> None:
        with self.session():
            self.open_relays()
            self._expect_closed([])
        self.settle(RELAY_SETTLING_S)

    def select(self, channel: int) -> None:
        """Opens everything first: a card does not break before it makes."""
        if channel not in self.channels:
            raise ValueError(f"channel {channel} is not among {self.channels}")
        with self.session():
            self.open_relays()
            self.close_relay(channel)
            self._expect_closed([channel])
        self.settle(RELAY_SETTLING_S)

    def confirm(self, channel: int) -> None:
        """After a sweep: raises if a power cut or a key press has changed the relays since `select`."""
        with self.session():
            self._expect_closed([channel])

    def _expect_closed(self, channels: list[int]) -> None:
        if (closed := self.read_closed()) != channels:
            raise self.link.error(
                f"its closed channels are {closed or 'none'} instead of {channels or 'none'}"
            )

    def _insist_on_opening(self) -> None:
        for attempt in range(1, OPENING_ATTEMPTS + 1):
            try:
                self.open_all()
                return
            except InstrumentError:
                if attempt == OPENING_ATTEMPTS:
                    raise


class Switch34970A(Switch):
    """The 34970A, 34972A and DAQ970A family. Cards that hold none of the channels are left alone."""

    model = "34970A"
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
