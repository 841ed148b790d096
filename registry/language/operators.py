"""What the operators of formulas mean for lists, for what is absent and for what is unknown.

Arithmetic on two numbers is in `numbers`. A fault of the formula raises one of `FORMULA_ERRORS`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias, cast

import numpy as np

from ..symbolic import dims, piecewise
from ..symbolic.conditions import Open, Truth
from ..symbolic.dims import Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN, Unknown
from . import numbers
from .kinds import NODE_FIELDS, TENSOR_FIELDS
from .numbers import Ratio, Real, is_number
from .scope import Scope
from .values import (
    NOTHING_KNOWN,
    Container,
    FormulaValue,
    NodeInfo,
    Pending,
    ScalarInput,
    Shape,
    Tensor,
    Value,
    is_same,
    tracked_size,
)

Comparison: TypeAlias = Callable[[FormulaValue, FormulaValue, Scope], Truth]

COMPARE_INTS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NO_VALUE_YET = (Unknown, Pending, ScalarInput)
_NO_NUMBER_YET = (*_NO_VALUE_YET, Open)
_ATOMIC = frozenset([int, bool, str, type(None)])  # Python's `==` on these is ours.
_PLAIN = _ATOMIC | {list, Tensor}  # and so is its truth
_LIMITS = frozenset([int, type(None)])
_MOST_SHOWN = 16  # items of a list, in a message


def show(value: object) -> str:
    """A formula's value or a type, for a message."""
    if isinstance(value, int | Expr):
        return dims.text(value)
    match value:
        case list() | tuple():
            return _show_list(value)
        case Tensor(dtype, None):
            return dtype or "?"
        case Tensor(dtype, shape):
            return f"{dtype or '?'}{show(shape)}"
        case Container(kind, item, None):
            return f"{kind}[{show(item)}]"
        case Container(kind, item, key):
            return f"{kind}[{key}, {show(item)}]"
        case Ratio(top, bottom):
            return f"{_show_operand(top)}/{_show_operand(bottom)}"
        case Real(base) if numbers.whole(value) is not None:
            return show(base)
        case Real() | ScalarInput():
            return "?"
        case Pending(sign, left, right):
            return f"({show(left)} {sign} {show(right)})"
    text = str(value)
    if len(text) > 200:
        return text[:200] + "…"
    return text


def _show_list(items: Sequence[object]) -> str:
    shown = [show(UNKNOWN if item is None else item) for item in items[:_MOST_SHOWN]]
    if len(items) > _MOST_SHOWN:
        shown.append("…")
    return f"[{', '.join(shown)}]"


def _show_operand(size: dims.Dim) -> str:
    if isinstance(size, int):
        return show(size)
    return f"({show(size)})"


def is_undecided(value: FormulaValue) -> bool:
    """Whether arithmetic can say nothing of it."""
    return isinstance(value, _NO_NUMBER_YET)


def truth(value: FormulaValue, facts: Facts) -> Truth:
    if type(value) in _PLAIN:
        return bool(value)
    if isinstance(value, Open):
        return value
    if isinstance(value, _NO_VALUE_YET):
        return UNKNOWN
    if isinstance(value, Expr | Ratio | Real):
        return facts.negate(numbers.equal(value, 0, facts))
    return bool(value)


def arithmetic(sign: str, a: FormulaValue, b: FormulaValue, scope: Scope) -> FormulaValue:
    if is_number(a) and is_number(b):
        return numbers.compute(sign, a, b, scope.facts)
    if is_undecided(a) or is_undecided(b):
        return UNKNOWN
    if sign == "+" and isinstance(a, list) and isinstance(b, list):
        scope.spend(len(a) + len(b))
        return a + b
    if sign == "+" and isinstance(a, str) and isinstance(b, str):
        scope.spend(len(a) + len(b))
        return a + b
    if sign == "*" and isinstance(a, list) and isinstance(b, int | Expr):
        return _repeated(a, b, scope)
    if sign == "*" and isinstance(b, list) and isinstance(a, int | Expr):
        return _repeated(b, a, scope)
    raise TypeError(f"{show(a)} {sign} {show(b)} has no meaning")


def _repeated(items: list[FormulaValue], count: dims.Dim, scope: Scope) -> FormulaValue:
    if not isinstance(count, int):
        return UNKNOWN
    scope.spend(len(items) * max(count, 0))
    return items * count


def signed(sign: str, value: FormulaValue, scope: Scope) -> FormulaValue:
    """`-value` or `+value`."""
    if not is_number(value) and not is_undecided(value):
        raise TypeError(f"{sign}{show(value)} has no meaning")
    if sign == "-":
        return arithmetic("*", value, -1, scope)
    return arithmetic("*", value, 1, scope)


def equal(a: FormulaValue, b: FormulaValue, scope: Scope) -> Truth:
    if type(a) in _ATOMIC and type(b) in _ATOMIC:
        return a == b
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if a is None or b is None:
        return a is b
    if isinstance(a, list) and isinstance(b, list):
        scope.spend(len(a))
        if _ATOMIC.issuperset(map(type, a + b)):
            return a == b
        return len(a) == len(b) and scope.facts.all_of([equal(p, q, scope) for p, q in zip(a, b)])
    if is_number(a) and is_number(b):
        return numbers.equal(a, b, scope.facts)
    if is_undecided(a) or is_undecided(b):
        return a == b or UNKNOWN
    return type(a) is type(b) and bool(a == b)


def _at_most(a: FormulaValue, b: FormulaValue, scope: Scope, sign: str) -> Truth:
    if not (is_number(a) and is_number(b)):
        if is_undecided(a) or is_undecided(b):
            return UNKNOWN
        raise TypeError(f"{show(a)} {sign} {show(b)} has no meaning")
    facts = scope.facts
    if sign in (">", ">="):
        a, b = b, a
    if sign in ("<=", ">="):
        return numbers.at_most(a, b, facts)
    is_nan = any(isinstance(side, np.floating) and np.isnan(side) for side in (a, b))
    return not is_nan and facts.negate(numbers.at_most(b, a, facts))


def _is_in(item: FormulaValue, items: FormulaValue, scope: Scope) -> Truth:
    if items is UNKNOWN or (item is UNKNOWN and isinstance(items, str)):
        return UNKNOWN
    if isinstance(items, str):
        if not isinstance(item, str):
            raise TypeError(f"{show(item)} is no text, and can't be in {show(items)}")
        return item in items
    listed = as_list(items, scope)
    scope.spend(len(listed))
    if type(item) in _ATOMIC and _ATOMIC.issuperset(map(type, listed)):
        return item in listed
    return scope.facts.any_of([equal(item, each, scope) for each in listed])


def _opposite(comparison: Comparison) -> Comparison:
    return lambda a, b, scope: scope.facts.negate(comparison(a, b, scope))


COMPARISONS: dict[str, Comparison] = {
    "==": equal,
    "is": equal,
    "!=": _opposite(equal),
    "is not": _opposite(equal),
    "in": _is_in,
    "not in": _opposite(_is_in),
    **{sign: partial(_at_most, sign=sign) for sign in ("<", "<=", ">", ">=")},
}


def compare(sign: str, a: FormulaValue, b: FormulaValue, scope: Scope) -> Truth:
    if type(a) is int and type(b) is int and sign in COMPARE_INTS:
        return COMPARE_INTS[sign](a, b)
    return COMPARISONS[sign](a, b, scope)


def agree(condition: Truth, a: FormulaValue, b: FormulaValue, facts: Facts) -> FormulaValue:
    """What is known of `a if condition else b`, where the condition is open or unknown."""
    if isinstance(a, list) and isinstance(b, list) and len(a) == len(b):
        return [agree(condition, p, q, facts) for p, q in zip(a, b)]
    if is_same(a, b):
        return a
    if isinstance(a, bool | Open) and isinstance(b, bool | Open):
        return facts.any_of([facts.all_of([condition, a]), facts.all_of([facts.negate(condition), b])])
    if isinstance(a, int | Expr) and isinstance(b, int | Expr):
        size = piecewise.choose(facts, condition, +a, +b)
        if size is not None:
            return size
    return UNKNOWN


def join(a: Value, b: Value, facts: Facts, condition: Truth = UNKNOWN) -> Value:
    """What is known of a thing that is `a` where the condition holds and `b` elsewhere. A dim may be None."""
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return _join_tensors(a, b, facts, condition)
    if isinstance(a, Container) and isinstance(b, Container) and a.kind == b.kind:
        return _join_containers(a, b, facts)
    return NOTHING_KNOWN


def _join_containers(a: Container, b: Container, facts: Facts) -> Container:
    if a.shapes == ():  # An empty sequence says nothing of what it may hold.
        item = b.item
    elif b.shapes == ():
        item = a.item
    else:
        item = join(a.item, b.item, facts)
    if a.shapes is not None and a.shapes == b.shapes:
        return Container(a.kind, item, a.key, a.shapes)
    if a.count == b.count:
        return Container(a.kind, item, a.key, length=a.count)
    return Container(a.kind, item, a.key)


def _join_tensors(a: Tensor, b: Tensor, facts: Facts, condition: Truth) -> Tensor:
    dtype = a.dtype if a.dtype == b.dtype else None
    if a.shape is None or b.shape is None or len(a.shape) != len(b.shape):
        return Tensor(dtype)
    sizes = [agree(condition, p, q, facts) for p, q in zip(a.shape, b.shape)]
    shape = tuple(size if isinstance(size, int | Expr) else None for size in sizes)
    if dtype and a.value is not None and b.value is not None and a.shape == b.shape:
        elements = tuple(agree(condition, p, q, facts) for p, q in zip(a.value, b.value))
        if any(element is not UNKNOWN for element in elements):
            return Tensor(dtype, shape, elements)
    return Tensor(dtype, shape)


def as_list(value: FormulaValue, scope: Scope) -> list[FormulaValue]:
    if isinstance(value, list):
        return value
    if isinstance(value, str):
        scope.spend(len(value))
        return list(value)
    raise TypeError(f"{show(value)} is not a list")


def item_at(items: FormulaValue, index: FormulaValue, scope: Scope) -> FormulaValue:
    if items is UNKNOWN:
        return UNKNOWN
    items = as_list(items, scope)
    if isinstance(index, int):
        if not -len(items) <= index < len(items):
            raise IndexError(f"index {index} is outside {show(items)}")
        return items[index]
    if not is_undecided(index) and not isinstance(index, Expr):
        raise TypeError(f"{show(index)} is not an index")
    if items and all(is_same(item, items[0]) for item in items):
        return items[0]
    return UNKNOWN


def items_between(items: FormulaValue, limits: Sequence[FormulaValue], scope: Scope) -> FormulaValue:
    if items is UNKNOWN:
        return UNKNOWN
    if not _LIMITS.issuperset(map(type, limits)) and any(is_undecided(x) or isinstance(x, Expr) for x in limits):
        return UNKNOWN
    if not isinstance(items, str):
        items = as_list(items, scope)
    part = items[slice(*cast(list[int], limits))]  # Python refuses any other kind of limit.
    scope.spend(len(part))
    return part


def field(owner: FormulaValue, name: str) -> FormulaValue:
    """`owner.name`. Every field of what is absent is absent, and of what is unknown, unknown."""
    if isinstance(owner, Tensor) and name in TENSOR_FIELDS:
        return FIELDS_OF_TENSORS[name](owner)
    if owner is None or owner is UNKNOWN:
        return owner
    if isinstance(owner, Container) and name in TENSOR_FIELDS:
        return _container_field(owner, name)
    if isinstance(owner, NodeInfo) and name in NODE_FIELDS:
        return getattr(owner, name)
    raise TypeError(f"{show(owner)} has no `.{name}`")


def _elements(tensor: Tensor) -> FormulaValue:
    if tensor.value is not None:
        return list(tensor.value)
    if (size := tracked_size(tensor.dtype, tensor.shape)) is not None:
        return [UNKNOWN] * size
    return UNKNOWN


FIELDS_OF_TENSORS: dict[str, Callable[[Tensor], FormulaValue]] = {
    "value": _elements,
    "shape": lambda tensor: listed(tensor.shape),
    "ramp": lambda tensor: UNKNOWN if tensor.ramp is None else list(tensor.ramp),
    "rank": lambda tensor: UNKNOWN if tensor.shape is None else len(tensor.shape),
    "dtype": lambda tensor: tensor.dtype or UNKNOWN,
    "length": lambda tensor: UNKNOWN,
    # That of which nothing is known may be a container.
    "kind": lambda tensor: UNKNOWN if tensor == NOTHING_KNOWN else "tensor",
    "item": lambda tensor: UNKNOWN if tensor == NOTHING_KNOWN else None,
}


def _container_field(container: Container, name: str) -> FormulaValue:
    match name:
        case "value" if container.shapes is not None:
            return [listed(shape) for shape in container.shapes]
        case "length" if container.count is not None:
            return container.count
        case "dtype":
            return container.dtype or UNKNOWN
        case "kind":
            return container.kind
        case "item":
            return container.item
    return UNKNOWN


def listed(shape: Shape | None) -> list[FormulaValue] | Unknown:
    """A shape as formulas see it."""
    if shape is None:
        return UNKNOWN
    return [UNKNOWN if dim is None else dim for dim in shape]
