"""A formula as `factor * name + offset`, which is what lets a size bind a name: `int32[batch + 1]`."""

from __future__ import annotations

from dataclasses import dataclass

from . import ir
from .ir import Expression
from .kinds import INT


@dataclass(frozen=True, slots=True)
class Linear:
    """Neither part holds the name."""

    factor: Expression
    offset: Expression


def linear(node: Expression, name: str) -> Linear | None:
    """None unless the name is only added, subtracted, and multiplied by what does not hold it.

    The tree may be checked or not, and the parts are as it is.
    """
    zero, one = ir.Constant(0, span=node.span, kind=INT), ir.Constant(1, span=node.span, kind=INT)
    if not _holds(node, name):
        return Linear(zero, node)
    match node:
        case ir.Word() | ir.Name() | ir.OwnName():
            return Linear(one, zero)
        case ir.Unary("+" | "-" as sign, operand):
            return linear(ir.Arithmetic(sign, zero, operand, span=node.span), name)
        case ir.Arithmetic("+" | "-" as sign, left, right):
            a, b = linear(left, name), linear(right, name)
            if a and b:
                return Linear(_combined(sign, a.factor, b.factor), _combined(sign, a.offset, b.offset))
        case ir.Arithmetic("*", left, right):
            if _holds(left, name):
                left, right = right, left
            if not _holds(left, name) and (inner := linear(right, name)):
                return Linear(_combined("*", left, inner.factor), _combined("*", left, inner.offset))
    return None


def _holds(node: Expression, name: str) -> bool:
    return any(isinstance(part, ir.Word | ir.Name | ir.OwnName) and part.name == name for part in ir.walk(node))


def _combined(sign: str, a: Expression, b: Expression) -> Expression:
    """`a sign b`, without the zeros and ones that taking a formula apart leaves behind."""
    match sign, a, b:
        case ("+" | "-", _, ir.Constant(0)) | ("*", _, ir.Constant(1)):
            return a
        case ("+", ir.Constant(0), _) | ("*", _, ir.Constant(0)):
            return b
    return ir.Arithmetic(sign, a, b, span=a.span, kind=INT)
