"""The constraints and assumptions of a finished inference, as they are shown.

Where a node needs two sizes to be equal and data decides one, the tensors show the other in its place. That name is
then in no tensor, so the conditions are stated without it too. Conditions on the inputs' sizes come first.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...registry.symbolic import conditions, dims, short_facts
from ...registry.symbolic.conditions import AllOf, Open, Within
from ...registry.symbolic.dims import Expr
from ...registry.symbolic.facts import Fact, Facts
from ...registry.symbolic.solver import Logic


class Stated(NamedTuple):
    constraints: list[Fact]
    assumptions: list[Fact]


def stated(facts: Facts, is_in_a_tensor: Callable[[Expr], bool]) -> Stated:
    def fresh_names(fact: Fact) -> frozenset[Expr]:
        return conditions.symbols(fact.condition) & facts.fresh_names

    def in_order(group: list[Fact]) -> list[Fact]:
        unique: dict[Open, Fact] = {}
        for fact in group:
            unique.setdefault(fact.condition, replace(fact, is_on_data=bool(fresh_names(fact))))
        return sorted(unique.values(), key=lambda fact: fact.is_on_data)

    required, assumed = facts.report()
    assumptions = []
    for fact in assumed:
        if isinstance(fact.condition, Within) and fact.condition.low == fact.condition.high:
            assumptions.append(fact)  # It may be the very reason why a name is gone.
        else:
            assumptions += _without_solved_names(fact, facts)
    assumptions = short_facts.restated(assumptions, [])
    constraints = [each for fact in required for each in _without_solved_names(fact, facts)]
    constraints = [fact for fact in constraints if all(map(is_in_a_tensor, fresh_names(fact)))]
    return Stated(in_order(short_facts.restated(constraints, assumptions)), in_order(assumptions))


def _without_solved_names(fact: Fact, facts: Facts) -> Iterator[Fact]:
    if all(facts.simplify(name) == name for name in conditions.symbols(fact.condition)):
        yield fact
        return
    try:
        truth = Logic().with_bases(fact.condition, lambda base: dims.substitute(base, facts.simplify))
    except (dims.TooLargeError, ZeroDivisionError):
        truth = fact.condition
    if isinstance(truth, AllOf):
        yield from (replace(fact, condition=part) for part in truth.parts)
    elif isinstance(truth, Open):
        yield replace(fact, condition=truth)
    elif truth is not True:
        yield fact
