"""Replaces the nodes of a model by the bodies of their sheets.

Inference runs first, and leaves a frame for each graph and each call of a function, with the type of every tensor.
Lowering edits a copy of the model beside those frames, so each body is built for the types that its node really has.
"""

from __future__ import annotations

import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import onnx
from onnx import FunctionProto, GraphProto, NodeProto

from ...registry.diagnostics import Diagnostic, OpsheetError, a_warning
from ...registry.language.values import NOTHING_KNOWN, Tensor, Value
from ...registry.lookup.registry import Registry
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, onnx_schema
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.rules.rule import Rule
from ...registry.symbolic.facts import Facts
from ..inference import function_calls
from ..inference.frame import Frame, Values
from ..inference.infer import infer
from ..inference.node_context import NodeContext
from ..inference.result import Inference
from ..model import protos
from ..model.file import Model
from ..model.names import Names
from . import inline, places, raise_opset
from .expand import expand, without_sizes
from .run_body import ways_to_run
from .selection import Selection


@dataclass(frozen=True, slots=True)
class Lowered:
    """`proto` lacks the weights that `model` skipped. `lowered` and `kept` count custom nodes by `domain:Op`."""

    model: Model
    proto: onnx.ModelProto
    lowered: Counter[str]
    kept: Counter[str]
    stuck: int  # the kept nodes that were not asked to stay
    diagnostics: list[Diagnostic]


@dataclass(frozen=True, slots=True)
class Options:
    selection: Selection = field(default_factory=Selection)
    opset: int | None = None  # to raise the model to
    inline_functions: bool = False


def lower(source: str | os.PathLike[str] | onnx.ModelProto, registry: Registry, options: Options) -> onnx.ModelProto:
    result = run(source, registry, options)
    if errors := [item for item in result.diagnostics if item.severity == "error"]:
        raise OpsheetError(*errors)
    return result.model.restore(result.proto)


def run(source: str | os.PathLike[str] | onnx.ModelProto | Model, registry: Registry, options: Options) -> Lowered:
    found = infer(source, registry)
    options.selection.check(registry, protos.all_nodes(_top_nodes(found.walker.model.proto)))
    lowering = _Lowering(found, options)
    lowering.model()
    if options.inline_functions and lowering.proto.functions and not lowering.faults:
        try:
            inline.inline_functions(
                lowering.proto, _names(lowering.proto).taken, lambda node: not found.walker.rule(found.frame, node)
            )
        except OpsheetError as error:
            lowering.faults += error.diagnostics
    unknown = [item for item in found.diagnostics if item.code == "unknown-op"]
    # A sheet that failed to load, from OPSHEET_PATH say, matters only in that its op is unknown.
    unloaded = [replace(item, severity="warning") for item in registry.diagnostics]
    diagnostics = [*unloaded, *dict.fromkeys(lowering.faults), *unknown, *lowering.without_body()]
    return Lowered(found.walker.model, lowering.proto, lowering.lowered, lowering.kept, lowering.stuck, diagnostics)


def _top_nodes(proto: onnx.ModelProto) -> list[NodeProto]:
    return [*proto.graph.node, *(node for function in proto.functions for node in function.node)]


class _UsedNames(NamedTuple):
    taken: set[str]  # of all tensors and nodes
    read: set[str]  # of the tensors that something reads


class _NodeWithoutBody(NamedTuple):
    label: str
    rule: Rule


def _names(proto: onnx.ModelProto) -> _UsedNames:
    graphs = [proto.graph]
    names = {name for function in proto.functions for name in function.input}
    read = {name for function in proto.functions for name in function.output}
    for node in protos.all_nodes(_top_nodes(proto)):
        names.update(node.output, [node.name])
        read.update(node.input)
        graphs += [graph for _, graph in protos.subgraphs(node)]
    for graph in graphs:
        names.update(each.name for each in (*graph.input, *graph.value_info))
        names.update(each.name for each in graph.initializer)
        names.update(each.values.name for each in graph.sparse_initializer)
        read.update(each.name for each in graph.output)
    return _UsedNames(names | read, read)


class _Lowering:
    """One run over one model. A function's key is its domain, name and overload."""

    def __init__(self, found: Inference, options: Options) -> None:
        self.options = options
        self.found, self.walker = found, found.walker
        self.proto = self.walker.model.copy()
        self.lowered, self.kept = Counter[str](), Counter[str]()
        self.stuck = 0
        self.faults: list[Diagnostic] = []
        self._lowered_domains: set[str] = set()
        self._taken, self._read = _names(self.proto)
        self._refused = [item for item in found.diagnostics if item.severity == "error" and item.node]
        self._first: dict[str, _NodeWithoutBody] = {}  # of each op that has a sheet and no body
        self._copies: dict[tuple[str, str, str], dict[bytes, FunctionProto]] = {}  # lowered functions, by their bytes
        self._function_names = Names({function.name for function in self.proto.functions})
        self._imports = [*self.proto.opset_import, *(i for f in self.proto.functions for i in f.opset_import)]
        self._opset = protos.opsets_of(reversed(self._imports)).get(DEFAULT_DOMAIN)
        if options.opset is not None:
            versions = [each.version for each in self._imports if domain_name(each.domain) == DEFAULT_DOMAIN]
            raise_opset.check_target(options.opset, max(versions, default=None))
            self._opset = options.opset

    def model(self) -> None:
        proto = self.proto
        self._nodes(proto.graph, self.found.frame, Names(set(self._taken)))
        for key, function in self.walker.functions.items():
            if key not in self._copies:
                self._uncalled(key, function)
        del proto.functions[:]
        for key, function in self.walker.functions.items():
            if key in self._copies:
                proto.functions.extend(self._copies[key].values())
            else:
                proto.functions.append(function)
        for function in proto.functions:
            self._update_imports(function, function.node)
        self._update_imports(proto, _top_nodes(proto))
        if self.options.opset:
            raise_opset.set_imports(proto, self.options.opset)

    def without_body(self) -> Iterator[Diagnostic]:
        for title, first in self._first.items():
            cause, count = f"{title} has no body, and stays", self.kept[title]
            if count > 1:
                cause += f" ({count} nodes)"
            place, help = first.rule.sheet.place, ways_to_run(first.rule)
            warning = a_warning("no-body", cause, place, help=help, qualified_op=title, nodes=count)
            yield replace(warning, node=first.label, op=first.rule.op)

    def _update_imports(self, owner: onnx.ModelProto | FunctionProto, nodes: Iterable[NodeProto]) -> None:
        """Drops the domains whose nodes are all lowered, and adds the default one if the bodies brought it in."""
        used = {domain_name(node.domain) for node in protos.all_nodes(nodes)}
        gone = self._lowered_domains - used - {DEFAULT_DOMAIN}
        for index in reversed(range(len(owner.opset_import))):
            if owner.opset_import[index].domain in gone:
                del owner.opset_import[index]
        if self.lowered and self._opset and DEFAULT_DOMAIN in used - protos.opsets_of(owner.opset_import).keys():
            owner.opset_import.add(domain="", version=self._opset)

    def _nodes(self, owner: GraphProto | FunctionProto, frame: Frame, names: Names) -> None:
        """Edits `owner`, a copy of what `frame` walked. The frame's nodes have a function's attributes filled in."""
        nodes, changed = [], False
        for index, (node, seen) in enumerate(zip(owner.node, frame.nodes)):
            domain, rule = domain_name(node.domain), self.walker.rule(frame, seen)
            title, key = f"{domain}:{node.op_type}", (domain, node.op_type, node.overload)
            is_taken, built = self.options.selection.takes(node, rule), None
            if is_taken and rule and rule.sheet.body:
                built = self._expanded(rule, seen, frame, names)
            if built is not None:
                nodes += built
                changed = True
                self.lowered[title] += 1
                self._lowered_domains.add(domain)
                self._mend_claims(owner, seen, frame)
                continue
            if key not in self.walker.functions and (built := self._raised(seen, frame, names)):
                nodes += built
                changed = True
                continue
            nodes.append(node)
            for (name, graph), (_, original) in zip(protos.subgraphs(node), protos.subgraphs(seen)):
                self._nodes(graph, frame.children.get((index, name)) or self._unvisited(original, frame), names)
            if key in self.walker.functions:
                self._call(node, index, frame, key)
            elif onnx_schema(domain, node.op_type, frame.opsets.get(domain, LATEST)) is None:
                self.kept[title] += 1
                self.stuck += is_taken
                if is_taken and rule and not rule.sheet.body:
                    self._first.setdefault(title, _NodeWithoutBody(frame.prefix + protos.label(node), rule))
        if changed:
            data = [node.SerializeToString() for node in nodes]  # deleting the old nodes may empty them
            del owner.node[:]
            owner.node.extend(map(NodeProto.FromString, data))

    def _expanded(self, rule: Rule, node: NodeProto, frame: Frame, names: Names) -> list[NodeProto] | None:
        """The nodes of the body. If no attempt can build it, None, and the first attempt's faults are kept."""
        label = frame.prefix + protos.label(node)
        if refused := [item for item in self._refused if (item.node, item.op) == (label, node.op_type)]:
            self.faults += refused
            return None
        self._opset = self._opset or rule.sheet.opset
        opset = self.options.opset or frame.opsets.get(DEFAULT_DOMAIN, self._opset)
        faults: list[Diagnostic] = []
        if any(each.ref_attr_name for each in node.attribute):  # in a function that nothing calls
            return None
        for inputs, each in itertools.product(self._attempts(node, frame), self._variants(rule, node, frame)):
            try:
                built, _ = expand(rule, each, inputs, opset, names, self.walker.model)
                return built
            except OpsheetError as error:
                faults = faults or list(error.diagnostics)
        self._report(faults, node, frame)
        return None

    def _raised(self, node: NodeProto, frame: Frame, names: Names) -> list[NodeProto] | None:
        """What replaces a standard node in the opset that was asked for. None if it stays."""
        source, target = frame.opsets.get(DEFAULT_DOMAIN), self.options.opset
        if not source or not target or domain_name(node.domain) != DEFAULT_DOMAIN:
            return None
        if any(each.ref_attr_name for each in node.attribute):  # in a function that nothing calls
            return None
        try:
            return raise_opset.raised(node, next(self._attempts(node, frame)), source, target, names)
        except OpsheetError as error:
            self._report(error.diagnostics, node, frame)
            return None

    def _report(self, faults: Iterable[Diagnostic], node: NodeProto, frame: Frame) -> None:
        label = frame.prefix + protos.label(node)
        for item in faults:
            self.faults.append(replace(item.with_cause(f"{node.op_type}: {item.cause}"), node=label, op=node.op_type))

    def _variants(self, rule: Rule, node: NodeProto, frame: Frame) -> Iterator[NodeProto]:
        """An exporter may name an optional output that nothing reads, and that the body can't give for these inputs."""
        yield node
        attributes = protos.attributes(node, self.walker.model)
        try:
            found = places.output_places(rule, _inputs(node, frame), attributes, len(node.output))
        except OpsheetError:  # Building the node as it is will say why.
            return
        slots = zip(rule.signature.outputs, found)
        optional = {node.output[at.start] for slot, at in slots if at and slot.optional and not slot.variadic}
        if unread := optional - self._read - {""}:
            fewer = protos.copied(node)
            for index, name in enumerate(node.output):
                if name in unread:
                    fewer.output[index] = ""
            yield fewer

    def _attempts(self, node: NodeProto, frame: Frame) -> Iterator[Sequence[Value | None]]:
        """What to take the node's inputs for, the safest first."""
        inputs = _inputs(node, frame)
        if any(map(self.walker.is_doubted, inputs)):  # Sizes that the file claims may be stale.
            yield [self._without_doubted_sizes(value) for value in inputs]
        yield inputs
        if frame is not self.found.frame:  # A branch that is not taken may have shapes that don't fit.
            yield [_without_shape(value) for value in inputs]

    def _without_doubted_sizes(self, value: Value | None) -> Value | None:
        if value and self.walker.is_doubted(value):
            return without_sizes(value)
        return value

    def _mend_claims(self, owner: GraphProto | FunctionProto, node: NodeProto, frame: Frame) -> None:
        """A runtime can't check the dtype that a file claims for a custom op's output. For a standard op's, it does."""
        if isinstance(owner, GraphProto) and not frame.calls:
            for name in filter(frame.claims.__contains__, node.output):
                value = frame.values.get(name)
                if value and value.dtype and protos.from_type(frame.claims[name], str).dtype != value.dtype:
                    for info in (info for info in (*owner.output, *owner.value_info) if info.name == name):
                        protos.write_type(self.found.final(value), info.type, self.found.text)

    def _unvisited(self, graph: GraphProto, outer: Frame) -> Frame:
        """For a subgraph that inference had no need or no way to enter."""
        frame = self.walker.frame(graph, outer.facts.branch(), outer.opsets, outer)
        for info in graph.input:
            value = without_sizes(protos.from_type(info.type, lambda name: None))
            frame.values[info.name] = self.walker.keep(name_unknown_sizes(value, frame.facts))
        self.walker.run(frame)
        return frame

    def _call(self, node: NodeProto, index: int, frame: Frame, key: tuple[str, str, str]) -> None:
        """What is built depends on a call's attributes and types, so calls that differ get a function each."""
        function, seen = self.walker.functions[key], frame.nodes[index]
        if (index, "") not in frame.children:
            try:
                function_calls.call(NodeContext(self.walker, frame, index, seen, _inputs(seen, frame)), function)
            except OpsheetError as error:
                self.faults += [replace(d, node=protos.label(node), op=node.op_type) for d in error.diagnostics]
                return
        node.op_type = self._copy(key, function, frame.children[index, ""])

    def _copy(self, key: tuple[str, str, str], function: FunctionProto, frame: Frame) -> str:
        copy = FunctionProto.FromString(function.SerializeToString())
        self._nodes(copy, frame, Names(set(self._taken)))
        copies = self._copies.setdefault(key, {})
        if (data := copy.SerializeToString()) not in copies:
            if copies:  # The first keeps the name.
                copy.name = self._function_names.new(copy.name)
            copies[data] = copy
        return copies[data].name

    def _uncalled(self, key: tuple[str, str, str], function: FunctionProto) -> None:
        """It never runs, so what can't be built without a call is left, and is no fault."""
        frame = Frame(
            function.node, Values(), Facts(), {**self.found.frame.opsets, **protos.opsets_of(function.opset_import)}
        )
        frame.calls = ((function.domain, function.name, function.overload),)
        frame.values.update(dict.fromkeys(function.input, NOTHING_KNOWN))
        count = len(self.faults)
        self.walker.run(frame)
        self._copy(key, function, frame)
        del self.faults[count:]


def _without_shape(value: Value | None) -> Value | None:
    if isinstance(value, Tensor):
        return Tensor(value.dtype)
    return value


def _inputs(node: NodeProto, frame: Frame) -> list[Value | None]:
    return [frame.values[name] if frame.values.sees(name) else NOTHING_KNOWN for name in node.input]
