"""A sheet as plain data, for `show` and for reference pages."""

from __future__ import annotations

from typing import Any

from ..loading import builtin_index
from ..rules.rule import Rule
from ..sheets.records import Cell, Row, Sheet
from ..sheets.signature import Slot, first_opset, port_dtypes


def checked_by(sheet: Sheet, op: str) -> list[str]:
    """The kernels that a built-in sheet has been compared with."""
    return builtin_index.checkers().get(f"{sheet.domain}:{op}", []) if sheet.builtin else []


def describe(rule: Rule) -> dict[str, Any]:
    sheet, signature = rule.sheet, rule.signature
    return {
        "op": rule.op,
        "domain": sheet.domain,
        "since": first_opset(sheet, rule.op),
        "aliases": [":".join(alias) for alias in sheet.aliases],
        "doc": sheet.doc,
        "file": sheet.place.file,
        "line": sheet.place.line,
        "builtin": sheet.builtin,
        "checked_by": checked_by(sheet, rule.op),
        "types": {name: list(allowed) for name, allowed in sheet.types.items()},
        "inputs": [_tensor(slot, sheet) for slot in signature.inputs],
        "attributes": [
            {
                "name": each.outside,
                "type": each.type,
                "required": each.required,
                "default": each.default,
                "choices": each.choices and list(each.choices),
                "doc": each.doc,
            }
            for each in signature.attributes.values()
        ],
        "let": {name: formula.text for name, formula in sheet.lets.items()},
        "require": [condition.check.text for condition in sheet.require],
        "outputs": [_tensor(slot, sheet) for slot in signature.outputs],
        "cores": {core: list(map(row_text, rows)) for core, rows in sheet.cores.items()},
        "body": {", ".join(line.targets): line.formula.text for line in sheet.body},
    }


def _tensor(slot: Slot, sheet: Sheet) -> dict[str, Any]:
    port = slot.port
    flags = {"optional": slot.optional, "variadic": slot.variadic, "static": port.static}
    return {
        "name": port.outside,
        "type": port.pattern.text,
        "dtypes": list(slot.dtypes or port_dtypes(sheet, port)),
        "flags": [flag for flag, is_set in flags.items() if is_set],
        "rank": port.rank and port.rank.text,
        "value": port.value and port.value.text,
        "doc": port.doc,
    }


def cell_notes(cell: Cell) -> list[str]:
    return [*(["static"] if cell.static else []), *cell.quant, *filter(None, [cell.layout])]


def row_notes(row: Row) -> list[str]:
    opsets = [f"opsets {row.opsets[0]} to {row.opsets[1] or 'newest'}"] if row.opsets else []
    return [*opsets, *(condition.check.text for condition in row.require)]


def row_text(row: Row) -> str:
    cells = [f"{key}: {', '.join([*cell.dtypes, *cell_notes(cell)])}" for key, cell in row.cells.items()]
    return "; ".join([*cells, *row_notes(row)]) or "any dtype"


def attribute_text(attribute: dict[str, Any]) -> str:
    """What a node may or must give."""
    default = attribute["default"]
    spelt = f"{default:.7g}" if isinstance(default, float) else repr(default)[:80]
    need = "required" if attribute["required"] else "optional" if default is None else f"default {spelt}"
    return need + (f", one of {', '.join(map(str, attribute['choices']))}" if attribute["choices"] else "")
