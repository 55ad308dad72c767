import csv
import errno
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from python_calamine import CalamineWorkbook
from scipy.io import loadmat
from typer.testing import CliRunner

from loadstep.acquisition import InputError, StorageError, extend_run, open_run
from loadstep.acquisition.exchange import Labels, ReadOptions, export_run, import_files
from loadstep.cli.app import app

F = 10e3 + 12.5 * np.arange(20)
STEPS = ["0", '=HYPERLINK("x"), früh', "held; 6,5"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    rng = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("export") / "run.h5"
    with extend_run(path, simulated=True) as writer:
        writer.describe_sensor("01", position_m=0.25)
        for index, step in enumerate(STEPS):
            renewed = ["+a/b"] if index == 1 else []
            writer.begin_step(
                step, reached_load_kn=index * 6.5, notes="@SUM(1)", held=index == 2, new_baseline=renewed
            )
            for repeat in (0, 2):
                resistance_ohm, reactance_ohm, conductance_s = rng.normal(size=(3, len(F)))
                resistance_ohm[3] = reactance_ohm[3] = np.nan
                pair = {"resistance_ohm": resistance_ohm, "reactance_ohm": reactance_ohm}
                writer.add_sweep("01", step, repeat, F, pair, temperature_c=20.5 + repeat)
                writer.add_sweep("+a/b", step, repeat, F[:10], {"conductance_s": conductance_s[:10]})
                with writer.recording(step, repeat, ["-deck", "2"], ["g", "V"], 1651.6129) as record:
                    record.add(rng.normal(size=(2, 30)).astype("f4"))
                    record.gap(5)
                    record.add(rng.normal(size=(2, 30)).astype("f4"))
    return open_run(path)


def results():
    return {
        "sweep_results": [
            {"step": STEPS[1], "score": -1.5, "alarm": True},
            {"step": "0", "score": None, "alarm": None},
        ]
    }


def test_an_exported_csv_imports_to_the_same_run(run, tmp_path):
    paths = export_run(run, tmp_path / "a.csv")
    assert not import_files(paths[:2], tmp_path / "again.h5").warnings
    again = open_run(tmp_path / "again.h5")
    assert again.simulated
    assert again.sensors == run.sensors
    assert [(s.name, s.reached_load_kn, s.held) for s in again.steps] == [
        (s.name, s.reached_load_kn, s.held) for s in run.steps
    ]
    before = {
        (s.sensor, s.step, s.repeat, s.temperature_c, s.baseline_step, s.quantities): s for s in run.sweeps
    }
    assert len(again.sweeps) == len(before)
    for s in again.sweeps:
        old = run.spectra(
            [before[s.sensor, s.step, s.repeat, s.temperature_c, s.baseline_step, s.quantities]]
        )
        for name in ("frequency_hz", "values", "impedance_ohm"):
            assert_array_equal(getattr(again.spectra([s]), name), getattr(old, name))
    for old, new in zip(run.recordings, again.recordings, strict=True):
        for name in ("step", "repeat", "channels", "units", "gaps"):
            assert getattr(new, name) == getattr(old, name)
        assert new.sample_rate_hz == pytest.approx(old.sample_rate_hz, rel=1e-12)
        assert_array_equal(again.samples(new), run.samples(old))


def test_no_csv_cell_is_a_formula(run, tmp_path):
    cells = set()
    for path in export_run(run, tmp_path / "a.csv", results):
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells |= {cell for row in csv.reader(file) for cell in row}
    assert {"'@SUM(1)", f"'{STEPS[1]}", "'-deck (g)", "-1.5"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]


def test_workbook(run, tmp_path):
    (path,) = export_run(run, tmp_path / "a.xlsx", results)
    with zipfile.ZipFile(path) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())
    with CalamineWorkbook.from_path(path) as book:
        rows = book.get_sheet_by_name("sweep_results", load_merged_cells=False).to_python()
    assert rows[:2] == [["step", "score", "alarm", "simulated"], [STEPS[1], -1.5, True, "yes"]]
    import_files(path, tmp_path / "again.h5", labels=Labels("01"), options=ReadOptions(sheet="sensor 01"))
    again = open_run(tmp_path / "again.h5")
    assert again.simulated
    original = run.spectra([sweep for sweep in run.sweeps if sweep.sensor == "01"])
    assert_allclose(again.spectra(again.sweeps).impedance_ohm, original.impedance_ohm, rtol=1e-14)


def test_matlab(run, tmp_path):
    (path,) = export_run(run, tmp_path / "a.mat", results)
    saved = loadmat(path, simplify_cells=True)
    first = saved["impedance"][0]
    assert saved["simulated"]
    assert (first["sensor"], list(first["step"][::2])) == ("01", STEPS)
    assert_array_equal(
        first["resistance_ohm"], run.spectra([s for s in run.sweeps if s.sensor == "01"]).values
    )
    assert_array_equal(saved["vibration"][5]["samples"], run.samples(run.recordings[5]))
    assert_array_equal(saved["sweep_results"]["score"], [-1.5, np.nan])


def test_nothing_is_overwritten_by_accident(run, write, write_sweep, tmp_path):
    beside = write("a_log.csv", "mine")
    with pytest.raises(InputError, match="--overwrite"):
        export_run(run, tmp_path / "a.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["a_log.csv"]
    assert beside in export_run(run, tmp_path / "a.csv", overwrite=True)
    with pytest.raises(InputError, match=r"\.csv, \.xlsx, \.mat, \.uff"):
        export_run(run, run.path, overwrite=True)
    source = write_sweep("source.csv", 1)
    import_files(source, tmp_path / "b.h5", labels=Labels("1", "base"))
    with pytest.raises(InputError, match="was imported"):
        export_run(open_run(tmp_path / "b.h5"), source, overwrite=True)


def test_the_command_exports_the_results(write_sweep, tmp_path):
    paths = [write_sweep(f"data/1_{step}_0.csv", level) for step, level in (("base", 100), ("late", 110))]
    import_files(paths[0].parent, tmp_path / "run.h5", pattern="{sensor}_{step}_{repeat}.csv")
    result = CliRunner().invoke(app, ["export", str(tmp_path / "run.h5"), str(tmp_path / "a.csv")])
    assert result.exit_code == 0, result.exception
    with (tmp_path / "a_sweep_results.csv").open(encoding="utf-8-sig") as file:
        assert [round(float(row["rmsd_percent"])) for row in csv.DictReader(file)] == [0, 10]


def test_an_export_over_an_open_file_replaces_nothing_and_names_that_file(run, tmp_path, monkeypatch):
    paths = export_run(run, tmp_path / "a.csv")
    for path in paths:
        path.write_text("old")
    opened, rename = [], os.replace

    def rename_as_on_windows(source, target):
        if {Path(source), Path(target)} & set(opened):
            raise PermissionError(errno.EACCES, "Access is denied", str(source))
        rename(source, target)

    def open_meanwhile(*_):
        opened.append(tmp_path / "a_steps.csv")

    monkeypatch.setattr(os, "replace", rename_as_on_windows)
    monkeypatch.setattr(os, "fsync", open_meanwhile)
    for _ in ("opened during the export", "open from the start"):
        with pytest.raises(StorageError, match=r"a_steps\.csv: Access is denied\. Close it"):
            export_run(run, tmp_path / "a.csv", overwrite=True)
        assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


@pytest.mark.skipif(sys.platform != "win32", reason="Elsewhere an open file can be replaced")
def test_a_file_that_is_really_open_on_windows(run, tmp_path):
    paths = export_run(run, tmp_path / "a.csv")
    for path in paths:
        path.write_text("old")
    with (tmp_path / "a_steps.csv").open(), pytest.raises(StorageError, match=r"a_steps\.csv.* Close it"):
        export_run(run, tmp_path / "a.csv", overwrite=True)
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")
