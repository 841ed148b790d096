"""Builds a sheet's body for one node."""

from __future__ import annotations

from collections.abc import Sequence

from ..diagnostics import OpsheetError, fault
from ..language.kinds import TENSOR
from ..language.pattern import tensor_forms
from ..language.scope import FORMULA_ERRORS
from ..language.values import NOTHING_KNOWN, ScalarInput, Tensor, Value
from ..sheets.records import Port, Sheet
from ..sheets.signature import Signature
from ..symbolic.unknown import UNKNOWN
from .applied import Applied, FindStandard
from .body_compiler import BodyScope, compile_body, exact_items
from .body_trace import Trace
from .build_outputs import name_unknown_sizes

_SHAPE_FAULTS = ("shape-mismatch", "rank-mismatch", "unmet-condition", "bad-axis", "bad-dim")


def new_scope(sheet: Sheet, signature: Signature, applied: Applied, find_standard: FindStandard) -> BodyScope:
    """The node's names, and the variables of the body, each of which is built when it is first read."""
    scope = BodyScope(Trace(applied.scope.facts, find_standard), compile_body(sheet))
    scope.update(applied.scope)
    for name, tensor in applied.scope.scalar_inputs.items():
        if scope[name] is UNKNOWN:
            scope[name] = ScalarInput(tensor)
    for slot, places in zip(signature.outputs, applied.output_places):
        scope.list_lengths[slot.port.name] = len(places)
    return scope


def build(
    sheet: Sheet, signature: Signature, applied: Applied, wanted: Sequence[object], find_standard: FindStandard
) -> tuple[Trace, list[Value | None]]:
    """The ops for one node, and the tensor of each output that is `wanted`, else None."""
    scope = new_scope(sheet, signature, applied, find_standard)
    trace = scope.trace
    variables = {variable.name: (variable, line) for line in sheet.body for variable in line.variables}
    outputs: list[Value | None] = [None] * len(wanted)
    for slot, places in zip(signature.outputs, applied.output_places):
        if not any(wanted[place] for place in places):
            continue
        variable, line = variables[slot.port.name]
        trace.place = line.formula.place
        try:
            found = exact_items(scope[variable], len(places)) if slot.variadic else [scope[variable]]
            for place, value in zip(places, found):
                if wanted[place]:
                    outputs[place] = trace.tensor(value, applied.outputs[place].dtype)
        except OpsheetError:
            raise
        except FORMULA_ERRORS as error:
            raise fault("bad-body", f"the body can't compute `{slot.port.name}`: {error}", trace.place) from None
        except RecursionError:
            raise fault("too-large", "the lines of the body depend on each other too deeply", trace.place) from None
    return trace, outputs


def add_shapes(
    sheet: Sheet, signature: Signature, applied: Applied, wanted: Sequence[object], find_standard: FindStandard
) -> None:
    """Gives each output whose pattern is a bare dtype the shape that the body gives."""
    outputs = applied.outputs
    if not any(isinstance(value, Tensor) and value.shape is None for value in outputs):
        return
    bare = [False] * len(wanted)
    for slot, places in zip(signature.outputs, applied.output_places):
        for place in places:
            bare[place] = bool(wanted[place]) and is_bare(slot.port)
    if not any(bare):
        return
    try:
        _, built = build(sheet, signature, applied, bare, find_standard)
    except OpsheetError as error:
        if any(item.code in _SHAPE_FAULTS for item in error.diagnostics):
            raise
        return  # A kernel may take what the standard ops don't.
    for place, (old, new) in enumerate(zip(outputs, built)):
        if isinstance(old, Tensor) and isinstance(new, Tensor) and new.shape is not None:
            shaped = Tensor(old.dtype or new.dtype, new.shape, old.value)
            outputs[place] = name_unknown_sizes(shaped, applied.scope.facts)
        elif old == NOTHING_KNOWN and new is not None:
            outputs[place] = new


def is_bare(port: Port) -> bool:
    """Whether its pattern leaves the shape to the body."""
    return any(form.items is None and form.formula.tree.kind is not TENSOR for form in tensor_forms(port.pattern))
