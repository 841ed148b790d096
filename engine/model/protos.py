"""Between ONNX's messages and our values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from onnx import (
    AttributeProto,
    GraphProto,
    NodeProto,
    OperatorSetIdProto,
    SparseTensorProto,
    TensorProto,
    TensorShapeProto,
    TypeProto,
)

from ...registry import dtypes
from ...registry.language.numbers import FLOATS
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value, tracked_size
from ...registry.onnx_defs import LATEST, domain_name
from ...registry.symbolic.dims import Dim
from .file import Model

_OPERATOR_ATTRIBUTES = ("operator", "op_type", "op_name", "func_name")
_NUMBER_FIELDS = {"int64": "int64_data", "int32": "int32_data", "float32": "float_data", "float64": "double_data"}
_COUNTABLE = (*FLOATS, "bfloat16", "bool")  # beside the integers
GRAPH_KINDS = (AttributeProto.GRAPH, AttributeProto.GRAPHS)
_PLACEHOLDERS = ("", "?", "*", "None", "-1")


def label(node: NodeProto) -> str:
    """A node with no name goes by its first output."""
    return node.name or next(filter(None, node.output), node.op_type)


def copied(node: NodeProto) -> NodeProto:
    copy = NodeProto()
    copy.CopyFrom(node)
    return copy


def constant(tensor: TensorProto | SparseTensorProto, model: Model) -> Tensor:
    """With its elements, if they are few enough to track and can be read."""
    if isinstance(tensor, SparseTensorProto):
        return Tensor(dtypes.NAMES.get(tensor.values.data_type), tuple(n if n >= 0 else None for n in tensor.dims))
    dtype, shape = dtypes.NAMES.get(tensor.data_type), tuple(tensor.dims[:])
    countable = dtype in _COUNTABLE or dtypes.integer_range(dtype or "")
    if not (countable and tracked_size(dtype, shape)):
        model.check_size(tensor)
        return Tensor(dtype, shape)
    if (array := model.array(tensor)) is None:
        return Tensor(dtype, shape)
    if dtype == "bfloat16":
        array = array.astype(np.float32)
    if array.dtype.kind == "f":  # These stay numpy's, which round as the dtype does.
        return Tensor(dtype, shape, tuple(array.ravel()))
    return Tensor(dtype, shape, tuple(array.ravel().tolist()))


def as_constant(value: Value | None, name: str = "") -> TensorProto | None:
    """A tensor whose elements are all numbers that may bear on a shape."""
    if not (isinstance(value, Tensor) and value.dtype in _NUMBER_FIELDS):
        return None
    if value.value is None and tracked_size(value.dtype, value.shape) != 0:  # `Resize` asks whether an input is empty.
        return None
    if value.shape is None or not all(isinstance(item, int | np.floating) for item in value.value or ()):
        return None
    fields: dict[str, Any] = {"dims": value.shape, _NUMBER_FIELDS[value.dtype]: value.value}
    return TensorProto(name=name, data_type=dtypes.CODES[value.dtype], **fields)


def attributes(node: NodeProto, model: Model) -> dict[str, Any]:
    """As `Rule.apply` takes them."""
    return {attribute.name: _attribute(attribute, model) for attribute in node.attribute[:]}


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


_READERS: dict[int, Callable[[AttributeProto, Model], object]] = {
    AttributeProto.INT: lambda attribute, _: attribute.i,
    AttributeProto.INTS: lambda attribute, _: attribute.ints[:],
    AttributeProto.FLOAT: lambda attribute, _: attribute.f,
    AttributeProto.FLOATS: lambda attribute, _: list(np.array(attribute.floats, np.float32)),
    AttributeProto.STRING: lambda attribute, _: _text(attribute.s),
    AttributeProto.STRINGS: lambda attribute, _: list(map(_text, attribute.strings)),
    AttributeProto.TENSOR: lambda attribute, model: constant(attribute.t, model),
    AttributeProto.SPARSE_TENSOR: lambda attribute, model: constant(attribute.sparse_tensor, model),
    AttributeProto.TYPE_PROTO: lambda attribute, _: from_type(attribute.tp, lambda name: None),
    AttributeProto.TENSORS: lambda attribute, model: [constant(tensor, model) for tensor in attribute.tensors],
    AttributeProto.GRAPH: lambda attribute, _: attribute.g,
}


def _attribute(attribute: AttributeProto, model: Model) -> object:
    if reader := _READERS.get(attribute.type):
        return reader(attribute, model)
    return NotImplemented


def subgraphs(node: NodeProto) -> Iterator[tuple[str, GraphProto]]:
    for attribute in node.attribute[:]:
        if attribute.type == AttributeProto.GRAPH:
            yield attribute.name, attribute.g
        elif attribute.type == AttributeProto.GRAPHS:
            yield from ((f"{attribute.name}[{index}]", graph) for index, graph in enumerate(attribute.graphs))


def all_nodes(nodes: Iterable[NodeProto]) -> Iterator[NodeProto]:
    for node in nodes:
        yield node
        for _, graph in subgraphs(node):
            yield from all_nodes(graph.node)


def constant_names(graph: GraphProto) -> set[str]:
    return {tensor.name for tensor in graph.initializer} | {sparse.values.name for sparse in graph.sparse_initializer}


def outer_names(node: NodeProto) -> set[str]:
    """The names that the node's subgraphs read from outside."""
    names: set[str] = set()
    for _, graph in subgraphs(node):
        read = {output.name for output in graph.output}
        own = {info.name for info in graph.input} | constant_names(graph)
        for inner in graph.node:
            read.update(inner.input[:])
            own.update(inner.output[:])
            if inner.attribute:
                read.update(outer_names(inner))
        names |= read - own
    return names - {""}


def from_type(proto: TypeProto, named: Callable[[str], Dim | None]) -> Value:
    """A dim with no usable name or value is None. So is a named one in a sequence, whose tensors may differ in it."""
    kind = proto.WhichOneof("value")
    if kind in ("tensor_type", "sparse_tensor_type"):
        tensor = getattr(proto, kind)
        dtype = dtypes.NAMES.get(tensor.elem_type)
        if not tensor.HasField("shape"):
            return Tensor(dtype)
        return Tensor(dtype, tuple([_size(dim, named) for dim in tensor.shape.dim]))
    if kind == "sequence_type":
        return Container("sequence", from_type(proto.sequence_type.elem_type, lambda name: None))
    if kind == "optional_type":
        return Container("optional", from_type(proto.optional_type.elem_type, named))
    if kind == "map_type":
        item = from_type(proto.map_type.value_type, lambda name: None)
        return Container("map", item, dtypes.NAMES.get(proto.map_type.key_type))
    return NOTHING_KNOWN


def _size(dim: TensorShapeProto.Dimension, named: Callable[[str], Dim | None]) -> Dim | None:
    if dim.HasField("dim_value"):
        if dim.dim_value < 0:
            return None
        return dim.dim_value
    if dim.dim_param.strip() in _PLACEHOLDERS:
        return None
    return named(dim.dim_param)


def write_type(value: Value, proto: TypeProto, text: Callable[[Dim], str], numbers_as_text: bool = False) -> None:
    """Changes `proto` no more than it must, so that denotations and unknown fields stay."""
    if isinstance(value, Container):
        holder = getattr(proto, f"{value.kind}_type")
        holder.SetInParent()
        if value.key:
            holder.key_type = dtypes.CODES[value.key]
        if value.kind == "map":
            write_type(value.item, holder.value_type, text, numbers_as_text)
        else:
            write_type(value.item, holder.elem_type, text, numbers_as_text)
        return
    tensor = proto.sparse_tensor_type if proto.HasField("sparse_tensor_type") else proto.tensor_type
    if value.dtype:
        tensor.elem_type = dtypes.CODES[value.dtype]
    if value.shape is None:
        tensor.ClearField("shape")
        return
    tensor.shape.SetInParent()
    if len(tensor.shape.dim) != len(value.shape):
        del tensor.shape.dim[:]
        for _ in value.shape:
            tensor.shape.dim.add()
    for dim, size in zip(tensor.shape.dim, value.shape):
        write_size(size, dim, text, numbers_as_text)


def write_size(size: Dim | None, dim: TensorShapeProto.Dimension, text: Callable[[Dim], str], as_text: bool) -> None:
    if size is None:
        dim.ClearField("value")
    elif isinstance(size, int) and not as_text:
        dim.dim_value = size
    else:
        dim.dim_param = text(size)


def opsets_of(imports: Iterable[OperatorSetIdProto]) -> dict[str, int]:
    return {domain_name(each.domain): max(0, min(each.version, LATEST)) for each in imports}


def operator_attributes(node: NodeProto) -> dict[str, str]:
    """The text attributes by which an exporter says which of many operators a node stands for, as `ATen`'s does."""
    return {
        each.name: each.s.decode(errors="replace")
        for each in node.attribute
        if each.type == each.STRING and each.name in _OPERATOR_ATTRIBUTES and each.s
    }
