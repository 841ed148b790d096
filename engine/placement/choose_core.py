"""Chooses a core for each node."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import onnx

from ...registry.cores.core import Core
from ...registry.cores.matching import Verdict, judge, output_dtype
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import domain_name
from ..inference.frame import Frame
from ..inference.walker import Walker
from .graph import Site
from .operands import View, views


@dataclass(frozen=True, slots=True)
class Target:
    cores: Sequence[Core]  # in the order of preference
    will_quantize: bool


@dataclass(frozen=True, slots=True)
class Outcome:
    core: str | None
    tried: tuple[tuple[str, Verdict, View], ...] = ()  # up to the core that took the node
    folded: tuple[Site, ...] = ()


def choose(nodes: Sequence[Site], target: Target, walker: Walker) -> dict[Site, Outcome]:
    broken = {item.node for item in walker.diagnostics if item.severity == "error"}
    outcomes: dict[Site, Outcome] = {}
    # Ops first, since it follows from them where their quantising neighbours and their constants go.
    for site in sorted(nodes, key=lambda site: {"quantise": 1, "dequantise": 1, "constant": 2}.get(site.role or "", 0)):
        outcome = _follow(site, outcomes, target, walker) or _alone(site, target, walker)
        outcomes[site] = replace(outcome, core=None, folded=()) if site.label in broken else outcome
    return outcomes


def _alone(site: Site, target: Target, walker: Walker) -> Outcome:
    plain, folded = views(site, walker)
    tried = []
    for core in target.cores:
        verdict, view = judge(core, plain.subject, will_quantize=target.will_quantize), plain
        if folded:
            other = judge(core, folded.subject, will_quantize=target.will_quantize)
            if _prefers_folded(core, folded, other, verdict):
                verdict, view = other, folded
        tried.append((core.name, verdict, view))
        if verdict.status == "fits":
            return Outcome(core.name, tuple(tried), view.folded)
    return Outcome(None, tuple(tried))


def _prefers_folded(core: Core, view: View, folded: Verdict, plain: Verdict) -> bool:
    if folded.status == plain.status == "fits":
        # A core that runs the float op and has its own rows for quantising nodes need not fold them.
        separate = all(core.rows(domain_name(site.node.domain), site.node.op_type, None) for site in view.folded)
        return not separate or bool(folded.row and any(cell.quant for cell in folded.row.cells.values()))
    order = ("fits", "undecided", "refused")
    return (order.index(folded.status), folded.distance) <= (order.index(plain.status), plain.distance)


def _follow(site: Site, outcomes: Mapping[Site, Outcome], target: Target, walker: Walker) -> Outcome | None:
    """For a node that goes where its neighbours go."""
    made = [edge for edge in site.outputs if edge]
    if site.role == "constant":  # It is data, like an initializer.
        homes = (outcomes[reader].core for edge in made for reader in edge.readers if reader in outcomes)
        return Outcome(next(filter(None, homes), target.cores[0].name))
    if site.role == "quantise":
        neighbours = [edge.maker for edge in site.inputs[:1] if edge and edge.maker]
    elif site.role == "dequantise" and not any(edge.escapes for edge in made):
        neighbours = [reader for edge in made for reader in edge.readers]
    else:
        return None
    if not neighbours or any(other not in outcomes or other.role in ("quantise", "dequantise") for other in neighbours):
        return None
    placed = [outcomes[other] for other in neighbours if outcomes[other].core]
    if placed:
        return Outcome(placed[0].core) if all(site in outcome.folded for outcome in placed) else None
    alone = _alone(site, target, walker)
    return alone if alone.core else Outcome(None)  # The op in the middle has the diagnostic.


def dtypes_from_rows(site: Site, target: Target, walker: Walker) -> dict[str, str]:
    """By name, the outputs whose dtype inference does not know, and the rows of the node's core do."""
    if all(edge.value.dtype for edge in site.outputs if edge) or not (outcome := _alone(site, target, walker)).core:
        return {}
    core, view = target.cores[len(outcome.tried) - 1], outcome.tried[-1][2]
    return {
        edge.name: dtype
        for operand, edge in zip(view.subject.operands, view.edges)
        if edge and operand.side == "output" and isinstance(edge.value, Tensor) and not edge.value.dtype
        if (dtype := output_dtype(core, view.subject, operand, will_quantize=target.will_quantize))
    }


class RowWalker(Walker):
    """A second inference, which passes on the dtypes that rows decide. The sites of the first give the structure."""

    def __init__(self, first: Walker, nodes: Sequence[Site], target: Target) -> None:
        super().__init__(first.model, first.registry)
        self._target, self._sites = target, {_identity(site.frame, site.node): site for site in nodes}

    def step(
        self, frame: Frame, index: int, node: onnx.NodeProto, inputs: Sequence[Any], key: Any = None
    ) -> Sequence[Value]:
        outputs = super().step(frame, index, node, inputs)  # With no key: equal nodes may go to different cores.
        if (site := self._sites.get(_identity(frame, node))) is None:
            return outputs
        for edge, value in (*zip(site.inputs, inputs), *zip(site.outputs, outputs)):
            if edge and value:
                edge.value = value
        found = dtypes_from_rows(replace(site, frame=frame), self._target, self)
        return [
            self.keep(Tensor(found[name], value.shape), self._marks.get(id(value), 0)) if name in found else value
            for name, value in zip(node.output, outputs)
        ]


def _identity(frame: Frame, node: onnx.NodeProto) -> tuple[str, ...]:
    return frame.prefix, node.name, node.op_type, *node.input, *node.output
