"""`opsheet check`."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace
from collections import Counter
from pathlib import Path

from opsheet import render
from opsheet.commands.options import assignments, input_shapes
from opsheet.engine.placement.causes import CODES
from opsheet.engine.placement.figures import Figure, total
from opsheet.engine.placement.place import check
from opsheet.engine.placement.report import Cause, Report, Timeline
from opsheet.registry.diagnostics import Diagnostic, Place, fault, has_errors
from opsheet.registry.lookup.registry import load
from opsheet.registry.text.atomic_write import would_replace, write_text

_MOST_NAMES = 3
_MOST_TRANSFERS = 8
_LONGEST_FORMULA = 100


def run(args: Namespace) -> int:
    registry, dims, inputs = load(args.ops), assignments(args.dim, "--dim"), input_shapes(args.input)
    report = check(args.model, registry, args.core, will_quantize=args.will_quantize, dims=dims, inputs=inputs)
    if args.html is not None:
        _write_page(report, args.model, args.html)
    if args.format == "json":
        render.report(report.diagnostics, "json", report.to_json())
    else:
        _print_cores(report, args.model)
        _print_memory(report)
        _print_sample(report.timeline)
        asked = ([str(fact), f"from {fact.node} ({fact.op})"] for fact in report.constraints)
        render.table(asked, "Constraints (these nodes don't fit otherwise)")
        others = [item for item in report.diagnostics if item.code not in CODES]
        render.report([*others, *(_grouped(cause, report) for cause in report.causes)])
        if args.html is not None:
            render.wrote([Path(args.html)])
    return int(report.shares[None] > 0 or has_errors(report.diagnostics))


def _write_page(report: Report, model: str, path: str) -> None:
    """It replaces an earlier page, but no other file: a slip such as `--html model.onnx` must lose nothing."""
    from opsheet.commands.check_page.page import page  # Only this needs jinja2.

    if would_replace(path) and os.path.getsize(path) and not path.lower().endswith((".html", ".htm")):
        help = "Give a name that ends in .html."
        raise fault("file-exists", "this file exists already, and is not a page", Place(path), help=help)
    write_text(path, page(report, model), overwrite=True)


def _print_cores(report: Report, model: str) -> None:
    nodes = len(report.placement)
    partitions = Counter(each.core for each in report.partitions if each.core)
    handovers = render.count(report.handovers, "hand-over")
    print(f"{render.safe(model)}: {render.count(nodes, 'node')}, {handovers} between cores")
    has_macs = any(figure != 0 for figure in report.macs.values())
    shares, rows = report.timeline.macs_shares(), []
    for core, number in report.shares.items():
        row = [core or "no core", render.count(number, "node"), f"{number / max(nodes, 1):.1%}"]
        if core and number:
            row.append(render.count(partitions[core], "partition"))
            if has_macs:
                row.append(_amount(report.macs[core], "MACs", report))
            if has_macs and None not in report.macs.values():
                row.append(f"{shares.get(core, 0):.1%}")
        if core or number:
            rows.append(row)
    render.table(rows)
    render.table(([name, f"how often {block} runs"] for name, block in report.runs.items()), "Names")


def _print_memory(report: Report) -> None:
    if report.peak_node:
        peak = _amount(report.peak_bytes, "bytes", report)
        if report.peak_bytes is None:
            peak = f"{report.timeline.peak_bytes:,}* bytes"
        print(render.safe(f"Live activations peak at node {report.peak_node}: {peak}"))
    elif unknown := report.timeline.unknown_tensor:
        print(render.safe(f"The peak of live activations is not known, since the size of `{unknown}` is not."))
    if report.transfers:
        rows = [
            [each.tensor, f"{each.source} → {each.target}", _amount(each.bytes, "bytes", report)]
            for each in report.transfers[:_MOST_TRANSFERS]
        ]
        if report.handovers > _MOST_TRANSFERS:
            rows.append([f"… and {report.handovers - _MOST_TRANSFERS:,} more"])
        render.table(rows, f"Hand-overs ({_amount(total(each.bytes for each in report.transfers), 'bytes', report)})")


def _print_sample(timeline: Timeline) -> None:
    """The numbers that stand in for named sizes, as flags to copy and change."""
    if not timeline.sizes:
        return
    print("\nShares, ranks, the peak's node and the numbers marked * are for these sizes:")
    if timeline.settable:
        flags = " ".join("--dim " + shlex.quote(f"{name}={timeline.sizes[name]}") for name in timeline.settable)
        print(render.safe(f"  {flags}  (give your own)"))
    if others := [f"{name} = {size}" for name, size in timeline.sizes.items() if name not in timeline.settable]:
        print(render.safe(f"  {', '.join(others)}  (known only when the model runs)"))


def _amount(figure: Figure, unit: str, report: Report) -> str:
    written = report.written(figure)
    if written is None:
        return f"unknown {unit}"
    if isinstance(written, int):
        return f"{written:,} {unit}"
    if len(written) > _LONGEST_FORMULA:
        return f"{report.timeline.value(figure):,}* {unit}"
    return f"{written} {unit}"


def _grouped(cause: Cause, report: Report) -> Diagnostic:
    """One diagnostic for all the nodes of a cause."""
    lines, others = [], cause.nodes[1:]
    if others:
        names = ", ".join(others[:_MOST_NAMES])
        if len(others) > _MOST_NAMES:
            names += ", …"
        lines.append(f"The same holds for {render.count(len(others), 'more node')}: {names}")
    if cause.macs:
        lines.append(f"Work that {report.cores[0]} misses: {_amount(cause.macs, 'MACs', report)}")
    return cause.diagnostic.with_help(*lines)
