"""The dtypes that inference does not know, and the rows of a node's core do."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import onnx

from ...registry.cores.matching import Judge
from ...registry.language.values import Tensor, Value
from ..inference.frame import Frame
from ..inference.node_context import NodeContext
from ..inference.walker import NodeKey, Walker
from .attempts import Attempts
from .choose_core import best_attempt
from .graph import Site


def dtypes_from_rows(site: Site, attempts: Attempts) -> dict[str, str]:
    """By the name of the output."""
    if all(edge.value.dtype for edge in site.outputs if edge):
        return {}
    quantised = attempts.quantised_view(site)
    answers = (best_attempt(site, quantised, core, attempts) for core in attempts.cores)
    if (attempt := next((each for each in answers if each.judgement.fits), None)) is None:
        return {}
    judge, subject = Judge(attempt.core, attempts.will_quantize), attempts.subject(attempt.view)
    found = {}
    for operand in subject.operands:
        if operand.side == "output" and isinstance(operand.value, Tensor) and not operand.value.dtype:
            edge = site.outputs[operand.position]
            if edge and (dtype := judge.output_dtype(subject, operand)):
                found[edge.name] = dtype
    return found


class RowWalker(Walker):
    """A second inference, which passes on the dtypes that rows decide. The sites of the first give the structure."""

    def __init__(self, nodes: Sequence[Site], first: Attempts) -> None:
        super().__init__(first.walker.model, first.walker.registry)
        self._attempts = first
        self._sites = {_identity(site.frame, site.node): site for site in nodes}

    def step(self, context: NodeContext, key: NodeKey | None = None) -> Sequence[Value]:
        frame, node, inputs = context.frame, context.node, context.inputs
        outputs = super().step(context)  # With no key: equal nodes may go to different cores.
        if (site := self._sites.get(_identity(frame, node))) is None:
            return outputs
        for edge, value in (*zip(site.inputs, inputs), *zip(site.outputs, outputs)):
            if edge and value:
                edge.value = value
        found = dtypes_from_rows(replace(site, frame=frame, index=context.index), self._attempts)
        return [
            self.keep(Tensor(found[name], value.shape), self.provenance(value)) if name in found else value
            for name, value in zip(node.output, outputs)
        ]


def _identity(frame: Frame, node: onnx.NodeProto) -> tuple[str, ...]:
    return frame.prefix, node.name, node.op_type, *node.input, *node.output
