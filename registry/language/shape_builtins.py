"""The built-in functions that hold ONNX's rules for axes: broadcasting, slicing and Einsum."""

from __future__ import annotations

import re
from functools import reduce
from typing import Any

from ..diagnostics import fault
from ..symbolic import dims
from ..symbolic.conditions import Open, Within
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN
from .operators import as_list, show
from .scope import Scope

_MOST_BROADCAST = 6  # sizes under one `max`; the work of a proof grows with their square


def checked_axis(axis: Any, rank: int) -> int:
    if not isinstance(axis, int) or not -rank <= axis < rank:
        raise fault("bad-axis", f"axis {show(axis)} is outside rank {rank}")
    return axis % rank


def _size(value: Any) -> Any:
    if value is not UNKNOWN and not isinstance(value, int | Expr):
        raise TypeError(f"{show(value)} is not an integer")
    return int(value) if isinstance(value, bool) else value


def broadcast(scope: Scope, *shapes: Any) -> Any:
    if any(shape is UNKNOWN for shape in shapes):
        return UNKNOWN
    rank = max((len(as_list(shape, scope)) for shape in shapes), default=0)
    scope.spend(rank * len(shapes))
    columns = zip(*([1] * (rank - len(shape)) + shape for shape in shapes))
    return [reduce(lambda a, b: _broadcast_sizes(scope, a, b, shapes), map(_size, column)) for column in columns]


def _broadcast_sizes(scope: Scope, a: Any, b: Any, shapes: Any) -> Any:
    facts = scope.facts
    if a == b or b == 1:
        return a
    if a == 1:
        return b
    if a is UNKNOWN or b is UNKNOWN:
        other = b if a is UNKNOWN else a
        return other if facts.equal(other, 1) is False else UNKNOWN
    if sum(len(dims.arguments(size)) for size in (a, b) if isinstance(size, dims.Greatest)) >= _MOST_BROADCAST:
        return UNKNOWN
    if not scope.require(facts.any_of([facts.equal(a, b), facts.equal(a, 1), facts.equal(b, 1)])):
        listing = " and ".join(map(show, shapes))
        raise fault("shape-mismatch", f"{listing} don't broadcast: {show(a)} and {show(b)} differ, and neither is 1")
    a, b = facts.plainest_first(a, b)
    for size, other in ((a, b), (b, a)):
        if facts.equal(size, 1) is False or facts.equal(other, 1) is True or facts.equal(size, other) is True:
            return size
    for size, other in ((a, b), (b, a)):  # 0 with 1 gives 0, which is not their maximum
        is_safe = facts.given(facts.equal(other, 1)).surely_at_most(1, size)
        if not is_safe and facts.assume(facts.at_most(1, size)) is UNKNOWN:
            return UNKNOWN
    return facts.maximum(a, b)


def slice_length(scope: Scope, size: Any, start: Any, end: Any, step: Any) -> Any:
    """Clamps as ONNX Runtime does: an end of INT_MAX runs to the last element in either direction."""
    facts = scope.facts
    size, start, end, step = map(_size, (size, start, end, step))
    if step == 0:
        raise fault("unmet-condition", "the step of a slice is 0")
    forward = facts.surely_at_most(0, step)
    if not forward and not facts.surely_at_most(step, 0):
        return UNKNOWN
    first = _from_start(start, size, facts)
    if forward:
        low = facts.maximum(first, 0)
        high = facts.minimum(_from_start(end, size, facts), size)
    else:
        high = facts.minimum(facts.maximum(first, 0), dims.add(size, -1))
        low = -1 if end in (2**31 - 1, 2**63 - 1) else facts.maximum(_from_start(end, size, facts), -1)
        step = dims.negate(step)
    span = facts.maximum(dims.subtract(high, low), 0)
    return facts.floor_divide(dims.add(span, dims.add(step, -1)), step)


def _from_start(index: Dim, size: Dim, facts: Facts) -> Dim:
    """An index counted from the start of the axis, and not yet clamped."""
    if isinstance(index, int) and abs(index) >= dims.MAX_SIZE:
        return size if index > 0 else -1
    negative = facts.at_most(index, -1)
    if isinstance(negative, Open):  # mostly it is open only because a size may be 0, as in `x[:n - 1]`
        usual = facts.given(facts.all_of(Within(name, 1, None) for name in dims.symbols(index))).restate(negative)
        if isinstance(usual, bool) and facts.assume(negative if usual else facts.negate(negative)) is True:
            negative = usual
    if isinstance(negative, bool):
        return dims.add(index, size) if negative else index
    flag = facts.minimum(facts.maximum(dims.negate(index), 0), 1)
    return dims.add(index, dims.multiply(size, flag))


def einsum(scope: Scope, equation: Any, shapes: Any) -> Any:
    """As in ONNX Runtime, the sizes of one letter broadcast between operands."""
    left, arrow, right = str(equation).replace(" ", "").partition("->")
    operands = left.split(",")
    if not all(re.fullmatch(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*", term) for term in (*operands, right)):
        raise fault("bad-attribute", f"`{equation}` is no Einsum equation")
    if len(operands) != len(as_list(shapes, scope)):
        raise fault("shape-mismatch", f"`{equation}` has {len(operands)} operands, and the node has {len(shapes)}")
    found: dict[str, list[Any]] = {".": []}
    for term, shape in zip(operands, shapes):
        letters = term.replace("...", ".")
        count = len(letters.replace(".", ""))
        spare = 0 if shape is UNKNOWN else len(as_list(shape, scope)) - count
        if spare < 0 or (spare and "." not in letters):
            raise fault("shape-mismatch", f"`{term}` in `{equation}` does not fit {show(shape)}")
        at = 0
        for letter in letters:
            width = spare if letter == "." else 1
            missing = UNKNOWN if letter == "." else [UNKNOWN]
            found.setdefault(letter, []).append(missing if shape is UNKNOWN else shape[at : at + width])
            at += width
    sizes = {letter: broadcast(scope, *parts) for letter, parts in found.items()}
    once = sorted(letter for letter in sizes if letter != "." and left.count(letter) == 1)
    wanted = right.replace("...", ".") if arrow else [".", *once]
    if stray := set(wanted) - set(sizes):
        raise fault("bad-attribute", f"`{min(stray)}` in the result of `{equation}` is in no operand")
    if any(sizes[letter] is UNKNOWN for letter in wanted):
        return UNKNOWN
    return [size for letter in wanted for size in sizes[letter]]
