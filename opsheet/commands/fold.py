"""`opsheet fold`."""

from __future__ import annotations

from argparse import Namespace

from opsheet import render
from opsheet.commands.options import assignments, input_shapes
from opsheet.commands.targets import not_written
from opsheet.engine.folding import fold
from opsheet.registry.diagnostics import has_errors
from opsheet.registry.lookup.registry import load
from opsheet.registry.symbolic.facts import Fact


def run(args: Namespace) -> int:
    result = fold.run(args.model, load(args.ops), assignments(args.dim, "--dim"), input_shapes(args.input))
    diagnostics = list(result.diagnostics)
    if has_errors(diagnostics):
        render.report([*diagnostics, not_written(args.output)], args.format)
        return 1
    with render.writing(args.output) as progress:
        diagnostics += result.model.write(result.proto, args.output, progress)
    removed, added = result.before - result.after, result.after - result.before
    if args.format == "text":
        print(f"{render.safe(args.model)}: {render.count(result.before.total(), 'node')}, now {result.after.total():,}")
        render.table([[op, f"{count:,}"] for op, count in removed.most_common()], "Removed")
        render.table([[op, f"{count:,}"] for op, count in added.most_common()], "Added")
        _print_facts(result.assumptions, "The result relies on these (it may differ from the original otherwise)")
        _print_facts(result.constraints, "The original can't run without these (the result may not notice)")
        print(f"\nWrote {render.safe(args.output)}")
    data = {
        "nodes": {"before": result.before.total(), "after": result.after.total()},
        "removed": dict(removed),
        "added": dict(added),
        "assumptions": [str(fact) for fact in result.assumptions],
        "constraints": [str(fact) for fact in result.constraints],
    }
    render.report(diagnostics, args.format, data)
    return 0


def _print_facts(facts: list[Fact], title: str) -> None:
    render.table([[str(fact), f"from {fact.node} ({fact.op})"] for fact in facts], title)
