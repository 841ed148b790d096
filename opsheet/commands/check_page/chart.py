"""The shapes of the page's chart, as SVG paths.

Step `i` of the run spans x from `i` to `i + 1`, and y goes from `HEIGHT` at the foot to 0 at the top. The browser
stretches these units to its window, so zooming only changes a `viewBox`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

HEIGHT = 1000


def areas(values: Sequence[int], colours: Sequence[int], top: int) -> dict[int, str]:
    """For each colour, the area under its steps."""
    paths: defaultdict[int, list[str]] = defaultdict(list)
    start = 0
    for colour, run in groupby(colours):
        end = start + len(list(run))
        if any(values[start:end]):
            paths[colour].append(f"M{start} {HEIGHT}{_stairs(values[start:end], top)}V{HEIGHT}Z")
        start = end
    return {colour: "".join(parts) for colour, parts in paths.items()}


def marks(steps: Iterable[int]) -> str:
    """A bar of full height at each of these steps."""
    return "".join(f"M{step} 0h1V{HEIGHT}h-1Z" for step in steps)


def _stairs(values: Sequence[int], top: int) -> str:
    heights = (HEIGHT - HEIGHT * value // top for value in values)
    return "".join(f"V{height}h{len(list(run))}" for height, run in groupby(heights))


def round_top(most: int) -> int:
    """A top for the axis of bytes, whose half is a round figure too."""
    unit = 2 ** max(most.bit_length() - 3, 1)
    return (most // unit + 1) * unit
