"""The maps of one run, saved and then applied to a later run of the same specimen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...acquisition import InputError, Run, Spectra, Sweep
from ..archive import load_model, save_model
from .model import read_spectra
from .results import Placement, SeriesMap

# Other patches drifted by 44 % or more among four real probes, and by 72 % or more among simulated beams.
_UNKNOWN_DRIFT_PERCENT = 40
# Damage hardly moves a patch's magnitude, and warmth moves all alike; patches differ by some 8 %.
_OTHER_PATCHES_SCATTER = 0.015
# With fewer, one broken patch could not be told from another set.
_FEWEST_PATCHES = 3


@dataclass(frozen=True)
class SavedMaps:
    """By sensor: the map of its newest patch, measured with the load off."""

    maps: dict[str, SeriesMap]
    simulated: bool
    # Empty where the run named none.
    specimen: str = ""

    @classmethod
    def of(cls, run: Run, maps: Iterable[SeriesMap]) -> "SavedMaps":
        held = _held_steps(run)
        unloaded = {found.sensor: found for found in maps if found.baseline_step not in held}
        if not unloaded:
            raise InputError(f"{run.path} has no impedance sweeps to make a model from.")
        return cls(unloaded, run.simulated, run.details.specimen)

    @classmethod
    def load(cls, path: Path | str) -> "SavedMaps":
        saved = load_model(path)
        if not isinstance(saved, cls):
            raise InputError(
                f"{path} holds no latent maps. Make it with `loadstep analyze RUN --save-model FILE`."
            )
        return saved

    def save(self, path: Path | str) -> None:
        save_model(path, self)

    def place(self, run: Run) -> dict[int, Placement | None]:
        """By `Sweep.sequence`, for the unloaded sweeps of the sensors that have a map."""
        if run.simulated != self.simulated:
            raise InputError(
                "Only one of the model and the run is simulated, so they are not of one specimen."
            )
        names = [name.strip().casefold() for name in (self.specimen, run.details.specimen)]
        if all(names) and names[0] != names[1]:
            raise InputError(
                f"{run.path} is of another specimen: it names {run.details.specimen!r}, and the model "
                f"{self.specimen!r}. Analyze it without the model, or use `loadstep compare`."
            )
        held = _held_steps(run)
        sweeps = [sweep for sweep in run.sweeps if sweep.sensor in self.maps and sweep.step not in held]
        if not sweeps:
            raise InputError(
                f"{run.path} has no sweeps of the model's sensors ({', '.join(self.maps)}). "
                "Give them the same names."
            )
        placements = {}
        for sensor, found in self.maps.items():
            for chunk, spectra in read_spectra(run, [sweep for sweep in sweeps if sweep.sensor == sensor]):
                placed = found.place(spectra)
                placements.update(zip((sweep.sequence for sweep in chunk), placed, strict=True))
        if not any(placements.values()):
            raise InputError(
                f"No sweep of {run.path} covers half of the model's band. Analyze it without the model."
            )
        if not all(names) and self._are_other_patches(run, sweeps, placements):
            raise InputError(
                f"{run.path} is of another specimen, or its patches were replaced or renamed: none begins "
                "like the model's baseline. Analyze it without the model, or use `loadstep compare`."
            )
        return placements

    def _are_other_patches(
        self, run: Run, sweeps: Sequence[Sweep], placements: Mapping[int, Placement | None]
    ) -> bool:
        """A break can shift every resonance as far as another specimen does, so the magnitudes decide."""
        firsts = {s.sensor: (s, placed) for s in reversed(sweeps) if (placed := placements[s.sequence])}
        if any(placed.drift < _UNKNOWN_DRIFT_PERCENT for _, placed in firsts.values()):
            return False
        ratios = np.array(
            [_log_magnitude_ratio(self.maps[s.sensor], run.spectra([s])) for s, _ in firsts.values()]
        )
        ratios = ratios[np.isfinite(ratios)]
        if len(ratios) < _FEWEST_PATCHES:
            return False
        return bool(np.median(np.abs(ratios - np.median(ratios))) > _OTHER_PATCHES_SCATTER)


def _log_magnitude_ratio(found: SeriesMap, spectra: Spectra) -> float:
    """Of a sweep's impedance to the map's baseline's. NaN unless both hold a magnitude."""
    baseline = found.model.baseline
    # The weights are one over the magnitude, or all alike where the run had none.
    if baseline.weights is None or spectra.impedance_ohm is None or not np.ptp(baseline.weights):
        return np.nan
    weights = np.interp(spectra.frequency_hz, baseline.frequency_hz, baseline.weights, np.nan, np.nan)
    ratios = np.abs(spectra.impedance_ohm[0]) * weights
    ratios = ratios[ratios > 0]
    return float(np.log(np.median(ratios))) if ratios.size else np.nan


def _held_steps(run: Run) -> set[str]:
    return {step.name for step in run.steps if step.held}
