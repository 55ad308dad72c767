"""A specimen, an analyzer and a switch, wired together and served on loopback."""

from collections.abc import Collection, Mapping
from contextlib import ExitStack
from typing import Literal, Self

import numpy as np

from ..choices import check_names
from ..specimen import STEP_INTERVAL_H, FrpBeam
from ..transducers import Transducer
from .agilent4294a import Simulated4294A
from .device import Device
from .faults import FAULTS, LASTING_FAULTS
from .hp4192a import Simulated4192A
from .keysight_e4990a import SimulatedE4990A
from .meter34970a import Simulated34970AWithMeter
from .quirks import QUIRKS
from .servers import HOST, PrologixServer, SocketServer
from .switch34970a import CARDS
from .wiring import Wiring

ANALYZERS = {"4294A": Simulated4294A, "4192A": Simulated4192A, "E4990A": SimulatedE4990A}
# A fault by chance strikes within about this many messages of a patch being connected.
_MESSAGES_TO_FAULT = {"analyzer": 100, "switch": 8}
_SWITCH_SHARE_OF_FAULTS = 0.2
_FAULTS_STREAM = 101


class SimulatedBench:
    """Serves an `analyzer` of that model and a switch, wired to the patches of a `beam`, while it is open.

    `channels` maps relay channels to patches (by default 101 onwards). Any other, such as `open_channel`, is
    an open circuit, except `short_channel`. `faults` gives the chance of each of FAULTS whenever a patch is
    connected, which is about once a sweep. `quirks` names QUIRKS. Another `noise_stream` gives the same
    specimen other noise. With `realtime` the instruments are as slow as real ones, and with `prologix` they
    are behind an adapter.

    `card` is the switch's. Without `joined_commons`, the upper half of its channels reaches nothing.
    `transducers` are wired to channels of the same mainframe, for its meter.
    """

    def __init__(
        self,
        beam: FrpBeam,
        analyzer: str = "4294A",
        channels: Mapping[int, int] | None = None,
        open_channel: int | None = None,
        short_channel: int | None = None,
        realtime: bool = False,
        faults: Mapping[str, float] | None = None,
        noise_stream: int = 0,
        prologix: bool = False,
        quirks: Collection[str] = (),
        card: str = "34901A",
        joined_commons: bool = True,
        transducers: Mapping[int, Transducer] | None = None,
    ) -> None:
        self._chances = dict(faults or {})
        check_names("analyzer", [analyzer], ANALYZERS)
        check_names("fault", self._chances, FAULTS)
        check_names("card", [card], CARDS)
        check_names("quirk", quirks, QUIRKS)
        if not all(0 <= chance <= 1 for chance in self._chances.values()):
            raise ValueError(f"a fault's chance is between 0 and 1, unlike {self._chances}")
        if channels is None:
            channels = {
                101 + 100 * (patch // 20) + patch % 20: patch for patch in range(len(beam.positions_m))
            }
        self._rng = np.random.default_rng([beam.seed, _FAULTS_STREAM, noise_stream])
        self._wiring = Wiring(beam, channels, short_channel, noise_stream)
        self._wiring.on_connection = self._roll_for_faults
        self._surroundings = (self._wiring, frozenset(quirks), realtime, self._rng)
        wired = (*channels, open_channel, short_channel, *(transducers or ()))
        slots = {channel // 100 for channel in wired if channel} or {1}
        self.mainframe = Simulated34970AWithMeter(*self._surroundings, slots, card, joined_commons)
        self.mainframe.transducers = transducers or {}
        self._devices: dict[str, Device] = {
            "analyzer": ANALYZERS[analyzer](*self._surroundings),
            "switch": self.mainframe,
        }
        self._has_adapter, self._quirks = prologix, quirks
        self._servers = ExitStack()

    def __enter__(self) -> Self:
        devices = self._devices.values()
        self.prologix: str | None = None
        if self._has_adapter:
            adapter = PrologixServer(devices, self._quirks)
            self._servers.callback(adapter.close)
            self.prologix = f"{HOST}:{adapter.port}"
        self.analyzer_resource, self.switch_resource = (
            f"GPIB0::{device.gpib_address}::INSTR" if self.prologix else self._serve(device)
            for device in devices
        )
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._servers.close()

    def add_analyzer(self, model: str) -> str:
        """Serves another analyzer on the same leads, free of wire faults, and returns its resource."""
        return self._serve(ANALYZERS[model](*self._surroundings))

    @property
    def temperature_c(self) -> float:
        return self._wiring.temperature_c

    @property
    def closed_channels(self) -> set[int]:
        return set(self._wiring.closed)

    @property
    def struck(self) -> list[str]:
        """The faults so far, in order."""
        return list(self._wiring.struck)

    def stage(
        self,
        peak_load_kn: float,
        held_load_kn: float = 0,
        step_index: int = 0,
        repeat: int = 0,
        *,
        elapsed_h: float | None = None,
        temperature_c: float | None = None,
    ) -> None:
        """Puts the specimen in the state that follows `peak_load_kn`, by default in that step's weather."""
        if elapsed_h is None:
            elapsed_h = step_index * STEP_INTERVAL_H
        if temperature_c is None:
            temperature_c = self._wiring.beam.ambient_c(step_index, repeat)
        with self._wiring.lock:
            self._wiring.stage(peak_load_kn, held_load_kn, step_index, repeat, elapsed_h, temperature_c)

    def connect(self, patch_index: int | None) -> None:
        """An operator clips the analyzer's leads to a patch, or takes them off."""
        with self._wiring.lock:
            self._wiring.clip_to(patch_index)

    def close_channel(self, channel: int) -> None:
        """Closes a relay from the switch's front panel."""
        with self._wiring.lock:
            self._wiring.set_closed(self._wiring.closed | {channel})

    def repair(self) -> None:
        """Undoes all LASTING_FAULTS."""
        with self._wiring.lock:
            self._wiring.repair()

    def inject(
        self,
        fault: str,
        *,
        after_messages: int = 0,
        target: Literal["analyzer", "switch"] = "analyzer",
        patch: int = 0,
        other_patch: int = 1,
    ) -> None:
        """One of LASTING_FAULTS strikes `patch` now. Any other strikes `target` after that many messages."""
        check_names("fault", [fault], FAULTS)
        with self._wiring.lock:
            if fault in LASTING_FAULTS:
                self._wiring.spoil(fault, patch, other_patch)
            else:
                self._devices[target].schedule(fault, after_messages)

    def _serve(self, device: Device) -> str:
        server = SocketServer(device)
        self._servers.callback(server.close)
        return server.resource

    def _roll_for_faults(self, patch: int) -> None:
        has_relay, count = patch in self._wiring.closed_patches, len(self._wiring.beam.positions_m)
        for fault, chance in self._chances.items():
            if self._rng.random() < chance and (has_relay or fault != "stuck_relay"):
                target = (
                    "switch" if has_relay and self._rng.random() < _SWITCH_SHARE_OF_FAULTS else "analyzer"
                )
                self.inject(
                    fault,
                    after_messages=int(self._rng.integers(_MESSAGES_TO_FAULT[target])),
                    target=target,
                    patch=patch,
                    other_patch=(patch + int(self._rng.integers(1, max(2, count)))) % count,
                )
