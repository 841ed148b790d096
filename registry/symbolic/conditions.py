"""Conditions on sizes that are neither true nor false yet. `Logic` makes and decides them.

Every comparison is kept as limits on a base (see `dims.Affine`): `2*n + 1 <= 8` and `n < 4` are both
`Within(n, None, 3)`. Conditions on one base can so be compared and merged by their numbers alone. There is no `not`,
since the opposite of each form is one of the forms. `str()` gives a Python expression over the names.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from . import dims
from .dims import Expr, WrittenTerm
from .unknown import Unknown


@dataclass(frozen=True, slots=True)
class Within:
    """`low <= base <= high`, where None is no limit. `base` is as `dims.split` gives it."""

    base: Expr
    low: int | None
    high: int | None

    def __str__(self) -> str:
        if self.low is None:
            return _relation(self.base, "<=", self.high or 0)
        if self.high is None:
            return _relation(self.base, ">=", self.low)
        if self.low == self.high:
            return _relation(self.base, "==", self.low)
        if all(term.coefficient < 0 for term in dims.written_terms(self.base) if term.factors):  # as with a `%`
            return f"{-self.high} <= {dims.expression_text(dims.negate(self.base))} <= {-self.low}"
        return f"{self.low} <= {dims.expression_text(self.base)} <= {self.high}"

    def contains(self, value: int) -> bool:
        return (self.low is None or self.low <= value) and (self.high is None or value <= self.high)


@dataclass(frozen=True, slots=True)
class Differs:
    """`base != value`."""

    base: Expr
    value: int

    def __str__(self) -> str:
        return _relation(self.base, "!=", self.value)


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple[Open, ...]

    def __str__(self) -> str:
        return " and ".join(_part_text(part, AnyOf) for part in self.parts)


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple[Open, ...]

    def __str__(self) -> str:
        return " or ".join(_part_text(part, AllOf) for part in self.parts)


Open: TypeAlias = Within | Differs | AllOf | AnyOf
Truth: TypeAlias = bool | Open | Unknown


def within(size: Expr, low: int | None, high: int | None) -> Within:
    """`low <= size <= high`, with no attempt to decide it. `size` has no constant and no common divisor."""
    scale, base, _ = dims.split(size)
    if scale > 0:
        return Within(base, low, high)
    return Within(base, _negated(high), _negated(low))


def _negated(limit: int | None) -> int | None:
    if limit is None:
        return None
    return -limit


def other_than(size: Expr, value: int) -> Differs:
    """Likewise for `size != value`."""
    scale, base, _ = dims.split(size)
    return Differs(base, scale * value)


def joined(kind: type[AllOf | AnyOf], parts: Sequence[Open]) -> Open:
    """One or more parts, in the order given."""
    if len(parts) == 1:
        return parts[0]
    flat: list[Open] = []
    for part in parts:
        if isinstance(part, kind):
            flat += part.parts
        else:
            flat.append(part)
    return kind(tuple(flat))


def _part_text(part: Open, bracketed: type[AllOf | AnyOf]) -> str:
    if isinstance(part, bracketed):
        return f"({part})"
    return str(part)


def _relation(base: Expr, sign: str, value: int) -> str:
    """Each term stands on the side where it is positive, and the constant on the right: `a >= b + 1`."""
    left, right = [], []
    for term in dims.written_terms(dims.subtract(base, value)):
        if term.factors and term.coefficient > 0:
            left.append(term)
        else:
            right.append(WrittenTerm(-term.coefficient, term.factors))
    if not left:  # All names went to the right, so the sides change places.
        left = [term for term in right if term.factors]
        right = [WrittenTerm(-term.coefficient, []) for term in right if not term.factors]
        sign = {"<=": ">=", ">=": "<="}.get(sign, sign)
    return f"{dims.join_terms(left)} {sign} {dims.join_terms(right)}"


def symbols(condition: Open) -> frozenset[Expr]:
    if isinstance(condition, AllOf | AnyOf):
        return frozenset().union(*map(symbols, condition.parts))
    return dims.symbols(condition.base)


def has_data_value(condition: Open) -> bool:
    return any(map(dims.data_values, bases(condition)))


def bases(condition: Open) -> list[Expr]:
    if isinstance(condition, AllOf | AnyOf):
        return [base for part in condition.parts for base in bases(part)]
    return [condition.base]


def length(condition: Open) -> int:
    """Of its text, with each name counted as one character."""
    text = str(condition)
    for name in sorted(map(dims.expression_text, symbols(condition)), key=len, reverse=True):
        text = text.replace(name, "_")
    return len(text)


def evaluate(condition: Open, sizes: Mapping[str, int]) -> bool:
    """Raises KeyError for a name that `sizes` lacks."""
    if isinstance(condition, AllOf):
        return all(evaluate(part, sizes) for part in condition.parts)
    if isinstance(condition, AnyOf):
        return any(evaluate(part, sizes) for part in condition.parts)
    value = dims.evaluate(condition.base, sizes)
    if isinstance(condition, Differs):
        return value != condition.value
    return condition.contains(value)
