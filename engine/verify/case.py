"""One node with concrete inputs, and the model that runs it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import onnx
from onnx import helper

from ...registry import dtypes
from ...registry.diagnostics import OpsheetError
from ...registry.language import numbers
from ...registry.language.pattern import tensor_forms
from ...registry.language.values import Container, Tensor, Value, tracked_size
from ...registry.onnx_defs import name_of
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot, positions
from ...registry.symbolic.dims import Dim
from ..lowering import nodes, places
from ..model.arrays import numpy_dtype, to_tensor
from . import closeness

Shape: TypeAlias = tuple[Dim | None, ...]
Setting: TypeAlias = int | float | np.floating | str | Value | Sequence["Setting"]  # the value of an attribute
Feeds: TypeAlias = dict[str, dict[int | str, object]]  # Only maps are fed: tensors travel in the model.
# Plain elements are the likeliest to run. The others serve to compare values: all different, and of both signs or not.
Draw: TypeAlias = Literal["plain", "signed", "positive"]
_Item = TypeVar("_Item")
_IR_VERSION = 10
_HELPER_OPSET = 21  # for the nodes that wrap a tensor in a container
_WORDS = np.array(["a", "b c", "Hello, world", "", "é 1 2"], dtype=object)


@dataclass(frozen=True)
class Case:
    """An input's `value` is all its elements, or one that fills it. Where it is None, they are drawn from `salt`."""

    rule: Rule
    inputs: tuple[Value | None, ...]
    attributes: Mapping[str, Setting]  # by outside name
    outputs: tuple[bool, ...]  # False: left out
    salt: int = 0
    draw: Draw = "plain"
    nudge: int = 0  # If it is not 0, it seeds a change to the last digits of every float.

    def with_input(self, index: int, value: Value | None) -> Case:
        inputs = [*self.inputs, *[None] * (index + 1 - len(self.inputs))]
        inputs[index] = value
        if any(slot.variadic for slot in self.rule.signature.inputs):  # Without its gaps, a list would end elsewhere.
            return replace(self, inputs=tuple(inputs))
        return replace(self, inputs=trimmed(inputs))

    def with_attribute(self, name: str, value: Setting | None) -> Case:
        """None leaves it out."""
        return replace(self, attributes={k: v for k, v in {**self.attributes, name: value}.items() if v is not None})

    @property
    def input_places(self) -> list[range]:
        """For each input of the sheet, its places in the node. It has none if their number is wrong."""
        if not any(slot.port.count for slot in self.rule.signature.inputs):
            return positions(self.rule.signature.inputs, len(self.inputs))
        try:
            return self.rule.input_places(len(self.inputs), self.attributes)
        except OpsheetError:
            return [range(0)] * len(self.rule.signature.inputs)

    @property
    def output_places(self) -> list[range]:
        """The same for the outputs."""
        try:
            return places.output_places(self.rule, self.known, self.attributes, len(self.outputs))
        except OpsheetError:
            return [range(0)] * len(self.rule.signature.outputs)

    @property
    def groups(self) -> list[list[Value]]:
        """For each input of the sheet, the tensors that are there."""
        return [[value for value in self.inputs[at.start : at.stop] if value] for at in self.input_places]

    @property
    def slots(self) -> list[Slot]:
        """The slot of each input."""
        return slots_at(self.rule.signature.inputs, self.input_places)

    @property
    def output_slots(self) -> list[Slot]:
        return slots_at(self.rule.signature.outputs, self.output_places)

    @cached_property
    def arrays(self) -> list[list[np.ndarray]]:
        """For each input, the tensors in it."""
        found = [_arrays(value, [self.salt, index], self._draw_of(index)) for index, value in enumerate(self.inputs)]
        if not self.nudge:
            return found
        chance = np.random.default_rng(self.nudge)
        return [[_nudged(array, chance) for array in arrays] for arrays in found]

    def _draw_of(self, index: int) -> Draw:
        """Wide integers are taken for indices or lengths, unless they are like the first input and meet no floats."""
        value = self.inputs[index]
        if self.draw == "plain" or value is None or value.dtype not in ("int32", "int64"):
            return self.draw
        if index >= len(self.slots) or any(each and dtypes.is_float(each.dtype or "") for each in self.inputs):
            return "plain"
        own, first = ({form.head for form in tensor_forms(self.slots[at].port.pattern)} for at in (index, 0))
        if own & first:
            return self.draw
        return "plain"

    @cached_property
    def known(self) -> list[Value | None]:
        """The inputs as inference would see them if all were constants."""
        return [value and _known(value, arrays) for value, arrays in zip(self.inputs, self.arrays)]

    @cached_property
    def key(self) -> str:
        """Equal for two cases that need not both run. It is text, in which -0.0 is not 0.0."""
        return repr((self.rule.opset, self.known, sorted(self.attributes.items()), self.outputs))


def trimmed(items: Sequence[_Item]) -> tuple[_Item, ...]:
    """Without the absent ones at the end."""
    kept = list(items)
    while kept and not kept[-1]:
        kept.pop()
    return tuple(kept)


def slots_at(slots: Sequence[Slot], found: Sequence[range]) -> list[Slot]:
    """The slot of each of a node's inputs or outputs, from the places of each slot."""
    return [slot for slot, at in zip(slots, found) for _ in at]


def as_list(setting: Setting) -> list[Setting]:
    """The items of a list attribute, or the one value of another."""
    if isinstance(setting, list):
        return setting
    return [setting]


def innermost(value: Value) -> Tensor:
    """The tensor itself, or what the tensors in a container have in common."""
    while isinstance(value, Container):
        value = value.item
    return value


def with_innermost(value: Value, /, **changes: Any) -> Value:
    if isinstance(value, Container):
        return replace(value, item=with_innermost(value.item, **changes))
    return replace(value, **changes)


def shapes_in(value: Value) -> list[Shape]:
    """The shape of each tensor in the value."""
    if isinstance(value, Tensor):
        return [value.shape or ()]
    if value.shapes is None:
        return shapes_in(value.item)
    return [shape or () for shape in value.shapes]


def numbers_in(shape: Shape | None) -> tuple[int, ...]:
    """The sizes that are numbers. In a case, all of them are."""
    return tuple(size for size in shape or () if isinstance(size, int))


def _arrays(value: Value | None, seed: list[int], draw: Draw) -> list[np.ndarray]:
    if value is None:
        return []
    return [_array(innermost(value), numbers_in(shape), seed, draw) for shape in shapes_in(value)]


def _array(tensor: Tensor, shape: tuple[int, ...], seed: list[int], draw: Draw = "plain") -> np.ndarray:
    dtype = tensor.dtype or "float32"
    elements: Sequence[object] | np.ndarray
    if tensor.value is not None:
        elements = tensor.value
    elif draw == "plain" or dtype in ("string", "bool"):
        elements = _drawn(dtype, math.prod(shape), seed)
    else:
        elements = _lively(dtype, math.prod(shape), seed, draw == "signed")
    if dtype == "string":
        return np.resize(np.array(list(map(str, elements)), object), shape)
    with np.errstate(all="ignore"):
        return np.resize(np.asarray(elements).astype(numpy_dtype(dtype)), shape)


def _drawn(dtype: str, count: int, seed: list[int]) -> np.ndarray:
    """Zeros suit indices, ones suit lengths and divisors, and a mix varies the sizes that depend on data."""
    chance = np.random.default_rng(seed)
    low, high = [(0, 0), (1, 1), (0, 1), (0, 3), (1, 4)][chance.integers(5)]
    whole = chance.integers(low, high, count, endpoint=True)
    if dtype == "string":
        return _WORDS[whole]
    if "float" not in dtype:
        return whole
    if high == 0:
        return chance.random(count)
    return whole * [0.5, 0.75, 1][chance.integers(3)]


def _lively(dtype: str, count: int, seed: list[int], is_signed: bool) -> np.ndarray:
    """Integers differ as far as their dtype allows, so that there are no ties. Narrow floats stay small."""
    chance = np.random.default_rng(seed)
    if limits := dtypes.integer_range(dtype):
        low, high = max(limits[0], -count - 8), min(limits[1], count + 8)
        if not is_signed:
            low = 1
        return np.resize(chance.permutation(np.arange(low, high + 1)), count)
    spread = 1
    if dtype in ("float32", "float64"):
        spread = chance.choice([1, 1, 3, 8])
    elements = chance.normal(0, spread, count).round(4)
    if is_signed:
        return elements
    return np.abs(elements) + 0.125


def _nudged(array: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    if not closeness.is_float(array):
        return array
    digits = chance.choice([-2, -1, 1, 2], array.shape) * closeness.precision(array).digit
    with np.errstate(all="ignore"):
        return np.asarray(array.astype(np.float64) * (1 + digits)).astype(array.dtype)


def _known(value: Value, arrays: list[np.ndarray]) -> Value:
    if isinstance(value, Container):
        return with_innermost(value, value=None)
    elements = None
    if tracked_size(value.dtype, value.shape):
        if value.dtype in numbers.FLOATS:
            elements = tuple(arrays[0].ravel())
        elif value.dtype in ("bool", "string") or dtypes.integer_range(value.dtype or ""):
            elements = tuple(arrays[0].ravel().tolist())
    return replace(value, value=elements)


def _type(value: Value) -> onnx.TypeProto:
    """The type, with no shape in it."""
    if isinstance(value, Tensor):
        return helper.make_tensor_type_proto(dtypes.CODES.get(value.dtype or "", 0), None)
    if value.kind == "map":
        return helper.make_map_type_proto(dtypes.CODES.get(value.key or "", 0), _type(value.item))
    if value.kind == "sequence":
        return helper.make_sequence_type_proto(_type(value.item))
    return helper.make_optional_type_proto(_type(value.item))


def _attribute(rule: Rule, name: str, value: Setting) -> onnx.AttributeProto:
    """Raises TypeError or ValueError if the value is not of the attribute's type."""
    kind, schema = rule.signature.attributes[name].type, rule.signature.schema
    if isinstance(value, Container):
        return helper.make_attribute(name, _type(value))
    if isinstance(value, Tensor):
        shape = numbers_in(value.shape)
        if schema and name in schema.attributes and name_of(schema.attributes[name].type) == "TYPE_PROTO":
            code = dtypes.CODES.get(value.dtype or "", 0)
            return helper.make_attribute(name, helper.make_tensor_type_proto(code, value.shape and shape))
        return helper.make_attribute(name, to_tensor(_array(value, shape, [0])))
    if kind == "dtype" and isinstance(value, str):
        value = dtypes.CODES.get(dtypes.canonical(value) or "", 0)
    elif kind in ("float", "floats"):
        value = np.asarray(value, np.float64).tolist()
    return helper.make_attribute(name, value, attr_type=getattr(onnx.AttributeProto, nodes.attribute_type(kind)))


def to_model(case: Case, declared: Sequence[Value] | None = None) -> tuple[onnx.ModelProto, Feeds]:
    """The model and its feeds.

    Inputs have no shape and outputs no type, so that ONNX Runtime's own inference knows nothing and the kernel answers.
    The data travels as the inputs' defaults, which serves every dtype. Some ops don't load that way: with `declared`,
    the inputs are constants and the outputs have those dtypes.
    """
    rule, graph = case.rule, onnx.GraphProto(name="verify")
    feeds: Feeds = {}

    def add(value: Value, arrays: list[np.ndarray], name: str, constant: bool) -> str:
        if isinstance(value, Tensor):
            graph.initializer.append(to_tensor(arrays[0], name))
            if not constant:
                graph.input.append(helper.make_value_info(name, _type(value)))
        elif value.kind == "map":
            graph.input.append(helper.make_value_info(name, _type(value)))
            feeds[name] = _one_entry(value, arrays[0])
        elif value.kind == "optional":
            graph.node.append(helper.make_node("Optional", [add(value.item, arrays, f"{name}_", constant)], [name]))
        elif parts := [add(innermost(value), [array], f"{name}_{n}", constant) for n, array in enumerate(arrays)]:
            graph.node.append(helper.make_node("SequenceConstruct", parts, [name]))
        else:
            graph.node.append(helper.make_node("SequenceEmpty", [], [name], dtype=dtypes.CODES[value.dtype or ""]))
        return name

    inputs = [f"in{index}" if value else "" for index, value in enumerate(case.inputs)]
    for name, value, arrays, slot in zip(inputs, case.inputs, case.arrays, case.slots):
        if value:
            add(value, arrays, name, constant=declared is not None or slot.port.static)
    outputs = [f"out{index}" if wanted else "" for index, wanted in enumerate(case.outputs)]
    domain = nodes.onnx_domain(rule.sheet.domain)
    node = graph.node.add(op_type=rule.op, domain=domain, input=inputs[: len(case.slots)], output=outputs)
    node.attribute.extend(_attribute(rule, name, value) for name, value in case.attributes.items())
    for index, name in enumerate(outputs):
        if name and declared and declared[index].dtype:
            graph.output.add(name=name, type=_type(declared[index]))
        elif name:
            graph.output.add(name=name)
    opsets = [helper.make_opsetid(*pair) for pair in {"": _HELPER_OPSET, domain: rule.opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), feeds


def _one_entry(value: Container, array: np.ndarray) -> dict[int | str, object]:
    item = next(iter(array.ravel().tolist()), 1)
    if value.key == "string":
        return {"1": item}
    return {1: item}
