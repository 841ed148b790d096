"""What a change to the rows of a core breaks.

Rows may be split, joined and reordered, so they are not compared one by one. Each row is spelt out into the
combinations of dtypes and layouts that it takes, and each combination is looked for in the other side's rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..sheets.records import Cell, CoreTable, Fusion, Row
from .difference import Difference, Differences, about, breaking, checks, compare_conditions, harmless, restriction
from .fingerprint import Meaning

_MOST_COMBINATIONS = 20_000
_MOST_NAMED = 6
_ANY, _ABSENT = "any dtype", "absent"


class _Taken(NamedTuple):
    """One thing that a cell takes."""

    dtype: str = _ANY
    layout: str | None = None  # None for any

    def __str__(self) -> str:
        if self.layout:
            return f"{self.dtype} in {self.layout}"
        return self.dtype


def compare_tables(old: CoreTable | None, new: CoreTable | None) -> Differences:
    if new is None:
        yield breaking("the core is removed")
        return
    if old is None:
        yield harmless("the core is new")
        return
    plain = Meaning(None)
    if old.extends != new.extends:
        yield breaking(f"it now extends {new.extends or 'nothing'}, and extended {old.extends or 'nothing'}")
    yield from restriction("the table", "complete", old.complete, new.complete)
    yield from compare_conditions(old.tensors, new.tensors, plain, plain)
    yield from restriction("the table", "for fixed sizes only", bool(old.fixed_sizes), bool(new.fixed_sizes))
    yield from restriction("the table", "for node units only", bool(old.node_units), bool(new.node_units))
    yield from restriction("the table", "the one that computes data", bool(old.computes_data), bool(new.computes_data))
    yield from restriction("the table", "bound to a partitioner", bool(old.partitioner), bool(new.partitioner))
    yield from _compare_newest("IR version", old.ir_version, new.ir_version)
    for domain in {**old.opsets, **new.opsets}:
        yield from _compare_newest(f"opset of {domain}", old.opsets.get(domain), new.opsets.get(domain))
    for op in {**old.ops, **new.ops}:
        yield from about(":".join(op), compare_rows(old.ops.get(op, ()), new.ops.get(op, ()), plain, plain))
    for op in {**old.limits, **new.limits}:
        yield from about(":".join(op), _compare_limits(old.limits.get(op, ()), new.limits.get(op, ())))
    for name in {**old.fusions, **new.fusions}:
        yield from about(f"the fusion {name}", _compare_fusions(old.fusions.get(name), new.fusions.get(name)))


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
    return bool(_uncovered([other], [replace(limit, opsets=None)], meaning, meaning))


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
        if lost := _uncovered(old, new, was, now):
            yield breaking(f"no longer takes {lost}")
        if gained := _uncovered(new, old, now, was):
            yield harmless(f"now takes {gained}")


def _uncovered(rows: Sequence[Row], others: Sequence[Row], mine: Meaning, theirs: Meaning) -> str:
    """What `rows` take and `others` don't."""
    missed: list[str] = []
    for row in rows:
        rivals = [_cells(other, theirs) for other in others if _is_as_lax(other, row, theirs, mine)]
        for combination in _combinations(row):
            given = {mine.names.get(key, key): taken for key, taken in combination.items()}
            if not any(_allows(rival, given) for rival in rivals):
                missed.append(" with ".join(f"{key} = {taken}" for key, taken in combination.items()) or "every dtype")
        if not rivals:
            missed[-1] += " on the same terms"
    text = "; ".join(missed[:_MOST_NAMED])
    if len(missed) > _MOST_NAMED:
        text += f"; and {len(missed) - _MOST_NAMED} more"
    return text


def _cells(row: Row, meaning: Meaning) -> dict[str, Cell]:
    """By keys that don't depend on the sheet's spelling."""
    return {meaning.names.get(key, key): cell for key, cell in row.cells.items()}


def _combinations(row: Row) -> Iterator[dict[str, _Taken]]:
    options = [_all_taken(cell) for cell in row.cells.values()]
    for chosen in itertools.islice(itertools.product(*options), _MOST_COMBINATIONS):
        yield dict(zip(row.cells, chosen))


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
    """Apart from dtypes and layouts, `row` asks nothing that `other` does not."""
    rivals = _cells(other, theirs)
    for key, cell in _cells(row, mine).items():
        rival = rivals.get(key)
        if rival and rival.must_be_absent:
            continue
        if cell.static and not (rival and rival.static):
            return False
        if cell.quant and not (rival and rival.quant and set(rival.quant) <= set(cell.quant)):
            return False
    return _spans(row, other) and checks(row.require, mine).keys() <= checks(other.require, theirs).keys()


def _spans(row: Row, other: Row) -> bool:
    """Whether `row` holds at all the opsets of `other`."""
    first, last = row.opsets or (1, None)
    other_first, other_last = other.opsets or (1, None)
    if first > other_first:
        return False
    return last is None or (other_last is not None and other_last <= last)
