"""Conditions on sizes that are neither true nor false yet. `Facts` makes and decides them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from . import dims
from .dims import Expr
from .unknown import Unknown


@dataclass(frozen=True, slots=True)
class Within:
    """`low <= base <= high`, where None is no limit. `base` is as `dims.split` gives it."""

    base: Expr
    low: int | None
    high: int | None

    def __str__(self) -> str:
        if self.low is not None and self.high is not None and self.low != self.high:
            return f"{self.low} <= {dims.expression_text(self.base)} <= {self.high}"
        if self.low is None:
            return _relation(self.base, "<=", self.high or 0)
        return _relation(self.base, ">=" if self.high is None else "==", self.low)


@dataclass(frozen=True, slots=True)
class Differs:
    base: Expr
    value: int

    def __str__(self) -> str:
        return _relation(self.base, "!=", self.value)


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple[Open, ...]

    def __str__(self) -> str:
        return " and ".join(f"({part})" if isinstance(part, AnyOf) else str(part) for part in self.parts)


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple[Open, ...]

    def __str__(self) -> str:
        return " or ".join(f"({part})" if isinstance(part, AllOf) else str(part) for part in self.parts)


Open: TypeAlias = Within | Differs | AllOf | AnyOf
Truth: TypeAlias = bool | Open | Unknown


def _relation(base: Expr, sign: str, value: int) -> str:
    written = dims.written_terms(dims.subtract(base, value))
    left = [(c, factors) for c, factors in written if factors and c > 0]
    right = [(-c, factors) for c, factors in written if not (factors and c > 0)]
    if not left:
        left, right = [term for term in right if term[1]], [(-c, factors) for c, factors in right if not factors]
        sign = {"<=": ">=", ">=": "<="}.get(sign, sign)
    return f"{dims.join_terms(left)} {sign} {dims.join_terms(right)}"


def symbols(condition: Open) -> frozenset[Expr]:
    if isinstance(condition, AllOf | AnyOf):
        return frozenset().union(*map(symbols, condition.parts))
    return dims.symbols(condition.base)


def evaluate(condition: Open, sizes: Mapping[str, int]) -> bool:
    """Raises KeyError for a name that `sizes` lacks."""
    if isinstance(condition, AllOf | AnyOf):
        return (all if isinstance(condition, AllOf) else any)(evaluate(part, sizes) for part in condition.parts)
    value = dims.evaluate(condition.base, sizes)
    if isinstance(condition, Differs):
        return value != condition.value
    return (condition.low is None or condition.low <= value) and (condition.high is None or value <= condition.high)
