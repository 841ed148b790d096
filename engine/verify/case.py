"""One node with concrete inputs, and the model that runs it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ...registry import dtypes
from ...registry.language import numbers
from ...registry.language.values import Container, Tensor, Value, tracked_size
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot, spread

Array = np.ndarray[Any, Any]
Shape = tuple[Any, ...]
_IR_VERSION = 10
_HELPER_OPSET = 21  # for the nodes that wrap a tensor in a container
_ATTRIBUTE_TYPES = {"bool": "INT", "dtype": "INT"}


@dataclass(frozen=True)
class Case:
    """An input's `value` is all its elements, or one that fills it. Where it is None, they are drawn from `salt`."""

    rule: Rule
    inputs: tuple[Value | None, ...]
    attributes: Mapping[str, Any]  # by outside name
    outputs: tuple[bool, ...]  # False: left out
    salt: int = 0

    def with_input(self, index: int, value: Value | None) -> Case:
        inputs = [*self.inputs, *[None] * (index + 1 - len(self.inputs))]
        inputs[index] = value
        return replace(self, inputs=trimmed(inputs))

    def with_attribute(self, name: str, value: Any) -> Case:
        return replace(self, attributes={k: v for k, v in {**self.attributes, name: value}.items() if v is not None})

    @property
    def slots(self) -> list[Slot]:
        """The slot of each input."""
        return slots_of(self.rule.signature.inputs, len(self.inputs))

    @cached_property
    def arrays(self) -> list[list[Array]]:
        """For each input, the tensors in it."""
        return [
            [_array(innermost(value), shape, [self.salt, index]) for shape in shapes_in(value)] if value else []
            for index, value in enumerate(self.inputs)
        ]

    @cached_property
    def known(self) -> list[Value | None]:
        """The inputs as inference would see them if all were constants."""
        return [_known(value, arrays) if value else None for value, arrays in zip(self.inputs, self.arrays)]

    @cached_property
    def key(self) -> str:
        return repr((self.rule.opset, self.known, sorted(self.attributes.items()), self.outputs))


def trimmed(items: Sequence[Any]) -> tuple[Any, ...]:
    return tuple(items[: max((index + 1 for index, item in enumerate(items) if item), default=0)])


def slots_of(slots: Sequence[Slot], count: int) -> list[Slot]:
    given = spread(slots, range(count))
    return [slot for slot, places in given for _ in (places if isinstance(places, list) else [places])][:count]


def innermost(value: Value) -> Tensor:
    return innermost(value.item) if isinstance(value, Container) else value


def with_innermost(value: Value, /, **changes: Any) -> Value:
    if isinstance(value, Container):
        return replace(value, item=with_innermost(value.item, **changes))
    return replace(value, **changes)


def shapes_in(value: Value) -> list[Shape]:
    if isinstance(value, Tensor):
        return [value.shape or ()]
    return [shape or () for shape in value.shapes] if value.shapes is not None else shapes_in(value.item)


def _array(tensor: Tensor, shape: Shape, seed: list[int]) -> Array:
    dtype = tensor.dtype or "float32"
    elements: Any = tensor.value
    if elements is None:
        # Zeros suit indices, ones suit lengths and divisors, and a mix varies the sizes that depend on data.
        chance = np.random.default_rng(seed)
        low, high = [(0, 0), (1, 1), (0, 1), (0, 3), (1, 4)][chance.integers(5)]
        elements = chance.integers(low, high, math.prod(shape), endpoint=True)
        if "float" in dtype:
            elements = elements * [0.5, 0.75, 1][chance.integers(3)] if high else chance.random(math.prod(shape))
        elif dtype == "string":
            elements = np.array(["a", "b c", "Hello, world", "", "é 1 2"], dtype=object)[elements]
    kind = helper.tensor_dtype_to_np_dtype(dtypes.CODES[dtype])
    with np.errstate(all="ignore"):
        flat = np.array(list(map(str, elements)), object) if dtype == "string" else np.asarray(elements).astype(kind)
    return np.resize(flat, shape)


def _known(value: Value, arrays: list[Array]) -> Value:
    if isinstance(value, Container):
        return with_innermost(value, value=None)
    elements = None
    if tracked_size(value.dtype, value.shape):
        if value.dtype in numbers.FLOATS:
            elements = tuple(arrays[0].ravel())
        elif value.dtype in ("bool", "string") or dtypes.integer_range(value.dtype or ""):
            elements = tuple(arrays[0].ravel().tolist())
    return replace(value, value=elements)


def _type(value: Value, shaped: bool) -> onnx.TypeProto:
    if isinstance(value, Tensor):
        return helper.make_tensor_type_proto(dtypes.CODES.get(value.dtype or "", 0), value.shape if shaped else None)
    item = _type(value.item, False)
    if value.kind == "map":
        return helper.make_map_type_proto(dtypes.CODES.get(value.key or "", 0), item)
    return (helper.make_sequence_type_proto if value.kind == "sequence" else helper.make_optional_type_proto)(item)


def _attribute(rule: Rule, name: str, value: Any) -> onnx.AttributeProto:
    kind, schema = rule.signature.attributes[name].type, rule.signature.schema
    if isinstance(value, Tensor | Container):
        declared = schema.attributes[name].type.name if schema and name in schema.attributes else "TENSOR"
        if isinstance(value, Container) or declared == "TYPE_PROTO":
            return helper.make_attribute(name, _type(value, True))
        tensor = numpy_helper.from_array(_array(value, value.shape or (), [0]))
        return helper.make_attribute(name, tensor)
    if kind == "dtype" and isinstance(value, str):
        value = dtypes.CODES.get(dtypes.canonical(value) or "", 0)
    value = float(value) if kind == "float" else list(map(float, value)) if kind == "floats" else value
    code = onnx.AttributeProto.AttributeType.Value(_ATTRIBUTE_TYPES.get(kind, kind.upper()))
    return helper.make_attribute(name, value, attr_type=code)


def to_model(case: Case, declared: Sequence[Value] | None = None) -> tuple[onnx.ModelProto, dict[str, Any]]:
    """The model and its feeds.

    Inputs have no shape and outputs no type, so that ONNX Runtime's own inference knows nothing and the kernel answers.
    The data travels as the inputs' defaults, which serves every dtype. Some ops don't load that way: with `declared`,
    the inputs are constants and the outputs have those dtypes.
    """
    rule, graph = case.rule, onnx.GraphProto(name="verify")
    feeds: dict[str, Any] = {}

    def add(value: Value, arrays: list[Array], name: str, constant: bool) -> str:
        if isinstance(value, Tensor):
            graph.initializer.append(numpy_helper.from_array(arrays[0], name))
            if not constant:
                graph.input.append(helper.make_value_info(name, _type(value, False)))
        elif value.kind == "map":
            graph.input.append(helper.make_value_info(name, _type(value, False)))
            feeds[name] = {"1" if value.key == "string" else 1: arrays[0].ravel().tolist()[0] if arrays[0].size else 1}
        elif value.kind == "optional":
            graph.node.append(helper.make_node("Optional", [add(value.item, arrays, f"{name}_", constant)], [name]))
        elif parts := [add(innermost(value), [array], f"{name}_{n}", constant) for n, array in enumerate(arrays)]:
            graph.node.append(helper.make_node("SequenceConstruct", parts, [name]))
        else:
            graph.node.append(helper.make_node("SequenceEmpty", [], [name], dtype=dtypes.CODES[value.dtype or ""]))
        return name

    inputs = [
        add(value, arrays, f"in{index}", declared is not None or slot.port.static) if value else ""
        for index, (value, arrays, slot) in enumerate(zip(case.inputs, case.arrays, case.slots))
    ]
    outputs = [f"out{index}" if wanted else "" for index, wanted in enumerate(case.outputs)]
    domain = "" if rule.sheet.domain == DEFAULT_DOMAIN else rule.sheet.domain
    node = graph.node.add(op_type=rule.op, domain=domain, input=inputs, output=outputs)
    node.attribute.extend(_attribute(rule, name, value) for name, value in case.attributes.items())
    for index, name in enumerate(outputs):
        if name:
            typed = declared is not None and declared[index].dtype
            graph.output.add(name=name, type=_type(declared[index], False) if declared and typed else None)
    opsets = [helper.make_opsetid(*pair) for pair in {"": _HELPER_OPSET, domain: rule.opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), feeds
