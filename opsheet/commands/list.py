"""`opsheet list`."""

from __future__ import annotations

import textwrap
from argparse import Namespace
from dataclasses import asdict, dataclass
from itertools import groupby

from opsheet import render
from opsheet.registry.diagnostics import fault, has_errors, suggestion
from opsheet.registry.lookup.registry import Registry, load
from opsheet.registry.onnx_defs import domain_name
from opsheet.registry.sheets.signature import first_opset
from opsheet.registry.tools.describe import checked_by


@dataclass(slots=True)
class _ListedOp:
    """An op in all its versions. The fields are the keys of the JSON report."""

    domain: str
    op: str
    since: list[int]
    builtin: bool
    checked_by: list[str]
    doc: str
    when: list[str]  # of each of its sheets that has one


def run(args: Namespace) -> int:
    registry = load(args.ops, strict=False)
    ops = _ops(registry)
    if args.domain is not None:
        domains = {each.domain for each in ops}
        if domain_name(args.domain) not in domains:
            cause = f"no sheet is of the domain `{args.domain}`"
            raise fault("bad-argument", cause, help=suggestion(args.domain, domains), domain=args.domain)
        ops = [each for each in ops if each.domain == domain_name(args.domain)]
    if args.format == "text":
        for _, group in groupby(ops, key=lambda each: (each.builtin, each.domain)):
            _print_domain(list(group))
        if args.domain is None:
            render.table(([core] for core in registry.cores()), "Cores")
    render.report(registry.diagnostics, args.format, {"ops": list(map(asdict, ops)), "cores": registry.cores()})
    return int(has_errors(registry.diagnostics))


def _ops(registry: Registry) -> list[_ListedOp]:
    """The built-in ones first, and the user's last, where a terminal still shows them."""
    ops: dict[tuple[str, str], _ListedOp] = {}
    for sheet in registry.sheets():
        for op in sheet.ops:
            new = _ListedOp(sheet.domain, op, [], sheet.builtin, checked_by(sheet, op), sheet.doc, [])
            entry = ops.setdefault((sheet.domain, op), new)
            entry.since = sorted({*entry.since, first_opset(sheet, op)})
            if sheet.when and sheet.when.text not in entry.when:
                entry.when.append(sheet.when.text)
    return sorted(ops.values(), key=lambda each: (not each.builtin, each.domain, each.op))


def _print_domain(ops: list[_ListedOp]) -> None:
    owner = "built in" if ops[0].builtin else "yours"
    rows = []
    for each in ops:
        rows.append(_row(each))
        rows += [["", "", "", f"when {text}"] for text in each.when]
    render.table(rows, f"{render.safe(ops[0].domain)} ({render.count(len(ops), 'op')}, {owner})")


def _row(each: _ListedOp) -> list[str]:
    kernel = ""
    if each.checked_by:
        kernel = "checked"
    elif each.builtin:
        kernel = "unchecked"
    since = "since " + ", ".join(map(str, each.since))
    return [each.op, since, kernel, textwrap.shorten(each.doc.split(". ")[0], 70, placeholder="…")]
