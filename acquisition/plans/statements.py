"""Says which key or heading stands on which lines of a plan, which no TOML library tells."""

import functools
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

# Keys in lower case, and entries of lists counted from 0: ("sensors", 2, "channel").
KeyPath = tuple[str | int, ...]

_QUOTED = r""""(?:\\.|[^"\\])*"|'[^']*'"""
_TOKEN = re.compile(rf'''"""(?:\\.|[^\\])*?"{{3,5}}|\'\'\'.*?'{{3,5}}|{_QUOTED}|#[^\n]*|[][{{}}\n]''', re.S)
_KEY = re.compile(rf"[\s[]*((?:{_QUOTED}|[^]=])+)")


@dataclass(frozen=True)
class Statement:
    """One line, or several if a value runs on."""

    text: str
    kind: Literal["blank", "comment", "heading", "key"]
    # That of the heading above it, or its own.
    table: KeyPath
    # As it is spelled, such as `analyzer.Model` or `Sensors`.
    key: str = ""

    @property
    def path(self) -> KeyPath:
        return self.table + key_parts(self.key) if self.kind == "key" else self.table

    @property
    def has_remark(self) -> bool:
        return any(token.startswith("#") for token in _TOKEN.findall(self.text))


def statements_of(text: str) -> list[Statement]:
    """`text` is valid TOML, and ends with a line break."""
    statements: list[Statement] = []
    table: KeyPath = ()
    newest_entries: dict[KeyPath, int] = {}
    for piece in _pieces(text):
        start = piece.lstrip()
        found = None if start.startswith("#") or not start else _KEY.match(piece)
        if not found:
            statements.append(Statement(piece, "comment" if start else "blank", table))
            continue
        key, is_heading = found[1].strip(), start.startswith("[")
        if is_heading:
            table = ()
            for part in key_parts(key):
                table += (newest_entries[table], part) if table in newest_entries else (part,)
            if start.startswith("[["):
                newest_entries[table] = newest_entries.get(table, -1) + 1
                table += (newest_entries[table],)
        statements.append(Statement(piece, "heading" if is_heading else "key", table, key))
    return statements


@functools.lru_cache(maxsize=1000)
def key_parts(key: str) -> tuple[str, ...]:
    """Of a dotted key, in lower case."""
    parts, value = [], tomllib.loads(f"{key} = 0")
    while value:
        ((part, value),) = value.items()
        parts.append(part.lower())
    return tuple(parts)


def is_within(path: KeyPath, outer: KeyPath) -> bool:
    return path[: len(outer)] == outer


def _pieces(text: str) -> Iterator[str]:
    start = depth = 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if token[0] == "\n" and not depth:
            yield text[start : token.end()]
            start = token.end()
