"""What the operators of formulas mean for lists, for what is absent and for what is unknown."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..symbolic import dims, piecewise
from ..symbolic.conditions import Open, Truth
from ..symbolic.dims import Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from . import numbers
from .numbers import Ratio, Real, is_number
from .scope import NodeInfo, Scope
from .values import Container, Tensor, Value, tracked_size

_ON_INTS = {"==": int.__eq__, "!=": int.__ne__, "<": int.__lt__, "<=": int.__le__, ">": int.__gt__, ">=": int.__ge__}


def show(value: Any) -> str:
    """A formula's value or a type, for a message."""
    if isinstance(value, int | Expr):
        return dims.text(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join('?' if item is None else show(item) for item in value[:16])}{', …' * (len(value) > 16)}]"
    if isinstance(value, Tensor):
        return f"{value.dtype or '?'}{'' if value.shape is None else show(value.shape)}"
    if isinstance(value, Container):
        return f"{value.kind}[{f'{value.key}, ' if value.key else ''}{show(value.item)}]"
    if isinstance(value, Ratio):
        return "/".join(
            show(part) if isinstance(part, int) else f"({show(part)})" for part in (value.top, value.bottom)
        )
    if isinstance(value, Real):
        return "?" if numbers.whole(value) is None else show(value.base)
    text = str(value)
    return text if len(text) <= 200 else text[:200] + "…"


def truth(value: Any, facts: Facts) -> Truth:
    if value is True or value is False or value is UNKNOWN or isinstance(value, Open):
        return value
    if isinstance(value, Expr | Ratio | Real):
        return facts.negate(numbers.equal(value, 0, facts))
    return bool(value)


def arithmetic(sign: str, a: Any, b: Any, scope: Scope) -> Any:
    if type(a) is int and type(b) is int and sign in "+-":
        return a + b if sign == "+" else a - b
    if is_number(a) and is_number(b):
        return numbers.compute(sign, a, b, scope.facts)
    if a is UNKNOWN or b is UNKNOWN or isinstance(a, Open) or isinstance(b, Open):
        return UNKNOWN
    if sign == "+" and ((isinstance(a, list) and isinstance(b, list)) or (isinstance(a, str) and isinstance(b, str))):
        scope.spend(len(a) + len(b))
        return a + b  # type: ignore[operator]
    items, count = (a, b) if isinstance(a, list) else (b, a)
    if sign == "*" and isinstance(items, list) and isinstance(count, int | Expr):
        if not isinstance(count, int):
            return UNKNOWN
        scope.spend(len(items) * max(count, 0))
        return items * count
    raise TypeError(f"{show(a)} {sign} {show(b)} has no meaning")


def equal(a: Any, b: Any, scope: Scope) -> Truth:
    if type(a) is int and type(b) is int:
        return a == b
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if isinstance(a, list) and isinstance(b, list):
        scope.spend(len(a))
        return len(a) == len(b) and scope.facts.all_of([equal(p, q, scope) for p, q in zip(a, b)])
    if is_number(a) and is_number(b):
        return numbers.equal(a, b, scope.facts)
    if isinstance(a, Open) or isinstance(b, Open):
        return a == b or UNKNOWN
    return type(a) is type(b) and bool(a == b)


def compare(sign: str, a: Any, b: Any, scope: Scope) -> Truth:
    facts = scope.facts
    if type(a) is int and type(b) is int and sign in _ON_INTS:
        return _ON_INTS[sign](a, b)
    if sign in ("==", "is"):
        return equal(a, b, scope)
    if sign in ("!=", "is not"):
        return facts.negate(equal(a, b, scope))
    if sign == "not in":
        return facts.negate(compare("in", a, b, scope))
    if sign == "in":
        if b is UNKNOWN or (a is UNKNOWN and isinstance(b, str)):
            return UNKNOWN
        scope.spend(len(b) if isinstance(b, list) else 1)
        return a in b if isinstance(b, str) else facts.any_of([equal(a, item, scope) for item in as_list(b, scope)])
    if a is UNKNOWN or b is UNKNOWN or isinstance(a, Open) or isinstance(b, Open):
        return UNKNOWN
    if not (is_number(a) and is_number(b)):
        raise TypeError(f"{show(a)} {sign} {show(b)} has no meaning")
    a, b = (b, a) if sign[0] == ">" else (a, b)
    if "=" in sign:
        return numbers.at_most(a, b, facts)
    is_nan = any(isinstance(x, np.floating) and np.isnan(x) for x in (a, b))
    return not is_nan and facts.negate(numbers.at_most(b, a, facts))


def agree(condition: Truth, a: Any, b: Any, facts: Facts) -> Any:
    """What is known of `a if condition else b`, where the condition is open or unknown."""
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return [agree(condition, p, q, facts) for p, q in zip(a, b)]
    if type(a) is type(b) and a == b:
        return a
    if isinstance(a, bool | Open) and isinstance(b, bool | Open):
        return facts.any_of([facts.all_of([condition, a]), facts.all_of([facts.negate(condition), b])])
    if (
        isinstance(a, int | Expr)
        and isinstance(b, int | Expr)
        and (size := piecewise.choose(facts, condition, a, b)) is not None
    ):
        return size
    return UNKNOWN


def join(a: Value, b: Value, facts: Facts, condition: Truth = UNKNOWN) -> Value:
    """What is known of a thing that is `a` where the condition holds and `b` elsewhere. A dim may be None."""
    if isinstance(a, Container) and isinstance(b, Container) and a.kind == b.kind:
        item = b.item if a.shapes == () else a.item if b.shapes == () else join(a.item, b.item, facts)
        shapes = a.shapes if a.shapes == b.shapes else None
        return Container(a.kind, item, a.key, shapes, a.count if shapes is None and a.count == b.count else None)
    if isinstance(a, Container) or isinstance(b, Container):
        return Tensor()
    dtype = a.dtype if a.dtype == b.dtype else None
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return Tensor(dtype)
    shape = agree(condition, list(a.shape), list(b.shape), facts)
    same_size = dtype and a.value is not None and b.value is not None and a.shape == b.shape
    value = agree(condition, list(a.value or ()), list(b.value or ()), facts) if same_size else []
    known = any(item is not UNKNOWN for item in value)
    return Tensor(dtype, tuple(None if dim is UNKNOWN else dim for dim in shape), tuple(value) if known else None)


def as_list(value: Any, scope: Scope) -> list[Any]:
    if isinstance(value, list):
        return value
    if isinstance(value, str):
        scope.spend(len(value))
        return list(value)
    raise TypeError(f"{show(value)} is not a list")


def item_at(items: Any, index: Any, scope: Scope) -> Any:
    if items is UNKNOWN:
        return UNKNOWN
    items = as_list(items, scope)
    if index is UNKNOWN or isinstance(index, Expr):
        return items[0] if items and all(item == items[0] for item in items) else UNKNOWN
    if not isinstance(index, int):
        raise TypeError(f"{show(index)} is not an index")
    if not -len(items) <= index < len(items):
        raise IndexError(f"index {index} is outside {show(items)}")
    return items[index]


def items_between(items: Any, limits: list[Any], scope: Scope) -> Any:
    if items is UNKNOWN or any(limit is UNKNOWN or isinstance(limit, Expr) for limit in limits):
        return UNKNOWN
    part = (items if isinstance(items, str) else as_list(items, scope))[slice(*limits)]
    scope.spend(len(part))
    return part


def field(owner: Any, name: str) -> Any:
    if owner is None or owner is UNKNOWN:
        return owner
    if isinstance(owner, NodeInfo) and name in ("op", "opset", "outputs"):
        return getattr(owner, name)
    if not isinstance(owner, Tensor | Container) or name not in (
        "shape",
        "rank",
        "dtype",
        "value",
        "item",
        "kind",
        "length",
    ):
        raise TypeError(f"{show(owner)} has no `.{name}`")
    if name == "dtype":
        return owner.dtype or UNKNOWN
    if name == "length":
        return owner.count if isinstance(owner, Container) and owner.count is not None else UNKNOWN
    if name in ("item", "kind"):
        if isinstance(owner, Container):
            return getattr(owner, name)
        return UNKNOWN if owner == Tensor() else "tensor" if name == "kind" else None
    if name == "value":
        if isinstance(owner, Container):
            return UNKNOWN if owner.shapes is None else [listed(shape) for shape in owner.shapes]
        if owner.value is not None:
            return list(owner.value)
        return UNKNOWN if (size := tracked_size(owner.dtype, owner.shape)) is None else [UNKNOWN] * size
    return UNKNOWN if owner.shape is None else len(owner.shape) if name == "rank" else listed(owner.shape)


def listed(shape: tuple[Any, ...] | None) -> Any:
    """A shape as formulas see it."""
    return UNKNOWN if shape is None else [UNKNOWN if dim is None else dim for dim in shape]
