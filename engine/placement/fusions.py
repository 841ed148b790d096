"""Finds the nodes that match the pattern of a fusion.

A pattern is matched backwards from its last node. A QuantizeLinear and a DequantizeLinear between two of its nodes are
passed over, so one pattern serves the float and the quantised model.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ...registry.cores.core import Core
from ...registry.cores.matching import Judge
from ...registry.cores.subject import Judgement, Operand, Side, Subject
from ...registry.language.numbers import single
from ...registry.language.scope import Scope
from ...registry.language.values import NOTHING_KNOWN, FormulaValue, Tensor
from ...registry.loading.fusions import ANYTHING, OUTPUT
from ...registry.sheets.records import Fusion, OpTerm
from .attempts import Attempts
from .graph import Edge, Site
from .operands import filled
from .quantisation import dequantiser_of, quantiser_of, stored_edge
from .scopes import add_tensor_lists, attributes_of, standard_attributes_of
from .views import View, plain_view, with_converters

_TOLERANCE = 1e-3  # relative; a pattern's 1.4142 is the square root of 2, in float16 too


@dataclass(frozen=True, slots=True)
class _Match:
    """So far."""

    sites: tuple[Site, ...] = ()
    read: tuple[Edge, ...] = ()  # from outside
    tensors: Mapping[str, Edge | None] = field(default_factory=dict)
    attributes: Mapping[str, FormulaValue] = field(default_factory=dict)


def fused(site: Site, core: Core, fusion: Fusion, attempts: Attempts) -> Iterator[tuple[View, Judgement]]:
    """Each match that ends in this node, and that the core takes."""
    for pattern in fusion.patterns:
        for match in _Matcher(attempts).node(pattern, site, _Match()):
            if not _is_closed(match, site):
                continue
            inner = tuple(dict.fromkeys(each for each in match.sites if each is not site))
            view = View(site, match.read, site.outputs, inner=inner)
            if not site.op.converts:
                view = with_converters(view)
            judgement = Judge(core, attempts.will_quantize).fusion(fusion, _subject(fusion, match, view, attempts))
            if judgement.fits:
                yield view, judgement


def _is_closed(match: _Match, last: Site) -> bool:
    """Whether nothing outside needs what its nodes hand to each other."""
    made = [edge for site in match.sites if site is not last for edge in site.outputs if edge]
    readers = {reader for edge in made for reader in edge.readers if not reader.is_data}
    return readers <= set(match.sites) and not any(edge.escapes or edge in match.read for edge in made)


class _Matcher:
    """Each method gives every way to extend a match."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts

    def node(self, term: OpTerm, site: Site, match: _Match) -> Iterator[_Match]:
        if (site.op.domain, site.op.name) != (term.domain, term.op) or site.is_data:
            return
        if any(site.inputs[len(term.inputs) :]) or (found := self._attributes(term, site, match)) is None:
            return
        match = replace(match, sites=(*match.sites, site), attributes=found)
        inputs = [*site.inputs, *[None] * len(term.inputs)][: len(term.inputs)]
        yield from self._inputs(term.inputs, inputs, match)
        if term.commutes:
            yield from self._inputs(term.inputs, inputs[::-1], match)

    def _attributes(self, term: OpTerm, site: Site, match: _Match) -> Mapping[str, FormulaValue] | None:
        if not term.attributes:
            return match.attributes
        defaults = {name: each.default for name, each in standard_attributes_of(site.op).items()}
        given, found = defaults | attributes_of(site, self._attempts.walker), dict(match.attributes)
        for name, wanted in term.attributes.items():
            value = given.get(name)
            if isinstance(value, float):
                value = single(value)
            expected = wanted.value
            if wanted.name:
                expected = found.setdefault(wanted.name, value)
            if not _is_near(value, expected):
                return None
        return found

    def _inputs(
        self, terms: Sequence[OpTerm | str | float], edges: Sequence[Edge | None], match: _Match
    ) -> Iterator[_Match]:
        if not terms:
            yield match
            return
        for further in self._input(terms[0], edges[0], match):
            yield from self._inputs(terms[1:], edges[1:], further)

    def _input(self, term: OpTerm | str | float, edge: Edge | None, match: _Match) -> Iterator[_Match]:
        if isinstance(term, OpTerm):
            yield from self._maker(term, edge, match)
            return
        if edge:
            match = replace(match, read=(*match.read, edge))
        if isinstance(term, float):
            if edge and self._is_number(edge, term):
                yield match
        elif term == ANYTHING:
            yield match
        elif term not in match.tensors:
            yield replace(match, tensors={**match.tensors, term: edge})
        elif _source(match.tensors[term]) is _source(edge):
            yield match

    def _maker(self, term: OpTerm, edge: Edge | None, match: _Match) -> Iterator[_Match]:
        if edge is None or edge.maker is None:
            return
        yield from self.node(term, edge.maker, match)
        if (last := dequantiser_of(edge)) and (first := stored_edge(last).maker) and first.op.role == "quantise":
            before = first.inputs[0]
            if before and before.maker and quantiser_of(before) is first:
                yield from self.node(term, before.maker, replace(match, sites=(*match.sites, last, first)))

    def _is_number(self, edge: Edge, number: float) -> bool:
        """Whether it is a constant of one element with that value. A quantised one may be off by half a step."""
        if (converter := dequantiser_of(edge)) is None:
            return _is_near(_only_element(edge), number)
        stored, numbers = _only_element(stored_edge(converter)), self._attempts.reader.of(converter)
        match stored, numbers.scales(), numbers.zero_points():
            case int(), [np.floating() as scale], [int() as zero]:
                return math.isclose((stored - zero) * float(scale), number, rel_tol=_TOLERANCE, abs_tol=abs(scale) / 2)
        return False


def _source(edge: Edge | None) -> Edge | None:
    """Quantisers give each reader of a tensor its own DequantizeLinear."""
    if converter := dequantiser_of(edge):
        return stored_edge(converter)
    return edge


def _only_element(edge: Edge) -> FormulaValue:
    if edge.static and isinstance(edge.value, Tensor) and edge.value.value and len(edge.value.value) == 1:
        return edge.value.value[0]
    return None


def _is_near(value: object, expected: object) -> bool:
    if isinstance(value, list) and isinstance(expected, list):
        return len(value) == len(expected) and all(map(_is_near, value, expected))
    if isinstance(value, float | np.floating) and isinstance(expected, int | float | np.floating):
        return math.isclose(value, expected, rel_tol=_TOLERANCE)
    return bool(value == expected)


def _subject(fusion: Fusion, match: _Match, view: View, attempts: Attempts) -> Subject:
    def operand(side: Side, position: int, name: str, edge: Edge) -> Operand:
        keys, seen = frozenset([name]), view
        # At an end of the pattern, a converter tells how its own quantised tensor is quantised.
        for site in match.sites:
            if site.op.converts and edge is stored_edge(site):
                seen = plain_view(site)
        return filled(Operand(side, position, name, keys, keys, name, (), NOTHING_KNOWN), edge, seen, attempts.reader)

    operands = [operand("input", at, name, edge) for at, (name, edge) in enumerate(match.tensors.items()) if edge]
    operands += [operand("output", 0, OUTPUT, edge) for edge in view.outputs[:1] if edge]
    op, facts = view.site.op, view.site.frame.facts
    return Subject(
        op.domain,
        fusion.name,
        op.opset,
        None,
        tuple(operands),
        facts,
        partial(_scope, fusion, match, view),
        is_unit=True,
    )


def _scope(fusion: Fusion, match: _Match, view: View, operands: Sequence[Operand], in_sheet: bool) -> Scope:
    scope = Scope(view.site.frame.facts.branch())
    scope.update(dict.fromkeys((*fusion.tensors, *fusion.attributes)))  # What this pattern lacks is absent.
    scope.update(match.attributes.items())
    scope.update((each.name, each.value) for each in operands)
    add_tensor_lists(scope, operands)
    return scope
