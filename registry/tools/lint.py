"""What is allowed in a sheet, but is likely a mistake."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..cores.lint_rows import lint_rows
from ..diagnostics import Diagnostic
from ..language import pattern
from ..language.formula import Formula
from ..loading.catalog import Catalog
from ..lookup.registry import Registry
from ..onnx_defs import ANY_DOMAIN
from ..sheets.records import Sheet


def lint(catalog: Catalog, registry: Registry) -> Iterator[Diagnostic]:
    for table in catalog.tables:
        yield from lint_rows(table, registry)
    for sheet in catalog.sheets:
        yield from lint_rows(sheet, registry)
        yield from _unused(sheet)
        yield from _shadows(sheet, registry)
        if not sheet.examples:
            message = f"{sheet.title} has no example, so nothing tests it\nAdd one under `examples`."
            yield Diagnostic("warning", "no-example", message, sheet.place)


def formulas(sheet: Sheet) -> Iterator[Formula]:
    """All but those of its examples."""
    for port in (*sheet.inputs, *sheet.outputs):
        yield from pattern.formulas(port.pattern)
        yield from filter(None, (port.rank, port.value, port.length))
    yield from sheet.lets.values()
    yield from (line.formula for line in sheet.body)
    for condition in (*sheet.require, *(c for rows in sheet.cores.values() for row in rows for c in row.require)):
        yield condition.check
        yield from (
            part for part in (condition.message.parts if condition.message else ()) if isinstance(part, Formula)
        )


def _unused(sheet: Sheet) -> Iterator[Diagnostic]:
    """Inputs and attributes describe the op even if no formula reads them, and a dim's name documents its axis."""
    used = Counter(name for formula in formulas(sheet) for name in formula.names)
    used.update(key for rows in sheet.cores.values() for row in rows for key in row.cells)
    for name in (*sheet.types, *sheet.lets):
        if not used[name]:
            place = sheet.lets[name].place if name in sheet.lets else sheet.place
            yield Diagnostic("warning", "unused-name", f"`{name}` is never used\nUse it, or remove it.", place)


def _shadows(sheet: Sheet, registry: Registry) -> Iterator[Diagnostic]:
    for domain, name in sheet.aliases:
        for other in registry.sheets_named(name):
            is_version = (other.domain, other.ops) == (sheet.domain, sheet.ops)
            if name in other.ops and domain in (other.domain, ANY_DOMAIN) and not is_version:
                message = f"the alias {domain}:{name} also names {other.domain}:{name}, at {other.place}"
                yield Diagnostic(
                    "warning", "shadowing-alias", f"{message}\nRemove the alias, unless that is meant.", sheet.place
                )
                break
