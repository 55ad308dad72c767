"""What the latent analysis finds. Drawing these, or placing a new sweep, needs numpy alone."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ...acquisition import Spectra
from ..autoencoders import Floats
from ..verdicts.impedance.weather import WeatherModel
from .ellipses import UNIT_CIRCLE, ellipse_outline
from .model import MapModel
from .orientation import at_true_distance

Integers = NDArray[np.int64]
SYNTHETIC_PER_STEP = 200
# With this margin on the scatter, sound sweeps of both simulated specimens stay inside the ellipse.
SOUND_MARGIN = 1.25


@dataclass(frozen=True)
class Indicators:
    """The paper's indicators for one sensor, [step]: means over seeds, each from 0 to 1 within the sensor.

    A spread is the standard deviation between the seeds.
    """

    density: Floats
    density_spread: Floats
    # The 95 % confidence interval of the mean.
    density_low: Floats
    density_high: Floats
    hull_volume: Floats
    hull_spread: Floats
    # With the step before; NaN at the first.
    ellipse_overlap: Floats
    overlap_spread: Floats
    # [matrix_steps, matrix_steps], which index the steps: all of them, or an even choice in a long run.
    overlap_matrix: Floats
    matrix_steps: Integers
    # The three read together: how many point to a change, 0 to 3, and which, in words.
    signs: Integers
    readings: tuple[str, ...]


@dataclass(frozen=True)
class Placement:
    """Where a sweep falls on an existing map."""

    latent: tuple[float, float, float]
    drift: float
    # None if it is near no known state.
    cluster: int | None


@dataclass(frozen=True)
class SeriesMap:
    """One sensor's sweeps that share a baseline, in that sensor's own latent space.

    The baseline is at the origin. A sweep's distance from it is its drift, in percent of the baseline's
    resonant pattern.
    """

    sensor: str
    baseline_step: str
    # The sensor's name, with the baseline's where the sensor has several.
    label: str
    # The steps at which it has a usable sweep, in order.
    steps: tuple[str, ...]
    # From here, [sweep], in order of step and repeat. Sweeps with almost no valid points are left out.
    sequences: Integers
    step_index: Integers
    latent: Floats
    drift: Floats
    drift_spread: Floats
    # States are numbered in order of appearance; the baseline is 0.
    cluster: Integers
    # The furthest that a baseline sweep lies from the mean of the others. None without repeats.
    baseline_drift: float | None
    # Encoded synthetic spectra, [step, sample, 3]. They are not measurements.
    clouds: Floats = field(repr=False)
    indicators: Indicators = field(repr=False)
    model: MapModel = field(repr=False)
    # Where the encoders put each state, [cluster, 3], and how near a sweep must be to join it.
    cluster_centres: Floats = field(repr=False)
    cluster_radius: float
    # How far a sweep of the sound structure may drift. None in the maps that older versions saved.
    sound_drift: float | None = None

    @property
    def is_weather_free(self) -> bool:
        return self.model.weather is not None

    def step_means(self, values: Floats) -> Floats:
        """Averages `latent`, `drift` or any other [sweep, ...] array over repeats, giving [step, ...]."""
        starts = np.searchsorted(self.step_index, np.arange(len(self.steps)))
        return (np.add.reduceat(values, starts).T / np.bincount(self.step_index)).T

    def ellipse(self, step_index: int) -> Floats:
        """A closed outline on the first two axes, [vertex, 2]: round 95 % of a step's cloud.

        The baseline's is the circle of `sound_drift`, which does not swell when later steps lie far away.
        """
        if self.sound_drift and self.steps[step_index] == self.baseline_step:
            return self.sound_drift * UNIT_CIRCLE
        return ellipse_outline(self.clouds[step_index])

    def place(self, spectra: Spectra) -> list[Placement | None]:
        """Puts sweeps on this map without refitting it. None for one with almost no valid points."""
        deviations, shortened = self.model.deviations(spectra)
        encoded, drifts, unexplained = self.model.locate(deviations)
        drift = drifts.mean(axis=0)
        latent = at_true_distance(encoded, drift)
        placements: list[Placement | None] = []
        for row, times in enumerate(shortened):
            distances = np.hypot(
                np.linalg.norm(self.cluster_centres - encoded[row], axis=1), unexplained[row]
            )
            cluster = int(distances.argmin()) if distances.min() <= self.cluster_radius else None
            placed = Placement(tuple(latent[row].tolist()), float(drift[row] * times), cluster)
            placements.append(placed if times else None)
        return placements

    def with_weather(self, weather: WeatherModel | None) -> "SeriesMap":
        """For sweeps that came after the fit: the map with what has been learnt of the weather since."""
        if weather is None or self.baseline_drift is None or not self.is_weather_free:
            return self
        model = replace(self.model, weather=weather)
        scatter = float(np.hypot(self.baseline_drift, model.leftover_drift()))
        return replace(self, model=model, sound_drift=SOUND_MARGIN * scatter)

    def foresee(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """Latent points [sweep, 3] and drifts as a refit will give them. NaN with almost no valid points.

        Training keeps distances from the baseline, but encoders misjudge that of a sweep they have not seen.
        So they give only the bearing.
        """
        deviations, shortened = self.model.deviations(spectra)
        distance = self.model.less_noise(np.linalg.norm(deviations, axis=1))
        distance = np.where(shortened > 0, distance, np.nan)
        return at_true_distance(self.model.locate(deviations)[0], distance), distance * shortened


@dataclass(frozen=True)
class JointMap:
    """All sensors in one latent space, from min-max scaled spectra. Its axes have no unit."""

    # From here, [sweep]. A long run is thinned evenly.
    sequences: Integers
    sensors: tuple[str, ...]
    steps: tuple[str, ...]
    latent: Floats
    # Encoded synthetic spectra, [group, sample, 3], and the (sensor, step) of each group.
    clouds: Floats = field(repr=False)
    groups: tuple[tuple[str, str], ...]
    # Sensors with another frequency grid or quantity than the majority.
    left_out: tuple[str, ...]
