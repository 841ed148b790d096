"""`opsheet show`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from opsheet import render
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, an_error, has_errors, nearest
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import Registry, load, rule_of
from opsheet.registry.onnx_defs import ANY_DOMAIN
from opsheet.registry.tools.describe import attribute_text, describe

_MOST_DTYPES = 8


def run(args: Namespace) -> int:
    registry = load(args.ops, strict=False)
    wanted = args.op
    if ":" not in wanted:  # domain.Name, as ONNX's text syntax has it
        wanted = ":".join(wanted.rsplit(".", 1))
    domain, name = qualified(wanted, ANY_DOMAIN)
    pages = _pages(registry, domain, name)
    if not pages:
        raise OpsheetError(*registry.diagnostics, _unknown(registry, args.op, name))
    if args.format == "text":
        _print(pages[0])
        for page in pages[1:]:
            print("\n")
            _print(page)
    render.report(registry.diagnostics, args.format, {"sheets": pages})
    return int(has_errors(registry.diagnostics))


def _pages(registry: Registry, domain: str, name: str) -> list[dict[str, Any]]:
    """One for each domain and version: the user's first, and the newest first."""
    found = {}
    for sheet in registry.sheets_named(name):
        is_alias = (domain, name) in sheet.aliases or (ANY_DOMAIN, name) in sheet.aliases
        if is_alias or domain in (ANY_DOMAIN, sheet.domain):
            op = name if name in sheet.ops else sheet.ops[0]
            page = describe(rule_of(sheet, op, registry.last_opset(sheet, op)))
            if (key := (sheet.domain, op, page["since"])) not in found:
                found[key] = page
    return sorted(found.values(), key=lambda page: (page["builtin"], page["domain"], -page["since"]))


def _unknown(registry: Registry, given: str, name: str) -> Diagnostic:
    names = {op: f"{sheet.domain}:{op}" for sheet in reversed(registry.sheets()) for op in sheet.ops}
    help = "`opsheet list` names all ops."
    if near := nearest(name, names):
        help = f"Did you mean `{names[near]}`?"
    return an_error("unknown-op", f"no sheet describes {given}", help=help, op=given)


def _print(page: dict[str, Any]) -> None:
    print(render.paint(render.safe(f"{page['domain']}:{page['op']}"), "bold") + f", since version {page['since']}")
    lines = textwrap.wrap(page["doc"], 100)
    if page["aliases"]:
        lines.append(f"Also: {', '.join(page['aliases'])}")
    place = f"{page['file']}:{page['line']}"
    if page["checked_by"]:
        place += f" (built in, checked against {' and '.join(page['checked_by'])})"
    elif page["builtin"]:
        place += " (built in, not checked by a kernel)"
    print("\n".join(map(render.safe, [*lines, place])))

    def tensors(key: str) -> Iterator[list[str]]:
        for each in page[key]:
            remark = each["doc"]
            if not remark and not page["types"]:
                remark = _dtypes(each["dtypes"])
            yield [each["name"], each["type"], ", ".join(each["flags"]), remark]

    render.table(([name, ", ".join(allowed)] for name, allowed in page["types"].items()), "Types")
    render.table(tensors("inputs"), "Inputs")
    render.table(([a["name"], a["type"], attribute_text(a), a["doc"]] for a in page["attributes"]), "Attributes")
    render.table(page["let"].items(), "Let")
    render.table(([text] for text in page["require"]), "Require")
    render.table(tensors("outputs"), "Outputs")
    render.table(([core, row] for core, rows in page["cores"].items() for row in rows), "Cores")
    render.table(page["body"].items(), "Body")


def _dtypes(names: list[str]) -> str:
    text = ", ".join(names[:_MOST_DTYPES])
    if len(names) > _MOST_DTYPES:
        text += f" and {len(names) - _MOST_DTYPES} more"
    return text
