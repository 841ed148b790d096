"""Cases from cases: one random change, or every step towards a smaller one."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ...registry import dtypes
from ...registry.language.values import Tensor, Value
from ...registry.rules.rule import Rule
from ...registry.sheets.signature import Slot, positions
from . import generate, lists
from .case import Case, Setting, as_list, innermost, numbers_in, slots_at, trimmed
from .compare import predict
from .repair import FreeSize, accepted, free_sizes, is_small, repaired, with_size


def resized(case: Case, chance: random.Random) -> tuple[Case, list[FreeSize]]:
    """The case with one size changed, and which. The sheet may refuse it."""
    if not (sizes := free_sizes(case)):
        return case, []
    old = chance.choice(sizes)
    drawn = [generate.draw_size(chance, 0.15), generate.draw_size(chance)]
    new = chance.choice([*drawn, old.size + 1, 2 * old.size, max(old.size - 1, 1)])
    return with_size(case, old.input, old.axis, new), [old]


def _tensors_without_elements(case: Case) -> dict[int, Tensor]:
    return {index: each for index, each in enumerate(case.inputs) if isinstance(each, Tensor) and each.value is None}


def _size(case: Case, chance: random.Random) -> Case | None:
    case, changed = resized(case, chance)
    return repaired(case, chance, changed)


def _rank(case: Case, chance: random.Random) -> Case | None:
    """Adds or drops an axis of one input, or of all that have its rank."""
    tensors = _tensors_without_elements(case)
    if not tensors:
        return None
    first = chance.choice(list(tensors))
    rank, together = len(tensors[first].shape or ()), chance.random() < 0.6
    axis, size = chance.randint(0, rank), generate.draw_size(chance)
    adds = chance.random() < 0.5
    for index, tensor in tensors.items():
        if index == first or (together and len(tensor.shape or ()) == rank):
            shape = tensor.shape or ()
            if adds:
                case = case.with_input(index, replace(tensor, shape=(*shape[:axis], size, *shape[axis:])))
            else:
                case = case.with_input(index, replace(tensor, shape=(*shape[:axis], *shape[axis + 1 :])))
    return case


def _plain(tensor: Tensor) -> list[Any]:
    """The elements of a case's tensor, which are plain numbers or text, and never symbolic."""
    return list(tensor.value or ())


def _elements(case: Case, chance: random.Random) -> Case | None:
    """Changes an element of a short tensor: these are the axes, the counts and the scales."""
    short = [(i, v) for i, v in enumerate(case.known) if isinstance(v, Tensor) and v.value and len(v.value) <= 8]
    short = [(i, v) for i, v in short if v.dtype != "string" and len(v.shape or ()) <= 1]
    if not short:
        return replace(case, salt=chance.getrandbits(32))
    index, tensor = chance.choice(short)
    elements = _plain(tensor)
    at = chance.randrange(len(elements))
    if limits := dtypes.integer_range(tensor.dtype or ""):
        near = chance.choice([elements[at] - 1, elements[at] + 1, -elements[at], chance.randint(-3, 8)])
        low, high = limits
        elements[at] = min(max(near, low), high, 2**63 - 1)
    elif tensor.dtype == "bool":
        elements[at] = not elements[at]
    else:
        elements[at] = chance.choice([0.5, 0.7, 1.0, 1.5, 2.0, 3.0])
    return case.with_input(index, replace(tensor, value=tuple(elements)))


def _dtype(case: Case, chance: random.Random) -> Case | None:
    if not (present := [index for index, value in enumerate(case.inputs[: len(case.slots)]) if value]):
        return None
    index = chance.choice(present)
    return generate.with_dtype(case, index, chance.choice(generate.allowed_dtypes(case.rule, case.slots[index])))


def _attribute(case: Case, chance: random.Random) -> Case | None:
    if not (declared := case.rule.signature.attributes):
        return None
    name = chance.choice(list(declared))
    if name in case.attributes and not declared[name].required and chance.random() < 0.2:
        changed = case.with_attribute(name, None)
    else:
        changed = case.with_attribute(name, generate.draw_attribute(case, declared[name], chance))
    if not changed.rule.is_for(changed.attributes):
        return None
    if lists.is_counted(case.rule):  # The attribute may be a count.
        options = list(lists.relisted(changed, case.groups))
        return min(options, key=lambda other: abs(len(other.inputs) - len(case.inputs)), default=None)
    return changed


def _lengths(case: Case, chance: random.Random) -> Case | None:
    """For lists with a `count`: changes their lengths together, and may add or drop an optional input."""
    groups = case.groups
    index = chance.randrange(len(groups))
    if case.rule.signature.inputs[index].optional:
        groups[index] = generate.from_patterns(case.rule, chance).groups[index]
    return chance.choice([*lists.relisted(case, groups), case])


def _presence(case: Case, chance: random.Random) -> Case | None:
    """Adds or drops an optional input, or one tensor of a variadic one."""
    if lists.is_counted(case.rule):
        return _lengths(case, chance)
    declared = case.rule.signature.inputs
    slots = slots_at(declared, positions(declared, max(len(case.inputs), len(declared))))
    if not (places := [index for index, slot in enumerate(slots) if slot.optional or slot.variadic]):
        return None
    index = chance.choice(places)
    if not _has_input(case, index):
        return _with_new_input(case, index, slots, chance)
    if slots[index].variadic:
        none_or_two = (case.inputs[index],) * chance.choice([0, 2])
        return replace(case, inputs=(*case.inputs[:index], *none_or_two, *case.inputs[index + 1 :]))
    return case.with_input(index, None)


def _has_input(case: Case, index: int) -> bool:
    return index < len(case.inputs) and case.inputs[index] is not None


def _with_new_input(case: Case, index: int, slots: Sequence[Slot], chance: random.Random) -> Case:
    """The input comes from a new case, and is fitted to the others: first its dtype, then its sizes."""
    donors = (generate.from_patterns(case.rule, chance) for _ in range(8))
    value = next((donor.inputs[index] for donor in donors if _has_input(donor, index)), None)
    variable = generate.type_variable(slots[index])
    twins = [each for each, slot in zip(case.inputs, slots) if each and generate.type_variable(slot) == variable]
    if twins and isinstance(value, Tensor):
        value = replace(value, dtype=twins[0].dtype)
    case = case.with_input(index, value)
    return repaired(case, chance, keep=[each for each in free_sizes(case) if each.input != index]) or case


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
        if is_small(case.inputs):
            change = chance.choice(_CHANGES)
            case = change(case, chance) or case
    return repaired(case, chance)


def at_opset(case: Case, rule: Rule) -> Case:
    """The same node at another version, where an input may be an attribute, and an attribute may not exist."""
    declared = rule.signature.attributes
    count = _room(rule.signature.inputs, len(case.inputs))
    attributes = {name: value for name, value in case.attributes.items() if name in declared}
    for port, value in list(zip(rule.sheet.inputs, case.known))[count:]:
        if port.name in declared and isinstance(value, Tensor) and value.value:
            if declared[port.name].type in ("ints", "floats"):
                attributes[port.name] = _plain(value)
            else:
                attributes[port.name] = _plain(value)[0]
    outputs = case.outputs[: _room(rule.signature.outputs, len(case.outputs))]
    inputs = case.inputs
    if not any(slot.variadic for slot in rule.signature.inputs):
        inputs = trimmed(inputs[:count])
    return replace(case, rule=rule, inputs=inputs, attributes=attributes, outputs=outputs)


def _room(slots: Sequence[Slot], given: int) -> int:
    """How many tensors the slots take, of a node that has `given`."""
    if any(slot.variadic for slot in slots):
        return given
    return len(slots)


def with_plain_flags(case: Case) -> Case:
    """An int attribute that the sheet uses as a flag is 0 or 1. Kernels differ on other values, which no model has."""

    def outcome(name: str, value: Setting) -> list[Value]:
        return predict(case.with_attribute(name, value)).outputs

    for name, value in case.attributes.items():
        attribute = case.rule.signature.attributes.get(name)
        odd = attribute and attribute.type == "int" and not attribute.choices and value not in (0, 1)
        odd = odd and case.rule.is_for({**case.attributes, name: 1})
        if odd and (on := outcome(name, 1)) != outcome(name, 0) and on == outcome(name, value) == outcome(name, 1000):
            case = case.with_attribute(name, 1)
    return case


def _smaller(case: Case) -> Iterator[Case]:
    """Each step towards a smaller case, the boldest first."""
    yield from _with_less(case)
    yield from _with_lower_rank(case)
    yield from _with_smaller_sizes(case)
    yield from _with_lower_numbers(case)
    yield from (generate.with_dtype(case, index, "float32") for index, value in enumerate(case.inputs) if value)


def _with_less(case: Case) -> Iterator[Case]:
    """Without one attribute, input or output that the node can do without."""
    declared, slots = case.rule.signature.attributes, case.slots
    yield from (case.with_attribute(name, None) for name in case.attributes if not declared[name].required)
    if lists.is_counted(case.rule):
        yield from map(lists.with_all_outputs, lists.relisted(case, case.groups, most=3))
    for index, value in reversed(list(enumerate(case.inputs))):
        if value and slots[index].variadic:
            yield replace(case, inputs=case.inputs[:index] + case.inputs[index + 1 :])
        elif value and slots[index].optional:
            yield case.with_input(index, None)
    last = case.output_slots[-1:]
    if any(case.outputs[:-1]) and last and (last[0].optional or last[0].variadic):
        yield replace(case, outputs=trimmed(case.outputs[:-1]))


def _with_lower_rank(case: Case) -> Iterator[Case]:
    ranks = {index: len(tensor.shape or ()) for index, tensor in _tensors_without_elements(case).items()}
    for free in free_sizes(case):
        if free.input in ranks:
            alike = [index for index, rank in ranks.items() if rank == ranks[free.input]]
            yield _without_axis(case, alike, free.axis)
            yield _without_axis(case, [free.input], free.axis)


def _with_smaller_sizes(case: Case) -> Iterator[Case]:
    """Each size is changed with those that equal it, then alone, then with the others repaired."""
    sizes = free_sizes(case)
    for free in sizes:
        for new in _plainer_sizes(free.size):
            together = case
            for other in sizes:
                if other.size == free.size:
                    together = with_size(together, other.input, other.axis, new)
            alone = with_size(case, free.input, free.axis, new)
            yield from (together, alone, repaired(alone, random.Random(0), keep=[free]) or alone)


def _plainer_sizes(size: int) -> list[int]:
    if size == 0:
        return [1]
    return sorted(new for new in {1, 2, 3, size // 2, size - 1} if 0 < new < size)


def _with_lower_numbers(case: Case) -> Iterator[Case]:
    """In the attributes, and in the elements of short tensors."""
    for name, setting in case.attributes.items():
        for lower in _lower(setting):
            lowered = case.with_attribute(name, lower)
            yield lowered
            yield repaired(lowered, random.Random(0)) or lowered
    for index, value in enumerate(case.inputs):
        if isinstance(value, Tensor) and value.value and len(value.value) <= 8:
            for lower in _lower(_plain(value)):
                yield case.with_input(index, replace(value, value=tuple(as_list(lower))))


def _lower(value: Setting) -> list[Setting]:
    """An int, or a list with one of its ints, nearer to 1."""
    if isinstance(value, list):
        return [[*value[:at], lower, *value[at + 1 :]] for at, item in enumerate(value) for lower in _lower(item)]
    if type(value) is int and value > 1:
        return [*sorted({1, value // 2, value - 1})]
    return []


def _without_axis(case: Case, indices: Sequence[int], axis: int) -> Case:
    for index in indices:
        if isinstance(tensor := case.inputs[index], Tensor) and tensor.shape:
            case = case.with_input(index, replace(tensor, shape=tensor.shape[:axis] + tensor.shape[axis + 1 :]))
    return case


class _Weight(NamedTuple):
    """How hard a case is to read. An earlier field counts before all later ones."""

    parts: int  # inputs, attributes and outputs
    empty_axes: int  # A fault that needs no empty tensor is clearer without one.
    axes: int
    sizes: int
    numbers: int
    other_dtypes: int  # than float32


def _weight(case: Case) -> _Weight:
    tensors = [innermost(value) for value in case.inputs if value]
    sizes = [size for tensor in tensors for size in numbers_in(tensor.shape)]
    numbers = [item for setting in case.attributes.values() for item in as_list(setting)]
    numbers += [element for tensor in tensors for element in _plain(tensor)]
    return _Weight(
        parts=len(tensors) + len(case.attributes) + len(case.outputs),
        empty_axes=sizes.count(0),
        axes=len(sizes),
        sizes=sum(sizes),
        numbers=sum(abs(number) for number in numbers if type(number) is int),
        other_dtypes=len([tensor for tensor in tensors if tensor.dtype != "float32"]),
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
