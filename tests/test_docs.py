"""Runs the examples of this manual and the released one: each ```python block and ```sh `loadstep` line."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from loadstep.acquisition.plans import Plan, parse_plan
from loadstep.cli.app import app
from tests.lab import VIBRATION, Operator
from tests.released.stored import manual

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(text, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def examples():
    """A released page is run as well, unless a page of today opens with the same examples."""
    today = {page.name: blocks(page.read_text("utf-8"), "python", "sh") for page in PAGES}
    released = {f"released-{name}": blocks(text, "python", "sh") for name, text in manual().items()}
    return {name: new for name, new in today.items() if new} | {
        name: old
        for name, old in released.items()
        if not any(new[: len(old)] == old for new in today.values())
    }


EXAMPLES = examples()


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    daq = VIBRATION["daq"] | {"duration_s": 16, "baseline_repeats": 4, "repeats": 2}
    Operator().run(folder, assume_yes=True, **VIBRATION | {"daq": daq})
    assert CliRunner().invoke(app, ["analyze", str(folder / "run.h5")]).exit_code == 0
    return folder


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_examples_run(page, finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "lab"))
    names = {"__name__": "manual"}
    for language, code in EXAMPLES[page]:
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for line in re.findall(r"^loadstep (.*)", code.replace("\\\n", ""), re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(line, comments=True), catch_exceptions=False)
            assert result.exit_code == 0, (line, result.output)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), (path, anchor)


def test_the_manual_has_every_key_of_a_plan_and_a_plan_that_reads():
    pages = ("plan", "accelerometers", "readings", "simulator")
    text = "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)
    schema = Plan.model_json_schema()
    keys = {key for table in (schema, *schema["$defs"].values()) for key in table["properties"]}
    assert [key for key in keys if not re.search(rf"(?m)[`[]{key}[]`]|(^|`){key} = ", text)] == []
    assert parse_plan(blocks(text, "toml")[0][1]).steps


def test_the_released_plan_reads():
    assert parse_plan(blocks(manual()["plan.md"], "toml")[0][1]).steps
