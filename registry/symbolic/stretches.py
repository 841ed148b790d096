"""A set of sizes as a person would state it: a range, and the residues that are allowed in it.

    >>> stretches([range(1, 5), range(32, 1000, 64), range(64, 1000, 64)])[-1]
    Stretch(low=32, high=992, period=32, residues=(0,))

Odd values are mostly small ones, so the set is read from the top. Each stretch takes the period that explains the most.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from . import conditions, dims, runs
from .conditions import AllOf, AnyOf, Open
from .dims import Expr
from .runs import Runs

_MOST_STRETCHES = 8
_MOST_POINTS = 50_000  # that are looked at one by one


class Stretch(NamedTuple):
    """The values from `low` to `high` that leave one of these residues. Both ends are among them."""

    low: int
    high: int
    period: int
    residues: tuple[int, ...]

    @property
    def has_floor(self) -> bool:
        """Whether `low` says more than the residues do."""
        return self.low > self.residues[0]

    @property
    def has_ceiling(self) -> bool:
        next_value = self.high + min((residue - self.high - 1) % self.period + 1 for residue in self.residues)
        return next_value <= dims.MAX_SIZE


def stretches(values: Runs) -> list[Stretch] | None:
    """The same values, rising. None if they have no short description."""
    period = math.lcm(*(run.step for run in values))
    found: list[Stretch] = []
    while values:
        if len(found) == _MOST_STRETCHES or (points := _telling_points(values, period)) is None:
            return None
        high = runs.greatest(values)
        divisors = [each for each in range(1, period + 1) if not period % each]
        options = [option for each in divisors if (option := _down_from(high, each, values, points))]
        found.append(min(options, key=lambda option: (option.low, option.period)))
        values = runs.clipped(values, 0, found[-1].low - 1)
    return found[::-1]


def _telling_points(values: Runs, period: int) -> dict[int, bool] | None:
    """Whether each point is a value, for those within a period below an end of a run, the greatest first.

    Any other point is like the one a period above it, so a pattern that breaks does so at one of these.
    """
    if period > _MOST_POINTS:
        return None
    windows: list[range] = []
    for end in sorted({end for run in values for end in (run[0], run[-1])}):
        start = max(end - period, 0)
        if windows and start <= windows[-1].stop:
            start = windows.pop().start
        windows.append(range(start, end + 1))
    if runs.count(windows) + len(windows) * len(values) > _MOST_POINTS:
        return None
    members = {value for window in windows for run in runs.clipped(values, window[0], window[-1]) for value in run}
    return {point: point in members for window in reversed(windows) for point in reversed(window)}


def _down_from(high: int, period: int, values: Runs, points: dict[int, bool]) -> Stretch | None:
    """The stretch with this period that ends at `high`. None if its pattern never repeats."""
    residues = {value % period for run in runs.clipped(values, high - period + 1, high) for value in run}
    broken = next((point for point, is_member in points.items() if is_member != (point % period in residues)), -1)
    low = runs.least(runs.clipped(values, broken + 1, high))
    if period > 1 and high - low < period:
        return None
    return Stretch(low, high, period, tuple(sorted(residues)))


def spans(numbers: Iterable[int]) -> list[range]:
    """Rising numbers, with neighbours joined."""
    found: list[range] = []
    for number in numbers:
        start = number
        if found and found[-1].stop == number:
            start = found.pop().start
        found.append(range(start, number + 1))
    return found


def residue_condition(name: Expr, stretch: Stretch) -> Open | None:
    """None where every residue is allowed."""
    if len(stretch.residues) == stretch.period:
        return None
    rest = dims.modulo(name, stretch.period)
    missing = sorted(set(range(stretch.period)) - set(stretch.residues))
    if len(missing) == 1 and len(stretch.residues) > 1:
        return conditions.other_than(rest, missing[0])
    cases: list[Open] = []
    for span in spans(stretch.residues):
        if len(span) > 1 and span[0] == 0:
            cases.append(conditions.within(rest, None, span[-1]))
        elif len(span) > 1 and span[-1] == stretch.period - 1:
            cases.append(conditions.within(rest, span[0], None))
        else:
            cases.append(conditions.within(rest, span[0], span[-1]))
    return conditions.joined(AnyOf, cases)


def inner_condition(name: Expr, parts: list[Stretch]) -> Open | None:
    """What a value between the least and the greatest must meet to be in one of the parts. None if all are."""
    if len(parts) == 1:
        return residue_condition(name, parts[0])
    cases: list[Open] = []
    for part in parts:
        low: int | None = part.low
        high: int | None = part.high
        if part.low < part.high and (part is parts[0] or _reaches_down_to(part, parts[0])):
            low = None
        if part.low < part.high and part is parts[-1]:
            high = None
        case: list[Open] = []
        if low is not None or high is not None:
            case.append(conditions.within(name, low, high))
        if residues := residue_condition(name, part):
            case.append(residues)
        cases.append(conditions.joined(AllOf, case))
    return conditions.joined(AnyOf, cases)


def _reaches_down_to(part: Stretch, first: Stretch) -> bool:
    """Whether the lower values with the residues of `part` are no news: they are in `first`, or below it."""
    previous = part.low - min((part.low - residue - 1) % part.period + 1 for residue in part.residues)
    return first.period == 1 and first.low < first.high and previous <= first.high
