"""The legal values of a size, in plain words."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ...registry.symbolic import conditions, dims, short_facts, stretches
from ...registry.symbolic.facts import Fact
from ...registry.symbolic.stretches import Stretch
from .legal import Neighbours

_MOST_LISTED = 6  # values, or spans of values
ANY_SIZE = "any size"


def rule(name: str, facts: Sequence[Fact]) -> str:
    """What the facts on this name alone allow, such as `a multiple of 32, from 32`."""
    symbol = dims.symbol(name)
    own = [fact for fact in facts if conditions.symbols(fact.condition) == {symbol}]
    values = short_facts.solutions(symbol, own)
    if values is None or (parts := stretches.stretches(values)) is None:
        return f"such that {' and '.join(f'({fact})' for fact in own)}"
    if not parts:
        return "no size"
    return "; or ".join(map(_stretch, parts))


def _stretch(part: Stretch) -> str:
    if part.low == part.high:
        return str(part.low)
    limits = ""
    if part.has_ceiling:
        limits = f"{part.low} to {part.high}"
    elif part.has_floor:
        limits = f"from {part.low}"
    if len(part.residues) == part.period:
        return limits or ANY_SIZE
    return ", ".join(filter(None, [_residues(part), limits]))


def _residues(part: Stretch) -> str:
    multiple = f"a multiple of {part.period}"
    if part.residues == (0,):
        return multiple
    if part.period == 2:
        return "odd"
    if part.residues == tuple(range(1, part.period)):
        return f"not {multiple}"
    if part.residues == (0, *range(part.period - len(part.residues) + 1, part.period)):
        return f"{multiple} or up to {len(part.residues) - 1} less"
    return f"{multiple} plus {' or '.join(map(_span, stretches.spans(part.residues)))}"


def _span(values: range) -> str:
    if len(values) == 1:
        return str(values[0])
    return f"{values[0]} to {values[-1]}"


def listed(values: Sequence[int]) -> str:
    """Rising values, with the middle of a long list left out: `224, 256, …, 1024`."""
    if not values:
        return "none"
    texts = list(map(_span, stretches.spans(values)))
    if len(texts) <= _MOST_LISTED:
        return ", ".join(texts)
    if len({after - before for before, after in itertools.pairwise(values)}) == 1:
        return ", ".join([*texts[:2], "…", texts[-1]])
    return f"{', '.join([*texts[:3], '…', texts[-1]])} ({len(values):,} sizes)"


def nearest(name: str, neighbours: Neighbours) -> str:
    """A sentence, or nothing if there are no neighbours."""
    match [value for value in neighbours if value is not None]:
        case [below, above]:
            return f"The nearest legal values of {name} are {below} and {above}."
        case [only]:
            return f"The nearest legal value of {name} is {only}."
    return ""
