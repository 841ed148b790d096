"""Strings, lists and mappings that know where they stand in their file.

They are subclasses of `str`, `list` and `dict`, so jsonschema and the readers take them as plain data. A number, a bool
or None can't carry a place. Its parent has it: in `since: 3`, `fields["since"]` is 3, and `fields.places["since"]` is
the `Text` "3" with its line and column.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..diagnostics import Place


class Mark(Protocol):
    """A position as YAML gives it. Both numbers start at 0."""

    @property
    def line(self) -> int: ...

    @property
    def column(self) -> int: ...


@dataclass(frozen=True)
class Source:
    """Text, which starts after `offset` lines of its file."""

    file: str
    lines: list[str]
    offset: int = 0

    def place(self, line: int, column: int, length: int = 1) -> Place:
        """From YAML's numbers, which start at 0. The place ends with its line at the latest."""
        text = ""
        if line < len(self.lines):
            text = self.lines[line]
        return Place(self.file, self.offset + line + 1, column + 1, max(1, min(length, len(text) - column)), text)


class Located:
    source: Source
    start: Mark
    end: Mark

    @property
    def place(self) -> Place:
        """Of a value that has several lines, the first one."""
        if self.end.line == self.start.line:
            return self.source.place(self.start.line, self.start.column, self.end.column - self.start.column)
        return self.source.place(self.start.line, self.start.column, length=1000)


class Text(Located, str):
    def span(self, start: int, end: int) -> Place:
        """The place of `self[start:end]`, however the scalar is quoted or folded.

        Quotes and folds shift the columns. But the third `n` of the scalar is still the third `n` of its lines.
        """
        wanted = self[start:end]
        if not wanted:
            return self.place
        earlier = self[:start].count(wanted)
        for number, place in enumerate(self._occurrences(wanted)):
            if number == earlier:
                return place
        return self.place

    def _occurrences(self, wanted: str) -> Iterator[Place]:
        pattern = re.compile(re.escape(wanted))
        column = self.start.column
        for line in range(self.start.line, min(self.end.line + 1, len(self.source.lines))):
            for match in pattern.finditer(self.source.lines[line], column):
                yield self.source.place(line, match.start(), len(wanted))
            column = 0


class Items(Located, list[Any]):
    """A list. The schema says what its items are."""

    places: dict[int | str, Located]  # of each item, by index


class Fields(Located, dict[str, Any]):
    """A mapping. Every key is a `Text`, and the schema says what the values are."""

    places: dict[int | str, Located]  # of each value, by key

    def key(self, name: str) -> Text:
        return next(key for key in self if isinstance(key, Text) and key == name)

    def text(self, name: str) -> Text:
        return as_text(self, name)


def as_text(parent: Fields | Items, key: int | str) -> Text:
    """A scalar as the text of a formula, though YAML took it for a number or a bool."""
    if isinstance(parent, Items):
        value = parent[int(key)]
    else:
        value = parent[str(key)]
    if isinstance(value, Text):
        return value
    if not isinstance(value, str):
        value = repr(value)
    spot = parent.places[key]
    return locate(Text(value), spot.source, spot.start, spot.end)


def plain(value: object) -> Any:
    """The same data without places."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, str):
        return str(value)
    return value


_L = TypeVar("_L", bound=Located)


def locate(value: _L, source: Source, start: Mark, end: Mark) -> _L:
    value.source, value.start, value.end = source, start, end
    return value
