"""What one inference has come to rely on: constraints, assumptions and fresh names.

- A constraint is an open condition without which the model can't run, such as `H >= 3` for a window of 3.
- An assumption is one that inference takes for true to get a plain shape. The model may run without it, but the
  shapes may then be wrong.
- A fresh name stands for a size that no formula gives: `size_0`, or `unknown_0` where it was lost, as behind an op
  with no sheet.
- An integer that data decides has a name too, so that it is known again wherever it flows. It stands only among the
  elements of tensors. A size that is computed from it gets a fresh name, and the same size always gets the same.

Constraints and assumptions are learnt as they are recorded, so later answers rest on them. `report` gives them
without the redundant ones:

    >>> facts, n = Facts(), dims.symbol("n")
    >>> facts.require(facts.at_most(1, n)), facts.require(facts.at_most(4, n))
    (True, True)
    >>> constraints, assumptions = facts.report()
    >>> [str(fact) for fact in constraints]
    ['n >= 4']
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, MutableMapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from . import conditions, dims
from .conditions import AllOf, Open, Truth, Within
from .dims import DataValue, Dim, Expr
from .layers import Index, above
from .solver import Logic
from .unknown import UNKNOWN

_NEIGHBOURS = 24  # the facts on one name that a fact is compared with
_LONERS = 2  # of those, how many may have a name that no other has


@dataclass(frozen=True, slots=True)
class Fact:
    """A constraint or an assumption, with the node it comes from. `str()` gives a Python expression over the dims."""

    condition: Open
    node: str | None
    op: str | None
    is_on_data: bool = False  # It holds a fresh name. Only the facts of a finished inference tell.

    def __str__(self) -> str:
        return str(self.condition)


class _NamedSize(NamedTuple):
    formula: Expr  # It holds a value that data decides.
    name: Expr


class Facts(Logic):
    def __init__(self, taken: Container[str] = (), parent: Facts | None = None) -> None:
        """`taken` holds the names that fresh ones must avoid."""
        super().__init__(parent)
        self.constraints: list[Fact] = []
        self.sizes: set[Expr] = set()  # known to be fit for a dim, just as they are spelt
        self.limits: dict[Expr, Dim] = {}  # what a fresh name that was made here is at most
        if parent is None:
            self.origin: tuple[str | None, str | None] = (None, None)  # the node and the op that new facts come from
            self.assumptions: list[Fact] = []
            self.blind: bool = False  # a fresh name is for a size that was lost earlier
            self.lost_names: set[Expr] = set()
            self.serials: dict[Expr, int] = {}  # for each fresh name, how many were made before it
            self.unsteady: set[Expr] = set()  # lost names, values that data decides, and the counters of loops
            self.admits: Callable[[Open], bool] | None = None  # which conditions may be assumed; None for all
            self._size_names: Iterator[str] = _numbered("size", taken)
            self._unknown_names: Iterator[str] = _numbered("unknown", taken)
            self._value_names: Iterator[str] = _numbered("value", taken)
            self._shared: MutableMapping[Hashable, Expr] = {}
            self._sizes_from: Index[Expr, _NamedSize] = Index()  # by each value that data decides
            self._required_of: Index[Expr, Open] = Index()  # likewise
        else:
            self.origin = parent.origin
            self.assumptions = parent.assumptions
            self.blind = parent.blind
            self.lost_names, self.serials = parent.lost_names, parent.serials
            self.unsteady = parent.unsteady
            self.admits = parent.admits
            self._size_names = parent._size_names
            self._unknown_names = parent._unknown_names
            self._value_names = parent._value_names
            self._shared = above(parent._shared)
            self._sizes_from, self._required_of = Index(parent._sizes_from), Index(parent._required_of)

    def branch(self, condition: Truth = True) -> Facts:
        """For code that may not run. Its constraints stay its own; its assumptions and fresh names are shared."""
        child = Facts(parent=self)
        child.learn(condition)
        return child

    def replay(self, names: Iterable[Expr]) -> Facts:
        """For computing a node again: it records nothing, and hands out these fresh names first."""
        child = self.branch()
        spelt = itertools.chain(map(dims.text, names), _numbered("size", set(map(dims.text, self.fresh_names))))
        child.assumptions, child.fresh_names, child.lost_names = [], set(self.fresh_names), set()
        child.unsteady = set(self.unsteady)
        child._size_names = child._unknown_names = spelt
        return child

    def require(self, condition: Truth) -> bool:
        """False if the condition is. An open one becomes a constraint."""
        if condition is not True:
            self._record(condition, self.constraints)
        return condition is not False

    def may_assume(self, condition: Truth) -> bool:
        """An assumption on an unsteady name would be worthless."""
        if not isinstance(condition, Open):
            return False
        if self.unsteady and self.unsteady & conditions.symbols(condition):
            return False
        return self.admits is None or self.admits(condition)

    def assume(self, condition: Truth) -> Truth:
        """An open condition becomes true, and an assumption, if it may be one."""
        if not isinstance(condition, Open):
            return condition
        if not self.may_assume(condition):
            return UNKNOWN
        self._record(condition, self.assumptions)
        return True

    def _record(self, condition: Truth, facts: list[Fact]) -> None:
        if not isinstance(condition, Open):
            return
        parts: tuple[Open, ...] = (condition,)
        if isinstance(condition, AllOf):
            parts = condition.parts
        for part in parts:
            if conditions.has_data_value(part):  # No tensor shows such a name, so the user is not told.
                for name in conditions.symbols(part):
                    if isinstance(name, DataValue):
                        self._required_of.add(name, part)
            elif len(str(part)) <= 4 * dims.MAX_TEXT:
                facts.append(Fact(part, *self.origin))
        self.learn(condition)

    def fresh(self, most: Dim | None = None) -> Expr:
        """A new name, for a size that is at most `most`."""
        if self.blind:
            name = dims.symbol(next(self._unknown_names))
            self.lost_names.add(name)
            self.unsteady.add(name)
        else:
            name = dims.symbol(next(self._size_names))
        self._add(name)
        if most is not None:
            if not dims.data_values(most):
                self.limits[name] = most
            self.learn(self.at_most(name, min(self.bounds.range(most)[1], dims.MAX_SIZE)))
            self.learn(self.at_most(name, most))
        return name

    def shared(self, key: Hashable, most: Dim | None = None) -> Expr:
        """One fresh name for all the sizes that `key` tells to be equal."""
        if key not in self._shared:
            self._shared[key] = self.fresh(most)
        return self._shared[key]

    def data_value(self) -> Expr:
        """A new name, for an integer that data decides."""
        name = DataValue(next(self._value_names))
        self._add(name)
        self.unsteady.add(name)
        return name

    def _add(self, name: Expr) -> None:
        self.fresh_names.add(name)
        self.serials.setdefault(name, len(self.serials))

    def as_size(self, size: Dim) -> Dim:
        """`size`, which is known not to be negative, in terms of sizes alone.

        >>> facts = Facts()
        >>> count = facts.data_value()
        >>> facts.as_size(facts.maximum(count, 0)), facts.require(facts.at_most(0, count))
        (size_0, True)
        >>> facts.as_size(count), facts.as_size(dims.add(count, 9))
        (size_0, size_0 + 9)
        """
        if not dims.data_values(size) or not (values := dims.data_values(size := self.simplify(size))):
            return size
        earlier = self._sizes_from.latest(values[0], _NEIGHBOURS)
        name = next((each.name for each in earlier if self.simplify(each.formula) == size), None)
        if name is None:
            name = self.fresh()
            low, high = self.bounds.range(size)
            self.learn(self.all_of([self.at_most(min(low, dims.MAX_SIZE), name), self.at_most(name, max(high, 0))]))
            for value in values:
                self._sizes_from.add(value, _NamedSize(size, name))
        self._solve(dims.subtract(size, name))
        self._answers.clear()
        for value in values:
            if value in self._solved:
                self._carry_over(value, name)
        return name

    def _carry_over(self, value: Expr, name: Expr) -> None:
        """The value now has a formula, in terms of the size `name`. What was known of it is learnt of that."""
        for condition in self._required_of.latest(value, _NEIGHBOURS):
            self.learn(restated := self.restate(condition))
            if (most := _upper_limit(restated, name)) is not None and not dims.data_values(most):
                self.limits.setdefault(name, most)
        for other in self._sizes_from.latest(value, _NEIGHBOURS):
            if not dims.data_values(formula := self.simplify(other.formula)):
                self.learn(self.equal(other.name, formula))
        if (most := self.bounds.range(name)[1]) < dims.MAX_SIZE:
            self.limits.setdefault(name, most)

    def report(self) -> tuple[list[Fact], list[Fact]]:
        """The constraints and the assumptions, each stated once, and none that the others imply."""
        assumptions = self._essential(self.assumptions, [])
        constraints = [
            fact for fact in self.constraints if self.lost_names.isdisjoint(conditions.symbols(fact.condition))
        ]
        return self._essential(constraints, assumptions), assumptions

    def _essential(self, facts: list[Fact], background: list[Fact]) -> list[Fact]:
        """Tries to drop each fact, the longest and latest first, by those that share a name with it."""
        facts = _tightest(facts)
        kept = dict(enumerate([*facts, *background]))
        by_length = sorted(kept, key=lambda index: (len(str(kept[index])), index))
        about: dict[Expr, list[int]] = {}
        for index in by_length:
            for name in conditions.symbols(kept[index].condition):
                about.setdefault(name, []).append(index)
        for index in reversed(by_length):
            if index >= len(facts):  # The background stays.
                continue
            fact = kept.pop(index)
            near: list[int] = []
            for name in sorted(conditions.symbols(fact.condition), key=dims.text):
                near += itertools.islice((other for other in about[name] if other in kept), _NEIGHBOURS)
            if needed := self._beside(fact, _telling(fact, [kept[other] for other in dict.fromkeys(near)])):
                kept[index] = needed
        return [kept[index] for index in sorted(kept) if index < len(facts)]

    def _beside(self, fact: Fact, others: list[Fact]) -> Fact | None:
        """The plainest form of `fact` where the others hold, or None if they imply it."""
        logic = Logic()
        logic.fresh_names = self.fresh_names
        for other in others:
            logic.learn(other.condition)
        restated = logic.restate(fact.condition)
        if restated is True:
            return None
        if isinstance(restated, Open):
            is_equation = isinstance(restated, Within) and restated.low == restated.high
            if is_equation or len(str(restated)) < len(str(fact)):
                return replace(fact, condition=restated)
        return fact


def _telling(fact: Fact, others: list[Fact]) -> list[Fact]:
    """One that has a name all to itself seldom tells of `fact`, and a model may have thousands of those."""
    if len(others) <= _LONERS:
        return others
    names = [conditions.symbols(other.condition) for other in others]
    counts = Counter(itertools.chain(conditions.symbols(fact.condition), *names))
    alone = {name for name, count in counts.items() if count == 1}
    loners = [index for index, own in enumerate(names) if not alone.isdisjoint(own)]
    dropped = set(loners[_LONERS:])
    return [other for index, other in enumerate(others) if index not in dropped]


def _upper_limit(condition: Truth, name: Expr) -> Dim | None:
    """`n`, where the condition says `name <= n`."""
    if not isinstance(condition, Within):
        return None
    sign = dims.terms(condition.base).get((name,))
    limit = condition.high if sign == 1 else condition.low
    if sign not in (1, -1) or limit is None:
        return None
    most = dims.add(name, dims.subtract(limit, condition.base), sign)
    return None if name in dims.symbols(most) else most


def _tightest(facts: list[Fact]) -> list[Fact]:
    """Without repeats, and with only the tightest of the limits on one side of one size."""
    kept: dict[Hashable, Fact] = {}
    for fact in facts:
        limit = fact.condition
        key: Hashable = limit
        if isinstance(limit, Within) and None in (limit.low, limit.high):
            key = limit.base, limit.low is None
        old = kept.get(key)
        if old is None or Logic().given(old.condition).restate(limit) is not True:
            kept.pop(key, None)
            kept[key] = fact
    return list(kept.values())


def _numbered(stem: str, taken: Container[str]) -> Iterator[str]:
    return (name for number in itertools.count() if (name := f"{stem}_{number}") not in taken)
