"""Writes inferred types into a copy of the model."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache, lru_cache

from onnx import GraphProto, TensorShapeProto, TypeProto, ValueInfoProto

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.symbolic.dims import Dim
from ..model import protos, weight_skipper
from .frame import Frame

_BATCH = 50_000  # entries that are parsed at once
_header = lru_cache(maxsize=4096)(weight_skipper.header)


class Annotator:
    """With `numbers_as_text`, a dim of 3 is written as the name "3". The tensors in `bare` get a dtype alone.

    Neither holds for the model's inputs and constants, and its outputs always get a shape.
    """

    def __init__(
        self,
        final: Callable[[Value], Value],
        text: Callable[[Dim], str],
        numbers_as_text: bool = False,
        bare: Container[str] = (),
    ) -> None:
        self.final, self.text, self.numbers_as_text, self.bare = final, text, numbers_as_text, bare
        self._types: dict[int, bytes] = {}
        self._dims: dict[Dim | None, bytes] = {}

    def graph(self, graph: GraphProto, frame: Frame, is_main: bool = True) -> None:
        """Entries that are there are changed in place. A tensor of unknown dtype gets none: runtimes refuse that."""
        constants = protos.constant_names(graph)
        given = constants | {info.name for info in graph.input if is_main}
        shaped = {info.name for info in graph.output if is_main}
        done = set(constants)
        for info in (*graph.input, *graph.output, *graph.value_info):
            name = info.name
            done.add(name)
            is_declared_constant = name in constants and info.type.tensor_type.HasField("shape")
            value = frame.values[name] if frame.values.sees(name) else None
            if not value or not value.dtype or is_declared_constant:
                continue
            if name in given:
                protos.write_type(self.final(value), info.type, self.text)
            else:
                self._write(value, info.type, is_bare=name in self.bare and name not in shaped)
        self._append(graph, frame, done)
        for index in {index for index, name in frame.children if name}:
            for name, inner in protos.subgraphs(graph.node[index]):
                if child := frame.children.get((index, name)):
                    self.graph(inner, child, is_main=False)
                else:
                    _clear_shapes(inner)
        if frame.order and len(frame.order) == len(graph.node):
            nodes = [protos.copied(graph.node[index]) for index in frame.order]
            del graph.node[:]
            graph.node.extend(nodes)

    def _append(self, graph: GraphProto, frame: Frame, done: set[str]) -> None:
        """Joining the wire format of the new entries is several times faster than building them field by field."""
        types, bare, parts = self._types, self.bare, []
        for name, value in frame.values.items():
            if name in done:
                continue
            typed = types.get(id(value)) or self.serialised(value)
            if bare and name in bare:
                typed = self._serialised(value, is_bare=True)
            if typed:
                parts.append(entry(name, typed))
                if len(parts) == _BATCH:
                    graph.MergeFromString(b"".join(parts))
                    parts.clear()
        graph.MergeFromString(b"".join(parts))

    def serialised(self, value: Value) -> bytes:
        """A `ValueInfoProto` without its name. It is empty if the dtype is not known."""
        if id(value) not in self._types:
            self._types[id(value)] = self._serialised(value, is_bare=False)
        return self._types[id(value)]

    def _serialised(self, value: Value, is_bare: bool) -> bytes:
        if not value.dtype:
            return b""
        if is_bare or not isinstance(final := self.final(value), Tensor) or final.shape is None:
            info = ValueInfoProto()
            self._write(value, info.type, is_bare)
            return info.SerializeToString()
        shape = _field(TypeProto.Tensor.SHAPE_FIELD_NUMBER, b"".join(map(self._dim, final.shape)))
        tensor = _field(TypeProto.TENSOR_TYPE_FIELD_NUMBER, _dtype(value.dtype) + shape)
        return _field(ValueInfoProto.TYPE_FIELD_NUMBER, tensor)

    def _dim(self, size: Dim | None) -> bytes:
        """A shape of this one dim. In the wire format, messages that are joined are merged."""
        if (found := self._dims.get(size)) is None:
            shape = TensorShapeProto()
            protos.write_size(size, shape.dim.add(), self.text, self.numbers_as_text)
            found = self._dims[size] = shape.SerializeToString()
        return found

    def _write(self, value: Value, proto: TypeProto, is_bare: bool) -> None:
        value = self.final(value)
        protos.write_type(_without_shape(value) if is_bare else value, proto, self.text, self.numbers_as_text)


def entry(name: str, typed: bytes) -> bytes:
    """One item of a graph's `value_info`, in the wire format."""
    spelt = name.encode()
    size = len(spelt) + len(typed) + 2
    if size < 128:  # both headers are then two bytes, written out for speed
        return b"\x6a%c\x0a%c%b%b" % (size, len(spelt), spelt, typed)
    return _field(GraphProto.VALUE_INFO_FIELD_NUMBER, _field(ValueInfoProto.NAME_FIELD_NUMBER, spelt) + typed)


def _field(number: int, data: bytes) -> bytes:
    return _header(number, len(data)) + data


@cache
def _dtype(dtype: str) -> bytes:
    return TypeProto.Tensor(elem_type=dtypes.CODES[dtype]).SerializeToString()


def _without_shape(value: Value) -> Value:
    if isinstance(value, Tensor):
        return Tensor(value.dtype)
    return replace(value, item=_without_shape(value.item))


def _clear_shapes(graph: GraphProto) -> None:
    """Of a branch that can't run at these sizes. What the file says of it may be for other sizes."""
    for info in (*graph.output, *graph.value_info):
        if info.type.HasField("tensor_type"):
            info.type.tensor_type.ClearField("shape")
    for node in graph.node:
        for _, inner in protos.subgraphs(node):
            _clear_shapes(inner)
