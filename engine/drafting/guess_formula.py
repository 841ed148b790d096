"""The simplest formula for an output that fits every node of an op.

The axes of the inputs get names: `a0, a1, …` for the first input, `b0, …` for the second. For each axis of the
output, formulas over those names and the attributes are then tried, the simplest first. The first one that gives the
declared size in all nodes wins. For a node that makes `[N, 12]` from `[N, 6]`, that gives `[a0, 2 * a1]`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, TypeAlias

from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim

Shape: TypeAlias = tuple[Dim | None, ...]
Column: TypeAlias = tuple[Dim, ...]  # one size in each node

_MOST_AXES = 24  # that formulas are made from
_MOST_ITEMS = 8  # of a list attribute


@dataclass(frozen=True, slots=True)
class Evidence:
    """The nodes whose output shape is declared. Each sequence has an entry for each of them."""

    outputs: Sequence[Shape]
    inputs: Mapping[str, Sequence[Shape]]  # the inputs whose shape is known in all of them
    attributes: Mapping[str, Sequence[object]]  # likewise


@dataclass(frozen=True, slots=True)
class Guess:
    """`items` is the output's pattern. `axes` has the inputs whose axes it names, with the pattern of each."""

    items: list[str]
    axes: dict[str, list[str]]


class _InputAxis(NamedTuple):
    input: str
    position: int  # in the input's pattern
    name: str
    sizes: Column  # with None where a node does not declare it


class _Candidate(NamedTuple):
    text: str
    names: list[str]  # of the axes that it reads
    sizes: Column


def guess(evidence: Evidence, taken: set[str]) -> Guess | None:
    """None if no axis has a formula. `taken` holds the names that those of axes must avoid."""
    for key, shapes in evidence.inputs.items():
        if list(shapes) == list(evidence.outputs):
            whole = f"*{_unused(f'{key}_dims', taken)}"
            return Guess([whole], {key: [whole]})
    patterns = {
        key: [_unused(f"{stem}{axis}", taken) for axis in range(len(shapes[0]))]
        for stem, (key, shapes) in zip("abcdefgh", evidence.inputs.items())
        if _have_one_rank(shapes)
    }
    items: list[str] = []
    used_inputs: set[str] = set()
    open_axes = len(evidence.outputs[0])
    if not _have_one_rank(evidence.outputs):  # Then only the last axis can differ from an input's.
        if (leader := _input_with_same_lead(evidence)) is None:
            return None
        lead = f"*{_unused(f'{leader}_lead', taken)}"
        patterns[leader] = [lead, _unused(f"{leader}_last", taken)]
        items, used_inputs, open_axes = [lead], {leader}, 1

    axes = list(_named_axes(patterns, evidence))
    first_input = next(iter(patterns), None)
    numbers = _attribute_numbers(evidence.attributes)
    spent: set[str] = set()
    for from_end in range(-open_axes, 0):
        wanted = tuple(shape[from_end] for shape in evidence.outputs)
        # Likeliest is an axis that no formula has read yet, at the same position, of the first input.
        near = sorted(
            axes, key=lambda axis: (axis.name in spent, axis.position != len(items), axis.input != first_input)
        )
        found = next((each for each in _candidates(near, numbers, wanted) if each.sizes == wanted), None)
        if found is None:
            items.append("_")
            continue
        items.append(found.text)
        spent.update(found.names)
        used_inputs.update(axis.input for axis in axes if axis.name in found.names)
    if set(items) == {"_"}:
        return None
    return Guess(items, {key: patterns[key] for key in used_inputs})


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _have_one_rank(shapes: Sequence[Shape]) -> bool:
    return len(set(map(len, shapes))) == 1


def _input_with_same_lead(evidence: Evidence) -> str | None:
    """The first input that has the output's shape in each node, but for the last axis."""
    for key, shapes in evidence.inputs.items():
        if all(given and made and given[:-1] == made[:-1] for given, made in zip(shapes, evidence.outputs)):
            return key
    return None


def _named_axes(patterns: Mapping[str, list[str]], evidence: Evidence) -> Iterator[_InputAxis]:
    for key, pattern in patterns.items():
        for position, name in enumerate(pattern):
            if not name.startswith("*"):
                sizes = tuple(shape[position - len(pattern)] for shape in evidence.inputs[key])
                yield _InputAxis(key, position, name, sizes)


def _attribute_numbers(attributes: Mapping[str, Sequence[object]]) -> dict[str, Column]:
    """Each int attribute and each item of a list of ints, by its text in a formula."""
    numbers: dict[str, Column] = {}
    for name, values in attributes.items():
        lists = [value for value in values if isinstance(value, list) and all(type(item) is int for item in value)]
        if all(type(value) is int for value in values):
            numbers[name] = tuple(values)
        elif len(lists) == len(values):
            for index in range(min(_MOST_ITEMS, *map(len, lists))):
                numbers[f"{name}[{index}]"] = tuple(value[index] for value in lists)
    return {name: column for name, column in numbers.items() if set(column) - {0, 1}}  # A flag explains nothing.


def _candidates(axes: Sequence[_InputAxis], numbers: Mapping[str, Column], wanted: Column) -> Iterator[_Candidate]:
    """Formulas, the simplest first. A constant may match an axis by chance, so it gets only the likeliest one."""
    if None in wanted:
        return
    axes = [axis for axis in axes[:_MOST_AXES] if None not in axis.sizes]
    is_one = set(wanted) == {1}
    is_constant = len(set(wanted)) == 1 and isinstance(wanted[0], int)

    for axis in axes[:1] if is_one else axes:
        yield _Candidate(axis.name, [axis.name], axis.sizes)
    for name, column in numbers.items():
        yield _Candidate(name, [], column)
    if is_one:
        yield _Candidate("1", [], wanted)

    axes = [axis for axis in axes if set(axis.sizes) != {1}]
    for axis in axes:
        yield from _with_attributes(axis, numbers)
    if is_constant:
        for axis in axes[:1]:
            yield from _scaled(axis)
        yield _Candidate(str(wanted[0]), [], wanted)
    else:
        for axis in axes:
            yield from _scaled(axis, towards=wanted[0])
    for a, b in combinations(axes, 2):
        yield _Candidate(f"{a.name} + {b.name}", [a.name, b.name], tuple(map(dims.add, a.sizes, b.sizes)))
        yield _Candidate(f"{a.name} * {b.name}", [a.name, b.name], tuple(map(dims.multiply, a.sizes, b.sizes)))


def _with_attributes(axis: _InputAxis, numbers: Mapping[str, Column]) -> Iterator[_Candidate]:
    name, sizes = axis.name, axis.sizes
    squares = {f"{text} ** 2": tuple(k * k for k in column) for text, column in numbers.items()}
    for text, column in {**numbers, **squares}.items():
        yield _Candidate(f"{name} * {text}", [name], tuple(map(dims.multiply, sizes, column)))
        if 0 not in column:
            yield _Candidate(f"{name} // {text}", [name], tuple(map(dims.floor_divide, sizes, column)))
        yield _Candidate(f"{name} + {text}", [name], tuple(map(dims.add, sizes, column)))


def _scaled(axis: _InputAxis, towards: Dim | None = None) -> Iterator[_Candidate]:
    """The axis times and over each small number, and the number that gives the size `towards` in the first node."""
    name, sizes = axis.name, axis.sizes
    factors = list(range(2, 9))
    if towards is not None and sizes[0] != 0 and isinstance(ratio := dims.exact_quotient(towards, sizes[0]), int):
        factors.append(ratio)
    for k in dict.fromkeys(factors):
        yield _Candidate(f"{k} * {name}", [name], tuple(dims.multiply(size, k) for size in sizes))
        if k != 0 and all(not isinstance(size, int) or size % k == 0 for size in sizes):
            yield _Candidate(f"{name} // {k}", [name], tuple(dims.floor_divide(size, k) for size in sizes))
