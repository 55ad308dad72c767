"""What a package exports, and what the manual imports, has a docstring that names each parameter."""

import dataclasses
import importlib
import inspect
import re
from pathlib import Path

from pydantic import BaseModel

from loadstep.acquisition import Run, RunWriter
from loadstep.analysis import Judge
from loadstep.instruments import Analyzer, Daq, Meter, Switch

ROOT = Path(__file__).parent.parent
FOLDERS = ("instruments", "acquisition", "analysis", "sim", "experiments", "gui", "cli")
# The manual teaches their methods too.
TAUGHT = (Run, RunWriter, Judge, Analyzer, Switch, Daq, Meter)


def exported():
    for path in (path for folder in FOLDERS for path in (ROOT / folder).rglob("__init__.py")):
        package = importlib.import_module(".".join(["loadstep", *path.parent.relative_to(ROOT).parts]))
        yield from (getattr(package, name) for name in getattr(package, "__all__", ()))


def in_the_manual():
    text = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    found = re.findall(r"^from (loadstep\S+) import (.*)", text, re.MULTILINE)
    found += re.findall(r"`(loadstep[a-z_.]+)\.(\w+)\(", text)
    return [
        getattr(importlib.import_module(module), name)
        for module, names in found
        for name in names.split(", ")
    ]


def methods(kind):
    found = inspect.getmembers(kind, lambda member: inspect.isfunction(member) or inspect.ismethod(member))
    return [member for name, member in found if not name.startswith("_")]


def lacks(item, is_made_by_users):
    """Of a record that users only read, each field explains itself where it is declared."""
    text = item.__doc__ if inspect.isclass(item) else inspect.getdoc(item)
    # A dataclass that has none is given its signature.
    if not text or text.startswith(f"{item.__name__}("):
        return ["a docstring"]
    if inspect.isclass(item):
        is_record = dataclasses.is_dataclass(item) or issubclass(item, BaseModel)
        if is_record and not is_made_by_users:
            return []
        ours = [kind for kind in item.__mro__ if kind.__module__.startswith("loadstep")]
        text = " ".join(f"{kind.__doc__} {kind.__init__.__doc__}" for kind in ours)
    called = item.__init__ if inspect.isclass(item) else item
    names = inspect.signature(called).parameters if inspect.isroutine(called) else ()
    is_ours = getattr(called, "__module__", "").startswith("loadstep")
    return [
        name for name in names if is_ours and name != "self" and name[0] != "_" and f"`{name}`" not in text
    ]


def test_public_names_have_docstrings_with_their_parameters():
    shown = in_the_manual()
    public = [*exported(), *shown, *(method for kind in TAUGHT for method in methods(kind))]
    public = [item for item in public if inspect.isclass(item) or inspect.isroutine(item)]
    assert len(shown) > 30 and len(public) > 300
    found = {f"{item.__module__}.{item.__qualname__}": lacks(item, item in shown) for item in public}
    assert {name: lacking for name, lacking in found.items() if lacking} == {}
