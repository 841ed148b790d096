"""Deciding and combining conditions, and the arithmetic that needs it, under what has been learnt.

A `Logic` keeps what it learns in three forms:

- A limit narrows the range of its base, in `bounds`.
- An equation is also solved for one of its names, if it can be. Later questions are asked without that name.
- `!=` and `or` fit no range. They are held as they are, and recognised when they come up again.

A comparison first tries to prove itself, then its opposite. If both fail, it is stated as plainly as can be:

    >>> logic, a, b = Logic(), dims.symbol("a"), dims.symbol("b")
    >>> print(logic.at_most(1, dims.multiply(a, b)))
    a >= 1 and b >= 1
    >>> logic.learn(logic.equal(a, dims.add(b, 2)))
    >>> logic.at_most(a, b)
    False
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, MutableMapping
from functools import reduce
from typing import NamedTuple, TypeAlias, TypeVar, cast

from . import conditions, dims, runs
from .bounds import Bounds
from .conditions import AllOf, AnyOf, Differs, Open, Truth, Within
from .dims import DataValue, Dim, Expr, FloorDiv, Greatest, Least, Symbol
from .layers import Index, above
from .short_dims import Shortener
from .unknown import UNKNOWN, Unknown

_MAX_PARTS = 12  # of one open condition; a longer one is unknown
_MAX_SPLITS = 3  # the known alternatives that one condition is tried against
_NEAR_HELD = 32  # the latest alternatives on one name, among which those are looked for
_MAX_PRUNED = 4  # the most alternatives that are compared with each other

_Answer = TypeVar("_Answer")
_Undecided: TypeAlias = Open | Unknown


class _Solution(NamedTuple):
    """One way to read an equation: `name == value`."""

    name: Expr
    value: Dim


class Logic:
    """Every answer is True, False, an open condition, or UNKNOWN."""

    def __init__(self, parent: Logic | None = None) -> None:
        if parent is None:
            self.bounds: Bounds = Bounds()
            self.fresh_names: set[Expr] = set()
            self._held: MutableMapping[Truth, None] = {}  # each `!=` and `or` that is known to hold
            self._alternatives: Index[Expr, AnyOf] = Index()  # each such `or`, by its names
            self._solved: MutableMapping[Expr, Dim] = {}  # what a name equals
            self._solved_by: Index[Expr, Expr] = Index()  # for a name, the solved ones whose values hold it
            self._has_solved = False
        else:
            self.bounds = Bounds(parent.bounds)
            self.fresh_names = parent.fresh_names  # shared, so that a name made in a branch is known outside it
            self._held, self._alternatives = above(parent._held), Index(parent._alternatives)
            self._solved, self._solved_by = above(parent._solved), Index(parent._solved_by)
            self._has_solved = parent._has_solved
        self._answers: dict[Hashable, object] = {}  # a cache, which holds until something is learnt
        self._decided: dict[tuple[Dim, Dim], bool] = {}  # of `at_most`; learning never changes these
        self._rewriting = False  # `_rewrite` compares sizes, and those comparisons must not rewrite in turn

    def learn(self, condition: Truth) -> None:
        """Takes an open condition for true from now on. Any other answer teaches nothing."""
        self._answers.clear()
        if isinstance(condition, AllOf):
            for part in condition.parts:
                self.learn(part)
        elif isinstance(condition, Within):
            self.bounds.narrow(condition.base, condition.low, condition.high)
            if condition.low is not None and condition.low == condition.high:
                self._solve(dims.subtract(condition.base, condition.low))
        elif isinstance(condition, Differs):
            self._held[condition] = None
        elif isinstance(condition, AnyOf) and condition not in self._held:
            self._held[condition] = None
            for name in conditions.symbols(condition):
                self._alternatives.add(name, condition)

    def _solve(self, zero: Expr) -> None:
        """Notes what a symbol equals where `zero == 0`, so that later conditions are stated without it."""
        solutions = list(self._solutions(zero))
        if not solutions:
            return
        name, value = min(reversed(solutions), key=self._rank)  # Of equals, the last name goes and the first stays.
        low, high = self.bounds.range(name)
        stale = {old: self._rewrite(self._solved[old], {name: value}) for old in self._solved_by[name]}
        self._solved.update({**stale, name: value})
        self._has_solved = True
        for other in dims.symbols(value):
            for solved in (*stale, name):
                self._solved_by.add(other, solved)
        # What was known of the name now holds of its value.
        if low > 0:
            self.learn(self.at_most(low, value))
        if high < dims.MAX_SIZE:
            self.learn(self.at_most(value, high))

    def _solutions(self, zero: Expr) -> Iterator[_Solution]:
        if self._holds_solved(zero):  # Solutions must not go in a circle.
            return
        for monomial, coefficient in dims.terms(zero).items():
            if len(monomial) != 1 or not isinstance(name := monomial[0], Symbol) or abs(coefficient) != 1:
                continue
            value = dims.add(name, zero, -coefficient)
            hides_an_input = name not in self.fresh_names and not self.fresh_names.isdisjoint(dims.symbols(value))
            hides_a_size = not isinstance(name, DataValue) and dims.data_values(value)
            if name not in dims.symbols(value) and not hides_an_input and not hides_a_size:
                yield _Solution(name, value)

    def _holds_solved(self, dim: Dim) -> bool:
        return self._has_solved and any(map(self._solved.__contains__, dims.symbols(dim)))

    def _rank(self, solution: _Solution) -> tuple[bool, int]:
        """Best is to be rid of a fresh name, which tells the user nothing. Then a sum beats a difference."""
        negatives = [coefficient for coefficient in dims.terms(solution.value).values() if coefficient < 0]
        return solution.name not in self.fresh_names, len(negatives)

    def given(self, condition: Truth) -> Logic:
        """A copy that also knows `condition`."""
        child = Logic(self)
        child.learn(condition)
        return child

    def _remember(self, key: Hashable, compute: Callable[[], _Answer]) -> _Answer:
        if (answer := self._answers.get(key)) is None:
            answer = self._answers[key] = compute()
        return cast("_Answer", answer)

    def _difference(self, a: Dim, b: Dim) -> Dim:
        """`a - b`, without the names that are solved."""
        difference = dims.subtract(a, b)
        if self._holds_solved(difference):
            return self._remember(("solved", difference), lambda: self._rewrite(difference, self._solved))
        return difference

    def surely_at_most(self, a: Dim, b: Dim) -> bool:
        """Whether `a <= b` is proved. False says nothing."""
        if self.bounds.not_negative(dims.subtract(b, a)):
            return True
        if not self._has_solved or self._rewriting:
            return False
        return self.bounds.not_negative(self._difference(b, a))

    def at_most(self, a: Dim, b: Dim) -> Truth:
        if type(a) is int and type(b) is int:
            return a <= b
        if (answer := self._decided.get((a, b))) is not None:
            return answer
        if (holds := self.surely_at_most(a, b)) or self.surely_at_most(dims.add(b, 1), a):
            self._decided[a, b] = holds
            return holds
        gap = self._difference(b, a)
        return self._remember(("gap", gap), lambda: self._state_not_negative(gap))

    def _state_not_negative(self, gap: Expr) -> Truth:
        """The plainest form of `gap >= 0`, which is open."""
        scale, base, offset = dims.split(gap)
        if (by_cases := self._state_by_cases(gap)) is not None:
            return by_cases
        if scale > 0:
            limit = -(offset // scale)
            plainer = self._state_lower_limit(base, limit)
            condition = Within(base, limit, None)
        else:
            limit = offset // -scale
            plainer = self._state_upper_limit(base, limit)
            condition = Within(base, None, limit)
        if plainer is not None:
            return plainer
        if self.surely_at_most(gap, abs(scale) - 1):  # The base can reach the limit, but not pass it.
            return Within(base, limit, limit)
        return condition

    def _state_by_cases(self, gap: Expr) -> Truth | None:
        """`gap >= 0` without a `min` or `max`: `min(a, b) >= 1` is `a >= 1 and b >= 1`."""
        for monomial, coefficient in dims.terms(gap).items():
            if len(monomial) == 1 and isinstance(atom := monomial[0], Least | Greatest):
                if dims.text(gap).count(",") > 4:  # Each further argument multiplies the cases.
                    return None
                rest = dims.add(gap, atom, -coefficient)
                cases = [self.at_most(0, dims.add(rest, case, coefficient)) for case in dims.arguments(atom)]
                if isinstance(atom, Least) == (coefficient > 0):
                    return self.all_of(cases)
                return self.any_of(cases)
        return None

    def _state_lower_limit(self, base: Expr, limit: int) -> Truth | None:
        """`base >= limit` in terms of the parts of a quotient or a product; None if it has no such form."""
        if self._has_positive_divisor(base):
            top, bottom = dims.arguments(base)
            return self.at_most(dims.add(0, bottom, limit), top)
        if limit in (0, 1) and (factors := self._factors(base)):
            *sizes, last = factors
            sign = self.at_most(limit, last)
            if limit == 1:
                return self.all_of([*(self.at_most(1, size) for size in sizes), sign])
            return self.any_of([*(self.at_most(size, 0) for size in sizes), sign])
        return None

    def _state_upper_limit(self, base: Expr, limit: int) -> Truth | None:
        """Likewise for `base <= limit`."""
        if self._has_positive_divisor(base):
            top, bottom = dims.arguments(base)
            return self.at_most(top, dims.add(-1, bottom, limit + 1))
        if limit in (0, -1) and (factors := self._factors(base)):
            *sizes, last = factors
            sign = self.at_most(last, limit)
            if limit == -1:
                return self.all_of([*(self.at_most(1, size) for size in sizes), sign])
            return self.any_of([*(self.at_most(size, 0) for size in sizes), sign])
        return None

    def _has_positive_divisor(self, base: Expr) -> bool:
        return isinstance(base, FloorDiv) and self.bounds.range(dims.arguments(base)[1])[0] >= 1

    def _factors(self, base: Expr) -> list[Dim]:
        """Two or more factors of `base`, all but the last not negative; else none."""
        sizes = [atom for atom in dims.common_factor(base) if self.bounds.range(atom)[0] >= 0]
        last = dims.exact_quotient(base, dims.build({tuple(sizes): 1}))
        factors = list(sizes)
        if not dims.is_same(last, 1):
            factors.append(last)
        if len(factors) < 2:
            return []
        return factors

    def equal(self, a: Dim, b: Dim) -> Truth:
        if a is b:
            return True
        if type(a) is int and type(b) is int:
            return a == b
        return self._remember(("equal", a, b), lambda: self._equal(a, b))

    def _equal(self, a: Dim, b: Dim) -> Truth:
        gap = self._difference(a, b)
        if isinstance(gap, int):
            return not gap
        scale, base, offset = dims.split(gap)
        value = -offset // scale  # of the base, where the gap is 0
        if offset % scale or Differs(base, value) in self._held:
            return False
        if value == 0 and (factors := self._factors(base)):  # A product is 0 where a factor is.
            return self.any_of([self.equal(factor, 0) for factor in factors])
        sides = [self.at_most(a, b), self.at_most(b, a)]
        if len(dims.terms(base)) == 1 or any(isinstance(side, bool) for side in sides):
            return self.all_of(sides)
        return Within(base, value, value)

    def differs(self, a: Dim, b: Dim) -> Truth:
        same = self.equal(a, b)
        if isinstance(same, Within) and same.low is not None and same.low == same.high:
            return self._other_than(same.base, same.low)
        return self.negate(same)

    def _other_than(self, base: Expr, value: int) -> Truth:
        """`base != value`. At an end of the range that is a limit, which teaches more: `n != 0` is `n >= 1`."""
        sides = [self.at_most(base, value - 1), self.at_most(value + 1, base)]
        if False in sides:
            return self.any_of(sides)
        return Differs(base, value)

    def negate(self, truth: Truth) -> Truth:
        match truth:
            case bool():
                return not truth
            case AllOf(parts):
                return self.any_of(map(self.negate, parts))
            case AnyOf() if truth in self._held:
                return False
            case AnyOf(parts):
                return self.all_of(map(self.negate, parts))
            case Differs(base, value):
                return self.equal(base, value)
            case Within(base, int() as low, high) if low == high:
                opposite = self._other_than(base, low)
                if opposite == Differs(base, low) and opposite in self._held:
                    return True
                return opposite
            case Within(base, low, high):
                below = low is not None and self.at_most(base, low - 1)
                above = high is not None and self.at_most(high + 1, base)
                return self.any_of([below, above])
        return UNKNOWN

    def restate(self, truth: Truth) -> Truth:
        """An earlier answer, in the light of what has been learnt since."""
        truth = self._restate(truth)
        if isinstance(truth, Within):  # `a >= b` may hold in each case of `a == b or b == 1`
            names = dims.symbols(truth.base)
            about_one = self._alternatives.latest(min(names, key=dims.text), _NEAR_HELD)
            near = [held for held in about_one if names <= conditions.symbols(held)]
            for held in sorted(near, key=str)[:_MAX_SPLITS]:
                if all(self.given(case)._restate(truth) is True for case in held.parts):
                    return True
        return truth

    def _restate(self, truth: Truth) -> Truth:
        match truth:
            case AllOf(parts):
                return self.all_of(map(self._restate, parts))
            case AnyOf() if truth in self._held:
                return True
            case AnyOf(parts):
                return self.any_of(map(self._restate, parts))
            case Differs() | Within():
                return self.with_bases(truth, self.simplify)
        return truth

    def with_bases(self, condition: Open, change: Callable[[Expr], Dim]) -> Truth:
        """The same comparisons, of the sizes that `change` gives for their bases."""
        if isinstance(condition, AllOf):
            return self.all_of(self.with_bases(part, change) for part in condition.parts)
        if isinstance(condition, AnyOf):
            return self.any_of(self.with_bases(part, change) for part in condition.parts)
        size = change(condition.base)
        if isinstance(condition, Differs):
            return self.differs(size, condition.value)
        low, high = condition.low, condition.high
        if low is not None and low == high:
            return self.equal(size, low)
        return self.all_of([low is None or self.at_most(low, size), high is None or self.at_most(size, high)])

    def all_of(self, truths: Iterable[Truth]) -> Truth:
        """`and`. The limits on one base merge into one."""
        parts = _undecided_parts(truths, AllOf, deciding=False)
        if parts is None:
            return False
        if not parts:
            return True
        merged: dict[Hashable, _Undecided] = {}
        for part in parts:
            if not isinstance(part, Within):
                merged[part] = part
                continue
            if isinstance(old := merged.get(part.base), Within):
                low, high = _tighter(max, old.low, part.low), _tighter(min, old.high, part.high)
                if low is not None and high is not None and low > high:
                    return False
                part = Within(part.base, low, high)
            merged[part.base] = part
        return _joined(AllOf, list(merged.values()), neutral=True)

    def any_of(self, truths: Iterable[Truth]) -> Truth:
        """`or`."""
        parts = _undecided_parts(truths, AnyOf, deciding=True)
        if parts is None:
            return True
        if 1 < len(parts) <= _MAX_PRUNED and UNKNOWN not in parts:
            return self._remember(("any", *parts), lambda: self._prune(parts))
        return _joined(AnyOf, parts, neutral=False)

    def _prune(self, parts: list[_Undecided]) -> Truth:
        """Drops each alternative that implies another. Compound ones are tried first, so that simple ones stay."""
        simple = [part for part in parts if isinstance(part, Within | Differs)]
        compound = [part for part in parts if not isinstance(part, Within | Differs)]
        for part in [*compound, *simple]:
            rivals = [other for other in parts if other is not part and isinstance(other, Within | Differs)]
            if isinstance(part, Within | Differs) and any(_cover_all(part, other) for other in rivals):
                return True
            supposed = self.given(part)
            if any(supposed._restate(other) is True for other in rivals):
                parts = [other for other in parts if other is not part]
        joined = _joined(AnyOf, parts, neutral=False)
        if joined in self._held:
            return True
        return joined

    def minimum(self, a: Dim, b: Dim) -> Dim:
        return self._remember((Least, a, b), lambda: self._extreme(Least, a, b))

    def maximum(self, a: Dim, b: Dim) -> Dim:
        return self._remember((Greatest, a, b), lambda: self._extreme(Greatest, a, b))

    def _extreme(self, kind: type[Least | Greatest], a: Dim, b: Dim) -> Dim:
        """`min` or `max`, without the arguments that can never win."""

        def beats(p: Dim, q: Dim) -> bool:
            if kind is Least:
                return self.surely_at_most(p, q)
            return self.surely_at_most(q, p)

        if beats(a, b):
            if isinstance(b, int) and beats(b, a):  # They are equal, and a number is plainer.
                return b
            return a
        if beats(b, a):
            return b
        kept: list[Dim] = []
        for case in [*_cases(kind, a), *_cases(kind, b)]:
            if not any(beats(other, case) for other in kept):
                kept = [*(other for other in kept if not beats(case, other)), case]
        return dims.extreme(kind, kept)

    def floor_divide(self, a: Dim, b: Dim) -> Dim:
        if isinstance(b, int) and b > 1:  # min(n, 8) // 2 is min(n//2, 4)
            for kind, pick in ((Least, self.minimum), (Greatest, self.maximum)):
                if len(cases := _cases(kind, a)) > 1 and any(isinstance(case, int) for case in cases):
                    return reduce(pick, [self.floor_divide(case, b) for case in cases])
        if isinstance(b, int) and b > 0 and self.surely_at_most(a, b - 1) and self.surely_at_most(0, a):
            return 0
        quotient = dims.floor_divide(a, b)
        low, high = self.bounds.range(quotient)
        if low == high:
            return low
        return quotient

    def modulo(self, a: Dim, b: Dim) -> Dim:
        quotient = self.floor_divide(a, b)
        if isinstance(quotient, int):
            return dims.add(a, b, -quotient)
        return dims.modulo(a, b)

    def plainest_first(self, *sizes: Dim) -> list[Dim]:
        """Of sizes that are equal, a number is the best to show, and a fresh name the worst."""

        def cost(size: Dim) -> tuple[bool, bool, bool]:
            fresh = not self.fresh_names.isdisjoint(dims.symbols(size))
            return not isinstance(size, int), fresh, not isinstance(size, Symbol)

        return sorted(sizes, key=cost)

    def simplify(self, dim: Dim) -> Dim:
        """`dim` in the light of what has been learnt since it was made. Names of inputs stay."""
        solved = {}
        if self._has_solved:
            solved = {name: self._solved[name] for name in dims.symbols(dim) & self.fresh_names if name in self._solved}
        if not solved and dims.is_plain(dim):
            return dim
        return self._remember(("simplify", dim), lambda: self._rewrite(dim, solved))

    def shortest(self, dim: Dim) -> Dim:
        """`dim` in a shorter spelling, if it has one within the known ranges of its names. This takes milliseconds."""

        def values_of(name: Expr) -> list[range]:
            low, high = self.bounds.range(name)
            return runs.clipped([runs.EVERY_SIZE], low, high)

        return self._remember(("shortest", dim), lambda: Shortener(values_of).shortest(dim))

    def _rewrite(self, dim: Dim, values: Mapping[Expr, Dim]) -> Dim:
        """Computes `dim` again, with `values` for some names, and with all that is known now."""
        operations: dict[str, Callable[[Dim, Dim], Dim]] = {
            "+": dims.add,
            "*": dims.multiply,
            "//": self.floor_divide,
            "%": self.modulo,
            "min": lambda a, b: self._extreme(Least, a, b),
            "max": lambda a, b: self._extreme(Greatest, a, b),
        }
        before, self._rewriting = self._rewriting, True
        try:
            return dims.fold(dim, lambda name: values.get(name, name), operations)
        except (dims.TooLargeError, ZeroDivisionError):
            return dim
        finally:
            self._rewriting = before


def _cases(kind: type[Least | Greatest], dim: Dim) -> list[Dim]:
    """The arguments of `dim` as a `min` or `max`, with a factor and a constant taken inside."""
    if not isinstance(dim, int):
        scale, base, offset = dims.split(dim)
        if isinstance(base, Least | Greatest) and isinstance(base, kind) == (scale > 0):  # A minus swaps the two.
            return [dims.add(offset, case, scale) for case in dims.arguments(base)]
    return [dim]


def _undecided_parts(truths: Iterable[Truth], kind: type[AllOf | AnyOf], deciding: bool) -> list[_Undecided] | None:
    """The operands of an `and` or an `or`, flat and without repeats. None if one of them is `deciding`."""
    parts: list[_Undecided] = []
    is_decided = False
    for truth in truths:  # to the end, since computing an operand may record a fact
        if isinstance(truth, bool):
            is_decided |= truth is deciding
        elif isinstance(truth, kind):
            parts += truth.parts
        else:
            parts.append(truth)
    if is_decided:
        return None
    if len(parts) < 2:
        return parts
    return list(dict.fromkeys(parts))


def _joined(kind: type[AllOf | AnyOf], parts: list[_Undecided], neutral: bool) -> Truth:
    """The parts are sorted, so that equal conditions have one spelling."""
    if not parts:
        return neutral
    if len(parts) == 1:
        return parts[0]
    known = [part for part in parts if not isinstance(part, Unknown)]
    if len(known) < len(parts) or len(parts) > _MAX_PARTS:
        return UNKNOWN
    return kind(tuple(sorted(known, key=str)))


def _tighter(pick: Callable[[int, int], int], a: int | None, b: int | None) -> int | None:
    if a is None:
        return b
    if b is None:
        return a
    return pick(a, b)


def _cover_all(a: Within | Differs, b: Within | Differs) -> bool:
    """Whether each value of the base meets `a` or `b`, as with `n <= 3` and `n >= 4`."""
    if a.base != b.base or not isinstance(b, Within):
        return False
    if isinstance(a, Differs):
        return b.contains(a.value)
    return a.low is None and b.high is None and a.high is not None and b.low is not None and b.low <= a.high + 1
