"""The meter inside a 34970A, 34972A or DAQ970A."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from .. import ieee488
from ..errors import InstrumentError
from ..instrument import Instrument
from ..protocols import Meter
from ..slow_channels import BROKEN_WIRE, OVERLOAD, THERMOCOUPLE_RANGE_C, MeterChannel
from ..switches import Switch34970A, read_card

# Cards that reach the meter and have a reference junction, with their channel counts.
_CARDS = {"34901A": 20, "DAQM900A": 20, "DAQM901A": 20, "34902A": 16, "DAQM902A": 16}
_NUMBER = re.compile(r"[+-]\d\.\d+E[+-]\d\d")
# The meter sends 9.9E37, with either sign.
_OVERLOADED = 9e37
_HIGHEST_RANGE_V = 300
_BRIDGE_RANGE_V = 0.1
_LEAST_EXCITATION_V = 0.5
# A foil gauge tears at a strain of about 5 %, which changes its resistance by this share.
_MOST_RESISTANCE_CHANGE = 0.1
# Five thermocouples took 0.44 s on a meter of the same design.
_CHANNEL_S = 0.1


class Meter34970A(Instrument, Meter):
    """It owns the mainframe's scan list, and replaces any that it finds.

    `switch_channels` are the patches' if the mainframe also switches them. The two drivers then share a link.
    `options` are those of `Instrument`.
    """

    model = "34970A"
    factory_flow_control = "xon-xoff"

    def __init__(
        self,
        resource: str,
        channels: Sequence[MeterChannel],
        switch_channels: Iterable[int] = (),
        **options: Any,
    ) -> None:
        Instrument.__init__(self, resource, **options)
        Meter.__init__(self, channels)
        self._switch_channels = sorted(switch_channels)
        self.check_beside_switch(channels, self._switch_channels)
        self.shares_switch = bool(self._switch_channels)
        self._set_ups = _set_ups(channels)
        self._configuration: str | None = None

    @classmethod
    def check_channels(cls, channels: Sequence[MeterChannel]) -> None:
        for wanted in channels:
            for channel in filter(None, (wanted.channel, wanted.excitation_channel)):
                if not re.fullmatch(r"[123](0[1-9]|1[0-9]|20)", channel):
                    raise ValueError(
                        f"{wanted.name}: a channel is the slot (1 to 3) then 01 to 20, such as 201, "
                        f"not {channel!r}"
                    )
            if problem := _unmet_need(wanted):
                raise ValueError(f"{wanted.name}: {problem}")
        if taken := {wanted.channel for wanted in channels} & {c.excitation_channel for c in channels}:
            raise ValueError(f"channel {min(taken)} is both a reading's and an excitation_channel")

    @classmethod
    def check_beside_switch(cls, channels: Sequence[MeterChannel], switch_channels: Iterable[int]) -> None:
        patch_slots = {channel // 100 for channel in switch_channels}
        for channel in _set_ups(channels):
            if channel // 100 in patch_slots:
                raise ValueError(
                    f"channel {channel} is on a card that holds patches, and a scanned card cannot switch "
                    "them. Put the readings on a card of their own"
                )

    def __exit__(self, *_: object) -> None:
        # A card that is left in the scan list could not hold the patches of the next test.
        with suppress(InstrumentError), self.session():
            self.link.query_number("ROUT:SCAN (@);:ROUT:SCAN:SIZE?")
        self.link.close()

    def identify(self) -> str:
        identity = ieee488.identify(self.link, Switch34970A.mainframes)
        self.link.write("ABOR")
        if not ieee488.read_flag(self.link, "INST:DMM:INST"):
            raise self.link.error("it has no internal meter", "Use a mainframe that has one")
        for slot in sorted({channel // 100 for channel in self._set_ups}):
            self._check_card(slot, _CARDS[read_card(self.link, slot, _CARDS)])
        self._configure()
        return identity

    def read_inputs(self) -> list[float | str]:
        with self.session():
            relays = self._read_relays()
            if self._read_configuration() != self._configuration:
                self._configure()
            found = self._scan()
            if self._read_relays() != relays:
                raise self.link.error("its scan moved the patches' relays", "Use a separate meter")
        return [_input_of(wanted, found) for wanted in self.channels]

    def _check_card(self, slot: int, count: int) -> None:
        for channel in self._set_ups:
            if channel // 100 == slot and channel % 100 > count:
                raise self.link.error(f"its card has no channel {channel}", "Correct the channel")
        gauges = [int(wanted.channel) for wanted in self.channels if wanted.sensor == "strain"]
        for channel in (gauge for gauge in gauges if gauge // 100 == slot):
            sense = channel + count // 2
            if sense % 100 > count or sense in self._set_ups:
                raise self.link.error(
                    f"the gauge on channel {channel} needs channel {sense} for its sense wires",
                    f"Put each gauge on 01 to {count // 2:02d}, and leave its partner free",
                )

    def _configure(self) -> None:
        # Each CONF replaces the scan list, so that comes last.
        scan = f"ROUT:SCAN {_listed(self._set_ups)};:TRIG:SOUR IMM;:TRIG:COUN 1"
        for commands in (*self._set_ups.values(), scan):
            self.link.write(commands)
            ieee488.check_errors(self.link, "SYST:ERR?")
        self._configuration = self._read_configuration()

    def _read_configuration(self) -> str:
        """Anyone can press its keys. The reply is only compared with an earlier one, so any form will do."""
        scanned = _listed(self._set_ups)
        queries = ["ROUT:SCAN?", "TRIG:SOUR?", "TRIG:COUN?", f"CONF? {scanned}", f"CALC:SCAL:STAT? {scanned}"]
        if junctions := [int(wanted.channel) for wanted in self.channels if wanted.sensor == "thermocouple"]:
            queries += [f"TEMP:TRAN:TC:CHEC? {_listed(junctions)}", f"UNIT:TEMP? {_listed(junctions)}"]
        return self.link.query(";:".join(queries))

    def _read_relays(self) -> str:
        return self.link.query(f"ROUT:CLOS? {_listed(self._switch_channels)}") if self.shares_switch else ""

    def _scan(self) -> dict[int, float]:
        ieee488.wait_for(self.link, "INIT", _CHANNEL_S * len(self._set_ups))
        ieee488.check_errors(self.link, "SYST:ERR?")
        # Unlike READ?, this can be asked again, and so a flipped digit is caught.
        reply = self.link.query_twice("FETC?")
        fields = reply.split(",")
        if len(fields) != len(self._set_ups) or not all(map(_NUMBER.fullmatch, fields)):
            raise self.link.unexpected(reply)
        # Values come by rising channel, in whatever order they were listed.
        return dict(zip(sorted(self._set_ups), map(float, fields), strict=True))


def _unmet_need(wanted: MeterChannel) -> str | None:
    if wanted.excitation_v is not None or (wanted.sensor == "bridge" and not wanted.excitation_channel):
        return (
            "this meter supplies no excitation. For a bridge, wire the supply to a channel too, "
            "and give that as excitation_channel in place of excitation_v"
        )
    if wanted.sensor == "strain" and wanted.bridge != "quarter":
        return (
            'this meter reads a single gauge (bridge = "quarter") by its resistance. '
            'Read a bridge of gauges as sensor = "bridge"'
        )
    return f"range_v is at most {_HIGHEST_RANGE_V}" if wanted.range_v > _HIGHEST_RANGE_V else None


def _listed(channels: Iterable[int]) -> str:
    return f"(@{','.join(map(str, sorted(channels)))})"


def _set_ups(channels: Sequence[MeterChannel]) -> dict[int, str]:
    """The commands for each channel of the scan."""
    set_ups = {}
    for wanted in channels:
        number = int(wanted.channel)
        where = _listed([number])
        set_ups[number] = {
            "voltage": f"CONF:VOLT:DC {wanted.range_v:g},{where}",
            "bridge": f"CONF:VOLT:DC {_BRIDGE_RANGE_V:g},{where}",
            "strain": f"CONF:FRES {wanted.gauge_ohm * (1 + _MOST_RESISTANCE_CHANGE):g},{where}",
            # CONF turns the check off, and without it a broken thermocouple reads some hundreds of degrees.
            "thermocouple": f"CONF:TEMP TC,{wanted.thermocouple},{where};"
            f":TEMP:TRAN:TC:CHEC ON,{where};:UNIT:TEMP C,{where}",
        }[wanted.sensor]
        if wanted.excitation_channel:
            supply = int(wanted.excitation_channel)
            set_ups[supply] = f"CONF:VOLT:DC AUTO,{_listed([supply])}"
    return set_ups


def _input_of(wanted: MeterChannel, found: dict[int, float]) -> float | str:
    value = found[int(wanted.channel)]
    if wanted.sensor == "thermocouple":
        low_c, high_c = THERMOCOUPLE_RANGE_C[wanted.thermocouple]
        return value if low_c < value < high_c else BROKEN_WIRE
    if abs(value) > _OVERLOADED:
        return BROKEN_WIRE if wanted.sensor == "strain" else OVERLOAD
    if wanted.sensor == "strain":
        change = value / wanted.gauge_ohm - 1
        is_gauge = abs(change) < _MOST_RESISTANCE_CHANGE
        return change / wanted.gauge_factor if is_gauge else f"not a gauge of {wanted.gauge_ohm:g} ohm"
    if wanted.excitation_channel:
        supply_v = found[int(wanted.excitation_channel)]
        return 1000 * value / supply_v if _LEAST_EXCITATION_V < supply_v < _OVERLOADED else "no excitation"
    return value
