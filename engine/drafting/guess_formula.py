"""The simplest formula for an output that fits every node of an op."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim

Shape = tuple[Any, ...]
Column = tuple[Dim, ...]  # one size in each node


@dataclass(frozen=True, slots=True)
class Evidence:
    """The nodes whose output shape is declared. Each sequence has an entry for each of them."""

    outputs: Sequence[Shape]
    inputs: Mapping[str, Sequence[Shape]]  # the inputs whose shape is known in all of them
    attributes: Mapping[str, Sequence[Any]]  # likewise


@dataclass(frozen=True, slots=True)
class Guess:
    """`items` is the output's pattern. `axes` has the inputs whose axes it names, with the pattern of each."""

    items: list[str]
    axes: dict[str, list[str]]


def guess(evidence: Evidence, taken: set[str]) -> Guess | None:
    def name(text: str) -> str:
        return name(f"{text}_") if text in taken else text

    outputs = evidence.outputs
    for key, shapes in evidence.inputs.items():
        if list(shapes) == list(outputs):
            return Guess([f"*{name(f'{key}_dims')}"], {key: [f"*{name(f'{key}_dims')}"]})
    patterns = {
        key: [name(f"{stem}{axis}") for axis in range(len(shapes[0]))]
        for stem, (key, shapes) in zip("abcdefgh", evidence.inputs.items())
        if len(set(map(len, shapes))) == 1
    }
    lead: list[str] = []
    if len(set(map(len, outputs))) > 1:  # of several ranks, only the last axis can differ from an input's
        for key, shapes in evidence.inputs.items():
            if all(a and b and a[:-1] == b[:-1] for a, b in zip(shapes, outputs)):
                lead = [f"*{name(f'{key}_lead')}"]
                patterns[key] = [*lead, name(f"{key}_last")]
                break
        else:
            return None
    sizes = {
        (key, axis): (pattern[axis], tuple(shape[axis - len(pattern)] for shape in evidence.inputs[key]))
        for key, pattern in patterns.items()
        for axis in range(len(pattern))
        if pattern[axis][0] != "*"
    }
    items, used, spent = list(lead), {key for key in patterns if patterns[key][:1] == lead and lead}, set[str]()
    rank = 1 if lead else len(outputs[0])
    for axis in range(rank):
        wanted = tuple(shape[axis - rank] for shape in outputs)
        near = sorted(
            sizes, key=lambda at: (sizes[at][0] in spent, at[1] != axis + len(lead), at[0] != next(iter(patterns)))
        )
        candidates = _candidates([sizes[at] for at in near], evidence.attributes, wanted)
        text, names = next(((text, names) for text, names, column in candidates if column == wanted), ("_", []))
        items.append(text)
        spent.update(names)
        used |= {at[0] for at in sizes if sizes[at][0] in names}
    return Guess(items, {key: patterns[key] for key in used}) if set(items) != {"_"} else None


def _candidates(
    sizes: Sequence[tuple[str, Column]], attributes: Mapping[str, Sequence[Any]], wanted: Column
) -> Iterator[tuple[str, list[str], Column]]:
    """Formulas, the simplest first, each with the dims that it names and its value in each node."""
    if None in wanted:
        return
    sizes = [(name, column) for name, column in sizes[:24] if None not in column]
    numbers: dict[str, tuple[int, ...]] = {}
    for name, values in attributes.items():
        if all(type(value) is int for value in values):
            numbers[name] = tuple(values)
        elif all(isinstance(value, list) and all(type(item) is int for item in value) for value in values):
            numbers |= {f"{name}[{i}]": tuple(value[i] for value in values) for i in range(min(8, *map(len, values)))}
    numbers = {name: column for name, column in numbers.items() if set(column) - {0, 1}}  # a flag explains nothing
    is_one = set(wanted) == {1}
    yield from ((name, [name], column) for name, column in sizes[: 1 if is_one else None])
    yield from ((name, [], column) for name, column in numbers.items())
    if is_one:
        yield "1", [], wanted
    sizes = [(name, column) for name, column in sizes if set(column) != {1}]
    factors = numbers | {f"{name} ** 2": tuple(k * k for k in column) for name, column in numbers.items()}
    for name, column in sizes:
        for text, factor in factors.items():
            yield f"{name} * {text}", [name], tuple(map(dims.multiply, column, factor))
            if all(factor):
                yield f"{name} // {text}", [name], tuple(map(dims.floor_divide, column, factor))
            yield f"{name} + {text}", [name], tuple(map(dims.add, column, factor))
    is_constant = len(set(wanted)) == 1 and isinstance(wanted[0], int)
    for name, column in sizes[: 1 if is_constant else None]:
        ratio = dims.exact_quotient(wanted[0], column[0]) if column[0] != 0 else None
        for k in dict.fromkeys([*range(2, 9), *([ratio] if isinstance(ratio, int) and not is_constant else [])]):
            yield f"{k} * {name}", [name], tuple(dims.multiply(size, k) for size in column)
            if all(not isinstance(size, int) or not size % k for size in column):
                yield f"{name} // {k}", [name], tuple(dims.floor_divide(size, k) for size in column)
    if is_constant:
        yield str(wanted[0]), [], wanted
    for index, (name, column) in enumerate(sizes):
        for other, second in sizes[index + 1 :]:
            yield f"{name} + {other}", [name, other], tuple(map(dims.add, column, second))
            yield f"{name} * {other}", [name, other], tuple(map(dims.multiply, column, second))
