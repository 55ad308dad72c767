import numpy as np
import pytest

from loadstep.sim.specimen import Bend, Bending

BEAM = Bending(failure_load_kn=94)


def test_an_uncracked_beam_springs_back_and_a_cracked_one_softens_and_stays_bent():
    assert BEAM.at(0, 12) == Bend()
    peaks_kn = [12, 20, 40, 60, 94]
    assert np.all(np.diff([load_kn / BEAM.at(load_kn, 0).deflection_mm for load_kn in peaks_kn]) < 0)
    assert np.all(np.diff([BEAM.at(0, peak_kn).deflection_mm for peak_kn in peaks_kn]) > 0)


def test_each_cycle_reaches_the_load_absorbs_energy_and_ends_at_the_residual():
    path = list(BEAM.path(0, 60, peak_kn=60, cycles=3, is_held=False))
    load_kn = [bend.load_kn for bend in path]
    assert load_kn.count(60) == 3 and path[-1] == BEAM.at(0, 60)
    assert np.trapezoid(load_kn, [bend.deflection_mm for bend in path]) > 0
    assert list(BEAM.path(20, 60, peak_kn=20, cycles=3, is_held=True))[-1] == BEAM.at(60, 60)


@pytest.mark.parametrize("peak_kn", [0, 10, 45])
@pytest.mark.parametrize("deflection_mm", [1, 2.5, 9])
def test_displacement_control_reaches_its_deflection(deflection_mm, peak_kn):
    load_kn = BEAM.load_at_kn(deflection_mm, peak_kn)
    assert BEAM.at(load_kn, peak_kn).deflection_mm == pytest.approx(deflection_mm)
