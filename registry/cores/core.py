"""A core: its table, those that it extends, and the rows that sheets give it."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import zip_longest
from typing import TypeVar

from ..diagnostics import OpsheetError, Place, did_you_mean, fault, followed_by
from ..lookup.registry import Registry
from ..sheets.records import Condition, CoreTable, Fusion, OpTerm, Row, Sheet

POSITION = re.compile(r"(input|output)\.\d+")
TENSOR_LISTS = ("ins", "outs")  # In a table's conditions, all the inputs and all the outputs of a node.

T = TypeVar("T")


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
    def place(self) -> Place | None:
        """Where its own table is written."""
        return next((table.place for table in self.tables), None)

    @property
    def source(self) -> str:
        return next((table.source for table in self.tables if table.source), "")

    @property
    def tensors(self) -> tuple[Condition, ...]:
        return tuple(condition for table in self.tables for condition in table.tensors)

    @property
    def ir_version(self) -> int | None:
        """The newest that it loads."""
        return _first_given(table.ir_version for table in self.tables)

    @property
    def fixed_sizes(self) -> bool:
        return bool(_first_given(table.fixed_sizes for table in self.tables))

    @property
    def node_units(self) -> bool:
        return bool(_first_given(table.node_units for table in self.tables))

    @property
    def computes_data(self) -> bool:
        return bool(_first_given(table.computes_data for table in self.tables))

    @property
    def partitioner(self) -> str | None:
        return _first_given(table.partitioner for table in self.tables)

    @property
    def fusions(self) -> list[Fusion]:
        """Its own first. One of these replaces an inherited one of its name."""
        by_name: dict[str, Fusion] = {}
        for table in self.tables:
            for name, fusion in table.fusions.items():
                by_name.setdefault(name, fusion)
        return list(by_name.values())

    def newest_opset(self, domain: str) -> int | None:
        """The newest that its source knows."""
        return _first_given(table.opsets.get(domain) for table in self.tables)

    def limits(self, domain: str, op: str, sheet: Sheet | None) -> list[Row]:
        """Its own, and all that it inherits."""
        keys = _keys(domain, op, sheet)
        return [row for table in self.tables for key in keys for row in table.limits.get(key, ())]

    def fusions_with(self, domain: str, op: str) -> list[str]:
        """The names of those in which the op stands."""
        return [fusion.name for fusion in self.fusions if any(_has_op(term, domain, op) for term in fusion.patterns)]

    def reads_only_dtypes(self, domain: str, op: str, sheet: Sheet | None) -> bool:
        """Whether it treats two nodes of the op alike if they differ only in shapes, elements and attributes."""
        rows = [*(self.rows(domain, op, sheet) or ()), *self.limits(domain, op, sheet)]
        return not (self.tensors or self.fixed_sizes or any(row.require for row in rows))

    def rows(self, domain: str, op: str, sheet: Sheet | None) -> tuple[Row, ...] | None:
        """None where nothing lists the op. A core's own rows replace those of the core that it extends."""
        keys = _keys(domain, op, sheet)
        for name, table in zip_longest(self.names, self.tables):
            by_builtin: dict[bool, tuple[Row, ...]] = {}
            if table and (key := next((key for key in keys if key in table.ops), None)):
                by_builtin[table.builtin] = table.ops[key]
            if sheet and name in sheet.cores:
                by_builtin[sheet.builtin] = (*by_builtin.get(sheet.builtin, ()), *sheet.cores[name])
            # Where a table and a sheet both have rows, the user's win. If that is no help, all count.
            if False in by_builtin:
                return by_builtin[False]
            if True in by_builtin:
                return by_builtin[True]
        return None


def _has_op(term: OpTerm, domain: str, op: str) -> bool:
    inner = (each for each in term.inputs if isinstance(each, OpTerm))
    return (term.domain, term.op) == (domain, op) or any(_has_op(each, domain, op) for each in inner)


def _first_given(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _keys(domain: str, op: str, sheet: Sheet | None) -> list[tuple[str, str]]:
    """What a table may call a node's op."""
    keys = [(domain, op)]
    if sheet and op not in sheet.ops:  # The node uses an alias, and a table may use the op's own name.
        keys.append((sheet.domain, sheet.ops[0]))
    elif sheet and sheet.domain != domain:
        keys.append((sheet.domain, op))
    return keys


def find_core(registry: Registry, name: str) -> Core:
    """The core of this name, with each one that it extends."""
    names: list[str] = []
    tables: list[CoreTable] = []
    wanted: str | None = name
    place: Place | None = None  # of the table that names `wanted`
    while wanted is not None:
        if wanted in names:
            circle = (*names, wanted)
            cause = f"`extends` goes in a circle: {' → '.join(circle)}"
            raise fault("circular", cause, place, help="Remove one `extends`.", cores=circle)
        if wanted not in (known := registry.cores()):
            raise _unknown_core(wanted, names, list(known), place)
        names.append(wanted)
        if (table := registry.table(wanted)) is None:  # Only sheets have rows for it.
            break
        tables.append(table)
        wanted, place = table.extends, table.place
    return Core(tuple(names), tuple(tables))


def _unknown_core(name: str, extending: list[str], known: list[str], place: Place | None) -> OpsheetError:
    cause = f"there is no core `{name}`"
    if extending:
        cause += f", which `{extending[-1]}` extends"
    help = f"The cores are: {', '.join(known)}.\nAdd your own sheets and core tables with --ops."
    help = followed_by(did_you_mean(name, [other for other in known if other not in extending]), help)
    return fault("unknown-core", cause, place, help=help, core=name)


def quantisable(dtype: str) -> bool:
    """Whether DequantizeLinear takes this dtype. `quant` in a cell is about these only."""
    return dtype.startswith(("int", "uint", "float4", "float6", "float8", "hifloat")) and not dtype.endswith("64")
