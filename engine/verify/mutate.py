"""Cases from cases: one random change, or every step towards a smaller one."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...registry import dtypes
from ...registry.language.values import Tensor
from ...registry.rules.rule import Rule
from . import generate
from .case import Case, innermost, slots_of, trimmed
from .compare import predict
from .repair import accepted, free_sizes, is_small, repaired, with_size


def resized(case: Case, chance: random.Random) -> tuple[Case, list[tuple[int, int]]]:
    """The case with one size changed, and where. The sheet may refuse it."""
    if not (sizes := free_sizes(case)):
        return case, []
    index, axis, size = chance.choice(sizes)
    new = chance.choice(
        [generate.draw_size(chance, 0.15), generate.draw_size(chance), size + 1, 2 * size, max(size - 1, 1)]
    )
    return with_size(case, index, axis, new), [(index, axis)]


def _size(case: Case, chance: random.Random) -> Case | None:
    case, changed = resized(case, chance)
    return repaired(case, chance, changed)


def _rank(case: Case, chance: random.Random) -> Case | None:
    """Adds or drops an axis of one input, or of all that have its rank."""
    tensors = {i: v for i, v in enumerate(case.inputs) if isinstance(v, Tensor) and v.value is None}
    if not tensors:
        return None
    first = chance.choice(list(tensors))
    rank, together = len(tensors[first].shape or ()), chance.random() < 0.6
    axis, added = chance.randint(0, rank), [generate.draw_size(chance)] * (chance.random() < 0.5)
    for index, tensor in tensors.items():
        if index == first or (together and len(tensor.shape or ()) == rank):
            shape = tensor.shape or ()
            case = case.with_input(index, replace(tensor, shape=(*shape[:axis], *added, *shape[axis + (not added) :])))
    return case


def _elements(case: Case, chance: random.Random) -> Case | None:
    """Changes an element of a short tensor: these are the axes, the counts and the scales."""
    short = [(i, v) for i, v in enumerate(case.known) if isinstance(v, Tensor) and v.value and len(v.value) <= 8]
    short = [(i, v) for i, v in short if v.dtype != "string" and len(v.shape or ()) <= 1]
    if not short:
        return replace(case, salt=chance.getrandbits(32))
    index, tensor = chance.choice(short)
    elements = list(tensor.value or ())
    at = chance.randrange(len(elements))
    if limits := dtypes.integer_range(tensor.dtype or ""):
        near = chance.choice([elements[at] - 1, elements[at] + 1, -elements[at], chance.randint(-3, 8)])
        elements[at] = min(max(near, limits[0]), limits[1], 2**63 - 1)
    else:
        elements[at] = not elements[at] if tensor.dtype == "bool" else chance.choice([0.5, 0.7, 1.0, 1.5, 2.0, 3.0])
    return case.with_input(index, replace(tensor, value=tuple(elements)))


def _dtype(case: Case, chance: random.Random) -> Case | None:
    if not (present := [index for index, value in enumerate(case.inputs) if value]):
        return None
    index = chance.choice(present)
    return generate.with_dtype(case, index, chance.choice(generate.allowed_dtypes(case.rule, case.slots[index])))


def _attribute(case: Case, chance: random.Random) -> Case | None:
    if not (declared := case.rule.signature.attributes):
        return None
    name = chance.choice(list(declared))
    if name in case.attributes and not declared[name].required and chance.random() < 0.2:
        return case.with_attribute(name, None)
    return case.with_attribute(name, generate.draw_attribute(case, declared[name], chance))


def _presence(case: Case, chance: random.Random) -> Case | None:
    """Adds or drops an optional input, or one tensor of a variadic one."""
    declared = case.rule.signature.inputs
    slots = slots_of(declared, max(len(case.inputs), len(declared)))
    if not (places := [index for index, slot in enumerate(slots) if slot.optional or slot.variadic]):
        return None
    index = chance.choice(places)
    if index >= len(case.inputs) or not case.inputs[index]:
        donors = (generate.from_patterns(case.rule, chance) for _ in range(8))
        value = next((d.inputs[index] for d in donors if index < len(d.inputs) and d.inputs[index]), None)
        twins = [
            v
            for v, s in zip(case.inputs, slots)
            if v and generate.type_variable(s) == generate.type_variable(slots[index])
        ]
        if twins and isinstance(value, Tensor):
            value = replace(value, dtype=twins[0].dtype)
        case = case.with_input(index, value)
        others = [(i, axis) for i, axis, _ in free_sizes(case) if i != index]
        return repaired(case, chance, others) or case
    if slots[index].variadic:
        twice = case.inputs[index : index + 1] * chance.choice([0, 2])
        return replace(case, inputs=(*case.inputs[:index], *twice, *case.inputs[index + 1 :]))
    return case.with_input(index, None)


def _outputs(case: Case, chance: random.Random) -> Case | None:
    outputs = generate.from_patterns(case.rule, chance).outputs
    return replace(case, outputs=outputs)


_CHANGES: list[Callable[[Case, random.Random], Case | None]] = [
    *[_size, _attribute] * 3,
    *[_elements, _presence] * 2,
    *[_rank, _dtype, _outputs],
]


def varied(case: Case, chance: random.Random) -> Case | None:
    """A case near this one that the sheet accepts, if one is found."""
    for _ in range(chance.choice([1, 1, 2, 3])):
        case = (chance.choice(_CHANGES)(case, chance) if is_small(case.inputs) else None) or case
    return repaired(case, chance)


def at_opset(case: Case, rule: Rule) -> Case:
    """The same node at another version, where an input may be an attribute, and an attribute may not exist."""
    slots, declared = rule.signature.inputs, rule.signature.attributes
    count = len(case.inputs) if any(slot.variadic for slot in slots) else len(slots)
    attributes = {name: value for name, value in case.attributes.items() if name in declared}
    for port, value in list(zip(rule.sheet.inputs, case.known))[count:]:
        if port.name in declared and isinstance(value, Tensor) and value.value:
            is_list = declared[port.name].type in ("ints", "floats")
            attributes[port.name] = list(value.value) if is_list else value.value[0]
    outputs = case.outputs[: None if any(s.variadic for s in rule.signature.outputs) else len(rule.signature.outputs)]
    return replace(case, rule=rule, inputs=trimmed(case.inputs[:count]), attributes=attributes, outputs=outputs)


def with_plain_flags(case: Case) -> Case:
    """An int attribute that the sheet uses as a flag is 0 or 1. Kernels differ on other values, which no model has."""

    def outcome(name: str, value: int) -> object:
        return predict(case.with_attribute(name, value)).outputs

    for name, value in case.attributes.items():
        attribute = case.rule.signature.attributes.get(name)
        odd = attribute and attribute.type == "int" and not attribute.choices and value not in (0, 1)
        if odd and (on := outcome(name, 1)) != outcome(name, 0) and on == outcome(name, value) == outcome(name, 1000):
            case = case.with_attribute(name, 1)
    return case


def _smaller(case: Case) -> Iterator[Case]:
    declared, slots = case.rule.signature.attributes, case.slots
    yield from (case.with_attribute(name, None) for name in case.attributes if not declared[name].required)
    for index, value in reversed(list(enumerate(case.inputs))):
        if value and slots[index].variadic:
            yield replace(case, inputs=case.inputs[:index] + case.inputs[index + 1 :])
        elif value and slots[index].optional:
            yield case.with_input(index, None)
    last = slots_of(case.rule.signature.outputs, len(case.outputs))[-1:]
    if any(case.outputs[:-1]) and last and (last[0].optional or last[0].variadic):
        yield replace(case, outputs=trimmed(case.outputs[:-1]))
    sizes = free_sizes(case)
    tensors = {i: v for i, v in enumerate(case.inputs) if isinstance(v, Tensor) and v.value is None}
    for index, axis, _ in sizes:
        if index in tensors:
            alike = [i for i, tensor in tensors.items() if len(tensor.shape or ()) == len(tensors[index].shape or ())]
            yield from (_without_axis(case, group, axis) for group in (alike, [index]))
    for index, axis, size in sizes:
        for new in sorted({1, 2, 3, size // 2, size - 1} - {0}) if size else [1]:
            if new < size or not size:
                together = case
                for other, other_axis, _ in (place for place in sizes if place[2] == size):
                    together = with_size(together, other, other_axis, new)
                alone = with_size(case, index, axis, new)
                yield from (together, alone, repaired(alone, random.Random(0), [(index, axis)]) or alone)
    for name, value in case.attributes.items():
        for lower in _lower(value):
            yield (lowered := case.with_attribute(name, lower))
            yield repaired(lowered, random.Random(0)) or lowered
    for index, value in enumerate(case.inputs):
        if isinstance(value, Tensor) and value.value and len(value.value) <= 8:
            yield from (case.with_input(index, replace(value, value=tuple(lower))) for lower in _lower([*value.value]))
    yield from (generate.with_dtype(case, i, "float32") for i, value in enumerate(case.inputs) if value)


def _lower(value: Any) -> list[Any]:
    """An int, or a list with one of its ints, nearer to 1."""
    if isinstance(value, list):
        return [[*value[:at], lower, *value[at + 1 :]] for at, item in enumerate(value) for lower in _lower(item)]
    return sorted({1, value // 2, value - 1}) if type(value) is int and value > 1 else []


def _without_axis(case: Case, indices: Sequence[int], axis: int) -> Case:
    for index in indices:
        if isinstance(tensor := case.inputs[index], Tensor) and tensor.shape:
            case = case.with_input(index, replace(tensor, shape=tensor.shape[:axis] + tensor.shape[axis + 1 :]))
    return case


def _weight(case: Case) -> tuple[int, ...]:
    tensors = [innermost(value) for value in case.inputs if value]
    sizes = [size for tensor in tensors for size in tensor.shape or ()]
    lists = [*(v if isinstance(v, list) else [v] for v in case.attributes.values()), *(t.value or () for t in tensors)]
    return (
        len(tensors) + len(case.attributes) + len(case.outputs),
        sizes.count(0),  # A fault that needs no empty tensor is clearer without one.
        len(sizes),
        sum(size or 0 for size in sizes),
        sum(abs(number) for numbers in lists for number in numbers if type(number) is int),
        sum(tensor.dtype != "float32" for tensor in tensors),
    )


def shrunk(case: Case, fails: Callable[[Case], bool], tries: int) -> Case:
    """The smallest case found, in at most `tries` runs, that the sheet accepts and that still fails."""
    seen = set()
    while True:
        for other in _smaller(case):
            if _weight(other) < _weight(case) and accepted(other) and other.key not in seen:
                seen.add(other.key)
                if len(seen) > tries:
                    return case
                if fails(other):
                    case = other
                    break
        else:
            return case
