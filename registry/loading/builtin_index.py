"""The built-in sheets and core tables, each read on first use. The tests check them, so reading them here does not."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, OpsheetError
from ..language.formula import Function
from ..sheets.records import CoreTable, Example, Sheet
from ..text import located, yaml_reader
from .catalog import BUILTIN, VERIFIED, add_functions
from .reader import Reader

_NAMES = re.compile(r"^(?:op|aliases):(.*(?:\n[ \]].*)*)", re.MULTILINE)


@dataclass(frozen=True)
class _Document:
    path: Path
    text: str
    offset: int
    shared: tuple[_Document, ...] = ()  # the `functions` documents of its file

    def parse(self, report: list[Diagnostic]) -> list[Any]:
        return list(yaml_reader.parse(self.text, str(self.path), report, self.offset))

    def read(self) -> Sheet:
        reader = Reader([], builtin=True)
        reader.functions = _functions(self.shared)
        sheets = [reader.sheet(fields) for fields in self.parse(reader.report)]
        if reader.report:
            raise OpsheetError(*reader.report)
        return sheets[0]

    @cached_property
    def sheet(self) -> Sheet:
        """The examples are most of the text, and inference does not need them."""
        head = replace(self, text=re.sub(r"^examples:.*(\n[ #].*|\n$)*\Z", "", self.text, flags=re.MULTILINE))
        return replace(head.read(), examples=_Examples(self))

    def may_be_in(self, domain: str) -> bool:
        return "\naliases:" in self.text or f"\ndomain: {domain}\n" in self.text or '\ndomain: ""\n' in self.text


class _Examples(Sequence[Example]):
    def __init__(self, source: _Document) -> None:
        self._read = cache(lambda: source.read().examples)

    def __len__(self) -> int:
        return len(self._read())

    def __getitem__(self, index: Any) -> Any:
        return self._read()[index]


@cache
def _functions(documents: tuple[_Document, ...]) -> dict[str, Function]:
    reader = Reader([], builtin=True)
    add_functions(reader, [fields for each in documents for fields in each.parse(reader.report)])
    if reader.report:
        raise OpsheetError(*reader.report)
    return reader.functions


@cache
def _index() -> dict[str, list[_Document]]:
    """The documents in whose `op` or `aliases` a word stands."""
    index: dict[str, list[_Document]] = {}
    for path in sorted(BUILTIN.glob("*/*.yaml")):
        if path.parent.name in ("cores", "functions"):
            continue
        parts, offset = [], 0
        for text in path.read_text(encoding="utf-8").split("\n---\n"):
            parts.append((text, offset, " ".join(_NAMES.findall(text))))
            offset += text.count("\n") + 2
        shared = tuple(_Document(path, text, offset) for text, offset, names in parts if not names)
        for text, offset, names in parts:
            each = _Document(path, text, offset, shared)
            for word in set(re.findall(r"\w+", names)):
                index.setdefault(word, []).append(each)
    return index


def words() -> list[str]:
    """Every op's name, among some other words."""
    return list(_index())


def sheets_named(op: str, domain: str | None = None) -> list[Sheet]:
    """Those that have this name or alias. A `domain` spares reading most of those of other domains."""
    found = (each.sheet for each in _index().get(op, ()) if domain is None or each.may_be_in(domain))
    return [sheet for sheet in found if op in sheet.ops or any(name == op for _, name in sheet.aliases)]


def sheets() -> list[Sheet]:
    documents = {id(each): each for listed in _index().values() for each in listed}.values()
    return [each.sheet for each in sorted(documents, key=lambda each: (each.path, each.offset))]


@cache
def _table_files() -> dict[str, Path]:
    found = {}
    for path in sorted((BUILTIN / "cores").glob("*.yaml")):
        if match := re.search(r"^core: *(\S+)", path.read_text(encoding="utf-8"), re.MULTILINE):
            found[match[1]] = path
    return found


def cores() -> list[str]:
    return list(_table_files())


@cache
def table(core: str) -> CoreTable:
    path, report = _table_files()[core], list[Diagnostic]()
    tables = [
        Reader(report, builtin=True).table(each)
        for each in yaml_reader.parse(yaml_reader.read_text(path), str(path), report)
    ]
    if report:
        raise OpsheetError(*report)
    return tables[0]


@cache
def checkers() -> dict[str, list[str]]:
    """For each `domain:Op`, the kernels that its sheet has been compared with."""
    found: dict[str, list[str]] = {}
    for fields in yaml_reader.parse(yaml_reader.read_text(VERIFIED), str(VERIFIED), []) if VERIFIED.exists() else ():
        for checker, ops in located.plain(fields).items():
            for op in ops:
                found.setdefault(op, []).append(checker)
    return found
