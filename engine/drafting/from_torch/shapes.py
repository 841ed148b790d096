"""The pattern of an output, from formulas that fit every call.

A shape is matched from the left. Each item is a list such as `*x.shape[:-1]`, or one formula. Where no formula fits all
calls, a choice between formulas may, by a flag or a guard. Where none does, the dim is `_`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....registry import dtypes
from ....registry.symbolic.dims import Dim
from . import terms
from .records import Guard, Output
from .terms import Mask, Table

UNKNOWN = "_"
_LEAST_CALLS = 5  # on either side of a choice
_MOST_CHOICES = 3
_Fit: TypeAlias = Callable[[Mask], str | None]  # gives a text that fits all these calls, if there is one


class Branch(NamedTuple):
    """The first whose condition holds is meant. The last has none."""

    text: str
    condition: str = ""


class _Match(NamedTuple):
    unknown: int
    length: int
    items: tuple[str, ...]


def written(branches: Sequence[Branch]) -> str:
    return "".join(f"{text} if {condition} else " if condition else text for text, condition in branches)


def data_size(code: int) -> str:
    """The name of a size that data decides, until the sheet has one for it."""
    return f"?{-code}"


def _promoted(a: str | None, b: str | None) -> str | None:
    with suppress(ValueError):
        return a and b and dtypes.promote(a, b)
    return None


def _choose(among: Mask, fit: _Fit, conditions: Mapping[str, Mask]) -> list[Branch] | None:
    """One text that fits all calls, or a few with conditions. The condition that settles the most comes first."""
    branches: list[Branch] = []
    while (text := fit(among)) is None:
        if len(branches) == _MOST_CHOICES or (branch := _widest_branch(among, fit, conditions)) is None:
            return None
        branches.append(branch)
        among = among & ~conditions[branch.condition]
    return [*branches, Branch(text)]


def _widest_branch(among: Mask, fit: _Fit, conditions: Mapping[str, Mask]) -> Branch | None:
    """One that fits some of these calls, and leaves enough for another."""
    counts = {condition: (among & holds).sum() for condition, holds in conditions.items()}
    for condition in sorted(counts, key=lambda condition: -counts[condition]):
        splits = _LEAST_CALLS <= counts[condition] <= among.sum() - _LEAST_CALLS
        if splits and (text := fit(among & conditions[condition])):
            return Branch(text, condition)
    return None


def _by_masks(fits: Mapping[str, Mask]) -> _Fit:
    return lambda among: next((text for text, mask in fits.items() if mask[among].all()), None)


def _starts_with(shape: terms.Sizes, start: terms.Sizes | None) -> bool:
    return start is not None and shape[: len(start)] == start


class Fitter:
    """For the calls that the sheet allows."""

    def __init__(self, table: Table, formulas: Iterable[Dim], guards: Iterable[Guard]) -> None:
        self._table = table
        self._formulas = {terms.text(formula): table.column(formula) for formula in formulas}
        self._formulas |= {name: column for name, column in table.numbers.items() if name not in self._formulas}
        for each in table.op.attributes:
            if each.type == "float":
                self._formulas.pop(each.name, None)
        self._conditions = table.flags()
        for name, column in table.numbers.items():
            if len(values := np.unique(column[~np.isnan(column)])) <= 8 and ("[" not in name or name.endswith("rank")):
                self._conditions |= {f"{name} == {value:g}": column == value for value in values}
        for guard in guards:
            if not np.isnan(table.column(guard.left) + table.column(guard.right)).any():
                self._conditions[terms.guard_text(guard)] = table.holds(guard)

    def dtype(self, outputs: Sequence[Output | None], heads: Mapping[str, str]) -> str | None:
        """`heads` has the formula for the dtype of each argument that has one."""
        found = np.array([output and output.dtype for output in outputs], object)
        columns: dict[str, NDArray[np.object_]] = {}
        for name, head in heads.items():
            columns.setdefault(head, np.array([call.dtype(name) for call in self._table.calls], object))
        conditions = dict(self._conditions)
        for head, column in columns.items():
            conditions[f"{head} in floating"] = np.array([dtype in dtypes.FAMILIES["floating"] for dtype in column])
            conditions |= {f"{head} == {dtype}": column == dtype for dtype in dict.fromkeys(filter(None, column))}
        fits = {head: column == found for head, column in columns.items()}
        fits |= {dtype: found == dtype for dtype in dict.fromkeys(filter(None, found)) if dtype != UNKNOWN}
        for (a, left), (b, right) in itertools.combinations(columns.items(), 2):
            fits[f"promote({a}, {b})"] = np.array(list(map(_promoted, left, right)), object) == found
        branches = _choose(found.astype(bool), _by_masks(fits), conditions)
        return written(branches or []) or None

    def condition(self, holds: Mask) -> str | None:
        """One that is true in just these calls."""
        found = dict(self._conditions)
        for each in self._table.op.attributes:
            if each.name in self._table.numbers:
                found[f"{each.name} != 0"] = self._table.numbers[each.name] != 0
        return next((text for text, mask in found.items() if np.array_equal(mask, holds)), None)

    def number(self, numbers: Sequence[int]) -> str | None:
        wanted = np.array(numbers)
        fits = {str(numbers[0]): wanted == numbers[0]} | {text: wanted == each for text, each in self._formulas.items()}
        return next((text for text, mask in fits.items() if mask.all()), None)

    def shape(self, outputs: Sequence[Output | None]) -> list[Branch] | None:
        """Each text is what stands between the brackets. None if not even the rank is known."""
        among = np.array([output is not None for output in outputs])
        shapes = [output.shape if output else () for output in outputs]

        def exact(part: Mask) -> str | None:
            match = self._match(shapes, part, may_be_unknown=False)
            return match and (", ".join(match.items) or " ")

        if branches := _choose(among, exact, self._conditions):
            return branches
        if match := self._match(shapes, among, may_be_unknown=True):
            return [Branch(", ".join(match.items))]
        return None

    def _match(self, shapes: Sequence[terms.Sizes], among: Mask, may_be_unknown: bool) -> _Match | None:
        rows = [int(row) for row in np.flatnonzero(among)]
        has_one_rank = len({len(shapes[row]) for row in rows}) == 1
        memory: dict[tuple[int, ...], _Match | None] = {}

        def rest(done: tuple[int, ...]) -> _Match | None:
            """For what follows the axes that are `done` in each call."""
            if done not in memory:
                memory[done] = min(options(done), default=None, key=lambda match: match[:2])
            return memory[done]

        def options(done: tuple[int, ...]) -> Iterable[_Match]:
            left = [len(shapes[row]) - at for row, at in zip(rows, done)]
            if not any(left):
                yield _Match(0, 0, ())
                return
            for text, column in self._table.lists.items():
                if has_one_rank and "." in text and not text.startswith("broadcast"):
                    continue
                if all(_starts_with(shapes[row][at:], column[row]) for row, at in zip(rows, done)):
                    after = tuple(at + len(column[row] or ()) for row, at in zip(rows, done))
                    if after != done and (tail := rest(after)):
                        length = 7 if text.startswith("broadcast") else 1  # Plain dims are easier to read.
                        yield _Match(tail.unknown, tail.length + length, (f"*{text}", *tail.items))
            if all(left) and (tail := rest(tuple(at + 1 for at in done))):
                wanted = np.zeros(len(shapes))
                wanted[rows] = [shapes[row][at] for row, at in zip(rows, done)]
                if item := self._dim(wanted, among, may_choose=has_one_rank or may_be_unknown or bool(among.all())):
                    yield _Match(tail.unknown, tail.length + 1 + 2 * item.count(" if "), (item, *tail.items))
                elif may_be_unknown:
                    yield _Match(tail.unknown + 1, tail.length + 1, (UNKNOWN, *tail.items))

        return rest((0,) * len(rows))

    def _dim(self, wanted: terms.Column, among: Mask, may_choose: bool) -> str | None:
        fits = {data_size(int(code)): wanted == code for code in np.unique(wanted[wanted < 0])}
        fits |= {text: (wanted == column) & (wanted >= 0) for text, column in self._formulas.items()}
        fits = {text: mask for text, mask in fits.items() if mask[among].sum() >= min(_LEAST_CALLS, among.sum())}
        if not may_choose:
            return _by_masks(fits)(among)
        branches = _choose(among, _by_masks(fits), self._conditions)
        return written(branches or []) or None
