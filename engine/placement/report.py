"""What `opsheet.check` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...registry.diagnostics import Diagnostic
from ...registry.symbolic.dims import Dim
from ...registry.symbolic.facts import Fact
from .figures import Figure


@dataclass(frozen=True, slots=True)
class Cause:
    """The nodes that the first core does not take for one reason. `diagnostic` is that of the first."""

    diagnostic: Diagnostic
    nodes: tuple[str, ...]
    macs: Figure = 0


@dataclass(frozen=True, slots=True)
class Partition:
    """Nodes that run on one core, one after another."""

    core: str | None
    nodes: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Transfer:
    """A tensor that is handed from one core to another."""

    tensor: str
    source: str
    target: str
    bytes: Figure


class Moment(NamedTuple):
    """A node that runs, with those that are folded into it. Its numbers are at the sizes of `Timeline.sizes`."""

    node: str
    op: str
    core: str | None
    folded: tuple[str, ...]
    macs: int
    live_bytes: int


@dataclass(frozen=True, slots=True)
class Timeline:
    """The run in plain numbers, for shares and for drawing. What is not known counts as 0."""

    moments: list[Moment]
    sizes: dict[str, int]  # the number that each name is taken at; empty where all sizes are fixed
    settable: list[str]  # those of the names that `--dim` can set. Data decides the others.
    unknown_tensor: str | None  # the first whose bytes are not known
    value: Callable[[Figure], int] = field(repr=False, compare=False)  # of any of the report's figures, at `sizes`

    @property
    def peak_bytes(self) -> int | None:
        if self.unknown_tensor is not None:
            return None
        return max((moment.live_bytes for moment in self.moments), default=0)

    def macs_shares(self) -> dict[str | None, float]:
        macs: Counter[str | None] = Counter()
        for moment in self.moments:
            macs[moment.core] += moment.macs
        return {core: count / max(macs.total(), 1) for core, count in macs.items()}


@dataclass(frozen=True, slots=True)
class Report:
    """Where each node runs, why not on an earlier core, and what that costs."""

    cores: tuple[str, ...]  # in the order of preference
    placement: dict[str, str | None]  # the core of each node, or None if no core takes it
    constraints: list[Fact]  # what the chosen rows ask of symbolic sizes
    causes: list[Cause]  # the gravest first, and then those that cost the most MACs
    diagnostics: list[Diagnostic]  # those of inference, then one for each node of a cause
    partitions: list[Partition]  # in running order
    transfers: list[Transfer]
    macs: dict[str, Figure]  # of each core
    runs: dict[str, str]  # the names in `macs` for how often a subgraph runs, and which subgraph each is for
    peak_bytes: Figure  # of the live activations
    peak_node: str | None
    timeline: Timeline = field(repr=False)
    size_text: Callable[[Dim], str] = field(repr=False, compare=False)

    @property
    def handovers(self) -> int:
        """The number of `transfers`."""
        return len(self.transfers)

    @property
    def shares(self) -> dict[str | None, int]:
        """The number of nodes on each core, and under None those on no core."""
        counts = Counter(self.placement.values())
        return {core: counts[core] for core in (*self.cores, None)}

    def written(self, figure: Figure) -> int | str | None:
        """A figure as JSON has it."""
        if figure is None or isinstance(figure, int):
            return figure
        return self.size_text(figure)

    def to_json(self) -> dict[str, object]:
        return {
            "placement": self.placement,
            "nodes": {core: count for core, count in self.shares.items() if core},
            "unplaced": self.shares[None],
            "handovers": self.handovers,
            "constraints": list(map(str, self.constraints)),
            "causes": [
                cause.diagnostic.to_json() | {"nodes": list(cause.nodes), "macs": self.written(cause.macs)}
                for cause in self.causes
            ],
            "partitions": [{"core": each.core, "nodes": list(each.nodes)} for each in self.partitions],
            "transfers": [
                {"tensor": each.tensor, "source": each.source, "target": each.target, "bytes": self.written(each.bytes)}
                for each in self.transfers
            ],
            "macs": {core: self.written(figure) for core, figure in self.macs.items()},
            "runs": self.runs,
            "peak_bytes": self.written(self.peak_bytes),
            "peak_node": self.peak_node,
            "sample": {"sizes": self.timeline.sizes, "peak_bytes": self.timeline.peak_bytes},
        }
