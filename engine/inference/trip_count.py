"""The number of turns of a `Loop`, where sizes decide it.

A `while` loop compares a counter with a limit. In turn `k`, each quantity that grows by a fixed step is
`start + k*step`. So the condition to go on is one on `k`, and the loop ends with the first `k` at which that is false.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce

from ...registry.symbolic import dims, piecewise
from ...registry.symbolic.conditions import AllOf, Differs, Open, Truth, Within
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from .loop_states import Turns


class _NoFormulaError(Exception):
    pass


def of(loop: Turns, counter: Expr, starts: Truth, goes_on: Truth, most: Dim | None) -> Dim | None:
    """`starts` is the condition for a first turn, and `goes_on` that for one after the turn `counter`."""
    if starts is False:
        return 0
    if not isinstance(starts, bool | Open):
        return None
    facts, running = loop.facts, loop.facts.branch(starts)
    try:
        limits = [dims.add(last, 1) for last in _last_turns(loop, counter, goes_on, running)]
    except _NoFormulaError:
        return None
    if most is not None:
        limits.append(most)
    if not limits:
        return None
    turns: Dim | None = reduce(running.minimum, limits)
    if turns is not None and starts is not True:
        turns = piecewise.choose(facts, starts, turns, 0)
    if turns is None:
        return None
    return facts.as_size(facts.maximum(turns, 0))


def _last_turns(loop: Turns, counter: Expr, goes_on: Truth, facts: Facts) -> Iterator[Dim]:
    """For each comparison in the condition that will be false some time, the first turn in which it is."""
    if goes_on is False:
        yield 0
    elif isinstance(goes_on, AllOf):
        for part in goes_on.parts:
            yield from _last_turns(loop, counter, part, facts)
    elif isinstance(goes_on, Within):
        if goes_on.low is not None:
            yield from _first_negative(loop, counter, dims.subtract(goes_on.base, goes_on.low), facts)
        if goes_on.high is not None:
            yield from _first_negative(loop, counter, dims.subtract(goes_on.high, goes_on.base), facts)
    elif isinstance(goes_on, Differs):
        slope, start = _as_line(loop, counter, dims.subtract(goes_on.base, goes_on.value))
        if slope not in (1, -1) or not facts.surely_at_most(0, meeting := dims.multiply(start, -slope)):
            raise _NoFormulaError
        yield meeting
    elif goes_on is not True:
        raise _NoFormulaError


def _first_negative(loop: Turns, counter: Expr, margin: Dim, facts: Facts) -> Iterator[Dim]:
    slope, start = _as_line(loop, counter, margin)
    if facts.surely_at_most(slope, -1):
        yield facts.maximum(dims.add(facts.floor_divide(start, dims.negate(slope)), 1), 0)
    elif not (facts.surely_at_most(0, slope) and facts.surely_at_most(0, start)):
        raise _NoFormulaError


def _as_line(loop: Turns, counter: Expr, size: Dim) -> tuple[Dim, Dim]:
    """What each turn adds to `size`, and what it is in the first."""
    by_name = {growth.name: growth for growth in loop.growths.values() if not loop.lasts(growth.name)}
    size = dims.substitute(size, lambda name: by_name[name].after(counter) if name in by_name else name)
    start = dims.substitute(size, lambda name: 0 if name == counter else name)
    slope = dims.exact_quotient(dims.subtract(size, start), counter)
    if slope is None or not loop.lasts(slope) or not loop.lasts(start):
        raise _NoFormulaError
    return slope, start
