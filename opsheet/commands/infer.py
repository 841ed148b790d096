"""`opsheet infer`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict

from opsheet import render
from opsheet.commands.options import assignments, input_shapes
from opsheet.commands.targets import not_written
from opsheet.engine.inference import why
from opsheet.engine.inference.data_flow import sizes_that_data_decides
from opsheet.engine.inference.infer import findings, formula_name_notes
from opsheet.engine.inference.result import Inference
from opsheet.engine.model import protos
from opsheet.engine.sizes.illegal import infer
from opsheet.registry.language.operators import show
from opsheet.registry.language.values import Tensor, Value
from opsheet.registry.lookup.registry import load
from opsheet.registry.symbolic import conditions, dims
from opsheet.registry.symbolic.dims import Expr
from opsheet.registry.symbolic.facts import Fact

_MOST_ROWS = 12
_MOST_STEPS = 30
_EXACT, _CLAIMED, _UNKNOWN = "exact", "from shapes in the file", "unknown"
_BY_DATA, _NO_FORMULA = "with a size that data decides", "with a size that has no formula"


def run(args: Namespace) -> int:
    shapes = input_shapes(args.input)
    result = infer(args.model, load(args.ops, strict=False), assignments(args.dim, "--dim"), shapes)
    steps = None
    if args.why is not None:
        steps = why.why(result, args.why)
    diagnostics = [*result.diagnostics, *formula_name_notes(result)]
    failed = bool(findings(diagnostics, args.strict))
    if args.output and failed:
        diagnostics.append(not_written(args.output))
    elif args.output:
        annotated, warnings = result.annotated()
        with render.writing(args.output) as progress:
            diagnostics += [*warnings, *result.walker.model.write(annotated, args.output, progress)]
    if args.format == "json":
        render.report(diagnostics, "json", _json(result, steps))
        return int(failed)
    if steps is None:
        _print_summary(result, args)
    else:
        _print_why(steps, args.all)
    if args.output and not failed:
        print(f"\nWrote {render.safe(args.output)}")
    render.report(diagnostics)
    return int(failed)


def _json(result: Inference, steps: list[why.Link] | None) -> dict[str, object]:
    facts = [*result.constraints, *result.assumptions]
    data: dict[str, object] = {
        "tensors": {name: result.describe(value) for name, value in result.items()},
        "constraints": [str(fact) for fact in result.constraints],
        "assumptions": [str(fact) for fact in result.assumptions],
        "origins": {str(fact): {"node": fact.node, "op": fact.op} for fact in facts},
        "on_data": [str(fact) for fact in facts if fact.is_on_data],
    }
    if steps is not None:
        data["why"] = [asdict(step) for step in steps]
    return data


def _print_summary(result: Inference, args: Namespace) -> None:
    graph, values = result.walker.model.proto.graph, result.frame.values
    given = {tensor.name for tensor in graph.initializer} | result.sizes.values.keys()
    kinds: dict[int, str] = {}  # by id, since many tensors share one value
    tally = dict.fromkeys([_EXACT, _BY_DATA, _NO_FORMULA, _CLAIMED, _UNKNOWN], 0)
    by_data = sizes_that_data_decides(result)
    for name, value in values.items():
        if name not in given:
            if id(value) not in kinds:
                kinds[id(value)] = _kind(result, value, by_data)
            tally[kinds[id(value)]] += 1
    parts = ", ".join(f"{number:,} {kind}" for kind, number in tally.items() if number)
    tensors = render.count(sum(tally.values()), "tensor")
    if parts:
        tensors += f": {parts}"
    print(f"{render.safe(args.model)}: {render.count(len(graph.node), 'node')}, {tensors}")

    def section(title: str, rows: list[list[str]]) -> None:
        if args.all or len(rows) <= _MOST_ROWS + 1:
            render.table(rows, title)
        else:
            render.table(rows[:_MOST_ROWS], title)
            print(f"  … and {len(rows) - _MOST_ROWS:,} more; --all lists them")

    def typed(names: Iterable[str]) -> list[list[str]]:
        return [[name, *_type_cells(result, name)] for name in names if name in result]

    def stated(facts: list[Fact]) -> list[list[str]]:
        return [[str(fact), f"from {fact.node} ({fact.op})"] for fact in facts]

    section("Inputs", typed(result.sizes.values))
    if args.all:
        section("Tensors", typed(name for name in result if name not in given))
    section("Outputs", typed(info.name for info in graph.output))
    for title, facts in (
        ("Constraints (the model can't run otherwise)", result.constraints),
        ("Assumptions (the shapes may differ otherwise)", result.assumptions),
    ):
        section(title, stated([fact for fact in facts if not fact.is_on_data]))
    for kind, is_by_data in (("that data decides", True), ("that have no formula", False)):
        for title, facts in (("Constraints", result.constraints), ("Assumptions", result.assumptions)):
            on_fresh = [fact for fact in facts if fact.is_on_data]
            chosen = [fact for fact in on_fresh if bool(conditions.symbols(fact.condition) & by_data) == is_by_data]
            section(f"{title} on sizes {kind}", stated(chosen))
    lost = [[name, f"from {protos.label(node)} ({node.op_type})"] for node, name in why.losses(result)]
    section("Unknown from here on (--why TENSOR tells more)", lost)


def _kind(result: Inference, value: Value, by_data: set[Expr]) -> str:
    if why.is_unknown(value) or not value.dtype:
        return _UNKNOWN
    final = result.final(value)
    if not isinstance(final, Tensor):
        final = final.item
    sizes = final.shape
    names = {name for size in sizes or () if size is not None for name in dims.symbols(size)}
    if names & result.frame.facts.lost_names:
        return _UNKNOWN
    if result.walker.is_doubted(value):
        return _CLAIMED
    if names & by_data:
        return _BY_DATA
    if sizes is None or None in sizes or not names <= result.sizes.symbols:
        return _NO_FORMULA
    return _EXACT


def _type_cells(result: Inference, name: str) -> list[str]:
    value = result[name]
    if not isinstance(value, Tensor):
        return [value.kind, show(value)[len(value.kind) :]]
    shape = result.describe(value)["shape"]
    if shape is None:
        return [value.dtype or "?", "?"]
    return [value.dtype or "?", f"[{', '.join(map(str, shape))}]"]


def _print_why(steps: list[why.Link], everything: bool) -> None:
    shown = steps
    if not everything:
        shown = steps[:_MOST_STEPS]
    for step in shown:
        if step.passed:
            print(render.paint(f"    (handed on unchanged by {render.count(step.passed, 'node')})", "dim"))
        print(f"{render.paint(render.safe(step.tensor), 'bold')}  {render.safe(step.type)}")
        source = ""
        if step.node:
            source = f"{step.op} {step.node}"
            if step.sheet:
                source += f", by {step.sheet}"
        for line in filter(None, [source, step.reason, *(f"  {formula}" for formula in step.formulas)]):
            print(render.safe(f"    {line}"))
    if len(shown) < len(steps):
        print(f"… and {len(steps) - _MOST_STEPS:,} more steps; --all lists them")
