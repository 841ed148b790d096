"""The built-in sheets and core tables, each read on first use. The tests check them, so reading them here does not.

To find `Conv`, files are cut into documents, whose names are picked from their text. Only the documents of `Conv` are
then read, less their examples, which wait until someone asks for them. `builtin_store` keeps the result of both steps.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple, overload

import yaml

from ..diagnostics import Diagnostic, OpsheetError
from ..language.namespaces import Library
from ..onnx_defs import ANY_DOMAIN, domain_name
from ..sheets.records import CoreTable, Example, Sheet
from ..text import yaml_reader
from ..text.located import Fields
from . import builtin_store
from .builtin_files import BUILTIN, RUNTIME_VIEW, VERIFIED
from .libraries import Shelf
from .reader import Reader, qualified

_MARKER = "---"  # At the start of a line, it begins a document wherever it stands.
_VALUE = re.compile(r".*(\n[ -].*)*")
_WORD = re.compile(r"""[^\s,\[\]"'-][^\s,\[\]"']*""")


class _Document:
    """The text of one document, which starts after `offset` lines of its file."""

    def __init__(self, file: _File, text: str, offset: int) -> None:
        self.file, self.text, self.offset = file, text, offset

    def words_under(self, key: str) -> list[str]:
        """Of a top-level key whose value is a word or a list of words."""
        start = self.text.find(f"\n{key}:") + 1
        if not self.text.startswith(f"{key}:", start) or not (value := _VALUE.match(self.text, start + len(key) + 1)):
            return []
        return _WORD.findall(value[0])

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

    def without_examples(self) -> Sheet:
        """They are most of the text, and inference does not need them. They stand last, and are cut off."""
        head, _, examples = self.text.partition("\nexamples:")  # At the start of a line, that can only be the key.
        if any(line[:1].isalpha() for line in examples.splitlines()):
            return self.read_sheet(self.text)
        return self.read_sheet(head + "\n")


class _Spot(NamedTuple):
    """Where the document of a sheet is."""

    folder: str
    file: str
    number: int

    @property
    def document(self) -> _Document:
        return _file(BUILTIN / self.folder / self.file).documents[self.number]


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
            if may_share and "\ncore:" not in f"\n{each.text}" and not each.words_under("op"):
                for document in each.parse(each.text):
                    Shelf().add(document, library, report)
        _raise_faults(report)
        return library


class _LazyExamples(Sequence[Example]):
    def __init__(self, spot: _Spot) -> None:
        self._spot = spot

    @cached_property
    def _examples(self) -> Sequence[Example]:
        document = self._spot.document
        return document.read_sheet(document.text).examples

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


_file = cache(_File)


def _find_names() -> dict[str, list[tuple[str, str, str, int]]]:
    """In plain tuples, which are the fastest to unpickle."""
    found: dict[str, list[tuple[str, str, str, int]]] = {}
    paths = [path for path in sorted(BUILTIN.glob("*/*.yaml")) if path.parent.name not in ("cores", "functions")]
    for path in paths:
        folder, file = path.parent.name, path.name
        for number, document in enumerate(_file(path).documents):
            own = domain_name("".join(document.words_under("domain")))
            for word in (*document.words_under("op"), *document.words_under("aliases")):
                domain, name = qualified(word, own)
                found.setdefault(name, []).append((domain, folder, file, number))
    return found


@cache
def _names() -> dict[str, list[tuple[str, str, str, int]]]:
    """For each name and alias: its domain, and its `_Spot`."""
    return builtin_store.remembered("names", _find_names)


@cache
def _sheet(spot: _Spot) -> Sheet:
    name = f"{spot.folder}-{spot.file}-{spot.number}"
    sheet = builtin_store.remembered(name, lambda: spot.document.without_examples())
    return replace(sheet, examples=_LazyExamples(spot))


def words() -> list[str]:
    """Every op's name and alias."""
    return list(_names())


def sheets_named(op: str, domain: str | None = None) -> list[Sheet]:
    """Those that have this name or alias. A `domain` spares reading those of other domains."""
    spots = [
        _Spot(folder, file, number)
        for own_domain, folder, file, number in _names().get(op, ())
        if domain is None or own_domain in (domain, ANY_DOMAIN)
    ]
    return list(map(_sheet, dict.fromkeys(spots)))


def sheets() -> list[Sheet]:
    spots = {_Spot(folder, file, number) for named in _names().values() for _, folder, file, number in named}
    return list(map(_sheet, sorted(spots)))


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
