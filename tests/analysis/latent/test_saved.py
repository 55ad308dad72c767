from dataclasses import replace

import numpy as np
import pytest

from loadstep.acquisition import InputError, extend_run, open_run
from loadstep.analysis import study_run
from loadstep.analysis.latent import SavedMaps
from loadstep.sim import FrpBeam

# The first three are nearest to where the beam breaks.
PATCH_COUNT = 4


def save(path, seed, specimen="", load_kn=0, temperature_c=20):
    beam, rng, frequency_hz = FrpBeam(seed=seed), np.random.default_rng(0), np.linspace(10e3, 100e3, 401)
    with extend_run(path, simulated=True) as writer:
        if specimen:
            writer.set_details(specimen=specimen)
        writer.begin_step("baseline")
        for repeat, patch in np.ndindex(6, PATCH_COUNT):
            ohm = beam.measure(patch, frequency_hz, load_kn, temperature_c, rng)
            values = {"resistance_ohm": ohm.real, "reactance_ohm": ohm.imag}
            writer.add_sweep(str(patch), "baseline", repeat, frequency_hz, values)
    return open_run(path)


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    run = save(tmp_path_factory.mktemp("saved") / "run.h5", 0, "B1")
    SavedMaps.of(run, study_run(run).maps.values()).save(run.path.with_suffix(".model"))
    return SavedMaps.load(run.path.with_suffix(".model"))


def test_names_decide_where_both_have_one(maps, tmp_path):
    with pytest.raises(InputError, match="another specimen: it names 'B2', and the model 'B1'"):
        maps.place(save(tmp_path / "other.h5", 0, "B2"))
    assert all(maps.place(save(tmp_path / "same.h5", 9, "b1")).values())


def test_without_names_the_patches_tell_another_specimen(maps, tmp_path):
    with pytest.raises(InputError, match="another specimen, or its patches"):
        maps.place(save(tmp_path / "run.h5", 9))
    with pytest.raises(InputError, match="another specimen, or its patches"):
        replace(maps, specimen="").place(save(tmp_path / "named.h5", 10, "B2"))


@pytest.mark.parametrize("temperature_c", [0, 20, 40])
def test_the_same_specimen_is_placed_after_it_broke(maps, tmp_path, temperature_c):
    placed = maps.place(save(tmp_path / "run.h5", 0, load_kn=100, temperature_c=temperature_c))
    assert min(placement.drift for placement in placed.values()) > 40
