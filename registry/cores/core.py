"""A core: its table, those that it extends, and the rows that sheets give it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .. import dtypes
from ..diagnostics import Diagnostic, OpsheetError, Place, fault, nearest, suggest
from ..language.pattern import tensor_forms
from ..language.scope import CONSTANTS
from ..sheets.records import DEFAULT_DOMAIN, Condition, CoreTable, Port, Row, Sheet
from ..sheets.signature import history

if TYPE_CHECKING:
    from ..lookup.registry import Registry

POSITION = re.compile(r"(input|output)\.\d+")


@dataclass(frozen=True, slots=True)
class Core:
    names: tuple[str, ...]  # its own, then those that it extends
    tables: tuple[CoreTable, ...]  # the last name may have none

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def complete(self) -> bool:
        return any(table.complete for table in self.tables)

    @property
    def source(self) -> str:
        return next((table.source for table in self.tables if table.source), "")

    @property
    def tensors(self) -> tuple[Condition, ...]:
        return tuple(condition for table in self.tables for condition in table.tensors)

    def rows(self, domain: str, op: str, sheet: Sheet | None) -> tuple[Row, ...] | None:
        """None where nothing lists the op. A core's own rows replace those of the core that it extends."""
        keys = [(domain, op)]
        if sheet and (sheet.domain != domain or op not in sheet.ops):  # an alias
            keys.append((sheet.domain, op if op in sheet.ops else sheet.ops[0]))
        for name, table in zip(self.names, (*self.tables, None)):
            found = [(table.builtin, table.ops[key]) for key in keys if key in table.ops][:1] if table else []
            found += [(sheet.builtin, sheet.cores[name])] if sheet and name in sheet.cores else []
            if found:  # Where a table and a sheet both have rows, the user's win. If that is no help, all count.
                first = min(builtin for builtin, _ in found)
                return tuple(row for builtin, rows in found if builtin == first for row in rows)
        return None


def find_core(registry: Registry, name: str) -> Core:
    names: list[str] = []
    tables: list[CoreTable] = []
    wanted: str | None = name
    while wanted is not None:
        place = tables[-1].place if tables else None
        if wanted in names:
            message = f"`extends` goes in a circle: {' → '.join([*names, wanted])}\nRemove one `extends`."
            raise fault("circular", message, place)
        if wanted not in (known := registry.cores()):
            match = nearest(wanted, [other for other in known if other not in names])
            hint = f"Did you mean `{match}`? " if match else ""
            step = f"{hint}The cores are: {', '.join(known)}.\nAdd your own sheets and core tables with --ops."
            extended = f", which `{names[-1]}` extends" if names else ""
            raise fault("unknown-core", f"there is no core `{wanted}`{extended}\n{step}", place)
        names.append(wanted)
        table = registry.table(wanted)
        tables += [table] if table else []
        wanted = table.extends if table else None
    return Core(tuple(names), tuple(tables))


def heads(port: Port) -> list[str]:
    return list(dict.fromkeys(form.head for form in tensor_forms(port.pattern)))


def declared_dtypes(sheet: Sheet, head: str) -> tuple[str, ...]:
    """What the sheet allows for the head of a pattern; empty where that is anything."""
    if attribute := sheet.attributes.get(head):
        names = (
            dtypes.NAMES.get(c) if isinstance(c, int) else dtypes.canonical(str(c)) for c in attribute.choices or ()
        )
        return tuple(name for name in names if name)
    if head in sheet.names:
        return sheet.types.get(head, ())
    return (name,) if (name := dtypes.canonical(head)) else dtypes.FAMILIES.get(head, ())


def port_dtypes(sheet: Sheet, port: Port) -> tuple[str, ...]:
    lists = [declared_dtypes(sheet, head) for head in heads(port)]
    return tuple(dict.fromkeys(name for names in lists for name in names)) if all(lists) else ()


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
        from ..loading.catalog import Catalog
        from ..lookup.registry import Registry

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


def quantisable(dtype: str) -> bool:
    """Whether DequantizeLinear takes this dtype. `quant` in a cell is about these only."""
    return dtype.startswith(("int", "uint", "float4", "float6", "float8", "hifloat")) and not dtype.endswith("64")
