"""Calls of functions: the body is walked anew for each call, with the caller's attributes."""

from __future__ import annotations

from onnx import FunctionProto

from ...registry.diagnostics import fault
from ...registry.language.values import NOTHING_KNOWN, Value
from ..model import protos
from ..model.function_bodies import MAX_DEPTH, with_attributes
from .frame import Frame, Values
from .node_context import NodeContext


def call(context: NodeContext, function: FunctionProto) -> list[Value]:
    frame, node = context.frame, context.node
    key = (function.domain, function.name, function.overload)
    if key in frame.calls:
        chain = " → ".join(f"{domain}.{name}" for domain, name, _ in (*frame.calls[frame.calls.index(key) :], key))
        raise fault("recursive-function", f"the function calls itself: {chain}", help="ONNX functions can't recurse.")
    if len(frame.calls) >= MAX_DEPTH:
        raise fault("too-large", f"functions call each other more than {MAX_DEPTH} deep")
    given = {each.name: each for each in (*function.attribute_proto, *node.attribute)}
    opsets = {**frame.opsets, **protos.opsets_of(function.opset_import)}
    body = Frame([with_attributes(inner, given) for inner in function.node], Values(), frame.facts, opsets)
    body.prefix, body.calls = f"{context.label}/", (*frame.calls, key)
    if opsets == frame.opsets:
        body.memory, body.ready = frame.memory, frame.ready
    body.values.update(zip(function.input, [*context.inputs, *[None] * len(function.input)]))
    frame.children[context.index, ""] = body
    context.walk.run(body)
    if missing := [name for name, wanted in zip(function.output, node.output) if wanted and name not in body.values]:
        raise fault("undefined-tensor", f"nothing in the function defines its output `{missing[0]}`")
    return [body.values.get(name) or NOTHING_KNOWN for name in function.output][: len(node.output)]
