"""The multiply-accumulates of each node, in one run of the model."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count

from ...registry.diagnostics import OpsheetError
from ...registry.rules.rule import Rule
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim
from ..inference.result import Inference
from .figures import Figure, Sample, product
from .graph import Block, Site
from .scopes import bound_scope


class Macs:
    def __init__(self, inference: Inference, sample: Sample) -> None:
        self.runs: dict[str, str] = {}  # the names for how often a subgraph runs, and which subgraph each is for
        self._inference, self._sample = inference, sample
        self._once: dict[Hashable, Figure] = {}
        self._times: dict[Block, Dim] = {}
        self._names = (name for number in count() if (name := f"runs_{number}") not in inference.sizes.names)

    def of(self, site: Site) -> Figure:
        """An op whose sheet has no `macs` has none. Those of a custom op with no sheet are not known."""
        rule = site.op.rule
        if rule is None and not site.op.is_standard:
            return None
        if rule is None or rule.sheet.macs is None or site.is_data:
            return 0
        macs, block = self._in_one_run(site, rule), site.block
        while block and macs:
            macs, block = product([macs, self._runs(block)]), block.owner.block
        return macs

    def _in_one_run(self, site: Site, rule: Rule) -> Figure:
        tensors = [edge and id(edge.value) for edge in site.inputs]
        key = (rule, id(site.frame.facts), len(site.outputs), site.settings, *tensors)
        if key not in self._once:
            self._once[key] = self._computed(site, rule)
        return self._once[key]

    def _computed(self, site: Site, rule: Rule) -> Figure:
        inference = self._inference
        try:
            macs = rule.macs(bound_scope(site, rule, inference.walker))
        except OpsheetError:  # Inference has reported it.
            return None
        if macs is None or not inference.frame.facts.lost_names.isdisjoint(dims.symbols(macs)):
            return None
        return inference.frame.facts.simplify(macs)

    def _runs(self, block: Block) -> Dim:
        runs, inference = block.frame.runs, self._inference
        if runs is not None and all(map(inference.has_size, dims.symbols(runs) & inference.frame.facts.fresh_names)):
            return runs
        if block not in self._times:
            name = next(self._names)
            self.runs[name] = f"`{block.attribute}` of {block.owner.label}"
            self._sample.sizes[name] = 1
            self._times[block] = dims.symbol(name)
        return self._times[block]
