"""What the code for one node gets: the node, its place in the walk, and a way to walk the graphs inside it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from onnx import GraphProto, NodeProto

from ...registry.diagnostics import Diagnostic
from ...registry.language.values import Value
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts
from ..model import protos
from ..model.file import Model
from .frame import Frame


class GraphWalk(Protocol):
    """The part of `Walker` that control flow, calls and onnx's own inference need."""

    model: Model
    diagnostics: list[Diagnostic]
    dim_named: Callable[[str], Dim | None]

    def keep(self, value: Value) -> Value: ...

    def frame(self, graph: GraphProto, facts: Facts, opsets: Mapping[str, int], outer: Frame | None) -> Frame: ...

    def run(self, frame: Frame) -> None: ...

    def soften(self, first: int, reason: str) -> None: ...


@dataclass(slots=True)
class NodeContext:
    walk: GraphWalk
    frame: Frame
    index: int  # of the node in its frame
    node: NodeProto
    inputs: Sequence[Value | None]

    @property
    def label(self) -> str:
        return self.frame.prefix + protos.label(self.node)

    def report(self, *diagnostics: Diagnostic) -> None:
        self.walk.diagnostics += [at_node(item, self.frame, self.node) for item in diagnostics]


def at_node(item: Diagnostic, frame: Frame, node: NodeProto) -> Diagnostic:
    led = item.with_cause(f"{node.op_type}: {item.cause}")
    return replace(led, node=frame.prefix + protos.label(node), op=node.op_type)


NodeStep: TypeAlias = Callable[[NodeContext], Sequence[Value]]  # gives the node's outputs
