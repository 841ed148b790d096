"""Where a standard node breaks its schema in a way that inference puts up with, and a checking loader does not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from onnx import AttributeProto, NodeProto
from onnx.defs import OpSchema

from ...registry.diagnostics import Diagnostic, an_error
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import domain_name, name_of
from ..inference import opset_changes
from .graph import ROLES


def node_faults(node: NodeProto, schema: OpSchema, inputs: Sequence[Value | None]) -> list[Diagnostic]:
    """They do not name the node yet."""
    if is_stored(node):
        return list(_count_faults(node, schema))
    return [*_attribute_faults(node, schema), *_count_faults(node, schema), *_mixed_dtypes(node, schema, inputs)]


def is_stored(node: NodeProto) -> bool:
    """ONNX Runtime makes an initializer of a Constant before it checks anything."""
    return ROLES.get((domain_name(node.domain), node.op_type)) == "constant"


def _attribute_faults(node: NodeProto, schema: OpSchema) -> Iterator[Diagnostic]:
    if not node.attribute:
        return
    declared = schema.attributes
    for attribute in node.attribute:
        name = attribute.name
        if name not in declared:
            if opset_changes.is_refused(schema, name):
                yield opset_changes.unknown_attribute(schema, name)
            continue
        given, wanted = AttributeProto.AttributeType.Name(attribute.type).lower(), name_of(declared[name].type).lower()
        if given != wanted:
            cause = f"attribute `{name}` is stored with the type {given}, and must have the type {wanted}"
            yield an_error("bad-attribute", cause, help=_retyping_help(attribute, wanted), attribute=name)


def _retyping_help(attribute: AttributeProto, wanted: str) -> str:
    if wanted == "float" and attribute.type == AttributeProto.INT:
        return f"Write {attribute.i}.0 in place of {attribute.i}."
    return f"Store it as {wanted}."


def _count_faults(node: NodeProto, schema: OpSchema) -> Iterator[Diagnostic]:
    """A loader counts the empty names too."""
    inputs, outputs = len(node.input), len(node.output)
    if inputs > schema.max_input:
        yield opset_changes.extra_input(schema, inputs)
    if outputs > schema.max_output:
        cause = f"the node has {outputs} outputs, and its opset allows {schema.max_output}"
        yield an_error("bad-count", cause, help="Remove the others.", outputs=outputs)
    elif outputs < schema.min_output:
        cause = f"the op has {schema.min_output} required outputs, and the node names {outputs}"
        yield an_error("bad-count", cause, help="Name each required output, even if nothing reads it.", outputs=outputs)


def _mixed_dtypes(node: NodeProto, schema: OpSchema, inputs: Sequence[Value | None]) -> Iterator[Diagnostic]:
    """A sheet serves many opsets, and lets inputs differ in dtype if any of them does."""
    if len({value.dtype for value in inputs if value}) < 2:
        return
    first_of: dict[str, tuple[str, str]] = {}  # for each type variable, a tensor and its dtype
    for formal, name, value in zip(schema.inputs, node.input, inputs):
        if not (isinstance(value, Tensor) and value.dtype and formal.is_homogeneous):
            continue
        other, dtype = first_of.setdefault(formal.type_str, (name, value.dtype))
        if dtype != value.dtype:
            cause = f"`{name}` is {value.dtype} and `{other}` is {dtype}, and at this opset they must have one dtype"
            yield an_error("dtype-mismatch", cause, help=f"Cast `{name}` to {dtype}.", tensors=(other, name))
            return
