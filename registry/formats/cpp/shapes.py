"""The shape functions of several sheets, with the runtime that they need. Every C++ export starts from this."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from string import Template
from typing import NamedTuple

from ... import dtypes
from ...diagnostics import Diagnostic, OpsheetError, a_note
from ...language import values
from ...onnx_defs import ANY_DOMAIN
from ...rules.build_outputs import MAX_RANK
from ...sheets.records import Sheet
from .formula_writer import Functions, braces, refusal
from .sheet_writer import PrintedSheet, print_sheet
from .text import digest, guarded, string

_CORE = ("base", "values", "terms", "numbers", "operations", "functions", "node", "inputs", "outputs", "dims")


class RuntimeText(NamedTuple):
    core: str  # what shape functions compute with
    api: str  # the interface of `--to cpp`, which is a layer over that
    namespace: str  # It changes with the text.


@dataclass(frozen=True, slots=True)
class PrintedShapes:
    functions: Functions
    sheets: list[PrintedSheet]

    def blocks(self) -> list[list[str]]:
        return [*self.functions.blocks.values(), *(guarded(each.name, each.lines) for each in self.sheets)]


def print_shapes(
    sheets: Sequence[Sheet], report: list[Diagnostic], refused: dict[Sheet, list[Diagnostic]] | None = None
) -> PrintedShapes:
    """A sheet that C++ can't express is left out, with an error in `report`. Raises if no sheet remains.

    `refused` has the faults of sheets that the caller can't take.
    """
    refusals = dict(refused or {})
    printed = _print([sheet for sheet in sheets if sheet not in refusals], refusals)
    if not refusals:
        return printed
    faults = [item.with_cause(f"{sheet.title}: {item.cause}") for sheet, items in refusals.items() for item in items]
    kept = _without(sheets, list(refusals), report)
    if not kept:
        raise OpsheetError(*faults)
    report += faults
    return _print(kept, refusals)


def in_namespace(blocks: Sequence[list[str]]) -> str:
    """Blocks of lines, where the names of the runtime need no prefix."""
    space = runtime().namespace
    opening = [f"namespace opsheet {{\ninline namespace {space} {{\nnamespace shape {{"]
    closing = [f"}}  // namespace shape\n}}  // namespace {space}\n}}  // namespace opsheet"]
    return "\n".join("\n".join(lines) + "\n" for lines in (opening, *blocks, closing))


def _print(sheets: Sequence[Sheet], refusals: dict[Sheet, list[Diagnostic]]) -> PrintedShapes:
    printed = PrintedShapes(Functions(), [])
    for sheet in sheets:
        try:
            printed.sheets.append(print_sheet(sheet, printed.functions))
        except OpsheetError as error:
            refusals[sheet] = list(error.diagnostics)
        except RecursionError:
            too_long = refusal("a formula that is so long a chain", "Divide it with `let`.", sheet.place)
            refusals[sheet] = list(too_long.diagnostics)
    return printed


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


@cache
def runtime() -> RuntimeText:
    frames = _read("frame"), _read("api_frame")
    parts = {
        "tables": "\n".join(_tables()),
        "parts": "\n".join(map(_read, _CORE)),
        "api": _read("api"),
        "calls": _read("calls"),
    }
    key = digest("".join((*frames, *parts.values())))
    core, api = (Template(frame).substitute(parts, digest=key) for frame in frames)
    return RuntimeText(core, api, f"runtime_{key}")


def _read(part: str) -> str:
    return resources.files(__package__).joinpath("runtime", f"{part}.hpp").read_text(encoding="ascii")


def _tables() -> Iterator[str]:
    names = [dtypes.NAMES.get(code, "") for code in range(max(dtypes.NAMES) + 1)]
    spellings = (braces(map(string, pair)) for pair in dtypes.SPELLINGS.items())
    promotions = ("".join(_promotion(a, b) for b in names) for a in names)
    yield f"inline constexpr std::string_view dtype_names[] = {braces(map(string, names))};"
    yield f"inline constexpr const char* dtype_spellings[][2] = {braces(spellings)};"
    yield "// For two codes of dtypes, the code of their common one, counted from 'A'."
    yield f"inline constexpr const char* promotions[] = {braces(map(string, promotions))};"
    yield f"inline constexpr const char* python_keywords = {string(' '.join(keyword.kwlist))};"
    yield f"inline constexpr std::int64_t most_elements = {values.MAX_ELEMENTS};"
    yield f"inline constexpr std::int64_t most_float_elements = {values.MAX_FLOAT_ELEMENTS};"
    yield f"inline constexpr std::int64_t most_axes = {MAX_RANK};"


def _promotion(a: str, b: str) -> str:
    try:
        return chr(ord("A") + dtypes.CODES.get(dtypes.promote(a, b), 0))
    except ValueError:
        return "A"
