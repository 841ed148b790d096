"""The walk over a graph's nodes.

Equal values are one object (`keep`). So a node's op, its attributes and the identities of its inputs make a cheap key,
and a node that repeats an earlier one costs a dictionary lookup. That is most nodes of a real model. Many others
repeat an earlier one in all but the elements of their inputs, and for those only the elements are computed anew.

Beside its type, a value has a `Provenance`, which passes to all that is computed from it. Say an op has no sheet, and
the file claims a shape for its output. That output is *doubted*: what follows from it is reported, but binds nothing,
since claims are often stale. With no claim it is *blind*: its unknown sizes were lost, and are not up to the data.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple, TypeAlias

import numpy as np
from onnx import GraphProto, NodeProto

from ...registry.diagnostics import Diagnostic, OpsheetError, a_warning, an_error, fault
from ...registry.language.values import NOTHING_KNOWN, Container, Tensor, Value
from ...registry.lookup.registry import OpRules, Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.rules.rule import RUN_TIME_CODES, Rule
from ...registry.symbolic.dims import Dim, TooLargeError, symbol, symbols
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from ..model.file import Model
from . import control_flow, data_values, declared_shapes, function_calls, onnx_fallback, opset_changes, toposort
from .frame import Frame, NodeMemory, Ready, Values
from .node_context import NodeContext, NodeStep, at_node

MAX_FRAMES = 100_000  # runs of a subgraph or a function, beyond four for each node of the main graph
_NUMBERS = (int, np.floating)
_MAX_KEY = 4096  # bytes of attributes, in a node whose result is remembered
_KERNEL_DOMAINS = (DEFAULT_DOMAIN, "ai.onnx.ml", "com.microsoft")  # in which a runtime's kernel beats a function

NodeKey: TypeAlias = tuple[Hashable, ...]  # the op, its domain, its outputs and its attributes; then each input
_BEFORE_INPUTS = 4  # the items of a `NodeKey` that stand before its inputs


class Provenance(NamedTuple):
    is_doubted: bool = False  # It rests on a claim in the file.
    is_blind: bool = False  # What it lacks was lost at an earlier node.


SOUND = Provenance()


class _Outcome(NamedTuple):
    outputs: Sequence[Value]
    is_repeatable: bool = False  # It depends on nothing but the node's inputs and attributes, and said nothing.


@dataclass(slots=True)
class _Tally:
    """Counts that only grow. One that grew during a node tells what happened there, in its subgraphs too."""

    claims_used: int = 0
    gaps: int = 0  # outputs that a claim could have filled


class Walker:
    """One inference."""

    def __init__(self, model: Model, registry: Registry) -> None:
        self.model, self.registry = model, registry
        self.diagnostics: list[Diagnostic] = []
        self.functions = {(domain_name(f.domain), f.name, f.overload): f for f in model.proto.functions}
        self.overrides: dict[tuple[str, str], NodeStep] = {}  # by domain and op; these win over sheets
        self.dim_named: Callable[[str], Dim | None] = symbol  # what a name in a claim stands for
        self._rules: dict[tuple[str, str, int], OpRules] = {}
        self._function_names = {(domain, name) for domain, name, _ in self.functions}
        self._without_names: dict[Hashable, Sequence[Value]] = {}  # Such results hold in every run of a subgraph.
        self._kept: dict[tuple[Value, Provenance], Value] = {}
        self._provenance: dict[int, Provenance] = {}  # by the identity of a value, where it is not sound
        self._tally = _Tally()
        self._frames_left = MAX_FRAMES + 4 * len(model.proto.graph.node)

    def keep(self, value: Value, provenance: Provenance = SOUND) -> Value:
        """The one object for this value with this provenance."""
        if provenance is SOUND or provenance == SOUND:
            return self._kept.setdefault((value, SOUND), value)
        kept = self._kept.setdefault((value, provenance), replace(value))
        self._provenance[id(kept)] = provenance
        return kept

    def given(self, value: Value, facts: Facts) -> Value:
        """An input of the model. What it does not declare is not up to the data."""
        lacks_something = isinstance(value, Tensor) and (value.shape is None or not value.dtype)
        return self.keep(data_values.named(value, facts), Provenance(is_blind=lacks_something))

    def provenance(self, *values: Value | None) -> Provenance:
        """Of what is computed from these."""
        if not self._provenance:
            return SOUND
        found = [self._provenance.get(id(value), SOUND) for value in values]
        return Provenance(any(each.is_doubted for each in found), any(each.is_blind for each in found))

    def is_doubted(self, value: Value | None) -> bool:
        return self.provenance(value).is_doubted

    def frame(self, graph: GraphProto, facts: Facts, opsets: Mapping[str, int], outer: Frame | None = None) -> Frame:
        """With the graph's constants, and without its inputs."""
        frame = Frame(graph.node, Values(), facts, opsets, graph, claims=declared_shapes.of(graph))
        if outer:
            frame.values.outer, frame.prefix, frame.calls = outer.values, outer.prefix, outer.calls
            frame.ready = outer.ready
        for tensor in graph.initializer:
            frame.values[tensor.name] = self.keep(protos.constant(tensor, self.model))
        for sparse in graph.sparse_initializer:
            frame.values[sparse.values.name] = self.keep(name_unknown_sizes(protos.constant(sparse, self.model), facts))
        return frame

    def run(self, frame: Frame) -> None:
        self._frames_left -= 1
        if self._frames_left < 0:
            raise fault("too-large", f"the model's functions and loops unfold into over {MAX_FRAMES:,} graphs")
        stopped = self._visit(frame, enumerate(frame.nodes))
        if stopped is not None:
            rest = toposort.sort_from(stopped, frame, self.diagnostics)
            frame.order = [*range(stopped), *rest]
            self._visit(frame, ((index, frame.nodes[index]) for index in rest))
        if frame.graph is None:
            return
        for name in (output.name for output in frame.graph.output):
            if not frame.values.sees(name):
                cause = f"nothing defines the graph's output `{name}`"
                self.diagnostics.append(an_error("undefined-tensor", cause, tensor=name))
                frame.values[name] = NOTHING_KNOWN

    def finish(self, frame: Frame) -> None:
        """Ends the walk over a model, and drops what served only that: memories, ramps and the names of data."""
        plain = {}
        for (_, provenance), value in list(self._kept.items()):
            if (changed := data_values.without(value)) is not value:
                plain[id(value)] = self.keep(changed, provenance)
        for each in frame.with_inner():
            each.memory.clear()
            each.ready.clear()
            if plain:
                each.values.update({name: plain[id(old)] for name, old in each.values.items() if id(old) in plain})

    def _visit(self, frame: Frame, nodes: Iterable[tuple[int, NodeProto]]) -> int | None:
        """Stops at a node that reads a name not yet defined, and gives its index. This loop is the hot path."""
        values, remembered = frame.values, frame.memory.outputs.get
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
                if settings and frame.order is None and _reads_undefined(node, values):
                    return index
                context = NodeContext(self, frame, index, node, inputs)
                if settings and sum(map(len, settings)) > _MAX_KEY:
                    outputs = self.step(context)
                elif values.outer is None:
                    outputs = self.step(context, key)
                else:
                    outputs = self._step_in_subgraph(context, key)
            for name, value in zip(names, outputs):
                if name in values:
                    twice = an_error("redefined-tensor", f"its output `{name}` is defined twice", tensor=name)
                    self.diagnostics.append(at_node(twice, frame, node))
                elif name:
                    values[name] = value
        return None

    def _step_in_subgraph(self, context: NodeContext, key: NodeKey) -> Sequence[Value]:
        """A loop's body is walked several times, each under facts of its own. Those don't bear on plain numbers."""
        frame, shared = context.frame, (key, *context.frame.opsets.items())
        if outputs := self._without_names.get(shared):
            frame.distinct.append(context.index)
            frame.memory.outputs[key] = outputs
            return outputs
        outputs = self.step(context, key)
        if key in frame.memory.outputs and all(map(_has_no_name, (*context.inputs, *outputs))):
            self._without_names[shared] = outputs
        return outputs

    def step(self, context: NodeContext, key: NodeKey | None = None) -> Sequence[Value]:
        """The outputs of one node. They are remembered under `key` if another such node would give the same."""
        frame, facts, tally = context.frame, context.frame.facts, self._tally
        inherited = self.provenance(*context.inputs) if self._provenance else SOUND
        frame.distinct.append(context.index)
        claims_before, gaps_before, fresh_before = tally.claims_used, tally.gaps, len(facts.fresh_names)

        facts.origin, facts.blind = (context.label, context.node.op_type), inherited.is_blind
        if inherited.is_doubted:
            outcome = self._outputs_in_doubt(context)
        else:
            outcome = self._outputs(context, key and (key[:_BEFORE_INPUTS], len(key)))
        facts.blind = inherited.is_blind  # The nodes of a subgraph have set their own.

        provenance = inherited
        if tally.claims_used > claims_before:
            provenance = inherited._replace(is_doubted=True)
        padded = chain(outcome.outputs, repeat(NOTHING_KNOWN))
        kept = [self._finish(frame, name, value, provenance) for name, value in zip(context.node.output[:], padded)]

        is_particular = len(facts.fresh_names) > fresh_before or tally.gaps > gaps_before
        if key and outcome.is_repeatable and not is_particular:
            frame.memory.outputs[key] = kept
        return kept

    def _outputs_in_doubt(self, context: NodeContext) -> _Outcome:
        """A claim may be stale, so what follows from it binds nothing, and a fault is only a warning."""
        frame, first = context.frame, len(self.diagnostics)
        facts, memory = frame.facts, frame.memory
        self._tally.claims_used += 1
        frame.facts, frame.memory = facts.branch(), NodeMemory()
        try:
            outcome = self._outputs(context, None)
        finally:
            frame.facts, frame.memory = facts, memory
        self.soften(first, "This rests on a shape that the file claims, which may be stale.")
        return outcome

    def _finish(self, frame: Frame, name: str, value: Value, provenance: Provenance) -> Value:
        """Names the sizes that are not known, after filling from a claim those that were lost."""
        facts = frame.facts
        is_doubted, is_blind = provenance
        value = name_unknown_sizes(value, facts)
        if not name or not _has_gaps(value, facts, is_blind):
            value = data_values.named(value, facts)
            return self.keep(value, Provenance(is_doubted) if is_doubted else SOUND)
        self._tally.gaps += 1
        if name in frame.claims:
            filled = declared_shapes.fill(value, frame.claims[name], self.dim_named, facts.lost_names)
            if filled != value:
                self._tally.claims_used += 1
                facts.blind = is_doubted = True
                value = name_unknown_sizes(filled, facts)
        return self.keep(value, Provenance(is_doubted, _has_gaps(value, facts, is_blind)))

    def soften(self, first: int, reason: str) -> None:
        """Makes warnings of the errors since `first` that only a run of their node would meet."""
        for index, item in enumerate(self.diagnostics[first:], first):
            if item.severity == "error" and item.code in RUN_TIME_CODES:
                self.diagnostics[index] = replace(item, severity="warning").with_help(reason)

    def rules(self, frame: Frame, node: NodeProto) -> OpRules:
        domain = domain_name(node.domain)
        key = (domain, node.op_type, frame.opsets.get(domain, LATEST))
        if key not in self._rules:
            self._rules[key] = self.registry.rules(*key)
        return self._rules[key]

    def rule(self, frame: Frame, node: NodeProto) -> Rule | None:
        """The sheet for a node, unless a function of the model defines it, or the node's attributes choose none."""
        try:
            return self._chosen_rule(frame, node)
        except OpsheetError:
            return None

    def _chosen_rule(self, frame: Frame, node: NodeProto) -> Rule | None:
        rules = self.rules(frame, node)
        rule = rules.default
        if rules.depends_on_attributes:
            rule = rules.choose(protos.attributes(node, self.model))
        if rule is None or not rule.sheet.builtin or not self.functions:
            return rule
        domain = domain_name(node.domain)
        has_kernel = rule.sheet.domain == domain and domain in _KERNEL_DOMAINS
        if (domain, node.op_type, node.overload) in self.functions and not has_kernel:
            return None
        return rule

    def _outputs(self, context: NodeContext, form: Hashable) -> _Outcome:
        """A fault is reported, and leaves the outputs unknown. Nodes of one `form` differ only in their inputs."""
        node = context.node
        if self.overrides and (override := self.overrides.get((domain_name(node.domain), node.op_type))):
            return _Outcome(override(context))
        try:
            if ready := context.frame.ready.get(form):
                return _by_sheet(context, ready, form)
            return self._described_outputs(context, form)
        except OpsheetError as error:
            if self._frames_left < 0:
                raise
            context.report(*error.diagnostics)
        except TooLargeError:
            context.report(a_warning("too-large", "its sizes are too complex, so its outputs are unknown"))
        return _Outcome(())

    def _described_outputs(self, context: NodeContext, form: Hashable) -> _Outcome:
        """By the first that describes the op: a sheet, a function of the model, our control flow, or onnx."""
        frame, node = context.frame, context.node
        domain, op = domain_name(node.domain), node.op_type
        rule = self._chosen_rule(frame, node)
        function = self.functions.get((domain, op, node.overload)) if self.functions else None
        if domain not in frame.opsets:
            context.report(_missing_import(domain, is_described=bool(rule or function)))
        if rule and not onnx_fallback.is_newer(rule):
            attributes, signature = protos.attributes(node, self.model), rule.signature
            is_usual = opset_changes.is_usual(signature, attributes, len(context.inputs))
            if is_usual or not opset_changes.dropped(node, signature):
                ready = Ready(rule, rule.settings(attributes))
                if not (form and is_usual and domain in frame.opsets) or (domain, op) in self._function_names:
                    return _by_sheet(context, ready, None)
                frame.ready[form] = ready
                return _by_sheet(context, ready, form)
        if rule and (dropped := opset_changes.dropped(node, rule.signature)):
            context.report(*dropped)
            return _Outcome(opset_changes.dtypes_only(rule.signature, context.inputs, len(node.output)))
        if function:
            return _Outcome(function_calls.call(context, function))
        if domain == DEFAULT_DOMAIN and op in control_flow.STEPS:
            return _Outcome(control_flow.STEPS[op](context))
        return _Outcome(onnx_fallback.infer(context))


def _by_sheet(context: NodeContext, ready: Ready, form: Hashable) -> _Outcome:
    """Without a `form`, nothing is remembered."""
    frame, node, inputs, rule = context.frame, context.node, context.inputs, ready.rule
    facts, outputs = frame.facts, node.output[:]
    key = (form, rule.types_key(inputs)) if form and inputs else None
    if typed := frame.memory.typed.get(key):
        del frame.distinct[-1]
    else:
        fresh_before = len(facts.fresh_names)
        typed = rule.typed(inputs, ready.settings, outputs, facts, node.input[:])
        if key and not typed.warnings and len(facts.fresh_names) == fresh_before:
            frame.memory.typed[key] = typed
    applied = rule.filled(typed, inputs, outputs)
    if applied.warnings:
        context.report(*applied.warnings)
    return _Outcome(applied.outputs, not applied.warnings and form is not None)


def _reads_undefined(node: NodeProto, values: Values) -> bool:
    """In its subgraphs."""
    for attribute in node.attribute[:]:
        if attribute.type in protos.GRAPH_KINDS:
            return not all(map(values.sees, protos.outer_names(node)))
    return False


def _has_no_name(value: Value | None) -> bool:
    if value is None:
        return True
    if not isinstance(value, Tensor) or value.shape is None or value.ramp:
        return False
    return all(isinstance(item, _NUMBERS) for item in (*value.shape, *(value.value or ())))


def _missing_import(domain: str, is_described: bool) -> Diagnostic:
    cause, help = f"the model does not import the domain `{domain}`", "Add it to the model's `opset_import`."
    if is_described:
        return a_warning("missing-import", cause, help=help, domain=domain)
    return an_error("missing-import", cause, help=help, domain=domain)


def _has_gaps(value: Value, facts: Facts, is_blind: bool) -> bool:
    """Whether it lacks something that was lost, as opposed to something that the data decides."""
    if isinstance(value, Container):
        return is_blind
    if value.shape is None or value.dtype is None:
        return True
    if facts.lost_names and any(not facts.lost_names.isdisjoint(symbols(size)) for size in value.shape):
        return True
    may_be_a_shape = value.dtype == "int64" and len(value.shape) <= 1
    return is_blind and may_be_a_shape and (not value.value or UNKNOWN in value.value)
