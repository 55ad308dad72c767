"""Runs the named benchmarks, or all of them, and prints their figures."""

import argparse
import importlib
import tempfile
from pathlib import Path

TOPICS = sorted(
    path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef measure(" in path.read_text("utf-8")
)


def report(topic: str) -> None:
    print(f"\n## {topic}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for figure in importlib.import_module(f"benchmarks.{topic}").measure(Path(scratch)):
            print(f"| {figure.name} | {figure.value:.4g} {figure.unit} | {figure.target} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    for topic in parser.parse_args().topics or TOPICS:
        report(topic)
