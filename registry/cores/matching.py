"""Whether a node fits a core.

A core has rows for an op, and a node fits if it meets one of them, and all the op's limits. Each row is tried in turn,
and what keeps the node from it is noted as a `Miss`. A row without a miss fits. Else, if some row fails only on what is
not known, the node is undecided. Else it is refused, and the row with the fewest things to change gives the reason.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from .. import dtypes
from ..language.values import Tensor
from ..onnx_defs import LATEST, history
from ..sheets.records import Cell, Fusion, Row
from ..symbolic.facts import Facts
from . import refusal
from .advice import Adviser
from .conditions import condition_misses, size_misses, tensor_misses
from .core import POSITION, Core, quantisable
from .refusal import MissedRow
from .subject import Judgement, Miss, Operand, Subject

_FLOATS = dtypes.FAMILIES["floating"]


@dataclass(frozen=True, slots=True)
class Judge:
    """Answers for one core. With `will_quantize`, a float tensor meets a cell that asks for a quantised one."""

    core: Core
    will_quantize: bool = False
    advises: bool = True

    def node(self, node: Subject) -> Judgement:
        core = self.core
        if newest := core.newest_opset(node.domain):
            if node.opset == LATEST:
                node = replace(node, opset=newest)
            elif node.opset > newest:
                reason = f"its table knows opsets up to {newest}, and the model has {node.opset}"
                return Judgement("undecided", reason, place=core.place, rules=reason)
        rows = core.rows(node.domain, node.op, node.sheet)
        if not rows and (rows is not None or core.complete or (node.sheet and node.sheet.cores)):
            return refusal.unlisted(core, node, listed=rows is not None)
        return self._by_rows(node, rows, core.limits(node.domain, node.op, node.sheet))

    def fusion(self, fusion: Fusion, nodes: Subject) -> Judgement:
        return replace(self, advises=False)._by_rows(nodes, fusion.rows, ())

    def output_dtype(self, node: Subject, output: Operand) -> str | None:
        """The one dtype that the rows which fit the node leave for this output, as the model has it."""
        if output.quant:  # Its rows tell of the tensor behind QuantizeLinear.
            return None
        left = {dtype for dtype in output.allowed or dtypes.CODES if self._takes(node.with_dtype([output], dtype))}
        if self.will_quantize and left == set(_FLOATS) & set(output.allowed or _FLOATS) and len(left) > 1:
            left &= {each.value.dtype for each in node.operands}  # Until then, it is a float like the inputs.
        if len(left) == 1:
            return left.pop()
        return None

    def _takes(self, node: Subject) -> bool:
        return replace(self, advises=False).node(node).fits

    def _by_rows(self, node: Subject, rows: Sequence[Row] | None, limits: Sequence[Row]) -> Judgement:
        """`rows` is None for an op that an incomplete core does not list."""
        shared = node.facts.branch()
        common = list(self._common_misses(node, limits, shared))
        if rows is None:
            if sure := [miss for miss in common if miss.kind != "unknown" and not miss.is_remark]:
                return self._refusal(node, [MissedRow(None, sure)])
            return refusal.undescribed(self.core)
        current = [row for row in rows if _covers(row, node.opset)]
        if not current:
            return refusal.other_opsets(rows, node.opset)

        missed: list[MissedRow] = []
        doubtful: list[Judgement] = []
        for row in current:
            facts = shared.branch()
            found = [*common, *self._row_misses(row, node, facts)]
            if misses := [miss for miss in found if not miss.is_remark]:
                missed.append(MissedRow(row, misses))
                continue
            constraints = (*shared.constraints, *facts.constraints)
            fit = Judgement("fits", row=row, place=row.place, constraints=constraints, remarks=tuple(found))
            if all(miss.kind != "doubt" for miss in found):
                return fit
            doubtful.append(fit)
        if doubtful:
            return doubtful[0]
        for row, each in zip(current, missed):
            if all(miss.kind == "unknown" for miss in each.misses):
                first = each.misses[0]
                reason = first.text or f"the dtype of {first.operand} is not known"
                return Judgement("undecided", reason, place=row.place, operand=first.operand)
        return self._refusal(node, missed)

    def _refusal(self, node: Subject, missed: Sequence[MissedRow]) -> Judgement:
        adviser = None
        if self.advises:
            adviser = Adviser(self.core, node, self._takes)
        return refusal.nearest(missed, self.core, adviser)

    def _common_misses(self, node: Subject, limits: Sequence[Row], facts: Facts) -> Iterator[Miss]:
        """What keeps the node from every row."""
        yield from (Miss("static", each) for each in node.operands if each.must_be_static and not each.static)
        yield from _illegal_outputs(node.operands)
        if self.core.fixed_sizes:
            yield from size_misses(node.operands, facts)
        yield from tensor_misses(self.core.tensors, node.operands, facts)
        for limit in limits:
            if _covers(limit, node.opset):
                yield from self._written_misses(limit, node, facts, in_sheet=False)

    def _row_misses(self, row: Row, node: Subject, facts: Facts) -> Iterator[Miss]:
        in_sheet = bool(node.sheet and any(row is other for rows in node.sheet.cores.values() for other in rows))
        yield from self._written_misses(row, node, facts, in_sheet)
        if not (node.is_unit or self.will_quantize):
            yield from _floats_left(row, node.operands, in_sheet)

    def _written_misses(self, row: Row, node: Subject, facts: Facts, in_sheet: bool) -> Iterator[Miss]:
        for key, cell in row.cells.items():
            named = [each for each in node.operands if each.goes_by(key, in_sheet)]
            if not named and _needs_sheet(key, node):
                text = f"its row names `{key}`, which needs the op's sheet; add that, or write `input.0` in the row"
                yield Miss("unknown", text=text)
            yield from self._cell_misses(cell, named)
        if row.require:
            yield from condition_misses(row.require, partial(node.scope, node.operands, in_sheet), facts)

    def _cell_misses(self, cell: Cell, named: Sequence[Operand]) -> Iterator[Miss]:
        if cell.must_be_absent:
            yield from (Miss("present", operand, cell) for operand in named)
            return
        # Without `quant`, a variable is one dtype. A quantised tensor and a float one can't share it.
        mixed = not cell.quant and len({bool(each.quant) for each in named}) > 1
        for operand in named:
            if cell.static and operand.side == "input" and not operand.static:
                yield Miss("static", operand, cell)
            dtype = operand.value.dtype
            if dtype is None:  # The row itself settles the dtype of an output that nothing else does.
                if operand.side == "input" and (cell.dtypes or cell.quant):
                    yield Miss("unknown", operand, cell)
                elif cell.quant and not (self.will_quantize or operand.quant) and all(map(quantisable, cell.dtypes)):
                    yield Miss("quant", operand, cell)
            elif self.will_quantize and cell.quant and dtype in _FLOATS:
                continue
            elif cell.dtypes and dtype not in cell.dtypes:
                yield Miss("dtype", operand, cell)
            elif (mixed and cell.dtypes and not operand.quant) or _lacks_quant(operand, dtype, cell):
                yield Miss("quant", operand, cell)


def _covers(row: Row, opset: int) -> bool:
    if not row.opsets:
        return True
    first, last = row.opsets
    return first <= opset <= (last or opset)


def _needs_sheet(key: str, node: Subject) -> bool:
    """Without a sheet or a schema, a name in a row matches no tensor, and so would let any node fit."""
    return node.sheet is None and not node.is_unit and not POSITION.fullmatch(key) and not history(node.domain, node.op)


def _floats_left(row: Row, operands: Sequence[Operand], in_sheet: bool) -> Iterator[Miss]:
    """A float among quantised tensors of its type makes the node run in float, unless the row speaks of such a one."""
    quantised = {each.variable for each in operands if each.quant}
    if not quantised:
        return
    floats = [each for each in operands if each.variable in quantised and not each.quant]
    named = {each.variable for each in floats if any(each.goes_by(key, in_sheet) for key in row.cells)}
    yield from (Miss("quant", each) for each in floats if each.variable not in named)


def _illegal_outputs(operands: Sequence[Operand]) -> Iterator[Miss]:
    """Rows leave out what the op itself rules out, and inference checks that only for inputs."""
    for each in operands:
        if each.side != "output" or each.quant or not isinstance(each.value, Tensor):
            continue
        if (dtype := each.value.dtype) and each.allowed and dtype not in each.allowed:
            yield Miss("condition", text=f"{each} is {dtype}, and the op gives only {', '.join(sorted(each.allowed))}")


def _lacks_quant(operand: Operand, dtype: str, cell: Cell) -> bool:
    asked = cell.quant and (quantisable(dtype) or not cell.dtypes)
    return bool(asked) and set(cell.quant).isdisjoint(operand.quant)
