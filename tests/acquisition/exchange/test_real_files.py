"""Other people's files, against the values published with them."""

import numpy as np
import pytest

from loadstep.acquisition import InputError, open_run, read_impedance, read_vibration
from loadstep.acquisition.exchange import Labels, ReadOptions, import_files


def indices(run, sensor):
    """RMSD in per cent and CCD of each sweep after the baseline."""
    sweeps = [sweep for sweep in run.sweeps if sweep.sensor == sensor]
    values, is_baseline = run.spectra(sweeps).values, np.array([sweep.is_baseline for sweep in sweeps])
    mean = values[is_baseline].mean(axis=0)
    rmsd = 100 * np.linalg.norm(values[~is_baseline] - mean, axis=1) / np.linalg.norm(mean)
    return rmsd, 1 - np.corrcoef(mean, values[~is_baseline])[0, 1:]


@pytest.mark.parametrize(
    ("name", "count", "start_hz", "stop_hz", "first_ohm"),
    [
        ("fmt-4294a-data/C0-0.TXT", 201, 100, 1e8, 2190.319 - 1862.43j),
        ("fmt-4294a-trace/impedance.txt", 534, 1e3, 1e5, 0.32371 + 1.28406j),
        ("fmt-e4990a-agilent/E4990A-example1.csv", 201, 20, 1e3, 0.091544 + 1.24746j),
        ("fmt-e4990a-agilent/E4990A-example2.csv", 201, 20, 2e3, 0.087698 + 1.25276j),
        ("fmt-waynekerr/impedance_example_data_0mm5.csv", 400, 100, 15e6, 0.068786 + 0.735298j),
        ("iitd-beam/Expt2.xls", 196, 5e3, 2e5, 1 / (6.88266e-06 + 0.000283024j)),
    ],
)
def test_impedance_formats(real_data, name, count, start_hz, stop_hz, first_ohm):
    (sweep,) = read_impedance(real_data / "impedance" / name)
    assert (len(sweep.frequency_hz), *sweep.frequency_hz[[0, -1]]) == (count, start_hz, stop_hz)
    assert sweep.impedance_ohm[0] == pytest.approx(first_ohm, rel=1e-5)


def test_hioki_sweeps_by_manifest(real_data, tmp_path):
    import_files(real_data / "impedance/vanderbilt-damage/manifest.csv", tmp_path / "run.h5")
    expected = {"Ax1": (19.86, 19.96), "Ax4": (14.88, 15.01), "Bx2": (2.80, 3.05), "Cx3": (8.16, 8.25)}
    for sensor, limits in expected.items():
        rmsd, _ = indices(open_run(tmp_path / "run.h5"), sensor)
        assert (rmsd.min(), rmsd.max()) == pytest.approx(limits, abs=0.005)


def test_conductance_with_no_headings(real_data, tmp_path):
    folder, steps = real_data / "impedance/iitd-holes", ["pristine", "incipient", "moderate", "severe"]
    given = {"labels": Labels("1"), "options": ReadOptions(columns="frequency (kHz), G (S)")}
    assert import_files(folder, tmp_path / "run.h5", pattern="{step}.txt", **given).steps == steps
    rmsd, ccd = indices(open_run(tmp_path / "run.h5"), "1")
    assert rmsd == pytest.approx([33.66, 38.25, 40.73], abs=0.005)
    assert ccd == pytest.approx([0.0786, 0.1022, 0.1229], abs=5e-5)


def test_conductance_side_by_side(real_data, tmp_path):
    import_files(
        next(real_data.glob("impedance/iitd-corrosion/Compare*")), tmp_path / "run.h5", labels=Labels("1")
    )
    rmsd, ccd = indices(open_run(tmp_path / "run.h5"), "1")
    assert rmsd == pytest.approx([22.9, 25.3], abs=0.05)
    assert ccd == pytest.approx([0.045, 0.053], abs=5e-4)


@pytest.mark.parametrize(
    ("name", "channel_count", "sample_count", "rate_hz", "unit", "first"),
    [
        ("formats/tower_30Hz.tdms", 8, 18000, 30, "g", 0.00521885),
        ("formats/footbridge_mixed_rates.tdms", 8, 15000, 250, "g", 0.9691352),
        ("formats/daqmx_raw.tdms", 7, 2000, 50e3, "Volts", -0.18402661),
        ("formats/decimal_comma.lvm", 2, 10, 25600, "Newtons", 0.914018),
        ("formats/old_writer_no_time.lvm", 3, 16384, 1024, "g", 0.05253),
        ("formats/comma_separated_impact.lvm", 2, 51200, 51200, "m/s^2", 2.525674),
        ("formats/stale_header.lvm", 3, 7881, 400, "Volts", -0.170586),
        ("formats/catman_short_last_line.uff", 1, 13, 20e3, "m/s²", -3.81956),
        ("formats/double_precision_58b.uff", 1, 250, 100, "g", 0),
        ("formats/analyser_export_v5.mat", 2, 4096, 1280, "", 0.0300214),
        ("formats/title_rows_time_last.txt", 5, 10000, 5000, "Voltage (unscaled)", 2.44141e-3),
        ("dropbear-beam/dwells.npz", 220, 4096, 5000, "", -0.118408),
    ],
)
def test_vibration_formats(real_data, name, channel_count, sample_count, rate_hz, unit, first):
    channels = read_vibration(real_data / "vibration" / name)
    assert [(len(c.samples), c.sample_rate_hz) for c in channels] == [(sample_count, rate_hz)] * channel_count
    assert (channels[0].unit, channels[0].samples[0]) == (unit, pytest.approx(first, rel=1e-5))


def test_a_psd_is_no_time_history(real_data):
    with pytest.raises(InputError, match="PSD"):
        read_vibration(real_data / "vibration/formats/psd_not_time.uff")
