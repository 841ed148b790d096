"""Proofs that a size is not negative, from the ranges that are known. A failed proof says nothing.

Every comparison comes down to this one, since `a <= b` is `b - a >= 0`. Most are settled by `range`, which is interval
arithmetic. That forgets that two terms move together: it lets `n - n//2` be negative. So `_attempts` then tries a few
rewrites, each of which gives a simpler size whose proof is enough.

    >>> n = dims.symbol("n")
    >>> upper_half = dims.subtract(n, dims.floor_divide(n, 2))
    >>> Bounds().range(upper_half)
    (-1073741823, 2147483647)
    >>> Bounds().not_negative(upper_half)
    True
"""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping, Sequence
from typing import NamedTuple, TypeAlias

from . import dims, samples
from .dims import DataValue, Dim, Expr, FloorDiv, Greatest, Least, Mod, Symbol
from .layers import Index, above

Range: TypeAlias = tuple[int, int]  # the least value and the greatest
_STEPS = 60  # for one proof
_RELATIONS = 12  # the known relations that one step tries, for each symbol


class _Linear(NamedTuple):
    """A size as `factor*atom + rest`, where `atom` is a `// % min max`."""

    factor: Dim
    atom: Expr
    rest: Dim

    def at(self, value: Dim) -> Dim:
        """The size with `value` in place of the atom."""
        return dims.add(dims.multiply(self.factor, value), self.rest)


class Bounds:
    """The known ranges. A child starts with those of its parent, and what it learns stays its own."""

    def __init__(self, parent: Bounds | None = None) -> None:
        self.known: MutableMapping[Expr, Range] = {}  # by the base that `dims.split` gives
        # For each symbol, the known bases of several terms that hold it.
        self._relations: Index[Expr, Expr] = Index(parent._relations if parent else None)
        self._samples: Sequence[int] = range(samples.COUNT)  # those of the choices that meet all that is known
        if parent:
            self.known, self._samples = above(parent.known), parent._samples
        self._parent = parent  # It answers for a size that has none of `_narrowed`, and may have done so before.
        self._narrowed: set[Expr] = set()
        self._ranges: dict[Expr, Range] = {}  # This and `_unproved` are caches, which hold until `narrow`.
        self._unproved: set[Expr] = set()
        self._proved: set[Expr] = set()
        self._steps = 0  # left for the proof at hand

    def narrow(self, base: Expr, low: int | None, high: int | None) -> None:
        """Learns that `low <= base <= high`, where None is no limit."""
        least, most = self.range(base)
        if low is not None:
            least = max(least, low)
        if high is not None:
            most = min(most, high)
        if base not in self.known and len(dims.terms(base)) > 1:
            for name in dims.symbols(base):
                self._relations.add(name, base)
        self.known[base] = least, most
        if self._samples:
            values, undefined = samples.values(base), samples.undefined(base)
            self._samples = [at for at in self._samples if least <= values[at] <= most and at not in undefined]
        self._ranges.clear()
        self._unproved.clear()
        self._narrowed |= dims.symbols(base)

    def range(self, dim: Dim) -> Range:
        """Limits that `dim` stays within. It need not reach them."""
        if isinstance(dim, int):
            return dim, dim
        if found := self._ranges.get(dim):
            return found
        if self._parent and self._narrowed.isdisjoint(dims.symbols(dim)):
            return self._parent.range(dim)
        scale, base, offset = dims.split(dim)
        if scale == 1 and not offset:
            found = self._range_of_base(base)
        else:
            low, high = self.range(base)
            if scale < 0:
                low, high = high, low
            found = scale * low + offset, scale * high + offset
        self._ranges[dim] = found
        return found

    def _range_of_base(self, base: Expr) -> Range:
        if isinstance(base, DataValue):
            low, high = -(2**63), 2**63 - 1
        elif isinstance(base, Symbol):
            low, high = 0, dims.MAX_SIZE
        elif isinstance(base, Least):
            low, high = map(min, zip(*map(self.range, dims.arguments(base))))
        elif isinstance(base, Greatest):
            low, high = map(max, zip(*map(self.range, dims.arguments(base))))
        elif isinstance(base, FloorDiv | Mod):
            low, high = self._range_of_division(base)
        else:
            low, high = self._range_of_polynomial(base)
        known_low, known_high = self.known.get(base, (low, high))
        return max(low, known_low), min(high, known_high)

    def _range_of_polynomial(self, base: Expr) -> Range:
        low = high = 0
        for monomial, coefficient in dims.terms(base).items():
            least = most = coefficient
            for atom in monomial:
                a, b = self.range(atom)
                products = (least * a, least * b, most * a, most * b)
                least, most = min(products), max(products)
            low, high = low + least, high + most
        return low, high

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
        if isinstance(dim, int):
            return dim >= 0
        if self._parent and self._narrowed.isdisjoint(dims.symbols(dim)):
            return self._parent.not_negative(dim)
        self._steps = _STEPS
        try:
            return self._prove(dim)
        except dims.TooLargeError:
            return False

    def _prove(self, dim: Dim) -> bool:
        low, high = self.range(dim)
        if low >= 0 or high < 0:
            return low >= 0
        if dim in self._proved or (self._parent and dim in self._parent._proved):
            return True
        if self._steps <= 0 or dim in self._unproved or self._is_refuted(dim):
            return False
        self._steps -= 1
        if any(self._attempts(dim)):
            self._proved.add(dim)
            return True
        if self._steps > 0:  # A failure for lack of steps is not final.
            self._unproved.add(dim)
        return False

    def _is_refuted(self, dim: Expr) -> bool:
        if not self._samples:
            return False
        values = samples.values(dim)
        if min(values) >= 0:
            return False
        negative = [at for at in self._samples if values[at] < 0]
        return bool(negative) and not samples.undefined(dim).issuperset(negative)

    def _attempts(self, dim: Expr) -> Iterator[bool]:
        """Whether each way to a proof succeeds, the cheapest first."""
        scale, base, offset = dims.split(dim)
        if abs(scale) > 1:  # For integers, 4*x + 7 >= 0 is x + 1 >= 0.
            yield self._prove(dims.add(offset // abs(scale), base, scale // abs(scale)))
            return
        if any(len(monomial) > 1 for monomial in dims.terms(dim)):
            yield self._by_shifting(dim)
            yield self._by_factor(dim)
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

    def _by_factor(self, dim: Expr) -> bool:
        """Divides by what all terms share: where `n >= 2`, `n*x - 6 >= 0` follows from `x - 3 >= 0`."""
        scale, base, offset = dims.split(dim)
        factor = dims.build({dims.common_factor(base): 1})
        least, _ = self.range(factor)
        if isinstance(factor, int) or least < 0:
            return False
        share = 0  # of the offset, which the other factor must make up for
        if offset < 0:
            if least == 0:
                return False
            share = offset // least
        return self._prove(dims.add(share, dims.exact_quotient(base, factor), scale))

    def _by_relation(self, dim: Expr) -> bool:
        """`dim` is a known relation between several sizes, plus something that is not negative."""
        mine = dims.terms(dim)
        names = dims.symbols(dim)
        first_names = sorted(names, key=dims.text)[:8]
        near = (base for name in first_names for base in self._relations.latest(name, _RELATIONS))
        for base in dict.fromkeys(base for base in near if dims.symbols(base) <= names):
            same_signs = {c * mine[monomial] > 0 for monomial, c in dims.terms(base).items() if monomial in mine}
            if len(same_signs) == 1:
                sign = 1 if True in same_signs else -1
                if self.range(dims.add(dim, base, -sign))[0] + self.range(dims.add(0, base, sign))[0] >= 0:
                    return True
        return False

    def _by_elimination(self, dim: Expr) -> Iterator[bool]:
        """Takes out one `// % min max`, outermost first. A split into cases loses nothing, so it goes first."""
        atoms = {atom for atom in dims.atoms(dim) if not isinstance(atom, Symbol)}
        lossy = []
        for atom in sorted(atoms, key=lambda atom: (-len(dims.text(atom)), dims.text(atom))):
            if (linear := _linear_in(dim, atom)) is None:
                continue
            low, high = self.range(linear.factor)
            if low < 0 < high:  # The size neither rises nor falls with the atom.
                continue
            rising = low >= 0
            if (rising and isinstance(atom, Least)) or (not rising and isinstance(atom, Greatest)):
                yield all(self._prove(linear.at(case)) for case in dims.arguments(atom))
                return
            lossy.append((linear, rising))
        for linear, rising in lossy[:2]:
            yield self._by_worst_case(linear, rising)

    def _by_worst_case(self, linear: _Linear, rising: bool) -> bool:
        """Puts a limit in place of the atom: a lower one if the size rises with the atom, else an upper one."""
        if isinstance(linear.atom, Least | Greatest):
            return any(self._prove(linear.at(case)) for case in dims.arguments(linear.atom))
        a, b = dims.arguments(linear.atom)
        if self.range(b)[0] < 0:
            return False
        if isinstance(linear.atom, Mod):  # 0 <= a % b <= b - 1, and a % b <= a unless a is negative
            if rising:
                return self._prove(linear.at(0))
            return self._prove(linear.at(dims.subtract(b, 1))) or (self.range(a)[0] >= 0 and self._prove(linear.at(a)))
        # a - b + 1 <= b*(a//b) <= a. It is enough that b*(size + 1) >= 1, as an integer above -1 is not negative.
        limit = a
        if rising:
            limit = dims.subtract(dims.add(a, 1), b)
        scaled = dims.add(dims.multiply(linear.factor, limit), dims.multiply(b, dims.add(linear.rest, 1)))
        return self._prove(dims.add(scaled, -1))


def _linear_in(dim: Expr, atom: Expr) -> _Linear | None:
    """None if `dim` holds a power of the atom."""
    factor, rest = {}, {}
    for monomial, coefficient in dims.terms(dim).items():
        others = dims.without(monomial, (atom,))
        if others is None:
            rest[monomial] = coefficient
        elif atom in others:
            return None
        else:
            factor[others] = coefficient
    return _Linear(dims.build(factor), atom, dims.build(rest))
