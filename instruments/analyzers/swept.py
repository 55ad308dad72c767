"""Analyzers that sweep by themselves and hold the trace: the 4294A and the E4990A."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from .. import ieee488
from ..ieee488 import Setting
from ..protocols import Analyzer, Spectrum
from .segments import GRID_TOLERANCE_HZ, Segment, in_tables, split_grid

# The grid's own tolerance, and the rounding to 1 mHz of a segment's ends and of each point.
READ_BACK_TOLERANCE_HZ = GRID_TOLERANCE_HZ + 2e-3
READ_BACK_TOLERANCE_SHARE = 1e-7
# IEEE 488.2 sends 9.9E37 for overflow.
OVERFLOW_OHM = 1e30


class SweptAnalyzer(Analyzer):
    level_range_v = (0.005, 1.0)
    max_segment_points: ClassVar[int]
    # More than one for an analyzer that has `run_table`.
    max_table_segments: ClassVar[int] = 1
    error_query: ClassVar[str]
    # Commands that have no query form, sent ahead of the settings.
    preamble: ClassVar[str]

    @abstractmethod
    def settings(self, level_v: float, precision: int) -> dict[str, Setting]: ...

    @abstractmethod
    def run_segment(
        self, start_hz: str, stop_hz: str, count: int, sweep_type: str, duration_s: float
    ) -> None:
        """Returns once the sweep has ended."""

    def run_table(self, rows: list[tuple[str, str, int]], duration_s: float) -> None:
        """Like `run_segment`, for several linear ones. Each row is a start, a stop and a count."""
        raise NotImplementedError

    @abstractmethod
    def read_impedance_ohm(self, count: int) -> np.ndarray: ...

    @abstractmethod
    def read_frequency_hz(self, count: int) -> np.ndarray: ...

    def identify(self) -> str:
        return ieee488.identify(self.link, [self.model])

    def measure(self, frequency_hz: np.ndarray, level_v: float, precision: int) -> Iterator[Spectrum]:
        settings = self.settings(round(level_v, 3), precision)
        ieee488.wait_for(self.link, f"*CLS;{self.preamble};{ieee488.as_commands(settings)}")
        ieee488.check_errors(self.link, self.error_query)
        ieee488.read_back(self.link, settings)
        impedance_ohm = np.full(frequency_hz.size, complex(np.nan, np.nan))
        segments = split_grid(frequency_hz, self.max_segment_points)
        seam_percent = 0.0
        for table in in_tables(segments, self.max_table_segments, self.max_segment_points):
            start, stop = table[0].points.start, table[-1].points.stop
            shared_ohm = impedance_ohm[start]
            self._run(table, frequency_hz, self.sweep_duration_s(frequency_hz[start:stop], precision))
            impedance_ohm[start:stop] = self._read_checked(frequency_hz[start:stop])
            if abs(shared_ohm) > 0:
                seam_percent = max(
                    seam_percent, 100 * abs(impedance_ohm[start] - shared_ohm) / abs(shared_ohm)
                )
            if stop < frequency_hz.size:
                yield Spectrum(frequency_hz[:stop], impedance_ohm[:stop])
        found = ieee488.read_back(self.link, settings)
        summary = {"segments": len(segments), "worst_seam_percent": float(seam_percent)}
        yield Spectrum(frequency_hz, impedance_ohm, found | summary)

    def _run(self, table: list[Segment], frequency_hz: np.ndarray, duration_s: float) -> None:
        parts_hz = (frequency_hz[segment.points] for segment in table)
        rows = [(f"{part_hz[0]:.3f}", f"{part_hz[-1]:.3f}", part_hz.size) for part_hz in parts_hz]
        if len(rows) > 1:
            self.run_table(rows, duration_s)
        else:
            self.run_segment(*rows[0], "LOG" if table[0].is_logarithmic else "LIN", duration_s)

    def _read_checked(self, frequency_hz: np.ndarray) -> np.ndarray:
        count = frequency_hz.size
        impedance_ohm = self.read_impedance_ohm(count)
        swept_hz = self.read_frequency_hz(count)
        agrees = (
            np.abs(swept_hz - frequency_hz)
            <= READ_BACK_TOLERANCE_HZ + READ_BACK_TOLERANCE_SHARE * frequency_hz
        )
        if not agrees.all():
            index = agrees.argmin()
            raise self.link.error(
                f"it measured at {swept_hz[index]:.12g} Hz instead of {frequency_hz[index]:.12g} Hz"
            )
        ieee488.check_errors(self.link, self.error_query)
        return np.where(np.abs(impedance_ohm) < OVERFLOW_OHM, impedance_ohm, complex(np.nan, np.nan))
