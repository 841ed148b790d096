"""The shortest spelling that we can find for a size, given the values that its names can take.

Each part of a size that has just one name is computed for all values of that name (see `runs`). If it turns out to be
a staircase, `a*((m*n + b)//d) + c`, it is written so. Of a `min` or `max`, an operand that never wins is dropped.

    >>> n = dims.symbol("n")
    >>> halves = dims.add(dims.floor_divide(n, 2), dims.floor_divide(dims.add(n, 1), 2))
    >>> dims.text(Shortener(lambda name: [runs.EVERY_SIZE]).shortest(halves))
    'n'
    >>> rounded_up = dims.floor_divide(dims.add(n, 31), 32)
    >>> dims.text(Shortener(lambda name: [range(32, 4096, 32)]).shortest(rounded_up))
    'n//32'

The result equals the size at every one of those values. A spelling changes only if it gets shorter.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import reduce

from . import dims, runs
from .dims import Dim, Expr, FloorDiv, Greatest, Least, Mod, Symbol
from .runs import Piece, Runs

_LONG = 60  # characters


class Shortener:
    def __init__(self, values_of: Callable[[Expr], Runs]) -> None:
        self._values_of = values_of
        self._shortest: dict[Dim, Dim] = {}

    def shortest(self, dim: Dim) -> Dim:
        if dims.is_plain(dim):
            return dim
        if dim not in self._shortest:
            try:
                self._shortest[dim] = min([dim, *self._spellings(dim)], key=_length)
            except (dims.TooLargeError, ZeroDivisionError):
                self._shortest[dim] = dim
        return self._shortest[dim]

    def _spellings(self, dim: Expr) -> Iterator[Dim]:
        if staircases := self._staircases(dim):
            yield from staircases
            if _length(dim) > _LONG:  # Its parts are much work, and would hardly give better.
                return
        if isinstance(dim, FloorDiv):
            yield dims.floor_divide(*map(self.shortest, dims.arguments(dim)))
        elif isinstance(dim, Mod):
            yield dims.modulo(*map(self.shortest, dims.arguments(dim)))
        elif isinstance(dim, Least | Greatest):
            yield self._extreme(dim)
        else:
            yield self._by_atoms(dim)
            for name in sorted(dims.symbols(dim), key=dims.text):
                if len(dims.symbols(dim)) > 1 and _length(other := self._by_name(dim, name)) < _length(dim):
                    yield self.shortest(other)
                    return

    def _by_atoms(self, dim: Expr) -> Dim:
        total: Dim = 0
        for monomial, coefficient in dims.terms(dim).items():
            total = dims.add(total, reduce(dims.multiply, map(self.shortest, monomial), 1), coefficient)
        return total

    def _by_name(self, dim: Expr, name: Expr) -> Dim:
        """Shortens the sums of one name: `w*(h//2) + w*((h + 1)//2)` is `w` times a size in `h`."""
        sums: dict[dims.Monomial, dict[dims.Monomial, int]] = {}
        for monomial, coefficient in dims.terms(dim).items():
            own = tuple(atom for atom in monomial if dims.symbols(atom) == {name})
            others = tuple(atom for atom in monomial if atom not in own)
            sums.setdefault(others, {})[own] = coefficient
        products = [dims.multiply(dims.build({others: 1}), self.shortest(dims.build(sums[others]))) for others in sums]
        return reduce(dims.add, products)

    def _extreme(self, dim: Expr) -> Dim:
        kept = list(dict.fromkeys(map(self.shortest, dims.arguments(dim))))
        for operand in sorted(kept, key=_length, reverse=True):
            others = [other for other in kept if other != operand]
            if isinstance(dim, Least):
                never_wins = any(self._is_never_negative(dims.subtract(operand, other)) for other in others)
            else:
                never_wins = any(self._is_never_negative(dims.subtract(other, operand)) for other in others)
            if never_wins:
                kept = others
        return dims.extreme(type(dim), kept)

    def _is_never_negative(self, dim: Dim) -> bool:
        if isinstance(dim, int):
            return dim >= 0
        pieces = self._pieces(dim)
        return bool(pieces) and all(piece.first >= 0 and piece.last >= 0 for piece in pieces)

    def _pieces(self, dim: Expr) -> list[Piece]:
        """None are given for a size of several names."""
        name, *others = dims.symbols(dim)
        if others:
            return []
        return runs.pieces(dim, self._values_of(name), name.name) or []

    def _is_plain_staircase(self, dim: Expr) -> bool:
        """Most sizes are one already. If the name has a long range with no gaps, a search would only find it again."""
        base = dims.split(dim).base
        if not isinstance(base, FloorDiv):
            return False
        top, bottom = dims.arguments(base)
        if isinstance(top, int) or not isinstance(bottom, int) or not isinstance(name := dims.split(top).base, Symbol):
            return False
        return any(run.step == 1 and len(run) > 2 * bottom for run in self._values_of(name))

    def _staircases(self, dim: Expr) -> list[Dim]:
        if self._is_plain_staircase(dim) or not (pieces := self._pieces(dim)):
            return []
        first = pieces[0].first
        rise = math.gcd(*(piece.first - first for piece in pieces), *(piece.step for piece in pieces))
        if not rise:
            return [first]
        (name,) = dims.symbols(dim)
        return [found for height in sorted({1, rise}) if (found := _staircase(name, pieces, height)) is not None]


def slope(pieces: list[Piece]) -> Fraction | None:
    """How much a size rises for each 1 that its name does, if all pieces agree."""
    slopes = {Fraction(piece.step, piece.run.step) for piece in pieces if len(piece.run) > 1}
    if len(slopes) != 1:
        return None
    return slopes.pop()


def _staircase(name: Expr, pieces: list[Piece], height: int) -> Dim | None:
    """The pieces as `height*((m*name + b)//d) + c`. All of their values differ by multiples of `height`."""
    if (rate := slope(pieces)) is None:
        return None
    m, d = (rate / height).as_integer_ratio()
    # The quotient is `q` just where `d*q - m*name <= b < d*q - m*name + d`. The left side is constant on a piece.
    limits = [d * (piece.first // height) - m * piece.run[0] for piece in pieces]
    low, high = max(limits), min(limits) + d - 1
    if low > high:
        return None
    b = high
    if -low % d <= high - low:  # A multiple of `d` leaves the plainest quotient.
        b = low + -low % d
    return dims.add(pieces[0].first % height, dims.floor_divide(dims.add(b, name, m), d), height)


def _length(dim: Dim) -> int:
    return len(dims.expression_text(dim))
