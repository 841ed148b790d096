"""Sheets as one C++17 header: the runtime in the .hpp files of this folder, then a shape function for each sheet."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Sequence
from importlib import resources
from string import Template

from ... import dtypes
from ...diagnostics import Diagnostic, OpsheetError
from ...language import values
from ...loading.catalog import Catalog
from ...lookup.registry import Registry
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


def header(catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str:
    """All or nothing: were one sheet left out, an older one might answer for its versions."""
    if core:
        report.append(
            Diagnostic("warning", "cpp-core-ignored", "shapes are the same on every core, so --core is ignored")
        )
    functions, blocks, refusals = Functions(), [], []
    for sheet in catalog.sheets:
        try:
            blocks.append(SheetWriter(sheet, functions).lines())
        except OpsheetError as error:
            refusals += [item.with_cause(f"{sheet.title}: {item.cause}") for item in error.diagnostics]
        except RecursionError:
            construct = f"a formula of {sheet.title}, which is too long a chain"
            refusals += refusal(construct, "Divide it with `let`.", sheet.place).diagnostics
    if refusals:
        raise OpsheetError(*refusals)
    text, space = _runtime()
    blocks = [
        [f"namespace opsheet {{\ninline namespace {space} {{\nnamespace detail {{"],
        *functions.blocks.values(),
        *blocks,
    ]
    blocks += [
        [f"}}  // namespace detail\n}}  // namespace {space}\n}}  // namespace opsheet"],
        *_ops(catalog.sheets, report),
    ]
    return "\n".join([_HEAD, text, *("\n".join(lines) + "\n" for lines in blocks)])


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
