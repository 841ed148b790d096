"""Finds sizes that a sheet accepts.

With a name for each size, the rule turns its patterns and conditions into constraints. A small search then changes one
size at a time until they all hold. So nothing here reads a formula.
"""

from __future__ import annotations

import itertools
import math
import operator
import random
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from ...registry import dtypes
from ...registry.language.values import Container, Tensor, Value
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import AllOf, AnyOf, Open, Within
from . import lists
from .case import Case, innermost, shapes_in, with_innermost
from .compare import apply, holds, predict, size_name

MOST_ELEMENTS = 1 << 22  # of any one tensor, in or out
_MOST_DIVISOR = 4096
_SIZES = (*range(1, 17), 24, 32, 48, 64, 128)


class FreeSize(NamedTuple):
    """A size of an input that may be changed."""

    input: int
    axis: int
    size: int


class _Move(NamedTuple):
    name: str
    size: int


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


def free_sizes(case: Case) -> list[FreeSize]:
    """The sizes that no list of elements fixes."""
    found = []
    for index, value in enumerate(case.inputs):
        if value is None:
            continue
        tensor = innermost(value)
        shape = tensor.shape or ()
        is_filled = len(tensor.value or ()) == 1 and any(size != 1 for size in shape)
        if tensor.value is None or is_filled:
            found += [FreeSize(index, axis, size) for axis, size in enumerate(shape) if isinstance(size, int)]
    return found


def repaired(case: Case, chance: random.Random, keep: Collection[FreeSize] = ()) -> Case | None:
    """The case, or one near it that the sheet accepts. The sizes at the places of `keep` stay."""
    if accepted(case):
        return case
    counted = lists.with_all_outputs(case)
    if counted is not case and accepted(counted):
        return counted
    case, scalars = counted, _integer_scalars(counted)
    free = {size_name(each.input, each.axis): each for each in free_sizes(case)}
    for each in keep:
        free.pop(size_name(each.input, each.axis), None)
    if not (free or scalars) or not is_small(case.inputs):
        return None
    inputs = list(case.known)
    for name, each in free.items():
        if value := inputs[each.input]:
            inputs[each.input] = _with_name(value, each.axis, name)
    sizes = {name: each.size for name, each in free.items()}
    for index, number in scalars.items():
        sizes[f"in{index}"] = number
        inputs[index] = _with_number(case, index, dims.symbol(f"in{index}"))
    prediction = apply(case, inputs, sizes)
    if prediction.refusal or not _solve([fact.condition for fact in prediction.facts.constraints], sizes, chance):
        return None
    for name, each in free.items():
        if sizes[name] != each.size:
            case = with_size(case, each.input, each.axis, sizes[name])
    for index in scalars:
        case = case.with_input(index, _with_number(case, index, sizes[f"in{index}"]))
    if accepted(case):
        return case
    return None


def _integer_scalars(case: Case) -> dict[int, int]:
    """The number of each `scalar` input that could be a size, by its place. These are searched for as sizes are."""
    found = {}
    for index, (slot, value) in enumerate(zip(case.slots, case.known)):
        if slot.port.scalar and isinstance(value, Tensor) and value.value and dtypes.integer_range(value.dtype or ""):
            number = value.value[0]
            if isinstance(number, int) and 0 <= number <= MOST_ELEMENTS:
                found[index] = number
    return found


def _with_number(case: Case, index: int, number: dims.Dim) -> Value:
    value = case.inputs[index]
    assert value
    return Tensor(value.dtype, (), (number,))


def _with_name(value: Value, axis: int, name: str) -> Value:
    shape = innermost(value).shape or ()
    if isinstance(value, Container):
        value = replace(value, shapes=None)
    return with_innermost(value, shape=(*shape[:axis], dims.symbol(name), *shape[axis + 1 :]), value=None)


def _solve(wanted: list[Open], sizes: dict[str, int], chance: random.Random) -> bool:
    """Changes `sizes` until all the conditions hold. False if it gives up."""

    def broken(trial: dict[str, int]) -> list[Open]:
        return [condition for condition in wanted if holds(condition, trial) is False]

    def cost(move: _Move) -> int:
        """A size that has been changed before costs more, or two constraints would pass it back and forth."""
        return len(broken(sizes | {move.name: move.size})) + 2 * changes[move.name]

    changes = dict.fromkeys(sizes, 0)
    for _ in range(2 * len(wanted) + 4):
        if not (left := broken(sizes)):
            return True
        names = sorted(sizes.keys() & map(str, conditions.symbols(left[0])))
        moves = [_Move(name, size) for name in names for size in _mending(left[0], name, sizes)]
        if not moves:  # No one size mends it, so start again from somewhere near.
            sizes[chance.choice(names)] = chance.choice(_SIZES[:8])
            continue
        chance.shuffle(moves)
        best = min(moves, key=cost)
        sizes[best.name] = best.size
        changes[best.name] += 1
    return not broken(sizes)


def _mending(condition: Open, name: str, sizes: dict[str, int]) -> list[int]:
    """The first few numbers for `name` that make the condition hold."""
    found: list[int] = []
    for size in dict.fromkeys([*_estimates(condition, name, sizes), *_SIZES]):
        if 0 < size <= MOST_ELEMENTS and holds(condition, sizes | {name: size}):
            found.append(size)
            if len(found) == 2 or (isinstance(condition, Within) and condition.low == condition.high):
                break
    if not found and isinstance(condition, Within):  # `17 * a` needs a multiple of 17.
        period = range(1, min(_period(condition.base, sizes), _MOST_DIVISOR) + 1)
        found += itertools.islice((size for size in period if holds(condition, sizes | {name: size})), 1)
    return found


def _period(size: dims.Dim, sizes: dict[str, int]) -> int:
    """The largest number that the size takes a remainder by, or 0."""
    divisors = [0]

    def remainder(a: int, b: int) -> int:
        divisors.append(b)
        return a % b

    operations: dict[str, Callable[[int, int], int]] = {"+": operator.add, "*": operator.mul, "%": remainder}
    operations |= {"//": operator.floordiv, "min": min, "max": max}
    with suppress(KeyError, ZeroDivisionError):
        dims.fold(size, lambda symbol: sizes[str(symbol)], operations)
    return max(divisors)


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
