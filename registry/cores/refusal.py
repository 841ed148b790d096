"""Why a core does not take a node, in words."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..onnx_defs import DEFAULT_DOMAIN, LATEST
from ..sheets.records import Cell, Row
from .advice import Adviser
from .core import Core, quantisable
from .subject import Judgement, Miss, Remedy, Subject


@dataclass(frozen=True, slots=True)
class MissedRow:
    row: Row | None  # None where the node fails what the core asks of every op
    misses: list[Miss]

    def topics(self) -> set[tuple[str, str]]:
        return {miss.topic for miss in self.misses}

    def distance(self) -> tuple[int, int]:
        """The things to change. Of rows that are equally near, one that the inputs' dtypes fit is nearer."""
        of_inputs = [miss for miss in self.misses if miss.operand and miss.operand.side == "input"]
        return len(self.topics()), len([miss for miss in of_inputs if miss.kind == "dtype"])


def undescribed(core: Core) -> Judgement:
    """For an op that an incomplete core does not list."""
    if core.tables:
        return Judgement("undecided", "its table does not list this op")
    return Judgement("undecided", "no row names this op")


def unlisted(core: Core, node: Subject, *, listed: bool) -> Judgement:
    sheet, fix = node.sheet, None
    if sheet and sheet.body and node.domain != DEFAULT_DOMAIN:
        fix = Remedy("Run `opsheet lower` to replace it with standard ops.")
    elif sheet and not sheet.builtin and not listed and node.domain != DEFAULT_DOMAIN:
        fix = Remedy("If you give a core a kernel for it, name that core under `cores` in the op's sheet.")
    if not listed and sheet and sheet.cores:
        return Judgement("refused", f"the op's sheet has rows only for {', '.join(sheet.cores)}", fix, sheet.place)
    reason = "it does not run this op"
    if fusions := core.fusions_with(node.domain, node.op):
        reason = f"it runs this op only as part of {' or '.join(fusions)}"
    if core.source:
        reason += f" ({core.source})"
    return Judgement("refused", reason, fix, core.place)


def other_opsets(rows: Sequence[Row], opset: int) -> Judgement:
    reason = f"it takes this op at opsets {_spans(rows)}, and the model has {opset}"
    return Judgement("refused", reason, Remedy("Export the model at one of those opsets."), rows[0].place, distance=1)


def _spans(rows: Iterable[Row]) -> str:
    spans: list[list[int]] = []
    for first, last in sorted((row.opsets[0], row.opsets[1] or LATEST) for row in rows if row.opsets):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return ", ".join(_span_text(first, last) for first, last in spans)


def _span_text(first: int, last: int) -> str:
    if first == last:
        return str(first)
    if last == LATEST:
        return f"{first} and up"
    return f"{first} to {last}"


def nearest(missed: Sequence[MissedRow], core: Core, adviser: Adviser | None) -> Judgement:
    """Explains the nearest row. Of the tensor at fault, it names all that equally near rows would take."""
    sure = [MissedRow(each.row, [miss for miss in each.misses if miss.kind != "unknown"]) for each in missed]
    best = min(sure, key=MissedRow.distance)
    topics = best.topics()
    rivals = [miss for each in sure if each.topics() == topics for miss in each.misses]
    reasons, fix = [], None
    for topic in dict.fromkeys(miss.topic for miss in best.misses):
        same = [miss for miss in best.misses if miss.topic == topic]
        cells = [miss.cell for miss in rivals if miss.operand is same[0].operand and miss.topic == topic and miss.cell]
        reasons.append(_reason(same[0], cells))
        if adviser and len(topics) == 1:  # Else no one change would do.
            fix = adviser.remedy(same, cells)
    first, place = best.misses[0], core.place
    if first.condition:
        place = first.condition.check.place
    elif best.row and first.kind != "size":
        place = best.row.place
    reason, rules = "; ".join(reasons), _failed_rules(best.misses)
    return Judgement("refused", reason, fix, place, operand=first.operand, distance=len(reasons), rules=rules)


def _failed_rules(misses: Sequence[Miss]) -> Hashable:
    """None where a cell is at fault, whose reason is the same for all nodes that fail it."""
    if any(miss.kind == "size" for miss in misses):  # Until the sizes are fixed, nothing else matters.
        return "fixed_sizes"
    if all(miss.condition for miss in misses):
        return tuple(miss.condition for miss in misses)
    return None


def _reason(miss: Miss, cells: Sequence[Cell]) -> str:
    operand = miss.operand
    if operand is None or miss.kind == "size":
        return miss.text
    if miss.kind == "static":
        return f"{operand} must be a constant in the model"
    if miss.kind == "present":
        return f"{operand} must be absent"
    if miss.kind == "quant" and not (miss.cell and miss.cell.quant):
        return f"{operand} is not quantised, and others of its type are"
    has = operand.value.dtype or "not quantised"
    if len(operand.quant) == 1:
        has += f" quantised {operand.quant[0]}"
    takes = dict.fromkeys(text for cell in cells for text in _taken_by(cell))
    return f"{operand} is {has}, and it takes {', '.join(takes)}"


def _taken_by(cell: Cell) -> Iterator[str]:
    for dtype in cell.dtypes or ["any dtype"]:
        if cell.quant and (quantisable(dtype) or not cell.dtypes):
            yield f"{dtype} quantised {' or '.join(cell.quant)}"
        else:
            yield dtype
    if cell.lists_absent:
        yield "no tensor"
