import re
import tomllib

import numpy as np
import pytest

from loadstep.acquisition import InputError, load_plan, open_run
from loadstep.acquisition.running import check_bench
from loadstep.acquisition.survey import describe_survey
from loadstep.experiments.laboratory import SimulatedSite
from loadstep.instruments import Spectrum
from tests.lab import SMALL_PLAN, Operator, actions, write_plan

BANDS = [[10000, 19000], [55000, 64000]]
FIXTURES = {"switch": {"open_channel": 119, "short_channel": 120}, "simulation": {"noise": 1}}
STEPS = [{"name": "baseline", "repeats": 1}]


def banded(own):
    first, *others = SMALL_PLAN["sensors"]
    return {"sweep": {"bands_hz": BANDS}, "sensors": [first | {"bands_hz": own}, *others], "steps": STEPS}


def test_each_patch_is_swept_in_its_bands_and_still_corrected_for_the_leads(tmp_path):
    Operator().run(tmp_path, **banded([[28000, 46000]]), **FIXTURES)
    (whole := tmp_path / "whole").mkdir()
    Operator().run(whole, steps=STEPS, **FIXTURES)
    run, reference = open_run(tmp_path / "run.h5"), open_run(whole / "run.h5")
    assert [sweep.points for sweep in run.sweeps] == [81, 82, 82]
    found, expected = run.spectra(run.sweeps[1:2]), reference.spectra(reference.sweeps[1:2])
    assert found.frequency_hz[[0, 40, 41, -1]].tolist() == [10000, 19000, 55000, 64000]
    shared = np.isin(expected.frequency_hz, found.frequency_hz)
    raw = run.spectra(run.sweeps[1:2], corrected=False)
    errors = [abs(np.median(each.values[0] - expected.values[0, shared])) for each in (found, raw)]
    assert errors[0] < errors[1] / 5


def test_a_run_resumes_with_its_bands_and_with_no_others(tmp_path):
    for _ in range(2):
        Operator().run(tmp_path, **banded([[28000, 46000]]))
    assert actions(open_run(tmp_path / "run.h5")).count("plan") == 1
    with pytest.raises(InputError, match=r"bands_hz.*other frequencies"):
        Operator().run(tmp_path, **banded([[28000, 50000]]))


@pytest.mark.parametrize(
    ("band", "words"),
    [([5000, 20000], "lie between"), ([30000, 20000], "must rise"), ([20000, 20100], "fewer than two")],
)
def test_a_band_that_cannot_be_swept_is_named(tmp_path, band, words):
    with pytest.raises(InputError, match=rf"sensors\[1\].bands_hz.*{words}"):
        load_plan(write_plan(tmp_path, **banded([band])))


def test_the_survey_proposes_bands_that_a_plan_takes(tmp_path):
    plan = load_plan(write_plan(tmp_path, sweep={"points": 7201}))
    found = check_bench(plan, SimulatedSite(), tmp_path, lambda _: True, survey=True)
    texts = [result.text for result in found if result.subject.startswith("survey")]
    assert len(texts) == 3
    bands = tomllib.loads(re.search("bands_hz.*", texts[0])[0])["bands_hz"]
    assert 20 < load_plan(write_plan(tmp_path, **banded(bands))).frequency_hz("1").size < 401


def test_the_survey_finds_a_lone_resonance_and_says_where_there_is_none():
    frequency_hz = np.geomspace(10e3, 100e3, 401)
    plain_ohm = 1e8 / (1j * frequency_hz)
    assert "No resonance" in describe_survey(Spectrum(frequency_hz, plain_ohm))
    resonant_ohm = plain_ohm * (1 + 0.002 / (1 - (frequency_hz / 42e3) ** 2 + 0.02j))
    assert "[[38300, 46400]]" in describe_survey(Spectrum(frequency_hz, resonant_ohm))
