"""The keys and scalars of YAML text that may be half typed, each with the path that leads to it.

A YAML parser stops at the first open bracket or quote, which is where the user is typing. Here indentation has the last
word: whatever is open ends with the lines that are indented under its key. In

    inputs:
      x: {type: "T[n,
    outputs:

the tokens are the keys `inputs`, `x`, `type` and `outputs`, and the scalar `T[n,` at the path (inputs, x, type).
A plain scalar of several lines is a token for each line.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, TypeAlias

from opsheet.registry.text.yaml_reader import MAX_DEPTH

Steps: TypeAlias = tuple[str | int, ...]  # keys, and indices in lists
Role: TypeAlias = Literal["key", "value", "either"]  # `either` stands where a key may, and has no colon yet

_QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_DIVIDER = re.compile(r"^---(?!\S)", re.MULTILINE)
_FILLED_LINE = re.compile(r"^([ \t]*+)[^\s#]", re.MULTILINE)
_DASH = re.compile(r"-(?!\S)[ \t]*")
_KEY = re.compile(rf"""({_QUOTED}|[^\s"'\[{{#](?:(?! #).)*?) *+:(?!\S)[ \t]*""")
_ANCHORS = re.compile(r"(?:[&!][^\s,\]}]*[ \t]*)*")
_PLAIN = re.compile(r"(?:\S|[ \t]++(?=[^\s#]))*+")
_STRING = re.compile(_QUOTED, re.DOTALL)
_GAP = re.compile(r"(?:\s|#.*)*+")
_IN_BRACKETS = re.compile(r"[\[({]|[\])}]|,|:(?!\S)|\n| #")


@dataclass(frozen=True, slots=True)
class Token:
    """A scalar, without its quotes. The path of a key is that of its mapping."""

    text: str
    start: int
    path: Steps
    role: Role

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def keys(self) -> tuple[str, ...]:
        """The path without its indices, since one item may mostly stand for a list of one."""
        return tuple(step for step in self.path if isinstance(step, str))


@dataclass(eq=False)
class Document:
    start: int
    end: int
    tokens: list[Token]
    _by_keys: dict[tuple[str, ...], list[Token]] = field(init=False, default_factory=dict)

    def __post_init__(self) -> None:
        for token in self.tokens:
            self._by_keys.setdefault(token.keys, []).append(token)

    def keys_at(self, *path: str) -> list[Token]:
        return [token for token in self._by_keys.get(path, ()) if token.role == "key"]

    def values_at(self, *path: str) -> list[Token]:
        return [token for token in self._by_keys.get(path, ()) if token.role != "key"]

    def text_at(self, *path: str) -> str:
        return " ".join(" ".join(token.text for token in self.values_at(*path)).split())

    def has(self, key: str) -> bool:
        return any(token.text == key for token in self.keys_at())


@dataclass(frozen=True, eq=False)
class Outline:
    file: str
    text: str
    documents: list[Document]

    def at(self, offset: int) -> tuple[Document, Token] | None:
        for document in self.documents:
            if document.start <= offset <= document.end:
                for token in document.tokens:
                    if token.start <= offset <= token.end:
                        return document, token
        return None


@lru_cache(maxsize=16)
def outline(file: str, text: str) -> Outline:
    scanned = text.replace("\r\n", " \n").replace("\r", "\n")  # as long as the text
    dividers = list(_DIVIDER.finditer(scanned))
    starts, ends = [0, *(each.end() for each in dividers)], [*(each.start() for each in dividers), len(text)]
    documents = [Document(start, end, _Scanner(scanned, start, end).scan()) for start, end in zip(starts, ends)]
    return Outline(file, text, documents)


@dataclass(frozen=True, slots=True)
class _Parent:
    """A key or a dash, to which the lines indented under it belong."""

    column: int
    step: str | int


class _Scanner:
    """Reads one document. Each method moves `at` past what it has read."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.at, self.end = text, start, end
        self.parents: list[_Parent] = []
        self.tokens: list[Token] = []

    def scan(self) -> list[Token]:
        while line := _FILLED_LINE.search(self.text, self.at, self.end):
            self.at = line.end(1)
            self._line(line.start())
            self.at = max(self.at, line.end())
        return self.tokens

    def _take(self, pattern: re.Pattern[str], end: int) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at, end):
            self.at = match.end()
        return match

    def _line_end(self, end: int) -> int:
        if (found := self.text.find("\n", self.at, end)) >= 0:
            return found
        return end

    @property
    def _path(self) -> Steps:
        return tuple(parent.step for parent in self.parents[:MAX_DEPTH])

    def _line(self, start: int) -> None:
        end = self._line_end(self.end)
        while dash := self._take(_DASH, end):
            self._enter_item(dash.start() - start)
        column = self.at - start
        while self.parents and self.parents[-1].column >= column:
            self.parents.pop()
        self._take(_ANCHORS, end)
        key = self._take(_KEY, end)
        if key is None:
            self._value("either", end)
            return
        name = key[1].strip("\"'")
        self.tokens.append(Token(name, key.start() + key[1].find(name), self._path, "key"))
        self.parents.append(_Parent(column, name))
        self._take(_ANCHORS, end)
        self._value("value", end)

    def _enter_item(self, column: int) -> None:
        """A dash may stand in the column of its key."""
        while self.parents and self.parents[-1].column > column:
            self.parents.pop()
        index = 0
        if self.parents and self.parents[-1].column == column and isinstance(before := self.parents[-1].step, int):
            index = before + 1
            self.parents.pop()
        self.parents.append(_Parent(column, index))

    def _block_end(self) -> int:
        """The end of the lines that are indented under the innermost parent."""
        if self.parents:
            for line in _FILLED_LINE.finditer(self.text, self._line_end(self.end), self.end):
                if len(line[1]) <= self.parents[-1].column:
                    return line.start() - 1
        return self.end

    def _value(self, role: Role, line_end: int) -> None:
        if self.at == line_end:
            return
        first = self.text[self.at]
        if first in "[{":
            self._flow(self._path, self._block_end())
        elif first in "\"'":
            self._add_quoted(self._path, "value", self._block_end())
        elif first in "|>" and role == "value":
            self.at = self._block_end()
            self.tokens.append(Token(self.text[line_end : self.at], line_end, self._path, "value"))
        elif first != "#" and (plain := self._take(_PLAIN, line_end)) and plain[0]:
            self.tokens.append(Token(plain[0], plain.start(), self._path, role))

    def _add_quoted(self, path: Steps, role: Role, end: int) -> None:
        """One that is not closed ends with its line."""
        start = self.at + 1
        if self._take(_STRING, end):
            stop = self.at - 1
        else:
            stop = self.at = self._line_end(end)
        self.tokens.append(Token(self.text[start:stop], start, path, role))

    def _flow(self, path: Steps, end: int) -> None:
        """A list or a mapping in brackets."""
        is_list = self.text[self.at] == "["
        self.at += 1
        for index in self._entries(end):
            if is_list:
                self._flow_value((*path, index), "value", end)
                continue
            count = len(self.tokens)
            self._flow_value(path, "either", end)
            self._take(_GAP, end)
            if len(self.tokens) > count and self.text.startswith(":", self.at, end):
                name = self.tokens.pop()
                self.tokens.append(Token(name.text, name.start, path, "key"))
                self.at += 1
                self._flow_value((*path, name.text), "value", end)

    def _entries(self, end: int) -> Iterator[int]:
        """Stops at the start of each entry, and gives its index."""
        index = 0
        while self._take(_GAP, end) and self.at < end:
            start = self.at
            if self.text[start] in "]}":
                self.at += 1
                return
            if self.text[start] == ",":
                index += 1
            else:
                yield index
            self.at = max(self.at, start + 1)

    def _flow_value(self, path: Steps, role: Role, end: int) -> None:
        self._take(_GAP, end)
        self._take(_ANCHORS, end)
        if self.at >= end or len(path) > MAX_DEPTH:
            return
        if self.text[self.at] in "[{" and role == "value":
            self._flow(path, end)
        elif self.text[self.at] in "\"'":
            self._add_quoted(path, role, end)
        else:
            start, self.at = self.at, self._plain_end(end)
            if text := self.text[start : self.at].rstrip():
                self.tokens.append(Token(text, start, path, role))

    def _plain_end(self, end: int) -> int:
        """Unlike YAML, this keeps `T[a, b]` whole: its quotes may be still to come."""
        depth = 0
        for sign in _IN_BRACKETS.finditer(self.text, self.at, end):
            if sign[0] in "[({":
                depth += 1
            elif depth and sign[0] in "])":
                depth -= 1
            elif not depth or sign[0] not in ",:":
                return sign.start()
        return end
