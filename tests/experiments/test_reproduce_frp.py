import pytest
from typer.testing import CliRunner

from loadstep.acquisition import InputError, open_run
from loadstep.cli.app import app


def reproduce(*arguments):
    return CliRunner().invoke(app, ["reproduce", "frp", *map(str, arguments)], catch_exceptions=False).stdout


def test_draws_the_papers_figures_from_99_simulated_spectra(tmp_path):
    printed = reproduce("--out", tmp_path)
    run = open_run(tmp_path / "run.h5")
    assert printed.startswith("SIMULATED")
    assert (run.simulated, len(run.steps), len(run.sweeps)) == (True, 11, 99)
    drawn = {path.stem for path in tmp_path.glob("*.png")}
    assert {"latent-all-sensors", "latent-by-sensor", "indicators", "overlap-matrix", "training"} <= drawn
    last_overlap = {line[0]: float(line.split()[-1]) for line in printed.splitlines() if line[:1].isdigit()}
    assert last_overlap["1"] < 0.05 < last_overlap["9"]

    with pytest.raises(InputError, match="another run"):
        reproduce("--out", tmp_path, "--seed", 1)
