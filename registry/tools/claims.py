"""Statements about the values in formulas, and a search for a way to make one true.

A claim is built with `Every`, `Some` and `Not` from two kinds of leaf. `Compared` is about integers, and goes to the
prover. `Among` says which of some states a thing is in, such as absent, or the text 'linear'.

The search takes each alternative in turn, until the leaves on its way contradict each other. Only `True` from
`is_impossible` is proved: the prover is not complete, and the search has a budget.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeAlias

from ..symbolic import dims
from ..symbolic.conditions import Truth
from ..symbolic.dims import Dim, Expr
from ..symbolic.solver import Logic

_MOST_STEPS = 100_000


@dataclass(frozen=True, slots=True)
class Among:
    thing: str
    states: frozenset[Hashable]


@dataclass(frozen=True, slots=True)
class Compared:
    """`left == right`, or else `left <= right`."""

    left: Dim
    right: Dim
    is_equation: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Every:
    parts: tuple[Claim, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Some:
    parts: tuple[Claim, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Not:
    part: Claim


Claim: TypeAlias = Among | Compared | Every | Some | Not
ALWAYS, NEVER = Every(()), Some(())


def every(*parts: Claim) -> Claim:
    return Every(parts)


def some(*parts: Claim) -> Claim:
    return Some(parts)


@dataclass(frozen=True, slots=True)
class _Case:
    """One way through the alternatives, as far as it has been followed."""

    choices: tuple[tuple[Claim, ...], ...] = ()  # one of each has yet to be made true
    allowed: Mapping[str, frozenset[Hashable]] = field(default_factory=dict)  # A thing that is not here may have any.
    excluded: Mapping[str, frozenset[Hashable]] = field(default_factory=dict)
    logic: Logic = field(default_factory=Logic)
    compared: tuple[tuple[Compared, bool], ...] = ()


def is_impossible(claim: Claim) -> bool:
    cases: list[tuple[_Case, list[Claim]]] = [(_Case(), [claim])]
    for _ in range(_MOST_STEPS):
        if not cases:
            return True
        case, waiting = cases.pop()
        if waiting:
            if further := _with(case, waiting.pop(), waiting):
                cases.append((further, waiting))
        elif case.choices:
            rest = replace(case, choices=case.choices[:-1])
            cases += [(rest, [option]) for option in case.choices[-1]]
        elif not _clashes_in_another_order(case):
            return False
    return False


def _with(case: _Case, claim: Claim, waiting: list[Claim]) -> _Case | None:
    """None if the claim can't hold there. Its parts, if all must hold, are added to `waiting`."""
    holds = True
    while isinstance(claim, Not):
        claim, holds = claim.part, not holds
    if isinstance(claim, Among):
        return _with_state(case, claim, holds)
    if isinstance(claim, Compared):
        if (logic := _learnt(case.logic, claim, holds)) is None:
            return None
        return replace(case, logic=logic, compared=(*case.compared, (claim, holds)))
    parts = claim.parts if holds else tuple(map(Not, claim.parts))
    if isinstance(claim, Every) == holds or len(parts) == 1:
        waiting += reversed(parts)
        return case
    if not parts:
        return None
    return replace(case, choices=(*case.choices, parts))


def _with_state(case: _Case, claim: Among, holds: bool) -> _Case | None:
    thing = claim.thing
    allowed, excluded = case.allowed.get(thing), case.excluded.get(thing, frozenset())
    if holds and allowed is None:
        allowed = claim.states - excluded
    elif allowed is None:
        return replace(case, excluded={**case.excluded, thing: excluded | claim.states})
    elif holds:
        allowed &= claim.states
    else:
        allowed -= claim.states
    if not allowed:
        return None
    return replace(case, allowed={**case.allowed, thing: allowed})


def _learnt(logic: Logic, claim: Compared, holds: bool) -> Logic | None:
    """A copy that knows it too. None if it is false."""
    truth = _truth(logic, claim, holds)
    if truth is False:
        return None
    if truth is True:
        return logic
    logic = logic.given(truth)
    if holds and claim.is_equation:
        logic.learn(logic.equal(_with_named_quotients(dims.subtract(claim.left, claim.right)), 0))
    return logic


def _with_named_quotients(number: Dim) -> Dim:
    """`n % 8` is `n - 8*(n//8)`. If `n - 8*q` is 0, the prover solves for `n`, and sees that `n % 4` is 0 too."""

    def named(atom: Expr) -> Expr:
        if isinstance(atom, dims.FloorDiv):
            return dims.DataValue(f"quotient {dims.text(atom)}")
        return atom

    result: Dim = 0
    for monomial, coefficient in dims.terms(number).items():
        result = dims.add(result, reduce(dims.multiply, map(named, monomial), 1), coefficient)
    return result


def _truth(logic: Logic, claim: Compared, holds: bool) -> Truth:
    if claim.is_equation and holds:
        return logic.equal(claim.left, claim.right)
    if claim.is_equation:
        return logic.differs(claim.left, claim.right)
    if holds:
        return logic.at_most(claim.left, claim.right)
    return logic.at_most(dims.add(claim.right, 1), claim.left)


def _clashes_in_another_order(case: _Case) -> bool:
    """The prover tests a comparison only against what it learnt before."""
    logic = Logic()
    for claim, holds in (*reversed(case.compared), *case.compared):
        if (further := _learnt(logic, claim, holds)) is None:
            return True
        logic = further
    return False
