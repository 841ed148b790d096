"""Asks cores about nodes. Those that a core can't tell apart share one answer, and most nodes are repeats."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from ...registry.cores.core import Core
from ...registry.cores.matching import Judge
from ...registry.cores.subject import Judgement, Subject
from ...registry.language.values import Tensor
from ...registry.loading import builtin_index
from ..inference.walker import Walker
from .graph import Edge, Op, Site
from .operands import subject_of
from .quantisation import (
    QuantisationReader,
    converter_key,
    dequantiser_of,
    only_reader,
    own_stored_edge,
    quantiser_of,
    stored_edge,
)
from .views import View, plain_view, with_converters


@cache
def _runtime_core(kind: str) -> Core:
    return Core((kind,), (builtin_index.runtime_view()[kind],))


class Attempts:
    def __init__(self, cores: Sequence[Core], will_quantize: bool, walker: Walker) -> None:
        self.cores = cores  # in the order of preference
        self.will_quantize, self.walker = will_quantize, walker
        self.reader = QuantisationReader(walker.model)
        self.computing_data = [core for core in cores if core.computes_data]
        self.broken = {item.node for item in walker.diagnostics if item.severity == "error"}  # by their labels
        self._answers: dict[Hashable, Judgement] = {}
        self._reads_only_dtypes: dict[tuple[str, Op], bool] = {}
        self._barred: dict[tuple[str, Site], Judgement] = {}

    def bar(self, core: Core, reasons: Mapping[Site, str]) -> None:
        """From now on the core refuses these nodes, although its rows fit them."""
        for site, reason in reasons.items():
            self._barred[core.name, site] = Judgement("refused", reason, place=core.place, rules=reason)

    def is_barred(self, core: Core, site: Site) -> bool:
        return (core.name, site) in self._barred

    @property
    def barred(self) -> set[Site]:
        """By any core."""
        return {site for _, site in self._barred}

    def on(self, core: Core, view: View) -> Judgement:
        key = self._key(core, view)
        if (answer := self._answers.get(key)) is None:
            answer = self._answers[key] = Judge(core, self.will_quantize).node(self.subject(view))
        if self._barred and answer.fits:
            return self._barred.get((core.name, view.site), answer)
        return answer

    def subject(self, view: View) -> Subject:
        subject = subject_of(view, self.walker, self.reader)
        if view.converters and self.is_unit(view):
            return replace(subject, is_unit=True)
        return subject

    def is_among(self, kind: str, view: View) -> bool:
        """Whether a table of runtime_view.yaml does not refuse the node."""
        return self._in_runtime_view(kind, view).status != "refused"

    def is_unit(self, view: View) -> bool:
        return self._in_runtime_view("node-units", view).fits

    def _in_runtime_view(self, kind: str, view: View) -> Judgement:
        core = _runtime_core(kind)
        key = self._key(core, view)
        if (answer := self._answers.get(key)) is None:
            subject = replace(subject_of(view, self.walker, self.reader), sheet=None, is_unit=True)
            answer = self._answers[key] = Judge(core, advises=False).node(subject)
        return answer

    def quantised_view(self, site: Site) -> View | None:
        """The node with its converters folded in, if it has any; and with a clamp that those make redundant."""
        if site.op.converts:
            return None
        view = plain_view(site)
        if any(map(dequantiser_of, site.inputs)) and (clamp := self._redundant_clamp(site)):
            view = View(site, site.inputs, clamp.outputs, inner=(clamp,))
        view = with_converters(view)
        if not view.converters:
            return None
        return view

    def _redundant_clamp(self, site: Site) -> Site | None:
        if len(site.outputs) != 1 or (clamp := only_reader(site.outputs[0])) is None:
            return None
        if clamp.inputs[:1] != site.outputs or len(clamp.outputs) != 1 or not quantiser_of(clamp.outputs[0]):
            return None
        is_redundant = self._in_runtime_view("redundant-clamps", with_converters(plain_view(clamp))).surely_fits
        if is_redundant and self.is_among("before-clamps", plain_view(site)):
            return clamp
        return None

    def _key(self, core: Core, view: View) -> Hashable:
        """All that the core's answer may depend on."""
        site, op, name = view.site, view.site.op, core.names[0]
        edges = (*view.inputs, *view.outputs)
        if (is_simple := self._reads_only_dtypes.get((name, op))) is None:
            sheet = op.rule.sheet if op.rule else None
            is_simple = op.is_standard and core.reads_only_dtypes(op.domain, op.name, sheet)
            self._reads_only_dtypes[name, op] = is_simple
        if is_simple and not view.converters:
            return name, op, len(view.inputs), *[edge and _kind_of(edge) for edge in edges]
        if site.blocks:
            return name, site, bool(view.converters)
        quantised: list[Hashable] = []
        if own_stored_edge(site):
            quantised.append(converter_key(site))
        for position, edge in enumerate(edges):
            if edge and (converter := view.converters.get(edge)):
                stored = stored_edge(converter)
                quantised.append((position, converter_key(converter), stored.is_graph_input, stored.is_graph_output))
        return name, likeness(site, view.inputs, view.outputs), *quantised


def likeness(site: Site, inputs: Sequence[Edge | None], outputs: Sequence[Edge | None]) -> Hashable:
    """Equal for two nodes that no core can tell apart, if they have no subgraphs and no converters are folded in."""
    key: list[Hashable] = [site.op, site.settings, id(site.frame.facts), len(inputs)]
    for edge in (*inputs, *outputs):
        key.append(edge and (id(edge.value), edge.static, edge.is_graph_input, edge.is_graph_output))
    return tuple(key)


def _kind_of(edge: Edge) -> Hashable:
    return isinstance(edge.value, Tensor), edge.value.dtype, edge.static, edge.is_graph_input
