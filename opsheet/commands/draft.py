"""`opsheet draft`."""

from __future__ import annotations

import re
from argparse import Namespace
from pathlib import Path
from typing import TypeVar

from opsheet import render
from opsheet.commands.targets import write_named
from opsheet.engine.drafting.draft import SCHEMA_FILE, DraftSheet, drafts
from opsheet.engine.drafting.from_torch.records import Op
from opsheet.engine.inference.infer import infer
from opsheet.registry.diagnostics import Diagnostic, Place, a_warning, fault, suggestion
from opsheet.registry.loading import check_schema
from opsheet.registry.loading.catalog import Catalog, read_into
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.text.atomic_write import is_stream, write_text
from opsheet.registry.text.yaml_writer import Commented, dump
from opsheet.registry.tools.run_examples import check_examples

_Named = TypeVar("_Named", DraftSheet, Op)


def run(args: Namespace) -> int:
    registry, warnings = load(args.ops), list[Diagnostic]()
    if args.torch:
        found = _from_torch(args.torch, args.op, registry, warnings)
    else:
        found = _chosen(drafts(infer(args.model, registry)), args.op)
    texts = [(each.name, _checked(each.document)) for each in found]
    ops = [f"{each.domain}:{each.op}" for each in found]
    files, sources = [], list(filter(None, [args.model]))
    if texts and args.output:
        files = write_named(texts, Path(args.output), (".yaml", ".yml"), "---\n", args.force, sources)
    if files and not is_stream(files[0]):
        write_text(files[0].with_name(SCHEMA_FILE), check_schema.SCHEMA.read_text(encoding="utf-8"), overwrite=True)
    if args.format == "text":
        if not found:
            print(f"# Every op of this {'module that a sheet can describe' if args.torch else 'model'} has a sheet.")
        elif args.output:
            render.wrote(files)
            print(render.safe(f"Settle each TODO and each guess, then run: opsheet validate {args.output}"))
        else:
            print("---\n".join(text for _, text in texts), end="")
    data = {"ops": ops, "files": list(map(str, files)), "sheets": [text for _, text in texts]}
    render.report(warnings, args.format, data)
    return 0


def _chosen(ops: list[_Named], wanted: list[str]) -> list[_Named]:
    """Those that `--op` names, or all."""
    names = [name for each in ops for name in (each.op, f"{each.domain}:{each.op}")]
    for name in wanted:
        if name not in names:
            raise fault("unknown-op", f"there is no op `{name}` to draft", help=suggestion(name, names), op_name=name)
    return [each for each in ops if not wanted or each.op in wanted or f"{each.domain}:{each.op}" in wanted]


def _from_torch(name: str, wanted: list[str], registry: Registry, warnings: list[Diagnostic]) -> list[DraftSheet]:
    from opsheet.engine.drafting.from_torch.draft import draft
    from opsheet.engine.drafting.from_torch.module import TorchModule

    found = []
    with TorchModule(name) as module:
        if not module.ops:
            help = "Name the module that calls torch.library, or that loads the C++ extension."
            raise fault("bad-kernel", "importing this registers no op in torch", Place(name), help=help)
        chosen = [op for op in _chosen(module.ops, wanted) if wanted or not registry.rules(op.domain, op.op).rules]
        for number, op in enumerate(chosen, 1):
            if op.obstacle:
                cause = f"{op.title} gets no draft: {op.obstacle}"
                warnings.append(a_warning("not-drafted", cause, help=f"It is {op.schema}", qualified_op=op.title))
                continue
            with render.counting(f"[{number}/{len(chosen)}] {op.title}", "calls") as progress:
                found.append(draft(module, op, progress))
    return found


def _checked(document: Commented) -> str:
    """The example comes from the model, which may say more than the draft can. It then stands in a comment."""
    catalog = Catalog()
    read_into(catalog, text := dump([document]), "draft")
    if not any(check_examples(sheet, Registry([catalog])) for sheet in catalog.sheets):
        return text
    sheet = dict(document.value)
    examples = dump([{"examples": sheet.pop("examples")}])
    return dump([Commented(sheet, document.comment)]) + re.sub(r"^(?=[^#\n])", "# ", examples, flags=re.MULTILINE)
