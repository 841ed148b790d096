"""Builds a sheet's body for one node."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ..diagnostics import OpsheetError, fault
from ..language.pattern import tensor_forms
from ..language.scope import FORMULA_ERRORS, Scope
from ..language.values import NOTHING_KNOWN, Tensor, Value
from ..sheets.records import Port, Sheet
from ..sheets.signature import Slot, spread
from .body_compiler import TRACE, VARIADIC, compile_body, exact_items
from .body_trace import Trace
from .build_outputs import name_unknown_sizes
from .rule import Rule

_SHAPE_FAULTS = ("shape-mismatch", "rank-mismatch", "unmet-condition", "bad-axis", "bad-dim")


def output_positions(rule: Rule, count: int) -> Iterator[tuple[Slot, list[int]]]:
    """Each output of the sheet, with the places that it has among a node's `count` outputs."""
    for slot, at in spread(rule.signature.outputs, range(count)):
        yield slot, at if slot.variadic else [] if at is None else [at]


def build(rule: Rule, scope: Scope, wanted: Sequence[object], declared: Sequence[Value]) -> tuple[Trace, list[Any]]:
    """The ops for the node that `scope` binds, and the tensor of each output that is `wanted`, else None.

    `declared` has the outputs by their patterns.
    """
    lines, keys = compile_body(rule.sheet)
    inner = Scope(scope.facts, {**scope.lets, **lines})
    inner.update(scope)
    inner[TRACE] = trace = Trace(scope.facts)
    outputs: list[Value | None] = [None] * len(wanted)
    for slot, positions in output_positions(rule, len(wanted)):
        if not any(wanted[position] for position in positions):
            continue
        port, inner[VARIADIC] = slot.port, len(positions)
        trace.place = next(line.formula.place for line in rule.sheet.body if port.name in line.targets)
        try:
            found = inner[keys[port.name]]
            for position, value in zip(positions, exact_items(found, len(positions)) if slot.variadic else [found]):
                if wanted[position]:
                    outputs[position] = trace.tensor(value, declared[position].dtype)
        except OpsheetError:
            raise
        except FORMULA_ERRORS as error:
            raise fault("bad-body", f"the body can't compute `{port.name}`: {error}", trace.place) from None
        except RecursionError:
            raise fault("too-large", "the lines of the body depend on each other too deeply", trace.place) from None
    return trace, outputs


def with_shapes(rule: Rule, scope: Scope, wanted: Sequence[object], declared: list[Value]) -> list[Value]:
    """`declared`, in which each output whose pattern is a bare dtype has the shape that the body gives."""
    bare = [False] * len(wanted)
    for slot, positions in output_positions(rule, len(wanted)):
        for position in positions:
            bare[position] = bool(wanted[position]) and _is_bare(slot.port, rule.sheet)
    if not any(bare):
        return declared
    try:
        _, built = build(rule, scope, bare, declared)
    except OpsheetError as error:
        if any(item.code in _SHAPE_FAULTS for item in error.diagnostics):
            raise
        return declared  # A kernel may take what the standard ops don't.
    return [
        name_unknown_sizes(Tensor(old.dtype or new.dtype, new.shape, old.value), scope.facts)
        if isinstance(old, Tensor) and isinstance(new, Tensor) and new.shape is not None
        else old
        if old != NOTHING_KNOWN or new is None
        else new
        for old, new in zip(declared, built)
    ]


def _is_bare(port: Port, sheet: Sheet) -> bool:
    return any(form.items is None and sheet.names.get(form.head) != "tensor" for form in tensor_forms(port.pattern))
