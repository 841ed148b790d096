"""onnx-shape-inference: a callback in its registry for each op."""

from __future__ import annotations

import re
from functools import partial

import onnx_ir as ir
import onnx_shape_inference
from onnx import TypeProto
from onnx_shape_inference import ShapeInferenceContext

from ...registry.diagnostics import OpsheetError
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN, Unknown
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, HostSizes, Op, outputs_of, shapes_node
from .private_calls import PrivateCall

_TABLE = onnx_shape_inference.registry


class _ShapeInference(Host):
    private_calls = (
        PrivateCall("onnx_shape_inference:registry._registrations"),
        PrivateCall("onnx_shape_inference:registry._cache"),
        PrivateCall("onnx_shape_inference:registry._max_version"),
    )

    def has(self, op: Op) -> bool:
        _TABLE.collect()  # It registers its own ops on first use.
        return _TABLE.has(op.onnx_domain, op.name)

    def install(self, op: Op) -> None:
        for version in op.versions:
            _TABLE.register(op.onnx_domain, op.name, since_version=version)(partial(_infer, op))

    def uninstall(self, op: Op) -> None:
        """It has no public way to remove one op. What others have registered since stays."""
        key = (op.onnx_domain, op.name)
        others = [each for each in _TABLE._registrations.pop(key, ()) if getattr(each[1], "func", None) is not _infer]
        _TABLE._cache.pop(key, None)
        _TABLE._max_version.pop(key, None)
        for version, callback in others:
            _TABLE.register(*key, since_version=version)(callback)


HOST = _ShapeInference()


def _infer(op: Op, context: ShapeInferenceContext, node: ir.Node) -> None:
    sizes = HostSizes[str]()  # This host's sizes are their texts.
    proto = shapes_node(value.name != "" for value in node.outputs)
    proto.attribute.extend(ir.serde.serialize_attribute(each) for each in node.attributes.values() if not each.is_ref())
    try:
        rule = op.at(context.get_opset_version(node.domain)).rule_for(proto)
        inputs = [_input(value, context, sizes) for value in node.inputs]
        outputs = outputs_of(rule, proto, inputs, Facts())
    except OpsheetError as error:
        if error.diagnostics[0].code == "unknown-op":  # No `when` holds, so the outputs stay unknown.
            return
        context.record_error(node, "; ".join(item.message for item in error.diagnostics))
        return

    def text(size: Dim) -> str:
        sizes.add_fresh(size, lambda _: context.new_symbolic_dim().value)
        return _text(size, sizes)

    for target, value in zip(node.outputs, outputs):
        typed = TypeProto()
        protos.write_type(value, typed, text)
        if value.dtype:
            context.set_type(target, ir.serde.deserialize_type_proto_for_type(typed))
        if isinstance(value, Tensor) and value.shape is not None:
            context.set_shape(target, ir.serde.deserialize_type_proto_for_shape(typed))


def _input(value: ir.Value | None, context: ShapeInferenceContext, sizes: HostSizes[str]) -> Value | None:
    """With its elements, if it is a small constant or the host has followed them."""
    if value is None:
        return None
    constant = ir.convenience.get_const_tensor(value)
    is_in_memory = constant is not None and not isinstance(constant, ir.ExternalTensor)
    if is_in_memory and tracked_size(None, constant.shape.numpy()):
        return protos.constant(ir.serde.serialize_tensor(constant), NO_MODEL)
    found = protos.from_type(ir.serde.serialize_value(value).type, lambda name: sizes.symbol(name, name))
    count = tracked_size(found.dtype, found.shape)
    if not count or constant is not None:
        return found
    elements = context.get_symbolic_value(value)
    if elements is None or len(elements) != count:
        return found
    return Tensor(found.dtype, found.shape, tuple(_element(item, sizes) for item in elements))


def _element(item: int | ir.SymbolicDim, sizes: HostSizes[str]) -> Dim | Unknown:
    """A bare name is a size. A formula may be negative, which our symbols are not."""
    if isinstance(item, int):
        return item
    if item.value and str(item.value).isidentifier():
        return sizes.symbol(item.value, item.value)
    return UNKNOWN


def _text(size: Dim, sizes: HostSizes[str]) -> str:
    """The host reads every name as a formula, so one that is put into another gets brackets."""
    if isinstance(size, dims.Symbol):
        return sizes.originals[size]

    def original(match: re.Match[str]) -> str:
        name = sizes.originals.get(dims.symbol(match[0]), match[0])
        if name.isidentifier() or name == match[0]:
            return name
        return f"({name})"

    # It takes `-B**2` for `(-B)**2`.
    return re.sub(r"\w+", original, re.sub(r"(^|\(|, )-", r"\g<1>0 - ", dims.text(size)))
