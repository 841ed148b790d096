"""Strings, lists and mappings that know where they stand in their file."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from ..diagnostics import Place


@dataclass(frozen=True, slots=True)
class Source:
    """Text, which starts after `offset` lines of its file."""

    file: str
    lines: list[str]
    offset: int = 0

    def place(self, line: int, column: int, length: int = 1) -> Place:
        """From YAML's numbers, which start at 0."""
        text = self.lines[line] if line < len(self.lines) else ""
        return Place(self.file, self.offset + line + 1, column + 1, max(1, min(length, len(text) - column)), text)


class Located:
    source: Source
    start: Any  # YAML's marks
    end: Any

    @property
    def place(self) -> Place:
        length = self.end.column - self.start.column if self.end.line == self.start.line else 1000
        return self.source.place(self.start.line, self.start.column, length)


class Text(Located, str):
    def span(self, start: int, end: int) -> Place:
        """The place of `self[start:end]`, however the scalar is quoted or folded."""
        wanted = self[start:end]
        skip = len(re.findall(re.escape(wanted), self[:start])) if wanted else -1
        for line in range(self.start.line, min(self.end.line + 1, len(self.source.lines)) if wanted else 0):
            first = self.start.column if line == self.start.line else 0
            for match in re.compile(re.escape(wanted)).finditer(self.source.lines[line], first):
                if not skip:
                    return self.source.place(line, match.start(), len(wanted))
                skip -= 1
        return self.place


class Items(Located, list[Any]):
    places: dict[Any, Located]  # by index


class Fields(Located, dict[str, Any]):
    """A mapping. Every key is a `Text`."""

    places: dict[Any, Located]  # of each value, by key

    def key(self, name: str) -> Text:
        return next(key for key in self if key == name)  # type: ignore[return-value]

    def text(self, name: str) -> Text:
        return as_text(self, name)


def as_text(parent: Fields | Items, key: Any) -> Text:
    """A scalar as the text of a formula, though YAML took it for a number or a bool."""
    spot: Any = parent.places[key]
    return spot if isinstance(parent[key], str) else locate(Text(repr(parent[key])), spot.source, spot.start, spot.end)


def plain(value: Any) -> Any:
    """The same data without places."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return str(value) if isinstance(value, str) else value


def locate(value: Any, source: Source, start: Any, end: Any) -> Any:
    value.source, value.start, value.end = source, start, end
    return value
