"""The README's first command, on the first steps of its test."""

import sys

import psutil
import pytest

from loadstep.acquisition import InputError, open_run, plan_template
from loadstep.analysis import judge_run
from loadstep.cli import demonstration


def shortened(**options):
    text = plan_template(**options).replace("step_hz = 12.5", "points = 1601")
    return text[: text.index('[[steps]]\nname = "32kN"')] + text[text.index("[simulation]") :]


def cores():
    return psutil.Process().cpu_affinity() if sys.platform == "linux" else None


def test_the_demo_finds_the_crack_writes_its_report_and_gives_the_cores_back(tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(demonstration, "plan_template", shortened)
    before = cores()
    demonstration.run_demo(tmp_path, headless=True, seed=0)
    assert cores() == before
    steps = judge_run(open_run(tmp_path / "run.h5")).verdicts.steps
    assert (steps["6kN"].status, steps["31.3kN"].status) == ("unchanged", "changed")
    assert "Step 31.3kN: Changed." in capfd.readouterr().out
    assert "A change was first found" in (tmp_path / "report.html").read_text("utf-8")


def test_the_demo_leaves_another_plan_alone(tmp_path):
    (tmp_path / "plan.toml").write_text(text := plan_template(seed=5), "utf-8")
    with pytest.raises(InputError, match="not this demo's plan"):
        demonstration.run_demo(tmp_path, headless=True, seed=0)
    assert (tmp_path / "plan.toml").read_text("utf-8") == text
