"""`Loop`, `Scan` and `SequenceMap`: what each gives its body, and makes of the body's outputs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import chain, repeat
from typing import cast

from ...registry.diagnostics import fault
from ...registry.language import operators
from ...registry.language.shape_builtins import checked_axis
from ...registry.language.values import NOTHING_KNOWN, Container, Element, Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.conditions import Truth
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from . import trip_count
from .loop_states import Turns
from .node_context import NodeContext
from .subgraphs import only_element


def infer_loop(context: NodeContext) -> Sequence[Value]:
    call, facts, inputs = Turns(context), context.frame.facts, context.inputs
    limit, going = [*inputs, None, None][:2]
    starts: Truth = True
    if going is not None:
        starts = operators.truth(only_element(going), facts)
    most: Dim | None = None  # turns
    if limit is not None and isinstance(trips := only_element(limit), int | Expr):
        most = facts.as_size(facts.maximum(trips, 0))
    surely_runs = starts is True and (limit is None or (most is not None and facts.surely_at_most(1, most)))

    def scalar(dtype: str, position: int, element: Element) -> Tensor:
        """ONNX Runtime gives the counter and the condition the rank, 0 or 1, that the body declares."""
        body = call.graphs.get("body")
        if body is not None and position < len(body.input) and body.input[position].type.tensor_type.shape.dim:
            return Tensor(dtype, (1,), (element,))
        return Tensor(dtype, (), (element,))

    counters: list[Expr] = []  # one of each, for each run of the body
    conditions_to_go_on: list[Truth] = []

    def turn(states: list[Value], inner: Facts) -> list[Value]:
        if most is None:
            counter = inner.fresh()
        else:
            counter = inner.fresh(inner.maximum(dims.add(most, -1), 0))
            inner.learn(inner.at_most(1, most))
        inner.unsteady.add(counter)
        counters.append(counter)
        fixed = [scalar("int64", 0, counter), scalar("bool", 1, True)]
        again, *rest = call.run("body", [*fixed, *states], inner, 1 + max(call.count, len(states)))
        conditions_to_go_on.append(operators.truth(only_element(again), inner))
        return rest

    first = [value or NOTHING_KNOWN for value in inputs[2:]]
    states, outputs = call.settle(first, turn, surely_runs)
    call.body.runs = trip_count.of(call, counters[-1], starts, conditions_to_go_on[-1], most)

    @cache
    def turns() -> Dim:
        if call.body.runs is not None:
            return call.body.runs
        return facts.fresh(most)

    last, rows = states, outputs[len(states) :]
    if surely_runs:
        last = outputs[: len(states)]
    finals = [call.grown(index, final, turns) for index, final in enumerate(last)]
    if not rows:
        return finals
    count = turns()
    # With no turn, ONNX Runtime has no row to take the other dims from.
    if not surely_runs and facts.assume(facts.at_most(1, count)) is not True:
        return [*finals, *(Tensor(row.dtype) for row in rows)]
    return [*finals, *(_stacked(row, count) for row in rows)]


def infer_scan(context: NodeContext) -> Sequence[Value]:
    call, facts, inputs = Turns(context), context.frame.facts, context.inputs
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
    states = [call.grown(index, state, lambda: length) for index, state in enumerate(states)]
    results = [*states, *(_stacked(row, length, axis) for row, axis in zip(outputs[kept:], out_axes))]
    if call.opset < 9:
        return [_stacked(value, _one_size(batches, facts)) for value in results]
    call.body.runs = length
    return results


def _axes(call: Turns, attribute: str) -> Iterator[int]:
    """Those that the attribute gives, and 0 for every further tensor."""
    return chain(cast(list[int], call.attributes.get(attribute) or []), repeat(0))


def infer_sequence_map(context: NodeContext) -> Sequence[Value]:
    call, inputs = Turns(context), context.inputs
    items = [value.item if isinstance(value, Container) else value or NOTHING_KNOWN for value in inputs]
    _, outputs = call.settle([], lambda _, inner: call.run("body", items, inner, call.count), surely_runs=False)
    length = None
    if inputs and isinstance(inputs[0], Container):
        length = inputs[0].count
    return [Container("sequence", _without_elements(item), length=length) for item in outputs]


def _without_elements(value: Value) -> Value:
    if isinstance(value, Tensor):
        return Tensor(value.dtype, value.shape)
    return value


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
