"""`opsheet show`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from typing import Any

from opsheet import render
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, has_errors, nearest
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import load
from opsheet.registry.onnx_defs import ANY_DOMAIN
from opsheet.registry.rules.rule import Rule
from opsheet.registry.tools.describe import attribute_text, describe


def run(args: Namespace) -> int:
    registry = load(args.ops, strict=False)
    domain, name = qualified(args.op if ":" in args.op else ":".join(args.op.rsplit(".", 1)), ANY_DOMAIN)
    found: dict[tuple[str, str, int], dict[str, Any]] = {}
    for sheet in registry.sheets_named(name):
        op = name if name in sheet.ops else sheet.ops[0]
        if domain in (ANY_DOMAIN, sheet.domain) or {(domain, name), (ANY_DOMAIN, name)} & set(sheet.aliases):
            page = describe(Rule(sheet, op, registry.last_opset(sheet, op)))
            found.setdefault((sheet.domain, op, page["since"]), page)
    if not found:
        names = {op: f"{sheet.domain}:{op}" for sheet in reversed(registry.sheets()) for op in sheet.ops}
        near = nearest(name, names)
        hint = f"Did you mean `{names[near]}`?" if near else "`opsheet list` names all ops."
        raise OpsheetError(
            *registry.diagnostics, Diagnostic("error", "unknown-op", f"no sheet describes {args.op}\n{hint}")
        )
    pages = sorted(found.values(), key=lambda page: (page["builtin"], page["domain"], -page["since"]))
    for index, page in enumerate(pages if args.format == "text" else ()):
        print(end="\n\n" * bool(index))
        _print(page)
    render.report(registry.diagnostics, args.format, {"sheets": pages})
    return int(has_errors(registry.diagnostics))


def _print(page: dict[str, Any]) -> None:
    print(render.paint(render.safe(f"{page['domain']}:{page['op']}"), "bold") + f", since version {page['since']}")
    kernel = f"checked against {' and '.join(page['checked_by'])}" if page["checked_by"] else "not checked by a kernel"
    lines = [
        *textwrap.wrap(page["doc"], 100),
        *([f"Also: {', '.join(page['aliases'])}"] if page["aliases"] else []),
        f"{page['file']}:{page['line']}" + (f" (built in, {kernel})" if page["builtin"] else ""),
    ]
    print("\n".join(map(render.safe, lines)))

    def tensors(key: str) -> list[list[str]]:
        limited = not page["types"]
        return [
            [each["name"], each["type"], ", ".join(each["flags"]), each["doc"] or _dtypes(each["dtypes"]) * limited]
            for each in page[key]
        ]

    render.table(([name, ", ".join(allowed)] for name, allowed in page["types"].items()), "Types")
    render.table(tensors("inputs"), "Inputs")
    render.table(([a["name"], a["type"], attribute_text(a), a["doc"]] for a in page["attributes"]), "Attributes")
    render.table(page["let"].items(), "Let")
    render.table(([text] for text in page["require"]), "Require")
    render.table(tensors("outputs"), "Outputs")
    render.table(([core, row] for core, rows in page["cores"].items() for row in rows), "Cores")
    render.table(page["body"].items(), "Body")


def _dtypes(names: list[str]) -> str:
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
