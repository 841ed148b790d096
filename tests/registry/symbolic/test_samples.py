"""The fixed choices at which a size is tried before a proof is searched for."""

from opsheet.registry.symbolic import dims, samples
from opsheet.registry.symbolic.bounds import Bounds

A, B = dims.symbol("a"), dims.symbol("b")


def test_the_values_are_those_of_the_size():
    size = dims.subtract(dims.extreme(dims.Least, [dims.floor_divide(A, 3), B, 9]), dims.multiply(A, dims.modulo(B, 4)))
    pairs = zip(samples.values(A), samples.values(B), strict=True)
    assert list(samples.values(size)) == [dims.evaluate(size, {"a": a, "b": b}) for a, b in pairs]


def test_only_the_choices_that_divide_by_zero_are_undefined():
    size = dims.add(dims.floor_divide(dims.floor_divide(A, B), 2), 1)
    assert samples.undefined(size) == {at for at, b in enumerate(samples.values(B)) if not b} != set()
    for at, (a, b) in enumerate(zip(samples.values(A), samples.values(B), strict=True)):
        assert not b or samples.values(size)[at] == a // b // 2 + 1


def test_a_choice_that_breaks_what_is_known_refutes_nothing():
    gap, bounds = dims.subtract(A, dims.floor_divide(B, 2)), Bounds()
    assert not bounds.not_negative(gap)
    bounds.narrow(dims.subtract(A, B), 0, None)
    assert Bounds(bounds).not_negative(gap)
