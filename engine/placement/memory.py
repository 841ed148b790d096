"""The bytes of the activations that are live at each step, and their peak.

A tensor is live from the step that writes it to the last that reads it, both included. No buffer is reused in place.

With symbolic sizes, which step has the most may depend on the sizes. So the live bytes are kept as a count for each
product of symbolic dims. Those products are never negative, and a step that has no more of any than some other step
is out. The peak is the `max` of those that are left.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ..inference.result import Inference
from .figures import Figure, Sample, product, total
from .graph import Block, Edge
from .steps import Step

_MOST_RIVALS = 256  # steps that may have the peak; each further step is compared with all of them
_MOST_PROVED = 24  # With more rivals, the formula is too long to read anyway, and the prover would take seconds.

_Factors: TypeAlias = int  # a product of symbolic dims, by its place in `Meter._products`; sympy's hashes are slow
_Counts: TypeAlias = dict[_Factors, int]


class _Bytes(NamedTuple):
    """So many `times` the product of `factors`."""

    times: int
    factors: _Factors
    at_sample: int


@dataclass(frozen=True, slots=True)
class Memory:
    peak: Figure
    step: Step | None  # that has the peak, at the sample's sizes
    live: list[int]  # for each step, at the sample's sizes
    unknown: str | None  # the first tensor whose size is not known


class Meter:
    def __init__(self, inference: Inference, sample: Sample) -> None:
        self._inference, self._sample = inference, sample
        self._measured: dict[int, _Bytes | None] = {}  # by the identity of a value
        self._products: list[tuple[Expr, ...]] = []
        self._places: dict[tuple[Expr, ...], _Factors] = {}
        self._formulas: dict[tuple[int, _Factors], Figure] = {}

    def bytes_of(self, edge: Edge) -> Figure:
        if (size := self._measure(edge.value)) is None:
            return None
        return self._formula(size.times, size.factors)

    def _formula(self, count: int, factors: _Factors) -> Figure:
        if (count, factors) not in self._formulas:
            self._formulas[count, factors] = product([count, *self._products[factors]])
        return self._formulas[count, factors]

    def _measure(self, value: Value) -> _Bytes | None:
        if id(value) not in self._measured:
            self._measured[id(value)] = self._computed(value)
        return self._measured[id(value)]

    def _computed(self, value: Value) -> _Bytes | None:
        if not isinstance(value, Tensor) or value.shape is None or value.dtype in (None, "string"):
            return None
        facts, bits = self._inference.frame.facts, dtypes.bits(value.dtype or "")
        sizes: list[Dim] = [facts.simplify(size) for size in value.shape if size is not None]
        if facts.lost_names and any(dims.symbols(size) & facts.lost_names for size in sizes):
            return None
        if bits % 8:  # They are packed.
            if (packed := product([bits, *sizes])) is None:
                return None
            bits, sizes = 8, [dims.floor_divide(dims.add(packed, 7), 8)]
        count = bits // 8 * math.prod(size for size in sizes if isinstance(size, int))
        factors = tuple(sorted((size for size in sizes if isinstance(size, Expr)), key=dims.text))
        if factors not in self._places:
            self._places[factors] = len(self._products)
            self._products.append(factors)
        return _Bytes(count, self._places[factors], count * math.prod(map(self._sample.value, factors)))

    def memory(self, steps: Sequence[Step]) -> Memory:
        born: list[list[_Bytes]] = [[] for _ in steps]
        freed: list[list[_Bytes]] = [[] for _ in steps]
        unknown = None
        for edge, first, last in _lives(steps):
            if size := self._measure(edge.value):
                born[first].append(size)
                freed[last].append(size)
            elif unknown is None:
                unknown = edge.name

        live, now, has_grown = [], 0, False
        counts: _Counts = {}
        rivals: list[_Counts] = []
        compared: set[frozenset[tuple[_Factors, int]]] = set()  # The layers of a model repeat.
        for new, gone in zip(born, freed):
            for count, factors, at_sample in new:
                counts[factors] = counts.get(factors, 0) + count
                now, has_grown = now + at_sample, True
            live.append(now)
            if gone and has_grown and len(rivals) <= _MOST_RIVALS:
                has_grown = False
                if (state := frozenset(counts.items())) not in compared:
                    compared.add(state)
                    rivals = _with_rival(rivals, counts)
            for count, factors, at_sample in gone:
                if (left := counts.pop(factors, 0) - count) > 0:
                    counts[factors] = left
                now -= at_sample
        if not steps:
            return Memory(0, None, live, None)
        if unknown is not None:
            return Memory(None, None, live, unknown)
        return Memory(self._greatest(rivals), steps[live.index(max(live))], live, None)

    def _greatest(self, rivals: Sequence[_Counts]) -> Figure:
        if len(rivals) > _MOST_RIVALS:
            return None
        sums = [total(self._formula(count, factors) for factors, count in each.items()) for each in rivals]
        known = [figure for figure in sums if figure is not None]
        if len(known) < len(sums):
            return None
        if len(known) <= _MOST_PROVED:
            known = self._unbeaten(known)
        return dims.extreme(dims.Greatest, known or [0])

    def _unbeaten(self, figures: Sequence[Dim]) -> list[Dim]:
        kept: list[Dim] = []
        for figure in sorted(figures, key=self._sample.value, reverse=True):
            if not any(self._inference.frame.facts.surely_at_most(figure, other) for other in kept):
                kept.append(figure)
        return kept


def _with_rival(rivals: list[_Counts], counts: _Counts) -> list[_Counts]:
    for rival in rivals:
        if _covers(rival, counts):
            return rivals
    return [*(rival for rival in rivals if not _covers(counts, rival)), dict(counts)]


def _covers(larger: _Counts, smaller: _Counts) -> bool:
    return all(larger.get(factors, 0) >= count for factors, count in smaller.items())


def _lives(steps: Sequence[Step]) -> Iterator[tuple[Edge, int, int]]:
    """Each activation, with the first and the last step at which it is live."""
    starts: dict[Block, int] = {}
    ends: dict[Block, int] = {}
    for index, step in enumerate(steps):
        block = step.site.block
        while block:
            starts.setdefault(block, index)
            ends[block], block = index, block.owner.block

    first: dict[Edge, int] = {}
    last: dict[Edge, int] = {}
    for index, step in enumerate(steps):
        for edge in step.reads:
            born = first.setdefault(edge, 0)
            needed = _needed_until(step, index, born, starts, ends) if step.site.block else index
            if needed >= last.get(edge, 0):
                last[edge] = needed
        written = index
        for block in step.site.blocks:
            written = max(written, ends.get(block, index))
            first.update(dict.fromkeys(block.inputs, starts.get(block, index)))
        for edge in step.writes:
            first[edge] = written
            if edge.escapes and step.site.block:
                last[edge] = ends[step.site.block]
    for edge, start in first.items():
        if edge.is_graph_output:
            yield edge, start, len(steps) - 1
        else:
            yield edge, start, max(start, last.get(edge, start))


def _needed_until(step: Step, index: int, born: int, starts: dict[Block, int], ends: dict[Block, int]) -> int:
    """What a subgraph reads from outside stays until the subgraph ends, since a loop may come back to it."""
    block = step.site.block
    while block and born < starts[block]:
        index, block = ends[block], block.owner.block
    return index
