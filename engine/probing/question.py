"""One node in one form, and the model that puts it to a provider."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.sheets.signature import Slot
from ..model.arrays import numpy_dtype, to_tensor
from ..verify.case import Case, to_model
from ..verify.compare import predict

_SCALE = 1 / 16
# The first opset at which the standard QuantizeLinear has each form. Before it, tools write ONNX Runtime's own op.
_BYTES_SINCE, _PER_CHANNEL_SINCE, _OTHERS_SINCE = 10, 13, 21
_CONTRIB = "com.microsoft"


class Quantised(NamedTuple):
    """How a float tensor is stored."""

    dtype: str
    axis: int | None = None  # of its channels, if each has a scale


@dataclass(frozen=True, slots=True)
class Question:
    case: Case
    constants: frozenset[int]  # the places of the inputs that are initializers
    # By place, the tensors behind a DequantizeLinear, and those before a QuantizeLinear.
    quantised_inputs: Mapping[int, Quantised] = field(default_factory=dict)
    quantised_outputs: Mapping[int, Quantised] = field(default_factory=dict)
    has_fixed_sizes: bool = True

    @property
    def is_group(self) -> bool:
        return bool(self.quantised_inputs)

    def inputs(self) -> Iterator[tuple[int, Slot, Value]]:
        """Those that are there, with their places."""
        for place, (slot, value) in enumerate(zip(self.case.slots, self.case.inputs)):
            if value:
                yield place, slot, value

    def outputs(self) -> Iterator[tuple[int, Slot, Value]]:
        found = zip(self.case.output_slots, predict(self.case).outputs, self.case.outputs)
        for place, (slot, value, is_wanted) in enumerate(found):
            if is_wanted:
                yield place, slot, value

    def __str__(self) -> str:
        described = []
        for place, slot, value in self.inputs():
            text = f"`{slot.port.outside}` as {value.dtype}"
            if stored := self.quantised_inputs.get(place):
                text = f"`{slot.port.outside}` as quantised {stored.dtype}"
            described.append(text)
        return ", ".join([f"opset {self.case.rule.opset}", *described])

    def model(self) -> onnx.ModelProto:
        outputs = predict(self.case).outputs
        model, _ = to_model(self.case, outputs)  # Its inputs are all constants, and its last node is the op.
        graph = model.graph
        node = graph.node.pop()
        before: list[onnx.NodeProto] = []
        after: list[onnx.NodeProto] = []
        for place, stored in self.quantised_inputs.items():
            tensor = next(each for each in graph.initializer if each.name == node.input[place])
            before.append(_converter("DequantizeLinear", tensor.name, stored, list(tensor.dims), model))
            tensor.CopyFrom(_filled(tensor.name, stored.dtype, list(tensor.dims), _zero_point(stored.dtype) + 1))
        self._feed(graph, [name for place, name in enumerate(node.input) if place not in self.constants])
        for place, converter in zip(self.quantised_inputs, before):
            node.input[place] = converter.output[0]
        for declared, (place, _, value) in zip(graph.output, self.outputs()):
            if isinstance(value, Tensor) and value.dtype and value.shape is not None and self.has_fixed_sizes:
                sizes = [size if isinstance(size, int) else None for size in value.shape]
                declared.type.CopyFrom(helper.make_tensor_type_proto(dtypes.CODES[value.dtype], sizes))
            if quantised := self.quantised_outputs.get(place):
                after.append(_converter("QuantizeLinear", declared.name, quantised, [], model))
                declared.name = after[-1].output[0]
                declared.type.tensor_type.elem_type = dtypes.CODES[quantised.dtype]
        graph.node.extend([*before, node, *after])
        return model

    def _feed(self, graph: onnx.GraphProto, names: list[str]) -> None:
        """Turns these initializers into inputs of the graph."""
        for tensor in [each for each in graph.initializer if each.name in names]:
            sizes: list[int | str] = list(tensor.dims)
            if sizes and not self.has_fixed_sizes:
                sizes[0] = f"{tensor.name}_size"
            graph.input.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, sizes))
            graph.initializer.remove(tensor)


def _filled(name: str, dtype: str, shape: list[int], item: float) -> onnx.TensorProto:
    return to_tensor(np.full(shape, item, numpy_dtype(dtype)), name)


def _zero_point(dtype: str) -> int:
    """The middle of the range, which symmetric and asymmetric schemes both allow."""
    low, high = dtypes.integer_range(dtype) or (0, 0)
    return (low + high + 1) // 2


def _converter(op: str, source: str, stored: Quantised, shape: list[int], model: onnx.ModelProto) -> onnx.NodeProto:
    """Adds its scale and zero point to the model, and gives the node."""
    node = helper.make_node(op, [source, f"{source}_scale", f"{source}_zero"], [f"{source}_converted"])
    channels, scale, since = [], _SCALE, _BYTES_SINCE
    if stored.axis is not None:
        channels, since = [shape[stored.axis]], _PER_CHANNEL_SINCE
        node.attribute.append(helper.make_attribute("axis", stored.axis % len(shape)))
    if stored.dtype == "int32":  # A bias has the product of the other scales.
        scale *= _SCALE
    elif stored.dtype not in ("int8", "uint8"):
        since = _OTHERS_SINCE
    opsets = {each.domain: each.version for each in model.opset_import}
    if opsets[""] < since:
        node.domain = _CONTRIB
        if _CONTRIB not in opsets:
            model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))
    model.graph.initializer.append(_filled(node.input[1], "float32", channels, scale))
    model.graph.initializer.append(_filled(node.input[2], stored.dtype, channels, _zero_point(stored.dtype)))
    return node
