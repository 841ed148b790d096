"""ONNX nodes and types made from plain Python values."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from ...registry import dtypes
from ...registry.language.values import Container, Tensor, Value, tracked_size
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.rules.rule import Rule
from ..model import protos
from ..model.file import NO_MODEL

_KINDS = {"int": "INT", "bool": "INT", "dtype": "INT", "float": "FLOAT", "string": "STRING"}


def attribute_type(kind: str, codes: Any = onnx.AttributeProto) -> Any:
    """A sheet's attribute type, as one of onnx's `codes`."""
    return getattr(codes, _KINDS.get(kind, kind.upper()))


def make_attribute(name: str, value: Any, kind: str | None) -> onnx.AttributeProto:
    """`value` is plain Python or an array. If it is not of this kind, the rule is left to say so."""
    if isinstance(value, np.ndarray) and kind == "tensor":
        value = numpy_helper.from_array(value)
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if kind == "dtype" and isinstance(value, str):
        value = dtypes.CODES.get(dtypes.canonical(value) or "", value)
    if isinstance(value, list | tuple) and not value:
        return helper.make_attribute(name, [], attr_type=attribute_type(kind or "ints"))
    if kind in ("float", "floats") and np.asarray(value).dtype.kind in "iuf":
        value = np.asarray(value, np.float64).tolist()
    return helper.make_attribute(name, value)


def make_node(rule: Rule, inputs: Sequence[Any], attributes: Mapping[str, Any], outputs: Sequence[object]) -> NodeProto:
    """A node of the rule's op, with names of its own. An input or attribute that is None is absent."""
    node = helper.make_node(
        rule.op,
        ["" if value is None else f"input_{index}" for index, value in enumerate(inputs)],
        [f"output_{index}" if wanted else "" for index, wanted in enumerate(outputs)],
        domain="" if rule.sheet.domain == DEFAULT_DOMAIN else rule.sheet.domain,
    )
    declared = rule.signature.attributes
    for name, value in attributes.items():
        if value is not None:
            node.attribute.append(make_attribute(name, value, declared[name].type if name in declared else None))
    return node


def type_of(given: Any) -> Value | None:
    """Of an array, or of a list of them."""
    if given is None:
        return None
    if isinstance(given, list):
        return Container("sequence", Tensor(getattr(type_of(given[0]), "dtype", None) if given else None))
    array = np.asarray(given)
    dtype = "string" if array.dtype.kind in "OSU" else dtypes.NAMES[helper.np_dtype_to_tensor_dtype(array.dtype)]
    if dtype != "string" and tracked_size(dtype, array.shape):
        return protos.constant(numpy_helper.from_array(array), NO_MODEL)
    return Tensor(dtype, array.shape)
