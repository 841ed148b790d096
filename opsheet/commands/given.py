"""The sheets and core tables that a command is given to work on."""

from __future__ import annotations

from collections.abc import Sequence

from opsheet.registry.diagnostics import OpsheetError, Place, fault, has_errors
from opsheet.registry.loading.catalog import Catalog
from opsheet.registry.lookup.registry import Registry, load_under


def read_given(paths: Sequence[str], ops: Sequence[str], *, needs_sheets: bool) -> tuple[Catalog, Registry]:
    """What is in `paths`, and a registry in which that wins over `ops`."""
    catalog, registry = load_under(paths, ops)
    if has_errors(catalog.diagnostics):
        raise OpsheetError(*catalog.diagnostics)
    if needs_sheets and not catalog.sheets:
        if catalog.tables:
            raise no_sheets(paths[0], help="A core table has no shapes. Give the sheets of its ops.")
        raise no_sheets(paths[0])
    return catalog, registry


def no_sheets(path: str, help: str = "Sheets are files that end in .yaml, .yml or .json.") -> OpsheetError:
    return fault("no-sheets", "no sheet was found", Place(path), help=help)
