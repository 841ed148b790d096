"""Replaces calls of a model's own functions by their nodes. onnx's inliner drops attribute defaults, and skips some."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from onnx import FunctionProto, GraphProto, ModelProto, NodeProto, helper

from ...registry.diagnostics import fault
from ...registry.onnx_defs import domain_name, onnx_schema
from ..model import function_bodies, protos

MAX_NODES = 2_000_000


def inline_functions(model: ModelProto, taken: set[str], is_call: Callable[[NodeProto], bool]) -> None:
    """Changes `model` itself. `taken` holds its names. A node that `is_call` denies is left to its kernel."""
    inliner = _Inliner(model, taken, is_call)
    inliner.graph(model.graph, 0)
    unused = {function.domain for function in model.functions} - inliner.domains - {""}
    imports = [helper.make_opsetid(e.domain, e.version) for e in model.opset_import if e.domain not in unused]
    del model.functions[:], model.opset_import[:]
    model.opset_import.extend(imports)


class _Inliner:
    def __init__(self, model: ModelProto, taken: set[str], is_call: Callable[[NodeProto], bool]) -> None:
        self.model, self.taken, self.is_call = model, taken, is_call
        self.functions = {(f.domain, f.name, f.overload): f for f in model.functions}
        self.domains: set[str] = set()  # of the nodes that are left
        self.made = 0

    def graph(self, graph: GraphProto, depth: int) -> None:
        nodes = [each for node in graph.node for each in self._expanded(protos.copied(node), depth)]
        del graph.node[:]
        graph.node.extend(nodes)

    def _expanded(self, node: NodeProto, depth: int) -> Iterator[NodeProto]:
        function = self._callee(node)
        if function is None:
            self.domains.add(node.domain)
            for _, graph in protos.subgraphs(node):
                self.graph(graph, depth)
            yield node
            return
        self.made += len(function.node) + 1
        if depth >= function_bodies.MAX_DEPTH or self.made > MAX_NODES:
            cause = f"the function {function.name} calls itself, or unfolds into too many nodes"
            raise fault("cannot-lower", cause, function=function.name)
        self._import(function)
        names = dict.fromkeys(["", *function.input], "")  # An input that the call lacks is absent.
        names.update(zip(function.input, node.input))
        handed_on = []  # an output that is an input, or that stands twice
        for inner, outer in zip(function.output, node.output):
            if outer and names.setdefault(inner, outer) != outer:
                handed_on.append(helper.make_node("Identity", [names[inner]], [outer]))
        given = {each.name: each for each in (*function.attribute_proto, *node.attribute)}
        for step in function.node:
            renamed = protos.copied(step)
            self._rename(renamed, names, protos.label(node))
            yield from self._expanded(function_bodies.with_attributes(renamed, given), depth + 1)
        yield from handed_on

    def _rename(self, node: NodeProto, names: dict[str, str], call: str) -> None:
        """Gives a function's node the caller's names. `names` grows by a new one for each of the function's own."""

        def unique(name: str) -> str:
            name = f"{call}/{name}"
            while name in self.taken:
                name += "_"
            self.taken.add(name)
            return name

        def new(name: str) -> str:
            if name not in names:
                names[name] = unique(name)
            return names[name]

        node.input[:], node.output[:] = map(new, node.input[:]), map(new, node.output[:])
        node.name = node.name and unique(node.name)
        for _, graph in protos.subgraphs(node):
            for info in (*graph.input, *graph.output, *graph.value_info):
                info.name = new(info.name)
            for tensor in (*graph.initializer, *(sparse.values for sparse in graph.sparse_initializer)):
                tensor.name = new(tensor.name)
            for inner in graph.node:
                self._rename(inner, names, call)

    def _import(self, function: FunctionProto) -> None:
        """Adds the function's imports to the model's. Where both have a domain, its ops must be the same in both."""
        opsets = protos.opsets_of(self.model.opset_import)
        for each in function.opset_import:
            domain = domain_name(each.domain)
            if domain not in opsets:
                self.model.opset_import.append(each)
            elif opsets[domain] != each.version:
                self._check_same_ops(function, domain, each.version, opsets[domain])

    def _check_same_ops(self, function: FunctionProto, domain: str, own_opset: int, model_opset: int) -> None:
        for node in protos.all_nodes(function.node):
            op = node.op_type
            if domain_name(node.domain) != domain or self._callee(node) is not None:
                continue
            own, models = _since(domain, op, own_opset), _since(domain, op, model_opset)
            if own is not None and own == models:
                continue
            verb = "differs"
            if own == models:  # A custom op: its kernel or its sheet may read the version.
                verb = "may differ"
            raise fault(
                "cannot-lower",
                f"{op} {verb} between opset {own_opset} of the function {function.name} and the model's {model_opset}",
                help="Export at one opset.",
                called=op,
                function=function.name,
                function_opset=own_opset,
                model_opset=model_opset,
            )

    def _callee(self, node: NodeProto) -> FunctionProto | None:
        function = self.functions.get((node.domain, node.op_type, node.overload))
        if function is not None and self.is_call(node):
            return function
        return None


def _since(domain: str, op: str, opset: int) -> int | None:
    if schema := onnx_schema(domain, op, opset):
        return schema.since_version
    return None
