"""Reads files and folders of sheets, core tables and libraries.

Every file is parsed before any sheet is read, since a sheet may use a library of a file that comes later.
"""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ..diagnostics import Diagnostic, OpsheetError, Place, an_error, has_errors
from ..language.namespaces import FunctionSource, Library
from ..sheets.records import CoreTable, Sheet
from ..sheets.signature import first_opset
from ..text import yaml_reader
from ..text.located import Fields
from . import check_schema, libraries
from .builtin_files import BUILTIN
from .libraries import Shelf
from .reader import Reader

SUFFIXES = (".yaml", ".yml", ".json")


class InMemory(NamedTuple):
    """Text that stands for a file."""

    name: str
    text: str


Paths: TypeAlias = Iterable[str | os.PathLike[str] | InMemory]


@dataclass(slots=True)
class Catalog:
    """What was read. A document with an error is left out, and its file's text is kept in `failed`."""

    sheets: list[Sheet] = field(default_factory=list)
    tables: list[CoreTable] = field(default_factory=list)
    functions: list[FunctionSource] = field(default_factory=list)
    libraries: dict[str, Library] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    texts: dict[str, str] = field(default_factory=dict)  # of each file, from which all this can be read again


@dataclass(frozen=True, slots=True)
class _Parsed:
    """A document whose structure can be read. It is not sound if a slip in it had to be mended first."""

    fields: Fields
    is_sound: bool

    @property
    def is_shared(self) -> bool:
        """Whether it holds what the sheets of its file share."""
        return "op" not in self.fields and "core" not in self.fields


@dataclass(slots=True)
class _ParsedFile:
    name: str
    text: str = ""
    documents: list[_Parsed] = field(default_factory=list)
    report: list[Diagnostic] = field(default_factory=list)


def read_paths(paths: Paths, outer: Mapping[str, Library] | None = None) -> Catalog:
    """`outer` has the libraries that were loaded before."""
    return read_layers([paths], outer)[0]


def read_layers(layers: Sequence[Paths], outer: Mapping[str, Library] | None = None) -> list[Catalog]:
    """A catalog for each list of paths. A library of any layer serves all, and an earlier layer's wins."""
    catalogs = [Catalog() for _ in layers]
    files = [_parse_paths(paths, catalog.diagnostics) for paths, catalog in zip(layers, catalogs)]
    return _fill(catalogs, files, outer)


def read_texts(layers: Sequence[Mapping[str, str]], outer: Mapping[str, Library] | None = None) -> list[Catalog]:
    """As `read_layers`, from the text of each file by its name."""
    files = [[_parse(_ParsedFile(name, text)) for name, text in layer.items()] for layer in layers]
    return _fill([Catalog() for _ in layers], files, outer)


def _fill(
    catalogs: list[Catalog], files: Sequence[list[_ParsedFile]], outer: Mapping[str, Library] | None
) -> list[Catalog]:
    shelf = _shelf([file for layer in files for file in layer], outer)
    for catalog, layer in zip(catalogs, files):
        _read_files(layer, shelf, catalog)
        catalog.diagnostics += _duplicates(catalog, layer)
    return catalogs


def read_into(catalog: Catalog, text: str, file: str) -> None:
    """Reads and checks the documents of one text."""
    parsed = _parse(_ParsedFile(file, text))
    _read_files([parsed], _shelf([parsed], catalog.libraries), catalog)


def _parse_paths(paths: Paths, report: list[Diagnostic]) -> list[_ParsedFile]:
    found: dict[str, _ParsedFile] = {}
    for given in paths:
        if isinstance(given, InMemory):
            found[given.name] = _parse(_ParsedFile(given.name, given.text))
            continue
        if not os.path.exists(path := Path(given)):
            report.append(no_such_path(path))
            continue
        for file in sheet_files(path):
            if (real := os.path.realpath(file)) not in found:
                try:
                    found[real] = _parse(_ParsedFile(str(file), yaml_reader.read_text(file)))
                except OpsheetError as error:
                    found[real] = _ParsedFile(str(file), report=list(error.diagnostics))
    return list(found.values())


def no_such_path(path: Path) -> Diagnostic:
    help = "Give the path of a sheet, or of a folder of sheets."
    return an_error("unreadable", "there is no such file or folder", Place(str(path)), help=help)


def sheet_files(path: Path) -> Iterator[Path]:
    """Hidden files and folders are passed over: editors and macOS leave them beside sheets."""
    if not path.is_dir():
        yield path
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        wanted = (Path(folder, name) for name in sorted(files) if name[0] != "." and name.lower().endswith(SUFFIXES))
        yield from (file for file in wanted if file.resolve().parent != BUILTIN)


def _parse(file: _ParsedFile) -> _ParsedFile:
    for document in yaml_reader.parse(file.text, file.name, file.report):
        slips: list[Diagnostic] = []
        if check_schema.check(document, slips):
            file.documents.append(_Parsed(document, is_sound=not slips))
        file.report += slips
    return file


def _shelf(files: Iterable[_ParsedFile], outer: Mapping[str, Library] | None) -> Shelf:
    shelf = Shelf(outer or {})
    for file in files:
        for document in file.documents:
            if "library" in document.fields:
                shelf.put(document.fields, file.report, document.is_sound)
    return shelf


def _read_files(files: Iterable[_ParsedFile], shelf: Shelf, catalog: Catalog) -> None:
    for file in files:
        _read_file(file, shelf, catalog)
        catalog.files.append(file.name)
        catalog.texts[file.name] = file.text
        catalog.diagnostics += sorted(dict.fromkeys(file.report), key=_line_and_column)
        if has_errors(file.report):
            catalog.failed[file.name] = file.text


def _read_file(file: _ParsedFile, shelf: Shelf, catalog: Catalog) -> None:
    library, shared_is_sound = _shared(file, shelf, catalog)
    for document in file.documents:
        if document.is_shared:
            continue
        fields, report, own = document.fields, list[Diagnostic](), library
        if "use" in fields:
            own = Library(dict(library.functions), dict(library.dtype_sets))
            shelf.add(fields, own, report)
        reader = Reader(own, report, builtin=False)
        record = reader.sheet(fields) if "op" in fields else reader.table(fields)
        file.report += report
        if has_errors(report) or not (document.is_sound and shared_is_sound):
            continue
        if isinstance(record, Sheet):
            catalog.sheets.append(record)
        else:
            catalog.tables.append(record)


def _shared(file: _ParsedFile, shelf: Shelf, catalog: Catalog) -> tuple[Library, bool]:
    """The functions and sets that every sheet of the file has, and whether they are free of faults."""
    library, report, is_sound = Library(), list[Diagnostic](), True
    for document in file.documents:
        fields = document.fields
        if "library" in fields:
            if defined := shelf.read(fields):
                catalog.libraries[str(fields["library"])] = defined
        elif document.is_shared:
            shelf.add(fields, library, report)
            is_sound = is_sound and document.is_sound
    libraries.check_functions(library, report)
    catalog.functions += [each for each in library.functions.values() if each.library is library]
    file.report += report
    return library, is_sound and not has_errors(report)


def _line_and_column(item: Diagnostic) -> tuple[int, int]:
    place = item.place or Place("")
    return place.line, place.column


@dataclass(frozen=True, slots=True)
class _Definition:
    """Something that one layer may define only once."""

    key: Hashable
    label: str
    place: Place
    help: str = "Remove one."


def _definitions(catalog: Catalog, files: Iterable[_ParsedFile]) -> Iterator[_Definition]:
    for table in catalog.tables:
        yield _Definition(("core", table.core), f"the core {table.core}", table.place)
    for file in files:
        for name in (each.fields["library"] for each in file.documents if "library" in each.fields):
            yield _Definition(("library", name), f"the library {name}", name.place)
    help = "Remove one, or give the newer one a `since`. If an attribute chooses between them, give each a `when`."
    for sheet in catalog.sheets:
        when = sheet.when and sheet.when.text
        for op in sheet.ops:
            yield _Definition(
                (sheet.domain, op, first_opset(sheet, op), when), f"{sheet.domain}:{op}", sheet.place, help
            )
        for alias in sheet.aliases:
            yield _Definition(("alias", alias, sheet.since, when), f"the alias {':'.join(alias)}", sheet.place, help)


def _duplicates(catalog: Catalog, files: Iterable[_ParsedFile]) -> Iterator[Diagnostic]:
    places: dict[Hashable, Place] = {}
    for each in _definitions(catalog, files):
        first = places.setdefault(each.key, each.place)
        if first is not each.place:
            yield an_error("duplicate", f"{each.label} is also described at {first}", each.place, help=each.help)
