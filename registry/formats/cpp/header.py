"""Sheets as one C++17 header: the runtime in the .hpp files of this folder, then a shape function for each sheet."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Sequence
from importlib import resources
from string import Template
from typing import NamedTuple

from ... import dtypes
from ...diagnostics import Diagnostic, OpsheetError, a_note, a_warning
from ...language import values
from ...loading.catalog import Catalog
from ...lookup.registry import Registry
from ...onnx_defs import ANY_DOMAIN
from ...rules.build_outputs import MAX_RANK
from ...sheets.records import Sheet
from .formula_writer import Functions, braces, refusal
from .sheet_writer import SheetWriter
from .text import digest, guarded, identifier, string

_PARTS = ("terms", "values", "numbers", "operations", "functions", "sheet", "binding", "outputs", "calls")
_HEAD = """\
// Shape functions, written by `opsheet export --to cpp`. Edit the sheets, not this file. It needs only C++17.
//
//   opsheet::Result result = opsheet::ops::DOMAIN::OP({{"float32", {"N", 3}}}, {{"axis", 1}});
//   std::puts(result ? result.outputs[0].text().c_str() : result.error.c_str());
//
// The types come first, then the runtime, then a function for each sheet, and last the names of the ops.
"""


class _WrittenSheets(NamedTuple):
    blocks: list[list[str]]  # of the functions that they call, and then of the sheets
    refusals: dict[Sheet, list[Diagnostic]]


def header(catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str:
    """A sheet that C++ can't express is left out, with an error in `report`. Raises if no sheet remains."""
    if core:
        report.append(a_warning("cpp-core-ignored", "shapes are the same on every core, so --core is ignored"))
    sheets = catalog.sheets
    written = _write(sheets)
    if written.refusals:
        faults = [item for items in written.refusals.values() for item in items]
        sheets = _without(sheets, list(written.refusals), report)
        if not sheets:
            raise OpsheetError(*faults)
        report += faults
        written = _write(sheets)
    text, space = _runtime()
    blocks = [
        [f"namespace opsheet {{\ninline namespace {space} {{\nnamespace detail {{"],
        *written.blocks,
    ]
    blocks += [
        [f"}}  // namespace detail\n}}  // namespace {space}\n}}  // namespace opsheet"],
        *_ops(sheets, report),
    ]
    return "\n".join([_HEAD, text, *("\n".join(lines) + "\n" for lines in blocks)])


def _write(sheets: Sequence[Sheet]) -> _WrittenSheets:
    functions, blocks = Functions(), []
    refusals: dict[Sheet, list[Diagnostic]] = {}
    for sheet in sheets:
        try:
            blocks.append(SheetWriter(sheet, functions).lines())
        except OpsheetError as error:
            refusals[sheet] = [item.with_cause(f"{sheet.title}: {item.cause}") for item in error.diagnostics]
        except RecursionError:
            construct = f"a formula of {sheet.title}, which is too long a chain"
            refusals[sheet] = list(refusal(construct, "Divide it with `let`.", sheet.place).diagnostics)
    return _WrittenSheets([*functions.blocks.values(), *blocks], refusals)


def _without(sheets: Sequence[Sheet], refused: Sequence[Sheet], report: list[Diagnostic]) -> list[Sheet]:
    """Also leaves out each sheet that would answer in place of one that is gone: another version, or an alias."""
    kept, waiting = [sheet for sheet in sheets if sheet not in refused], list(refused)
    while waiting:
        gone = waiting.pop()
        names = _names(gone) | {(ANY_DOMAIN, name) for _, name in _names(gone)}
        for sheet in [sheet for sheet in kept if names & _names(sheet)]:
            cause = f"{sheet.title}: this sheet is left out too, or it would answer for that at {gone.place}"
            report.append(a_note("export-dropped", cause, sheet.place, op=sheet.title))
            kept.remove(sheet)
            waiting.append(sheet)
    return kept


def _names(sheet: Sheet) -> set[tuple[str, str]]:
    return {*((sheet.domain, op) for op in sheet.ops), *sheet.aliases}


def _read(part: str) -> str:
    return resources.files(__package__).joinpath("runtime", f"{part}.hpp").read_text(encoding="ascii")


def _runtime() -> tuple[str, str]:
    """Its text, and its namespace, which changes with the text."""
    parts = {"api": _read("api"), "tables": "\n".join(_tables()), "detail": "\n".join(map(_read, _PARTS))}
    frame = _read("frame")
    key = digest(frame + "".join(parts.values()))
    return Template(frame).substitute(parts, digest=key), f"runtime_{key}"


def _tables() -> Iterator[str]:
    names = (string(dtypes.NAMES.get(code, "")) for code in range(max(dtypes.NAMES) + 1))
    spellings = (braces(map(string, pair)) for pair in dtypes.SPELLINGS.items())
    yield f"inline constexpr const char* dtype_names[] = {braces(names)};"
    yield f"inline constexpr const char* dtype_spellings[][2] = {braces(spellings)};"
    yield f"inline constexpr const char* foreign_dtypes = {string(' '.join(dtypes.FOREIGN))};"
    yield f"inline constexpr const char* python_keywords = {string(' '.join(keyword.kwlist))};"
    yield f"inline constexpr std::int64_t most_elements = {values.MAX_ELEMENTS};"
    yield f"inline constexpr std::int64_t most_float_elements = {values.MAX_FLOAT_ELEMENTS};"
    yield f"inline constexpr std::int64_t most_axes = {MAX_RANK};"


def _ops(sheets: Sequence[Sheet], report: list[Diagnostic]) -> Iterator[list[str]]:
    """A name for each op. One that needs no change comes first, so it keeps its spelling."""
    places = {(sheet.domain, op): sheet.place for sheet in sheets for op in sheet.ops}
    taken: dict[str, set[str]] = {}
    for domain, op in sorted(places, key=lambda key: (identifier(key[1]) != key[1], key)):
        space = identifier(domain)
        name = identifier(op, taken.setdefault(space, set()))
        taken[space].add(name)
        if name != op:
            message = f"{domain}:{op} is opsheet::ops::{space}::{name} in C++"
            report.append(Diagnostic("note", "export-renamed", message, places[domain, op]))
        value = braces([string(domain), string(op)])
        line = f"namespace opsheet::ops::{space} {{ [[maybe_unused]] constexpr ::opsheet::Op {name}{value}; }}"
        yield guarded(f"OP_{digest(repr((domain, op, name)))}", [line], (space, name))
