"""A test has one status, the same in the terminal, the JSON, the window, the report and the export."""

import csv
import json
import re
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

from loadstep.acquisition import extend_run, open_run
from loadstep.analysis import Judge
from loadstep.analysis.verdicts import STATUS_LABELS
from loadstep.cli.app import app
from loadstep.sim.vibration import NumericalBeam


def add_step(path, save_step, step, softening=0.0, repeats=1, **sweeps):
    beam = NumericalBeam(softening, damping_ratio=0.02)
    with extend_run(path, simulated=True) as writer:
        save_step(writer, step, None, repeats, **sweeps)
        seed = len(writer.run.recordings)
        records = beam.records(4 * max(repeats, 2), seed, stationary=True, noise=0.03)
        for repeat, pieces in enumerate(np.split(records, max(repeats, 2))):
            with writer.recording(step, repeat, list("abcd"), ["g"] * 4, beam.sample_rate_hz) as record:
                record.add(np.hstack(list(pieces)))


def with_marginal_damage(path, save_step):
    """Halves the gap between a change that does not show and one that is confirmed."""
    unseen_percent, confirmed_percent = 0.0, 0.3
    for _ in range(12):
        trial = shutil.copy(path, path.with_name("trial.h5"))
        shift_percent = (unseen_percent + confirmed_percent) / 2
        add_step(trial, save_step, "last", shift_percent=shift_percent)
        status = Judge().update(open_run(trial)).status
        if status == "unconfirmed":
            return shutil.copy(trial, path)
        if status == "changed":
            confirmed_percent = shift_percent
        else:
            unseen_percent = shift_percent
    pytest.fail("No size of damage was unconfirmed.")


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


@pytest.mark.parametrize(
    ("last_step", "status"),
    [
        ({}, "unchanged"),
        (None, "unconfirmed"),
        ({"shift_percent": 1}, "changed"),
        ({"softening": 0.25}, "changed"),
        ({"sensors": "3"}, "partial"),
    ],
    ids=["sound", "unconfirmed", "changed", "vibration only", "half blind"],
)
def test_all_five_outputs_agree(last_step, status, tmp_path, save_step, open_window, wait, no_fitting):
    path = tmp_path / "run.h5"
    add_step(path, save_step, "baseline", repeats=6)
    if last_step is None:
        with_marginal_damage(path, save_step)
    else:
        add_step(path, save_step, "last", **last_step)

    document = json.loads(command("analyze", path, "--json"))
    assert (document["status"], document["step_verdicts"][-1]["status"]) == (status, status)
    rows = [*document["step_verdicts"], *document["sweeps"], *document["vibration"]["steps"]]
    for row in [document, *rows, *document["vibration"]["recordings"]]:
        assert (row["alarm"] is True) == (row["status"] == "changed")
    finding = document["finding"]

    assert f"Status: {STATUS_LABELS[status]}. {finding}" in " ".join(command("analyze", path).split())

    command("report", path)
    page = path.with_suffix(".html").read_text("utf-8")
    assert re.findall(r'data-status="(\w+)"', page)[0] == status
    assert finding in page

    command("export", path, tmp_path / "results.csv", "--results-only")
    with (tmp_path / "results_finding.csv").open(encoding="utf-8-sig") as file:
        (exported,) = csv.DictReader(file)
    assert (exported["status"], exported["finding"]) == (status, finding)

    banner = open_window(path, read_only=True).dashboard.headline
    wait(lambda: banner.accessibleName().endswith(f": {document['headline']}"))
    assert banner.property("status") == status
