"""A plan's text, edited by key. Whatever an edit does not touch stays letter for letter.

tomlkit is given one statement at a time: on a whole plan it would move a heading's comments.
"""

import contextlib
import functools
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from ..errors import InputError
from .model import Plan
from .reading import parse_toml
from .statements import KeyPath, Statement, is_within, statements_of

_ONLY_AS_TEXT = "This part of the plan is not written as the form expects. Change it in the text."


class PlanDocument:
    """The text need only be TOML: a plan that is being written is seldom whole. Keys match in any case.

    tomlkit rewrites one statement at a time. Given the whole text, it would move and remove the comment
    above a heading with the table before it.
    """

    def __init__(self, text: str) -> None:
        """Raises a PlanError that has the line, if `text` is not TOML."""
        self._values = parse_toml(text)
        self.text = "".join(f"{line}\n" for line in text.splitlines())

    def get(self, *path: str | int) -> Any:
        """None if the plan does not have it."""
        return _value_at(self._values, path)

    def count(self, key: str) -> int:
        """Of the entries of a list such as `steps`."""
        entries = self.get(key)
        return len(entries) if isinstance(entries, list) else 0

    def column(self, key: str, inner_key: str) -> list[Any]:
        """The value of `inner_key` in each entry of the list `key`."""
        return [self.get(key, index, inner_key) for index in range(self.count(key))]

    def line_of(self, path: KeyPath) -> int | None:
        """Counted from 1. For a key that is missing, it is the line of its table."""
        for wanted in (path[:length] for length in range(len(path), 0, -1)):
            line = 1
            for statement in self._statements:
                if statement.key and is_within(statement.path, wanted):
                    return line
                line += statement.text.count("\n")
        return None

    def set(self, path: KeyPath, value: Any) -> None:
        """Gives the key at `path` this value, or removes it if that is None. Makes its table if need be."""
        old = self.get(*path)
        if value is None:
            self.remove(path)
        elif (old, type(old)) == (value, type(value)):
            return
        elif self._statement_over(path) is None:
            self._add_key(path, value)
        else:
            with self._rewriting(path) as (container, key):
                container[key] = value

    def remove(self, path: KeyPath) -> None:
        """Removes a key, a table or an entry. Only a table's own comments go with it."""
        if self.get(*path) is None:
            return
        statements, index = self._statements, self._statement_over(path)
        if index is not None and statements[index].path != path:
            with self._rewriting(path) as (container, key):
                del container[key]
            return
        texts = self._texts
        for index, statement in enumerate(statements):
            if statement.key and is_within(statement.path, path):
                if statement.kind == "heading":
                    span = self._span(index)
                    has_gap = span.start and statements[span.start - 1].kind == "blank"
                    for gone in range(span.start - bool(has_gap), span.stop):
                        texts[gone] = ""
                elif not is_within(statement.table, path):
                    texts[index] = _comment_of(statement)
        self._take(texts)

    def insert_entry(self, key: str, index: int, values: Mapping[str, Any]) -> None:
        """Puts a table with these `values` into the list `key`, where it becomes entry `index`."""
        if self._statement_over((key,)) is not None:
            with self._rewriting((key,)) as (container, name):
                entry = tomlkit.inline_table()
                entry.update(values)
                container[name].insert(index, entry)
            return
        headings, texts = self._headings_of(key), self._texts
        name = self._statements[headings[0]].key if headings else key
        table = f"[[{name}]]\n{tomlkit.dumps(values)}"
        if not headings:
            self._add_table(key, table)
            return
        if index < len(headings):
            texts.insert(self._span(headings[index]).start, f"{table}\n")
        else:
            texts.insert(self._span(headings[-1]).stop, f"\n{table}")
        self._take(texts)

    def swap_entries(self, key: str, first: int, second: int) -> None:
        """Two entries of the list `key` change places, each with its own comments."""
        if self._statement_over((key,)) is not None:
            with self._rewriting((key,)) as (container, name):
                entries = container[name]
                entries[first], entries[second] = entries[second], entries[first]
            return
        headings, texts = self._headings_of(key), self._texts
        early, late = (self._span(headings[index]) for index in sorted((first, second)))
        texts[late], texts[early] = texts[early], texts[late]
        self._take(texts)

    @functools.cached_property
    def _statements(self) -> list[Statement]:
        return statements_of(self.text)

    @property
    def _texts(self) -> list[str]:
        return [statement.text for statement in self._statements]

    def _take(self, texts: Sequence[str]) -> None:
        text = "".join(texts)
        try:
            self._values = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            raise InputError(_ONLY_AS_TEXT) from None
        self.text = text
        vars(self).pop("_statements", None)

    def _statement_over(self, path: KeyPath) -> int | None:
        """The one whose value is, or holds, what lies at `path`."""
        found = (n for n, s in enumerate(self._statements) if s.kind == "key" and is_within(path, s.path))
        return next(found, None)

    @contextlib.contextmanager
    def _rewriting(self, path: KeyPath) -> Iterator[tuple[Any, str | int]]:
        """Gives tomlkit's table or array that holds the end of `path`, and that key as it is spelled."""
        index, texts = self._statement_over(path) or 0, self._texts
        *outer, last = path[len(self._statements[index].table) :]
        try:
            parsed = tomlkit.parse(texts[index])
            container = _value_at(parsed, tuple(outer))
            yield container, _spelled(container, last)
        except (TOMLKitError, TypeError, AttributeError, IndexError):
            raise InputError(_ONLY_AS_TEXT) from None
        texts[index] = parsed.as_string()
        self._take(texts)

    def _add_key(self, path: KeyPath, value: Any) -> None:
        table, statements, texts = path[:-1], self._statements, self._texts
        line = tomlkit.dumps({str(path[-1]): value})
        fellows = [
            index
            for index, statement in enumerate(statements)
            if statement.key and is_within(table, statement.table) and is_within(statement.path, table)
        ]
        if fellows:
            last = statements[fellows[-1]]
            is_dotted = last.table != table
            texts.insert(fellows[-1] + 1, f"{last.key.partition('.')[0]}.{line}" if is_dotted else line)
        elif not table:
            texts.insert(self._start_before(list(Plan.model_fields)), line)
        else:
            # With `[Test.fields]` there already, the new heading must be `[Test]`.
            names = (_spelled(_value_at(self._values, table[:n]), part) for n, part in enumerate(table))
            self._add_table(str(table[0]), f"[{'.'.join(map(str, names))}]\n{line}")
            return
        self._take(texts)

    def _add_table(self, key: str, table: str) -> None:
        """Tables stand in the order of the plan's keys."""
        order, texts = list(Plan.model_fields), self._texts
        index = self._start_before(order[order.index(key) + 1 :])
        is_tight = index < len(texts) and self._statements[index].kind != "blank"
        texts.insert(index, "\n" + table + "\n" * is_tight)
        self._take(texts)

    def _start_before(self, keys: Sequence[str]) -> int:
        """Above the first heading of any of these tables, with its comments and the gap; else the end."""
        statements = self._statements
        found = (n for n, s in enumerate(statements) if s.kind == "heading" and s.table[0] in keys)
        index = next(found, len(statements))
        while 0 < index < len(statements) and statements[index - 1].kind == "comment":
            index -= 1
        return index - bool(index and statements[index - 1].kind == "blank")

    def _headings_of(self, key: str) -> list[int]:
        return [
            index
            for index, statement in enumerate(self._statements)
            if statement.kind == "heading" and statement.table[0] == key and len(statement.table) == 2
        ]

    def _span(self, heading: int) -> slice:
        """A table with its own comments: those that touch it. Those above a first entry speak of the list."""
        statements, start, stop = self._statements, heading, heading + 1
        while start and statements[start - 1].kind == "comment" and statements[heading].table[-1] != 0:
            start -= 1
        index = stop
        while index < len(statements) and statements[index].kind != "heading":
            index += 1
            stop = index if statements[index - 1].kind == "key" else stop
        end = stop
        while end < index and statements[end].kind == "comment":
            end += 1
        touches_next_heading = end == index < len(statements)
        return slice(start, stop if touches_next_heading else end)


def _value_at(value: Any, path: KeyPath) -> Any:
    for part in path:
        if isinstance(part, int):
            value = value[part] if isinstance(value, list) and part < len(value) else None
        else:
            value = value.get(_spelled(value, part)) if isinstance(value, Mapping) else None
    return value


def _spelled(table: Any, key: str | int) -> str | int:
    names = table if isinstance(table, Mapping) and key not in table else ()
    return next((name for name in names if name.lower() == key), key)


def _comment_of(statement: Statement) -> str:
    """A key that has a remark is commented out, so that the remark keeps its subject."""
    if not statement.has_remark:
        return ""
    return "".join(f"# {line}" for line in statement.text.splitlines(keepends=True))
