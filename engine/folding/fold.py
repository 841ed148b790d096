"""Folds a model: infers it, rewrites it by what was found, and does both again until nothing changes.

A rewrite is only as right as the inference under it, so this one takes less on trust than `opsheet infer` does:

- It uses no shape that the file claims.
- An input that has an initializer is an input, since a caller may replace the default.
- It assumes nothing of a size that data decides: no caller can promise that a detector finds a box.
- Later passes assume only what the first pass did, so the model's own assumptions are all that the result relies on.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto

from ...registry.diagnostics import Diagnostic, OpsheetError, fault, has_errors
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN
from ...registry.symbolic import conditions
from ...registry.symbolic.conditions import Open
from ...registry.symbolic.facts import Fact, Facts
from ...registry.symbolic.solver import Logic
from ..inference import infer
from ..inference.frame import Frame
from ..inference.input_sizes import InputSizes
from ..inference.result import Inference
from ..inference.walker import Walker
from ..model import protos
from ..model.file import Model, read_model
from ..sizes.illegal import explained
from . import declared_sizes, ops
from .constants import Calculator
from .one_pass import Pass


@dataclass(frozen=True, slots=True)
class Folded:
    """`proto` lacks the weights that `model` skipped. `before` and `after` count nodes by op."""

    model: Model
    proto: ModelProto
    before: Counter[str]
    after: Counter[str]
    original: Inference  # Only its conditions and diagnostics are of use: the graph under it has changed.

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return self.original.diagnostics

    @property
    def assumptions(self) -> list[Fact]:
        return self.original.assumptions

    @property
    def constraints(self) -> list[Fact]:
        """Those on the inputs' sizes."""
        return [fact for fact in self.original.constraints if _is_about_inputs(fact.condition, self.original.sizes)]


class _WalkerWithoutClaims(Walker):
    def frame(self, graph: GraphProto, facts: Facts, opsets: Mapping[str, int], outer: Frame | None = None) -> Frame:
        return replace(super().frame(graph, facts, opsets, outer), claims={})


def fold(
    source: str | os.PathLike[str] | ModelProto,
    registry: Registry,
    dims: Mapping[str, object] | None = None,
    inputs: Mapping[str, Sequence[object]] | None = None,
) -> ModelProto:
    result = run(source, registry, dims, inputs)
    if errors := [item for item in result.diagnostics if item.severity == "error"]:
        raise OpsheetError(*errors)
    return result.model.restore(result.proto)


def run(
    source: str | os.PathLike[str] | ModelProto,
    registry: Registry,
    dims: Mapping[str, object] | None = None,
    inputs: Mapping[str, Sequence[object]] | None = None,
) -> Folded:
    """A model with a fault is left as it is."""
    model = read_model(source)
    if model.proto.training_info:
        cause = "the model has `training_info`, which changes its constants"
        raise fault("cannot-fold", cause, help="Export the model for inference.")
    proto = model.copy()
    working, calculator = replace(model, proto=proto), Calculator(model)
    sizes = InputSizes(_interface(proto), dims or {}, inputs or {})

    def inferred(admits: Callable[[Open], bool]) -> Inference:
        return infer.run(_WalkerWithoutClaims(working, registry), sizes, admits)

    found = original = inferred(lambda condition: _is_about_inputs(condition, sizes))
    before = _op_counts(proto)
    if has_errors(original.diagnostics):
        original.diagnostics = explained(original)
        return Folded(model, proto, before, before, original)
    legal = _LegalSizes(original)
    while Pass(found, calculator).run():
        _import_standard_ops(proto)
        found = inferred(legal.imply)
        if errors := [item for item in found.diagnostics if item.severity == "error"]:
            original.diagnostics += [_found_late(item, has_settings=bool(dims or inputs)) for item in errors]
            return Folded(model, model.copy(), before, before, original)
    if dims or inputs:
        declared_sizes.update(proto.graph, found)
    return Folded(model, proto, before, _op_counts(proto), original)


def _found_late(error: Diagnostic, has_settings: bool) -> Diagnostic:
    """A fault that only folding has shown. Sizes that the user has set are wrong. Without them, none is legal."""
    if has_settings:
        return error
    help = "No input that meets the model's assumptions gets past this node, so the model is left as it is."
    return replace(error, severity="warning").with_help(help)


def _interface(proto: ModelProto) -> GraphProto:
    """The inputs that a caller can give. Before IR version 4 every initializer had to be listed, and was constant."""
    graph = GraphProto(input=proto.graph.input)
    if proto.ir_version < 4:
        for name in protos.constant_names(proto.graph):
            graph.initializer.add(name=name)
    return graph


def _is_about_inputs(condition: Open, sizes: InputSizes) -> bool:
    return conditions.symbols(condition) <= sizes.symbols


class _LegalSizes:
    """What the first inference has found and assumed of the inputs' sizes."""

    def __init__(self, found: Inference) -> None:
        self._found = found

    @cached_property
    def _logic(self) -> Logic:
        """The prover is not complete, so it gets the assumptions both as they were made and as they are reported."""
        logic, facts = Logic(), self._found.frame.facts
        for fact in (*facts.constraints, *facts.assumptions, *self._found.assumptions):
            if _is_about_inputs(fact.condition, self._found.sizes):
                logic.learn(fact.condition)
        return logic

    def imply(self, condition: Open) -> bool:
        if not _is_about_inputs(condition, self._found.sizes):
            return False
        if any(fact.condition == condition for fact in self._found.frame.facts.assumptions):
            return True
        return self._logic.restate(condition) is True


def _nodes(proto: ModelProto) -> Iterator[NodeProto]:
    yield from protos.all_nodes(proto.graph.node)
    for function in proto.functions:
        yield from protos.all_nodes(function.node)


def _op_counts(proto: ModelProto) -> Counter[str]:
    """Without `Constant`s, which do no work."""
    return Counter(node.op_type for node in _nodes(proto) if not ops.is_constant(node))


def _import_standard_ops(proto: ModelProto) -> None:
    """For a model or a function that had only custom ops until now."""
    opset = protos.opsets_of(proto.opset_import).get(DEFAULT_DOMAIN, ops.USUAL_OPSET)
    owners: list[ModelProto | FunctionProto] = [proto, *proto.functions]
    for owner in owners:
        if owner.opset_import and DEFAULT_DOMAIN not in protos.opsets_of(owner.opset_import):
            nodes = _nodes(owner) if isinstance(owner, ModelProto) else protos.all_nodes(owner.node)
            if any(map(ops.is_standard, nodes)):
                owner.opset_import.add(domain="", version=opset)
