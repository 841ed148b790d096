"""The forms that a provider takes, as the rows of a core table.

Each form is a row with one dtype in each cell. Two rows that differ in one cell alone become one, so the rows that
remain allow just the same forms: {T: int8, U: int8} and {T: uint8, U: int8} give {T: [int8, uint8], U: int8}.
"""

from __future__ import annotations

import keyword
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...registry import dtypes
from ...registry.sheets.signature import Slot
from ..verify.case import Case
from ..verify.generate import type_variable
from . import forms
from .interview import Taken
from .question import Quantised

_Side = Literal["input", "output"]


@dataclass(frozen=True, slots=True)
class _Cell:
    key: str
    dtypes: frozenset[str] = frozenset()
    quant: str | None = None
    static: bool = False


@dataclass(frozen=True, slots=True)
class _Row:
    cells: tuple[_Cell, ...]
    condition: str | None


def rows(taken: Sequence[Taken]) -> list[dict[str, object]]:
    """As they stand in YAML."""
    found = list(dict.fromkeys(map(_row, taken)))
    count = None
    while count != len(found):
        count = len(found)
        for key in dict.fromkeys(cell.key for row in found for cell in row.cells):
            found = _merged(found, key)
    return list(map(_written, found))


def _row(taken: Taken) -> _Row:
    question, case = taken.question, taken.question.case
    cells = {cell.key: cell for cell in (_group_cells(taken) if question.is_group else _plain_cells(taken))}
    for place in sorted(taken.static):
        key = _name(case, "input", case.slots[place])
        cells[key] = replace(cells.get(key, _Cell(key)), static=True)
    condition = None
    if taken.highest_rank is not None and (first := _first_input(case)):
        condition = f"{first}.rank <= {taken.highest_rank}"
    return _Row(tuple(cells.values()), condition)


def _plain_cells(taken: Taken) -> Iterator[_Cell]:
    """One for each dtype that can be chosen. Those of a standard op's attributes show in its outputs."""
    case = taken.question.case
    choices = [choice for choice in forms.choices(case) if len(choice.options) > 1]
    for choice in choices:
        if choice.places:
            value = case.inputs[choice.places[0]]
            assert value and value.dtype
            yield _Cell(_variable(case, "input", case.slots[choice.places[0]]), frozenset([value.dtype]))
    if any(choice.attribute for choice in choices):
        for _, slot, value in taken.question.outputs():
            if value.dtype and forms.has_variable(slot):
                yield _Cell(_variable(case, "output", slot), frozenset([value.dtype]))


def _group_cells(taken: Taken) -> Iterator[_Cell]:
    question, case = taken.question, taken.question.case
    for place, slot, value in question.inputs():
        if stored := question.quantised_inputs.get(place):
            yield _quantised_cell(_name(case, "input", slot), stored)
        elif value.dtype == "float32" and forms.has_variable(slot):
            yield _Cell(_name(case, "input", slot), frozenset(["float32"]))
    for place, stored in question.quantised_outputs.items():
        yield _quantised_cell(_name(case, "output", case.output_slots[place]), stored)


def _quantised_cell(key: str, stored: Quantised) -> _Cell:
    if stored.axis is None:
        return _Cell(key, frozenset([stored.dtype]), "per_tensor")
    return _Cell(key, frozenset([stored.dtype]), "per_channel")


def _name(case: Case, side: _Side, slot: Slot) -> str:
    """A table knows a standard op's tensors by onnx's names, and any other's by its sheet's."""
    signature = case.rule.signature
    if signature.schema is None:
        return slot.port.name
    if side == "input":
        return signature.schema.inputs[signature.inputs.index(slot)].name
    return signature.schema.outputs[signature.outputs.index(slot)].name


def _variable(case: Case, side: _Side, slot: Slot) -> str:
    """The slot's type variable, or its name if it has none."""
    if forms.has_variable(slot) and (slot.variable or type_variable(slot) in case.rule.sheet.bound):
        return type_variable(slot)
    return _name(case, side, slot)


def _first_input(case: Case) -> str | None:
    """As a condition reads it. None if its name can't stand in a formula."""
    slot = case.slots[0]
    name = _name(case, "input", slot)
    if not name.isidentifier() or keyword.iskeyword(name):
        return None
    if slot.variadic:
        return f"{name}[0]"
    return name


def _merged(found: Iterable[_Row], key: str) -> list[_Row]:
    """Joins the rows that differ only in the dtypes of this key."""

    def with_dtypes(row: _Row, listed: frozenset[str]) -> _Row:
        return replace(
            row, cells=tuple(replace(cell, dtypes=listed) if cell.key == key else cell for cell in row.cells)
        )

    joined: dict[_Row, set[str]] = {}
    for row in found:
        own = joined.setdefault(with_dtypes(row, frozenset()), set())
        own.update(dtype for cell in row.cells if cell.key == key for dtype in cell.dtypes)
    return [with_dtypes(row, frozenset(listed)) for row, listed in joined.items()]


def _written(row: _Row) -> dict[str, object]:
    written: dict[str, object] = {}
    for cell in row.cells:
        fields = {"type": _dtype_words(cell.dtypes), "quant": cell.quant, "static": cell.static}
        written[cell.key] = fields["type"]
        if cell.quant or cell.static:
            written[cell.key] = {name: value for name, value in fields.items() if value}
    if row.condition:
        written["require"] = [row.condition]
    return written


def _dtype_words(listed: frozenset[str]) -> str | list[str]:
    families = {name: members for name, members in dtypes.FAMILIES.items() if listed.issuperset(members)}
    words = [*families, *sorted(listed.difference(*families.values()))]
    if len(words) == 1:
        return words[0]
    return words
