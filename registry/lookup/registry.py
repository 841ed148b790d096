"""The registry: which sheet describes an op, by domain, version and alias."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, OpsheetError, has_errors
from ..loading import builtin_index
from ..loading.catalog import Catalog, read_paths
from ..onnx_defs import ANY_DOMAIN, COVERED_OPSETS, LATEST, domain_name
from ..rules.rule import Rule
from ..sheets.records import CoreTable, Sheet
from ..sheets.signature import first_opset

ENTRY_POINTS = "opsheet.sheets"


class Registry:
    """The built-in sheets, under layers of the user's. It does not change, so threads can share it."""

    def __init__(self, layers: Sequence[Catalog] = ()) -> None:
        """An earlier layer wins over a later one."""
        self._layers = tuple(layers)
        self._named: list[dict[str, list[Sheet]]] = []
        for layer in layers:
            named: dict[str, list[Sheet]] = {}
            self._named.append(named)
            for sheet in layer.sheets:
                for name in {*sheet.ops, *(name for _, name in sheet.aliases)}:
                    named.setdefault(name, []).append(sheet)

    def under(self, catalog: Catalog) -> Registry:
        """A registry in which these sheets win."""
        return Registry([catalog, *self._layers])

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """The faults of the sheets that failed to load."""
        return [item for layer in self._layers for item in layer.diagnostics]

    def failed_files(self) -> dict[str, str]:
        return {file: text for layer in self._layers for file, text in layer.failed.items()}

    def user_sheets(self) -> list[Sheet]:
        return [sheet for layer in self._layers for sheet in layer.sheets]

    def sheets(self) -> list[Sheet]:
        """The user's, then the built-in ones. This reads them all."""
        return [*self.user_sheets(), *builtin_index.sheets()]

    def sheets_named(self, op: str) -> list[Sheet]:
        """Those of any domain and version with this name or alias, the user's first."""
        return [sheet for named in self._named for sheet in named.get(op, ())] + builtin_index.sheets_named(op)

    def find(self, domain: str, op: str, opset: int = LATEST) -> Rule | None:
        """The rule for a node of a model that imports this version of its domain."""
        domain = domain_name(domain)
        for named in (*self._named, None):
            sheets = builtin_index.sheets_named(op, domain) if named is None else named.get(op, ())
            options = []
            for sheet in sheets:
                own = sheet.domain == domain and op in sheet.ops
                if own or (domain, op) in sheet.aliases or (ANY_DOMAIN, op) in sheet.aliases:
                    name = op if op in sheet.ops else sheet.ops[0]
                    if (since := first_opset(sheet, name)) <= opset:
                        options.append(((own, (domain, op) in sheet.aliases, since, not sheet.types), sheet, name))
            if options:
                _, sheet, name = max(options, key=lambda option: option[0])
                return (_builtin_rule if sheet.builtin else Rule)(sheet, name, opset)
        return None

    def last_opset(self, sheet: Sheet, op: str) -> int:
        """The newest version worth trying the sheet at: before the next sheet takes over, else the newest known."""
        since = first_opset(sheet, op)
        rivals = [other for other in self.sheets_named(op) if other.domain == sheet.domain and op in other.ops]
        later = [first_opset(other, op) for other in rivals if other.builtin == sheet.builtin]
        ends = [start - 1 for start in later if start > since]
        return min(ends) if ends else max(since, COVERED_OPSETS.get(sheet.domain, 1))

    def cores(self) -> list[str]:
        """The names of the core tables, and of the cores in the user's sheets."""
        own = [table.core for table in self.user_tables()] + [
            core for sheet in self.user_sheets() for core in sheet.cores
        ]
        return sorted({*own, *builtin_index.cores()})

    def user_tables(self) -> list[CoreTable]:
        return [table for layer in self._layers for table in layer.tables]

    def table(self, core: str) -> CoreTable | None:
        own = next((table for table in self.user_tables() if table.core == core), None)
        return own or (builtin_index.table(core) if core in builtin_index.cores() else None)


_builtin_rule = lru_cache(maxsize=2048)(Rule)


def load(paths: Iterable[str | os.PathLike[str]] = (), strict: bool = True) -> Registry:
    """`paths` win over OPSHEET_PATH, and that over installed packages. With `strict`, a fault in `paths` raises."""
    given = read_paths(paths)
    fatal = [item for item in given.diagnostics if strict or item.code == "unreadable"]
    if has_errors(fatal):
        raise OpsheetError(*fatal)
    from_variable = read_paths(filter(None, os.environ.get("OPSHEET_PATH", "").split(os.pathsep)))
    return Registry([given, from_variable, _installed()])


@lru_cache(maxsize=1)
def _installed() -> Catalog:
    """An entry point names a package that holds sheets, a path, a list of paths, or a function that gives these."""
    from importlib.metadata import entry_points

    paths: list[Path] = []
    faults = []
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            target: Any = entry.load()
            target = target() if callable(target) else getattr(target, "__path__", target)
            paths += [Path(target)] if isinstance(target, str | os.PathLike) else map(Path, target)
        except Exception as error:  # another package's code can raise anything
            message = f"the entry point `{entry.name}` gives no sheets: {error}\nMend or uninstall its package."
            faults.append(Diagnostic("warning", "entry-point", message))
    catalog = read_paths(paths)
    catalog.diagnostics += faults
    return catalog
