"""What onnxruntime-qnn gives up again, after it has judged each node.

It is not offered subgraphs, so it takes an `If` with all that is in it, or none of that. It then cuts its nodes into
partitions, and drops one that is a lone converter.

The cutting has a flaw. A node waits for as many tensors as it has inputs from other nodes, and not for those that its
subgraphs read from outside. Take `a = Tanh(Relu(x)); y = Loop() {reads a}; z = Add(a, y)`. The Loop is passed at once,
so the other three make one partition, which needs the Loop in its middle. ONNX Runtime refuses such a partition, and
with it all the others. (Seen in onnxruntime-qnn 2.7.0, with ONNX Runtime 1.32.)
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from .choose_core import Outcome
from .graph import Site
from .steps import Step, needs, steps_by_block

Reasons = dict[Site, str]  # why the core gives up each node
_Links = Mapping[Step, list[Step]]


def split_subgraphs(outcomes: Mapping[Site, Outcome], core: str) -> Reasons:
    """The core's nodes in subgraphs that it can't take whole, and the nodes that own these."""
    families: defaultdict[Site, list[Site]] = defaultdict(list)
    for site in outcomes:
        if site.block and not site.is_data:
            families[_outermost(site)].append(site)
    reasons: Reasons = {}
    for owner, inner in families.items():
        left_out = next((site for site in (owner, *inner) if outcomes[site].core != core), None)
        if left_out is None:
            continue
        reason = f"it takes `{owner.label}` and its subgraphs only as a whole, and does not take `{left_out.label}`"
        reasons |= dict.fromkeys((owner, *inner), reason)
    return {site: reason for site, reason in reasons.items() if outcomes[site].core == core}


def _outermost(site: Site) -> Site:
    while site.block:
        site = site.block.owner
    return site


def lost_partitions(outcomes: Mapping[Site, Outcome], core: str) -> Reasons:
    """The nodes of the partitions that the core makes, but does not get."""
    if not any(site.blocks or (site.op.converts and not each.taken_into) for site, each in outcomes.items()):
        return {}
    by_block = steps_by_block(outcomes)
    steps = by_block.get(None, [])
    writers = {edge: step for step in steps for edge in step.writes}
    counted = {step: sum(edge in writers for edge in step.reads) for step in steps}
    sources: dict[Step, list[Step]] = {}
    followers: dict[Step, list[Step]] = {step: [] for step in steps}
    for step in steps:
        captured = dict.fromkeys(edge for edge in needs(step, by_block) if edge not in step.reads)
        sources[step] = [writers[edge] for edge in (*step.reads, *captured) if edge in writers]
        for source in sources[step]:
            followers[source].append(step)

    partitions = list(_cut(counted, followers, core))
    numbers = {step: number for number, partition in enumerate(partitions) for step in partition}
    for step in steps:
        if not step.site.blocks or step.core == core:
            continue
        if _reached(step, sources, numbers) & _reached(step, followers, numbers):
            reason = (
                f"it overlooks what the subgraphs of `{step.site.label}` read from outside, and makes a partition with "
                "that node in its middle. ONNX Runtime then gives it no node at all"
            )
            return {site: reason for site, each in outcomes.items() if each.core == core}
    lone = [first.site for first, *others in partitions if not others and _is_converter(first)]
    return dict.fromkeys(lone, "it makes no partition of this node alone, and no other of its nodes can join it")


def _is_converter(step: Step) -> bool:
    return all(site is step.site or site.is_data for site in step.sites) and step.site.op.converts


def _cut(counted: Mapping[Step, int], followers: _Links, core: str) -> Iterator[list[Step]]:
    """Breadth first. Another core's step waits for the next partition if it reads from this one."""
    waiting = dict(counted)
    ready = deque(step for step, count in counted.items() if not count)
    while ready:
        partition: list[Step] = []
        border: set[Step] = set()
        later: deque[Step] = deque()
        while ready:
            step = ready.popleft()
            if step.core == core:
                partition.append(step)
                border.update(followers[step])
            elif step in border:
                later.append(step)
                continue
            for follower in followers[step]:
                waiting[follower] -= 1
                if waiting[follower] == 0:
                    ready.append(follower)
        if partition:
            yield partition
        ready = later


def _reached(start: Step, links: _Links, numbers: Mapping[Step, int]) -> set[int]:
    """The partitions that these links lead to, in any number of moves."""
    seen: set[Step] = set()
    left = [start]
    while left:
        new = set(links[left.pop()]) - seen
        seen |= new
        left += new
    return {numbers[step] for step in seen if step in numbers}
