"""`opsheet export`."""

from __future__ import annotations

import pkgutil
from argparse import Namespace
from pathlib import Path

from opsheet import render
from opsheet.registry import lookup
from opsheet.registry.catalog import read_paths
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, Place, fault, has_errors
from opsheet.registry.files import write_text

# For each format, its file's suffix, and a function in registry/formats that gives the text:
#     (catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str
# `catalog` holds what is to be exported. The function adds notes to `report`, and raises OpsheetError to refuse.
FORMATS = {
    "snpe-udo": (".json", "vendor_export:snpe"),
    "qnn-xml": (".xml", "vendor_export:qnn"),
    "cann-json": (".json", "vendor_export:cann"),
}


def run(args: Namespace) -> int:
    if args.to not in FORMATS:
        raise fault("export-unsupported", f"there is no format `{args.to}`\nChoose from: {', '.join(FORMATS)}.")
    suffix, function = FORMATS[args.to]
    catalog = read_paths(args.paths)
    if has_errors(catalog.diagnostics):
        raise OpsheetError(*catalog.diagnostics)
    target = Path(args.output)
    if target.is_dir():
        target /= Path(args.paths[0]).resolve().stem + suffix
    if target.exists() and any(map(target.samefile, catalog.files)):
        raise fault("file-exists", "this is a file to export\nChoose another name.", Place(str(target)))
    report: list[Diagnostic] = []
    registry = lookup.load(args.ops).under(catalog)
    text = pkgutil.resolve_name(f"opsheet.registry.formats.{function}")(catalog, registry, args.core, report)
    write_text(target, text, overwrite=args.force)
    if args.format == "text":
        print(render.safe(f"Wrote {target}"))
    render.report(report, args.format, {"files": [str(target)]})
    return 0
