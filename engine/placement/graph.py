"""A model's nodes as placement sees them: those of subgraphs and functions too, joined by their tensors."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field

from onnx import GraphProto, NodeProto

from ...registry.language.values import NOTHING_KNOWN, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, domain_name
from ...registry.rules.rule import Rule
from ..inference.frame import Frame
from ..inference.walker import Walker
from ..model import protos

# How ONNX spells stored data and quantisation. These say how to read a graph, so they are not in sheets.
_ROLES = {
    (DEFAULT_DOMAIN, "Constant"): "constant",
    (DEFAULT_DOMAIN, "Identity"): "copy",
    **{(domain, "QuantizeLinear"): "quantise" for domain in (DEFAULT_DOMAIN, "com.microsoft")},
    **{(domain, "DequantizeLinear"): "dequantise" for domain in (DEFAULT_DOMAIN, "com.microsoft")},
}


@dataclass(slots=True, eq=False)
class Edge:
    name: str
    value: Value
    static: bool = False
    escapes: bool = False  # it is an output of its graph
    maker: Site | None = None
    readers: list[Site] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Site:
    label: str  # as in diagnostics; two nodes may share one
    node: NodeProto
    frame: Frame
    rule: Rule | None
    role: str | None
    inputs: list[Edge | None]
    outputs: list[Edge | None]
    passed: list[Edge] = field(default_factory=list)  # the inputs of its subgraphs


def sites(walker: Walker, frame: Frame, is_listed: Callable[[NodeProto], bool]) -> list[Site]:
    """A call of one of the model's functions gives way to its body, unless a core lists the function itself."""
    return list(_visit(walker, frame, ChainMap(), is_listed))


def _visit(
    walker: Walker, frame: Frame, edges: ChainMap[str, Edge], is_listed: Callable[[NodeProto], bool]
) -> Iterator[Site]:
    def edge(name: str) -> Edge | None:
        if name and name not in edges:
            edges[name] = Edge(name, (frame.values[name] if frame.values.sees(name) else None) or NOTHING_KNOWN)
        return edges[name] if name and (not frame.values.sees(name) or frame.values[name] is not None) else None

    if graph := frame.graph:
        stored = {item.name for item in graph.initializer} | {item.values.name for item in graph.sparse_initializer}
        for name in {*stored, *(item.name for item in graph.input)}:
            edges[name] = Edge(name, frame.values.get(name) or NOTHING_KNOWN, static=name in stored)
    ordered = dict.fromkeys([*(frame.order or ()), *range(len(frame.nodes))])
    for index in ordered:
        node = frame.nodes[index]
        domain, inputs = domain_name(node.domain), [edge(name) for name in node.input]
        function, body = walker.functions.get((domain, node.op_type, node.overload)), frame.children.get((index, ""))
        if function and body and not is_listed(node):
            inner: MutableMapping[str, Edge] = {name: given for name, given in zip(function.input, inputs) if given}
            yield from _visit(walker, body, ChainMap(inner), is_listed)
            edges.update({name: inner[own] for name, own in zip(node.output, function.output) if name and own in inner})
            continue
        role = _ROLES.get((domain, node.op_type))
        site = Site(frame.prefix + protos.label(node), node, frame, walker.rule(frame, node), role, inputs, [])
        for given in filter(None, inputs):
            given.readers.append(site)
        static = bool(role) and all(given.static for given in inputs if given)
        for name in node.output:
            site.outputs.append(
                Edge(name, frame.values.get(name) or NOTHING_KNOWN, static, maker=site) if name else None
            )
        yield site
        for name, graph in protos.subgraphs(node):
            if child := frame.children.get((index, name)):
                yield from _visit(walker, child, local := edges.new_child(), is_listed)
                _join_subgraph(site, graph, local)
        edges.update({made.name: made for made in site.outputs if made})
    for output in frame.graph.output if frame.graph else ():
        if escaping := edge(output.name):
            escaping.escapes = True


def _join_subgraph(owner: Site, graph: GraphProto, edges: Mapping[str, Edge]) -> None:
    """The node that has a subgraph feeds its inputs and reads its outputs."""
    owner.passed += [edges[item.name] for item in graph.input]
    for item in graph.output:
        if item.name in edges:
            edges[item.name].readers.append(owner)
