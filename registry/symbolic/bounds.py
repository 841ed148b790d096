"""Proofs that a size is not negative, from the ranges that are known. A failed proof says nothing."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TypeAlias

from . import dims
from .dims import Dim, Expr, FloorDiv, Greatest, Least, Mod, Symbol

Range: TypeAlias = tuple[int, int]
_STEPS = 60  # for one proof
_RELATIONS = 12  # the known relations that one step tries, for each symbol


class Bounds:
    def __init__(self, parent: Bounds | None = None) -> None:
        self.known: dict[Expr, Range] = dict(parent.known) if parent else {}  # by the base that `dims.split` gives
        # For each symbol, the latest known bases of several terms that hold it.
        self._relations: dict[Expr, tuple[Expr, ...]] = dict(parent._relations) if parent else {}
        self._ranges: dict[Expr, Range] = {}
        self._proofs: dict[Expr, bool] = {}
        self._steps = 0

    def narrow(self, base: Expr, low: int | None, high: int | None) -> None:
        old = self.range(base)
        if base not in self.known and len(dims.terms(base)) > 1:
            for name in dims.symbols(base):
                self._relations[name] = (*self._relations.get(name, ())[1 - _RELATIONS :], base)
        self.known[base] = (old[0] if low is None else max(old[0], low), old[1] if high is None else min(old[1], high))
        self._ranges.clear()
        self._proofs.clear()

    def range(self, dim: Dim) -> Range:
        if isinstance(dim, int):
            return dim, dim
        if dim not in self._ranges:
            k, base, c = dims.split(dim)
            low, high = self._range_of_base(base) if base == dim else self.range(base)
            self._ranges[dim] = (k * low + c, k * high + c) if k > 0 else (k * high + c, k * low + c)
        return self._ranges[dim]

    def _range_of_base(self, base: Expr) -> Range:
        if isinstance(base, Symbol):
            low, high = 0, dims.MAX_SIZE
        elif isinstance(base, Least | Greatest):
            pick = min if isinstance(base, Least) else max
            low, high = (pick(ends) for ends in zip(*map(self.range, dims.arguments(base))))
        elif isinstance(base, FloorDiv | Mod):
            low, high = self._range_of_division(base)
        else:
            low = high = 0
            for monomial, coefficient in dims.terms(base).items():
                ends = [coefficient]
                for atom in monomial:
                    products = [end * limit for end in ends for limit in self.range(atom)]
                    ends = [min(products), max(products)]
                low, high = low + ends[0], high + ends[-1]
        given = self.known.get(base, (low, high))
        return max(low, given[0]), min(high, given[1])

    def _range_of_division(self, atom: Expr) -> Range:
        a, b = dims.arguments(atom)
        (a_low, a_high), (b_low, b_high) = self.range(a), self.range(b)
        if isinstance(atom, Mod):
            return min(b_low + 1, 0), max(b_high - 1, 0)
        if b_low < 0:
            return -max(-a_low, a_high), max(-a_low, a_high)
        quotients = [p // max(q, 1) for p in (a_low, a_high) for q in (b_low, b_high)]
        return min(quotients), max(quotients)

    def not_negative(self, dim: Dim) -> bool:
        self._steps = _STEPS
        try:
            return self._prove(dim)
        except dims.TooLargeError:
            return False

    def _prove(self, dim: Dim) -> bool:
        low, high = self.range(dim)
        if low >= 0 or high < 0:
            return low >= 0
        if dim in self._proofs:
            return self._proofs[dim]
        if self._steps <= 0:
            return False
        self._steps -= 1
        proved = any(self._attempts(dim))
        if proved or self._steps > 0:
            self._proofs[dim] = proved
        return proved

    def _attempts(self, dim: Expr) -> Iterator[bool]:
        k, base, c = dims.split(dim)
        if abs(k) > 1:
            yield self._prove(dims.add(c // abs(k), base, k // abs(k)))
            return
        if any(len(monomial) > 1 for monomial in dims.terms(dim)):
            yield self._by_shifting(dim)
            yield self._by_factor(k, base, c)
        yield self._by_relation(dim)
        yield from self._by_elimination(dim)

    def _by_shifting(self, dim: Expr) -> bool:
        """With each atom written as its least value plus a rest, no coefficient is negative."""
        total: dict[dims.Monomial, int] = {}
        for monomial, coefficient in dims.terms(dim).items():
            if len(monomial) > 8:
                return False
            parts: list[tuple[dims.Monomial, int]] = [((), coefficient)]
            for atom in monomial:
                low, high = self.range(atom)
                constant = [(rest, c * low) for rest, c in parts if low]
                parts = constant + [((*rest, atom), c) for rest, c in parts if low < high]
            for rest, c in parts:
                total[rest] = total.get(rest, 0) + c
        return all(c >= 0 for c in total.values())

    def _by_factor(self, k: int, base: Expr, c: int) -> bool:
        factor = dims.build({dims.common_factor(base): 1})
        least = self.range(factor)[0]
        if factor == 1 or least < 0 or (c < 0 and not least):
            return False
        needed = -(c // least) if c < 0 else 0
        return self._prove(dims.add(-needed, dims.exact_quotient(base, factor), k))

    def _by_relation(self, dim: Expr) -> bool:
        """`dim` is a known relation between several sizes, plus something that is not negative."""
        mine = dims.terms(dim)
        names = dims.symbols(dim)
        near = (base for name in sorted(names, key=dims.text)[:8] for base in self._relations.get(name, ()))
        for base in dict.fromkeys(base for base in near if dims.symbols(base) <= names):
            signs = {math.copysign(1, c * mine[m]) for m, c in dims.terms(base).items() if m in mine}
            if len(signs) == 1:
                sign = int(signs.pop())
                if self.range(dims.add(dim, base, -sign))[0] + self.range(dims.add(0, base, sign))[0] >= 0:
                    return True
        return False

    def _by_elimination(self, dim: Expr) -> Iterator[bool]:
        """Takes out one `// % min max`, outermost first. A split into cases loses nothing, so it goes first."""
        atoms = {atom for monomial in dims.terms(dim) for atom in monomial if not isinstance(atom, Symbol)}
        found = []
        for atom in sorted(atoms, key=lambda atom: (-len(dims.text(atom)), dims.text(atom))):
            if (linear := _linear_in(dim, atom)) is None:
                continue
            low, high = self.range(linear[0])
            if low >= 0 or high <= 0:
                if isinstance(atom, Least if low >= 0 else Greatest):
                    yield all(self._prove(_put(linear, case)) for case in dims.arguments(atom))
                    return
                found.append((atom, linear, low >= 0))
        for atom, linear, rising in found[:2]:
            if isinstance(atom, Least | Greatest):
                yield any(self._prove(_put(linear, case)) for case in dims.arguments(atom))
                continue
            a, b = dims.arguments(atom)
            if self.range(b)[0] < 0:
                continue
            if isinstance(atom, Mod):
                yield self._prove(_put(linear, 0 if rising else dims.subtract(b, 1)))
                yield not rising and self.range(a)[0] >= 0 and self._prove(_put(linear, a))
            else:  # a - b + 1 <= b*(a//b) <= a, and an integer above -1 is not negative
                factor, rest = linear
                scaled = dims.multiply(factor, dims.add(dims.add(a, 1), b, -1) if rising else a)
                yield self._prove(dims.add(dims.add(scaled, dims.multiply(b, dims.add(rest, 1))), -1))


def _linear_in(dim: Expr, atom: Expr) -> tuple[Dim, Dim] | None:
    """`(factor, rest)` with `dim == factor*atom + rest`."""
    factor, rest = {}, {}
    for monomial, coefficient in dims.terms(dim).items():
        others = dims.without(monomial, (atom,))
        if others is None:
            rest[monomial] = coefficient
        elif atom in others:
            return None
        else:
            factor[others] = coefficient
    return dims.build(factor), dims.build(rest)


def _put(linear: tuple[Dim, Dim], value: Dim) -> Dim:
    return dims.add(dims.multiply(linear[0], value), linear[1])
