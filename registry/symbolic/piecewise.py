"""One formula for a size that an open condition picks, as in padding only where a size is not a multiple.

Sizes have no `if`. So `choose` looks for a size that agrees with each side where that side is picked: one of the two,
their `min` or `max`, or a quotient that is rounded up. It proves each candidate in every case before it gives it.

    >>> logic, n = Logic(), dims.symbol("n")
    >>> dims.text(choose(logic, logic.at_most(n, 8), n, 8))
    'min(n, 8)'
    >>> whole = dims.floor_divide(n, 4)
    >>> dims.text(choose(logic, logic.equal(dims.modulo(n, 4), 0), whole, dims.add(whole, 1)))
    '(n + 3)//4'
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from . import conditions, dims
from .conditions import AllOf, AnyOf, Differs, Open, Truth
from .dims import Dim, FloorDiv, Mod, Symbol
from .solver import Logic
from .unknown import UNKNOWN

_MAX_TEXT = 120  # longer sizes and conditions are not tried


class _Piece(NamedTuple):
    """One case of the condition: what is known there, and the size that is wanted."""

    logic: Logic
    size: Dim


class _Division(NamedTuple):
    """`top // bottom`, which counts as exact where it leaves `rest`."""

    top: Dim
    bottom: int
    rest: int


def choose(logic: Logic, condition: Truth, a: Dim, b: Dim) -> Dim | None:
    """One size that is `a` where the condition holds and `b` elsewhere, if there is a plain one."""
    if a == b:
        return a
    if condition is UNKNOWN:
        return None
    yes, no = logic.given(condition), logic.given(logic.negate(condition))
    if yes.equal(a, b) is True:
        return b
    if no.equal(a, b) is True:
        return a
    if yes.surely_at_most(b, a) and no.surely_at_most(a, b):
        return logic.maximum(a, b)
    if yes.surely_at_most(a, b) and no.surely_at_most(b, a):
        return logic.minimum(a, b)
    if isinstance(condition, Open):
        return _one_size(logic, condition, a, b)
    return None


def _one_size(logic: Logic, condition: Open, a: Dim, b: Dim) -> Dim | None:
    """A size that is `a` where the condition holds and `b` elsewhere."""
    # The formula holds both sides, so each must have a value where the other is picked.
    names = dims.symbols(a) | dims.symbols(b)
    if _may_divide_by_zero(a) or _may_divide_by_zero(b) or (names & logic.fresh_names) - conditions.symbols(condition):
        return None
    if conditions.has_data_value(condition):
        return None
    if max(len(dims.text(a)), len(dims.text(b)), len(str(condition))) > _MAX_TEXT:
        return None
    opposite = logic.negate(condition)
    pieces = [_Piece(logic.given(case), a) for case in _alternatives(condition)]
    pieces += [_Piece(logic.given(case), b) for case in _alternatives(opposite)]
    try:
        for guess in dict.fromkeys(piece.logic.simplify(piece.size) for piece in pieces):
            if all(piece.logic.equal(guess, piece.size) is True for piece in pieces):
                return guess
        return _by_remainder(condition, pieces)
    except dims.TooLargeError:
        return None


def as_number(logic: Logic, condition: Open) -> Dim | None:
    """1 where the condition holds, and 0 elsewhere."""
    if (size := choose(logic, condition, 1, 0)) is not None:
        return size
    if len(str(condition)) > _MAX_TEXT:
        return None
    return _flag(logic, condition)


def _may_divide_by_zero(dim: Dim) -> bool:
    for atom in dims.atoms(dim):
        if isinstance(atom, FloorDiv | Mod) and not isinstance(dims.arguments(atom)[1], int):
            return True
        if not isinstance(atom, Symbol) and any(map(_may_divide_by_zero, dims.arguments(atom))):
            return True
    return False


def _alternatives(truth: Truth) -> tuple[Truth, ...]:
    if isinstance(truth, AnyOf):
        return truth.parts
    return (truth,)


def _by_remainder(condition: Open, pieces: list[_Piece]) -> Dim | None:
    """Where each case says whether a division is exact: the size of the others, plus a fixed step where it is."""
    for top, bottom, rest in _divisions(condition):
        exact = [piece.logic.equal(dims.modulo(top, bottom), rest) for piece in pieces]
        if not all(isinstance(truth, bool) for truth in exact) or all(exact):
            continue
        here = dims.floor_divide(dims.add(top, -rest), bottom)
        before = dims.floor_divide(dims.add(top, -rest - 1), bottom)
        one_if_exact = dims.subtract(here, before)
        usual = pieces[exact.index(False)].size
        gaps = [_Piece(piece.logic, dims.subtract(piece.size, usual)) for piece in pieces]
        for step in dict.fromkeys(gap.logic.bounds.range(gap.size)[0] for gap in gaps):
            wanted = [step if is_exact else 0 for is_exact in exact]
            if all(gap.logic.equal(gap.size, size) is True for gap, size in zip(gaps, wanted)):
                return dims.add(usual, one_if_exact, step)
    return None


def _divisions(condition: Open) -> Iterator[_Division]:
    """Each division by a number, with a rest that may mean it is exact: `-n % 4` is kept as `3 - (n + 3) % 4`."""
    if isinstance(condition, AllOf | AnyOf):
        yield from (division for part in condition.parts for division in _divisions(part))
        return
    for monomial in dims.terms(condition.base):
        if len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            top, bottom = dims.arguments(monomial[0])
            if isinstance(bottom, int):
                yield _Division(top, bottom, 0)
                yield _Division(top, bottom, bottom - 1)


def _flag(logic: Logic, condition: Open) -> Dim:
    """Any condition as 1 or 0: a margin that is positive just where it holds, clamped with `min` and `max`."""
    if isinstance(condition, AllOf):
        return reduce(logic.minimum, [_flag(logic, part) for part in condition.parts])
    if isinstance(condition, AnyOf):
        return reduce(logic.maximum, [_flag(logic, part) for part in condition.parts])
    if isinstance(condition, Differs):
        gap = dims.subtract(condition.base, condition.value)
        return logic.minimum(logic.maximum(gap, dims.negate(gap)), 1)
    margins = []
    if condition.low is not None:
        margins.append(dims.subtract(condition.base, condition.low - 1))
    if condition.high is not None:
        margins.append(dims.subtract(condition.high + 1, condition.base))
    return logic.minimum(logic.maximum(reduce(logic.minimum, margins), 0), 1)
