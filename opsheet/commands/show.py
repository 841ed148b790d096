"""`opsheet show`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from collections.abc import Iterator

from opsheet import render
from opsheet.registry.diagnostics import Diagnostic, OpsheetError, an_error, has_errors, nearest
from opsheet.registry.loading.reader import qualified
from opsheet.registry.lookup.registry import Registry, load, rule_of
from opsheet.registry.onnx_defs import ANY_DOMAIN
from opsheet.registry.tools.describe import SheetDescription, TensorDescription, attribute_text, describe, tensor_notes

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


def _pages(registry: Registry, domain: str, name: str) -> list[SheetDescription]:
    """One for each domain, version and `when`: the user's first, and the newest first."""
    found = {}
    for sheet in registry.sheets_named(name):
        is_alias = (domain, name) in sheet.aliases or (ANY_DOMAIN, name) in sheet.aliases
        if is_alias or domain in (ANY_DOMAIN, sheet.domain):
            op = name if name in sheet.ops else sheet.ops[0]
            page = describe(rule_of(sheet, op, registry.last_opset(sheet, op)))
            if (key := (sheet.domain, op, page["since"], page["when"])) not in found:
                found[key] = page
    return sorted(found.values(), key=lambda page: (page["builtin"], page["domain"], -page["since"]))


def _unknown(registry: Registry, given: str, name: str) -> Diagnostic:
    names = {op: f"{sheet.domain}:{op}" for sheet in reversed(registry.sheets()) for op in sheet.ops}
    help = "`opsheet list` names all ops."
    if near := nearest(name, names):
        help = f"Did you mean `{names[near]}`?"
    return an_error("unknown-op", f"no sheet describes {given}", help=help, op=given)


def _print(page: SheetDescription) -> None:
    print(render.paint(render.safe(f"{page['domain']}:{page['op']}"), "bold") + f", since version {page['since']}")
    lines = textwrap.wrap(page["doc"], 100)
    if page["when"]:
        lines.append(f"When: {page['when']}")
    if page["aliases"]:
        lines.append(f"Also: {', '.join(page['aliases'])}")
    place = f"{page['file']}:{page['line']}"
    if page["checked_by"]:
        place += f" (built in, checked against {' and '.join(page['checked_by'])})"
    elif page["builtin"]:
        place += " (built in, not checked by a kernel)"
    print("\n".join(map(render.safe, [*lines, place])))

    def tensors(listed: list[TensorDescription]) -> Iterator[list[str]]:
        for each in listed:
            remark = each["doc"]
            if not remark and not page["types"]:
                remark = _dtypes(each["dtypes"])
            yield [each["name"], each["type"], ", ".join(tensor_notes(each)), remark]

    render.table(([name, ", ".join(allowed)] for name, allowed in page["types"].items()), "Types")
    render.table(tensors(page["inputs"]), "Inputs")
    render.table(([a["name"], a["type"], attribute_text(a), a["doc"]] for a in page["attributes"]), "Attributes")
    render.table(page["let"].items(), "Let")
    render.table(([text] for text in page["require"]), "Require")
    render.table(tensors(page["outputs"]), "Outputs")
    if page["macs"]:
        render.table([[page["macs"]]], "Multiply-accumulates")
    render.table(([core, row] for core, rows in page["cores"].items() for row in rows), "Cores")
    render.table(page["body"].items(), "Body")


def _dtypes(names: list[str]) -> str:
    text = ", ".join(names[:_MOST_DTYPES])
    if len(names) > _MOST_DTYPES:
        text += f" and {len(names) - _MOST_DTYPES} more"
    return text
