"""What is really connected to the analyzer's terminals, whatever the switch believes."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np

from ..specimen import FrpBeam, Leads

OPEN_OHM, SHORT_OHM = 1e15, 1e-12
_NOISE = 100


class Wiring:
    def __init__(
        self, beam: FrpBeam, channels: Mapping[int, int], short_channel: int | None, noise_stream: int
    ) -> None:
        self.beam, self.channels = beam, dict(channels)
        self._short_channel, self._noise_stream = short_channel, noise_stream
        # Held by every instrument while it handles a message.
        self.lock = threading.RLock()
        self.on_connection: Callable[[int], None] = lambda _patch: None
        self.closed: set[int] = set()
        # Set by the switch: its series resistance, and channels whose common is not wired to the analyzer.
        self.switch_ohm = 0.0
        self.unreached: set[int] = set()
        self.struck: list[str] = []
        self._clipped_to: int | None = None
        self._connections: Counter[tuple[int, ...]] = Counter()
        self.repair()
        self.stage(0, 0, 0, 0, 0, beam.ambient_c(0, 0))

    @property
    def closed_patches(self) -> set[int]:
        return {self.channels[channel] for channel in (self.closed - self.unreached) & self.channels.keys()}

    def stage(
        self,
        peak_load_kn: float,
        held_load_kn: float,
        step_index: int,
        repeat: int,
        elapsed_h: float,
        temperature_c: float,
    ) -> None:
        self.temperature_c, self._elapsed_h = temperature_c, elapsed_h
        self._loads_kn, self._step = (peak_load_kn, held_load_kn), (step_index, repeat)
        self._leads = None

    def clip_to(self, patch: int | None) -> None:
        self._clipped_to, self._leads = patch, None
        if patch is not None:
            self.on_connection(patch)

    def set_closed(self, channels: set[int]) -> None:
        newly_closed, self.closed, self._leads = channels - self.closed, channels, None
        for channel in sorted(newly_closed & self.channels.keys()):
            self.on_connection(self.channels[channel])

    def spoil(self, fault: str, patch: int, other_patch: int) -> None:
        self.struck.append(fault)
        if fault == "stuck_relay":
            self._welded.add(patch)
        elif fault == "swapped_leads":
            self._leads_to[patch], self._leads_to[other_patch] = (
                self._leads_to[other_patch],
                self._leads_to[patch],
            )
        else:
            self._dead_ohm[patch] = OPEN_OHM if fault == "open_patch" else SHORT_OHM
        self._leads = None

    def repair(self) -> None:
        self._welded: set[int] = set()
        self._leads_to = list(range(len(self.beam.positions_m)))
        self._dead_ohm: dict[int, float] = {}
        self._leads = None

    def read_ohm(self, frequency_hz: np.ndarray, noise_scale: float) -> np.ndarray:
        leads = self._leads = self._leads or self._make_contact()
        admittance_s = np.full(frequency_hz.size, self._fixed_s, complex)
        for patch in self._patches:
            admittance_s += 1 / patch.impedance_ohm(frequency_hz)
        return leads.read_ohm(1 / admittance_s + self.switch_ohm, frequency_hz, noise_scale)

    def _make_contact(self) -> Leads:
        wanted = self.closed_patches | {self._clipped_to} | self._welded
        reached = sorted(self._leads_to[patch] for patch in wanted if patch is not None)
        peak_kn, held_kn = self._loads_kn
        self._patches = [
            self.beam.patch(patch, peak_kn, self.temperature_c, held_kn, self._elapsed_h)
            for patch in reached
            if patch not in self._dead_ohm
        ]
        self._fixed_s = 1 / (SHORT_OHM if self._short_channel in self.closed - self.unreached else OPEN_OHM)
        self._fixed_s += sum(1 / self._dead_ohm[patch] for patch in reached if patch in self._dead_ohm)
        # Noise depends on the step, repeat and patch, so a resumed run goes on as it would have.
        key = (*self._step, len(reached), *reached)
        self._connections[key] += 1
        seed = [self.beam.seed, _NOISE, self._noise_stream, self._connections[key], *key]
        return Leads(self.beam.noise, np.random.default_rng(seed))
