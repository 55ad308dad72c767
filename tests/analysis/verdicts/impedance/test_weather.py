"""Taking the weather out of sweeps, for the latent maps."""

import numpy as np
import pytest

from loadstep.acquisition import Spectra
from loadstep.analysis.archive import from_bytes, to_bytes

from .spectrum_models import uneven_modes

GRID = np.linspace(20e3, 80e3, 801)


def as_spectra(*ohm):
    return Spectra(GRID, np.array(ohm), np.real(ohm), "resistance_ohm")


@pytest.fixture
def learnt(specimen_of):
    specimen = specimen_of([uneven_modes(0, GRID, mode_count=30, noise=1e-4)])
    specimen.weather()
    return specimen, from_bytes(to_bytes(specimen.feed.detector.weather(("0", "0"))))


def test_warmth_goes_and_damage_stays(learnt):
    specimen, weather = learnt
    raw = as_spectra(*specimen.sweeps(0), *specimen.sweeps(3.5), *specimen.sweeps(-3, damage=1e-3))
    clean = weather.remove(raw)

    def distances(values):
        return np.sqrt(np.nanmean((values - raw.values[0]) ** 2, axis=1))

    _, warm, cracked = distances(clean.values)
    assert warm < distances(raw.values)[1] / 8
    assert 3 * warm < cracked
    assert warm < distances(weather.leftovers().values).max() < 2 * cracked


def test_what_was_not_measured_stays_unknown(learnt):
    specimen, weather = learnt
    (ohm,) = specimen.sweeps(2)
    holed, lost = weather.remove(
        as_spectra(np.where(abs(GRID - 50e3) < 3e3, np.nan, ohm), ohm * np.nan)
    ).values
    assert np.isnan(holed[abs(GRID - 50e3) < 2.5e3]).all()
    assert np.isfinite(holed).mean() > 0.85
    assert np.isnan(lost).all()


def test_a_change_that_nothing_shows_to_be_weather_is_left_in(specimen_of):
    specimen = specimen_of([uneven_modes(0, GRID, mode_count=30)], quantity="resistance_ohm")
    specimen.step(damage=3e-3)
    values = np.real([*specimen.sweeps(), *specimen.sweeps(damage=3e-3)])
    clean = specimen.feed.detector.weather(("0", "0")).remove(Spectra(GRID, None, values, "resistance_ohm"))
    assert np.nanstd(np.diff(clean.values, axis=0)) == pytest.approx(np.std(np.diff(values, axis=0)), rel=0.1)
