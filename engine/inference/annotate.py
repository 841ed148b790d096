"""Writes inferred types into a copy of the model."""

from __future__ import annotations

from collections.abc import Callable

from onnx import GraphProto, ValueInfoProto

from ...registry.language.values import Value
from ...registry.symbolic.dims import Dim
from ..model import protos, weight_skipper
from .frame import Frame

_BATCH = 50_000  # entries that are parsed at once


class Annotator:
    def __init__(self, final: Callable[[Value], Value], text: Callable[[Dim], str]) -> None:
        self.final, self.text = final, text
        self._types: dict[int, bytes] = {}

    def graph(self, graph: GraphProto, frame: Frame) -> None:
        """Entries that are there are changed in place. A tensor of unknown dtype gets none: runtimes refuse that."""
        constants = protos.constant_names(graph)
        done = set(constants)
        for info in (*graph.input, *graph.output, *graph.value_info):
            done.add(info.name)
            is_declared_constant = info.name in constants and info.type.tensor_type.HasField("shape")
            value = frame.values[info.name] if frame.values.sees(info.name) else None
            if value and value.dtype and not is_declared_constant:
                protos.write_type(self.final(value), info.type, self.text)
        self._append(graph, frame, done)
        for (index, name), child in frame.children.items():
            if child.graph is not None:
                self.graph(dict(protos.subgraphs(graph.node[index]))[name], child)
        if frame.order and len(frame.order) == len(graph.node):
            nodes = [protos.copied(graph.node[index]) for index in frame.order]
            del graph.node[:]
            graph.node.extend(nodes)

    def _append(self, graph: GraphProto, frame: Frame, done: set[str]) -> None:
        """Joining the wire format of the new entries is several times faster than building them field by field."""
        types, parts = self._types, []
        for name, value in frame.values.items():
            typed = types.get(id(value))
            if typed is None:
                typed = types[id(value)] = self._serialised(value)
            if typed and name not in done:
                spelt = name.encode()
                size = len(spelt) + len(typed) + 2
                if size < 128:  # both headers are then two bytes, written out for speed
                    parts.append(b"\x6a%c\x0a%c%b%b" % (size, len(spelt), spelt, typed))
                else:
                    entry = weight_skipper.header(ValueInfoProto.NAME_FIELD_NUMBER, len(spelt)) + spelt + typed
                    parts.append(weight_skipper.header(GraphProto.VALUE_INFO_FIELD_NUMBER, len(entry)) + entry)
                if len(parts) == _BATCH:
                    graph.MergeFromString(b"".join(parts))
                    parts.clear()
        graph.MergeFromString(b"".join(parts))

    def _serialised(self, value: Value) -> bytes:
        info = ValueInfoProto()
        if value.dtype:
            protos.write_type(self.final(value), info.type, self.text)
        return info.SerializeToString()
