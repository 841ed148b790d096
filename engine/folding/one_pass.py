"""One pass over a model, beside the frames of one inference: its subgraphs and functions first, then each graph itself.

A function's body is folded for each call, since the calls may differ in their shapes. Calls whose bodies come out alike
share one function.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, TensorProto

from ...registry.onnx_defs import domain_name
from ...registry.rules.rule import RUN_TIME_CODES
from ..inference.frame import Frame
from ..inference.result import Inference
from ..model import protos
from ..model.arrays import to_tensor
from ..model.names import Names
from . import branches, ops
from .branches import Namespace
from .constants import Calculator
from .graph import Graph, Step, step_of
from .rewrite import Rewriter, Rewritten, work

_Owner: TypeAlias = GraphProto | FunctionProto
_Key: TypeAlias = tuple[str, str, str]  # of a function: its domain, name and overload


def _key(function: FunctionProto) -> _Key:
    return domain_name(function.domain), function.name, function.overload


def _called(node: NodeProto) -> _Key:
    return domain_name(node.domain), node.op_type, node.overload


class Pass:
    """Edits the model that `found` was inferred from, so `found` is spent if anything changes."""

    def __init__(self, found: Inference, calculator: Calculator) -> None:
        self.found, self.calculator = found, calculator
        self.proto: ModelProto = found.walker.model.proto
        self._functions = found.walker.functions
        self._copies: dict[_Key, dict[bytes, FunctionProto]] = {}  # the folded bodies of each function, by their bytes
        self._function_names = Names({function.name for function in self.proto.functions})
        # Inference may have left such a node before its subgraphs had settled.
        self._troubled = {item.node for item in found.walker.diagnostics if item.severity != "note"}
        self._failing = {item.node for item in found.walker.diagnostics if item.code in RUN_TIME_CODES}

    def run(self) -> bool:
        """Whether anything changed."""
        graph = self.proto.graph
        changed = self._fold(graph, self.found.frame, Namespace(graph), None)
        if changed and self._functions:
            self._update_functions()
        return changed

    def _fold(self, owner: _Owner, frame: Frame, names: Namespace, outer: Graph | None) -> bool:
        graph = Graph(owner, frame, self.calculator, outer)
        is_main = frame is self.found.frame
        # Before IR version 4 every initializer is listed as an input, and none can be replaced.
        inputs = list(self.found.sizes.values) if is_main else graph.inputs
        graph.find_constants(replaceable=inputs)
        if self._open_branches(owner, graph, names):
            return True  # The next pass has their nodes in this graph's frame.

        before = graph.steps
        graph.steps = [self._with_folded_parts(step, graph, names) for step in before]
        graph.makers = {name: step for step in graph.steps for name in step.outputs if name}
        stored = set()
        if isinstance(owner, GraphProto):
            stored = protos.constant_names(owner) - set(inputs)
        if (result := self._rewritten(graph, stored, names)) is not None:
            self._apply(owner, result, graph, stored, names)
            return True
        if graph.steps != before:
            _set_nodes(owner, [step.node for step in graph.steps])
            return True
        return False

    def _rewritten(self, graph: Graph, stored: set[str], names: Namespace) -> Rewritten | None:
        """None unless it is less work. Recipes are chosen one by one, so together they can be worse than none."""
        before = work(graph.steps, stored)
        for uses_recipes in (True, False):
            result = Rewriter(graph, names.tensors, uses_recipes=uses_recipes).run()
            after = work(result.steps, (stored & result.read) | result.constants.keys())
            if after < before:
                return result
            if after == before:
                break
        return None

    def _apply(self, owner: _Owner, result: Rewritten, graph: Graph, stored: set[str], names: Namespace) -> None:
        nodes = []
        for name, fixed in result.constants.items():
            tensor = to_tensor(fixed.array, name)
            self.calculator.written.add(name)
            if name in graph.outputs or names.is_shared(name):
                nodes.append(ops.constant(name, tensor))
            else:
                nodes += self._store(owner, tensor)
        _set_nodes(owner, _with_constants(nodes, result.steps))
        gone = (stored - result.read) | graph.makers.keys()
        gone -= {name for step in result.steps for name in step.outputs} | result.constants.keys()
        _drop(owner, gone)

    def _store(self, owner: _Owner, tensor: TensorProto) -> list[NodeProto]:
        """Adds an initializer where there can be one. Otherwise it gives the `Constant` to add."""
        if isinstance(owner, FunctionProto) or self.proto.ir_version < 4:
            return [ops.constant(tensor.name, tensor)]
        owner.initializer.append(tensor)
        return []

    def _open_branches(self, owner: _Owner, graph: Graph, names: Namespace) -> bool:
        nodes, changed = [], False
        for step in graph.steps:
            if (branch := branches.taken_branch(step, graph)) is None:
                nodes.append(step.node)
                continue
            opened, changed = branches.opened(step.node, branch, names), True
            for tensor in opened.tensors:
                nodes += self._store(owner, tensor)
            nodes += opened.nodes
        if changed:
            _set_nodes(owner, nodes)
        return changed

    def _with_folded_parts(self, step: Step, graph: Graph, names: Namespace) -> Step:
        """The step itself, or one whose subgraphs or whose function are folded."""
        frame = graph.frame
        if not frame.children or frame.prefix + protos.label(step.seen) in self._troubled:
            return step
        if (body := frame.children.get((step.index, ""))) and _called(step.node) in self._functions:
            return self._with_folded_function(step, body)
        if not any(protos.subgraphs(step.node)) or any(each.ref_attr_name for each in step.node.attribute):
            return step
        children = [frame.children.get((step.index, attribute)) for attribute, _ in protos.subgraphs(step.node)]
        failing = [child for child in children if child and self._has_failing_node(child)]
        node, changed = protos.copied(step.node), False
        for child, (_, subgraph) in zip(children, protos.subgraphs(node)):
            if child and child not in failing:
                changed |= self._fold(subgraph, child, names, graph)
        if changed:
            step = replace(step_of(node, node, step.index), seen=step.seen)
        step.may_fail = bool(failing)
        return step

    def _has_failing_node(self, frame: Frame) -> bool:
        if not self._failing:
            return False
        if any(frame.prefix + protos.label(node) in self._failing for node in frame.nodes):
            return True
        return any(map(self._has_failing_node, frame.children.values()))

    def _with_folded_function(self, step: Step, body: Frame) -> Step:
        key = _called(step.node)
        copy = FunctionProto()
        copy.CopyFrom(self._functions[key])
        if not self._fold(copy, body, Namespace(copy), None):
            return step
        copies, data = self._copies.setdefault(key, {}), copy.SerializeToString()
        if data not in copies:
            copy.name = self._function_names.new(copy.name)
            copies[data] = copy
        node = protos.copied(step.node)
        node.op_type = copies[data].name
        return replace(step, node=node)

    def _update_functions(self) -> None:
        """Drops those that nothing calls. The first copy of one that has gone takes over its name."""
        functions: dict[_Key, FunctionProto] = {}
        for key, original in self._functions.items():
            functions[key] = FunctionProto.FromString(original.SerializeToString())
            functions.update((_key(copy), copy) for copy in self._copies.get(key, {}).values())
        calls = list(_calls(self.proto.graph.node, functions))
        called = set(map(_called, calls))
        heirs: dict[_Key, str] = {}
        for key, copies in self._copies.items():
            heir = next((copy for copy in copies.values() if _key(copy) in called), None)
            if heir and key not in called:
                heirs[_key(heir)] = heir.name = key[1]
        for node in calls:
            node.op_type = heirs.get(_called(node), node.op_type)
        del self.proto.functions[:]
        self.proto.functions.extend(function for key, function in functions.items() if key in called)


def _calls(nodes: Iterable[NodeProto], functions: dict[_Key, FunctionProto]) -> Iterator[NodeProto]:
    """The calls among these nodes, and in the functions that they lead to."""
    waiting, met = [nodes], set()
    while waiting:
        for node in protos.all_nodes(waiting.pop()):
            if (key := _called(node)) in functions:
                yield node
                if key not in met:
                    met.add(key)
                    waiting.append(functions[key].node)
                    waiting += [each.g.node for each in functions[key].attribute_proto]


def _with_constants(constants: Sequence[NodeProto], steps: Sequence[Step]) -> list[NodeProto]:
    """Each constant stands just before its first reader, since an earlier subgraph may use its name for another."""
    waiting, nodes = {node.output[0]: node for node in constants}, []
    for step in steps:
        if waiting:
            nodes += [waiting.pop(name) for name in step.reads() if name in waiting]
        nodes.append(step.node)
    return [*nodes, *waiting.values()]


def _set_nodes(owner: _Owner, nodes: Sequence[NodeProto]) -> None:
    count = len(owner.node)
    owner.node.extend(nodes)  # This copies them. Deleting the old nodes first may empty them.
    del owner.node[:count]


def _drop(owner: _Owner, gone: set[str]) -> None:
    """Takes out all that speaks of tensors that are gone, in place, so that no weight is copied."""
    for index in reversed(range(len(owner.value_info))):
        if owner.value_info[index].name in gone:
            del owner.value_info[index]
    if isinstance(owner, FunctionProto):
        return
    for entries in (owner.initializer, owner.input):
        for index in reversed(range(len(entries))):
            if entries[index].name in gone:
                del entries[index]
    for index in reversed(range(len(owner.sparse_initializer))):
        if owner.sparse_initializer[index].values.name in gone:
            del owner.sparse_initializer[index]
