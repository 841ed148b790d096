"""`opsheet export`."""

from __future__ import annotations

import pkgutil
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from opsheet import render
from opsheet.commands.export_native import write_project
from opsheet.commands.given import read_given
from opsheet.commands.targets import write_named
from opsheet.registry.diagnostics import Diagnostic, fault, has_errors
from opsheet.registry.formats import markdown
from opsheet.registry.formats.native.project import DEFAULT_NAME
from opsheet.registry.text.atomic_write import is_stream


class _Format(NamedTuple):
    """`function` is in registry/formats, and gives the text of the file:

        (catalog: Catalog, registry: Registry, core: str | None, report: list[Diagnostic]) -> str

    `catalog` holds what is to be exported. The function adds notes to `report`, and an error for each op that it
    leaves out. It raises OpsheetError if there is nothing to write.
    """

    suffix: str
    function: str


FORMATS = {
    "snpe-udo": _Format(".json", "vendors.exporter:snpe"),
    "qnn-xml": _Format(".xml", "vendors.exporter:qnn"),
    "cann-json": _Format(".json", "vendors.exporter:cann"),
    "cpp": _Format(".hpp", "cpp.header:header"),
}


def run(args: Namespace) -> int:
    catalog, registry = read_given(args.paths, args.ops, needs_sheets=args.to in ("cpp", "native", "markdown"))
    target, report = Path(args.output), list[Diagnostic]()
    if args.name and args.to != "native":
        raise fault("bad-argument", "--name is for `--to native`", help="Leave it out.")
    if args.to == "native":
        files = write_project(catalog.sheets, target, args.name or DEFAULT_NAME, args.force, report)
    elif args.to == "markdown":  # the one format with a file for each op
        files = write_named(
            markdown.pages(catalog, registry, args.core), target, (".md",), "\n", args.force, catalog.files
        )
    else:
        suffix, function = FORMATS[args.to]
        if target.is_dir() and not is_stream(target):
            target /= Path(args.paths[0]).resolve().stem + suffix
        text = pkgutil.resolve_name(f"opsheet.registry.formats.{function}")(catalog, registry, args.core, report)
        files = write_named([("", text)], target, (target.suffix.lower(),), "", args.force, catalog.files)
    if args.format == "text":
        render.wrote(files)
    render.report(report, args.format, {"files": list(map(str, files))})
    return int(has_errors(report))
