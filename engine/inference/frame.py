"""One graph, subgraph or function body, with what is known of its tensors."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from onnx import GraphProto, NodeProto, TypeProto

from ...registry.language.values import Value
from ...registry.rules.applied import Applied
from ...registry.rules.rule import Rule, Settings
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Facts


class Values(dict[str, Any]):
    """By name. The empty name gives None, and an outer graph's names are seen through."""

    def __init__(self, outer: Values | None = None) -> None:
        self.outer = outer

    def __missing__(self, name: str) -> Value | None:
        if not name:
            return None
        if self.outer is None:
            raise KeyError(name)
        return self.outer[name]

    def sees(self, name: str) -> bool:
        return not name or name in self or (self.outer is not None and self.outer.sees(name))


class Ready(NamedTuple):
    """What the nodes of one op with the same attributes have in common."""

    rule: Rule
    settings: Settings


@dataclass(slots=True)
class NodeMemory:
    """What earlier nodes gave."""

    outputs: dict[Hashable, Sequence[Value]] = field(default_factory=dict)  # by op, attributes and inputs
    typed: dict[Hashable, Applied] = field(default_factory=dict)  # likewise, but by `Rule.types_key`

    def clear(self) -> None:
        self.outputs.clear()
        self.typed.clear()


@dataclass(slots=True)
class LoopMemory:
    """What outlasts one run of a subgraph. Without it, loops inside each other would take twice the turns for each."""

    changing: set[tuple[int, int]] = field(default_factory=set)  # by state and axis; the axis -1 is for its elements
    inner: dict[tuple[int, str], LoopMemory] = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Frame:
    nodes: Sequence[NodeProto]
    values: Values
    facts: Facts
    opsets: Mapping[str, int]
    graph: GraphProto | None = None  # None for a function's body
    prefix: str = ""  # before the labels of its nodes
    calls: tuple[tuple[str, str, str], ...] = ()  # the functions that it stands in: domain, name and overload
    claims: Mapping[str, TypeProto] = field(default_factory=dict)
    memory: NodeMemory = field(default_factory=NodeMemory)  # Frames with the same facts and opsets share it.
    ready: dict[Hashable, Ready] = field(default_factory=dict)  # by a node's form; shared where the opsets are the same
    # By the node's index and the attribute's name; the name is "" for the body of a function.
    children: dict[tuple[int, str], Frame] = field(default_factory=dict)
    runs: Dim | None = None  # of a loop's body, each time that its node runs; None if that is not known
    distinct: list[int] = field(default_factory=list)  # The other nodes have the types of one before them.
    order: list[int] | None = None  # of the nodes, where they had to be sorted
    # Of the loops in it, by the node's index: what an earlier turn of an outer loop found out about them.
    memories: dict[tuple[int, str], LoopMemory] = field(default_factory=dict)

    def with_inner(self) -> Iterator[Frame]:
        """This frame, and all those inside it."""
        yield self
        for child in self.children.values():
            yield from child.with_inner()
