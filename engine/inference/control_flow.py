"""If, Loop, Scan and SequenceMap: the only ops that Python knows by name."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, cast

from ...registry.diagnostics import fault, has_errors
from ...registry.language import operators
from ...registry.language.shape_builtins import checked_axis
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, onnx_schema
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.signature import standard_attributes
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import Open, Truth, Within
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from . import declared_shapes
from .node_context import NodeContext, NodeStep


class _Subgraphs:
    """A node with subgraphs."""

    def __init__(self, context: NodeContext) -> None:
        walker, frame, index, node = context.walk, context.frame, context.index, context.node
        self.walker, self.frame, self.index = walker, frame, index
        self.facts = frame.facts
        self.opset = frame.opsets.get(DEFAULT_DOMAIN, LATEST)
        if (schema := onnx_schema(DEFAULT_DOMAIN, node.op_type, self.opset)) is None:
            raise fault("missing-import", f"opset {self.opset} does not have this op yet", help="Import a later opset.")
        self.attributes = read_attributes(standard_attributes(schema), protos.attributes(node, walker.model), [])
        self.graphs = dict(protos.subgraphs(node))
        self.count = len(node.output)
        self.older = set(self.facts.fresh_names)
        self.steps: list[list[Dim | None]] = []  # what a turn adds to each size of each state, if it is always the same

    def run(self, name: str, inputs: Sequence[Value | None], facts: Facts, outputs: int) -> list[Value]:
        walker, graph = self.walker, self.graphs.get(name)
        if graph is None:
            raise fault("bad-attribute", f"attribute `{name}` must be a graph")
        if len(graph.input) < len(inputs) or len(graph.output) < outputs:
            counts = f"{len(graph.input)} inputs and {len(graph.output)} outputs"
            raise fault("bad-subgraph", f"`{name}` has {counts}, and the node needs {len(inputs)} and {outputs}")
        self.frame.children[self.index, name] = body = walker.frame(graph, facts, self.frame.opsets, self.frame)
        for info, value in zip(graph.input, [*inputs, *[None] * len(graph.input)]):
            if value is not None or info.name not in body.values:
                given = value or NOTHING_KNOWN
                typed = (
                    given
                    if given.dtype
                    else _with_dtype(given, declared_shapes.fill(given, info.type, walker.dim_named).dtype)
                )
                body.values[info.name] = walker.keep(name_unknown_sizes(typed, facts))
        walker.run(body)
        return [body.values[info.name] or NOTHING_KNOWN for info in graph.output]

    def settle(
        self, states: list[Value], turn: Callable[[list[Value], Facts], list[Value]], surely_runs: bool
    ) -> tuple[list[Value], list[Value]]:
        """Runs turns until the states hold for every turn. Gives them, and the outputs of a turn, states first."""
        diagnostics, assumptions = self.walker.diagnostics, self.facts.assumptions
        marks = len(diagnostics), len(assumptions)
        while True:
            del diagnostics[marks[0] :], assumptions[marks[1] :]
            facts = self.facts.branch()
            named = [_with_length(name_unknown_sizes(state, facts), facts) for state in states]
            outputs = turn(named, facts)
            outputs[: len(states)] = [_spelt_as(old, new, facts) for old, new in zip(states, outputs)]
            wider = [_joined(old, new, facts) for old, new in zip(states, outputs)]
            if wider == states:
                break
            states = wider
        self.steps = [self._steps(before, after) for before, after in zip(named, outputs)]
        if not surely_runs:
            self.walker.soften(marks[0], "The body may never run.")
        return states, [self.outside(value) for value in outputs]

    def _steps(self, before: Value, after: Value) -> list[Dim | None]:
        old, new = _sizes(before), _sizes(after)
        if type(before) is not type(after) or len(old) != len(new):
            return []
        steps = [None if a is None or b is None else dims.subtract(b, a) for a, b in zip(old, new)]
        return [step if self._lasts(step) else None for step in steps]

    def _lasts(self, size: Any) -> bool:
        return not isinstance(size, Expr) or dims.symbols(size) & self.facts.fresh_names <= self.older

    def outside(self, value: Value) -> Value:
        """Without the names that were made in a turn, since they differ from turn to turn."""
        lasts = self._lasts
        if isinstance(value, Container):
            keep = value.shapes is not None and all(lasts(size) for shape in value.shapes for size in shape or ())
            shapes, length = value.shapes if keep else None, value.count if not keep and lasts(value.count) else None
            return replace(value, item=self.outside(value.item), shapes=shapes, length=length)
        shape = value.shape and tuple(size if lasts(size) else None for size in value.shape)
        plain = all(isinstance(item, int | Expr) and lasts(item) for item in value.value or ())
        return Tensor(value.dtype, shape, value.value if plain else None)


def _sizes(value: Value) -> Sequence[Dim | None]:
    """What a loop can grow: the dims of a tensor, or the length of a sequence."""
    return [value.count] if isinstance(value, Container) else value.shape or ()


def _with_length(value: Value, facts: Facts) -> Value:
    is_open = isinstance(value, Container) and value.kind == "sequence" and value.count is None
    return replace(value, length=facts.fresh()) if isinstance(value, Container) and is_open else value


def _grown(start: Value, final: Value, steps: list[Dim | None], turns: Callable[[], Dim]) -> Value:
    """`final`, with each size that a turn changes by a fixed step worked out."""
    old, new = _sizes(start), _sizes(final)
    if type(start) is not type(final) or not len(old) == len(new) == len(steps):
        return final
    sizes = tuple(
        dims.add(a, dims.multiply(step, turns())) if b is None and a is not None and step is not None else b
        for a, b, step in zip(old, new, steps)
    )
    if isinstance(final, Container):
        return final if final.shapes is not None else replace(final, length=sizes[0])
    return replace(final, shape=sizes) if sizes else final


def _with_dtype(value: Value, dtype: str | None) -> Value:
    return replace(value, dtype=dtype) if isinstance(value, Tensor) and not value.dtype else value


def _joined(a: Value, b: Value, facts: Facts, test: Truth = UNKNOWN) -> Value:
    """ONNX asks that both have one dtype, so either one tells it."""
    joined = operators.join(a, b, facts, test)
    return _with_dtype(joined, a.dtype or b.dtype) if isinstance(a, Tensor) and isinstance(b, Tensor) else joined


def _spelt_as(old: Value, new: Value, facts: Facts) -> Value:
    """`new`, with the spelling of `old` for each dim that is the same."""
    if isinstance(new, Container) or old.shape is None or new.shape is None or len(old.shape) != len(new.shape):
        return new
    pairs = zip(old.shape, new.shape)
    return replace(new, shape=tuple(a if None not in (a, b) and facts.equal(a, b) is True else b for a, b in pairs))


def _element(value: Value | None, absent: Any) -> Any:
    if value is None:
        return absent
    return value.value[0] if isinstance(value, Tensor) and value.value and len(value.value) == 1 else UNKNOWN


def _stacked(value: Value, count: Dim | None, axis: int = 0) -> Value:
    if value.shape is None:
        return Tensor(value.dtype)
    axis = checked_axis(axis, len(value.shape) + 1)
    return Tensor(value.dtype, (*value.shape[:axis], count, *value.shape[axis:]))


def _unstacked(value: Value | None, axis: int, counts: list[Dim]) -> Value:
    """One slice of `value`. The size of the axis is added to `counts`."""
    if value is None or value.shape is None:
        return Tensor(value.dtype if value else None)
    axis = checked_axis(axis, len(value.shape))
    counts.append(value.shape[axis])
    return Tensor(value.dtype, value.shape[:axis] + value.shape[axis + 1 :])


def _one_size(counts: Collection[Dim], facts: Facts) -> Dim:
    first, *others = facts.plainest_first(*counts) or [facts.fresh()]
    if not all(facts.require(facts.equal(first, other)) for other in others):
        raise fault("shape-mismatch", f"the scanned inputs differ in length: {operators.show(list(counts))}")
    return first


def _if(context: NodeContext) -> Sequence[Value]:
    call, walker, frame, inputs = _Subgraphs(context), context.walk, context.frame, context.inputs
    facts = frame.facts
    if len(inputs) != 1 or inputs[0] is None:
        raise fault("missing-input", "it takes one input, the condition")
    test: Truth = facts.restate(operators.truth(_element(inputs[0], UNKNOWN), facts))
    if isinstance(test, bool):
        return call.run("then_branch" if test else "else_branch", (), facts, call.count)
    first, assumed = len(walker.diagnostics), len(facts.assumptions)
    yes = call.run("then_branch", (), facts.branch(test), call.count)
    middle = len(walker.diagnostics)
    no = call.run("else_branch", (), facts.branch(facts.negate(test)), call.count)
    if isinstance(test, Open) and any(_ranks_differ(a, b) for a, b in zip(yes, no)):
        # Exporters write `squeeze(1)` as If(size == 1), which is often open only because a size may be 0.
        names = conditions.symbols(test) - facts.fresh_names
        usual = facts.given(facts.all_of(Within(name, 1, None) for name in names)).restate(test)
        if isinstance(usual, bool):
            del walker.diagnostics[first:], facts.assumptions[assumed:]
            del frame.children[context.index, "else_branch" if usual else "then_branch"]
            facts.origin = (context.label, context.node.op_type)
            facts.assume(test if usual else facts.negate(test))
            return call.run("then_branch" if usual else "else_branch", (), facts, call.count)
    if not (has_errors(walker.diagnostics[first:middle]) and has_errors(walker.diagnostics[middle:])):
        walker.soften(first, "The model can still run where the other branch is taken.")
    return [_joined(a, b, facts, test) for a, b in zip(yes, no)]


def _ranks_differ(a: Value, b: Value) -> bool:
    return a.shape is not None and b.shape is not None and len(a.shape) != len(b.shape)


def _loop(context: NodeContext) -> Sequence[Value]:
    call, facts, inputs = _Subgraphs(context), context.frame.facts, context.inputs
    limit, going, *carried = [*inputs, None, None][: max(len(inputs), 2)]
    trips, starts = _element(limit, None), operators.truth(_element(going, True), facts)
    most = facts.maximum(trips, 0) if isinstance(trips, int | Expr) else None
    surely_runs = starts is True and (trips is None or (most is not None and facts.surely_at_most(1, most)))

    def scalar(dtype: str, position: int, element: Any) -> Tensor:
        """ONNX Runtime gives the counter and the condition the rank, 0 or 1, that the body declares."""
        declared = call.graphs["body"].input[position : position + 1] if "body" in call.graphs else ()
        is_list = any(info.type.tensor_type.shape.dim for info in declared)
        return Tensor(dtype, (1,) if is_list else (), (element,))

    def turn(states: list[Value], inner: Facts) -> list[Value]:
        counter = inner.fresh(None if most is None else inner.maximum(dims.add(most, -1), 0))
        inner.unsteady.add(counter)
        if most is not None:
            inner.learn(inner.at_most(1, most))
        fixed = [scalar("int64", 0, counter), scalar("bool", 1, True)]
        again, *rest = call.run("body", [*fixed, *states], inner, 1 + max(call.count, len(states)))
        return [*rest, again]

    first = [value or NOTHING_KNOWN for value in carried]
    states, (*outputs, again) = call.settle(first, turn, surely_runs)

    @cache
    def turns() -> Dim:
        never_stops = starts is True and _element(again, UNKNOWN) is True
        return most if most is not None and never_stops else facts.fresh(most)

    last, rows = outputs[: len(states)] if surely_runs else states, outputs[len(states) :]
    finals = [_grown(start, final, steps, turns) for start, final, steps in zip(first, last, call.steps)]
    if not rows:
        return finals
    count = turns()
    # With no turn, ONNX Runtime has no row to take the other dims from.
    if not surely_runs and facts.assume(facts.at_most(1, count)) is not True:
        return [*finals, *(Tensor(row.dtype) for row in rows)]
    return [*finals, *(_stacked(row, count) for row in rows)]


def _scan(context: NodeContext) -> Sequence[Value]:
    call, facts, inputs = _Subgraphs(context), context.frame.facts, context.inputs
    batches: list[Dim] = []
    if call.opset < 9:  # the first version has the lengths first, and a batch axis on every tensor
        inputs = [_unstacked(value, 0, batches) for value in inputs[1:]]
    kept = len(inputs) - cast(int, call.attributes["num_scan_inputs"])
    if not 0 <= kept < len(inputs):
        raise fault("bad-attribute", f"`num_scan_inputs` must be from 1 to {len(inputs)}, the number of inputs")
    in_axes, out_axes = (
        [*cast(list[int], call.attributes.get(f"scan_{side}_axes") or []), *[0] * (len(inputs) + call.count)]
        for side in ("input", "output")
    )
    lengths: list[Dim] = []
    slices = [_unstacked(value, axis, lengths) for value, axis in zip(inputs[kept:], in_axes)]
    length = _one_size(lengths, facts)

    def turn(states: list[Value], inner: Facts) -> list[Value]:
        return call.run("body", [*states, *slices], inner, max(call.count, kept))

    states, outputs = call.settle([value or NOTHING_KNOWN for value in inputs[:kept]], turn, True)
    results = [*states, *(_stacked(row, length, axis) for row, axis in zip(outputs[kept:], out_axes))]
    return results if call.opset >= 9 else [_stacked(value, _one_size(batches, facts)) for value in results]


def _sequence_map(context: NodeContext) -> Sequence[Value]:
    call, inputs = _Subgraphs(context), context.inputs
    items = [value.item if isinstance(value, Container) else value or NOTHING_KNOWN for value in inputs]
    _, outputs = call.settle([], lambda _, inner: call.run("body", items, inner, call.count), False)
    length = inputs[0].count if inputs and isinstance(inputs[0], Container) else None
    plain = (replace(item, value=None) if isinstance(item, Tensor) else item for item in outputs)
    return [Container("sequence", item, length=length) for item in plain]


STEPS: dict[str, NodeStep] = {"If": _if, "Loop": _loop, "Scan": _scan, "SequenceMap": _sequence_map}
