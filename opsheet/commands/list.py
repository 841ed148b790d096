"""`opsheet list`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from typing import Any

from opsheet import render
from opsheet.registry.diagnostics import fault, has_errors, suggest
from opsheet.registry.lookup.registry import load
from opsheet.registry.onnx_defs import domain_name
from opsheet.registry.sheets.signature import first_opset
from opsheet.registry.tools.describe import checked_by


def run(args: Namespace) -> int:
    registry = load(args.ops, strict=False)
    ops: dict[tuple[str, str], dict[str, Any]] = {}
    for sheet in registry.sheets():
        for op in sheet.ops:
            about = {"builtin": sheet.builtin, "checked_by": checked_by(sheet, op), "doc": sheet.doc}
            entry = ops.setdefault((sheet.domain, op), {"domain": sheet.domain, "op": op, "since": [], **about})
            entry["since"] = sorted({*entry["since"], first_opset(sheet, op)})
    listed = sorted(ops.values(), key=lambda entry: (not entry["builtin"], entry["domain"], entry["op"]))
    if args.domain is not None:
        listed = [entry for entry in listed if entry["domain"] == domain_name(args.domain)]
        if not listed:
            hint = suggest(args.domain, (domain for domain, _ in ops))
            raise fault("bad-argument", f"no sheet is of the domain `{args.domain}`{hint}")
    if args.format == "text":
        for domain, is_builtin in dict.fromkeys((entry["domain"], entry["builtin"]) for entry in listed):
            own = [entry for entry in listed if (entry["domain"], entry["builtin"]) == (domain, is_builtin)]
            title = f"{render.safe(domain)} ({render.count(len(own), 'op')}, {'built in' if is_builtin else 'yours'})"
            render.table(map(_row, own), title)
        render.table(([core] for core in (registry.cores() if args.domain is None else ())), "Cores")
    render.report(registry.diagnostics, args.format, {"ops": listed, "cores": registry.cores()})
    return int(has_errors(registry.diagnostics))


def _row(entry: dict[str, Any]) -> list[str]:
    since = "since " + ", ".join(map(str, entry["since"]))
    kernel = "" if not entry["builtin"] else "checked" if entry["checked_by"] else "unchecked"
    return [entry["op"], since, kernel, textwrap.shorten(entry["doc"].split(". ")[0], 70, placeholder="…")]
