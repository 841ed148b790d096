"""An `If` whose condition is known gives way to the nodes of its branch."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from onnx import FunctionProto, GraphProto, NodeProto, TensorProto

from ..model import protos
from ..model.names import Names
from . import ops
from .graph import Graph, Step


class Namespace:
    """The names of the main graph or of one function, with those of all its subgraphs."""

    def __init__(self, owner: GraphProto | FunctionProto) -> None:
        self._counts = Counter[str]()
        self._node_counts = Counter[str]()
        graphs = [owner] if isinstance(owner, GraphProto) else []
        if isinstance(owner, FunctionProto):
            self._counts.update(owner.input)
        for node in protos.all_nodes(owner.node):
            self._counts.update(node.output)
            self._node_counts[node.name] += 1
            graphs += [graph for _, graph in protos.subgraphs(node)]
        claimed = set()
        for graph in graphs:
            self._counts.update(_given_names(graph))
            claimed |= {info.name for info in graph.value_info}
        self.tensors = Names({*self._counts, *claimed})
        self._nodes = Names(set(self._node_counts))

    def is_shared(self, name: str) -> bool:
        """Whether two graphs each have a tensor of this name, as the branches of an `If` may."""
        return self._counts[name] > 1

    def node_name(self, name: str) -> str:
        """For a node that moves to another graph."""
        if name and self._node_counts[name] > 1:
            return self._nodes.new(name)
        return name


@dataclass(frozen=True, slots=True)
class Opened:
    """What stands in the place of an `If`."""

    nodes: list[NodeProto]
    tensors: list[TensorProto]


def taken_branch(step: Step, graph: Graph) -> GraphProto | None:
    if not ops.is_if(step.node) or not (condition := graph.fixed(step.inputs[0])) or condition.array.size != 1:
        return None
    branch = dict(protos.subgraphs(step.node)).get(ops.BRANCHES[bool(condition.array.item())])
    if branch is None or len(branch.output) < len(step.outputs):  # A function's caller gives it.
        return None
    return branch


def opened(node: NodeProto, original: GraphProto, names: Namespace) -> Opened:
    branch = GraphProto()
    branch.CopyFrom(original)
    made = {name for inner in branch.node for name in inner.output}
    renames: dict[str, str] = {}
    for info, name in zip(branch.output, node.output):
        if name and info.name in made:
            renames.setdefault(info.name, name)
    for name in _own_names(branch):
        if name not in renames and names.is_shared(name):
            renames[name] = names.tensors.new(name)
    _rename(branch, renames, names)
    nodes = list(branch.node)
    for inner in nodes:
        inner.name = names.node_name(inner.name)
    nodes += [
        ops.identity(info.name, name) for info, name in zip(branch.output, node.output) if name not in ("", info.name)
    ]
    sparse = [ops.constant(tensor.values.name, tensor) for tensor in branch.sparse_initializer]
    return Opened([*sparse, *nodes], list(branch.initializer))


def _given_names(graph: GraphProto) -> list[str]:
    return sorted({info.name for info in graph.input} | protos.constant_names(graph))


def _own_names(graph: GraphProto) -> Iterator[str]:
    yield from _given_names(graph)
    yield from (name for node in graph.node for name in node.output if name)


def _rename(graph: GraphProto, renames: Mapping[str, str], names: Namespace) -> None:
    def new(old: Iterable[str]) -> list[str]:
        return [renames.get(name, name) for name in old]

    for info in (*graph.input, *graph.output, *graph.value_info):
        info.name = renames.get(info.name, info.name)
    for tensor in (*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)):
        tensor.name = renames.get(tensor.name, tensor.name)
    for node in graph.node:
        node.input[:], node.output[:] = new(node.input), new(node.output)
        for _, inner in protos.subgraphs(node):
            # Its own names hide those outside, and must keep clear of the new ones.
            own, taken = list(_own_names(inner)), set(renames.values())
            visible = {old: name for old, name in renames.items() if old not in own}
            _rename(inner, visible | {name: names.tensors.new(name) for name in own if name in taken}, names)
