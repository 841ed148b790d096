"""If, Loop, Scan and SequenceMap: the only ops that Python knows by name.

A branch is inferred under its condition, and the results of both are joined. A loop's body is inferred again and again,
each time with what the states so far have in common, until that no longer changes. A state that starts as `[0, 8]` and
comes back as `[1, 8]` is `[?, 8]` in the next turn. If each turn adds the same to that size, its last value is
worked out from the number of turns.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, repeat, zip_longest
from typing import cast

from ...registry.diagnostics import fault, has_errors
from ...registry.language import operators
from ...registry.language.shape_builtins import checked_axis
from ...registry.language.values import NOTHING_KNOWN, Container, Element, Tensor, Value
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
from .frame import Frame
from .node_context import NodeContext, NodeStep

_BRANCHES = {True: "then_branch", False: "else_branch"}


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
        self.older = set(self.facts.fresh_names)  # those from before this node
        self.steps: list[list[Dim | None]] = []  # what a turn adds to each size of each state, if it is always the same

    @property
    def body(self) -> Frame:
        return self.frame.children[self.index, "body"]

    def run(self, name: str, inputs: Sequence[Value | None], facts: Facts, outputs: int) -> list[Value]:
        """Infers the subgraph in the attribute `name`, which must have at least so many `outputs`."""
        walker, graph = self.walker, self.graphs.get(name)
        if graph is None:
            raise fault("bad-attribute", f"attribute `{name}` must be a graph", attribute=name)
        if len(graph.input) < len(inputs) or len(graph.output) < outputs:
            has = f"{len(graph.input)} inputs and {len(graph.output)} outputs"
            cause = f"`{name}` has {has}, and the node needs {len(inputs)} and {outputs}"
            raise fault("bad-subgraph", cause, attribute=name, inputs=len(inputs), outputs=outputs)
        self.frame.children[self.index, name] = body = walker.frame(graph, facts, self.frame.opsets, self.frame)
        for info, value in zip_longest(graph.input, inputs):
            if value is None and info.name in body.values:
                continue  # Its initializer stands in.
            given = value or NOTHING_KNOWN
            if not given.dtype:
                given = _with_dtype(given, declared_shapes.fill(given, info.type, walker.dim_named).dtype)
            body.values[info.name] = walker.keep(name_unknown_sizes(given, facts))
        walker.run(body)
        return [body.values[info.name] or NOTHING_KNOWN for info in graph.output]

    def settle(
        self, states: list[Value], turn: Callable[[list[Value], Facts], list[Value]], surely_runs: bool
    ) -> tuple[list[Value], list[Value]]:
        """Runs turns until the states hold for every turn. Gives them, and the outputs of a turn, states first."""
        diagnostics, assumptions = self.walker.diagnostics, self.facts.assumptions
        reported, assumed = len(diagnostics), len(assumptions)
        while True:
            del diagnostics[reported:], assumptions[assumed:]  # Only the last turn counts.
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
            self.walker.soften(reported, "The body may never run.")
        return states, [self.outside(value) for value in outputs]

    def _steps(self, before: Value, after: Value) -> list[Dim | None]:
        old, new = _sizes(before), _sizes(after)
        if type(before) is not type(after) or len(old) != len(new):
            return []
        return [self._step(a, b) for a, b in zip(old, new)]

    def _step(self, before: Dim | None, after: Dim | None) -> Dim | None:
        if before is None or after is None:
            return None
        return self._lasting(dims.subtract(after, before))

    def _lasts(self, size: Element | None) -> bool:
        """Whether it is the same in every turn."""
        return not isinstance(size, Expr) or dims.symbols(size) & self.facts.fresh_names <= self.older

    def _lasting(self, size: Dim | None) -> Dim | None:
        return size if self._lasts(size) else None

    def outside(self, value: Value) -> Value:
        """Without the names that were made in a turn, since they differ from turn to turn."""
        if isinstance(value, Container):
            item = self.outside(value.item)
            if value.shapes is not None and all(self._lasts(size) for shape in value.shapes for size in shape or ()):
                return replace(value, item=item, length=None)
            return replace(value, item=item, shapes=None, length=self._lasting(value.count))
        shape = value.shape and tuple(map(self._lasting, value.shape))
        if all(isinstance(element, int | Expr) and self._lasts(element) for element in value.value or ()):
            return Tensor(value.dtype, shape, value.value)
        return Tensor(value.dtype, shape)


def _sizes(value: Value) -> Sequence[Dim | None]:
    """What a loop can grow: the dims of a tensor, or the length of a sequence."""
    if isinstance(value, Container):
        return [value.count]
    return value.shape or ()


def _with_length(value: Value, facts: Facts) -> Value:
    if isinstance(value, Container) and value.kind == "sequence" and value.count is None:
        return replace(value, length=facts.fresh())
    return value


def _grown(start: Value, final: Value, steps: list[Dim | None], turns: Callable[[], Dim]) -> Value:
    """`final`, with each size that a turn changes by a fixed step worked out."""
    old, sizes = _sizes(start), list(_sizes(final))
    if type(start) is not type(final) or not len(old) == len(sizes) == len(steps):
        return final
    for axis, (first, step) in enumerate(zip(old, steps)):
        if sizes[axis] is None and first is not None and step is not None:
            sizes[axis] = dims.add(first, dims.multiply(step, turns()))
    if isinstance(final, Container) and final.shapes is None:
        return replace(final, length=sizes[0])
    if isinstance(final, Tensor) and sizes:
        return replace(final, shape=tuple(sizes))
    return final


def _with_dtype(value: Value, dtype: str | None) -> Value:
    if isinstance(value, Tensor) and not value.dtype:
        return replace(value, dtype=dtype)
    return value


def _joined(a: Value, b: Value, facts: Facts, test: Truth = UNKNOWN) -> Value:
    """ONNX asks that both have one dtype, so either one tells it."""
    joined = operators.join(a, b, facts, test)
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return _with_dtype(joined, a.dtype or b.dtype)
    return joined


def _spelt_as(old: Value, new: Value, facts: Facts) -> Value:
    """`new`, with the spelling of `old` for each dim that is the same."""
    if isinstance(new, Container) or old.shape is None or new.shape is None or len(old.shape) != len(new.shape):
        return new
    shape = list(new.shape)
    for axis, (a, b) in enumerate(zip(old.shape, new.shape)):
        if a is not None and b is not None and facts.equal(a, b) is True:
            shape[axis] = a
    return replace(new, shape=tuple(shape))


def _element(value: Value) -> Element:
    """That of a tensor which has only one."""
    if isinstance(value, Tensor) and value.value and len(value.value) == 1:
        return value.value[0]
    return UNKNOWN


def _stacked(value: Value, count: Dim | None, axis: int = 0) -> Value:
    if value.shape is None:
        return Tensor(value.dtype)
    axis = checked_axis(axis, len(value.shape) + 1)
    return Tensor(value.dtype, (*value.shape[:axis], count, *value.shape[axis:]))


def _unstacked(value: Value | None, axis: int, counts: list[Dim]) -> Value:
    """One slice of `value`. The size of the axis is added to `counts`."""
    if value is None:
        return NOTHING_KNOWN
    if value.shape is None:
        return Tensor(value.dtype)
    axis = checked_axis(axis, len(value.shape))
    counts.append(value.shape[axis])
    return Tensor(value.dtype, value.shape[:axis] + value.shape[axis + 1 :])


def _one_size(counts: Collection[Dim], facts: Facts) -> Dim:
    first, *others = facts.plainest_first(*counts) or [facts.fresh()]
    if not all(facts.require(facts.equal(first, other)) for other in others):
        cause = f"the scanned inputs differ in length: {operators.show(list(counts))}"
        raise fault("shape-mismatch", cause, lengths=tuple(map(operators.show, counts)))
    return first


def _if(context: NodeContext) -> Sequence[Value]:
    call, walker, frame, inputs = _Subgraphs(context), context.walk, context.frame, context.inputs
    facts = frame.facts
    if len(inputs) != 1 or inputs[0] is None:
        raise fault("missing-input", "it takes one input, the condition")
    test: Truth = facts.restate(operators.truth(_element(inputs[0]), facts))
    if isinstance(test, bool):
        return call.run(_BRANCHES[test], (), facts, call.count)
    first, assumed = len(walker.diagnostics), len(facts.assumptions)
    yes = call.run("then_branch", (), facts.branch(test), call.count)
    middle = len(walker.diagnostics)
    no = call.run("else_branch", (), facts.branch(facts.negate(test)), call.count)
    if isinstance(test, Open) and any(_ranks_differ(a, b) for a, b in zip(yes, no)):
        # Exporters write `squeeze(1)` as If(size == 1), which is often open only because a size may be 0.
        names = conditions.symbols(test) - facts.fresh_names
        usual = facts.given(facts.all_of(Within(name, 1, None) for name in names)).restate(test)
        if isinstance(usual, bool) and facts.may_assume(test if usual else facts.negate(test)):
            del walker.diagnostics[first:], facts.assumptions[assumed:]
            del frame.children[context.index, _BRANCHES[not usual]]
            facts.origin = (context.label, context.node.op_type)
            facts.assume(test if usual else facts.negate(test))
            return call.run(_BRANCHES[usual], (), facts, call.count)
    if not (has_errors(walker.diagnostics[first:middle]) and has_errors(walker.diagnostics[middle:])):
        walker.soften(first, "The model can still run where the other branch is taken.")
    return [_joined(a, b, facts, test) for a, b in zip(yes, no)]


def _ranks_differ(a: Value, b: Value) -> bool:
    return a.shape is not None and b.shape is not None and len(a.shape) != len(b.shape)


def _loop(context: NodeContext) -> Sequence[Value]:
    call, facts, inputs = _Subgraphs(context), context.frame.facts, context.inputs
    limit, going = [*inputs, None, None][:2]
    starts: Truth = True
    if going is not None:
        starts = operators.truth(_element(going), facts)
    most: Dim | None = None  # turns
    if limit is not None and isinstance(trips := _element(limit), int | Expr):
        most = facts.maximum(trips, 0)
    surely_runs = starts is True and (limit is None or (most is not None and facts.surely_at_most(1, most)))

    def scalar(dtype: str, position: int, element: Element) -> Tensor:
        """ONNX Runtime gives the counter and the condition the rank, 0 or 1, that the body declares."""
        body = call.graphs.get("body")
        if body is not None and position < len(body.input) and body.input[position].type.tensor_type.shape.dim:
            return Tensor(dtype, (1,), (element,))
        return Tensor(dtype, (), (element,))

    def turn(states: list[Value], inner: Facts) -> list[Value]:
        if most is None:
            counter = inner.fresh()
        else:
            counter = inner.fresh(inner.maximum(dims.add(most, -1), 0))
            inner.learn(inner.at_most(1, most))
        inner.unsteady.add(counter)
        fixed = [scalar("int64", 0, counter), scalar("bool", 1, True)]
        again, *rest = call.run("body", [*fixed, *states], inner, 1 + max(call.count, len(states)))
        return [*rest, again]

    first = [value or NOTHING_KNOWN for value in inputs[2:]]
    states, (*outputs, again) = call.settle(first, turn, surely_runs)

    if starts is True and _element(again) is True:  # Only the limit stops it.
        call.body.runs = most

    @cache
    def turns() -> Dim:
        if call.body.runs is not None:
            return call.body.runs
        return facts.fresh(most)

    last, rows = states, outputs[len(states) :]
    if surely_runs:
        last = outputs[: len(states)]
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
        cause = f"`num_scan_inputs` must be from 1 to {len(inputs)}, the number of inputs"
        raise fault("bad-attribute", cause, attribute="num_scan_inputs", inputs=len(inputs))
    in_axes, out_axes = _axes(call, "scan_input_axes"), _axes(call, "scan_output_axes")
    lengths: list[Dim] = []
    slices = [_unstacked(value, axis, lengths) for value, axis in zip(inputs[kept:], in_axes)]
    length = _one_size(lengths, facts)

    def turn(states: list[Value], inner: Facts) -> list[Value]:
        return call.run("body", [*states, *slices], inner, max(call.count, kept))

    states, outputs = call.settle([value or NOTHING_KNOWN for value in inputs[:kept]], turn, surely_runs=True)
    results = [*states, *(_stacked(row, length, axis) for row, axis in zip(outputs[kept:], out_axes))]
    if call.opset < 9:
        return [_stacked(value, _one_size(batches, facts)) for value in results]
    call.body.runs = length
    return results


def _axes(call: _Subgraphs, attribute: str) -> Iterator[int]:
    """Those that the attribute gives, and 0 for every further tensor."""
    return chain(cast(list[int], call.attributes.get(attribute) or []), repeat(0))


def _sequence_map(context: NodeContext) -> Sequence[Value]:
    call, inputs = _Subgraphs(context), context.inputs
    items = [value.item if isinstance(value, Container) else value or NOTHING_KNOWN for value in inputs]
    _, outputs = call.settle([], lambda _, inner: call.run("body", items, inner, call.count), surely_runs=False)
    length = None
    if inputs and isinstance(inputs[0], Container):
        length = inputs[0].count
    return [Container("sequence", _without_elements(item), length=length) for item in outputs]


def _without_elements(value: Value) -> Value:
    if isinstance(value, Tensor):
        return replace(value, value=None)
    return value


STEPS: dict[str, NodeStep] = {"If": _if, "Loop": _loop, "Scan": _scan, "SequenceMap": _sequence_map}
