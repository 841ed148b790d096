"""Sheets as one C++17 header: the runtime, a shape function for each sheet, and the names to call them by."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...diagnostics import Diagnostic, a_warning
from ...loading.catalog import Catalog
from ...lookup.registry import Registry
from ...sheets.records import Sheet
from .formula_writer import braces
from .shapes import in_namespace, print_shapes, runtime
from .sheet_writer import PrintedSheet
from .text import digest, guarded, identifier, string

_HEAD = """\
// Shape functions, written by `opsheet export --to cpp`. Edit the sheets, not this file. It needs only C++17.
//
//   opsheet::Result result = opsheet::ops::DOMAIN::OP({{"float32", {"N", 3}}}, {{"axis", 1}});
//   std::puts(result ? result.outputs[0].text().c_str() : result.error.c_str());
//
// The runtime comes first, then the types, then a function for each sheet, and last the names of the ops.
"""


def header(catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str:
    """A sheet that C++ can't express is left out, with an error in `report`. Raises if no sheet remains."""
    if core:
        report.append(a_warning("cpp-core-ignored", "shapes are the same on every core, so --core is ignored"))
    printed = print_shapes(catalog.sheets, report)
    shapes = in_namespace([*printed.blocks(), *map(_entered, printed.sheets)])
    ops = ("\n".join(lines) + "\n" for lines in _ops([each.sheet for each in printed.sheets], report))
    return "\n".join([_HEAD, runtime().core, runtime().api, shapes, *ops])


def _entered(printed: PrintedSheet) -> list[str]:
    """Lets `Op` and `find` reach the sheet."""
    name = f"{printed.name}_entered"
    return guarded(name, [f"inline const bool {name} = enter({braces(printed.entries)});"])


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
