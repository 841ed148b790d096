"""Constraints and assumptions as a person would state them. Together they hold for exactly the same sizes as before.

- The conditions on one name are solved together, and stated as its least value, its greatest and its residues.
- An equation of two products is split into one for each name, where no factor can make up for another.

    >>> h = dims.symbol("H")
    >>> eighth, quarter = dims.floor_divide(h, 8), dims.floor_divide(h, 4)
    >>> fits = Logic().equal(dims.multiply(8, eighth), h)
    >>> facts = [Fact(Logic().at_most(1, quarter), "pool", "MaxPool"), Fact(fits, "join", "Concat")]
    >>> [(str(fact), fact.node) for fact in restated(facts, [])]
    [('H % 8 == 0', 'join'), ('H >= 8', 'join')]
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from . import conditions, dims, runs, short_dims, stretches
from .conditions import AllOf, AnyOf, Open, Within
from .dims import Dim, Expr, FloorDiv, TooLargeError
from .facts import Fact
from .runs import EVERY_SIZE, ITSELF, Runs
from .solver import Logic

_STEPS_PER_FACT = 4
_SHORT = 80  # characters; a solved condition up to this length is always preferred


def values_of(name: Expr, facts: Iterable[Fact]) -> Runs:
    """At least the values that meet the facts on this name alone: all sizes, if those are too hard to solve."""
    return solutions(name, [fact for fact in facts if conditions.symbols(fact.condition) == {name}]) or [EVERY_SIZE]


def solutions(name: Expr, facts: Iterable[Fact]) -> Runs | None:
    """Just the values that meet these facts on one name, or None if one is too hard to solve."""
    values: Runs = [EVERY_SIZE]
    try:
        for fact in facts:
            values = runs.where(fact.condition, values, {name.name: ITSELF})
    except TooLargeError:
        return None
    return values


def restated(facts: Sequence[Fact], background: Sequence[Fact]) -> list[Fact]:
    """Facts that say the same wherever the background holds."""
    facts = _with_names_solved(facts)
    for _ in range(_STEPS_PER_FACT * len(facts)):
        if (split := _with_one_fact_shortened(facts, background)) is None:
            break
        facts = _with_names_solved(split)
    return facts


def _with_names_solved(facts: Sequence[Fact]) -> list[Fact]:
    by_name: dict[Expr, list[int]] = {}
    for index, fact in enumerate(facts):
        name, *others = conditions.symbols(fact.condition)
        if not others:
            by_name.setdefault(name, []).append(index)
    replacements = [[fact] for fact in facts]
    for name, indices in by_name.items():
        if (solved := _solved(name, [facts[index] for index in indices])) is not None:
            for index, stated in zip(indices, solved):
                replacements[index] = [replace(facts[index], condition=condition) for condition in stated]
    return [fact for group in replacements for fact in group]


def _solved(name: Expr, facts: list[Fact]) -> list[list[Open]] | None:
    """For each fact, the conditions that stand in its place: those that it was the last to change."""
    if len(facts) == 1 and isinstance(limit := facts[0].condition, Within) and limit.base == name:
        return None
    values: Runs = [EVERY_SIZE]
    history = []
    try:
        for fact in facts:
            history.append(values := runs.where(fact.condition, values, {name.name: ITSELF}))
    except TooLargeError:
        return None
    if not values and len(facts) > 1:  # No size meets them all. Each alone can still be read.
        return [(_solved(name, [fact]) or [[fact.condition]])[0] for fact in facts]
    if not values or (parts := stretches.stretches(values)) is None:
        return None
    low, high = parts[0].low, parts[-1].high
    stated: list[list[Open]] = [[] for _ in facts]
    if low == high:
        stated[[runs.count(each) for each in history].index(1)].append(Within(name, low, low))
        return stated
    if inner := stretches.inner_condition(name, parts):
        if conditions.length(inner) > max(_SHORT, *(conditions.length(fact.condition) for fact in facts)):
            return None
        counts = [runs.count(runs.clipped(each, low, high)) for each in history]
        stated[counts.index(counts[-1])].append(inner)
    is_one_part = len(parts) == 1  # Else `inner` has the limits of an end that is a single value.
    if parts[0].has_floor and (is_one_part or parts[0].high > low):
        stated[[runs.least(each) for each in history].index(low)].append(Within(name, low, None))
    if parts[-1].has_ceiling and (is_one_part or parts[-1].low < high):
        stated[[runs.greatest(each) for each in history].index(high)].append(Within(name, None, high))
    return stated


def _with_one_fact_shortened(facts: list[Fact], background: Sequence[Fact]) -> list[Fact] | None:
    """One fact on several names gets plainer, by what the facts on single names say. None if none does."""
    known = [*facts, *background]
    shortener = short_dims.Shortener(lambda name: values_of(name, known))
    for index, fact in enumerate(facts):
        if len(conditions.symbols(fact.condition)) == 1:
            continue
        try:
            plainer = (
                _as_remainder(fact.condition)
                or _by_factors(fact.condition, known)
                or _split_products(fact.condition, known)
                or _shortened(fact.condition, shortener)
            )
        except TooLargeError:
            continue
        if plainer is not None:
            return [*facts[:index], *(replace(fact, condition=part) for part in plainer), *facts[index + 1 :]]
    return None


def _shortened(condition: Open, shortener: short_dims.Shortener) -> list[Open] | None:
    sizes = {base: shortener.shortest(base) for base in conditions.bases(condition)}
    if all(base == size for base, size in sizes.items()):
        return None
    truth = Logic().with_bases(condition, sizes.__getitem__)
    if truth is True:
        return []
    if not isinstance(truth, Open) or len(str(truth)) >= len(str(condition)):
        return None
    if isinstance(truth, AllOf):
        return list(truth.parts)
    return [truth]


def _zero_of(condition: Open) -> Dim | None:
    """The size that an equation sets to 0."""
    if isinstance(condition, Within) and condition.low is not None and condition.low == condition.high:
        return dims.subtract(condition.base, condition.low)
    return None


def _as_remainder(condition: Open) -> list[Open] | None:
    """`b*(a//b) == a` as `a % b == 0`, for a symbolic `b`."""
    if (zero := _zero_of(condition)) is None:
        return None
    for atom in dims.atoms(zero):
        if isinstance(atom, FloorDiv) and not isinstance(dims.arguments(atom)[1], int):
            top, bottom = dims.arguments(atom)
            if isinstance(dims.exact_quotient(zero, dims.add(top, dims.multiply(bottom, atom), -1)), int):
                return [Within(dims.Mod(top, bottom), 0, 0)]
    return None


def _by_factors(condition: Open, known: Sequence[Fact]) -> list[Open] | None:
    """An equation without those of its factors that are never 0, as `w + 1` in `(w + 1)*(h % 4) == 0`."""
    if (zero := _zero_of(condition)) is None:
        return None

    def is_positive(factor: Dim) -> bool:
        names = list(dims.symbols(factor))
        return len(names) == 1 and _is_at_least(factor, 1, names[0], values_of(names[0], known))

    factors = dims.factors_of(zero)
    others = [factor for factor in factors if not is_positive(factor)]
    if len(others) == len(factors):
        return None
    truth = Logic().equal(reduce(dims.multiply, others, 1), 0)
    if not isinstance(truth, Open):
        return None
    return [truth]


def _is_at_least(dim: Dim, limit: int, name: Expr, values: Runs) -> bool:
    pieces = runs.pieces(dim, values, name.name) or []
    return bool(pieces) and all(min(piece.first, piece.last) >= limit for piece in pieces)


class _Factors(NamedTuple):
    """What one name puts into each side of an equation of products."""

    left: Dim
    right: Dim
    values: Runs
    name: Expr

    def pieces(self, dim: Dim) -> list[runs.Piece]:
        return runs.pieces(dim, self.values, self.name.name) or []

    def is_at_least(self, dim: Dim, limit: int) -> bool:
        return _is_at_least(dim, limit, self.name, self.values)

    def ratio(self) -> Fraction | None:
        """Of left to right, for large values."""
        left, right = short_dims.slope(self.pieces(self.left)), short_dims.slope(self.pieces(self.right))
        if not left or not right or left / right < 0:
            return None
        return left / right


def _split_products(condition: Open, known: Sequence[Fact]) -> list[Open] | None:
    """`H*W == 49*(H//7)*(W//7)` as `H == 7*(H//7)` and `W == 7*(W//7)`.

    Each factor of one side is at least its twin on the other. So the products are equal only if all twins are, or if
    the greater side is 0. The equation may be one case of an `or`, whose other cases then join each part.
    """
    cases: tuple[Open, ...] = (condition,)
    if isinstance(condition, AnyOf):
        cases = condition.parts
    several = [case for case in cases if len(conditions.symbols(case)) > 1]
    if len(several) != 1 or not (twins := _twins(several[0], known)):
        return None
    if not all(twin.is_at_least(dims.subtract(twin.left, twin.right), 0) for twin in twins):
        twins = [twin._replace(left=twin.right, right=twin.left) for twin in twins]
    for twin in twins:
        if not twin.is_at_least(dims.subtract(twin.left, twin.right), 0) or not twin.is_at_least(twin.right, 0):
            return None
    logic, parts = Logic(), []
    for twin in twins:
        zeros = [
            logic.equal(other.left, 0) for other in twins if other != twin and not other.is_at_least(other.left, 1)
        ]
        part = logic.any_of([logic.equal(twin.left, twin.right), *zeros, *(c for c in cases if c != several[0])])
        if isinstance(part, Open):
            parts.append(part)
        elif part is not True:
            return None
    return parts


def _twins(equation: Open, known: Sequence[Fact]) -> list[_Factors]:
    """The factors by name, scaled so that the equation is `product of lefts == product of rights`. Else none."""
    if (zero := _zero_of(equation)) is None or any(len(dims.symbols(atom)) > 1 for atom in dims.atoms(zero)):
        return []
    names = sorted(dims.symbols(zero), key=dims.text)
    leads = [(monomial, scale) for monomial, scale in dims.terms(zero).items() if len(monomial) >= len(names)]
    if len(leads) != 2:
        return []
    (left, left_scale), (right, right_scale) = leads
    twins, ratios = [], []
    rest = zero
    for monomial, scale in leads:
        rest = dims.add(rest, reduce(dims.multiply, [_factor_in(name, monomial, zero) for name in names]), -scale)
    if rest != 0:
        return []
    for name in names:
        a, b = _factor_in(name, left, zero), _factor_in(name, right, zero)
        twin = _Factors(a, b, values_of(name, known), name)
        if (ratio := twin.ratio()) is None:
            return []
        ratios.append(ratio)
        twins.append(twin._replace(left=dims.multiply(a, ratio.denominator), right=dims.multiply(b, ratio.numerator)))
    if math.prod(ratios) != Fraction(-right_scale, left_scale):
        return []
    return twins


def _factor_in(name: Expr, lead: dims.Monomial, zero: Dim) -> Dim:
    """A guess at the factor that a name has in a product, from its leading term: `h*w + w + …` suggests `h + 1`."""
    own = tuple(atom for atom in lead if name in dims.symbols(atom))
    others = tuple(atom for atom in lead if atom not in own)
    return dims.add(dims.build({own: 1}), dims.terms(zero).get(others, 0) // dims.terms(zero)[lead])
