"""The nodes of a function's body, as one call of it has them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from onnx import AttributeProto, FunctionProto, NodeProto, TypeProto

from . import protos

MAX_DEPTH = 64


def with_attributes(node: NodeProto, given: Mapping[str, AttributeProto]) -> NodeProto:
    """The node, or a copy in which each reference to an attribute of the function has its value."""
    if not any(each.ref_attr_name or each.type in (each.GRAPH, each.GRAPHS) for each in node.attribute):
        return node
    copy = protos.copied(node)
    _resolve(copy, given)
    return copy


def _resolve(node: NodeProto, given: Mapping[str, AttributeProto]) -> None:
    for _, graph in protos.subgraphs(node):
        for inner in graph.node:
            _resolve(inner, given)
    for position in reversed(range(len(node.attribute))):
        attribute = node.attribute[position]
        name, source = attribute.name, attribute.ref_attr_name
        if source and source in given:
            attribute.CopyFrom(given[source])
            attribute.name = name
        elif source:
            del node.attribute[position]


def function_body(schema: Any, node: NodeProto, types: list[TypeProto], opset: int) -> FunctionProto | None:
    """The body that onnx has for a node of a standard op, or None if it has none for this version or these types.

    `schema` is an `OpSchema`, whose stubs lack the members for function bodies.
    """
    data = b""
    if fixed := [version for version in schema.function_opset_versions if version <= opset]:
        data = schema.get_function_with_opset_version(max(fixed))
    elif built := [version for version in schema.context_dependent_function_opset_versions if version <= opset]:
        serialised = [proto.SerializeToString() for proto in types]
        data = schema.get_context_dependent_function_with_opset_version(
            max(built), node.SerializeToString(), serialised
        )
    if not data:
        return None
    function = FunctionProto.FromString(data)
    for name, declared in schema.attributes.items():
        if declared.default_value.type:
            function.attribute_proto.append(declared.default_value)
            function.attribute_proto[-1].name = name
    return function
