"""Calls to start from, and random changes to a call."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .records import Argument, Call, Input, Op, Setting

MOST_RANK = 6
_FLOAT_DTYPES = ("float32", "float16", "bfloat16", "float64", "float8e4m3fn", "float8e5m2")
DTYPES = (*_FLOAT_DTYPES, "int64", "int32", "int16", "int8", "uint8", "bool")
ANY_WORD = "some_other_text"  # An op that takes this takes any text.
_SIZES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 24, 32)
_RARE_SIZES = (0, 0, 0, 1, 1, 1, 1, 64, 128, 257, 100_003)
_INTS = (-3, -2, -1, -1, 0, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 32, 64)
_FLOATS = (-1.0, 0.0, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 10.0)


def first_calls(op: Op) -> Iterator[Call]:
    """All sizes are equal, since that meets most of what an op can ask of them. What is optional is absent."""
    for size in (8, 4, 64):
        for rank in (2, 1, 4, 3):
            inputs = {each.name: None if each.is_optional else Input("float32", (size,) * rank) for each in op.inputs}
            yield Call(inputs, {each.name: _first_setting(op, each, rank, size) for each in op.attributes})


def _first_setting(op: Op, attribute: Argument, rank: int, size: int) -> Setting:
    if attribute.default is not None or attribute.is_optional:
        return attribute.default
    word = next(iter(op.words), ANY_WORD)
    settings: dict[str, Setting] = {"int": 2, "float": 1.0, "bool": False, "string": word, "dtype": "float32"}
    settings |= {"ints": (2,) * rank, "floats": (1.0,) * rank, "strings": (word,)}
    if size == 64:  # Blocks and groups have such sizes.
        settings |= {"int": size, "ints": (size,) * rank}
    return settings[attribute.type]


def with_axis(call: Call, names: Sequence[str], axis: int, size: int | None) -> Call:
    """These inputs get an axis of this size, or lose one if it is None. An axis past the end means the last."""
    for name in names:
        shape = list(call.tensors[name].shape)
        if size is not None and len(shape) < MOST_RANK:
            shape.insert(axis, size)
        elif size is None and shape:
            del shape[min(axis, len(shape) - 1)]
        call = call.with_shape(name, tuple(shape))
    return call


def at_other_ranks(call: Call) -> Iterator[Call]:
    """With one input changed. A message about a rank seldom says whose it is."""
    for name, (_, shape) in call.tensors.items():
        for rank in range(1, MOST_RANK):
            yield call.with_shape(name, (*shape, *[max(shape, default=8)] * rank)[:rank])


@dataclass(frozen=True, slots=True)
class Changer:
    """`numbers` and `words` are those that the op's code or its messages speak of."""

    op: Op
    chance: random.Random
    numbers: Sequence[int | float]
    words: Sequence[str]

    def changed(self, call: Call, with_dtypes: bool = False) -> Call:
        """Now and then there are several changes, since some are taken only together."""
        changes = [self.one_number, self.equal_numbers, self.equal_numbers, self.ranks, self.ranks, self.scaled]
        changes += [self.shape, self.swapped, self.attribute, self.attribute, self.attribute, self.presence]
        if with_dtypes:
            changes += [self.dtypes] * 3
        for _ in range(self.chance.choice([1, 1, 1, 2, 3])):
            call = self.chance.choice(changes)(call)
        return call

    def as_told(self, call: Call) -> Call:
        """After "expected 5, but got 8", one of the 8s becomes a 5."""
        quoted = [position for position, number in call.numbers.items() if number in self.numbers]
        if not self.numbers or not call.numbers:
            return self.ranks(call)
        return call.with_numbers(
            {self.chance.choice(quoted or list(call.numbers)): int(self.chance.choice(self.numbers))}
        )

    def _near_a_known_number(self) -> int:
        return int(self.chance.choice(self.numbers)) + self.chance.choice([0, 0, 0, 1, -1, 5])

    def _size(self, call: Call) -> int:
        share = self.chance.random()
        if share < 0.2 and self.numbers:
            return self._near_a_known_number()
        if share < 0.3 and call.numbers:
            return self.chance.choice(list(call.numbers.values()))
        if share < 0.5:
            return self.chance.choice(_RARE_SIZES)
        return self.chance.choice(_SIZES)

    def one_number(self, call: Call) -> Call:
        if not call.numbers:
            return call
        position, old = self.chance.choice(list(call.numbers.items()))
        new = self.chance.choice([self._size(call), self._size(call), old + 1, old - 1, 2 * old, old // 2])
        return call.with_numbers({position: new})

    def equal_numbers(self, call: Call) -> Call:
        if not call.numbers:
            return call
        old, new = self.chance.choice(list(call.numbers.values())), self._size(call)
        among = self.chance.choice([call.numbers, call.sizes])
        return call.with_numbers({position: new for position, number in among.items() if number == old})

    def scaled(self, call: Call) -> Call:
        """Several sizes grow by one factor, as they must where one is a multiple of another."""
        values = sorted(set(call.numbers.values()))
        chosen = self.chance.sample(values, min(len(values), self.chance.choice([2, 2, 3])))
        if all(value % 2 == 0 for value in chosen) and self.chance.random() < 0.5:
            return call.with_numbers({at: number // 2 for at, number in call.numbers.items() if number in chosen})
        factor = self.chance.choice([2, 3])
        return call.with_numbers({at: factor * number for at, number in call.numbers.items() if number in chosen})

    def _some_tensors(self, call: Call) -> list[str]:
        """One, all, those of one rank, or a random half."""
        names = list(call.tensors)
        if not names:
            return []
        first = self.chance.choice(names)
        alike = [name for name in names if len(call.tensors[name].shape) == len(call.tensors[first].shape)]
        return self.chance.choice([[first], [first], names, alike, [n for n in names if self.chance.random() < 0.5]])

    def ranks(self, call: Call) -> Call:
        size = self.chance.choice([None, self.chance.choice([2, 3, *call.sizes.values()])])
        return with_axis(call, self._some_tensors(call), self.chance.choice([0, 0, 1, MOST_RANK]), size)

    def _some_shape(self, call: Call) -> tuple[int, ...]:
        """That of an input, a part of one, or a few of the call's sizes."""
        shape = self.chance.choice([each.shape for each in call.tensors.values()] or [(8, 8)])
        picked = tuple(self.chance.choices([1, *call.sizes.values()], k=self.chance.choice([0, 1, 1, 1, 2])))
        return self.chance.choice([shape, shape[:-1], shape[-1:], shape[:1], (*shape[:-1], 1), picked, picked])

    def shape(self, call: Call) -> Call:
        shape = self._some_shape(call)
        for name in self._some_tensors(call)[-2:]:
            call = call.with_shape(name, shape)
        return call

    def swapped(self, call: Call) -> Call:
        for name in self._some_tensors(call)[:1]:
            shape = call.tensors[name].shape
            call = call.with_shape(name, (*shape[:-2], *reversed(shape[-2:])))
        return call

    def dtypes(self, call: Call) -> Call:
        names = self._some_tensors(call)
        attributes = [each.name for each in self.op.attributes if each.type == "dtype"]
        if attributes and self.chance.random() < 0.4:
            names = [self.chance.choice(attributes)]
        return call.with_dtypes(dict.fromkeys(names, self.chance.choice(DTYPES)))

    def presence(self, call: Call) -> Call:
        """Of an optional input, or of one more tensor in each list."""
        inputs = [each for each in self.op.inputs if each.is_optional or each.type == "tensors"]
        if not inputs:
            return self.equal_numbers(call)
        chosen = self.chance.choice(inputs)
        if chosen.type == "tensors":
            return replace(call, length=self.chance.randint(1, 5))
        if call.inputs[chosen.name]:
            return call.with_input(chosen.name, None)
        return self.with_optional(call, chosen)

    def with_optional(self, call: Call, argument: Argument) -> Call:
        if not argument.type.startswith("tensor"):
            return call.with_attribute(argument.name, self._setting(call, argument))
        dtype = self.chance.choice([each.dtype for each in call.tensors.values()] or DTYPES[:1])
        return call.with_input(argument.name, Input(dtype, self._some_shape(call)))

    def attribute(self, call: Call) -> Call:
        if not self.op.attributes:
            return self.ranks(call)
        chosen = self.chance.choice(self.op.attributes)
        if chosen.is_optional and self.chance.random() < 0.3:
            return call.with_attribute(chosen.name, None)
        return call.with_attribute(chosen.name, self._setting(call, chosen))

    def _setting(self, call: Call, attribute: Argument) -> Setting:
        now = call.attributes[attribute.name]
        if attribute.type == "bool":
            return not now
        if attribute.type == "dtype":
            return now or self.chance.choice([each.dtype for each in call.tensors.values()] or DTYPES[:1])
        if attribute.type in ("int", "float", "string"):
            return self._item(attribute.type)
        items = now if isinstance(now, tuple) else ()
        new = self._item(attribute.type.removesuffix("s"))
        options = [items[1:], (*items, new)[:MOST_RANK], (new,) * len(items), (new,), (*items[:-1], new)]
        if attribute.type == "ints":
            options += [self._some_shape(call)] * 2
        return self.chance.choice(options)

    def _item(self, kind: str) -> int | float | str:
        if kind == "string":
            return self.chance.choice([*self.words, ANY_WORD])
        is_known = bool(self.numbers) and self.chance.random() < 0.3
        if kind == "int":
            return self._near_a_known_number() if is_known else self.chance.choice(_INTS)
        number = self.chance.choice(_FLOATS)
        if is_known:
            number = self.chance.choice(self.numbers) * self.chance.choice([1, 0.5, 2])
        return float(np.float32(number))  # as a node has it
