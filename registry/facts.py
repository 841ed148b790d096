"""What one inference has come to rely on: constraints, assumptions and fresh names."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator
from dataclasses import dataclass, replace

from opsheet.registry import conditions, dims
from opsheet.registry.conditions import AllOf, Open, Truth, Within
from opsheet.registry.dims import Dim, Expr
from opsheet.registry.logic import Logic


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
        numbered = (f"size_{number}" for number in itertools.count())
        self._names: Iterator[str] = parent._names if parent else (name for name in numbered if name not in taken)

    def branch(self, condition: Truth = True) -> Facts:
        """For code that may not run. Its constraints stay its own; its assumptions and fresh names are shared."""
        child = Facts(parent=self)
        child.learn(condition)
        return child

    def require(self, condition: Truth) -> bool:
        """False if the condition is. An open one becomes a constraint."""
        if condition is not True:
            self._record(condition, self.constraints)
        return condition is not False

    def assume(self, condition: Truth) -> Truth:
        """An open condition becomes true, and an assumption."""
        self._record(condition, self.assumptions)
        return True if isinstance(condition, Open) else condition

    def _record(self, condition: Truth, facts: list[Fact]) -> None:
        if isinstance(condition, Open):
            parts = condition.parts if isinstance(condition, AllOf) else (condition,)
            facts += [Fact(part, *self.origin) for part in parts if len(str(part)) <= 4 * dims.MAX_TEXT]
            self.learn(condition)

    def fresh(self, most: Dim | None = None) -> Expr:
        name = dims.symbol(next(self._names))
        self.fresh_names.add(name)
        if most is not None:
            self.learn(self.at_most(name, min(self.bounds.range(most)[1], dims.MAX_SIZE)))
            self.learn(self.at_most(name, most))
        return name

    def report(self) -> tuple[list[Fact], list[Fact]]:
        """The constraints and the assumptions, each stated once, and none that the others imply."""
        assumptions = self._essential(self.assumptions, [])
        return self._essential(self.constraints, assumptions), assumptions

    def _essential(self, facts: list[Fact], background: list[Fact]) -> list[Fact]:
        kept = dict(enumerate(facts))
        about: dict[Expr, list[Fact | int]] = {}
        for key, fact in [*((fact, fact) for fact in background), *kept.items()]:
            for name in conditions.symbols(fact.condition):
                about.setdefault(name, []).append(key)
        for index in sorted(kept, key=lambda index: (-len(str(facts[index])), -index)):
            fact = kept.pop(index)
            others = Logic()
            others.fresh_names = self.fresh_names
            keys = dict.fromkeys(
                key for name in sorted(conditions.symbols(fact.condition), key=str) for key in about[name]
            )
            neighbours = [
                kept[key] if isinstance(key, int) else key for key in keys if key in kept or key in background
            ]
            for other in sorted(neighbours, key=lambda other: len(str(other)))[:_NEIGHBOURS]:
                others.learn(other.condition)
            restated = others.restate(fact.condition)
            if restated is not True:
                shorter = isinstance(restated, Open) and len(str(restated)) < len(str(fact))
                both_ends = isinstance(restated, Within) and restated.low == restated.high
                kept[index] = replace(fact, condition=restated) if shorter or both_ends else fact  # type: ignore[arg-type]
        return [kept[index] for index in sorted(kept)]


_NEIGHBOURS = 32  # the facts that one fact is compared with
