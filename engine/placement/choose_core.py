"""Chooses a core for each node.

An op goes to the first core that takes it, either as it stands or with the quantising nodes around it folded in.
Those nodes, and constants, then go where their op went.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import onnx

from ...registry.cores.core import Core
from ...registry.cores.matching import Judgement, judge, output_dtype
from ...registry.language.values import Tensor, Value
from ...registry.onnx_defs import domain_name
from ..inference.frame import Frame
from ..inference.node_context import NodeContext
from ..inference.walker import Walker
from .graph import Site
from .operands import View, views


@dataclass(frozen=True, slots=True)
class Target:
    cores: Sequence[Core]  # in the order of preference
    will_quantize: bool


@dataclass(frozen=True, slots=True)
class Attempt:
    """One core's answer, and the view of the node that it is about."""

    core: Core
    judgement: Judgement
    view: View


@dataclass(frozen=True, slots=True)
class Outcome:
    core: str | None
    tried: tuple[Attempt, ...] = ()  # up to the core that took the node
    folded: tuple[Site, ...] = ()


def choose(nodes: Sequence[Site], target: Target, walker: Walker) -> dict[Site, Outcome]:
    broken = {item.node for item in walker.diagnostics if item.severity == "error"}
    outcomes: dict[Site, Outcome] = {}
    # Ops first, since it follows from them where their quantising neighbours and their constants go.
    for site in sorted(nodes, key=lambda site: (site.role == "constant", site.converts)):
        outcome = _follow(site, outcomes, target, walker) or _alone(site, target, walker)
        if site.label in broken:
            outcome = replace(outcome, core=None, folded=())
        outcomes[site] = outcome
    return outcomes


def _alone(site: Site, target: Target, walker: Walker) -> Outcome:
    """Tries the cores in turn, whatever became of the node's neighbours."""
    plain, folded = views(site, walker)

    def attempt_on(core: Core, view: View) -> Attempt:
        return Attempt(core, judge(core, view.subject, will_quantize=target.will_quantize), view)

    tried = []
    for core in target.cores:
        attempt = attempt_on(core, plain)
        if folded and _prefers_folded(other := attempt_on(core, folded), attempt):
            attempt = other
        tried.append(attempt)
        if attempt.judgement.status == "fits":
            return Outcome(core.name, tuple(tried), attempt.view.folded)
    return Outcome(None, tuple(tried))


def _prefers_folded(folded: Attempt, plain: Attempt) -> bool:
    if folded.judgement.status == plain.judgement.status == "fits":
        # A core that runs the float op and has its own rows for quantising nodes need not fold them.
        nodes, row = [site.node for site in folded.view.folded], folded.judgement.row
        runs_them_apart = all(folded.core.rows(domain_name(node.domain), node.op_type, None) for node in nodes)
        return not runs_them_apart or bool(row and any(cell.quant for cell in row.cells.values()))
    return _badness(folded.judgement) <= _badness(plain.judgement)


def _badness(judgement: Judgement) -> tuple[int, int]:
    return ("fits", "undecided", "refused").index(judgement.status), judgement.distance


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
    if not neighbours or any(other not in outcomes or other.converts for other in neighbours):
        return None
    placed = [outcomes[other] for other in neighbours if outcomes[other].core]
    if placed:
        if all(site in outcome.folded for outcome in placed):
            return Outcome(placed[0].core)
        return None
    alone = _alone(site, target, walker)
    if alone.core:
        return alone
    return Outcome(None)  # The op in the middle has the diagnostic.


def dtypes_from_rows(site: Site, target: Target, walker: Walker) -> dict[str, str]:
    """By name, the outputs whose dtype inference does not know, and the rows of the node's core do."""
    if all(edge.value.dtype for edge in site.outputs if edge) or not (outcome := _alone(site, target, walker)).core:
        return {}
    core, view = outcome.tried[-1].core, outcome.tried[-1].view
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

    def step(self, context: NodeContext, key: Hashable = None) -> Sequence[Value]:
        frame, node, inputs = context.frame, context.node, context.inputs
        outputs = super().step(context)  # With no key: equal nodes may go to different cores.
        if (site := self._sites.get(_identity(frame, node))) is None:
            return outputs
        for edge, value in (*zip(site.inputs, inputs), *zip(site.outputs, outputs)):
            if edge and value:
                edge.value = value
        found = dtypes_from_rows(replace(site, frame=frame), self._target, self)
        return [
            self.keep(Tensor(found[name], value.shape), self.provenance(value)) if name in found else value
            for name, value in zip(node.output, outputs)
        ]


def _identity(frame: Frame, node: onnx.NodeProto) -> tuple[str, ...]:
    return frame.prefix, node.name, node.op_type, *node.input, *node.output
