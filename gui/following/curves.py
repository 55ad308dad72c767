"""Loads the arrays that a view asks for, in a thread, since the run may lie on a slow disk."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...acquisition import QUANTITIES, Quantity, Run, Sweep, mean_spectrum, whole_if_any

Loaded = TypeVar("Loaded")
_BASELINES_KEPT = 32
# Enough for the eye; a baseline may have a thousand repeats.
_BASELINE_REPEATS = 100


@dataclass(frozen=True)
class SweepCurve:
    """Complex impedance or, where the run holds nothing else, its one real `quantity`."""

    frequency_hz: NDArray[np.float64]
    values: NDArray[Any]
    quantity: str
    is_whole: bool = True

    @property
    def quantities(self) -> list[Quantity]:
        """Those that it can be shown as."""
        return list(QUANTITIES.values()) if np.iscomplexobj(self.values) else [QUANTITIES[self.quantity]]

    def shown_as(self, quantity: Quantity) -> NDArray[np.floating]:
        """In the quantity's shown unit. NaN if the curve does not hold it."""
        if np.iscomplexobj(self.values):
            with np.errstate(all="ignore"):
                return quantity.shown_per_unit * quantity.of_impedance(self.values)
        return self.values * (quantity.shown_per_unit if self.quantity == quantity.name else np.nan)


class Loader:
    """Keeps one job for each asker, the newest."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1)
        self._jobs: dict[object, tuple[object, Future[Any]]] = {}
        self._waiting: set[object] = set()
        self._baselines: dict[object, SweepCurve] = {}
        self.problem = ""

    def request(self, asker: object, key: object, job: Callable[[], Loaded]) -> Loaded | None:
        """The job's result, or None for now. `key` says whether it is the same job as the last."""
        known, future = self._jobs.get(asker, (None, None))
        if future is None or known != key:
            if future:
                future.cancel()
            future = self._pool.submit(job)
            self._jobs[asker] = key, future
        if not future.done():
            self._waiting.add(asker)
            return None
        self.problem = str(future.exception() or "")
        return None if self.problem else future.result()

    def served(self) -> set[object]:
        """The askers whose arrays have arrived since the last call."""
        done = {asker for asker in self._waiting if self._jobs[asker][1].done()}
        self._waiting -= done
        return done

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def baseline(self, run: Run, sweeps: list[Sweep], corrected: bool) -> SweepCurve:
        """For use inside a job."""
        key = (corrected, *(sweep.sequence for sweep in sweeps))
        if key not in self._baselines:
            if len(self._baselines) >= _BASELINES_KEPT:
                del self._baselines[next(iter(self._baselines))]
            alike = whole_if_any([sweep for sweep in sweeps if sweep.grid == sweeps[0].grid])
            self._baselines[key] = mean_curve(run, alike[:_BASELINE_REPEATS], corrected)
        return self._baselines[key]


def mean_curve(run: Run, sweeps: list[Sweep], corrected: bool = True) -> SweepCurve:
    spectra = run.spectra(sweeps, corrected)
    rows = spectra.values if spectra.impedance_ohm is None else spectra.impedance_ohm
    return SweepCurve(
        spectra.frequency_hz, mean_spectrum([rows]), spectra.quantity, spectra.is_measured is None
    )
