"""Shape inference for a whole model."""

from __future__ import annotations

import os
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import cast

import onnx

from ...registry.diagnostics import Diagnostic, OpsheetError, a_note, a_warning, fault
from ...registry.lookup.near_misses import near_misses
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.symbolic.conditions import Open
from ...registry.symbolic.dims import expression_text
from ...registry.symbolic.facts import Facts
from ..model import protos
from ..model.file import Model, read_model
from . import declared_shapes
from .collector import collector_paused
from .input_sizes import InputSizes
from .result import Inference
from .walker import Walker

_MOST_LISTED = 3  # names in a message
_LEAVE_GAPS = ("unknown-op", "other-opset")  # warnings, after which shapes are missing
_ONCE_FOR_EACH_OP = (
    "unknown-op",
    "missing-import",
    "no-sheet",
    "undeclared-attribute",
    "other-opset",
    "extra-input",
    "extra-output",
    "sheet-warning",
)


def infer(
    source: str | os.PathLike[str] | onnx.ModelProto | Model,
    registry: Registry,
    dims: Mapping[str, object] | None = None,
    inputs: Mapping[str, Sequence[object]] | None = None,
    strict: bool = False,
) -> Inference:
    if not isinstance(source, Model):
        source = read_model(source)
    result = run(Walker(source, registry), InputSizes(source.proto.graph, dims or {}, inputs or {}))
    if strict and (found := findings(result.diagnostics, strict)):
        raise OpsheetError(*found)
    return result


def findings(diagnostics: Sequence[Diagnostic], strict: bool) -> list[Diagnostic]:
    return [item for item in diagnostics if item.severity == "error" or (strict and item.code in _LEAVE_GAPS)]


def run(walker: Walker, sizes: InputSizes, admits: Callable[[Open], bool] | None = None) -> Inference:
    """`admits` says which conditions may become assumptions."""
    proto = walker.model.proto
    opsets = protos.opsets_of(proto.opset_import)
    if not opsets and proto.ir_version in (1, 2):  # These had no imports.
        opsets = {DEFAULT_DOMAIN: 1}
    facts = Facts(taken=sizes.names)
    facts.admits = admits
    frame = walker.frame(proto.graph, facts, opsets)
    frame.values.update({name: walker.given(value, facts) for name, value in sizes.values.items()})
    walker.dim_named = sizes.claimed  # a claim may bring in names of its own
    try:
        with collector_paused():
            walker.run(frame)
            walker.finish(frame)
    except RecursionError:
        raise fault("too-large", "the model's subgraphs and functions nest too deeply") from None
    diagnostics = [*walker.registry.diagnostics, *_notes(proto, opsets, sizes), *merged(walker)]
    result = Inference(walker, frame, sizes, diagnostics)
    diagnostics += declared_shapes.conflicts(frame, sizes.claimed, sizes.symbols, result.final)
    return result


def _notes(proto: onnx.ModelProto, opsets: Mapping[str, int], sizes: InputSizes) -> Iterator[Diagnostic]:
    if sizes.defaulted and proto.ir_version >= 4:  # before, every initializer had to be an input
        listed = ", ".join(f"`{name}`" for name in sizes.defaulted[:_MOST_LISTED])
        if len(sizes.defaulted) > _MOST_LISTED:
            listed += ", …"
        cause = f"inputs that have an initializer are taken at that default: {listed}"
        yield a_note("input-default", cause, inputs=tuple(sizes.defaulted))
    if (opset := opsets.get(DEFAULT_DOMAIN, 0)) > (known := onnx.defs.onnx_opset_version()):
        message = f"the model imports opset {opset}, and is read as opset {known}, the newest that this onnx knows"
        yield a_warning("newer-opset", message, help="Upgrade onnx and opsheet.", opset=opset, known=known)


def formula_name_notes(result: Inference) -> Iterator[Diagnostic]:
    """For the command: a dim that is named like a formula is a size of its own, until a `--dim` says otherwise."""
    for name, formula in result.sizes.formula_names().items():
        text = expression_text(formula).replace(" ", "")
        if text in result.sizes.names:  # It would be read as that name.
            text = f"({text})"
        flag = f"--dim {shlex.quote(f'{name}={text}')}"
        cause = f"the dim `{name}` is named like a formula, but is taken as a size of its own"
        yield a_note("formula-name", cause, help=f"If the formula holds, add: {flag}", dim=name, formula=text)


def merged(walker: Walker) -> Iterator[Diagnostic]:
    """What would be said alike of several nodes is said of the first, with their number."""
    counts = Counter(_without_node(item) for item in walker.diagnostics if item.code in _ONCE_FOR_EACH_OP)
    for item in walker.diagnostics:
        if item.code not in _ONCE_FOR_EACH_OP:
            yield item
        elif count := counts.pop(_without_node(item), 0):
            if item.code == "unknown-op":
                item = item.with_help(*_unknown_op_help(item, walker))
            if count > 1:
                item = item.with_cause(f"{item.cause} ({count} nodes)")
            yield replace(item, values={**item.values, "nodes": count})


def _without_node(item: Diagnostic) -> Diagnostic:
    return replace(item, node=None)


def _unknown_op_help(item: Diagnostic, walker: Walker) -> list[str]:
    misses = near_misses(walker.registry, str(item.values["domain"]), item.op or "", cast(int, item.values["opset"]))
    if misses.has_failed_file:
        return misses.lines
    path = shlex.quote(str(walker.model.path or "MODEL.onnx"))
    return [*misses.lines, f"To start a sheet: opsheet draft {path} -o ops/   Then add: --ops ops/"]
