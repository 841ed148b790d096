"""One formula for a size that an open condition picks, as in padding only where a size is not a multiple."""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from . import conditions, dims
from .conditions import AllOf, AnyOf, Differs, Open, Truth
from .dims import Dim, FloorDiv, Mod, Symbol
from .solver import Logic
from .unknown import UNKNOWN

_MAX_TEXT = 120  # longer sizes and conditions are not tried


def choose(logic: Logic, condition: Truth, a: Dim, b: Dim) -> Dim | None:
    """One size that is `a` where the condition holds and `b` elsewhere, if there is a plain one."""
    if a == b or condition is UNKNOWN:
        return a if a == b else None
    yes, no = logic.given(condition), logic.given(logic.negate(condition))
    if yes.equal(a, b) is True:
        return b
    if no.equal(a, b) is True:
        return a
    if yes.surely_at_most(b, a) and no.surely_at_most(a, b):
        return logic.maximum(a, b)
    if yes.surely_at_most(a, b) and no.surely_at_most(b, a):
        return logic.minimum(a, b)
    return _one_size(logic, condition, a, b) if isinstance(condition, Open) else None


def _one_size(logic: Logic, condition: Open, a: Dim, b: Dim) -> Dim | None:
    """A size that is `a` where the condition holds and `b` elsewhere."""
    # The formula holds both sides, so each must have a value where the other is picked.
    names = dims.symbols(a) | dims.symbols(b)
    if _may_divide_by_zero(a) or _may_divide_by_zero(b) or (names & logic.fresh_names) - conditions.symbols(condition):
        return None
    if max(len(dims.text(a)), len(dims.text(b)), len(str(condition))) > _MAX_TEXT:
        return None
    sides = ((condition, a), (logic.negate(condition), b))
    cases = [(logic.given(case), size) for side, size in sides for case in _alternatives(side)]
    try:
        for guess in dict.fromkeys(case.simplify(size) for case, size in cases):
            if all(case.equal(guess, size) is True for case, size in cases):
                return guess
        return next(_by_remainder(condition, cases), None)
    except dims.TooLargeError:
        return None


def as_number(logic: Logic, condition: Open) -> Dim | None:
    """1 where the condition holds, and 0 elsewhere."""
    if (size := choose(logic, condition, 1, 0)) is not None:
        return size
    return _flag(logic, condition) if len(str(condition)) <= _MAX_TEXT else None


def _may_divide_by_zero(dim: Dim) -> bool:
    atoms = [atom for monomial in dims.terms(dim) for atom in monomial if not isinstance(atom, Symbol)]
    return any(
        (isinstance(atom, FloorDiv | Mod) and not isinstance(dims.arguments(atom)[1], int))
        or any(map(_may_divide_by_zero, dims.arguments(atom)))
        for atom in atoms
    )


def _alternatives(truth: Truth) -> tuple[Truth, ...]:
    return truth.parts if isinstance(truth, AnyOf) else (truth,)


def _by_remainder(condition: Open, cases: list[tuple[Logic, Dim]]) -> Iterator[Dim]:
    """Where each case says whether a division leaves a rest: one case's size, with the quotient rounded up."""
    for top, bottom, rest in _divisions(condition):
        exact = [case.equal(dims.modulo(top, bottom), rest) for case, _ in cases]
        if not all(isinstance(truth, bool) for truth in exact) or all(exact):
            continue
        here, before = (dims.floor_divide(dims.add(top, -rest - back), bottom) for back in (0, 1))
        lack = dims.subtract(here, before)  # 1 if exact, else 0
        usual = cases[exact.index(False)][1]
        gaps = [dims.subtract(size, usual) for _, size in cases]
        for step in dict.fromkeys(case.bounds.range(gap)[0] for (case, _), gap in zip(cases, gaps)):
            if all(
                case.equal(gap, step * (truth is True)) is True for (case, _), gap, truth in zip(cases, gaps, exact)
            ):
                yield dims.add(usual, lack, step)


def _divisions(condition: Open) -> Iterator[tuple[Dim, int, int]]:
    """Each division by a number, with a rest that may mean it is exact: `-n % 4` is kept as `3 - (n + 3) % 4`."""
    if isinstance(condition, AllOf | AnyOf):
        yield from (division for part in condition.parts for division in _divisions(part))
        return
    for monomial in dims.terms(condition.base):
        if len(monomial) == 1 and isinstance(monomial[0], FloorDiv):
            top, bottom = dims.arguments(monomial[0])
            if isinstance(bottom, int):
                yield from ((top, bottom, 0), (top, bottom, bottom - 1))


def _flag(logic: Logic, condition: Open) -> Dim:
    if isinstance(condition, AllOf | AnyOf):
        pick = logic.minimum if isinstance(condition, AllOf) else logic.maximum
        return reduce(pick, [_flag(logic, part) for part in condition.parts])
    if isinstance(condition, Differs):
        gap = dims.subtract(condition.base, condition.value)
        return logic.minimum(logic.maximum(gap, dims.negate(gap)), 1)
    margins = [] if condition.low is None else [dims.subtract(condition.base, condition.low - 1)]
    margins += [] if condition.high is None else [dims.subtract(condition.high + 1, condition.base)]
    return logic.minimum(logic.maximum(reduce(logic.minimum, margins), 0), 1)
