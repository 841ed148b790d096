"""A plainer target for a `Reshape`: 0 for a size that the input has on the same axis, and -1 for one other.

From `[batch, seq, 64]`, the target `[batch, seq, 8, 8]` becomes `[0, 0, 8, 8]`, and `[batch*seq, 64]` becomes
`[-1, 64]`. Sizes that may be 0 set the limits. A -1 can't be worked out beside one, so `[batch, seq*64]` becomes
`[0, -1]` only if `batch` is known to be at least 1. And under `allowzero`, a size that is left must not be 0, since
the new node would take it for a copy.
"""

from __future__ import annotations

from ...registry.language.values import Element, Tensor
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN
from .recipes import Sizes


def plainer(before: Sizes, target: Tensor, after: Sizes, allows_zero: bool, facts: Facts) -> Tensor | None:
    """The target for a node without `allowzero` that takes the shape `before` to `after`, or None if there is none."""

    def is_positive(size: Element) -> bool:
        return isinstance(size, int | Expr) and facts.surely_at_most(1, size)

    def is_copy(axis: int, size: Dim) -> bool:
        return axis < len(before) and facts.equal(before[axis], size) is True

    def has_room_for_rest(rest: int) -> bool:
        return all(is_positive(size) for axis, size in enumerate(after) if axis != rest)

    asked = list(target.value or [UNKNOWN] * len(after))
    if len(asked) != len(after):
        return None
    left = []  # the axes that are neither a number nor a copy
    for axis, size in enumerate(after):
        if isinstance(size, int) and size > 0:
            asked[axis] = size
        elif is_copy(axis, size):
            asked[axis] = 0
        else:
            left.append(axis)

    # One that stays as it was asked for must be positive, or it might be a second -1 when the model runs.
    unsure = [axis for axis in left if not is_positive(asked[axis])]
    rest = None
    if len(unsure) <= 1:
        rest = next(filter(has_room_for_rest, unsure or reversed(left)), None)
    if rest is not None:
        asked[rest] = -1
    elif allows_zero and unsure:
        return None
    if not all(isinstance(size, int | Expr) for size in asked):
        return None
    return Tensor("int64", (len(asked),), tuple(asked))
