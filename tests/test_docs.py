"""Runs the manual's examples: each ```python block, and each `loadstep` line of a ```sh block."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from loadstep.acquisition.plans import Plan, parse_plan
from loadstep.cli.app import app
from tests.lab import VIBRATION, Operator

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    daq = VIBRATION["daq"] | {"duration_s": 16, "baseline_repeats": 4, "repeats": 2}
    Operator().run(folder, assume_yes=True, **VIBRATION | {"daq": daq})
    assert CliRunner().invoke(app, ["analyze", str(folder / "run.h5")]).exit_code == 0
    return folder


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "sh")], ids=lambda page: page.name
)
def test_the_examples_run(page, finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "lab"))
    names = {"__name__": "manual"}
    for language, code in blocks(page, "python", "sh"):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^loadstep (.*)", code.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(line, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, (line, result.output)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_plan_page_has_every_key_and_a_plan_that_reads():
    page, schema = ROOT / "docs" / "plan.md", Plan.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table["properties"]}
    assert [key for key in keys if not re.search(rf"[`[]{key}[]`]", page.read_text("utf-8"))] == []
    assert parse_plan(blocks(page, "toml")[0][1]).steps
