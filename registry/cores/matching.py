"""Whether a node fits a core, why not, and the smallest change that would make it fit.

A core has rows for an op, and a node fits if it meets one of them. Each row is tried in turn, and what keeps the node
from it is noted as a `Miss`. The first row without a miss fits. Else, if some row fails only on what is not known, the
node is undecided. Else it is refused, and the row with the fewest things to change gives the reason and the fix.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from .. import dtypes
from ..diagnostics import OpsheetError, Place
from ..language.operators import truth
from ..language.scope import NotYetBoundError, Scope
from ..language.values import Tensor, Value
from ..onnx_defs import DEFAULT_DOMAIN, LATEST, history
from ..rules.rule import explain
from ..sheets.records import Cell, Condition, Row, Sheet
from ..symbolic.facts import Fact, Facts
from .casts import cast_cost
from .core import POSITION, Core, quantisable

Side: TypeAlias = Literal["input", "output", "attribute"]

_FLOATS = dtypes.FAMILIES["floating"]


@dataclass(frozen=True, slots=True)
class Operand:
    """A tensor of a node, as a core sees it."""

    side: Side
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


@dataclass(frozen=True, slots=True)
class Subject:
    """A node. `scope` gives the names for the conditions of a sheet's row (True) or a table's, or None if it can't."""

    domain: str
    op: str
    opset: int
    sheet: Sheet | None
    operands: tuple[Operand, ...]
    facts: Facts
    scope: Callable[[bool], Scope | None]


@dataclass(frozen=True, slots=True)
class Miss:
    """One thing that keeps a node from a row."""

    kind: Literal["dtype", "quant", "static", "present", "condition", "unknown", "warning"]
    operand: Operand | None = None
    cell: Cell | None = None
    text: str = ""

    @property
    def topic(self) -> tuple[str, str]:
        """Misses with one topic have one remedy."""
        if self.operand is None:
            return self.kind, self.text
        if self.kind in ("static", "present"):
            return self.kind, self.operand.name
        return "dtype", self.operand.variable


@dataclass(frozen=True, slots=True)
class _MissedRow:
    row: Row | None  # None where the node fails what the core asks of every op
    misses: list[Miss]

    def topics(self) -> set[tuple[str, str]]:
        return {miss.topic for miss in self.misses}

    def distance(self) -> tuple[int, int]:
        """The things to change. Of rows that are equally near, one that the inputs' dtypes fit is nearer."""
        of_inputs = [miss for miss in self.misses if miss.operand and miss.operand.side == "input"]
        return len(self.topics()), len([miss for miss in of_inputs if miss.kind == "dtype"])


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
    warnings: tuple[str, ...] = ()  # of the row that fits
    operand: Operand | None = None  # the first at fault
    distance: int = 0  # the number of things at fault in the nearest row


def judge(core: Core, node: Subject, *, will_quantize: bool = False) -> Judgement:
    """With `will_quantize`, a float tensor meets a cell that asks for a quantised one."""
    if newest := core.newest_opset(node.domain):
        if node.opset == LATEST:
            node = replace(node, opset=newest)
        elif node.opset > newest:
            return Judgement("undecided", f"its table knows opsets up to {newest}, and the model has {node.opset}")
    rows = core.rows(node.domain, node.op, node.sheet)
    if not rows and (rows is not None or core.complete or (node.sheet and node.sheet.cores)):
        return _unlisted(core, node, listed=rows is not None)
    shared = node.facts.branch()
    common = [Miss("static", each) for each in node.operands if each.must_be_static and not each.static]
    common += [*_illegal_outputs(node.operands), *_tensor_misses(core.tensors, node, shared)]
    if rows is None:
        return _without_rows(core, common)
    current = [row for row in rows if _covers(row, node.opset)]
    if not current:
        reason = f"it takes this op at opsets {_spans(rows)}, and the model has {node.opset}"
        fix = Remedy("Export the model at one of those opsets.")
        return Judgement("refused", reason, fix, rows[0].place, distance=1)

    missed: list[_MissedRow] = []
    for row in current:
        facts = shared.branch()
        found = [*common, *_row_misses(row, node, facts, will_quantize)]
        misses = [miss for miss in found if miss.kind != "warning"]
        if not misses:
            constraints = (*shared.constraints, *facts.constraints)
            warnings = tuple(miss.text for miss in found)
            return Judgement("fits", row=row, place=row.place, constraints=constraints, warnings=warnings)
        missed.append(_MissedRow(row, misses))
    for row, each in zip(current, missed):
        if all(miss.kind == "unknown" for miss in each.misses):
            first = each.misses[0]
            reason = first.text or f"the dtype of {first.operand} is not known"
            return Judgement("undecided", reason, place=row.place, operand=first.operand)
    return _refusal(missed, core)


def _covers(row: Row, opset: int) -> bool:
    if not row.opsets:
        return True
    first, last = row.opsets
    return first <= opset <= (last or opset)


def _without_rows(core: Core, common: list[Miss]) -> Judgement:
    """For an op that an incomplete core does not list. Only what the core asks of every op can refuse it."""
    if sure := [miss for miss in common if miss.kind not in ("unknown", "warning")]:
        return _refusal([_MissedRow(None, sure)], core)
    if core.tables:
        return Judgement("undecided", "its table does not list this op")
    return Judgement("undecided", "no row names this op")


def _row_misses(row: Row, node: Subject, facts: Facts, will_quantize: bool) -> Iterator[Miss]:
    in_sheet = bool(node.sheet and any(row is other for rows in node.sheet.cores.values() for other in rows))
    yield from _cell_misses(row, node.operands, in_sheet, will_quantize)
    yield from _unbound_keys(row, node)
    if row.require and (scope := node.scope(in_sheet)) is not None:
        yield from _condition_misses(row.require, scope, facts)


def output_dtype(core: Core, node: Subject, output: Operand, *, will_quantize: bool = False) -> str | None:
    """The one dtype that the rows which fit the node leave for this output, as the model has it."""
    if output.quant:  # Its rows tell of the tensor behind QuantizeLinear.
        return None

    def fits(dtype: str) -> bool:
        typed = replace(output, value=Tensor(dtype, output.value.shape))
        operands = tuple(typed if each is output else each for each in node.operands)
        return judge(core, replace(node, operands=operands), will_quantize=will_quantize).status == "fits"

    left = set(filter(fits, output.allowed or dtypes.CODES))
    if will_quantize and left == set(_FLOATS) & set(output.allowed or _FLOATS) and len(left) > 1:
        left &= {each.value.dtype for each in node.operands}  # Until it is quantised, it is a float like the inputs.
    if len(left) == 1:
        return left.pop()
    return None


def _unbound_keys(row: Row, node: Subject) -> Iterator[Miss]:
    """Without a sheet or a schema, a name in a row matches no tensor, and so would let any node fit."""
    if node.sheet is None and not history(node.domain, node.op):
        for key in (key for key in row.cells if not POSITION.fullmatch(key)):
            text = f"its row names `{key}`, which needs the op's sheet; add that, or write `input.0` in the row"
            yield Miss("unknown", text=text)


def _unlisted(core: Core, node: Subject, *, listed: bool) -> Judgement:
    sheet, fix = node.sheet, None
    if sheet and sheet.body and node.domain != DEFAULT_DOMAIN:
        fix = Remedy("Run `opsheet lower` to replace it with standard ops.")
    if not listed and sheet and sheet.cores:
        return Judgement("refused", f"the op's sheet has rows only for {', '.join(sheet.cores)}", fix, sheet.place)
    reason = "it does not run this op"
    if core.source:
        reason += f" ({core.source})"
    return Judgement("refused", reason, fix, core.place)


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


def _illegal_outputs(operands: Sequence[Operand]) -> Iterator[Miss]:
    """Rows leave out what the op itself rules out, and inference checks that only for inputs."""
    for each in operands:
        if each.side != "output" or each.quant or not isinstance(each.value, Tensor):
            continue
        if (dtype := each.value.dtype) and each.allowed and dtype not in each.allowed:
            yield Miss("condition", text=f"{each} is {dtype}, and the op gives only {', '.join(sorted(each.allowed))}")


def _cell_misses(row: Row, operands: Sequence[Operand], in_sheet: bool, will_quantize: bool) -> Iterator[Miss]:
    for key, cell in row.cells.items():
        if in_sheet:
            named = [each for each in operands if key in each.sheet_keys]
        else:
            named = [each for each in operands if key in each.keys]
        if cell.must_be_absent:
            yield from (Miss("present", operand, cell) for operand in named)
            continue
        # Without `quant`, a variable is one dtype. A quantised tensor and a float one can't share it.
        mixed = not cell.quant and len({bool(each.quant) for each in named}) > 1
        for operand in named:
            if cell.static and operand.side == "input" and not operand.static:
                yield Miss("static", operand, cell)
            dtype = operand.value.dtype
            if dtype is None:  # The row itself settles the dtype of an output that nothing else does.
                if operand.side == "input" and (cell.dtypes or cell.quant):
                    yield Miss("unknown", operand, cell)
                elif cell.quant and not (will_quantize or operand.quant) and all(map(quantisable, cell.dtypes)):
                    yield Miss("quant", operand, cell)
            elif will_quantize and cell.quant and dtype in _FLOATS:
                continue
            elif cell.dtypes and dtype not in cell.dtypes:
                yield Miss("dtype", operand, cell)
            elif (mixed and cell.dtypes and not operand.quant) or _lacks_quant(operand, dtype, cell):
                yield Miss("quant", operand, cell)


def _lacks_quant(operand: Operand, dtype: str, cell: Cell) -> bool:
    asked = cell.quant and (quantisable(dtype) or not cell.dtypes)
    return bool(asked) and set(cell.quant).isdisjoint(operand.quant)


def _condition_misses(conditions: Iterable[Condition], scope: Scope, facts: Facts, about: str = "") -> Iterator[Miss]:
    scope.facts = facts
    for condition in conditions:
        try:
            holds = truth(condition.check(scope), facts)
            if condition.warns and holds is False:
                yield Miss("warning", text=about + explain(condition, scope))
            elif not condition.warns and not scope.require(holds):
                yield Miss("condition", text=about + explain(condition, scope))
                return  # It may guard those after it.
        except NotYetBoundError as error:
            yield Miss("unknown", text=f"`{condition.check}` names `{error}`, which the op does not have")
        except OpsheetError as error:
            yield Miss("unknown", text=error.diagnostics[0].message)


def _tensor_misses(conditions: Sequence[Condition], node: Subject, facts: Facts) -> Iterator[Miss]:
    """What the core asks of every tensor, up to the first tensor that fails it."""
    if not conditions:
        return
    for operand in node.operands:
        if operand.side != "attribute" and isinstance(operand.value, Tensor):
            scope = Scope(facts)
            scope["tensor"] = replace(operand.value, value=None)
            if misses := list(_condition_misses(conditions, scope, facts, f"for {operand}, ")):
                yield from misses
                if any(miss.kind == "condition" for miss in misses):
                    return


def _refusal(missed: Sequence[_MissedRow], core: Core) -> Judgement:
    """Explains the nearest row. Of the tensor at fault, it names all that equally near rows would take."""
    sure = [_MissedRow(each.row, [miss for miss in each.misses if miss.kind != "unknown"]) for each in missed]
    nearest = min(sure, key=_MissedRow.distance)
    topics = nearest.topics()
    rivals = [miss for each in sure if each.topics() == topics for miss in each.misses]
    reasons, fix = [], None
    for topic in dict.fromkeys(miss.topic for miss in nearest.misses):
        same = [miss for miss in nearest.misses if miss.topic == topic]
        cells = [miss.cell for miss in rivals if miss.operand is same[0].operand and miss.topic == topic and miss.cell]
        reasons.append(_reason(same[0], cells))
        if len(topics) == 1:  # Else no one change would do.
            fix = _fix(same, cells, core)
    place = core.place
    if nearest.row:
        place = nearest.row.place
    operand = nearest.misses[0].operand
    return Judgement("refused", "; ".join(reasons), fix, place, operand=operand, distance=len(reasons))


def _reason(miss: Miss, cells: Sequence[Cell]) -> str:
    operand = miss.operand
    if operand is None:
        return miss.text
    if miss.kind == "static":
        return f"{operand} must be a constant in the model"
    if miss.kind == "present":
        return f"{operand} must be absent"
    if miss.kind == "quant" and miss.cell and not miss.cell.quant:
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


def _fix(misses: Sequence[Miss], cells: Sequence[Cell], core: Core) -> Remedy | None:
    """The remedy for misses of one topic. `cells` says what the core would take instead."""
    first = misses[0].operand
    if first is None:
        return None
    if misses[0].kind == "static":
        return Remedy(f"Store `{first.name}` as an initializer or a Constant to reach {core.name}.")
    if misses[0].kind == "present":
        return Remedy(f"Leave `{first.name}` out to reach {core.name}. That can change values.", changes_values=True)
    takes_quantised = any(cell.quant for cell in cells)
    if first.quant:
        if takes_quantised:
            return Remedy(f"Quantise `{first.name}` in one of those ways to reach {core.name}.")
        return None
    dtype = first.value.dtype or ""
    plain = [name for cell in cells for name in cell.dtypes if not (cell.quant and quantisable(name))]
    targets = [name for name in plain if name in (first.allowed or dtypes.CODES)]
    if takes_quantised and (dtype in _FLOATS or not dtype) and set(targets).isdisjoint(_FLOATS):
        return Remedy(f"Quantise the model to reach {core.name}, or give --will-quantize if its converter does that.")
    inputs = dict.fromkeys(f"`{miss.operand.name}`" for miss in misses if miss.operand and miss.operand.side == "input")
    if not targets or not inputs or misses[0].kind != "dtype" or not isinstance(first.value, Tensor):
        return None
    target = min(targets, key=lambda name: cast_cost(dtype, name))
    text = f"Cast {' and '.join(inputs)} to {target} to reach {core.name}."
    if cast_cost(dtype, target).is_lossy:
        return Remedy(f"{text} That can change values.", changes_values=True)
    return Remedy(text)
