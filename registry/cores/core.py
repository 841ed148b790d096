"""A core: its table, those that it extends, and the rows that sheets give it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ..diagnostics import fault, nearest
from ..lookup.registry import Registry
from ..sheets.records import Condition, CoreTable, Row, Sheet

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


def quantisable(dtype: str) -> bool:
    """Whether DequantizeLinear takes this dtype. `quant` in a cell is about these only."""
    return dtype.startswith(("int", "uint", "float4", "float6", "float8", "hifloat")) and not dtype.endswith("64")
