"""The maps of one run, saved and then applied to a later run of the same specimen."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ...acquisition import InputError, Run
from ..archive import load_model, save_model
from .model import read_spectra
from .results import Placement, SeriesMap


@dataclass(frozen=True)
class SavedMaps:
    """By sensor: the map of its newest patch, measured with the load off."""

    maps: dict[str, SeriesMap]
    simulated: bool

    @classmethod
    def of(cls, run: Run, maps: Iterable[SeriesMap]) -> "SavedMaps":
        held = _held_steps(run)
        unloaded = {found.sensor: found for found in maps if found.baseline_step not in held}
        if not unloaded:
            raise InputError(f"{run.path} has no impedance sweeps to make a model from.")
        return cls(unloaded, run.simulated)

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
        return placements


def _held_steps(run: Run) -> set[str]:
    return {step.name for step in run.steps if step.held}
