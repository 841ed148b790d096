"""Turns the body of one node into ONNX nodes of a given opset.

Building a body gives a trace: for each tensor, the call or the literal that makes it. `_NodeWriter` goes back through
it from the outputs. A literal of plain numbers becomes a `Constant`. One with symbolic sizes, such as `[2 * rows]`,
becomes `Shape`, `Gather` and arithmetic, so that the nodes hold for any size. Tensors are told apart by identity.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, TypeProto, helper

from ...registry.diagnostics import fault
from ...registry.language.operators import equal, listed, show
from ...registry.language.scope import Scope
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, name_of, onnx_schema
from ...registry.rules.body_trace import Literal, Step, Trace, is_symbolic, undecided
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import function_bodies, protos
from ..model.arrays import exact_array, numpy_dtype, to_tensor
from ..model.file import NO_MODEL, Model
from ..model.names import Names
from . import opset_convert
from .nodes import numbered

_OLDEST_OPSET = 7
_SIZE_OPS = {"+": "Add", "*": "Mul", "%": "Mod", "min": "Min", "max": "Max"}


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
    symbols: dict[Hashable, Expr] = {}
    inputs = [value and _readable(value, symbols) for value in inputs]
    attributes, wanted = protos.attributes(node, model), node.output[:]
    applied = rule.apply(inputs, attributes, wanted, Facts(taken=set(map(str, symbols.values()))))
    trace, outputs = rule.build_body(applied, wanted)
    if checked:
        for slot, positions in zip(rule.signature.outputs, applied.output_places):
            for index in positions:
                _check_output(slot.port.name, outputs[index], applied.outputs[index], rule, applied.scope)
    if extra := [name for name, value in zip(wanted, outputs) if name and value is None]:
        cause = f"the sheet does not describe the node's output `{extra[0]}`"
        raise fault("cannot-lower", cause, rule.sheet.place, tensor=extra[0])
    writer = _NodeWriter(trace, opset, lambda op: names.new(f"{protos.label(node)}/{op}"))
    writer.inputs = [value for value in inputs if value]
    writer.named = {id(value): name for name, value in zip(node.input, inputs) if value}
    writer.note_tensors(node, attributes)
    try:
        writer.write([(name, value) for name, value in zip(wanted, outputs) if name])
    except RecursionError:
        raise fault("too-large", "the lines of the body depend on each other too deeply", rule.sheet.place) from None
    first = next(filter(None, wanted), "")
    for each in writer.nodes:
        if node.name and first in each.output:
            each.name = node.name
        else:
            each.name = names.new(f"{protos.label(node)}/{each.op_type}")
    return writer.nodes, outputs


def without_sizes(value: Value) -> Value:
    """Only the dtype and the rank, so that what is built holds for any sizes."""
    if isinstance(value, Tensor):
        return Tensor(value.dtype, value.shape and (None,) * len(value.shape))
    return value


def _readable(value: Value, symbols: dict[Hashable, Expr]) -> Value:
    """A copy in which each size that is not fixed is one symbol, which `Shape` can read."""
    if not isinstance(value, Tensor):
        if value.kind == "map":
            return replace(value)
        return replace(value, item=Tensor(value.dtype), shapes=None)

    def named(size: Dim | None) -> Dim:
        if isinstance(size, int):
            return size
        if size is None:  # It equals no other.
            return symbols.setdefault(object(), dims.symbol(f"unknown_{len(symbols)}"))
        return symbols.setdefault(size, dims.symbol(dims.expression_text(size)))

    elements = value.value and tuple(item if _is_constant(item) else UNKNOWN for item in value.value)
    return Tensor(value.dtype, value.shape and tuple(map(named, value.shape)), elements)


def _is_constant(element: object) -> bool:
    return isinstance(element, int | np.floating | str)


def _check_output(name: str, built: Value | None, declared: Value, rule: Rule, scope: Scope) -> None:
    if built is None:
        return
    other_dtype = built.dtype and declared.dtype and built.dtype != declared.dtype
    if other_dtype or equal(listed(built.shape), listed(declared.shape), scope) is False:
        cause = f"the body gives {show(built)} for `{name}`, and `outputs` says {show(declared)}"
        place = next(line.formula.place for line in rule.sheet.body if name in line.targets)
        help = "Mend one of them."
        raise fault("bad-body", cause, place, help=help, output=name, built=show(built), declared=show(declared))


@dataclass(frozen=True, slots=True)
class _TensorAttribute:
    value: object  # It is held, or its id could be reused.
    proto: TensorProto


class _NodeWriter:
    """Writes the node of a tensor when its name is first asked for, so that nothing is written that no output needs."""

    def __init__(self, trace: Trace, opset: int, new_name: Callable[[str], str]) -> None:
        self.trace, self.opset, self.new_name = trace, opset, new_name
        self.nodes: list[NodeProto] = []
        self.inputs: list[Value] = []
        # By the id of a tensor:
        self.named: dict[int, str] = {}  # its name, once it is written
        self._reserved: dict[int, str] = {}  # the name that it must get, as an output of the node
        self._data: dict[int, _TensorAttribute] = {}
        self._shapes: dict[int, Value] = {}  # the result of `Shape` on it
        # What is written once and shared. Constants are compared as bytes, so -0.0 is not 0.0.
        self._constants: dict[bytes, str] = {}
        self._scalars: dict[Expr, Value] = {}

    def note_tensors(self, node: NodeProto, attributes: Mapping[str, object]) -> None:
        """The elements of a large tensor attribute are only in the node."""
        for each in node.attribute:
            if each.type == each.TENSOR:
                self._data[id(attributes[each.name])] = _TensorAttribute(attributes[each.name], each.t)

    def write(self, outputs: Sequence[tuple[str, Value | None]]) -> None:
        for name, value in outputs:
            self._reserved.setdefault(id(value), name)
        for name, value in outputs:
            if (source := self.name(value)) != name:
                self.nodes.append(helper.make_node("Identity", [source], [name]))

    def name(self, value: Value | None) -> str:
        if value is None:
            return ""
        if id(value) not in self.named:
            origin = self._origin(value)
            if isinstance(origin, Step):
                self._step(origin)
            elif origin and any(is_symbolic(item) for item in origin.elements):
                self._same([value], [self._sizes(value, origin)])
            else:
                self._constant(value)
        return self.named[id(value)]

    def _origin(self, value: Value) -> Step | Literal | None:
        if id(value) not in self.trace.made:
            return None
        _, origin = self.trace.made[id(value)]
        return origin

    def _same(self, values: Sequence[Value], makers: Sequence[Value | None]) -> None:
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
        if key in self._constants:
            self.named[id(value)] = self._constants[key]
        else:
            self._add("Constant", [], [value]).attribute.append(helper.make_attribute("value", tensor))
            self._constants[key] = self.named[id(value)]

    def _tensor(self, value: Value) -> TensorProto:
        if id(value) in self._data:
            return self._data[id(value)].proto
        origin = self._origin(value)
        elements: Sequence[object] | None = None
        if isinstance(origin, Literal):
            elements = origin.elements
        elif isinstance(value, Tensor):
            elements = value.value
        if elements is None or not value.dtype or not all(map(_is_constant, elements)):
            cause = f"the body needs a constant, and has {show(elements or value)} here"
            raise undecided(cause, origin.place if origin else self.trace.place)
        with np.errstate(over="ignore"):
            array = exact_array(elements, numpy_dtype(value.dtype))
        return to_tensor(array.reshape(value.shape))  # type: ignore[arg-type]

    def _step(self, step: Step) -> None:
        self.trace.place = step.place
        if self.opset < _OLDEST_OPSET:
            raise opset_convert.refusal(step, self.opset, "in which tensors don't broadcast")
        if self.trace.changes_nothing(step):
            self._same(step.outputs, step.inputs)
        elif opset_convert.usable_schema(step.op, self.opset) is None:
            self._same(step.outputs, self._by_definition(step))
        elif (restated := opset_convert.restated(step, self.opset, self.trace)) is not step:
            self._same(step.outputs, restated.outputs)
        else:
            attributes = self._attributes(step)
            self._add(step.op, list(map(self.name, step.inputs)), step.outputs).attribute.extend(attributes)

    def _attributes(self, step: Step) -> list[onnx.AttributeProto]:
        schema, found = onnx_schema(DEFAULT_DOMAIN, step.op, step.opset), []
        assert schema
        for name, value in step.attributes.items():
            kind = name_of(schema.attributes[name].type)
            plain: object = value
            if isinstance(value, Tensor):
                plain = self._tensor(value)
            elif kind.startswith("FLOAT"):
                plain = np.array(value, np.float64).tolist()
            found.append(helper.make_attribute(name, plain, attr_type=getattr(onnx.AttributeProto, kind)))
        return found

    def _by_definition(self, step: Step) -> list[Value]:
        """The outputs of an op that the opset lacks, by onnx's function for it."""
        node = helper.make_node(step.op, numbered("input", step.inputs), numbered("output", step.outputs))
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
        values = {name: value for name, value in zip(function.input, step.inputs) if value}
        for inner in (function_bodies.with_attributes(each, given) for each in function.node):
            attributes = protos.attributes(inner, NO_MODEL)
            self.note_tensors(inner, attributes)
            made = self.trace.step(
                inner.op_type, opset, list(map(values.get, inner.input)), attributes, len(inner.output)
            )
            outputs = made.outputs
            if not inner.input:
                outputs = [self._folded(outputs[0])]
            values.update((name, value) for name, value in zip(inner.output, outputs) if name)
        return [values[name] for name in function.output[: len(step.outputs)]]

    def _folded(self, value: Value) -> Value:
        """A constant in the one form that every opset has."""
        if not isinstance(value, Tensor) or value.value is None or UNKNOWN in value.value:
            return value
        self.trace.made[id(value)] = value, Literal(value.value, self.trace.place)
        return value

    def _sizes(self, value: Value, literal: Literal) -> Value:
        """Scalars, joined at the end: the form that exporters write, and so the one that importers follow."""
        self.trace.place = literal.place
        if not value.shape:
            return self._size(literal.elements[0])
        parts: list[object] = []
        for item in literal.elements:
            if is_symbolic(item):
                parts.append(self.trace.call("Unsqueeze", self._size(item), [0]))
            else:
                parts.append([item])
        joined = self.trace.call("Concat", *parts, axis=0)
        if len(value.shape) == 1:
            return joined
        return self.trace.call("Reshape", joined, list(value.shape))

    def _size(self, size: Expr) -> Value:
        """A scalar tensor that holds the size when the model runs."""
        if size not in self._scalars:
            operations: dict[str, Callable[[Value | int, Value | int], Value]] = {"//": self._floor_divide}
            operations |= {sign: partial(self.trace.call, op) for sign, op in _SIZE_OPS.items()}
            scalar = dims.fold(size, self._read, operations)
            assert not isinstance(scalar, int)  # The size has a symbol.
            self._scalars[size] = scalar
        return self._scalars[size]

    def _floor_divide(self, a: Value | int, b: Value | int) -> Value:
        """`Div` rounds towards 0, which is the floor only if neither side is negative."""
        if self._is_not_negative(a) and self._is_not_negative(b):
            return self.trace.operate("/", a, b)
        return self.trace.operate("//", a, b)

    def _is_not_negative(self, scalar: Value | int) -> bool:
        size: object = scalar
        if isinstance(scalar, Tensor) and scalar.value:
            size = scalar.value[0]
        return isinstance(size, int | Expr) and self.trace.facts.surely_at_most(0, size)

    def _read(self, symbol: Expr) -> Value:
        """Reads a size from the first tensor that has it as a dim."""
        if symbol not in self._scalars:
            tensors = (*self.inputs, *(value for value, _ in self.trace.made.values()))
            owner = next((value for value in tensors if symbol in (value.shape or ())), None)
            if owner is None:
                raise undecided("the body uses a size that none of its tensors has", self.trace.place)
            if id(owner) not in self._shapes:
                self._shapes[id(owner)] = self.trace.call("Shape", owner)
            axis = (owner.shape or ()).index(symbol)
            self._scalars[symbol] = self.trace.call("Gather", self._shapes[id(owner)], axis)
        return self._scalars[symbol]
