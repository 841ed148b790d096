"""What a change to the rows of a core breaks.

Rows may be split, joined and reordered, so they are not compared one by one. Each row is spelt out into the
combinations of dtypes and layouts that it takes, and each combination is looked for in the other side's rows.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..sheets.records import Cell, CoreTable, Row
from .difference import Differences, about, breaking, checks, compare_conditions, harmless, restriction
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
    for op in {**old.ops, **new.ops}:
        yield from about(":".join(op), compare_rows(old.ops.get(op, ()), new.ops.get(op, ()), plain, plain))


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
