"""The faults of a core's rows that show only beside the ops that they name."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, Place, suggest
from ..language.scope import CONSTANTS
from ..loading.catalog import Catalog
from ..lookup.registry import Registry
from ..onnx_defs import DEFAULT_DOMAIN, history
from ..sheets.records import CoreTable, Row, Sheet
from ..sheets.signature import declared_dtypes, port_dtypes
from .core import POSITION, find_core, quantisable


def lint_rows(item: Sheet | CoreTable, registry: Registry | None = None) -> list[Diagnostic]:
    """The faults of rows that the reader can't see. `registry` has the sheets and cores that a table may name."""
    if isinstance(item, Sheet):
        rows = (row for rows in item.cores.values() for row in rows)
        return [
            found
            for row in rows
            for found in _never_matches(row, _limits(item.domain, item.ops, [item]), in_sheet=True)
        ]
    if registry is None:
        registry = Registry([Catalog(tables=[item])])
    report: list[Diagnostic] = []
    try:
        find_core(registry, item.core)
    except OpsheetError as error:
        report += error.at(item.place).diagnostics
    for (domain, op), listed in item.ops.items():
        report += _lint_op(domain, op, listed, registry, item.place)
    return list(dict.fromkeys(report))


def _lint_op(domain: str, op: str, rows: tuple[Row, ...], registry: Registry, place: Place) -> Iterator[Diagnostic]:
    title = op if domain == DEFAULT_DOMAIN else f"{domain}:{op}"
    named = registry.sheets_named(op)
    sheets = [s for s in named if (s.domain == domain and op in s.ops) or {(domain, op), ("*", op)} & {*s.aliases}]
    if not sheets and not history(domain, op):
        # Rows that go by position need no sheet.
        if not rows or not all(row.cells and all(map(POSITION.fullmatch, row.cells)) for row in rows):
            message = f"no sheet and no onnx schema describes `{title}`{_other_op(op, named, registry)}"
            yield Diagnostic("warning", "unknown-op", message, rows[0].place if rows else place)
        return
    sheets = [] if history(domain, op) else sheets  # A standard op goes by onnx's names.
    limits = _limits(domain, (op,), sheets)
    formals = [formal.name for schema in history(domain, op) for formal in (*schema.inputs, *schema.outputs)]
    attributes = [name for schema in history(domain, op) for name in schema.attributes]
    names = {"node", *formals, *attributes, *(name for sheet in sheets for name in sheet.names)}
    for row in rows:
        for key, cell in row.cells.items():
            if key not in limits and not POSITION.fullmatch(key):
                message = f"`{key}` is no tensor or type variable of {title}{suggest(key, limits)}"
                yield Diagnostic("error", "unknown-name", message, cell.place)
        for condition in row.require:
            for name in condition.check.names:
                if name not in names and name not in CONSTANTS:
                    message = f"`{name}` is no tensor or attribute of {title}{suggest(name, names)}"
                    yield Diagnostic("error", "unknown-name", message, condition.check.place)
        yield from _never_matches(row, limits)


def _other_op(op: str, named: list[Sheet], registry: Registry) -> str:
    from onnx import defs

    if named:
        return f"\nDid you mean `{named[0].domain}:{op}`? If not, add its sheet."
    known = [schema.name for schema in defs.get_all_schemas() if not schema.domain]
    known += [f"{sheet.domain}:{name}" for sheet in registry.user_sheets() for name in sheet.ops]
    return suggest(op, known) or "\nAdd its sheet, or name its tensors by position: `input.0`."


def _limits(domain: str, ops: tuple[str, ...], sheets: list[Sheet]) -> dict[str, set[str]]:
    """Each key that a row may have, with the dtypes that the op allows there."""
    every = {*dtypes.CODES, *dtypes.FOREIGN}
    limits: dict[str, set[str]] = {}
    for schema in (schema for op in ops for schema in history(domain, op)):
        for formal in (*schema.inputs, *schema.outputs):
            names = {dtypes.canonical(re.findall(r"\w+", text)[-1]) or "" for text in formal.types}
            for key in (formal.name, formal.type_str):
                limits.setdefault(key, set()).update(names)
    standard = set(limits)
    for sheet in sheets:
        found = [(name, declared_dtypes(sheet, name)) for name, kind in sheet.names.items() if kind == "dtype"]
        found += [(key, ()) for item in sheet.attributes.values() for key in (item.name, item.outside)]
        for port in (*sheet.inputs, *sheet.outputs):
            found += [(key, port_dtypes(sheet, port)) for key in (port.name, port.outside)]
        for key, allowed in found:
            if key not in standard:
                limits.setdefault(key, set()).update(allowed or every)
    return limits


def _never_matches(row: Row, limits: dict[str, set[str]], in_sheet: bool = False) -> Iterator[Diagnostic]:
    def never(cause: str, place: Place) -> Diagnostic:
        return Diagnostic("warning", "dead-row", f"this row can never match: {cause}", place)

    if row.opsets and row.opsets[1] is not None and row.opsets[0] > row.opsets[1]:
        yield never(f"its opsets run from {row.opsets[0]} down to {row.opsets[1]}\nPut the first one first.", row.place)
    for key, cell in row.cells.items():
        allowed = limits.get(key)
        floats = set(dtypes.FAMILIES["floating"])
        # A float tensor may stand behind DequantizeLinear, and then counts by its quantised dtype.
        stands_in = allowed and allowed & floats and any(map(quantisable, cell.dtypes))
        if cell.dtypes and allowed and not allowed.intersection(cell.dtypes) and not stands_in:
            cause = f"it gives `{key}` {', '.join(cell.dtypes)}, and the op allows {', '.join(sorted(allowed))}"
            yield never(f"{cause}\nMend the row, or add the dtype under `types`.", cell.place)
        elif in_sheet and stands_in and allowed and not cell.quant and not allowed.intersection(cell.dtypes):
            cause = f"this row can never match a plain node: the op does not allow {', '.join(cell.dtypes)} for `{key}`"
            step = "Add it under `types`, or add `quant` if the row is for a node behind DequantizeLinear."
            yield Diagnostic("warning", "dead-row", f"{cause}\n{step}", cell.place)
