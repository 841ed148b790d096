"""`opsheet import`."""

from __future__ import annotations

import os
import re
from argparse import Namespace
from pathlib import Path
from typing import Any

from opsheet import render
from opsheet.registry.diagnostics import Place, fault
from opsheet.registry.files import write_text
from opsheet.registry.formats.imports import import_files
from opsheet.registry.formats.tidy import dump


def run(args: Namespace) -> int:
    documents, ops, notes = import_files(args.files, args.domain, args.core)
    target = Path(args.output)
    if target.suffix.lower() in (".yaml", ".yml") and not target.is_dir():
        files = {target: dump(document for _, document in documents)}
    else:
        files = _one_file_each(documents, target)
    for path in files:  # All are checked first, so that a refusal leaves nothing half done.
        if path.exists() and any(path.samefile(source) for source in args.files):
            raise fault("file-exists", "this is a file to import\nChoose another name.", Place(str(path)))
        if path.is_file() and not args.force:
            message = "this file exists already\nChoose another name, or give --force to replace it."
            raise fault("file-exists", message, Place(str(path)))
    for path, text in files.items():
        try:
            os.makedirs(path.parent, exist_ok=True)
        except OSError as error:
            message = f"can't make this folder: {error.strerror}\nGive a folder, or a name that ends in .yaml."
            raise fault("cannot-write", message, Place(str(path.parent))) from error
        write_text(path, text, overwrite=args.force)
        if args.format == "text":
            print(render.safe(f"Wrote {path}"))
    if args.format == "text":
        todo = any("# TODO" in text for text in files.values())
        print(render.safe(f"Imported {', '.join(ops)}.{' Add a shape formula at each TODO.' * todo}"))
    render.report(notes, args.format, {"files": list(map(str, files)), "ops": ops})
    return 0


def _one_file_each(documents: list[tuple[str, Any]], folder: Path) -> dict[Path, str]:
    grouped: dict[str, tuple[str, list[Any]]] = {}
    for name, document in documents:
        stem = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII).strip("-")[:100] or "op"
        grouped.setdefault(stem.lower(), (stem, []))[1].append(document)  # Some file systems ignore letter case.
    return {folder / f"{stem}.yaml": dump(listed) for stem, listed in grouped.values()}
