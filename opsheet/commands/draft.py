"""`opsheet draft`."""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path

from opsheet import render
from opsheet.commands.targets import write_named
from opsheet.engine.drafting.draft import SCHEMA_FILE, drafts
from opsheet.engine.inference.infer import infer
from opsheet.registry.loading import check_schema
from opsheet.registry.loading.catalog import Catalog, read_into
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.text.atomic_write import is_stream, write_text
from opsheet.registry.text.yaml_writer import Commented, dump
from opsheet.registry.tools.run_examples import check_examples


def run(args: Namespace) -> int:
    result = infer(args.model, load(args.ops))
    found = drafts(result)
    texts = [(each.name, _checked(each.document)) for each in found]
    ops = [f"{each.domain}:{each.op}" for each in found]
    files = []
    if texts and args.output:
        files = write_named(texts, Path(args.output), (".yaml", ".yml"), "---\n", args.force, [args.model])
    if files and not is_stream(files[0]):
        write_text(files[0].with_name(SCHEMA_FILE), check_schema.SCHEMA.read_text(encoding="utf-8"), overwrite=True)
    if args.format == "text":
        if not found:
            print("# Every op of this model has a sheet.")
        elif args.output:
            render.wrote(files)
            print(render.safe(f"Settle each TODO and each guess, then run: opsheet validate {args.output}"))
        else:
            print("---\n".join(text for _, text in texts), end="")
    render.report([], args.format, {"ops": ops, "files": list(map(str, files)), "sheets": [text for _, text in texts]})
    return 0


def _checked(document: Commented) -> str:
    """The example comes from the model, which may say more than the draft can. It then stands in a comment."""
    catalog = Catalog()
    read_into(catalog, text := dump([document]), "draft")
    if not any(check_examples(sheet, Registry([catalog])) for sheet in catalog.sheets):
        return text
    sheet = dict(document.value)
    examples = dump([{"examples": sheet.pop("examples")}])
    return dump([Commented(sheet, document.comment)]) + re.sub(r"^(?=[^#\n])", "# ", examples, flags=re.MULTILINE)
