"""The built-in sheets and core tables, each read on first use. The tests check them, so reading them here does not.

To find `Conv`, three steps each narrow the work of the next:

1. Files are cut into documents, and those that don't hold the word are passed over.
2. The others are parsed just far enough to tell their names.
3. The documents of `Conv` are read, less their examples, which wait until someone asks for them.

Nothing is stored between runs, so an edit to a file counts at once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import overload

import yaml

from ..diagnostics import Diagnostic, OpsheetError
from ..language.namespaces import Library
from ..onnx_defs import DEFAULT_DOMAIN
from ..sheets.records import CoreTable, Example, Sheet
from ..text import yaml_hints, yaml_reader
from ..text.located import Fields, Source
from ..text.yaml_outline import Section, sections
from .builtin_files import BUILTIN, RUNTIME_VIEW, VERIFIED
from .libraries import Shelf
from .reader import Reader

_MARKER = "---"  # At the start of a line, it begins a document wherever it stands.


class _Document:
    """The text of one document, which starts after `offset` lines of its file."""

    def __init__(self, file: _File, text: str, offset: int) -> None:
        self.file, self.text, self.offset = file, text, offset

    def _sections(self) -> Iterator[Section]:
        try:
            yield from sections(self.text)
        except yaml.YAMLError as error:
            source = Source(str(self.file.path), yaml_reader.split_lines(self.text), self.offset)
            raise OpsheetError(yaml_hints.explain(error, source)) from None

    def words_under(self, key: str) -> list[str]:
        """Parses only as far as this top-level key."""
        if key not in self.text:
            return []
        return next((section.scalars for section in self._sections() if section.key == key), [])

    @cached_property
    def names(self) -> list[str]:
        """Of its ops and aliases, without their domains."""
        return [*self.words_under("op"), *(alias.rpartition(":")[2] for alias in self.words_under("aliases"))]

    def may_be_in(self, domain: str) -> bool:
        """A test on the text alone. It is false only if the sheet has no name in this domain."""
        if domain in self.text or "aliases" in self.text:
            return True
        return domain == DEFAULT_DOMAIN and ('""' in self.text or "''" in self.text)

    def parse(self, text: str) -> list[Fields]:
        """`text` is its own, or the start of that."""
        report: list[Diagnostic] = []
        documents = list(yaml_reader.parse(text, str(self.file.path), report, self.offset))
        _raise_faults(report)
        return documents

    def read_sheet(self, text: str) -> Sheet:
        reader = Reader(self.file.library, [], builtin=True)
        sheet = reader.sheet(self.parse(text)[0])
        _raise_faults(reader.report)
        return sheet

    def read_table(self) -> CoreTable:
        reader = Reader(self.file.library, [], builtin=True)
        table = reader.table(self.parse(self.text)[0])
        _raise_faults(reader.report)
        return table

    @cached_property
    def sheet(self) -> Sheet:
        """The examples are most of the text, and inference does not need them. They stand last, and are cut off."""
        head, _, examples = self.text.partition("\nexamples:")  # At the start of a line, that can only be the key.
        if not examples or any(line[:1].isalpha() for line in examples.splitlines()):
            return self.read_sheet(self.text)
        head += "\n"
        return replace(self.read_sheet(head), examples=_LazyExamples(self))


class _File:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.documents: list[_Document] = []
        offset = 0
        first, *others = path.read_text(encoding="utf-8").split(f"\n{_MARKER}")
        for text in [first, *(_MARKER + other for other in others)]:
            self.documents.append(_Document(self, text + "\n", offset))
            offset += text.count("\n") + 1

    @cached_property
    def library(self) -> Library:
        """The functions that the file's sheets share."""
        library, report = Library(), list[Diagnostic]()
        for each in self.documents:
            may_share = any(key in each.text for key in ("functions", "use", "dtypes"))
            if may_share and "\ncore:" not in f"\n{each.text}" and not each.names:
                for document in each.parse(each.text):
                    Shelf().add(document, library, report)
        _raise_faults(report)
        return library


class _LazyExamples(Sequence[Example]):
    def __init__(self, document: _Document) -> None:
        self._document = document

    @cached_property
    def _examples(self) -> Sequence[Example]:
        return self._document.read_sheet(self._document.text).examples

    def __len__(self) -> int:
        return len(self._examples)

    @overload
    def __getitem__(self, index: int) -> Example: ...

    @overload
    def __getitem__(self, index: slice) -> Sequence[Example]: ...

    def __getitem__(self, index: int | slice) -> Example | Sequence[Example]:
        return self._examples[index]


def _raise_faults(report: list[Diagnostic]) -> None:
    if report:
        raise OpsheetError(*report)


@cache
def _documents() -> list[_Document]:
    paths = [path for path in sorted(BUILTIN.glob("*/*.yaml")) if path.parent.name not in ("cores", "functions")]
    return [each for path in paths for each in _File(path).documents]


@lru_cache(maxsize=64)
def _documents_in(domain: str | None) -> list[_Document]:
    return [each for each in _documents() if domain is None or each.may_be_in(domain)]


@lru_cache(maxsize=4096)
def _documents_named(op: str, domain: str | None) -> list[_Document]:
    return [each for each in _documents_in(domain) if op in each.text and op in each.names]


def words() -> list[str]:
    """Every op's name and alias."""
    return list(dict.fromkeys(name for each in _documents() for name in each.names))


def sheets_named(op: str, domain: str | None = None) -> list[Sheet]:
    """Those that have this name or alias. A `domain` spares reading most of those of other domains."""
    return [each.sheet for each in _documents_named(op, domain)]


def sheets() -> list[Sheet]:
    return [each.sheet for each in _documents() if each.names]


@cache
def _tables() -> dict[str, _Document]:
    documents = [each for path in sorted((BUILTIN / "cores").glob("*.yaml")) for each in _File(path).documents]
    return {core: each for each in documents for core in each.words_under("core")}


def cores() -> list[str]:
    return list(_tables())


@cache
def table(core: str) -> CoreTable:
    return _tables()[core].read_table()


@cache
def runtime_view() -> dict[str, CoreTable]:
    """Kinds of nodes that runtimes treat apart, each written as the table of a core that would take just those."""
    _, *documents = _File(RUNTIME_VIEW).documents
    return {table.core: table for table in map(_Document.read_table, documents)}


@cache
def checkers() -> dict[str, list[str]]:
    """For each `domain:Op`, the kernels that its sheet has been compared with."""
    found: dict[str, list[str]] = {}
    if VERIFIED.exists():
        listed = yaml.load(VERIFIED.read_bytes(), yaml_reader.LOADER) or {}
        for checker, ops in listed.items():
            for op in ops:
                found.setdefault(op, []).append(checker)
    return found
