"""The relations between terms that an op might require, each tried on all calls of a table.

A relation does not hold for a call that lacks one of its terms. With some hundred calls, an odd relation will fit a
little better than the true one by chance. So each kind has a likelihood, by which its worth is marked down.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from . import terms
from .records import Guard
from .terms import Column, Mask, Table

_MOST_TERMS = 48
_MOST_CHOICES = 8
_Found: TypeAlias = Iterator[tuple[str, Mask]]
_Columns: TypeAlias = dict[str, Column]


class Relation(NamedTuple):
    text: str
    holds: Mask
    likelihood: float


def relations(
    table: Table, guards: Iterable[Guard], is_plain: Mask, is_taken: Mask, is_refused: Mask
) -> list[Relation]:
    """The likeliest first. `is_plain` marks those of the calls that were taken which are most typical."""
    common = {name: column for name, column in table.numbers.items() if not np.isnan(column[is_plain]).all()}
    types = {each.name: each.type for each in table.op.attributes}
    ranks = {name: column for name, column in common.items() if re.search(r"\.rank$|^len\(", name)}
    floats = {name: column for name, column in common.items() if types.get(name) == "float"}
    ints = {name: column for name, column in common.items() if types.get(name) == "int"}
    names = [name for name in common if name not in ranks and name not in floats]
    names.sort(key=lambda name: (np.isnan(common[name][is_plain]).mean() > 0.5, name.startswith("prod")))
    sizes = {name: common[name] for name in names[:_MOST_TERMS]}
    with np.errstate(all="ignore"):
        kinds = [
            (1.0, _of_ranks(ranks, ints)),
            (1.0, _constants(ranks | sizes, is_plain)),
            (1.0, _equal_sizes(sizes)),
            (1.0, _limits(ranks | sizes, is_taken, is_refused)),
            (1.0, _of_floats(floats)),
            (0.99, _of_lists(table)),
            (0.99, ((terms.guard_text(guard), table.holds(guard)) for guard in guards)),
            (0.97, _multiples(sizes)),
            (0.93, _between_two(sizes, is_plain)),
            (0.88, _between_three(sizes, is_plain)),
        ]
        return [
            Relation(text, holds, likelihood * 0.97 ** (text.count("prod(") + text.count(" in [")))
            for likelihood, found in kinds
            for text, holds in found
        ]


def _of_ranks(ranks: _Columns, ints: _Columns) -> _Found:
    for (name, rank), number in itertools.product(ranks.items(), range(7)):
        yield f"{name} == {number}", rank == number
        yield f"{name} >= {number}", rank >= number
    for (a, left), (b, right) in itertools.permutations(ranks.items(), 2):
        yield f"{a} == {b}", left == right
        yield f"{a} <= {b}", left <= right
        yield from ((f"{a} == {b} + {step}", left == right + step) for step in (1, 2))
    for (name, axis), (of, rank) in itertools.product(ints.items(), ranks.items()):
        yield f"-{of} <= {name} < {of}", (-rank <= axis) & (axis < rank)


def _constants(columns: _Columns, is_plain: Mask) -> _Found:
    for name, column in columns.items():
        for value in np.unique(column[is_plain & ~np.isnan(column)])[:_MOST_CHOICES]:
            yield f"{name} == {value:.0f}", column == value


def _equal_sizes(sizes: _Columns) -> _Found:
    for (a, left), (b, right) in itertools.combinations(sizes.items(), 2):
        yield f"{a} == {b}", left == right


def _limits(columns: _Columns, is_taken: Mask, is_refused: Mask) -> _Found:
    """A limit other than 0 or 1 must hold for all that was taken, and have a refusal right behind it."""
    for name, column in columns.items():
        values = np.unique(column[is_taken & ~np.isnan(column)])
        for low in values:
            if 0 <= low <= 1 or (low == values[0] and low - 1 in column[is_refused]):
                yield f"{name} >= {low:.0f}", column >= low
        if values[-1] + 1 in column[is_refused]:
            yield f"{name} <= {values[-1]:.0f}", column <= values[-1]
        if 1 < len(values) <= _MOST_CHOICES and not name.startswith("prod"):
            yield f"{name} in {values.astype(int).tolist()}", np.isin(column, values)


def _of_floats(floats: _Columns) -> _Found:
    for (name, column), sign, limit in itertools.product(floats.items(), terms.SIGNS, (0, 1)):
        yield f"{name} {sign} {limit}", terms.SIGNS[sign](column, limit)


def _of_lists(table: Table) -> _Found:
    codes: dict[object, float] = {None: np.nan}  # a number for each distinct list
    columns = {}
    for name, lists in table.lists.items():
        columns[name] = np.array([codes.setdefault(each, len(codes)) for each in lists])
    plain = {name: column for name, column in columns.items() if not name.startswith("broadcast(")}
    for (a, left), (b, right) in itertools.combinations(plain.items(), 2):
        if a.partition(".")[0] != b.partition(".")[0]:
            yield f"{a} == {b}", left == right
    for name, column in columns.items():
        if name not in plain:
            yield f"{name} is not None", ~np.isnan(column)
            for operand in name.removeprefix("broadcast(").removesuffix(")").split(", "):
                yield f"{name} == {operand}", column == plain[operand]
    for each, low in itertools.product(table.op.attributes, (0, 1)):
        if each.name in table.lists:
            holds = [items is not None and all(n >= low for n in items) for items in table.lists[each.name]]
            yield f"all(n_ >= {low} for n_ in {each.name})", np.array(holds)


def _multiples(sizes: _Columns) -> _Found:
    for (name, column), factor in itertools.product(sizes.items(), (2, 3, 4, 8, 16, 32, 64, 128)):
        yield f"{name} % {factor} == 0", column % factor == 0


def _between_two(sizes: _Columns, is_plain: Mask) -> _Found:
    for (a, left), (b, right) in itertools.permutations(sizes.items(), 2):
        if np.array_equal(left[is_plain], right[is_plain]):  # They may be two names for one axis.
            continue
        yield f"{a} % {b} == 0", left % right == 0
        yield f"{a} <= {b}", left <= right
        yield f"{a} < {b}", left < right
        yield f"{a} == {b} + 1", left == right + 1
        yield from ((f"{a} == {factor} * {b}", left == factor * right) for factor in (2, 3, 4, 8))


def _between_three(sizes: _Columns, is_plain: Mask) -> _Found:
    """There are many, so each is first tried on a few calls."""
    few = {name: column[is_plain][:: max(is_plain.sum() // 40, 1)] for name, column in sizes.items()}
    single = [name for name in sizes if not name.startswith("prod")]
    operations = [("*", np.multiply), ("+", np.add)]
    for (b, c), (sign, operation) in itertools.product(itertools.combinations(single, 2), operations):
        result = operation(few[b], few[c])
        for a in sizes:
            if a not in (b, c) and np.count_nonzero(few[a] == result) > 0.3 * len(result):
                yield f"{a} == {b} {sign} {c}", sizes[a] == operation(sizes[b], sizes[c])
