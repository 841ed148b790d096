"""Reads files and folders of sheets and core tables."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, OpsheetError, Place, suggest
from ..language.formula import Function
from ..sheets.records import CoreTable, Sheet
from ..sheets.signature import first_opset
from ..text import yaml_reader
from ..text.located import Fields
from . import check_schema, check_sheet
from .reader import Reader

BUILTIN = Path(__file__).resolve().parents[2] / "ops_yaml"
VERIFIED = BUILTIN / "verified.yaml"  # no sheet: it lists the ops that a kernel has checked
OPSET_CHANGES = BUILTIN / "opset_changes.yaml"  # no sheet either: what lowering needs to cross opsets
SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(slots=True)
class Catalog:
    """What was read. A document with an error is left out, and its file's text is kept in `failed`."""

    sheets: list[Sheet] = field(default_factory=list)
    tables: list[CoreTable] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)


def read_paths(paths: Iterable[str | os.PathLike[str]]) -> Catalog:
    catalog, seen = Catalog(), set()
    for path in map(Path, paths):
        if not os.path.exists(path):
            message = "there is no such file or folder\nGive the path of a sheet, or of a folder of sheets."
            catalog.diagnostics.append(Diagnostic("error", "unreadable", message, Place(str(path))))
            continue
        for file in _files(path):
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
                try:
                    read_into(catalog, yaml_reader.read_text(file), str(file))
                except OpsheetError as error:
                    catalog.diagnostics += error.diagnostics
                    catalog.files.append(str(file))
                    catalog.failed[str(file)] = ""
    catalog.diagnostics += _duplicates(catalog)
    return catalog


def _files(path: Path) -> Iterator[Path]:
    """Hidden files and folders are passed over: editors and macOS leave them beside sheets."""
    if not path.is_dir():
        yield path
    for folder, subfolders, files in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if name[0] != ".")
        wanted = (Path(folder, name) for name in sorted(files) if name[0] != "." and name.lower().endswith(SUFFIXES))
        yield from (file for file in wanted if file.resolve() not in (VERIFIED, OPSET_CHANGES))


def read_into(catalog: Catalog, text: str, file: str) -> None:
    """Reads and checks the documents of one file."""
    report: list[Diagnostic] = []
    documents = []
    for each in yaml_reader.parse(text, file, report):
        before = len(report)
        if check_schema.check(each, report):
            documents.append((each, len(report) == before))
    reader, before = Reader(report, builtin=False), len(report)
    shared = [(each, sound) for each, sound in documents if kind_of(each) == "functions"]
    check_sheet.check_functions(defined := add_functions(reader, [each for each, _ in shared]), report)
    catalog.functions += defined
    functions_sound = len(report) == before and all(sound for _, sound in shared)
    for each, sound in documents:
        before = len(report)
        if kind_of(each) == "sheet":
            check_sheet.check_sheet(sheet := reader.sheet(each), report)
            catalog.sheets += [sheet] * (sound and functions_sound and len(report) == before)
        elif kind_of(each) == "table":
            check_sheet.check_table(table := reader.table(each), report)
            catalog.tables += [table] * (sound and functions_sound and len(report) == before)
    catalog.files.append(file)
    catalog.diagnostics += sorted(
        dict.fromkeys(report), key=lambda d: (d.place.line, d.place.column) if d.place else (0, 0)
    )
    if report:
        catalog.failed[file] = text


def kind_of(fields: Fields) -> str:
    return "sheet" if "op" in fields else "table" if "core" in fields else "functions"


def add_functions(reader: Reader, documents: Iterable[Fields]) -> list[Function]:
    """Gives the reader the functions that these documents use and define, and returns those defined."""
    defined = []
    for each in documents:
        for name in each.get("use", ()):
            if name in _function_sets():
                reader.functions.update(_function_set(str(name)))
            else:
                message = f"there is no built-in set of functions `{name}`{suggest(name, _function_sets())}"
                reader.report.append(Diagnostic("error", "unknown-name", message, name.place))
        defined += reader.add_functions(each)
    return defined


@cache
def _function_sets() -> list[str]:
    return [path.stem for path in (BUILTIN / "functions").glob("*.yaml")]


@cache
def _function_set(name: str) -> Mapping[str, Function]:
    path, report = BUILTIN / "functions" / f"{name}.yaml", list[Diagnostic]()
    reader = Reader(report, builtin=True)
    defined = add_functions(reader, yaml_reader.parse(yaml_reader.read_text(path), str(path), report))
    if report:
        raise OpsheetError(*report)
    return {function.name: function for function in defined}


def _duplicates(catalog: Catalog) -> list[Diagnostic]:
    found = []
    places: dict[Any, Place] = {}
    named: list[tuple[Any, str, Place]] = [
        (table.core, f"the core {table.core}", table.place) for table in catalog.tables
    ]
    for sheet in catalog.sheets:
        named += [((sheet.domain, op, first_opset(sheet, op)), f"{sheet.domain}:{op}", sheet.place) for op in sheet.ops]
        named += [
            ((*alias, sheet.since, "alias"), f"the alias {':'.join(alias)}", sheet.place) for alias in sheet.aliases
        ]
    for key, label, place in named:
        if places.setdefault(key, place) is not place:
            step = "Remove one" + ("." if isinstance(key, str) else ", or give the newer one a `since`.")
            found.append(Diagnostic("error", "duplicate", f"{label} is also described at {places[key]}\n{step}", place))
    return found
