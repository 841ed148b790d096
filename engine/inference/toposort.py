"""Sorts nodes that are out of order, and finds cycles and names that nothing defines."""

from __future__ import annotations

import heapq

from ...registry.diagnostics import Diagnostic, a_note, an_error, did_you_mean
from ...registry.language.values import NOTHING_KNOWN
from ..model import protos
from .frame import Frame
from .node_context import at_node


def sort_from(start: int, frame: Frame, report: list[Diagnostic]) -> list[int]:
    """An order for the nodes from `start` on. What can't be computed is reported, and set to unknown."""
    nodes, values = frame.nodes, frame.values
    maker = {name: index for index in range(start, len(nodes)) for name in nodes[index].output if name}
    needs: dict[int, set[int]] = {}
    users: dict[int, list[int]] = {}
    undefined = 0
    for index in range(start, len(nodes)):
        node = nodes[index]
        for name in node.input:
            if name not in maker and not values.sees(name):
                undefined += 1
                help = ""
                if undefined < 5 and len(nodes) < 20_000:  # The search is slow.
                    help = did_you_mean(name, [*values, *maker])
                missing = an_error("undefined-tensor", f"nothing defines the input `{name}`", help=help, tensor=name)
                report.append(at_node(missing, frame, node))
                values[name] = NOTHING_KNOWN
        needs[index] = {maker[name] for name in (*node.input, *protos.outer_names(node)) if name in maker}
        for earlier in needs[index]:
            users.setdefault(earlier, []).append(index)
    order: list[int] = []
    ready = [index for index, earlier in needs.items() if not earlier]

    def release(index: int) -> None:
        del needs[index]
        for user in users.get(index, ()):
            if user in needs:
                needs[user].discard(index)
                if not needs[user]:
                    heapq.heappush(ready, user)

    while needs:
        if ready:
            if (index := heapq.heappop(ready)) in needs:
                order.append(index)
                release(index)
            continue
        cycle = _cycle(needs)
        steps = " → ".join(f"{nodes[i].op_type} `{protos.label(nodes[i])}`" for i in [*cycle[:6], cycle[0]])
        cause = f"these nodes form a cycle, each reading the next one's output: {steps}"
        report.append(at_node(an_error("cycle", cause), frame, nodes[cycle[0]]))
        for index in cycle:
            values.update(dict.fromkeys(filter(None, nodes[index].output), NOTHING_KNOWN))
            release(index)
    if order != sorted(order):
        message = "it stands before a node whose output it reads, so the nodes were sorted"
        report.append(at_node(a_note("unsorted", message), frame, nodes[start]))
    return order


def _cycle(needs: dict[int, set[int]]) -> list[int]:
    path: dict[int, None] = {}
    index = next(iter(needs))
    while index not in path:
        path[index] = None
        index = min(needs[index])
    return list(path)[list(path).index(index) :]
