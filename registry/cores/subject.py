"""A node as a core's rows see it, and what they answer."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from ..diagnostics import Place
from ..language.scope import Scope
from ..language.values import Tensor, Value
from ..sheets.records import Cell, Condition, Row, Sheet
from ..symbolic.facts import Fact, Facts

Side: TypeAlias = Literal["input", "output", "attribute"]


@dataclass(frozen=True, slots=True)
class Operand:
    """A tensor of a node, as a core sees it."""

    side: Side
    position: int
    name: str  # the op's name for it
    keys: frozenset[str]  # what a core table may call it
    sheet_keys: frozenset[str]  # and a row of the op's sheet
    variable: str  # operands that must have one dtype share this
    allowed: tuple[str, ...]  # by the op; empty for all
    value: Value
    static: bool = False
    must_be_static: bool = False
    quant: tuple[str, ...] = ()  # the kinds of quantisation that it may have; none for a plain tensor

    def __str__(self) -> str:
        return f"{self.side} `{self.name}`"

    def goes_by(self, key: str, in_sheet: bool) -> bool:
        if in_sheet:
            return key in self.sheet_keys
        return key in self.keys


@dataclass(frozen=True, slots=True)
class Subject:
    """A node, or several that are run as one."""

    domain: str
    op: str
    opset: int
    sheet: Sheet | None
    operands: tuple[Operand, ...]
    facts: Facts
    # New names for the conditions of a sheet's row (True) or a table's, with these operands. None if it can't.
    scope: Callable[[Sequence[Operand], bool], Scope | None]
    is_unit: bool = (
        False  # It is a fusion, or a node unit of ONNX Runtime. Either may mix floats and quantised tensors.
    )

    def with_dtype(self, changed: Sequence[Operand], dtype: str) -> Subject:
        """What the node would be if these tensors had that dtype."""
        operands = []
        for operand in self.operands:
            if isinstance(operand.value, Tensor) and any(operand is each for each in changed):
                operand = replace(operand, value=replace(operand.value, dtype=dtype))
            operands.append(operand)
        return replace(self, operands=tuple(operands))


@dataclass(frozen=True, slots=True)
class Miss:
    """One thing that keeps a node from a row. A `warning` does not, nor a `doubt`: a condition that stays undecided."""

    kind: Literal["dtype", "quant", "static", "present", "size", "condition", "unknown", "warning", "doubt"]
    operand: Operand | None = None
    cell: Cell | None = None
    text: str = ""
    condition: Condition | None = None

    @property
    def is_remark(self) -> bool:
        return self.kind in ("warning", "doubt")

    @property
    def topic(self) -> tuple[str, str]:
        """Misses with one topic have one remedy."""
        if self.operand is None or self.kind == "size":
            return self.kind, self.text
        if self.kind in ("static", "present"):
            return self.kind, self.operand.name
        return "dtype", self.operand.variable


@dataclass(frozen=True, slots=True)
class Remedy:
    """A change to the model that would bring a node to a core."""

    text: str
    changes_values: bool = False


@dataclass(frozen=True, slots=True)
class Judgement:
    """Whether one core takes one node."""

    status: Literal["fits", "refused", "undecided"]
    reason: str = ""
    fix: Remedy | None = None
    place: Place | None = None
    row: Row | None = None
    constraints: tuple[Fact, ...] = ()
    remarks: tuple[Miss, ...] = ()  # of the row that fits
    operand: Operand | None = None  # the first at fault
    distance: int = 0  # the number of things at fault in the nearest row
    rules: Hashable = None  # the same for all nodes that fail the same conditions, whatever their op and their sizes

    @property
    def fits(self) -> bool:
        return self.status == "fits"

    @property
    def surely_fits(self) -> bool:
        return self.fits and not self.constraints and all(miss.kind != "doubt" for miss in self.remarks)
