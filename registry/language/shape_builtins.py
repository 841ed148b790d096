"""ONNX's rules for axes, behind the built-in functions: broadcasting, slicing and Einsum."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from ..diagnostics import fault
from ..symbolic import dims
from ..symbolic.conditions import Open, Within
from ..symbolic.dims import Dim, Expr
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN, Unknown
from .operators import as_list, is_undecided, show
from .scope import Scope
from .values import FormulaValue

_MOST_BROADCAST = 6  # sizes under one `max`; the work of a proof grows with their square
_FAR_END = 10**9  # Exporters write such an index for "to the end".
_LONG_TABLE = 256  # rows
_LONG_TEXT = 60  # characters of a size, from which a search for a shorter spelling pays
_LAST_ENDS = (2**31 - 1, 2**63 - 1)  # of a slice
_EINSUM_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")


def checked_axis(axis: FormulaValue, rank: int) -> int:
    """The axis, counted from the front."""
    if not isinstance(axis, int) or not -rank <= axis < rank:
        raise fault("bad-axis", f"axis {show(axis)} is outside rank {rank}", axis=show(axis), rank=rank)
    return axis % rank


def as_size(value: FormulaValue) -> Dim:
    if isinstance(value, bool):
        return int(value)
    if not isinstance(value, Dim):
        raise TypeError(f"{show(value)} is not an integer")
    return value


def broadcast(scope: Scope, shapes: Sequence[FormulaValue]) -> list[FormulaValue] | Unknown:
    if UNKNOWN in shapes:
        return UNKNOWN
    lists = [as_list(shape, scope) for shape in shapes]
    rank = max(map(len, lists), default=0)
    scope.spend(rank * len(lists))
    sizes: list[Dim | Unknown] = [1] * rank
    for shape in lists:
        for axis, size in enumerate(shape, rank - len(shape)):
            if type(size) not in dims.TYPES:
                size = UNKNOWN if is_undecided(size) else as_size(size)
            so_far = sizes[axis]
            if type(so_far) is int and so_far == 1:
                sizes[axis] = size
            elif size is not so_far and not (type(size) is int and size == 1):
                sizes[axis] = _broadcast_sizes(scope, so_far, size, lists)
    return list(sizes)


def _broadcast_sizes(scope: Scope, a: Dim | Unknown, b: Dim | Unknown, shapes: Sequence[object]) -> Dim | Unknown:
    facts = scope.facts
    if dims.is_same(a, b):
        return a
    if a is UNKNOWN:
        return _beside_unknown(b, facts)
    if b is UNKNOWN:
        return _beside_unknown(a, facts)
    if sum(len(dims.arguments(size)) for size in (a, b) if isinstance(size, dims.Greatest)) >= _MOST_BROADCAST:
        return UNKNOWN
    if not scope.require(facts.any_of([facts.equal(a, b), facts.equal(a, 1), facts.equal(b, 1)])):
        shown = tuple(map(show, shapes))
        cause = f"{' and '.join(shown)} don't broadcast: {show(a)} and {show(b)} differ, and neither is 1"
        raise fault("shape-mismatch", cause, shapes=shown)
    a, b = facts.plainest_first(a, b)
    for size, other in ((a, b), (b, a)):
        if facts.equal(size, 1) is False or facts.equal(other, 1) is True or facts.equal(size, other) is True:
            return size
    for size, other in ((a, b), (b, a)):  # 0 with 1 gives 0, which is not their maximum
        is_safe = facts.given(facts.equal(other, 1)).surely_at_most(1, size)
        if not is_safe and facts.assume(facts.at_most(1, size)) is UNKNOWN:
            return UNKNOWN
    return facts.maximum(a, b)


def _beside_unknown(size: Dim | Unknown, facts: Facts) -> Dim | Unknown:
    if size is not UNKNOWN and facts.equal(size, 1) is False:
        return size
    return UNKNOWN


def slice_length(facts: Facts, size: Dim, start: Dim, end: Dim, step: Dim) -> Dim | Unknown:
    """Clamps as ONNX Runtime does: an end of INT_MAX runs to the last element in either direction."""
    if step == 0:
        raise fault("unmet-condition", "the step of a slice is 0")
    if any(map(dims.data_values, (start, end, step))):
        start, end, step = limits = tuple(map(facts.simplify, (start, end, step)))
        if any(map(dims.data_values, limits)):  # With signs that are not known, a formula would help no one.
            return facts.shared(("slice", size, *limits), most=size)
    forward = facts.surely_at_most(0, step)
    if not forward and not facts.surely_at_most(step, 0):
        return UNKNOWN
    first = _from_start(start, size, facts)
    if forward:
        low = facts.maximum(first, 0)
        high = facts.minimum(_from_start(end, size, facts), size)
    else:
        high = facts.minimum(facts.maximum(first, 0), dims.add(size, -1))
        low = -1
        if end not in _LAST_ENDS:
            low = facts.maximum(_from_start(end, size, facts), -1)
        step = dims.negate(step)
    span = facts.maximum(dims.subtract(high, low), 0)
    length = facts.floor_divide(dims.add(span, dims.add(step, -1)), step)
    if len(dims.text(length)) > _LONG_TEXT:
        return facts.shortest(length)
    return length


def _from_start(index: Dim, size: Dim, facts: Facts) -> Dim:
    """An index counted from the start of the axis, and not yet clamped."""
    if isinstance(index, int) and index >= dims.MAX_SIZE:
        return size
    if isinstance(index, int) and index <= -dims.MAX_SIZE:
        return -1
    if isinstance(index, int) and index >= _FAR_END and facts.assume(facts.at_most(size, index)) is True:
        return size
    negative = facts.at_most(index, -1)
    if isinstance(negative, Open):  # mostly it is open only because a size may be 0, as in `x[:n - 1]`
        usual = facts.given(facts.all_of(Within(name, 1, None) for name in dims.symbols(index))).restate(negative)
        if isinstance(usual, Open) and _counts_back_in_a_table(index, size, facts):
            usual = False
        if usual is True and facts.assume(negative) is True:
            negative = True
        elif usual is False and facts.assume(facts.negate(negative)) is True:
            negative = False
    if negative is True:
        return dims.add(index, size)
    if negative is False:
        return index
    one_if_negative = facts.minimum(facts.maximum(dims.negate(index), 0), 1)
    return dims.add(index, dims.multiply(size, one_if_negative))


def _counts_back_in_a_table(index: Dim, size: Dim, facts: Facts) -> bool:
    """As in `table[1000 - n:]`: the axis is fixed, and the index is negative only for sizes that outgrow it."""
    if not isinstance(size, int) or size < _LONG_TABLE:
        return False
    small = facts.all_of(Within(name, None, _LONG_TABLE // 2) for name in dims.symbols(index))
    return facts.given(small).surely_at_most(0, index)


def einsum(scope: Scope, equation: str, shapes: list[FormulaValue]) -> FormulaValue:
    """As in ONNX Runtime, the sizes of one letter broadcast between operands. The letter `.` stands for `...`."""
    left, _, right = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    if not all(map(_EINSUM_TERM.fullmatch, (*terms, right))):
        raise fault("bad-attribute", f"`{equation}` is no Einsum equation")
    if len(terms) != len(shapes):
        raise fault("shape-mismatch", f"`{equation}` has {len(terms)} operands, and the node has {len(shapes)}")
    found: dict[str, list[FormulaValue]] = {".": []}
    for term, shape in zip(terms, shapes):
        for letter, part in _sizes_by_letter(term, shape, equation, scope):
            found.setdefault(letter, []).append(part)
    sizes = {letter: broadcast(scope, parts) for letter, parts in found.items()}
    wanted = _result_letters(equation)
    if stray := set(wanted) - set(sizes):
        raise fault("bad-attribute", f"`{min(stray)}` in the result of `{equation}` is in no operand")
    result: list[FormulaValue] = []
    for letter in wanted:
        if (part := sizes[letter]) is UNKNOWN:
            return UNKNOWN
        result += part
    return result


def _result_letters(equation: str) -> str:
    """Without an arrow, the result has `...` and then the letters that stand only once."""
    left, arrow, right = equation.replace(" ", "").partition("->")
    if arrow:
        return right.replace("...", ".")
    return "." + "".join(sorted(letter for letter in left if letter.isalpha() and left.count(letter) == 1))


def einsum_macs(scope: Scope, equation: str, shapes: list[FormulaValue]) -> Dim | Unknown:
    """As torch computes it: each operand in turn is multiplied into the result so far.

    That is a matrix product only if it sums over an axis that both have. An axis that one has alone, and that nothing
    later needs, is summed beforehand. So `ij,jk->i` costs i * j, and `i,j->ij` costs nothing.
    """
    einsum(scope, equation, shapes)  # It refuses an equation that does not fit the shapes.
    terms = equation.replace(" ", "").partition("->")[0].split(",")
    if len(terms) == 1:
        return 0
    operands: list[set[_Axis]] = []
    sizes: dict[_Axis, Dim] = {}
    for term, shape in zip(terms, shapes):
        axes = _long_axes(term, shape, equation, scope)
        if axes is None:
            return UNKNOWN
        operands.append(set(axes))
        for axis, size in axes.items():
            joined = broadcast(scope, [[sizes.get(axis, 1)], [size]])
            if not isinstance(joined, list) or not isinstance(joined[0], int | Expr):
                return UNKNOWN
            sizes[axis] = joined[0]
    wanted = _result_letters(equation)
    in_result = {axis for axis in sizes if axis.letter in wanted}
    total: Dim = 0
    held, *rest = operands
    for index, operand in enumerate(rest):
        kept = (held | operand) & in_result.union(*rest[index + 1 :])
        if summed := (held & operand) - kept:
            total = dims.add(total, reduce(dims.multiply, [sizes[axis] for axis in sorted(kept | summed)]))
        held = kept
    return total


class _Axis(NamedTuple):
    letter: str
    from_end: int  # among the axes of `...`; 0 for any other letter


def _long_axes(term: str, shape: FormulaValue, equation: str, scope: Scope) -> dict[_Axis, Dim] | None:
    """The axes of one operand, without those of size 1. None if a size is not known."""
    axes: dict[_Axis, Dim] = {}
    for letter, part in _sizes_by_letter(term, shape, equation, scope):
        if not isinstance(part, list):
            return None
        for from_end, size in enumerate(reversed(part)):
            if not isinstance(size, Dim):
                return None
            if size != 1:
                axes[_Axis(letter, from_end)] = size
    return axes


def _sizes_by_letter(term: str, shape: FormulaValue, equation: str, scope: Scope) -> list[tuple[str, FormulaValue]]:
    """Each letter of one operand, with the list of the sizes that it stands for."""
    letters = term.replace("...", ".")
    if shape is UNKNOWN:
        return [(letter, UNKNOWN if letter == "." else [UNKNOWN]) for letter in letters]
    shape = as_list(shape, scope)
    spare = len(shape) - len(letters.replace(".", ""))
    if spare < 0 or (spare and "." not in letters):
        raise fault("shape-mismatch", f"`{term}` in `{equation}` does not fit {show(shape)}")
    parts: list[tuple[str, FormulaValue]] = []
    at = 0
    for letter in letters:
        width = spare if letter == "." else 1
        parts.append((letter, shape[at : at + width]))
        at += width
    return parts
