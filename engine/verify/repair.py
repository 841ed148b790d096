"""Finds sizes that a sheet accepts.

With a name for each size, the rule turns its patterns and conditions into constraints. A small search then changes one
size at a time until they all hold. So nothing here reads a formula.
"""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace

from ...registry.language.values import Container, Value
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import AllOf, AnyOf, Open, Within
from .case import Case, innermost, shapes_in, with_innermost
from .compare import apply, holds, predict, size_name

MOST_ELEMENTS = 1 << 22  # of any one tensor, in or out
_SIZES = (*range(1, 17), 24, 32, 48, 64, 128)


def is_small(values: Collection[Value | None]) -> bool:
    shapes = (shape for value in values if value for shape in shapes_in(value))
    return all(math.prod(max(n, 1) for n in shape if isinstance(n, int)) <= MOST_ELEMENTS for shape in shapes)


def accepted(case: Case) -> bool:
    if not is_small(case.inputs):
        return False
    prediction = predict(case)
    return not prediction.refusal and is_small(prediction.outputs)


def with_size(case: Case, index: int, axis: int, size: int) -> Case:
    value = case.inputs[index]
    assert value
    shape = innermost(value).shape or ()
    if isinstance(value, Container) and value.shapes:
        value = replace(value, shapes=tuple(s and (*s[:axis], size, *s[axis + 1 :]) for s in value.shapes))
    return case.with_input(index, with_innermost(value, shape=(*shape[:axis], size, *shape[axis + 1 :])))


def free_sizes(case: Case) -> list[tuple[int, int, int]]:
    """The input, axis and size of each size that no list of elements fixes."""
    tensors = [(index, innermost(value)) for index, value in enumerate(case.inputs) if value]
    return [
        (index, axis, size)
        for index, tensor in tensors
        if tensor.value is None or (len(tensor.value) == 1 and any(size != 1 for size in tensor.shape or ()))
        for axis, size in enumerate(tensor.shape or ())
        if size is not None
    ]


def repaired(case: Case, chance: random.Random, keep: Collection[tuple[int, int]] = ()) -> Case | None:
    """The case, or one near it that the sheet accepts. `keep` holds the input and axis of sizes that must stay."""
    if accepted(case):
        return case
    free = {size_name(i, axis): (i, axis, size) for i, axis, size in free_sizes(case) if (i, axis) not in keep}
    if not free or not is_small(case.inputs):
        return None
    inputs = list(case.known)
    for name, (index, axis, _) in free.items():
        if value := inputs[index]:
            shape = innermost(value).shape or ()
            value = replace(value, shapes=None) if isinstance(value, Container) else value
            inputs[index] = with_innermost(
                value, shape=(*shape[:axis], dims.symbol(name), *shape[axis + 1 :]), value=None
            )
    sizes = {name: size for name, (_, _, size) in free.items()}
    prediction = apply(case, inputs, sizes)
    if prediction.refusal or not _solve([fact.condition for fact in prediction.facts.constraints], sizes, chance):
        return None
    for name, (index, axis, size) in free.items():
        case = with_size(case, index, axis, sizes[name]) if sizes[name] != size else case
    return case if accepted(case) else None


def _solve(wanted: list[Open], sizes: dict[str, int], chance: random.Random) -> bool:
    def broken(trial: dict[str, int]) -> list[Open]:
        return [condition for condition in wanted if holds(condition, trial) is False]

    changes = dict.fromkeys(sizes, 0)
    for _ in range(2 * len(wanted) + 4):
        if not (left := broken(sizes)):
            return True
        names = sorted(sizes.keys() & map(str, conditions.symbols(left[0])))
        moves = [(name, size) for name in names for size in _mending(left[0], name, sizes)]
        if not moves:  # No one size mends it, so start again from somewhere near.
            sizes[chance.choice(names)] = chance.choice(_SIZES[:8])
            continue
        chance.shuffle(moves)
        # A size that has been changed before costs more, or two constraints would pass it back and forth.
        name, size = min(moves, key=lambda move: len(broken(sizes | {move[0]: move[1]})) + 2 * changes[move[0]])
        sizes[name] = size
        changes[name] += 1
    return not broken(sizes)


def _mending(condition: Open, name: str, sizes: dict[str, int]) -> list[int]:
    """The first few numbers for `name` that make the condition hold."""
    found: list[int] = []
    for size in dict.fromkeys([*_estimates(condition, name, sizes), *_SIZES]):
        if 0 < size <= MOST_ELEMENTS and holds(condition, sizes | {name: size}):
            found.append(size)
            if len(found) == 2 or (isinstance(condition, Within) and condition.low == condition.high):
                break
    return found


def _estimates(condition: Open, name: str, sizes: dict[str, int]) -> Iterator[int]:
    """Where the condition's limits would be met, if it were linear in `name`."""
    if isinstance(condition, AllOf | AnyOf):
        for part in condition.parts:
            yield from _estimates(part, name, sizes)
    elif isinstance(condition, Within):
        with suppress(KeyError, ZeroDivisionError):
            here, step = dims.evaluate(condition.base, sizes), 64
            rise = dims.evaluate(condition.base, sizes | {name: sizes[name] + step}) - here
            for limit in (condition.low, condition.high):
                if limit is not None:
                    yield from (sizes[name] + (limit - here) * step // rise + more for more in (0, 1))
