"""`opsheet import`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from opsheet import render
from opsheet.commands.targets import write_named
from opsheet.registry.diagnostics import has_errors
from opsheet.registry.formats.vendors.importer import import_files
from opsheet.registry.text.yaml_writer import dump

_MOST_NAMED = 12


def run(args: Namespace) -> int:
    documents, ops, notes = import_files(args.files, args.domain, args.core)
    texts = [(name, dump([document])) for name, document in documents]
    files = write_named(texts, Path(args.output), (".yaml", ".yml"), "---\n", args.force, args.files)
    if args.format == "text":
        render.wrote(files)
        summary = f"Imported {', '.join(ops)}."
        if len(ops) > _MOST_NAMED:
            summary = f"Imported {render.count(len(ops), 'op')}."
        if any(each.is_sheet for each in documents):
            summary += " Add a shape formula at each TODO."
        print(render.safe(summary))
    render.report(notes, args.format, {"files": list(map(str, files)), "ops": ops})
    return int(has_errors(notes))
