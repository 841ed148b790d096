"""What the cores run, and in which order.

A step is a node with all that its core folds into it. The steps keep the model's order, except that a core goes on for
as long as it has a step whose inputs are there: runtimes do so, to make few partitions. The steps of a subgraph follow
the step that owns it.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .choose_core import Outcome
from .graph import Block, Edge, Site
from .quantisation import stored_edge


@dataclass(slots=True, eq=False)
class Step:
    site: Site
    core: str | None
    sites: Sequence[Site]  # all that are placed with it, data too, in the model's order
    reads: tuple[Edge, ...]  # without constants
    writes: tuple[Edge, ...]


def running_order(outcomes: Mapping[Site, Outcome]) -> list[Step]:
    return list(_in_order(None, steps_by_block(outcomes)))


def steps_by_block(outcomes: Mapping[Site, Outcome]) -> Mapping[Block | None, list[Step]]:
    """In the model's order. Data that no placed node reads is in no step."""
    groups: dict[Site, list[Site]] = {each.taken_into: [] for each in outcomes.values() if each.taken_into}
    by_block: defaultdict[Block | None, list[Step]] = defaultdict(list)
    for site, outcome in outcomes.items():
        if (leader := outcome.taken_into or site) in groups:
            groups[leader].append(site)
        if leader is site and not site.is_data:
            by_block[site.block].append(_step(site, outcome, groups.get(site, (site,))))
    return by_block


def _step(site: Site, outcome: Outcome, sites: Sequence[Site]) -> Step:
    inputs: Sequence[Edge | None] = site.inputs
    outputs: Sequence[Edge | None] = site.outputs
    if (taken := outcome.taken) and (taken.view.converters or taken.view.inner):
        view = taken.view
        stored = {edge: stored_edge(converter) for edge, converter in view.converters.items()}
        scales = [edge for converter in view.converters.values() for edge in converter.inputs[1:]]
        inputs = [*(stored.get(edge, edge) for edge in view.inputs if edge), *scales]
        outputs = [stored.get(edge, edge) for edge in view.outputs if edge]
    reads = tuple([edge for edge in inputs if edge and not edge.static])
    return Step(site, outcome.core, sites, reads, tuple([edge for edge in outputs if edge and not edge.static]))


def _in_order(block: Block | None, by_block: Mapping[Block | None, list[Step]]) -> Iterator[Step]:
    steps = by_block.get(block, [])
    if len({step.core for step in steps}) > 1:
        steps = _by_core(steps, by_block)
    for step in steps:
        yield step
        for inner in step.site.blocks:
            yield from _in_order(inner, by_block)


def needs(step: Step, by_block: Mapping[Block | None, list[Step]]) -> Iterator[Edge]:
    """What it reads, in its subgraphs too."""
    yield from step.reads
    for block in step.site.blocks:
        yield from block.outputs
        for inner in by_block.get(block, ()):
            yield from needs(inner, by_block)


def _by_core(steps: Sequence[Step], by_block: Mapping[Block | None, list[Step]]) -> list[Step]:
    writers = {edge: index for index, step in enumerate(steps) for edge in step.writes}
    waiting = [0] * len(steps)
    followers: list[list[int]] = [[] for _ in steps]
    ready: dict[str | None, list[int]] = {step.core: [] for step in steps}  # a heap for each core
    for index, step in enumerate(steps):
        for edge in needs(step, by_block):
            if edge in writers:
                waiting[index] += 1
                followers[writers[edge]].append(index)
        if not waiting[index]:
            ready[step.core].append(index)

    order = []
    while heaps := [heap for heap in ready.values() if heap]:
        heap = min(heaps, key=lambda each: each[0])
        while heap:
            index = heapq.heappop(heap)
            order.append(steps[index])
            for follower in followers[index]:
                waiting[follower] -= 1
                if not waiting[follower]:
                    heapq.heappush(ready[steps[follower].core], follower)
    return [*order, *(step for step, count in zip(steps, waiting) if count)]  # The rest stand in a cycle.
