"""`opsheet draft`."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from opsheet import render
from opsheet.commands.targets import write_named
from opsheet.engine.draft import SCHEMA_FILE, drafts
from opsheet.engine.infer import infer
from opsheet.registry import lookup, structure
from opsheet.registry.catalog import Catalog, read_into
from opsheet.registry.examples import check_examples
from opsheet.registry.files import write_text
from opsheet.registry.formats.tidy import Commented, dump


def run(args: Namespace) -> int:
    result = infer(args.model, lookup.load(args.ops))
    found = drafts(result)
    texts = [(op, _checked(document)) for _, op, document in found]
    ops = [f"{domain}:{op}" for domain, op, _ in found]
    files = []
    if texts and args.output:
        files = write_named(texts, Path(args.output), (".yaml", ".yml"), "---\n", args.force, [args.model])
        write_text(files[0].with_name(SCHEMA_FILE), structure.SCHEMA.read_text(encoding="utf-8"), overwrite=True)
    if args.format == "text" and not args.output:
        print("---\n".join(text for _, text in texts), end="")
    elif args.format == "text":
        print(*(render.safe(f"Wrote {path}") + "\n" for path in files), sep="", end="")
    if args.format == "text" and not found:
        print("# Every op of this model has a sheet.")
    elif args.format == "text" and args.output:
        print(render.safe(f"Settle each TODO and each guess, then run: opsheet validate {args.output}"))
    render.report([], args.format, {"ops": ops, "files": list(map(str, files)), "sheets": [text for _, text in texts]})
    return 0


def _checked(document: Commented) -> str:
    """The example comes from the model, which may say more than the draft can. It then stands in a comment."""
    catalog = Catalog()
    read_into(catalog, text := dump([document]), "draft")
    if not any(check_examples(sheet, lookup.Registry([catalog])) for sheet in catalog.sheets):
        return text
    head, _, tail = text.partition("\n# What the model declares")
    lines = ("# What the model declares" + tail).splitlines()
    return head + "\n" + "".join(f"{line}\n" if line.startswith("#") else f"# {line}\n" for line in lines)
