"""onnx-shape-inference: a callback in its registry for each op."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

import onnx_ir as ir
import onnx_shape_inference
from onnx import NodeProto, TypeProto

from ...registry.diagnostics import OpsheetError
from ...registry.language.values import Tensor, Value, tracked_size
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from ..model.file import NO_MODEL
from .common import Host, Op, Sizes, outputs_of

_TABLE = onnx_shape_inference.registry


class _ShapeInference(Host):
    def has(self, op: Op) -> bool:
        _TABLE.collect()  # It registers its own ops on first use.
        return _TABLE.has(op.onnx_domain, op.name)

    def install(self, op: Op) -> None:
        for version in op.versions:
            _TABLE.register(op.onnx_domain, op.name, since_version=version)(partial(_infer, op.rule(version)))

    def uninstall(self, op: Op) -> None:
        """It has no public way to remove one op. What others have registered since stays."""
        key = (op.onnx_domain, op.name)
        others = [each for each in _TABLE._registrations.pop(key, ()) if getattr(each[1], "func", None) is not _infer]
        _TABLE._cache.pop(key, None)
        _TABLE._max_version.pop(key, None)
        for version, callback in others:
            _TABLE.register(*key, since_version=version)(callback)


HOST = _ShapeInference()


def _infer(rule: Rule, context: Any, node: Any) -> None:
    sizes = Sizes()
    proto = NodeProto(output=["y" * (value.name != "") for value in node.outputs])
    proto.attribute.extend(ir.serde.serialize_attribute(each) for each in node.attributes.values() if not each.is_ref())
    try:
        inputs = [None if value is None else _input(value, context, sizes) for value in node.inputs]
        outputs = outputs_of(rule, proto, inputs, Facts())
    except OpsheetError as error:
        context.record_error(node, "; ".join(item.message for item in error.diagnostics))
        return

    def text(size: Dim) -> str:
        for symbol in sorted(dims.symbols(size) - sizes.originals.keys(), key=str):
            sizes.originals[symbol] = context.new_symbolic_dim().value
        return _text(size, sizes)

    for target, value in zip(node.outputs, outputs):
        protos.write_type(value, typed := TypeProto(), text)
        if value.dtype:
            context.set_type(target, ir.serde.deserialize_type_proto_for_type(typed))
        if isinstance(value, Tensor) and value.shape is not None:
            context.set_shape(target, ir.serde.deserialize_type_proto_for_shape(typed))


def _input(value: Any, context: Any, sizes: Sizes) -> Value:
    constant = ir.convenience.get_const_tensor(value)
    if (
        constant is not None
        and tracked_size(None, constant.shape.numpy())
        and not isinstance(constant, ir.ExternalTensor)
    ):
        return protos.constant(ir.serde.serialize_tensor(constant), NO_MODEL)
    found = protos.from_type(ir.serde.serialize_value(value).type, lambda name: sizes.symbol(name, name))
    count = tracked_size(found.dtype, found.shape)
    elements = context.get_symbolic_value(value) if count and constant is None else None
    if elements is None or len(elements) != count:
        return found
    # A symbolic element may be negative, which our symbols are not; a bare name is a size.
    known = (
        item
        if isinstance(item, int)
        else sizes.symbol(item.value, item.value)
        if str(item.value).isidentifier() and item.value
        else UNKNOWN
        for item in elements
    )
    return Tensor(found.dtype, found.shape, tuple(known))


def _text(size: Dim, sizes: Sizes) -> str:
    """The host reads every name as a formula, so one that is put into another gets brackets."""
    if isinstance(size, dims.Symbol):
        return sizes.originals[size]

    def original(match: re.Match[str]) -> str:
        name = sizes.originals.get(dims.symbol(match[0]), match[0])
        return name if name.isidentifier() or name == match[0] else f"({name})"

    # It takes `-B**2` for `(-B)**2`.
    return re.sub(r"\w+", original, re.sub(r"(^|\(|, )-", r"\g<1>0 - ", dims.text(size)))
