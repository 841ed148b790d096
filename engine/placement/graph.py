"""A model's nodes as placement sees them: those of subgraphs and functions too, joined by their tensors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from onnx import GraphProto, NodeProto

from ...registry.language.values import NOTHING_KNOWN, Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, domain_name, onnx_schema
from ...registry.rules.rule import Rule
from ..inference.frame import Frame
from ..inference.walker import Walker
from ..model import protos

Role: TypeAlias = Literal["constant", "copy", "quantise", "dequantise", "choice"]

# How ONNX spells stored data, quantisation and branches. These say how to read a graph, so they are not in sheets.
ROLES: dict[tuple[str, str], Role] = {
    (DEFAULT_DOMAIN, "Constant"): "constant",
    (DEFAULT_DOMAIN, "Identity"): "copy",
    (DEFAULT_DOMAIN, "If"): "choice",
    (DEFAULT_DOMAIN, "QuantizeLinear"): "quantise",
    (DEFAULT_DOMAIN, "DequantizeLinear"): "dequantise",
    ("com.microsoft", "QuantizeLinear"): "quantise",
    ("com.microsoft", "DequantizeLinear"): "dequantise",
}


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """What all nodes of one op have in common. There is one object for each, so it is a cheap key."""

    domain: str
    name: str
    opset: int
    rule: Rule | None
    role: Role | None
    is_standard: bool  # onnx has a schema for it.
    converts: bool  # It quantises or dequantises.


@dataclass(slots=True, eq=False)
class Edge:
    """A tensor, with the node that makes it and those that read it."""

    name: str
    value: Value
    maker: Site | None = None
    readers: list[Site] = field(default_factory=list)
    static: bool = False  # It is stored in the model, or follows from what is.
    escapes: bool = False  # It is an output of its graph, which may be a subgraph.
    is_graph_input: bool = False  # of the model
    is_graph_output: bool = False


@dataclass(slots=True, eq=False)
class Site:
    """A node to place. A function that is called twice has two sites for each of its nodes."""

    label: str  # as in diagnostics; two nodes may share one
    frame: Frame
    index: int  # among the frame's nodes
    settings: tuple[bytes, ...]  # its attributes, to tell whether two nodes have the same.
    op: Op
    block: Block | None  # None in the main graph
    inputs: tuple[Edge | None, ...]
    outputs: tuple[Edge | None, ...] = ()
    blocks: Sequence[Block] = ()
    is_data: bool = False  # It never runs: what it gives is known when the model loads, or is not needed then.

    @property
    def node(self) -> NodeProto:
        return self.frame.nodes[self.index]


@dataclass(slots=True, eq=False)
class Block:
    """A subgraph. Its owner makes its inputs, and reads its outputs."""

    owner: Site
    attribute: str
    frame: Frame
    inputs: list[Edge] = field(default_factory=list)
    outputs: list[Edge] = field(default_factory=list)


class _Edges(dict[str, Edge]):
    """By name. Those of an outer graph are seen through."""

    def __init__(self, frame: Frame, outer: _Edges | None = None) -> None:
        self.frame, self.outer = frame, outer

    def __missing__(self, name: str) -> Edge | None:
        """None for an input that a node, or the caller of a function, leaves out."""
        if self.frame.values.sees(name) and self.frame.values[name] is None:
            return None
        if self.outer is not None:
            return self.outer[name]
        return self.setdefault(name, Edge(name, NOTHING_KNOWN))  # Inference has reported it.


def sites(walker: Walker, frame: Frame, is_listed: Callable[[str, str], bool]) -> list[Site]:
    """Each site comes before those of its subgraphs.

    A call of one of the model's functions gives way to its body, unless a core lists the function itself. So does an
    `If` to its branch, if its condition is a constant.
    """
    builder = _Builder(walker, is_listed)
    graph, edges = walker.model.proto.graph, _Edges(frame)
    inputs, outputs = builder.graph(graph, edges, None)
    for edge in inputs:
        edge.is_graph_input = not edge.static
    for edge in outputs:
        edge.escapes = edge.is_graph_output = True
    return builder.sites


class _Builder:
    def __init__(self, walker: Walker, is_listed: Callable[[str, str], bool]) -> None:
        self.sites: list[Site] = []
        self._walker, self._is_listed = walker, is_listed
        self._ops: dict[tuple[str, str, int, Rule | None], Op] = {}
        self._settings: dict[tuple[bytes, ...], tuple[bytes, ...]] = {}  # one object for equal ones

    def graph(self, graph: GraphProto, edges: _Edges, block: Block | None) -> tuple[list[Edge], list[Edge]]:
        """Gives its inputs and its outputs."""
        stored, values = protos.constant_names(graph), edges.frame.values
        for name in (*stored, *(item.name for item in graph.input)):
            edges[name] = Edge(name, values.get(name) or NOTHING_KNOWN, static=name in stored)
        self._nodes(edges, block)
        outputs = [edges[item.name] or Edge(item.name, NOTHING_KNOWN) for item in graph.output]
        return [edges[item.name] for item in graph.input], outputs

    def _nodes(self, edges: _Edges, block: Block | None) -> None:
        frame = edges.frame
        nodes, values, edge_named = frame.nodes, frame.values, edges.__getitem__
        owners = {index for index, _ in frame.children}
        plain_ops: dict[tuple[str, str], Op] = {}
        order: Iterable[int] = range(len(nodes))
        if frame.order:  # Nodes that could not be sorted, as in a cycle, come last.
            order = dict.fromkeys([*frame.order, *order])
        for index in order:
            node = nodes[index]
            inputs = tuple(map(edge_named, node.input[:]))
            if index in owners and self._gives_way(index, inputs, edges, block):
                continue
            op = plain_ops.get((node.domain, node.op_type)) or self._op(frame, node, plain_ops)
            settings: tuple[bytes, ...] = ()
            if attributes := node.attribute:
                settings = tuple([each.SerializeToString() for each in attributes[:]])
                settings = self._settings.setdefault(settings, settings)
            site = Site(frame.prefix + protos.label(node), frame, index, settings, op, block, inputs)
            self.sites.append(site)
            for given in inputs:
                if given:
                    given.readers.append(site)
            if index in owners and self._adds_subgraphs_inline(site, index, edges):
                continue
            outputs = []
            for name in node.output[:]:
                made = None
                if name:
                    made = edges[name] = Edge(name, values.get(name) or NOTHING_KNOWN, site)
                outputs.append(made)
            site.outputs = tuple(outputs)

    def _op(self, frame: Frame, node: NodeProto, plain_ops: dict[tuple[str, str], Op]) -> Op:
        """`plain_ops` gains it, if the node's domain and op alone decide it."""
        domain, name = domain_name(node.domain), node.op_type
        key = (domain, name, frame.opsets.get(domain, LATEST), self._walker.rule(frame, node))
        if key not in self._ops:
            role, is_standard = ROLES.get((domain, name)), onnx_schema(*key[:3]) is not None
            self._ops[key] = Op(*key, role, is_standard, converts=role in ("quantise", "dequantise"))
        if not self._walker.rules(frame, node).depends_on_attributes:
            plain_ops[node.domain, name] = self._ops[key]
        return self._ops[key]

    def _gives_way(self, index: int, inputs: Sequence[Edge | None], edges: _Edges, block: Block | None) -> bool:
        """If the node calls a function that no core lists, adds the sites of its body."""
        node, body = edges.frame.nodes[index], edges.frame.children.get((index, ""))
        domain = domain_name(node.domain)
        if body is None or self._is_listed(domain, node.op_type):
            return False
        function, inner = self._walker.functions[domain, node.op_type, node.overload], _Edges(body)
        inner.update({name: given for name, given in zip(function.input, inputs) if given})
        self._nodes(inner, block)
        edges.update({name: inner[own] for name, own in zip(node.output, function.output) if name and own in inner})
        return True

    def _adds_subgraphs_inline(self, site: Site, index: int, edges: _Edges) -> bool:
        """Adds the sites of the node's subgraphs. True if they stand for the node, as the one branch that runs."""
        children = site.frame.children
        found = [
            (name, children[index, name], graph)
            for name, graph in protos.subgraphs(site.node)
            if (index, name) in children
        ]
        if site.op.role == "choice" and len(found) == 1 and is_known(site.inputs[0], self._walker):
            _, frame, graph = found[0]
            _, outputs = self.graph(graph, _Edges(frame, edges), site.block)
            edges.update({name: edge for name, edge in zip(site.node.output, outputs) if name})
            site.is_data = True
            return True
        blocks = []
        for name, frame, graph in found:
            blocks.append(block := Block(site, name, frame))
            block.inputs, block.outputs = self.graph(graph, _Edges(frame, edges), block)
            for edge in block.outputs:
                edge.escapes = True
                edge.readers.append(site)
        site.blocks = blocks
        return False


def is_known(edge: Edge | None, walker: Walker) -> bool:
    """Whether each element is a number that inference is sure of."""
    if edge is None or not isinstance(value := edge.value, Tensor) or value.value is None:
        return False
    return all(isinstance(element, int | np.floating) for element in value.value) and not walker.is_doubted(value)
