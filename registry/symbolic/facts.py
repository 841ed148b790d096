"""What one inference has come to rely on: constraints, assumptions and fresh names."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace

from . import conditions, dims
from .conditions import AllOf, Open, Truth, Within
from .dims import Dim, Expr
from .solver import Logic
from .unknown import UNKNOWN

_NEIGHBOURS = 24  # the facts on one name that a fact is compared with


@dataclass(frozen=True, slots=True)
class Fact:
    """A constraint or an assumption, with the node it comes from. `str()` gives a Python expression over the dims."""

    condition: Open
    node: str | None
    op: str | None

    def __str__(self) -> str:
        return str(self.condition)


class Facts(Logic):
    def __init__(self, taken: Container[str] = (), parent: Facts | None = None) -> None:
        """`taken` holds the names that fresh ones must avoid."""
        super().__init__(parent)
        self.origin: tuple[str | None, str | None] = parent.origin if parent else (None, None)  # node and op
        self.constraints: list[Fact] = []
        self.assumptions: list[Fact] = parent.assumptions if parent else []
        self.blind: bool = parent.blind if parent else False  # a fresh name is for a size that was lost earlier
        self.lost_names: set[Expr] = parent.lost_names if parent else set()
        self.unsteady: set[Expr] = parent.unsteady if parent else set()  # lost names, and the counters of loops
        self._names: dict[bool, Iterator[str]] = (
            parent._names if parent else {False: _numbered("size", taken), True: _numbered("unknown", taken)}
        )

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
        child._names = {False: spelt, True: spelt}
        return child

    def require(self, condition: Truth) -> bool:
        """False if the condition is. An open one becomes a constraint."""
        if condition is not True:
            self._record(condition, self.constraints)
        return condition is not False

    def assume(self, condition: Truth) -> Truth:
        """An open condition becomes true, and an assumption. One on an unsteady name would be worthless."""
        if self.unsteady and isinstance(condition, Open) and self.unsteady & conditions.symbols(condition):
            return UNKNOWN
        self._record(condition, self.assumptions)
        return True if isinstance(condition, Open) else condition

    def _record(self, condition: Truth, facts: list[Fact]) -> None:
        if isinstance(condition, Open):
            parts = condition.parts if isinstance(condition, AllOf) else (condition,)
            facts += [Fact(part, *self.origin) for part in parts if len(str(part)) <= 4 * dims.MAX_TEXT]
            self.learn(condition)

    def fresh(self, most: Dim | None = None) -> Expr:
        name = dims.symbol(next(self._names[self.blind]))
        self.fresh_names.add(name)
        if self.blind:
            self.lost_names.add(name)
            self.unsteady.add(name)
        if most is not None:
            self.learn(self.at_most(name, min(self.bounds.range(most)[1], dims.MAX_SIZE)))
            self.learn(self.at_most(name, most))
        return name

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
        about: dict[Expr, dict[int, None]] = {}
        for index in by_length:
            for name in conditions.symbols(kept[index].condition):
                about.setdefault(name, {})[index] = None
        for index in (index for index in reversed(by_length) if index < len(facts)):
            fact, others = kept.pop(index), Logic()
            others.fresh_names = self.fresh_names
            names = sorted(conditions.symbols(fact.condition), key=dims.text)
            near = (
                key for name in names for key in itertools.islice((k for k in about[name] if k in kept), _NEIGHBOURS)
            )
            for other in [kept[key] for key in dict.fromkeys(near)]:
                others.learn(other.condition)
            restated = others.restate(fact.condition)
            if restated is not True:
                shorter = isinstance(restated, Open) and len(str(restated)) < len(str(fact))
                both_ends = isinstance(restated, Within) and restated.low == restated.high
                kept[index] = replace(fact, condition=restated) if shorter or both_ends else fact  # type: ignore[arg-type]
        return [kept[index] for index in sorted(kept) if index < len(facts)]


def _tightest(facts: list[Fact]) -> list[Fact]:
    """Without repeats, and with only the tightest of the limits on one side of one size."""
    kept: dict[object, Fact] = {}
    for fact in facts:
        limit = fact.condition
        key = (
            (limit.base, limit.low is None) if isinstance(limit, Within) and None in (limit.low, limit.high) else limit
        )
        old = kept.get(key)
        if old is None or Logic().given(old.condition).restate(limit) is not True:
            kept.pop(key, None)
            kept[key] = fact
    return list(kept.values())


def _numbered(stem: str, taken: Container[str]) -> Iterator[str]:
    return (name for number in itertools.count() if (name := f"{stem}_{number}") not in taken)
