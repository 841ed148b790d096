"""The checks of `validate` that come after reading: examples, bodies and lint."""

from __future__ import annotations

from ..registry.diagnostics import Diagnostic
from ..registry.loading.catalog import Catalog
from ..registry.lookup.registry import Registry
from ..registry.sheets.records import Sheet
from ..registry.tools.lint import lint
from ..registry.tools.run_examples import check_examples
from .lowering.run_body import check_body


def check_catalog(catalog: Catalog, registry: Registry) -> list[Diagnostic]:
    """`registry` has the catalog's sheets and tables, and all that they may name."""
    found, passed = check_without_bodies(catalog, registry)
    return found + [item for sheet in passed for item in check_body(sheet, registry)]


def check_without_bodies(catalog: Catalog, registry: Registry) -> tuple[list[Diagnostic], list[Sheet]]:
    """The quick part. It also gives the sheets whose examples have passed, and whose bodies are thus worth building."""
    found: list[Diagnostic] = []
    passed = []
    for sheet in catalog.sheets:
        if faults := check_examples(sheet, registry):
            found += faults
        else:
            passed.append(sheet)
    return [*found, *lint(catalog, registry)], passed
