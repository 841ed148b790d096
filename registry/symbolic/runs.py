"""Exact answers about one size, for all of its values at once.

A *run* is a Python `range` of values. On a suitable run, any formula of one name is a polynomial in the index `k` of
the run: on the odd numbers `1 + 2*k`, the formula `n//2` is just `k`. So a formula is computed on a whole run, and
where a step has no single answer the run is split and each part tried again. A division splits it by residue, and a
`min`, a `max` or a comparison at the value where the answer changes. A few parts thus cover all 2**31 values:

    >>> from opsheet.registry.symbolic import conditions
    >>> n = dims.symbol("n")
    >>> is_multiple = conditions.within(dims.modulo(n, 4), 0, 0)
    >>> where(is_multiple, [range(1, 100)], {"n": ITSELF})
    [range(4, 100, 4)]

Nothing here is an estimate. A question that needs too many parts raises `TooLargeError`.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, TypeAlias, TypeVar

from . import dims
from .conditions import AllOf, AnyOf, Differs, Open
from .dims import Dim, Expr, FloorDiv, Least, Mod, Symbol, TooLargeError

Runs: TypeAlias = Sequence[range]  # They rise, share no value and are not empty, but may interleave.
_Polynomial: TypeAlias = tuple[int, ...]  # in the index of a run: the constant first, and no zero after the last term
_Answer = TypeVar("_Answer")

EVERY_SIZE = range(dims.MAX_SIZE + 1)
_MOST_SPLITS = 3000  # for one question
_SHORT_PERIOD = 512  # Up to this, a division always splits by residue, which keeps the period in the runs' steps.


class Line(NamedTuple):
    """A name's size as `start + step*value`, for each value of a run. Several names can so move together."""

    start: int
    step: int


ITSELF = Line(0, 1)


class Piece(NamedTuple):
    """A formula is `first + step*k` at the `k`th value of the run."""

    run: range
    first: int
    step: int

    @property
    def last(self) -> int:
        return self.first + self.step * (len(self.run) - 1)


def where(condition: Open, runs: Runs, lines: Mapping[str, Line]) -> list[range]:
    """The values that meet the condition. A comparison that divides by zero is not met."""
    return [run for run, is_met in _answers(runs, lines, lambda on: on.holds(condition)) if is_met]


def pieces(dim: Dim, runs: Runs, name: str) -> list[Piece] | None:
    """`dim` on all the runs. None unless it is linear on a few parts, and has a value everywhere."""
    found = []
    try:
        for run, polynomial in _answers(runs, {name: ITSELF}, lambda on: on.value(dim)):
            if len(polynomial) > 2:
                return None
            first, step, *_ = *polynomial, 0
            found.append(Piece(run, first, step))
    except (TooLargeError, ZeroDivisionError):
        return None
    return found


def clipped(runs: Iterable[range], low: int, high: int) -> list[range]:
    """The values from `low` to `high`."""
    found = []
    for run in runs:
        skipped = max(0, -((run.start - low) // run.step))
        if part := range(run.start + skipped * run.step, min(run.stop, high + 1), run.step):
            found.append(part)
    return found


def by_residue(run: range, period: int) -> list[range]:
    """Parts that each take every `period`th value of the run."""
    return [run[start::period] for start in range(min(period, len(run)))]


def least(runs: Runs) -> int:
    return min(run[0] for run in runs)


def greatest(runs: Runs) -> int:
    return max(run[-1] for run in runs)


def count(runs: Runs) -> int:
    return sum(map(len, runs))


class _SplitError(Exception):
    """The run has no single answer, and these parts of it should be tried."""

    def __init__(self, *parts: range) -> None:
        self.parts = parts


def _answers(
    runs: Runs, lines: Mapping[str, Line], ask: Callable[[_OnRun], _Answer]
) -> Iterator[tuple[range, _Answer]]:
    waiting, splits = list(reversed(runs)), 0
    while waiting:
        run = waiting.pop()
        try:
            answer = ask(_OnRun(run, lines))
        except _SplitError as split:
            splits += len(split.parts) - 1
            if splits > _MOST_SPLITS + 4 * len(runs):
                raise TooLargeError from None
            waiting += reversed(split.parts)
        else:
            yield run, answer


class _OnRun:
    """Computes on all the values of one run, or raises `_SplitError`."""

    def __init__(self, run: range, lines: Mapping[str, Line]) -> None:
        self._run, self._lines = run, lines
        self._last = len(run) - 1
        self._atoms: dict[Expr, _Polynomial] = {}

    def holds(self, condition: Open) -> bool:
        if isinstance(condition, AllOf):
            return all(map(self.holds, condition.parts))
        if isinstance(condition, AnyOf):
            return any(map(self.holds, condition.parts))
        try:
            base = self.value(condition.base)
        except ZeroDivisionError:
            return False
        if isinstance(condition, Differs):
            return not (self._at_most((condition.value,), base) and self._at_most(base, (condition.value,)))
        if condition.low is not None and not self._at_most((condition.low,), base):
            return False
        return condition.high is None or self._at_most(base, (condition.high,))

    def value(self, dim: Dim) -> _Polynomial:
        if isinstance(dim, int):
            return (dim,)
        total: _Polynomial = (0,)
        for monomial, coefficient in dims.terms(dim).items():
            if not monomial:
                total = (total[0] + coefficient, *total[1:])
            elif len(monomial) == 1:
                total = _add(total, self._atom(monomial[0]), coefficient)
            else:
                total = _add(total, reduce(_multiply, map(self._atom, monomial)), coefficient)
        return total

    def _atom(self, atom: Expr) -> _Polynomial:
        if (found := self._atoms.get(atom)) is None:
            found = self._atoms[atom] = self._compute(atom)
        return found

    def _compute(self, atom: Expr) -> _Polynomial:
        if isinstance(atom, Symbol):
            start, step = self._lines[atom.name]
            first = start + step * self._run.start
            if not step or not self._last:
                return (first,)
            return first, step * self._run.step
        operands = [self.value(operand) for operand in dims.arguments(atom)]
        if isinstance(atom, FloorDiv):
            return self._quotient(*operands)
        if isinstance(atom, Mod):
            top, bottom = operands
            return _add(top, _multiply(bottom, self._quotient(top, bottom)), times=-1)
        best, *others = operands
        for other in others:
            if self._at_most(other, best) == isinstance(atom, Least):
                best = other
        return best

    def _quotient(self, top: _Polynomial, bottom: _Polynomial) -> _Polynomial:
        if not self._at_most((1,), bottom):
            if self._at_most((0,), bottom):
                raise ZeroDivisionError
            return self._quotient(_multiply(top, (-1,)), _multiply(bottom, (-1,)))
        if len(bottom) == 1:
            divisor = bottom[0]
            period = divisor // math.gcd(divisor, *top[1:])
            if period == 1:
                return tuple(coefficient // divisor for coefficient in top)
            changes = self._reach(map(abs, top)) // divisor - abs(top[0]) // divisor
            if period <= min(max(changes, _SHORT_PERIOD), _MOST_SPLITS):
                raise _SplitError(*by_residue(self._run, period))
        # The quotient keeps its first value for a while. Both tests hold at the start, and split the run where it ends.
        quotient = top[0] // bottom[0]
        rest = _add(top, bottom, times=-quotient)
        self._at_most((0,), rest)
        self._at_most(_add(rest, (1,)), bottom)
        return (quotient,)

    def _at_most(self, a: _Polynomial, b: _Polynomial) -> bool:
        gap = _add(b, a, times=-1)
        first, *others = gap
        if not others:
            return first >= 0
        if first >= 0 and self._reach([first, *(min(coefficient, 0) for coefficient in others)]) >= 0:
            return True
        if first < 0 and self._reach([first, *(max(coefficient, 0) for coefficient in others)]) < 0:
            return False
        if len(others) > 1:
            cut = len(self._run) // 2
        elif first >= 0:
            cut = first // -others[0] + 1
        else:
            cut = -(first // others[0])
        raise _SplitError(self._run[:cut], self._run[cut:])

    def _reach(self, coefficients: Iterable[int]) -> int:
        """The value at the end of the run."""
        total, power = 0, 1
        for coefficient in coefficients:
            total += coefficient * power
            power *= self._last
        return total


def _add(a: _Polynomial, b: _Polynomial, times: int = 1) -> _Polynomial:
    if len(b) == 1:
        return (a[0] + times * b[0], *a[1:])
    if len(a) == 1 and len(b) == 2 and times:  # as most are
        return a[0] + times * b[0], times * b[1]
    return _trimmed([p + times * q for p, q in itertools.zip_longest(a, b, fillvalue=0)])


def _multiply(a: _Polynomial, b: _Polynomial) -> _Polynomial:
    product = [0] * (len(a) + len(b) - 1)
    for i, p in enumerate(a):
        for j, q in enumerate(b):
            product[i + j] += p * q
    return _trimmed(product)


def _trimmed(coefficients: list[int]) -> _Polynomial:
    while len(coefficients) > 1 and not coefficients[-1]:
        coefficients.pop()
    return tuple(coefficients)
