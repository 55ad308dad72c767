"""Later sweeps on other frequencies than their baseline's."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from python_calamine import CalamineWorkbook
from scipy.io import loadmat

from loadstep.acquisition import InputError, open_run
from loadstep.acquisition.exchange import Labels, export_run, import_files

BASE_HZ = np.linspace(50e3, 200e3, 151)


@pytest.fixture
def add(write, tmp_path):
    def import_sweep(step, frequency_hz, new_baseline=None, **options):
        rows = "".join(f"{f},{100 + len(step) + np.sin(f)},-900\n" for f in frequency_hz)
        path = write(f"{step}.csv", "f (Hz),R (ohm),X (ohm)\n" + rows)
        labels = Labels("1", step, new_baseline=new_baseline)
        return import_files(path, tmp_path / "run.h5", labels=labels, **options)

    import_sweep("base", BASE_HZ)
    return import_sweep


def grids(path):
    run = open_run(path)
    return [run.spectra([sweep]).frequency_hz.tolist() for sweep in run.sweeps]


@pytest.mark.parametrize(
    ("frequency_hz", "band"),
    [(np.linspace(50e3, 300e3, 251), "50 to 200"), (np.linspace(120e3, 300e3, 91), "120 to 200")],
)
def test_a_grid_that_shares_a_band_is_stored_as_it_is(add, tmp_path, frequency_hz, band):
    assert add("later", frequency_hz, skip_other_grids=True).sweep_count == 0
    (warning,) = add("later", frequency_hz).warnings
    assert f"compared from {band} kHz" in warning
    assert "later.csv" in warning
    assert not add("rounded", BASE_HZ * (1 + 2e-5)).warnings
    assert grids(tmp_path / "run.h5") == [BASE_HZ.tolist(), frequency_hz.tolist(), BASE_HZ.tolist()]


@pytest.mark.parametrize("frequency_hz", [BASE_HZ + 140e3, BASE_HZ / 1e3, BASE_HZ[::15]], ids=range(3))
def test_a_grid_that_shares_too_little_needs_a_new_baseline(add, frequency_hz):
    with pytest.raises(InputError, match="shares too little"):
        add("later", frequency_hz)
    assert not add("later", frequency_hz, new_baseline=True).warnings
    assert not add("last", frequency_hz).warnings


def test_a_point_at_0_hz_is_left_out(add, tmp_path):
    assert "left out the point at 0 Hz" in next(iter(add("later", [0, *BASE_HZ]).readings))
    assert grids(tmp_path / "run.h5") == [BASE_HZ.tolist()] * 2


def test_every_export_carries_every_grid(add, tmp_path):
    add("wider", np.linspace(50e3, 300e3, 251))
    add("narrower", BASE_HZ[:100])
    run, expected = open_run(tmp_path / "run.h5"), grids(tmp_path / "run.h5")
    import_files(export_run(run, tmp_path / "a.csv")[0], tmp_path / "again.h5")
    assert grids(tmp_path / "again.h5") == expected
    saved = loadmat(export_run(run, tmp_path / "a.mat")[0], simplify_cells=True)["impedance"]
    assert [(each["step"], each["frequency_hz"].tolist()) for each in saved] == list(
        zip(["base", "wider", "narrower"], expected, strict=True)
    )
    with CalamineWorkbook.from_path(export_run(run, tmp_path / "a.xlsx")[0]) as book:
        for name, frequency_hz in zip(["sensor 1", "sensor 1 (2)", "sensor 1 (3)"], expected, strict=True):
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            assert_array_equal([row[0] for row in rows[2:]], frequency_hz)
