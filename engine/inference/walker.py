"""The walk over a graph's nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from onnx import GraphProto, NodeProto

from ...registry.diagnostics import Diagnostic, OpsheetError, Severity, fault
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.rules.rule import Rule
from ...registry.symbolic.dims import Dim, TooLargeError, symbol, symbols
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from ..model.file import Model
from . import control_flow, declared_shapes, function_calls, onnx_fallback, toposort
from .frame import Frame, Values

MAX_FRAMES = 100_000  # runs of a subgraph or a function, beyond four for each node of the main graph
_MAX_KEY = 4096  # bytes of attributes, in a node whose result is remembered

# Marks on a value, which pass to what is computed from it.
_DOUBTED = 1  # it rests on a claim in the file
_BLIND = 2  # what it lacks was lost at an earlier node, and is not up to the data

Step = Callable[["Walker", Frame, int, NodeProto, Sequence[Any]], Sequence[Value]]


class Walker:
    """One inference. Equal values are one object, so that a node's inputs can be compared by identity."""

    def __init__(self, model: Model, registry: Registry) -> None:
        self.model, self.registry = model, registry
        self.diagnostics: list[Diagnostic] = []
        self.functions = {(domain_name(f.domain), f.name, f.overload): f for f in model.proto.functions}
        self.overrides: dict[tuple[str, str], Step] = {}
        self.dim_named: Callable[[str], Dim | None] = symbol  # what a name in a claim stands for
        self._rules: dict[tuple[str, str, int], Rule | None] = {}
        self._values: dict[tuple[Value, int], Value] = {}
        self._marks: dict[int, int] = {}  # by the identity of a value
        self._doubts = 0  # how often a claim has been used, which a node with subgraphs needs to know
        self._gaps = 0  # the outputs so far that a claim could have filled
        self._frames_left = MAX_FRAMES + 4 * len(model.proto.graph.node)

    def keep(self, value: Value, marks: int = 0) -> Value:
        kept = self._values.get((value, marks))
        if kept is None:
            kept = self._values[value, marks] = replace(value) if marks else value
            if marks:
                self._marks[id(kept)] = marks
        return kept

    def given(self, value: Value) -> Value:
        """An input of the model. What it does not declare is not up to the data."""
        return self.keep(value, _BLIND * (isinstance(value, Tensor) and (value.shape is None or not value.dtype)))

    def is_doubted(self, value: Value | None) -> bool:
        return bool(self._marks.get(id(value), 0) & _DOUBTED)

    def frame(self, graph: GraphProto, facts: Facts, opsets: Mapping[str, int], outer: Frame | None = None) -> Frame:
        """With the graph's constants, and without its inputs."""
        frame = Frame(
            graph.node, Values(outer.values if outer else None), facts, opsets, graph, claims=declared_shapes.of(graph)
        )
        if outer:
            frame.prefix, frame.calls = outer.prefix, outer.calls
        for tensor in graph.initializer:
            frame.values[tensor.name] = self.keep(protos.constant(tensor, self.model))
        for sparse in graph.sparse_initializer:
            frame.values[sparse.values.name] = self.keep(name_unknown_sizes(protos.constant(sparse, self.model), facts))
        return frame

    def report(self, frame: Frame, severity: Severity, code: str, message: str, node: NodeProto) -> None:
        self.report_all(frame, [Diagnostic(severity, code, message)], node)

    def report_all(self, frame: Frame, diagnostics: Iterable[Diagnostic], node: NodeProto) -> None:
        name, op = frame.prefix + protos.label(node), node.op_type
        self.diagnostics += [replace(item, message=f"{op}: {item.message}", node=name, op=op) for item in diagnostics]

    def run(self, frame: Frame) -> None:
        self._frames_left -= 1
        if self._frames_left < 0:
            raise fault("too-large", f"the model's functions and loops unfold into over {MAX_FRAMES:,} graphs")
        stopped = self._visit(frame, enumerate(frame.nodes))
        if stopped is not None:
            rest = toposort.sort_from(stopped, frame, partial(self.report, frame))
            frame.order = [*range(stopped), *rest]
            self._visit(frame, ((index, frame.nodes[index]) for index in rest))
        for output in frame.graph.output if frame.graph else ():
            if not frame.values.sees(output.name):
                message = f"nothing defines the graph's output `{output.name}`"
                self.diagnostics.append(Diagnostic("error", "undefined-tensor", message))
                frame.values[output.name] = NOTHING_KNOWN

    def _visit(self, frame: Frame, nodes: Iterable[tuple[int, NodeProto]]) -> int | None:
        """Stops at a node that reads a name not yet defined, and gives its index. This loop is the hot path."""
        values, remembered = frame.values, frame.cache.get
        lookup = values.__getitem__
        for index, node in nodes:
            try:
                inputs = list(map(lookup, node.input[:]))
            except KeyError:
                return index
            names, attributes = node.output[:], node.attribute
            wanted = 1 if len(names) == 1 else tuple(map(bool, names))
            settings = tuple([each.SerializeToString() for each in attributes[:]]) if attributes else ()
            key = (node.op_type, node.domain, wanted, settings, *map(id, inputs))
            outputs = remembered(key)
            if outputs is None:
                if frame.order is None and not all(map(values.sees, protos.outer_names(node) if settings else ())):
                    return index
                outputs = self.step(frame, index, node, inputs, key if sum(map(len, settings)) < _MAX_KEY else None)
            for name, value in zip(names, outputs):
                if name in values:
                    self.report(frame, "error", "redefined-tensor", f"its output `{name}` is defined twice", node)
                elif name:
                    values[name] = value
        return None

    def step(
        self, frame: Frame, index: int, node: NodeProto, inputs: Sequence[Any], key: Any = None
    ) -> Sequence[Value]:
        """The outputs of one node. They are remembered under `key` if another such node would give the same."""
        facts, cache, doubts, marks = frame.facts, frame.cache, self._doubts, 0
        for value in inputs if self._marks else ():
            marks |= self._marks.get(id(value), 0)
        facts.origin = (frame.prefix + protos.label(node), node.op_type)
        facts.blind = bool(marks & _BLIND)
        if marks & _DOUBTED:  # a claim may be stale, so what follows from it binds nothing
            self._doubts += 1
            frame.facts, frame.cache = facts.branch(), {}
        fresh, gaps, first = len(facts.fresh_names), self._gaps, len(self.diagnostics)
        try:
            outputs, repeatable = self._outputs(frame, index, node, inputs)
        finally:
            frame.facts, frame.cache = facts, cache
        if marks & _DOUBTED:
            self.soften(first, "This rests on a shape that the file claims, which may be stale.")
        facts.blind = bool(marks & _BLIND)
        marks |= _DOUBTED * (self._doubts > doubts)
        padded = [*outputs, *[NOTHING_KNOWN] * (len(node.output) - len(outputs))]
        kept = [self._finish(frame, name, value, marks) for name, value in zip(node.output, padded)]
        if key and repeatable and len(facts.fresh_names) == fresh and self._gaps == gaps:
            frame.cache[key] = kept
        return kept

    def _finish(self, frame: Frame, name: str, value: Value, marks: int) -> Value:
        """Names the sizes that are not known, after filling from a claim those that were lost."""
        facts = frame.facts
        value = name_unknown_sizes(value, facts)
        if not name or not _has_gaps(value, facts, marks & _BLIND):
            return self.keep(value, marks & _DOUBTED)
        self._gaps += 1
        if (
            name in frame.claims
            and (filled := declared_shapes.fill(value, frame.claims[name], self.dim_named, facts.lost_names)) != value
        ):
            self._doubts += 1
            facts.blind, marks = True, marks | _DOUBTED
            value = name_unknown_sizes(filled, facts)
        return self.keep(value, marks & _DOUBTED | _BLIND * _has_gaps(value, facts, marks & _BLIND))

    def soften(self, first: int, reason: str) -> None:
        """Makes warnings of the errors since `first` that only a run of their node would meet."""
        for index, item in enumerate(self.diagnostics[first:], first):
            if item.severity == "error" and item.code in control_flow.RUN_TIME_CODES:
                self.diagnostics[index] = replace(item, severity="warning", message=f"{item.message}\n{reason}")

    def rule(self, frame: Frame, node: NodeProto) -> Rule | None:
        """The sheet for a node, unless a function of the model defines it."""
        domain = domain_name(node.domain)
        key = (domain, node.op_type, frame.opsets.get(domain, LATEST))
        if key not in self._rules:
            self._rules[key] = self.registry.find(*key)
        rule = self._rules[key]
        if rule and rule.sheet.builtin and (domain, node.op_type, node.overload) in self.functions:
            return rule if rule.sheet.domain == domain and domain in _KERNEL_DOMAINS else None
        return rule

    def _outputs(
        self, frame: Frame, index: int, node: NodeProto, inputs: Sequence[Any]
    ) -> tuple[Sequence[Value], bool]:
        """The outputs, and whether they depend on nothing but the node's own inputs and attributes."""
        domain, op = domain_name(node.domain), node.op_type
        if override := self.overrides.get((domain, op)):
            return override(self, frame, index, node, inputs), False
        rule, function = self.rule(frame, node), self.functions.get((domain, op, node.overload))
        if domain not in frame.opsets:
            severity: Severity = "warning" if rule or function else "error"
            message = f"the model does not import the domain `{domain}`\nAdd it to the model's `opset_import`."
            self.report(frame, severity, "missing-import", message, node)
        try:
            if rule and not onnx_fallback.is_newer(rule):
                applied = rule.apply(inputs, protos.attributes(node, self.model), node.output[:], frame.facts)
                self.report_all(frame, applied.warnings, node)
                return applied.outputs, not function
            if function:
                return function_calls.call(self, frame, index, node, inputs, function), False
            if domain == DEFAULT_DOMAIN and op in control_flow.STEPS:
                return control_flow.STEPS[op](self, frame, index, node, inputs), False
            return onnx_fallback.infer(self, frame, index, node, inputs), False
        except OpsheetError as error:
            if self._frames_left < 0:
                raise
            self.report_all(frame, error.diagnostics, node)
        except TooLargeError:
            self.report(frame, "warning", "too-large", "its sizes are too complex, so its outputs are unknown", node)
        return (), False


def _has_gaps(value: Value, facts: Facts, blind: int) -> bool:
    if isinstance(value, Container):
        return bool(blind)
    if value.shape is None or value.dtype is None:
        return True
    if facts.lost_names and any(not facts.lost_names.isdisjoint(symbols(size)) for size in value.shape):
        return True
    return bool(
        blind and value.dtype == "int64" and len(value.shape) <= 1 and (not value.value or UNKNOWN in value.value)
    )


_KERNEL_DOMAINS = (DEFAULT_DOMAIN, "ai.onnx.ml", "com.microsoft")  # in which a runtime's kernel beats a function
