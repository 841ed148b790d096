"""ONNX nodes and types made from plain Python values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
import onnx
from onnx import NodeProto, helper

from ...registry import dtypes
from ...registry.language.values import Container, Tensor, Value, tracked_size
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.rules.rule import Rule
from ..model import protos
from ..model.arrays import dtype_of, to_tensor
from ..model.file import NO_MODEL

Data: TypeAlias = np.ndarray | list[np.ndarray]  # a tensor or a sequence, as the reference evaluator has them
_Item = TypeVar("_Item")
_KINDS = {"int": "INT", "bool": "INT", "dtype": "INT", "float": "FLOAT", "string": "STRING"}


def attribute_type(kind: str) -> str:
    """onnx's name for a sheet's attribute type."""
    return _KINDS.get(kind, kind.upper())


def onnx_domain(domain: str) -> str:
    """The domain as a node spells it."""
    if domain == DEFAULT_DOMAIN:
        return ""
    return domain


def numbered(prefix: str, present: Iterable[object]) -> list[str]:
    """Names for a node's inputs or outputs. One that is not present gets the empty name."""
    return [f"{prefix}_{index}" if is_present else "" for index, is_present in enumerate(present)]


def with_gaps(names: Iterable[str], items: Iterable[_Item]) -> list[_Item | None]:
    """`items` has one for each name that is not empty. The result has None for the others."""
    rest = iter(items)
    return [next(rest) if name else None for name in names]


def make_attribute(name: str, value: object, kind: str | None) -> onnx.AttributeProto:
    """`value` is plain Python or an array. If it is not of this kind, the rule is left to say so."""
    if isinstance(value, np.ndarray) and kind == "tensor":
        value = to_tensor(value)
    elif isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if kind == "dtype" and isinstance(value, str):
        value = dtypes.CODES.get(dtypes.canonical(value) or "", value)
    if isinstance(value, list | tuple) and not value:
        return helper.make_attribute(name, [], attr_type=getattr(onnx.AttributeProto, attribute_type(kind or "ints")))
    if kind in ("float", "floats") and np.asarray(value).dtype.kind in "iuf":
        value = np.asarray(value, np.float64).tolist()
    return helper.make_attribute(name, value)


def make_node(
    rule: Rule, inputs: Sequence[object], attributes: Mapping[str, object], outputs: Sequence[object]
) -> NodeProto:
    """A node of the rule's op, with names of its own. An input or attribute that is None is absent."""
    input_names = numbered("input", (value is not None for value in inputs))
    node = helper.make_node(rule.op, input_names, numbered("output", outputs), domain=onnx_domain(rule.sheet.domain))
    kinds = {name: declared.type for name, declared in rule.signature.attributes.items()}
    for name, value in attributes.items():
        if value is not None:
            node.attribute.append(make_attribute(name, value, kinds.get(name)))
    return node


def type_of(given: Data | None) -> Value | None:
    """What inference would know of this constant."""
    if given is None:
        return None
    if not isinstance(given, list):
        return _tensor_type(np.asarray(given))
    if not given:
        return Container("sequence", Tensor())
    first = type_of(given[0])
    return Container("sequence", Tensor(first.dtype if first else None))


def _tensor_type(array: np.ndarray) -> Value:
    dtype = dtype_of(array)
    if dtype not in ("string", None) and tracked_size(dtype, array.shape):
        return protos.constant(to_tensor(array), NO_MODEL)
    return Tensor(dtype, array.shape)
