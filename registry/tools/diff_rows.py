"""What a change to the rows of a core breaks.

Rows may be split, joined and reordered, so they are not compared one by one. Each row is spelt out into the
combinations of dtypes and layouts that it takes, and each combination is looked for in the other side's rows. The
prover says whether the conditions of those follow from its own.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

from ..cores.core import Core
from ..onnx_defs import STANDARD_DOMAINS
from ..sheets.records import Cell, Fusion, Row, Sheet
from .difference import (
    Difference,
    Differences,
    about,
    breaking,
    checks,
    compare_conditions,
    further,
    harmless,
    quoted,
    restriction,
)
from .fingerprint import Meaning
from .implication import follows

_MOST_COMBINATIONS = 20_000
_MOST_NAMED = 6
_ANY, _ABSENT = "any dtype", "absent"


OpName: TypeAlias = tuple[str, str]  # the domain, and the name of an op or an alias


class Versions(NamedTuple):
    """The sheets of some nodes of an op, before the change and after it."""

    old: Sheet
    new: Sheet


class _Taken(NamedTuple):
    """One thing that a cell takes."""

    dtype: str = _ANY
    layout: str | None = None  # None for any

    def __str__(self) -> str:
        if self.layout:
            return f"{self.dtype} in {self.layout}"
        return self.dtype


class _Missed(NamedTuple):
    """Some nodes that one side takes, and the conditions by which the other may refuse them."""

    nodes: str
    conditions: Sequence[str] = ()
    has_other_terms: bool = False  # The other side asks for a constant, a quantised tensor or other opsets.

    def text(self, link: str, terms: str) -> str:
        if self.conditions:
            return f"{self.nodes} {link} {quoted(self.conditions)}"
        if self.has_other_terms:
            return f"{self.nodes} on {terms} terms"
        return self.nodes


def compare_cores(old: Core | None, new: Core | None, sheets_of: Callable[[OpName], list[Versions]]) -> Differences:
    """What their own tables say. Where one of these is silent, what it inherits counts."""
    if new is None:
        yield breaking("the core is removed")
        return
    if old is None:
        yield harmless("the core is new")
        return
    plain, was, now = Meaning(None), old.tables[0], new.tables[0]
    if was.extends != now.extends:
        yield breaking(f"it now extends {now.extends or 'nothing'}, and extended {was.extends or 'nothing'}")
    yield from restriction("the table", "complete", old.complete, new.complete)
    yield from compare_conditions(was.tensors, now.tensors, plain, plain)
    yield from restriction("the table", "for fixed sizes only", old.fixed_sizes, new.fixed_sizes)
    yield from restriction("the table", "for node units only", old.node_units, new.node_units)
    yield from restriction("the table", "the one that computes data", old.computes_data, new.computes_data)
    yield from restriction("the table", "bound to a partitioner", bool(old.partitioner), bool(new.partitioner))
    yield from _compare_newest("IR version", old.ir_version, new.ir_version)
    for domain in {**was.opsets, **now.opsets}:
        yield from _compare_newest(f"opset of {domain}", old.newest_opset(domain), new.newest_opset(domain))
    for op in {**was.ops, **now.ops}:
        sheets: Sequence[Versions | None] = []
        if (op in was.ops) != (op in now.ops):  # Rows of a sheet may give way to the table's, or take their place.
            sheets = sheets_of(op)
        for versions in sheets or [None]:
            yield from about(":".join(op), compare_op(op, old, new, versions))
    for op in {**was.limits, **now.limits}:
        yield from about(":".join(op), _compare_limits(was.limits.get(op, ()), now.limits.get(op, ())))
    before, after = ({fusion.name: fusion for fusion in core.fusions} for core in (old, new))
    for name in {**was.fusions, **now.fusions}:
        yield from about(f"the fusion {name}", _compare_fusions(before.get(name), after.get(name)))


def compare_op(op: OpName, old: Core, new: Core, sheets: Versions | None) -> Differences:
    """The rows that count for an op, whether they stand in a table or in its sheet, and for this core or its base."""
    old_sheet, new_sheet = sheets or (None, None)
    before, after = old.rows(*op, old_sheet), new.rows(*op, new_sheet)
    was, now = Meaning(old_sheet), Meaning(new_sheet)
    in_sheet = {*(_is_in(row, old_sheet) for row in before or ()), *(_is_in(row, new_sheet) for row in after or ())}
    if True not in in_sheet:
        was = now = Meaning(None)
    if before is None and (base := old.tables[-1].extends) and base not in old.names:
        yield breaking(f"now has rows of its own, in place of any that {base} has")
    elif before and after and len(in_sheet) > 1 and op[0] in STANDARD_DOMAINS:
        # A table names the tensors of a standard op as onnx does, and a sheet in its own way.
        yield breaking("has rows in a table on one side and in its sheet on the other, which can't be compared")
    else:
        yield from compare_rows(before or (), after or (), was, now)


def _is_in(row: Row, sheet: Sheet | None) -> bool:
    return sheet is not None and any(row is each for rows in sheet.cores.values() for each in rows)


def _compare_newest(subject: str, old: int | None, new: int | None) -> Differences:
    if old != new:
        is_lower = new is not None and (old is None or new < old)
        yield Difference(is_lower, f"the newest {subject} is now {new or 'any'}, and was {old or 'any'}")


def _compare_limits(old: Sequence[Row], new: Sequence[Row]) -> Differences:
    """A node must meet every limit, so a new one breaks nothing only if an old one asked as much."""
    plain = Meaning(None)

    def asks_more(limits: Sequence[Row], others: Sequence[Row]) -> bool:
        return any(all(_is_further_limit(limit, other, plain) for other in others) for limit in limits)

    if asks_more(new, old):
        yield breaking("has a new or tighter limit")
    elif asks_more(old, new):
        yield harmless("has lost a limit, or has a wider one")


def _is_further_limit(limit: Row, other: Row, meaning: Meaning) -> bool:
    if not _spans(other, limit):
        return True
    return any(_uncovered([other], [replace(limit, opsets=None)], meaning, meaning))


def _compare_fusions(old: Fusion | None, new: Fusion | None) -> Differences:
    plain = Meaning(None)
    if old and new:
        if any(pattern not in new.patterns for pattern in old.patterns):
            yield breaking("has lost a pattern")
        if any(pattern not in old.patterns for pattern in new.patterns):
            yield harmless("has a new pattern")
        yield from compare_rows(old.rows, new.rows, plain, plain)
    elif old:
        yield breaking("is removed")
    else:
        yield harmless("is new")


def compare_rows(old: Sequence[Row], new: Sequence[Row], was: Meaning, now: Meaning) -> Differences:
    if old and not new:
        yield breaking("is removed")
    elif new and not old:
        yield harmless("is new")
    else:
        if lost := _listed(each.text("unless", "the same") for each in _uncovered(old, new, was, now)):
            yield breaking(f"no longer takes {lost}")
        if gained := _listed(each.text("without", "other") for each in _uncovered(new, old, now, was)):
            yield harmless(f"now takes {gained}")


def _listed(texts: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(texts))
    text = "; ".join(distinct[:_MOST_NAMED])
    if len(distinct) > _MOST_NAMED:
        text += f"; and {len(distinct) - _MOST_NAMED} more"
    return text


def _uncovered(rows: Sequence[Row], others: Sequence[Row], mine: Meaning, theirs: Meaning) -> Iterator[_Missed]:
    """What `rows` take and `others` don't."""
    for row in rows:
        yield from _Cover(row, mine, others, theirs).missed()


class _Cover:
    """Looks for the nodes of one row in other rows."""

    def __init__(self, row: Row, mine: Meaning, others: Sequence[Row], theirs: Meaning) -> None:
        self._row, self._mine, self._theirs = row, mine, theirs
        self._others = others
        self._cells = [_cells(other, theirs) for other in others]
        self._is_as_lax = [_is_as_lax(other, row, theirs, mine) for other in others]
        self._further = cache(self._further_conditions)

    def missed(self) -> Iterator[_Missed]:
        options = {key: _all_taken(cell) for key, cell in self._row.cells.items()}
        if any(self._takes_all(index, options) for index in range(len(self._others))):
            return
        if math.prod(map(len, options.values())) > _MOST_COMBINATIONS:
            yield _Missed("what may be some of a row's dtypes, which are too many to compare")
            return
        for chosen in itertools.product(*options.values()):
            nodes = " with ".join(f"{key} = {taken}" for key, taken in zip(options, chosen))
            given = {self._mine.names.get(key, key): taken for key, taken in zip(options, chosen)}
            fitting = [index for index, cells in enumerate(self._cells) if _allows(cells, given)]
            if not fitting:
                yield _Missed(nodes or "every dtype")
            elif not (rivals := tuple(index for index in fitting if self._is_as_lax[index])):
                yield _Missed(nodes or "every dtype", has_other_terms=True)
            elif conditions := self._further(rivals):
                yield _Missed(nodes or "a node", conditions)

    def _takes_all(self, index: int, options: Mapping[str, list[_Taken]]) -> bool:
        """Whether one row does, which spares the combinations."""
        given = {self._mine.names.get(key, key): taken for key, taken in options.items()}
        cells = self._cells[index].items()
        fits = all(_takes(cell, taken) for key, cell in cells for taken in given.get(key, [_Taken()]))
        return fits and self._is_as_lax[index] and not self._further((index,))

    def _further_conditions(self, indices: tuple[int, ...]) -> Sequence[str]:
        """Empty if each node meets those of one of these rows. Else those of the nearest row that it may fail."""
        rivals, own = [self._others[index].require for index in indices], self._row.require
        if follows(list(map(checks, rivals)), self._theirs, checks(own), self._mine):
            return ()
        return min((further(rival, self._theirs, own, self._mine) for rival in rivals), key=len)


def _cells(row: Row, meaning: Meaning) -> dict[str, Cell]:
    """By keys that don't depend on the sheet's spelling."""
    return {meaning.names.get(key, key): cell for key, cell in row.cells.items()}


def _all_taken(cell: Cell) -> list[_Taken]:
    if cell.must_be_absent:
        return [_Taken(_ABSENT)]
    layouts: Sequence[str | None] = cell.layouts or [None]
    return [_Taken(dtype, layout) for dtype in cell.dtypes or [_ANY] for layout in layouts]


def _allows(cells: Mapping[str, Cell], given: Mapping[str, _Taken]) -> bool:
    return all(_takes(cell, given.get(key, _Taken())) for key, cell in cells.items())


def _takes(cell: Cell, given: _Taken) -> bool:
    if given.dtype == _ABSENT:  # Any cell fits an absent tensor.
        return True
    if cell.must_be_absent or (cell.dtypes and given.dtype not in cell.dtypes):
        return False
    return not cell.layouts or given.layout in cell.layouts


def _is_as_lax(row: Row, other: Row, mine: Meaning, theirs: Meaning) -> bool:
    """Apart from dtypes, layouts and conditions, `row` asks nothing that `other` does not."""
    rivals = _cells(other, theirs)
    for key, cell in _cells(row, mine).items():
        rival = rivals.get(key)
        if rival and rival.must_be_absent:
            continue
        if cell.static and not (rival and rival.static):
            return False
        if cell.quant and not (rival and rival.quant and set(rival.quant) <= set(cell.quant)):
            return False
    return _spans(row, other)


def _spans(row: Row, other: Row) -> bool:
    """Whether `row` holds at all the opsets of `other`."""
    first, last = row.opsets or (1, None)
    other_first, other_last = other.opsets or (1, None)
    if first > other_first:
        return False
    return last is None or (other_last is not None and other_last <= last)
