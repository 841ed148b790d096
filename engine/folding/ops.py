"""The standard ops that folding writes or rewrites, and how each opset spells them. No other module here names one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from onnx import NodeProto, SparseTensorProto, TensorProto, helper

from ...registry import dtypes
from ...registry.language.values import Tensor
from ...registry.onnx_defs import DEFAULT_DOMAIN, domain_name
from ..model import protos

BRANCHES = {True: "then_branch", False: "else_branch"}
USUAL_OPSET = 13  # for a model that imports no standard op
OLDEST_OPSET = 7  # in which tensors broadcast

# The op for each operation on sizes, and the first opset in which it takes int64.
_ARITHMETIC = {
    "+": ("Add", 7),
    "-": ("Sub", 7),
    "*": ("Mul", 7),
    "/": ("Div", 7),
    "%": ("Mod", 10),
    "min": ("Min", 12),
    "max": ("Max", 12),
}


@dataclass(frozen=True, slots=True)
class Recipe:
    """A node that is not written yet, and the value that it would give."""

    op: str
    inputs: tuple[Source, ...]
    value: Tensor
    attributes: tuple[tuple[str, int | tuple[int, ...]], ...] = ()

    def node(self, inputs: list[str], output: str) -> NodeProto:
        node = helper.make_node(self.op, inputs, [output])
        node.attribute.extend(helper.make_attribute(name, value) for name, value in self.attributes)
        return node


# Where a tensor can come from: the name of one that is there, a new constant, or a new node.
Source: TypeAlias = str | Tensor | Recipe


def is_standard(node: NodeProto) -> bool:
    return domain_name(node.domain) == DEFAULT_DOMAIN


def is_constant(node: NodeProto) -> bool:
    return node.op_type == "Constant" and is_standard(node)


def is_if(node: NodeProto) -> bool:
    return node.op_type == "If" and is_standard(node)


def reads_shape(node: NodeProto) -> bool:
    return node.op_type in ("Shape", "Size") and is_standard(node)


def is_reshape(node: NodeProto) -> bool:
    """Of the form that takes its target as an input."""
    return node.op_type == "Reshape" and len(node.input) == 2 and is_standard(node)


def allows_zero(reshape: NodeProto) -> bool:
    return any(each.name == "allowzero" and each.i for each in reshape.attribute)


def with_copying_zeros(reshape: NodeProto) -> NodeProto:
    """A copy without `allowzero`, which is the op's only attribute."""
    copy = protos.copied(reshape)
    copy.ClearField("attribute")
    return copy


def stored_tensor(constant: NodeProto) -> TensorProto | None:
    """What a `Constant` holds, if it is in the usual form."""
    return next((each.t for each in constant.attribute if each.name == "value"), None)


def constant(name: str, tensor: TensorProto | SparseTensorProto) -> NodeProto:
    if isinstance(tensor, SparseTensorProto):
        return helper.make_node("Constant", [], [name], sparse_value=tensor)
    return helper.make_node("Constant", [], [name], value=tensor)


def identity(source: str, name: str) -> NodeProto:
    return helper.make_node("Identity", [source], [name])


def shape(tensor: str, value: Tensor) -> Recipe:
    return Recipe("Shape", (tensor,), value)


def part_of_shape(tensor: str, start: int, end: int, value: Tensor, opset: int) -> Recipe | None:
    if opset < 15:
        return None
    return Recipe("Shape", (tensor,), value, (("start", start), ("end", end)))


def gather(vector: Source, positions: tuple[int, ...], value: Tensor) -> Recipe:
    return Recipe("Gather", (vector, Tensor("int64", value.shape, positions)), value)


def concat(parts: list[Source], value: Tensor) -> Recipe:
    return Recipe("Concat", tuple(parts), value, (("axis", 0),))


def unsqueeze(scalar: Source, value: Tensor, opset: int) -> Recipe:
    if opset < 13:
        return Recipe("Unsqueeze", (scalar,), value, (("axes", (0,)),))
    return Recipe("Unsqueeze", (scalar, Tensor("int64", (1,), (0,))), value)


def reshape(source: Source, value: Tensor) -> Recipe:
    assert value.shape is not None
    sizes = tuple(size for size in value.shape if size is not None)
    return Recipe("Reshape", (source, Tensor("int64", (len(sizes),), sizes)), value)


def cast(source: Source, value: Tensor) -> Recipe:
    assert value.dtype
    return Recipe("Cast", (source,), value, (("to", dtypes.CODES[value.dtype]),))


def arithmetic(sign: str, a: Source | None, b: Source | None, value: Tensor, opset: int) -> Recipe | None:
    """None if an operand is, or if the opset lacks the op. `/` rounds towards 0."""
    op, since = _ARITHMETIC[sign]
    if a is None or b is None or opset < since:
        return None
    return Recipe(op, (a, b), value)
