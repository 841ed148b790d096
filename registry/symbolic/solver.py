"""Deciding and combining conditions, and the arithmetic that needs it, under what has been learnt."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any

from . import conditions, dims
from .bounds import Bounds
from .conditions import AllOf, AnyOf, Differs, Open, Truth, Within
from .dims import Dim, Expr, FloorDiv, Greatest, Least, Symbol
from .unknown import UNKNOWN

_MAX_PARTS = 12  # of one open condition; a longer one is unknown
_MAX_SPLITS = 3  # the known alternatives that one condition is tried against


class Logic:
    """Every answer is True, False, an open condition, or UNKNOWN."""

    def __init__(self, parent: Logic | None = None) -> None:
        self.bounds: Bounds = Bounds(parent.bounds if parent else None)
        self.fresh_names: set[Expr] = parent.fresh_names if parent else set()
        self._held: set[Open] = set(parent._held) if parent else set()
        self._solved: dict[Expr, Dim] = dict(parent._solved) if parent else {}
        self._answers: dict[Any, Any] = {}

    def learn(self, condition: Truth) -> None:
        self._answers.clear()
        if isinstance(condition, AllOf):
            for part in condition.parts:
                self.learn(part)
        elif isinstance(condition, Within):
            self.bounds.narrow(condition.base, condition.low, condition.high)
            if condition.low is not None and condition.low == condition.high:
                self._solve(dims.subtract(condition.base, condition.low))
        elif isinstance(condition, AnyOf | Differs):
            self._held.add(condition)

    def _solve(self, zero: Expr) -> None:
        """Notes what a symbol equals, a fresh one by preference, so that later conditions are stated without it."""
        options: list[tuple[bool, int, int, Expr, Dim]] = []
        for monomial, coefficient in dims.terms(zero).items():
            if len(monomial) == 1 and isinstance(name := monomial[0], Symbol) and abs(coefficient) == 1:
                value = dims.add(name, zero, -coefficient)
                if name not in dims.symbols(value) and not dims.symbols(zero) & self._solved.keys():
                    negatives = sum(c < 0 for c in dims.terms(value).values())
                    if name in self.fresh_names or not dims.symbols(value) & self.fresh_names:
                        options.append((name not in self.fresh_names, negatives, -len(options), name, value))
        if options:
            *_, name, value = min(options)
            low, high = self.bounds.range(name)
            stale = {old: dim for old, dim in self._solved.items() if name in dims.symbols(dim)}
            self._solved |= {old: self._rewrite(dim, {name: value}) for old, dim in stale.items()}
            self._solved[name] = value
            if low > 0:
                self.learn(self.at_most(low, value))
            if high < dims.MAX_SIZE:
                self.learn(self.at_most(value, high))

    def given(self, condition: Truth) -> Logic:
        child = Logic(self)
        child.learn(condition)
        return child

    def _remember(self, key: Any, compute: Callable[[], Any]) -> Any:
        if key not in self._answers:
            answer = compute()
            self._answers[key] = answer
            return answer
        return self._answers[key]

    def _difference(self, a: Dim, b: Dim) -> Dim:
        difference = dims.subtract(a, b)
        if self._solved and not dims.symbols(difference).isdisjoint(self._solved):
            return self._remember(("solved", difference), lambda: self._rewrite(difference, self._solved))
        return difference

    def surely_at_most(self, a: Dim, b: Dim) -> bool:
        return self.bounds.not_negative(dims.subtract(b, a)) or (
            bool(self._solved) and not self._rewriting and self.bounds.not_negative(self._difference(b, a))
        )

    def at_most(self, a: Dim, b: Dim) -> Truth:
        if self.surely_at_most(a, b):
            return True
        if self.surely_at_most(dims.add(b, 1), a):
            return False
        gap = self._difference(b, a)
        return self._remember(("gap", gap), lambda: self._state_not_negative(gap))

    def _state_not_negative(self, gap: Expr) -> Truth:
        """The plainest form of `gap >= 0`, which is open."""
        k, base, c = dims.split(gap)
        rising, limit = k > 0, -(c // k) if k > 0 else c // -k  # base >= limit, or base <= limit
        extremes = [(m[0], n) for m, n in dims.terms(gap).items() if len(m) == 1 and isinstance(m[0], Least | Greatest)]
        if extremes and dims.text(gap).count(",") <= 4:
            atom, n = extremes[0]
            cases = [self.at_most(0, dims.add(dims.add(gap, atom, -n), case, n)) for case in dims.arguments(atom)]
            return self.all_of(cases) if isinstance(atom, Least) == (n > 0) else self.any_of(cases)
        if isinstance(base, FloorDiv) and self.bounds.range(d := dims.arguments(base)[1])[0] >= 1:
            a = dims.arguments(base)[0]
            return self.at_most(dims.add(0, d, limit), a) if rising else self.at_most(a, dims.add(-1, d, limit + 1))
        if factors := self._factors(base):
            *sizes, last = factors
            if limit == (1 if rising else -1):
                sign = self.at_most(1, last) if rising else self.at_most(last, -1)
                return self.all_of([*(self.at_most(1, size) for size in sizes), sign])
            if limit == 0:
                sign = self.at_most(0, last) if rising else self.at_most(last, 0)
                return self.any_of([*(self.at_most(size, 0) for size in sizes), sign])
        if self.surely_at_most(gap, abs(k) - 1):
            return Within(base, limit, limit)
        return Within(base, limit, None) if rising else Within(base, None, limit)

    def _factors(self, base: Expr) -> list[Dim]:
        """Two or more factors of `base`, all but the last not negative; else none."""
        sizes = [atom for atom in dims.common_factor(base) if self.bounds.range(atom)[0] >= 0]
        last = dims.exact_quotient(base, dims.build({tuple(sizes): 1}))
        factors = sizes if last == 1 else [*sizes, last]
        return factors if len(factors) > 1 else []

    def equal(self, a: Dim, b: Dim) -> Truth:
        if a == b:
            return True
        return self._remember(("equal", a, b), lambda: self._equal(a, b))

    def _equal(self, a: Dim, b: Dim) -> Truth:
        gap = self._difference(a, b)
        if isinstance(gap, int):
            return not gap
        k, base, c = dims.split(gap)
        if c % k or Differs(base, -c // k) in self._held:
            return False
        if not c and (factors := self._factors(base)):
            return self.any_of([self.equal(factor, 0) for factor in factors])
        sides = [self.at_most(a, b), self.at_most(b, a)]
        if len(dims.terms(base)) == 1 or any(isinstance(side, bool) for side in sides):
            return self.all_of(sides)
        return Within(base, -c // k, -c // k)

    def differs(self, a: Dim, b: Dim) -> Truth:
        same = self.equal(a, b)
        if isinstance(same, Within) and same.low is not None and same.low == same.high:
            sides = [self.at_most(same.base, same.low - 1), self.at_most(same.low + 1, same.base)]
            return self.any_of(sides) if False in sides else Differs(same.base, same.low)
        return self.negate(same)

    def negate(self, truth: Truth) -> Truth:
        match truth:
            case bool():
                return not truth
            case AllOf(parts):
                return self.any_of(map(self.negate, parts))
            case AnyOf(parts):
                return False if truth in self._held else self.all_of(map(self.negate, parts))
            case Differs(base, value):
                return self.equal(base, value)
            case Within(base, int() as low, high) if low == high:
                sides = [self.at_most(base, low - 1), self.at_most(low + 1, base)]
                return self.any_of(sides) if False in sides else Differs(base, low) in self._held or Differs(base, low)
            case Within(base, low, high):
                below = low is not None and self.at_most(base, low - 1)
                return self.any_of([below, high is not None and self.at_most(high + 1, base)])
        return UNKNOWN

    def restate(self, truth: Truth) -> Truth:
        """An earlier answer, in the light of what has been learnt since."""
        truth = self._restate(truth)
        if isinstance(truth, Within):  # `a >= b` may hold in each case of `a == b or b == 1`
            names = dims.symbols(truth.base)
            near = [held for held in self._held if isinstance(held, AnyOf) and names <= conditions.symbols(held)]
            for held in sorted(near, key=str)[:_MAX_SPLITS]:
                if all(self.given(case)._restate(truth) is True for case in held.parts):
                    return True
        return truth

    def _restate(self, truth: Truth) -> Truth:
        match truth:
            case AllOf(parts):
                return self.all_of(map(self._restate, parts))
            case AnyOf(parts):
                return truth in self._held or self.any_of(map(self._restate, parts))
            case Differs(base, value):
                return self.differs(self.simplify(base), value)
            case Within(base, low, high):
                base = self.simplify(base)
                if low is not None and low == high:
                    return self.equal(base, low)
                return self.all_of([low is None or self.at_most(low, base), high is None or self.at_most(base, high)])
        return truth

    def all_of(self, truths: Iterable[Truth]) -> Truth:
        parts = _flatten(truths, AllOf, True)
        if False in parts:
            return False
        merged: dict[Any, Any] = {}
        for part in parts:
            key = part.base if isinstance(part, Within) else part
            if old := merged.get(key) if isinstance(part, Within) else None:
                low, high = _tighter(max, old.low, part.low), _tighter(min, old.high, part.high)
                if low is not None and high is not None and low > high:
                    return False
                part = Within(key, low, high)
            merged[key] = part
        return _joined(AllOf, list(merged.values()), True)

    def any_of(self, truths: Iterable[Truth]) -> Truth:
        parts = _flatten(truths, AnyOf, False)
        if True in parts:
            return True
        if 1 < len(parts) <= 4 and UNKNOWN not in parts:
            return self._remember(("any", *parts), lambda: self._prune(parts))
        return _joined(AnyOf, parts, False)

    def _prune(self, parts: list[Any]) -> Truth:
        """Drops each alternative that another covers."""
        simple = [part for part in parts if isinstance(part, Within | Differs)]
        for part in [part for part in parts if part not in simple] + simple:
            others = [other for other in parts if other is not part]
            if part in simple and any(other in simple and _cover_all(part, other) for other in others):
                return True
            supposed = self.given(part)
            if any(other in simple and supposed._restate(other) is True for other in others):
                parts = others
        joined = _joined(AnyOf, parts, False)
        return joined in self._held or joined

    def minimum(self, a: Dim, b: Dim) -> Dim:
        return self._remember((Least, a, b), lambda: self._extreme(Least, a, b))

    def maximum(self, a: Dim, b: Dim) -> Dim:
        return self._remember((Greatest, a, b), lambda: self._extreme(Greatest, a, b))

    def _extreme(self, kind: type[Least | Greatest], a: Dim, b: Dim) -> Dim:
        def beats(p: Dim, q: Dim) -> bool:
            return self.surely_at_most(p, q) if kind is Least else self.surely_at_most(q, p)

        if beats(a, b):
            return b if isinstance(b, int) and beats(b, a) else a
        if beats(b, a):
            return b
        kept: list[Dim] = []
        for case in [*_cases(kind, a), *_cases(kind, b)]:
            if not any(beats(other, case) for other in kept):
                kept = [*(other for other in kept if not beats(case, other)), case]
        return dims.extreme(kind, kept)

    def floor_divide(self, a: Dim, b: Dim) -> Dim:
        if isinstance(b, int) and b > 1:
            for kind, pick in ((Least, self.minimum), (Greatest, self.maximum)):
                if len(cases := _cases(kind, a)) > 1 and any(isinstance(case, int) for case in cases):
                    return reduce(pick, [self.floor_divide(case, b) for case in cases])
        if isinstance(b, int) and b > 0 and self.surely_at_most(a, b - 1) and self.surely_at_most(0, a):
            return 0
        quotient = dims.floor_divide(a, b)
        low, high = self.bounds.range(quotient)
        return low if low == high else quotient

    def modulo(self, a: Dim, b: Dim) -> Dim:
        quotient = self.floor_divide(a, b)
        return dims.add(a, b, -quotient) if isinstance(quotient, int) else dims.modulo(a, b)

    def plainest_first(self, *sizes: Dim) -> list[Dim]:
        """Of sizes that are equal, a number is the best to show, and a fresh name the worst."""

        def cost(size: Dim) -> tuple[bool, bool, bool]:
            fresh = not self.fresh_names.isdisjoint(dims.symbols(size))
            return not isinstance(size, int), fresh, not isinstance(size, Symbol)

        return sorted(sizes, key=cost)

    def simplify(self, dim: Dim) -> Dim:
        """`dim` in the light of what has been learnt since it was made. Names of inputs stay."""
        solved = {name: self._solved[name] for name in dims.symbols(dim) & self.fresh_names if name in self._solved}
        if not solved and all(isinstance(atom, Symbol) for monomial in dims.terms(dim) for atom in monomial):
            return dim
        return self._remember(("simplify", dim), lambda: self._rewrite(dim, solved))

    _rewriting = False

    def _rewrite(self, dim: Dim, values: dict[Expr, Dim]) -> Dim:
        operations: dict[str, Any] = {"+": dims.add, "*": dims.multiply, "//": self.floor_divide, "%": self.modulo}
        extremes = {"min": lambda a, b: self._extreme(Least, a, b), "max": lambda a, b: self._extreme(Greatest, a, b)}
        before, self._rewriting = self._rewriting, True
        try:
            return dims.fold(dim, lambda name: values.get(name, name), operations | extremes)
        except (dims.TooLargeError, ZeroDivisionError):
            return dim
        finally:
            self._rewriting = before


def _cases(kind: type[Least | Greatest], dim: Dim) -> list[Dim]:
    """The arguments of `dim` as a `min` or `max`, with a factor and a constant taken inside."""
    if not isinstance(dim, int):
        k, base, c = dims.split(dim)
        if isinstance(base, Least | Greatest) and isinstance(base, kind) == (k > 0):
            return [dims.add(c, case, k) for case in dims.arguments(base)]
    return [dim]


def _flatten(truths: Iterable[Truth], kind: type[AllOf | AnyOf], neutral: bool) -> list[Any]:
    nested = (truth.parts if isinstance(truth, kind) else [truth] for truth in truths if truth is not neutral)
    return list(dict.fromkeys(part for parts in nested for part in parts))


def _joined(kind: type[AllOf | AnyOf], parts: list[Any], neutral: bool) -> Truth:
    if UNKNOWN in parts or len(parts) > _MAX_PARTS:
        return UNKNOWN
    return neutral if not parts else parts[0] if len(parts) == 1 else kind(tuple(sorted(parts, key=str)))


def _tighter(pick: Callable[[list[int]], int], *limits: int | None) -> int | None:
    given = [limit for limit in limits if limit is not None]
    return pick(given) if given else None


def _cover_all(a: Within | Differs, b: Within | Differs) -> bool:
    if a.base != b.base or not isinstance(b, Within):
        return False
    if isinstance(a, Differs):
        return (b.low is None or b.low <= a.value) and (b.high is None or a.value <= b.high)
    return a.low is None and b.high is None and a.high is not None and b.low is not None and b.low <= a.high + 1
