"""Whether what a sheet gives is what an example expects."""

from __future__ import annotations

import random

from ..language import operators
from ..language.scope import Scope
from ..language.values import Container, Element, Tensor, Value
from ..symbolic import conditions, dims
from ..symbolic.dims import Dim
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

_TRIALS = 2000
_LARGEST_SIZES = (3, 20, 200, 70000)  # of a trial; small sizes find the edges, and large ones the rounding


def same_type(expected: Value, actual: Value, facts: Facts) -> bool:
    if isinstance(expected, Container) and isinstance(actual, Container):
        if (expected.kind, expected.key) != (actual.kind, actual.key):
            return False
        if expected.shapes is not None and expected.shapes != actual.shapes:
            return False
        return same_type(expected.item, actual.item, facts)
    if isinstance(expected, Container) or isinstance(actual, Container) or expected.dtype != actual.dtype:
        return False
    if expected.shape is None or actual.shape is None:
        return expected.shape == actual.shape
    if len(expected.shape) != len(actual.shape):
        return False
    return all(same_size(a, b, facts) for a, b in zip(expected.shape, actual.shape))


def elements_of(tensor: Tensor, count: int) -> tuple[Element, ...]:
    return tensor.value or (UNKNOWN,) * count


def same_elements(expected: tuple[Element, ...], actual: tuple[Element, ...], facts: Facts) -> bool:
    return all(a == b or operators.equal(a, b, Scope(facts)) is True for a, b in zip(expected, actual))


def same_size(expected: Dim | None, actual: Dim | None, facts: Facts) -> bool:
    """To expect None is to expect a size that the inputs don't decide."""
    if actual is None or not facts.fresh_names.isdisjoint(dims.symbols(actual)):
        return expected in (None, actual)
    if expected is None:
        return False
    verdict = facts.equal(expected, actual)
    if isinstance(verdict, bool):
        return verdict
    return _is_zero_in_trials(dims.subtract(expected, actual), facts)


def _is_zero_in_trials(difference: Dim, facts: Facts) -> bool:
    """Two spellings may be of one size, though no proof is found. They are tried on sizes that the node allows."""
    given = [fact.condition for fact in (*facts.constraints, *facts.assumptions)]
    names = sorted(map(str, dims.symbols(difference).union(*map(conditions.symbols, given))))
    chance, was_tried = random.Random(0), False
    for _ in range(_TRIALS):
        sizes = {name: chance.randint(0, chance.choice(_LARGEST_SIZES)) for name in names}
        try:
            if all(conditions.evaluate(condition, sizes) for condition in given):
                if dims.evaluate(difference, sizes) != 0:
                    return False
                was_tried = True
        except ZeroDivisionError:
            continue
    return was_tried
