"""`opsheet lower`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping

from opsheet import render
from opsheet.commands.targets import not_written
from opsheet.engine.lowering import lower
from opsheet.engine.lowering.selection import Selection
from opsheet.registry.diagnostics import has_errors
from opsheet.registry.lookup.registry import load


def run(args: Namespace) -> int:
    options = lower.Options(Selection(tuple(args.only), tuple(args.keep)), args.opset, args.inline_functions)
    result = lower.run(args.model, load(args.ops), options)
    diagnostics = list(result.diagnostics)
    failed = has_errors(diagnostics) or (args.strict and result.stuck > 0)
    if failed:
        diagnostics.append(not_written(args.output))
    else:
        with render.writing(args.output) as progress:
            diagnostics += result.model.write(result.proto, args.output, progress)
    if args.format == "text":
        total = result.lowered.total() + result.kept.total()
        print(f"{render.safe(args.model)}: {result.lowered.total():,} of {render.count(total, 'custom node')} lowered")
        _print_counts(result.lowered, "Replaced by their bodies")
        _print_counts(result.kept, "Still custom")
        if not failed:
            print(f"\nWrote {render.safe(args.output)}")
    render.report(diagnostics, args.format, {"lowered": result.lowered, "kept": result.kept})
    return int(failed)


def _print_counts(counts: Mapping[str, int], title: str) -> None:
    render.table([[op, render.count(count, "node")] for op, count in sorted(counts.items())], title)
