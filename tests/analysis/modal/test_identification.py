import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loadstep.analysis.modal import identify_modes, modal_assurance, summarize_response
from loadstep.sim.vibration import ShearFrame, SlenderBeam, record_g


def frequencies_hz(modes):
    return np.array([mode.frequency_hz for mode in modes])


def ambient(model, duration_s, rate_hz, seed=0, excitation="ambient"):
    return record_g(model, model.modes(), duration_s, rate_hz, np.random.default_rng(seed), excitation)


@pytest.mark.parametrize(
    ("model", "duration_s", "rate_hz"), [(ShearFrame(3), 120, 100), (SlenderBeam(3), 20, 512)]
)
def test_frequencies_damping_and_shapes_of_known_structures(model, duration_s, rate_hz):
    true = model.modes()
    modes = identify_modes(ambient(model, duration_s, rate_hz), rate_hz)
    assert frequencies_hz(modes) == pytest.approx(true.frequency_hz[:8], rel=0.015)
    assert np.median([mode.damping_percent for mode in modes]) == pytest.approx(2, rel=0.2)
    mac = modal_assurance(np.array([mode.shape for mode in modes]), true.shapes_at(model.positions_m).T[:8])
    assert np.diag(mac).min() > 0.95


def test_the_standard_error_is_the_real_scatter(shake):
    found = [identify_modes(shake(), 512) for _ in range(10)]
    deviations = [
        (mode.frequency_hz - true_hz) / mode.frequency_error_hz
        for modes in found
        for mode, true_hz in zip(modes, (14, 55, 128), strict=True)
    ]
    assert 0.7 < np.sqrt(np.mean(np.square(deviations))) < 1.5


@settings(max_examples=15)
@given(st.floats(3, 200), st.floats(0.003, 0.03), st.floats(1e-6, 1e6), st.floats(-10, 10))
def test_a_free_decay_is_found_at_any_frequency_scale_and_offset(frequency_hz, damping, scale, offset):
    angle = 2 * np.pi * frequency_hz * np.arange(4096) / 512
    decay = np.exp(-damping * angle) * np.cos(angle * np.sqrt(1 - damping**2))
    samples = np.outer([1, -0.5], decay) + 1e-4 * np.random.default_rng(0).standard_normal((2, 4096))
    mode = max(identify_modes(scale * (samples + offset), 512), key=lambda mode: mode.prominence_db)
    assert mode.frequency_hz == pytest.approx(frequency_hz, rel=1e-3)
    assert mode.damping_percent == pytest.approx(100 * damping, rel=0.1)
    assert mode.shape == pytest.approx([1, -0.5], abs=0.01)


def test_noise_hum_and_machines_are_no_modes(shake):
    noise = np.random.default_rng(1).standard_normal((4, 20_000))
    time_s = np.arange(20_000) / 512
    assert identify_modes(noise, 512) == []
    assert identify_modes(noise + np.sin(2 * np.pi * 50.02 * time_s), 512) == []
    modes = identify_modes(shake() + 0.5 * np.sin(2 * np.pi * 91 * time_s[:8192]), 512)
    assert frequencies_hz(modes) == pytest.approx([14, 55, 128], rel=0.015)


def test_recordings_of_any_length_and_level_pool_within_a_band(shake):
    gappy = shake(seconds=9, level=100)
    gappy[:, 1000:1500] = np.nan
    modes = identify_modes([shake(seconds=1), gappy, shake(seconds=4)], 512, band_hz=(20, 200))
    assert frequencies_hz(modes) == pytest.approx([55, 128], rel=0.01)


def test_duplicated_channels_and_dozens_of_them(shake):
    samples = shake()
    assert frequencies_hz(identify_modes(samples[[0, 0, 1]], 512)) == pytest.approx([14, 55, 128], rel=0.015)
    beam = SlenderBeam(positions_m=np.linspace(0.2, 9.8, 40).tolist())
    modes = identify_modes(ambient(beam, 20, 256), 256)
    assert frequencies_hz(modes) == pytest.approx(beam.modes().frequency_hz[:5], rel=0.02)


def test_unusable_input_is_refused():
    with pytest.raises(ValueError, match="samples"):
        identify_modes(np.ones((2, 10)), 100)
    with pytest.raises(ValueError, match="constant"):
        identify_modes(np.ones((2, 1000)), 100)


def test_the_density_has_its_units():
    spectra = summarize_response(3 * np.random.default_rng(0).standard_normal((2, 50_001)) + 10, 512).spectra
    assert spectra.density @ np.diff(spectra.edges_hz) == pytest.approx([9, 9], rel=0.03)
    coarse = spectra.on(spectra.edges_hz[::7])
    assert coarse.density[:, 20:].mean() == pytest.approx(9 / 256, rel=0.03)


@pytest.mark.filterwarnings("ignore")
def test_pyoma2_finds_the_same_poles():
    ssi = pytest.importorskip("pyoma2.functions.ssi")
    samples = ambient(ShearFrame(5), 120, 50)
    _, transitions, outputs, *_ = ssi.SSI_fast(ssi.build_hank(samples, samples, 12, "cov")[0], 12, 16, 16)
    roots, states = np.linalg.eig(transitions[-1])
    order = np.argsort(np.angle(roots))[8:]
    poles, shapes = np.log(roots[order]) * 50, (outputs[-1] @ states[:, order]).T
    modes = identify_modes(samples, 50)
    assert frequencies_hz(modes) == pytest.approx(np.abs(poles) / (2 * np.pi), rel=0.005)
    ratios = [mode.damping_percent for mode in modes] / (-100 * poles.real / np.abs(poles))
    assert np.median(ratios) == pytest.approx(1, abs=0.2)
    for mode, shape in zip(modes, shapes, strict=True):
        assert abs(mode.shape @ shape) ** 2 / (mode.shape @ mode.shape) / np.vdot(shape, shape).real > 0.95


def test_judging_needs_neither_torch_nor_scikit_learn():
    code = (
        "import sys, loadstep.analysis.verdicts.vibration; assert not {'torch', 'sklearn'} & {*sys.modules}"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
