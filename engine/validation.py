"""The checks of `validate` that come after reading: examples, bodies and lint."""

from __future__ import annotations

from collections.abc import Callable

from ..registry.diagnostics import Diagnostic
from ..registry.loading.catalog import Catalog
from ..registry.lookup.registry import Registry
from ..registry.sheets.records import Sheet
from ..registry.tools.lint import lint
from ..registry.tools.run_examples import check_examples
from .lowering.run_body import check_body


def check_catalog(
    catalog: Catalog, registry: Registry, check_body: Callable[[Sheet, Registry], list[Diagnostic]] = check_body
) -> list[Diagnostic]:
    """`registry` has the catalog's sheets and tables, and all that they may name. Bodies take most of the time."""
    found: list[Diagnostic] = []
    for sheet in catalog.sheets:
        found += check_examples(sheet, registry) or check_body(sheet, registry)
    return [*found, *lint(catalog, registry)]
