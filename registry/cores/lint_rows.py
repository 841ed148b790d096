"""The faults of a core's rows that show only beside the ops that they name."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, Place, a_warning, an_error, suggestion
from ..language.kinds import DTYPE
from ..language.scope import CONSTANTS
from ..loading.catalog import Catalog
from ..lookup.registry import Registry
from ..onnx_defs import ANY_DOMAIN, DEFAULT_DOMAIN, history
from ..sheets.possible_dtypes import declared_dtypes, port_dtypes
from ..sheets.records import CoreTable, Row, Sheet
from .core import POSITION, TENSOR_LISTS, find_core, quantisable


def lint_rows(item: Sheet | CoreTable, registry: Registry | None = None) -> list[Diagnostic]:
    """The faults of rows that the reader can't see. `registry` has the sheets and cores that a table may name."""
    if isinstance(item, Sheet):
        return list(_lint_sheet(item))
    if registry is None:
        registry = Registry([Catalog(tables=[item])])
    report: list[Diagnostic] = []
    try:
        find_core(registry, item.core)
    except OpsheetError as error:
        report += error.at(item.place).diagnostics
    for (domain, op), listed in (*item.ops.items(), *item.limits.items()):
        report += _lint_op(domain, op, listed, registry, item.place)
    for fusion in item.fusions.values():
        names = {*fusion.tensors, *fusion.attributes, *TENSOR_LISTS}
        for row in fusion.rows:
            report += _unknown_names(row, f"the fusion {fusion.name}", fusion.tensors, names)
    return list(dict.fromkeys(report))


def _lint_sheet(sheet: Sheet) -> Iterator[Diagnostic]:
    for rows in sheet.cores.values():
        for row in rows:
            yield from _never_matches(row, _limits(sheet.domain, sheet.ops, [sheet]), in_sheet=True)
            yield from _never_absent(row, [sheet])


def _never_absent(row: Row, sheets: list[Sheet]) -> Iterator[Diagnostic]:
    """`null` alone, for an input that each of the op's sheets requires."""
    for key, cell in row.cells.items():
        if cell.must_be_absent and sheets and all(_requires(sheet, key) for sheet in sheets):
            cause = f"this row can never match: `{key}` must be absent, and the op requires it"
            help = "List its dtypes, or make the input optional."
            yield a_warning("dead-row", cause, cell.place, help=help, name=key)


def _requires(sheet: Sheet, key: str) -> bool:
    if history(sheet.domain, sheet.ops[0]):  # onnx says what is optional.
        return False
    return any(key in (port.name, port.outside) and not port.optional for port in sheet.inputs)


def _lint_op(domain: str, op: str, rows: tuple[Row, ...], registry: Registry, place: Place) -> Iterator[Diagnostic]:
    title = op
    if domain != DEFAULT_DOMAIN:
        title = f"{domain}:{op}"
    schemas, namesakes = history(domain, op), registry.sheets_named(op)
    sheets = []
    if not schemas:  # A standard op goes by onnx's names.
        sheets = [sheet for sheet in namesakes if _describes(sheet, domain, op)]
    if not sheets and not schemas:
        if rows and all(map(_goes_by_position, rows)):  # Such rows need no sheet.
            return
        if rows:
            place = rows[0].place
        cause = f"no sheet and no onnx schema describes `{title}`"
        yield a_warning("unknown-op", cause, place, help=_other_op(op, namesakes, registry), op=title)
        return

    limits = _limits(domain, (op,), sheets)
    names = {"node", *TENSOR_LISTS}
    for schema in schemas:
        names.update(each.type_param_str for each in schema.type_constraints)
        names.update(schema.attributes, (formal.name for formal in (*schema.inputs, *schema.outputs)))
    for sheet in sheets:
        names.update(sheet.names)
    for row in rows:
        yield from _unknown_names(row, title, limits, names)
        yield from _never_matches(row, limits)
        yield from _never_absent(row, sheets)


def _describes(sheet: Sheet, domain: str, op: str) -> bool:
    if sheet.domain == domain and op in sheet.ops:
        return True
    return (domain, op) in sheet.aliases or (ANY_DOMAIN, op) in sheet.aliases


def _goes_by_position(row: Row) -> bool:
    return bool(row.cells) and all(map(POSITION.fullmatch, row.cells))


def _unknown_names(row: Row, op: str, keys: Collection[str], names: Collection[str]) -> Iterator[Diagnostic]:
    """`keys` has what a cell may be called, and `names` what a condition may read."""
    for key, cell in row.cells.items():
        if key not in keys and not POSITION.fullmatch(key):
            cause = f"`{key}` is no tensor or type variable of {op}"
            yield an_error("unknown-name", cause, cell.place, help=suggestion(key, keys), name=key, op=op)
    for condition in row.require:
        for name in condition.check.names:
            if name not in names and name not in CONSTANTS:
                cause, place = f"`{name}` is no tensor or attribute of {op}", condition.check.place
                yield an_error("unknown-name", cause, place, help=suggestion(name, names), name=name, op=op)


def _other_op(op: str, namesakes: list[Sheet], registry: Registry) -> str:
    """Help for an op that nothing describes."""
    from onnx import defs

    if namesakes:
        return f"Did you mean `{namesakes[0].domain}:{op}`? If not, add its sheet."
    known = [schema.name for schema in defs.get_all_schemas() if not schema.domain]
    known += [f"{sheet.domain}:{name}" for sheet in registry.user_sheets() for name in sheet.ops]
    return suggestion(op, known) or "Add its sheet, or name its tensors by position: `input.0`."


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
        found = [(name, declared_dtypes(sheet, name)) for name, kind in sheet.names.items() if kind is DTYPE]
        found += [(key, ()) for item in sheet.attributes.values() for key in (item.name, item.outside)]
        for port in (*sheet.inputs, *sheet.outputs):
            found += [(key, port_dtypes(sheet, port)) for key in (port.name, port.outside)]
        for key, allowed in found:
            if key not in standard:
                limits.setdefault(key, set()).update(allowed or every)
    return limits


def _never_matches(row: Row, limits: dict[str, set[str]], in_sheet: bool = False) -> Iterator[Diagnostic]:
    if row.opsets:
        first, last = row.opsets
        if last is not None and first > last:
            cause = f"this row can never match: its opsets run from {first} down to {last}"
            yield a_warning("dead-row", cause, row.place, help="Put the first one first.", first=first, last=last)
    for key, cell in row.cells.items():
        allowed = limits.get(key)
        if cell.lists_absent or not cell.dtypes or not allowed or not allowed.isdisjoint(cell.dtypes):
            continue
        given, legal = ", ".join(cell.dtypes), tuple(sorted(allowed))
        # A float tensor may stand behind DequantizeLinear, and then counts by its quantised dtype.
        stands_in = not allowed.isdisjoint(dtypes.FAMILIES["floating"]) and any(map(quantisable, cell.dtypes))
        if not stands_in:
            cause = f"this row can never match: it gives `{key}` {given}, and the op allows {', '.join(legal)}"
            help = "Mend the row, or add the dtype under `types`."
        elif in_sheet and not cell.quant:
            cause = f"this row can never match a plain node: the op does not allow {given} for `{key}`"
            help = "Add it under `types`, or add `quant` if the row is for a node behind DequantizeLinear."
        else:
            continue
        yield a_warning("dead-row", cause, cell.place, help=help, name=key, dtypes=tuple(cell.dtypes), allowed=legal)
