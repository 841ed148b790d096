"""A model's nodes as placement sees them: those of subgraphs and functions too, joined by their tensors."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from onnx import GraphProto, NodeProto

from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, domain_name
from ...registry.rules.rule import Rule
from ..inference.frame import Frame
from ..inference.walker import Walker
from ..model import protos

Role: TypeAlias = Literal["constant", "copy", "quantise", "dequantise"]

# How ONNX spells stored data and quantisation. These say how to read a graph, so they are not in sheets.
_ROLES: dict[tuple[str, str], Role] = {
    (DEFAULT_DOMAIN, "Constant"): "constant",
    (DEFAULT_DOMAIN, "Identity"): "copy",
    (DEFAULT_DOMAIN, "QuantizeLinear"): "quantise",
    (DEFAULT_DOMAIN, "DequantizeLinear"): "dequantise",
    ("com.microsoft", "QuantizeLinear"): "quantise",
    ("com.microsoft", "DequantizeLinear"): "dequantise",
}


@dataclass(slots=True, eq=False)
class Edge:
    """A tensor, with the node that makes it and those that read it."""

    name: str
    value: Value
    static: bool = False  # it is stored in the model, or only copied or converted from what is
    escapes: bool = False  # it is an output of its graph
    maker: Site | None = None
    readers: list[Site] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Site:
    """A node to place. A function that is called twice has two sites for each of its nodes."""

    label: str  # as in diagnostics; two nodes may share one
    node: NodeProto
    frame: Frame
    rule: Rule | None
    role: Role | None
    inputs: list[Edge | None]
    outputs: list[Edge | None]
    passed: list[Edge] = field(default_factory=list)  # the inputs of its subgraphs

    @property
    def converts(self) -> bool:
        return self.role in ("quantise", "dequantise")


def sites(walker: Walker, frame: Frame, is_listed: Callable[[NodeProto], bool]) -> list[Site]:
    """A call of one of the model's functions gives way to its body, unless a core lists the function itself."""
    return list(_visit(walker, frame, ChainMap(), is_listed))


def _visit(
    walker: Walker, frame: Frame, edges: ChainMap[str, Edge], is_listed: Callable[[NodeProto], bool]
) -> Iterator[Site]:
    """The sites of one graph, each before those of its subgraphs. `edges` gains the graph's tensors."""
    if graph := frame.graph:
        stored = protos.constant_names(graph)
        for name in {*stored, *(item.name for item in graph.input)}:
            edges[name] = Edge(name, frame.values.get(name) or NOTHING_KNOWN, static=name in stored)
    # Nodes that could not be sorted, as in a cycle, come last.
    for index in dict.fromkeys([*(frame.order or ()), *range(len(frame.nodes))]):
        node = frame.nodes[index]
        inputs = [_edge(name, frame, edges) for name in node.input]
        function = walker.functions.get((domain_name(node.domain), node.op_type, node.overload))
        body = frame.children.get((index, ""))
        if function and body and not is_listed(node):
            inner = ChainMap({name: given for name, given in zip(function.input, inputs) if given})
            yield from _visit(walker, body, inner, is_listed)
            edges.update({name: inner[own] for name, own in zip(node.output, function.output) if name and own in inner})
            continue
        site = _joined_site(node, frame, walker.rule(frame, node), inputs)
        yield site
        for name, subgraph in protos.subgraphs(node):
            if child := frame.children.get((index, name)):
                local = edges.new_child()
                yield from _visit(walker, child, local, is_listed)
                _join_subgraph(site, subgraph, local)
        edges.update({made.name: made for made in site.outputs if made})
    if graph:
        for output in graph.output:
            if escaping := _edge(output.name, frame, edges):
                escaping.escapes = True


def _edge(name: str, frame: Frame, edges: ChainMap[str, Edge]) -> Edge | None:
    """The tensor that a node reads by this name, or None for an input that is left out."""
    if not name:
        return None
    value: Value | None = NOTHING_KNOWN
    if frame.values.sees(name):
        value = frame.values[name]  # None where the caller of a function leaves this input out
    if name not in edges:
        edges[name] = Edge(name, value or NOTHING_KNOWN)
    if value is None:
        return None
    return edges[name]


def _joined_site(node: NodeProto, frame: Frame, rule: Rule | None, inputs: list[Edge | None]) -> Site:
    """A site that reads `inputs`, with a new edge for each output."""
    role = _ROLES.get((domain_name(node.domain), node.op_type))
    site = Site(frame.prefix + protos.label(node), node, frame, rule, role, inputs, [])
    for given in filter(None, inputs):
        given.readers.append(site)
    static = role is not None and all(given.static for given in inputs if given)
    for name in node.output:
        if name:
            site.outputs.append(Edge(name, frame.values.get(name) or NOTHING_KNOWN, static, maker=site))
        else:
            site.outputs.append(None)
    return site


def _join_subgraph(owner: Site, graph: GraphProto, edges: Mapping[str, Edge]) -> None:
    """The node that has a subgraph feeds its inputs and reads its outputs."""
    owner.passed += [edges[item.name] for item in graph.input]
    for item in graph.output:
        if item.name in edges:
            edges[item.name].readers.append(owner)
