"""`opsheet validate`."""

from __future__ import annotations

from argparse import Namespace

from opsheet import render
from opsheet.engine.lowering.run_body import check_body
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, Place, has_errors
from opsheet.registry.loading.catalog import read_paths
from opsheet.registry.lookup.registry import load
from opsheet.registry.tools.lint import lint
from opsheet.registry.tools.run_examples import check_examples


def run(args: Namespace) -> int:
    catalog = read_paths(args.paths)
    found = list(catalog.diagnostics)
    if not catalog.files and found:
        raise OpsheetError(*found)
    if not (catalog.sheets or catalog.tables or catalog.functions or found):
        message = "no sheet was found\nSheets are files that end in .yaml, .yml or .json."
        raise OpsheetError(Diagnostic("error", "no-sheets", message, Place(args.paths[0])))
    registry = load(args.ops).under(catalog)
    for sheet in catalog.sheets:
        found += check_examples(sheet, registry) or check_body(sheet, registry)
    found += lint(catalog, registry)
    order = {file: index for index, file in enumerate(catalog.files)}
    found.sort(key=lambda item: (order.get(item.place.file, -1), item.place.line) if item.place else (-1, 0))
    examples = sum(len(sheet.examples) for sheet in catalog.sheets)
    counts = {"file": len(catalog.files), "sheet": len(catalog.sheets), "example": examples}
    counts |= {"core table": len(catalog.tables)} if catalog.tables else {}
    render.report(found, args.format, {f"{noun.replace(' ', '_')}s": number for noun, number in counts.items()})
    if args.format in ("text", "github"):
        faults = [(sum(item.severity == kind for item in found), kind) for kind in ("error", "warning")]
        verdict = ", ".join(render.count(number, kind) for number, kind in faults if number) or "all fine"
        print(f"{', '.join(render.count(number, noun) for noun, number in counts.items())}: {verdict}")
    if any(item.code == "unreadable" for item in found):
        return 2
    return int(has_errors(found) or (args.strict and any(item.severity == "warning" for item in found)))
