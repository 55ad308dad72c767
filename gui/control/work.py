"""What a `Job` does in its own process. Importing this module loads no Qt."""

import contextlib
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ...acquisition import InputError, Request

Confirm = Callable[[str], bool]
# It is called with `confirm=`, and returns what to tell the user.
Work = Callable[..., str]


def serve(connection: Connection, work: Work) -> None:
    """Sends ("question", text) for each answer that it needs, and at last ("done" or "refused", text)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def confirm(question: str) -> bool:
        connection.send(("question", question))
        return connection.recv()

    # The window may have gone.
    with contextlib.suppress(EOFError, BrokenPipeError):
        try:
            outcome = "done", work(confirm=confirm)
        except (InputError, OSError) as error:
            outcome = "refused", str(error)
        connection.send(outcome)


def amend(run: Path, request: Request, confirm: Confirm) -> str:
    """As `loadstep amend`."""
    from ...acquisition.running import amend_run
    from ...analysis.mirror_report import renew_mirror_report

    text = amend_run(run, request, confirm)
    renew_mirror_report(run)
    return text


def import_into(sources: Sequence[Path], out: Path, values: Mapping[str, Any], confirm: Confirm) -> str:
    """As `loadstep import`, whose options `values` has by name."""
    from ...acquisition.exchange import Labels, ReadOptions, import_files
    from ...acquisition.exchange.headings import parse_names

    imported = import_files(
        sources,
        out,
        pattern=values["pattern"],
        steps=parse_names(values["steps"]) if values["steps"] else (),
        labels=Labels(values["sensor"], values["step"]),
        options=ReadOptions(**{field.name: values.get(field.name) for field in fields(ReadOptions)}),
        confirm=confirm,
    )
    lines = [f"Imported {imported.summary}."]
    if imported.steps:
        first, *later = imported.steps
        lines.append(f"Steps: {', '.join([f'{first} (the baseline)', *later])}")
    lines += [f"Warning: {warning}" for warning in imported.warnings]
    lines += [f"Read as {reading}: {', '.join(names)}" for reading, names in imported.readings.items()]
    return "\n".join(lines)
