import numpy as np
import pytest
from scipy.stats import spearmanr

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis.latent import SavedMaps, fit_map
from loadstep.analysis.study import judge_run, sweeps_by_series
from loadstep.sim.specimen import BeamPatch, Rod

GRID_HZ = np.linspace(20e3, 100e3, 1201)
WARMING_K = (0, 0, 0, 0, 3, -2, 4, -3, 1, -4, 2)
# Of patch 0. The last sweep is of a broken specimen.
DAMAGE = np.array([0, 0, 0, 0, 0, 0, 0.1, 0.3, 0.5, 0.8, 5]) / 100
CRACKED, SOUND = ("0", "baseline"), ("1", "baseline")


def write_run(path, model, grids_hz=None, count=None):
    rng = np.random.default_rng(0)
    with extend_run(path, simulated=True) as writer:
        for index, (warming_k, damage) in enumerate(zip(WARMING_K[:count], DAMAGE[:count], strict=True)):
            step, repeat = ("baseline", index) if index < 4 else (str(index), 0)
            if not repeat:
                writer.begin_step(step)
            grid_hz = (grids_hz or {}).get(index, GRID_HZ)
            for patch in range(4):
                specimen = model(11, grid_hz, patch=patch)
                ohm = specimen.measure(rng, warming_k, damage * (patch == 0), elapsed_h=6 * max(index - 3, 0))
                values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
                writer.add_sweep(str(patch), step, repeat, grid_hz, values)
    return open_run(path)


def maps_of(run):
    weather, series = judge_run(run).examination.weather, sweeps_by_series(run)
    return [fit_map(run, series[key], 0, weather[key]) for key in (CRACKED, SOUND)]


@pytest.fixture(scope="module", params=[BeamPatch, Rod])
def mapped(request, tmp_path_factory):
    run = write_run(tmp_path_factory.mktemp("weather") / "run.h5", request.param)
    return run, *maps_of(run)


def test_drift_follows_the_damage_and_not_the_warmth(mapped):
    run, cracked, sound = mapped
    assert spearmanr(cracked.drift[5:], DAMAGE[5:])[0] > 0.9
    assert sound.drift.max() < sound.sound_drift
    raw = fit_map(run, sweeps_by_series(run)[SOUND], 0)
    assert (sound.is_weather_free, raw.is_weather_free) == (True, False)
    assert raw.drift.max() > 2 * sound.drift.max()


def test_the_ellipse_does_not_swell_to_hold_the_damage(mapped):
    _, cracked, _ = mapped
    radius = np.linalg.norm(cracked.ellipse(0), axis=1)
    assert np.linalg.norm(cracked.latent[-2:, :2], axis=1).min() > radius.max()


def test_a_saved_map_takes_out_the_weather_by_itself(mapped, tmp_path):
    run, *maps = mapped
    SavedMaps.of(run, maps).save(tmp_path / "maps")
    placed = SavedMaps.load(tmp_path / "maps").place(run)
    for found in maps:
        np.testing.assert_allclose([placed[n].latent for n in found.sequences], found.latent, atol=0.05)


def test_a_sweep_on_a_new_day_is_foreseen_where_a_refit_puts_it(tmp_path):
    before, after = (maps_of(write_run(tmp_path / f"{n}.h5", BeamPatch, count=n))[1] for n in (4, 5))
    run = open_run(tmp_path / "5.h5")
    warm = run.spectra([sweep for sweep in run.sweeps if sweep.series == SOUND][-1:])
    live = before.with_weather(after.model.weather)
    assert abs(live.foresee(warm)[1][0] - after.drift[-1]) < 0.05 * after.sound_drift
    assert abs(before.foresee(warm)[1][0] - after.drift[-1]) > 0.2 * after.sound_drift
    assert live.sound_drift == pytest.approx(after.sound_drift, 0.1)


def test_sweeps_on_other_grids_are_mapped_over_the_shared_band_or_left_out(tmp_path):
    grids_hz = {7: np.linspace(10e3, 130e3, 2001), 8: np.linspace(30e3, 100e3, 701), 9: GRID_HZ[:400]}
    run = write_run(tmp_path / "run.h5", BeamPatch, grids_hz)
    cracked, sound = maps_of(run)
    assert sound.steps == ("baseline", "4", "5", "6", "7", "8", "10")
    assert sound.drift.max() < sound.sound_drift
    assert (np.diff(cracked.drift[-4:]) > 0).all()
