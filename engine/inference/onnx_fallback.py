"""For an op that no sheet covers: its function body in onnx, else onnx's own inference, else nothing."""

from __future__ import annotations

from collections.abc import Sequence

import onnx
from onnx import TypeProto

from ...registry import onnx_defs
from ...registry.diagnostics import Detail, Diagnostic, a_note, fault
from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, domain_name
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ..model import protos
from ..model.function_bodies import function_body
from ..model.protos import operator_attributes
from . import function_calls
from .node_context import NodeContext


def is_newer(rule: Rule) -> bool:
    """Whether onnx has changed the op since the built-in sheet was written."""
    schema = rule.signature.schema
    covered = onnx_defs.COVERED_OPSETS.get(rule.sheet.domain, onnx_defs.LATEST)
    return rule.sheet.builtin and schema is not None and schema.since_version > covered


def infer(context: NodeContext) -> Sequence[Value]:
    frame, node, inputs = context.frame, context.node, context.inputs
    domain = domain_name(node.domain)
    opset = frame.opsets.get(domain, onnx_defs.LATEST)
    schema = onnx_defs.onnx_schema(domain, node.op_type, opset)
    if schema is None:
        context.walk.diagnostics.append(_unknown_op(context, domain, opset))
        return ()
    names: dict[str, Dim] = {}

    def text(size: Dim) -> str:
        names[dims.text(size)] = size
        return dims.text(size)

    types = [TypeProto() for _ in inputs]
    for value, proto in zip(inputs, types):
        if value is not None and value.dtype:
            protos.write_type(value, proto, text)
    function = function_body(schema, node, types, opset)
    source = "its function body" if function else "onnx's own inference"
    message = f"no sheet covers version {schema.since_version} of this op, so its shapes come from {source}"
    context.report(a_note("no-sheet", message, version=schema.since_version))
    if function:
        return function_calls.call(context, function)
    if any(value is not None and not value.dtype for value in inputs):
        return ()
    data = {name: tensor for name, value in zip(node.input, inputs) if (tensor := protos.as_constant(value))}
    imports = [onnx.helper.make_opsetid("" if d == DEFAULT_DOMAIN else d, v) for d, v in frame.opsets.items()]
    try:
        found = onnx.shape_inference.infer_node_outputs(schema, node, dict(zip(node.input, types)), data, None, imports)
    except (
        onnx.shape_inference.InferenceError,
        onnx.checker.ValidationError,
        KeyError,
        RuntimeError,
        ValueError,
    ) as error:
        raise fault("shape-mismatch", f"onnx refuses the node: {error}") from None
    return [protos.from_type(found[name], names.get) if name in found else NOTHING_KNOWN for name in node.output]


def _unknown_op(context: NodeContext, domain: str, opset: int) -> Diagnostic:
    """`infer` adds the help, once for each op. Where a text attribute names an operator, each is an op of its own."""
    node = context.node
    cause = f"no sheet describes {domain}:{node.op_type}"
    values: dict[str, Detail] = {"domain": domain, "opset": opset}
    if chosen := operator_attributes(node):
        values["attributes"] = settings = tuple(f"{name} = {text!r}" for name, text in chosen.items())
        cause += f" with {' and '.join(settings)}"
    return Diagnostic("warning", "unknown-op", cause, node=context.label, op=node.op_type, values=values)
