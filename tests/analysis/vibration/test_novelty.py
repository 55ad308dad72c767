import subprocess
import sys

import numpy as np
import pytest

from loadstep.analysis.vibration import study_vibration
from loadstep.analysis.archive import load_archive, save_archive
from loadstep.analysis.vibration import VibrationStudy, spectra


def alarms(study):
    return {step.step: step.alarm for step in study.steps}


@pytest.mark.parametrize("blow", [False, True])
@pytest.mark.parametrize("baseline_count", [1, 4])
def test_damage_alarms_and_the_level_of_excitation_does_not(shake, record_run, blow, baseline_count):
    run = record_run(
        *[("base", shake(blow=blow)) for _ in range(baseline_count)],
        *[(f"x{level}", shake(level=level, blow=blow)) for level in (0.3, 1, 2, 10)],
        ("cracked", shake(0.05, blow=blow)),
        ("broken", shake(0.3, blow=blow)),
    )
    study = study_vibration(run)
    assert list(alarms(study).values()) == [None, False, False, False, False, True, True]
    assert [mode.baseline_hz for mode in study.modes] == pytest.approx([14, 55, 128], rel=0.015)
    for mode in study.modes:
        assert mode.change_percent[-2:] == pytest.approx([-5, -30], abs=2)
    assert "first changed at cracked" in study.summary
    healthy, cracked, broken = study.recordings[-3:]
    assert healthy.drift_db < cracked.drift_db < broken.drift_db
    assert np.linalg.norm(healthy.latent) < np.linalg.norm(broken.latent) <= broken.drift_db


def test_a_change_of_damping_alone_alarms(shake, record_run):
    run = record_run(*[("base", shake(damping=0.004)) for _ in range(3)], ("loose", shake(damping=0.08)))
    assert "another shape" in study_vibration(run).steps[-1].summary


def test_a_recorded_temperature_widens_the_allowance(shake, record_run):
    run = record_run(
        *[("base", shake(blow=True), {"temperature_c": 10}) for _ in range(4)],
        ("warm", shake(0.012, blow=True), {"temperature_c": 35}),
        ("same", shake(0.012, blow=True), {"temperature_c": 10}),
    )
    assert alarms(study_vibration(run)) == {"base": None, "warm": False, "same": True}


def test_later_recordings_change_no_earlier_verdict(shake, record_run):
    before = study_vibration(record_run(("base", shake()), ("one", shake(0.01))))
    after = study_vibration(record_run(("base", shake(seconds=64)), ("base", shake()), ("two", shake(0.2))))
    assert after.recordings[1].score == before.recordings[1].score


def test_faults_of_measurement_are_named_and_raise_no_alarm(shake, record_run, tmp_path):
    gappy, dead, missing = shake(), shake(), shake()
    gappy[:, 1000:2500] = gappy[:, 5000:5010] = missing[0] = np.nan
    dead[1] = 0.25
    run = record_run(
        ("base", shake()),
        ("base", shake()),
        ("gaps", gappy),
        ("dead", dead),
        ("missing", missing),
        ("clipped", shake().clip(-0.5, 0.5), {"clipped": "ab"}),
        ("quiet", shake(level=0)),
        ("short", shake(seconds=0.1)),
    )
    study = study_vibration(run)
    assert list(alarms(study).values()) == [None, False, False, False, False, None, None]
    for step, words in zip(
        study.steps[2:], ["b is constant", "a has under", "clipped", "noise floor", "longer"], strict=True
    ):
        assert words in step.summary
    save_archive(tmp_path / "study", study)
    assert load_archive(tmp_path / "study").steps == study.steps


def test_mixed_rates_and_channel_sets(shake, record_run):
    fast = {"channels": ("c", "d"), "rate_hz": 2048.0, "repeat": 0}
    run = record_run(
        ("base", shake()),
        ("base", shake(rate_hz=2048), fast),
        ("fewer", shake()[:1], {"channels": ("a",)}),
        ("faster", shake(rate_hz=1024), {"rate_hz": 1024.0}),
        ("slower", shake(rate_hz=300), {"rate_hz": 300.0}),
        ("new", shake(), {"channels": ("e", "f")}),
        ("local", shake()),
        ("local", shake(0.1, rate_hz=2048), fast),
    )
    study = study_vibration(run)
    assert list(alarms(study).values()) == [None, False, False, False, None, True]
    assert "No usable recording" in study.steps[4].summary
    assert len({mode.series for mode in study.modes}) == 2


@pytest.mark.parametrize("count", [1, 3, 200])
def test_tiny_recordings_get_no_verdict(record_run, count):
    noise = np.random.default_rng(count).standard_normal((2, 2, count))
    assert alarms(study_vibration(record_run(("base", noise[0]), ("next", noise[1])))) == {
        "base": None,
        "next": None,
    }


def test_a_run_without_vibration(record_run):
    assert study_vibration(record_run()) == VibrationStudy()


def test_the_density_has_its_units_however_the_record_is_read(record_run, monkeypatch):
    run = record_run(("base", 3 * np.random.default_rng(0).standard_normal((2, 50_001)) + 10))
    whole = study_vibration(run).recordings[0].channels[0]
    assert whole.rms == pytest.approx(3, rel=0.02)
    assert whole.density[5:].mean() == pytest.approx(9 / 256, rel=0.05)
    monkeypatch.setattr(spectra, "_PIECE_VALUES", 20_000)
    np.testing.assert_allclose(
        study_vibration(run).recordings[0].channels[0].density, whole.density, rtol=1e-3
    )


def test_the_study_needs_neither_torch_nor_scikit_learn():
    code = "import sys, loadstep.analysis.vibration.study; assert not {'torch', 'sklearn'} & {*sys.modules}"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_real_beam_frequencies_and_verdicts(dwells, record_run):
    options = {"rate_hz": 5000.0, "channels": ("low",)}
    rows = [dwells["acceleration"][dwells["state"] == state, :1] for state in range(6)]
    run = record_run(
        *[("base", row, options) for row in rows[0][:4]],
        *[(f"state {state}", row, options) for state in range(6) for row in rows[state][4:9]],
    )
    study = study_vibration(run)
    assert study.modes[0].frequency_hz[1:] == pytest.approx(
        [26.17, 28.23, 30.82, 33.87, 37.54, 41.96], rel=0.02
    )
    assert [result.alarm for result in study.recordings[4:]] == [False] * 5 + [True] * 25
