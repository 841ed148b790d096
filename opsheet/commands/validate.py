"""`opsheet validate`."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter

from opsheet import render
from opsheet.commands.given import no_sheets
from opsheet.engine.validation import check_catalog
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, Place
from opsheet.registry.lookup.registry import load_under


def run(args: Namespace) -> int:
    catalog, registry = load_under(args.paths, args.ops)
    found = list(catalog.diagnostics)
    if not catalog.files and found:
        raise OpsheetError(*found)
    if not (catalog.sheets or catalog.tables or catalog.functions or catalog.libraries or found):
        raise no_sheets(args.paths[0])
    found += check_catalog(catalog, registry)
    order = {file: index for index, file in enumerate(catalog.files)}

    def position(item: Diagnostic) -> tuple[int, int]:
        place = item.place or Place("")
        return order.get(place.file, -1), place.line

    found.sort(key=position)
    examples = sum(len(sheet.examples) for sheet in catalog.sheets)
    counts = {"file": len(catalog.files), "sheet": len(catalog.sheets), "example": examples}
    if catalog.tables:
        counts["core table"] = len(catalog.tables)
    render.report(found, args.format, {f"{noun.replace(' ', '_')}s": number for noun, number in counts.items()})
    severities = Counter[str](item.severity for item in found)
    if args.format in ("text", "github"):
        faults = [render.count(severities[kind], kind) for kind in ("error", "warning") if severities[kind]]
        verdict = ", ".join(faults) or "all fine"
        print(f"{', '.join(render.count(number, noun) for noun, number in counts.items())}: {verdict}")
    if any(item.code == "unreadable" for item in found):
        return 2
    if severities["error"] or (args.strict and severities["warning"]):
        return 1
    return 0
