"""Whether a node fits a core, why not, and the smallest change that would make it fit."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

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

_FLOATS = dtypes.FAMILIES["floating"]


@dataclass(frozen=True, slots=True)
class Operand:
    """A tensor of a node, as a core sees it."""

    side: str  # input, output or attribute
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

    kind: Literal["dtype", "quant", "static", "condition", "unknown", "warning"]
    operand: Operand | None = None
    cell: Cell | None = None
    text: str = ""

    @property
    def topic(self) -> tuple[str, str]:
        """Misses with one topic have one remedy."""
        if self.operand is None:
            return self.kind, self.text
        return ("static", self.operand.name) if self.kind == "static" else ("dtype", self.operand.variable)


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Literal["fits", "refused", "undecided"]
    reason: str = ""
    fix: str = ""
    place: Place | None = None
    row: Row | None = None
    constraints: tuple[Fact, ...] = ()
    warnings: tuple[str, ...] = ()  # of the row that fits
    operand: Operand | None = None  # the first at fault
    distance: int = 0  # the number of things at fault in the nearest row


def judge(core: Core, node: Subject, *, will_quantize: bool = False) -> Verdict:
    rows = core.rows(node.domain, node.op, node.sheet)
    if not rows and (rows is not None or core.complete or (node.sheet and node.sheet.cores)):
        return _unlisted(core, node, listed=rows is not None)
    shared = node.facts.branch()
    common = [Miss("static", each) for each in node.operands if each.must_be_static and not each.static]
    common += [*_illegal_outputs(node.operands), *_tensor_misses(core.tensors, node, shared)]
    if rows is None:
        if sure := [miss for miss in common if miss.kind not in ("unknown", "warning")]:
            return _refusal([(None, sure)], core)
        return Verdict("undecided", "its table does not list this op" if core.tables else "no row names this op")
    current = [row for row in rows if not row.opsets or row.opsets[0] <= node.opset <= (row.opsets[1] or node.opset)]
    if not current:
        reason = f"it takes this op at opsets {_spans(rows)}, and the model has {node.opset}"
        return Verdict("refused", reason, "Export the model at one of those opsets.", rows[0].place, distance=1)
    tried: list[tuple[Row | None, list[Miss]]] = []
    for row in current:
        facts = shared.branch()
        own = bool(node.sheet and any(row is other for listed in node.sheet.cores.values() for other in listed))
        misses = [*common, *_cell_misses(row, node.operands, own, will_quantize)]
        misses += _unbound_keys(row, node)
        if row.require and (scope := node.scope(own)) is not None:
            misses += _condition_misses(row.require, scope, facts)
        warnings = tuple(miss.text for miss in misses if miss.kind == "warning")
        misses = [miss for miss in misses if miss.kind != "warning"]
        if not misses:
            constraints = (*shared.constraints, *facts.constraints)
            return Verdict("fits", row=row, place=row.place, constraints=constraints, warnings=warnings)
        tried.append((row, misses))
    for candidate, misses in tried:
        if all(miss.kind == "unknown" for miss in misses):
            reason = misses[0].text or f"the dtype of {misses[0].operand} is not known"
            return Verdict("undecided", reason, place=candidate.place if candidate else None, operand=misses[0].operand)
    return _refusal(tried, core)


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
    return left.pop() if len(left) == 1 else None


def _unbound_keys(row: Row, node: Subject) -> Iterator[Miss]:
    """Without a sheet or a schema, a name in a row matches no tensor, and so would let any node fit."""
    if node.sheet is None and not history(node.domain, node.op):
        for key in (key for key in row.cells if not POSITION.fullmatch(key)):
            text = f"its row names `{key}`, which needs the op's sheet; add that, or write `input.0` in the row"
            yield Miss("unknown", text=text)


def _unlisted(core: Core, node: Subject, *, listed: bool) -> Verdict:
    sheet = node.sheet
    fix = (
        "Run `opsheet lower` to replace it with standard ops."
        if sheet and sheet.body and node.domain != DEFAULT_DOMAIN
        else ""
    )
    if not listed and sheet and sheet.cores:
        return Verdict("refused", f"the op's sheet has rows only for {', '.join(sheet.cores)}", fix, sheet.place)
    source = f" ({core.source})" if core.source else ""
    return Verdict("refused", f"it does not run this op{source}", fix, core.tables[0].place if core.tables else None)


def _spans(rows: Iterable[Row]) -> str:
    spans: list[list[int]] = []
    for first, last in sorted((row.opsets[0], row.opsets[1] or LATEST) for row in rows if row.opsets):
        if spans and first <= spans[-1][1] + 1:
            spans[-1][1] = max(spans[-1][1], last)
        else:
            spans.append([first, last])
    return ", ".join(f"{a}" if a == b else f"{a} and up" if b == LATEST else f"{a} to {b}" for a, b in spans)


def _illegal_outputs(operands: Sequence[Operand]) -> Iterator[Miss]:
    """Rows leave out what the op itself rules out, and inference checks that only for inputs."""
    for each in operands:
        dtype = each.value.dtype if isinstance(each.value, Tensor) and not each.quant else None
        if each.side == "output" and dtype and each.allowed and dtype not in each.allowed:
            yield Miss("condition", text=f"{each} is {dtype}, and the op gives only {', '.join(sorted(each.allowed))}")


def _cell_misses(row: Row, operands: Sequence[Operand], own: bool, will_quantize: bool) -> Iterator[Miss]:
    for key, cell in row.cells.items():
        named = [each for each in operands if key in (each.sheet_keys if own else each.keys)]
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
    for operand in node.operands if conditions else ():
        if operand.side != "attribute" and isinstance(operand.value, Tensor):
            scope = Scope(facts)
            scope["tensor"] = replace(operand.value, value=None)
            if misses := list(_condition_misses(conditions, scope, facts, f"for {operand}, ")):
                yield from misses
                if any(miss.kind == "condition" for miss in misses):
                    return


def _refusal(tried: Sequence[tuple[Row | None, list[Miss]]], core: Core) -> Verdict:
    """Explains the nearest row. Of the tensor at fault, it names all that equally near rows would take."""
    sure = [(row, [miss for miss in misses if miss.kind != "unknown"]) for row, misses in tried]
    topics = [{miss.topic for miss in misses} for _, misses in sure]
    # Of rows that are equally near, one that the inputs fit, and then one that only lacks quantisation.
    ranks = [
        (len(found), sum(miss.kind == "dtype" and str(miss.operand).startswith("input") for miss in misses))
        for found, (_, misses) in zip(topics, sure)
    ]
    best = min(range(len(sure)), key=ranks.__getitem__)
    row, misses = sure[best]
    rivals = [miss for found, (_, listed) in zip(topics, sure) if found == topics[best] for miss in listed]
    reasons, fixes = [], []
    for topic in dict.fromkeys(miss.topic for miss in misses):
        same = [miss for miss in misses if miss.topic == topic]
        cells = [miss.cell for miss in rivals if miss.operand is same[0].operand and miss.topic == topic and miss.cell]
        reasons.append(_reason(same[0], cells))
        fixes.append(_fix(same, cells, core))
    fix = fixes[0] if len(fixes) == 1 else ""
    place = row.place if row else core.tables[0].place if core.tables else None
    return Verdict("refused", "; ".join(reasons), fix, place, operand=misses[0].operand, distance=len(reasons))


def _reason(miss: Miss, cells: Sequence[Cell]) -> str:
    operand = miss.operand
    if operand is None:
        return miss.text
    if miss.kind == "static":
        return f"{operand} must be a constant in the model"
    if miss.kind == "quant" and miss.cell and not miss.cell.quant:
        return f"{operand} is not quantised, and others of its type are"
    takes = dict.fromkeys(
        f"{dtype} quantised {' or '.join(cell.quant)}"
        if cell.quant and (quantisable(dtype) or not cell.dtypes)
        else dtype
        for cell in cells
        for dtype in cell.dtypes or ["any dtype"]
    )
    has = (operand.value.dtype or "not quantised") + (
        f" quantised {operand.quant[0]}" if len(operand.quant) == 1 else ""
    )
    return f"{operand} is {has}, and it takes {', '.join(takes)}"


def _fix(misses: Sequence[Miss], cells: Sequence[Cell], core: Core) -> str:
    first = misses[0].operand
    if first is None:
        return ""
    if misses[0].kind == "static":
        return f"Store `{first.name}` as an initializer or a Constant to reach {core.name}."
    dtype = first.value.dtype or ""
    plain = [name for cell in cells for name in cell.dtypes if not (cell.quant and quantisable(name))]
    targets = [name for name in plain if name in (first.allowed or dtypes.CODES)]
    quantised = [cell for cell in cells if cell.quant]
    if first.quant:
        return f"Quantise `{first.name}` in one of those ways to reach {core.name}." if quantised else ""
    if quantised and (dtype in _FLOATS or not dtype) and not set(targets) & set(_FLOATS):
        return f"Quantise the model to reach {core.name}, or give --will-quantize if its converter does that."
    inputs = list(
        dict.fromkeys(f"`{miss.operand.name}`" for miss in misses if miss.operand and miss.operand.side == "input")
    )
    if not targets or not inputs or misses[0].kind != "dtype" or not isinstance(first.value, Tensor):
        return ""
    target = min(targets, key=lambda name: cast_cost(dtype, name))
    loss = " That can change values." if cast_cost(dtype, target)[0] else ""
    return f"Cast {' and '.join(inputs)} to {target} to reach {core.name}.{loss}"
