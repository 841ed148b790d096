"""A node with subgraphs: its attributes, and one run of a graph in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ...registry.diagnostics import fault
from ...registry.language import operators
from ...registry.language.values import NOTHING_KNOWN, Element, Tensor, Value
from ...registry.onnx_defs import DEFAULT_DOMAIN, LATEST, onnx_schema
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.sheets.attributes import read_attributes
from ...registry.sheets.signature import standard_attributes
from ...registry.symbolic.conditions import Truth
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from ..model import protos
from . import declared_shapes
from .frame import LoopMemory
from .node_context import NodeContext


class Subgraphs:
    def __init__(self, context: NodeContext) -> None:
        walker, frame, index, node = context.walk, context.frame, context.index, context.node
        self.walker, self.frame, self.index = walker, frame, index
        self.facts = frame.facts
        self.opset = frame.opsets.get(DEFAULT_DOMAIN, LATEST)
        if (schema := onnx_schema(DEFAULT_DOMAIN, node.op_type, self.opset)) is None:
            raise fault("missing-import", f"opset {self.opset} does not have this op yet", help="Import a later opset.")
        self.attributes = read_attributes(standard_attributes(schema), protos.attributes(node, walker.model), [])
        self.graphs = dict(protos.subgraphs(node))
        self.count = len(node.output)

    def memory(self, name: str) -> LoopMemory:
        return self.frame.memories.setdefault((self.index, name), LoopMemory())

    def run(self, name: str, inputs: Sequence[Value | None], facts: Facts, outputs: int) -> list[Value]:
        """Infers the subgraph in the attribute `name`, which must have at least so many `outputs`."""
        walker, graph = self.walker, self.graphs.get(name)
        if graph is None:
            raise fault("bad-attribute", f"attribute `{name}` must be a graph", attribute=name)
        if len(graph.input) < len(inputs) or len(graph.output) < outputs:
            has = f"{len(graph.input)} inputs and {len(graph.output)} outputs"
            cause = f"`{name}` has {has}, and the node needs {len(inputs)} and {outputs}"
            raise fault("bad-subgraph", cause, attribute=name, inputs=len(inputs), outputs=outputs)
        self.frame.children[self.index, name] = body = walker.frame(graph, facts, self.frame.opsets, self.frame)
        body.memories = self.memory(name).inner
        for info, value in zip_longest(graph.input, inputs):
            if value is None and info.name in body.values:
                continue  # Its initializer stands in.
            given = value or NOTHING_KNOWN
            if not given.dtype:
                given = _with_dtype(given, declared_shapes.fill(given, info.type, walker.dim_named).dtype)
            body.values[info.name] = walker.keep(name_unknown_sizes(given, facts))
        walker.run(body)
        return [body.values[info.name] or NOTHING_KNOWN for info in graph.output]


def _with_dtype(value: Value, dtype: str | None) -> Value:
    if isinstance(value, Tensor) and not value.dtype:
        return replace(value, dtype=dtype)
    return value


def joined(a: Value, b: Value, facts: Facts, test: Truth = UNKNOWN) -> Value:
    """ONNX asks that both have one dtype, so either one tells it."""
    joined = operators.join(a, b, facts, test)
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return _with_dtype(joined, a.dtype or b.dtype)
    return joined


def only_element(value: Value) -> Element:
    """That of a tensor which has only one."""
    if isinstance(value, Tensor) and value.value and len(value.value) == 1:
        return value.value[0]
    return UNKNOWN
