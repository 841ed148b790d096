"""`opsheet check`."""

from __future__ import annotations

from argparse import Namespace

from opsheet import render
from opsheet.commands.options import assignments
from opsheet.engine.placement.place import CODES, Cause, Report, check
from opsheet.registry.diagnostics import Diagnostic, has_errors
from opsheet.registry.lookup.registry import load

_MOST_NAMES = 3


def run(args: Namespace) -> int:
    registry, dims = load(args.ops), assignments(args.dim, "--dim")
    report = check(args.model, registry, args.core, will_quantize=args.will_quantize, dims=dims)
    if args.format == "json":
        render.report(report.diagnostics, "json", report.to_json())
    else:
        _print_summary(report, args.model)
        others = [item for item in report.diagnostics if item.code not in CODES]
        render.report([*others, *map(_grouped, report.causes)])
    return int(report.shares[None] > 0 or has_errors(report.diagnostics))


def _print_summary(report: Report, model: str) -> None:
    total = len(report.placement)
    handovers = render.count(report.handovers, "hand-over")
    print(f"{render.safe(model)}: {render.count(total, 'node')}, {handovers} between cores")
    shares = [(core or "no core", number) for core, number in report.shares.items() if core or number]
    render.table([core, render.count(number, "node"), f"{number / max(total, 1):.1%}"] for core, number in shares)
    asked = ([str(fact), f"from {fact.node} ({fact.op})"] for fact in report.constraints)
    render.table(asked, "Constraints (these nodes don't fit otherwise)")


def _grouped(cause: Cause) -> Diagnostic:
    """One diagnostic for all the nodes of a cause."""
    if len(cause.nodes) == 1:
        return cause.diagnostic
    others = cause.nodes[1:]
    names = ", ".join(others[:_MOST_NAMES])
    if len(others) > _MOST_NAMES:
        names += ", …"
    line = f"The same holds for {render.count(len(others), 'more node')}: {names}"
    return cause.diagnostic.with_help(line)
