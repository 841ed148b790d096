"""Turns the body of one node into ONNX nodes of a given opset."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, TypeProto, helper

from ...registry import dtypes
from ...registry.diagnostics import fault
from ...registry.language.operators import equal, listed, show
from ...registry.language.scope import Scope
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, onnx_schema
from ...registry.rules import body
from ...registry.rules.body_trace import Literal, Step, Trace, is_symbolic, undecided
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import function_bodies, protos
from ..model.file import NO_MODEL, Model
from ..model.names import Names
from . import opset_convert

_OLDEST_OPSET = 7


def expand(
    rule: Rule,
    node: NodeProto,
    inputs: Sequence[Value | None],
    opset: int,
    names: Names,
    model: Model = NO_MODEL,
    *,
    checked: bool = True,
) -> tuple[list[NodeProto], list[Value | None]]:
    """The nodes that compute the outputs of `node`, whatever the symbolic sizes are; and the types of these."""
    symbols: dict[Any, Expr] = {}
    inputs = [value and _readable(value, symbols) for value in inputs]
    attributes, wanted = protos.attributes(node, model), node.output[:]
    applied = rule.apply(inputs, attributes, wanted, Facts(taken=set(map(str, symbols.values()))))
    trace, outputs = body.build(rule, applied.scope, wanted, applied.outputs)
    for slot, positions in body.output_positions(rule, len(wanted)) if checked else ():
        for index in positions:
            _check_output(slot.port.name, outputs[index], applied.outputs[index], rule, applied.scope)
    if extra := [name for name, value in zip(wanted, outputs) if name and value is None]:
        raise fault("cannot-lower", f"the sheet does not describe the node's output `{extra[0]}`", rule.sheet.place)
    writer = _Writer(trace, opset, lambda op: names.new(f"{protos.label(node)}/{op}"))
    writer.inputs = [value for value in inputs if value]
    writer.named = {id(value): name for name, value in zip(node.input, inputs) if value}
    writer.note_tensors(node, attributes)
    try:
        writer.write([(name, value) for name, value in zip(wanted, outputs) if name])
    except RecursionError:
        raise fault("too-large", "the lines of the body depend on each other too deeply", rule.sheet.place) from None
    first = next(filter(None, wanted), "")
    for each in writer.nodes:
        each.name = (
            node.name if node.name and first in each.output else names.new(f"{protos.label(node)}/{each.op_type}")
        )
    return writer.nodes, outputs


def without_sizes(value: Value) -> Value:
    """Only the dtype and the rank, so that what is built holds for any sizes."""
    return Tensor(value.dtype, value.shape and (None,) * len(value.shape)) if isinstance(value, Tensor) else value


def _readable(value: Value, symbols: dict[Any, Expr]) -> Value:
    """A copy in which each size that is not fixed is one symbol, which `Shape` can read."""
    if not isinstance(value, Tensor):
        return replace(value, item=Tensor(value.dtype), shapes=None) if value.kind != "map" else replace(value)

    def named(size: Dim | None) -> Dim:
        if isinstance(size, int):
            return size
        text = "unknown_" + str(len(symbols)) if size is None else dims.expression_text(size)
        return symbols.setdefault(object() if size is None else size, dims.symbol(text))

    elements = value.value and tuple(x if isinstance(x, int | np.floating | str) else UNKNOWN for x in value.value)
    return Tensor(value.dtype, value.shape and tuple(map(named, value.shape)), elements)


def _check_output(name: str, built: Value | None, declared: Value, rule: Rule, scope: Scope) -> None:
    if built is None:
        return
    other_dtype = built.dtype and declared.dtype and built.dtype != declared.dtype
    if other_dtype or equal(listed(built.shape), listed(declared.shape), scope) is False:
        message = f"the body gives {show(built)} for `{name}`, and `outputs` says {show(declared)}\nMend one of them."
        raise fault("bad-body", message, next(line.formula.place for line in rule.sheet.body if name in line.targets))


class _Writer:
    """Writes the node of a tensor when its name is first asked for, so that nothing is written that no output needs."""

    def __init__(self, trace: Trace, opset: int, new_name: Callable[[str], str]) -> None:
        self.trace, self.opset, self.new_name = trace, opset, new_name
        self.nodes: list[NodeProto] = []
        self.inputs: list[Value] = []
        self.named: dict[int, str] = {}
        self._data: dict[int, tuple[Value, TensorProto]] = {}  # The value is held, or its id could be reused.
        self._reserved: dict[int, str] = {}
        self._shared: dict[Any, Any] = {}

    def note_tensors(self, node: NodeProto, attributes: Mapping[str, Any]) -> None:
        """The elements of a large tensor attribute are only in the node."""
        for each in node.attribute:
            if each.type == each.TENSOR:
                self._data[id(attributes[each.name])] = attributes[each.name], each.t

    def write(self, outputs: Sequence[tuple[str, Any]]) -> None:
        for name, value in outputs:
            self._reserved.setdefault(id(value), name)
        for name, value in outputs:
            if (source := self.name(value)) != name:
                self.nodes.append(helper.make_node("Identity", [source], [name]))

    def name(self, value: Value | None) -> str:
        if value is None:
            return ""
        if id(value) not in self.named:
            origin = self.trace.made[id(value)][1] if id(value) in self.trace.made else None
            if isinstance(origin, Step):
                self._step(origin)
            elif origin and any(is_symbolic(item) for item in origin.elements):
                self._same([value], [self._sizes(value, origin)])
            else:
                self._constant(value)
        return self.named[id(value)]

    def _same(self, values: Sequence[Value], makers: Sequence[Value]) -> None:
        """Each of `makers` computes one of `values`."""
        for value, maker in zip(values, makers):
            if id(value) in self._reserved:
                self._reserved.setdefault(id(maker), self._reserved[id(value)])
        for value, maker in zip(values, makers):
            self.named[id(value)] = self.name(maker)

    def _add(self, op: str, inputs: Sequence[str], outputs: Sequence[Value]) -> NodeProto:
        names = [self._reserved.get(id(value)) or self.new_name(f"{op}_output") for value in outputs]
        self.named.update(zip(map(id, outputs), names))
        self.nodes.append(helper.make_node(op, inputs, names))
        return self.nodes[-1]

    def _constant(self, value: Value) -> None:
        tensor = self._tensor(value)
        key = tensor.SerializeToString()
        if key in self._shared:
            self.named[id(value)] = self._shared[key]
        else:
            self._add("Constant", [], [value]).attribute.append(helper.make_attribute("value", tensor))
            self._shared[key] = self.named[id(value)]

    def _tensor(self, value: Any) -> TensorProto:
        if id(value) in self._data:
            return self._data[id(value)][1]
        origin = self.trace.made[id(value)][1] if id(value) in self.trace.made else None
        elements = origin.elements if isinstance(origin, Literal) else value.value
        if elements is None or not all(isinstance(item, int | np.floating | str) for item in elements):
            cause = f"the body needs a constant, and has {show(elements or value)} here"
            raise undecided(cause, origin.place if origin else self.trace.place)
        with np.errstate(over="ignore"):
            array = np.array(elements, helper.tensor_dtype_to_np_dtype(dtypes.CODES[value.dtype]))
        return onnx.numpy_helper.from_array(array.reshape(value.shape))

    def _step(self, step: Step) -> None:
        self.trace.place = step.place
        if self.opset < _OLDEST_OPSET:
            raise opset_convert.refusal(step, self.opset, "in which tensors don't broadcast")
        if self.trace.changes_nothing(step):
            self._same(step.outputs, step.inputs)  # type: ignore[arg-type]
        elif opset_convert.usable_schema(step.op, self.opset) is None:
            self._same(step.outputs, self._by_definition(step))
        elif (restated := opset_convert.restated(step, self.opset, self.trace)) is not step:
            self._same(step.outputs, restated.outputs)
        else:
            attributes = self._attributes(step)
            self._add(step.op, list(map(self.name, step.inputs)), step.outputs).attribute.extend(attributes)

    def _attributes(self, step: Step) -> list[onnx.AttributeProto]:
        declared, found = onnx_schema(DEFAULT_DOMAIN, step.op, step.opset).attributes, []
        for name, value in step.attributes.items():
            kind = declared[name].type
            plain = self._tensor(value) if isinstance(value, Tensor) else value
            if kind.name.startswith("FLOAT"):
                plain = np.array(value, np.float64).tolist()
            found.append(helper.make_attribute(name, plain, attr_type=int(kind)))
        return found

    def _by_definition(self, step: Step) -> list[Value]:
        """The outputs of an op that the opset lacks, by onnx's function for it."""
        formal = [f"in{index}" if value else "" for index, value in enumerate(step.inputs)]
        node = helper.make_node(step.op, formal, [f"out{index}" for index in range(len(step.outputs))])
        node.attribute.extend(self._attributes(step))
        types = [TypeProto() for _ in step.inputs]
        for value, proto in zip(step.inputs, types):
            if value and value.dtype:
                protos.write_type(value, proto, dims.text)
        function = function_bodies.function_body(
            onnx_schema(DEFAULT_DOMAIN, step.op, step.opset), node, types, step.opset
        )
        if function is None:
            raise opset_convert.refusal(step, self.opset, "which does not have it")
        opset = next((each.version for each in function.opset_import if not each.domain), step.opset)
        given = {each.name: each for each in (*function.attribute_proto, *node.attribute)}
        values: dict[str, Any] = dict(zip(function.input, step.inputs))
        for inner in (function_bodies.with_attributes(each, given) for each in function.node):
            attributes = protos.attributes(inner, NO_MODEL)
            self.note_tensors(inner, attributes)
            made = self.trace.step(
                inner.op_type, opset, list(map(values.get, inner.input)), attributes, len(inner.output)
            )
            outputs = made.outputs if inner.input else [self._folded(made.outputs[0])]
            values.update((name, value) for name, value in zip(inner.output, outputs) if name)
        return [values[name] for name in function.output[: len(step.outputs)]]

    def _folded(self, value: Any) -> Value:
        """A constant in the one form that every opset has."""
        if value.value is None or UNKNOWN in value.value:
            return value
        self.trace.made[id(value)] = value, Literal(value.value, self.trace.place)
        return value

    def _sizes(self, value: Value, literal: Literal) -> Value:
        """Scalars, joined at the end: the form that exporters write, and so the one that importers follow."""
        trace = self.trace
        trace.place = literal.place
        sizes = [self._size(item) if is_symbolic(item) else item for item in literal.elements]
        if value.shape == ():
            return sizes[0]
        parts = [trace.call("Unsqueeze", size, [0]) if isinstance(size, Tensor) else [size] for size in sizes]
        joined = trace.call("Concat", *parts, axis=0)
        return joined if len(value.shape or ()) == 1 else trace.call("Reshape", joined, list(value.shape or ()))

    def _size(self, size: Expr) -> Value:
        if size not in self._shared:
            call = self.trace.call
            operations: Mapping[str, Callable[[Any, Any], Any]] = {
                "+": lambda a, b: call("Add", a, b),
                "*": lambda a, b: call("Mul", a, b),
                "//": self._floor_divide,
                "%": lambda a, b: call("Mod", a, b),
                "min": lambda a, b: call("Min", a, b),
                "max": lambda a, b: call("Max", a, b),
            }
            self._shared[size] = dims.fold(size, self._read, operations)
        return self._shared[size]

    def _floor_divide(self, a: Any, b: Any) -> Value:
        sizes = [(side.value or [UNKNOWN])[0] if isinstance(side, Tensor) else side for side in (a, b)]
        is_plain = all(size is not UNKNOWN and self.trace.facts.surely_at_most(0, size) for size in sizes)
        return self.trace.operate("/" if is_plain else "//", a, b)

    def _read(self, symbol: Expr) -> Value:
        if symbol not in self._shared:
            tensors = (*self.inputs, *(value for value, _ in self.trace.made.values()))
            owner = next((value for value in tensors if symbol in (value.shape or ())), None)
            if owner is None:
                raise undecided("the body uses a size that none of its tensors has", self.trace.place)
            if id(owner) not in self._shared:
                self._shared[id(owner)] = self.trace.call("Shape", owner)
            self._shared[symbol] = self.trace.call("Gather", self._shared[id(owner)], (owner.shape or ()).index(symbol))
        return self._shared[symbol]
