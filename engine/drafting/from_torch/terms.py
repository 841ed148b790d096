"""Terms: the numbers and lists of a call that formulas are made of. Each is named by its text in a sheet.

`x.shape[1]` and `x.shape[-1]` are two terms, which are equal only at rank 2. A `Table` has the value of each term in
many calls, so that a formula can be tried on all of them at once.
"""

from __future__ import annotations

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ....registry.symbolic import dims
from ....registry.symbolic.dims import Dim
from .records import Argument, Call, Guard, Op, Position

Column: TypeAlias = NDArray[np.float64]  # one number for each call; NaN where the call lacks the term
Mask: TypeAlias = NDArray[np.bool_]
Sizes: TypeAlias = tuple[int, ...]

SIGNS: dict[str, Callable[..., Mask]] = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}
SIGNS |= {">": operator.gt, ">=": operator.ge}
_ON_COLUMNS: dict[str, Callable[..., Column]] = {"+": np.add, "*": np.multiply, "//": np.floor_divide, "%": np.mod}
_ON_COLUMNS |= {"min": np.minimum, "max": np.maximum}
_CUTS = [(0, 0), (0, 1), (1, 0), (0, 2), (2, 0), (1, 1), (0, 3), (3, 0), (1, 2), (2, 1)]  # axes off the start and end
_MOST_SPELLINGS = 64


def holder(argument: Argument) -> str:
    """The tensor that stands for an input."""
    if argument.type == "tensors":
        return f"{argument.name}[0]"
    return argument.name


def at_position(op: Op, position: Position) -> str:
    name, at = position
    if at is None:
        return name
    for each in op.inputs:
        if each.name == name:
            return f"{holder(each)}.shape[{at}]"
    return f"{name}[{at}]"


def position_of(op: Op, call: Call, term: str) -> Position:
    return next(position for position in call.numbers if at_position(op, position) == term)


def _axes(op: Op, call: Call, rank: int) -> dict[str, int]:
    """The attributes that could be an axis of a tensor of this rank, with that axis."""
    values = {each.name: call.attributes[each.name] for each in op.attributes if each.type == "int"}
    return {name: value % rank for name, value in values.items() if isinstance(value, int) and -rank <= value < rank}


def _cut(tensor: str, start: int, end: int) -> str:
    """The term for a shape without so many axes at its start and its end."""
    if not start and not end:
        return f"{tensor}.shape"
    return f"{tensor}.shape[{start or ''}:{-end or ''}]"


def lists_of(op: Op, call: Call) -> dict[str, Sizes]:
    found: dict[str, Sizes] = {}
    for each in op.inputs:
        if tensor := call.inputs[each.name]:
            name, shape = holder(each), tensor.shape
            for start, end in _CUTS:
                if start + end <= len(shape):
                    found[_cut(name, start, end)] = shape[start : len(shape) - end]
            for attribute, axis in _axes(op, call, len(shape)).items():
                found[f"{name}.shape[:{attribute}]"] = shape[:axis]
                found[f"{name}.shape[{attribute}:][1:]"] = shape[axis + 1 :]
    for each in op.attributes:
        if each.type == "ints" and isinstance(items := call.attributes[each.name], tuple):
            found[each.name] = tuple(map(int, items))
    for a, b in itertools.combinations([each for each in op.inputs if each.name in call.tensors], 2):
        if (both := _broadcast(call.tensors[a.name].shape, call.tensors[b.name].shape)) is not None:
            found[f"broadcast({holder(a)}.shape, {holder(b)}.shape)"] = both
    return found


def _broadcast(a: Sizes, b: Sizes) -> Sizes | None:
    pairs = list(itertools.zip_longest(reversed(a), reversed(b), fillvalue=1))
    if any(m != n and 1 not in (m, n) for m, n in pairs):
        return None
    return tuple(n if m == 1 else m for m, n in reversed(pairs))


def numbers_of(op: Op, call: Call) -> dict[str, float]:
    found: dict[str, float] = {at_position(op, position): number for position, number in call.numbers.items()}
    for each in op.inputs:
        if tensor := call.inputs[each.name]:
            name, shape = holder(each), tensor.shape
            found[f"{name}.rank"] = len(shape)
            found |= {f"{name}.shape[{axis}]": shape[axis] for axis in range(-len(shape), 0)}
            found |= {f"{name}.shape[{key}]": shape[axis] for key, axis in _axes(op, call, len(shape)).items()}
            for start, end in _CUTS[:5]:
                if start + end <= len(shape):
                    found[f"prod({_cut(name, start, end)})"] = math.prod(shape[start : len(shape) - end])
            if each.type == "tensors":
                found[f"len({each.name})"] = call.length
    for name, value in call.attributes.items():
        if isinstance(value, tuple):
            found[f"len({name})"] = len(value)
        elif isinstance(value, float):
            found[name] = value
    return found


def spellings(op: Op, call: Call, formulas: Sequence[Dim]) -> Iterator[list[Dim]]:
    """Formulas from a trace of this call, in each way that they might hold at other ranks too.

    An axis may be counted from the end, or be named by an attribute. A run of axes may be their product.
    """
    numbers = numbers_of(op, call)
    names = sorted({symbol.name for formula in formulas for symbol in dims.symbols(formula)})
    choices = [_other_names(op, call, name) for name in names]
    renamings: list[Mapping[str, Dim]] = [
        dict(zip(names, map(dims.symbol, chosen)))
        for chosen in itertools.islice(itertools.product(*choices), _MOST_SPELLINGS)
    ]
    for each in op.inputs:
        rank = int(numbers.get(f"{holder(each)}.rank", 0))
        for start, end in _CUTS[:5]:
            run = [f"{holder(each)}.shape[{axis}]" for axis in range(start, rank - end)]
            if run and set(run) <= set(names):
                product = f"prod({_cut(holder(each), start, end)})"
                as_product = dict.fromkeys(run, 1) | {run[0]: dims.symbol(product)}
                renamings += [{**renamings[0], **as_product}, {**renamings[-1], **as_product}]
    for renaming in renamings:
        yield [dims.substitute(formula, lambda symbol: renaming[symbol.name]) for formula in formulas]  # noqa: B023


def _other_names(op: Op, call: Call, term: str) -> list[str]:
    name, at = position_of(op, call, term)
    if at is None or name not in call.tensors:
        return [term]
    rank, shape = len(call.tensors[name].shape), term.rpartition("[")[0]
    by_attribute = [f"{shape}[{key}]" for key, axis in _axes(op, call, rank).items() if axis == at]
    return [term, *by_attribute, f"{shape}[{at - rank}]"]


def text(formula: Dim) -> str:
    return re.sub(r'dim\("([^"]*)"\)', r"\1", dims.expression_text(formula))


def guard_text(guard: Guard) -> str:
    return f"{text(guard.left)} {guard.sign} {text(guard.right)}"


def constants(guard: Guard) -> list[int]:
    return [int(each) for each in re.findall(r"(?<![\w\[-])\d+", guard_text(guard))]


class Table:
    """The terms of many calls."""

    def __init__(self, op: Op, calls: Sequence[Call]) -> None:
        self.op, self.calls = op, calls
        rows = [numbers_of(op, call) for call in calls]
        names = dict.fromkeys(name for row in rows for name in row)
        self.numbers = {name: np.array([row.get(name, np.nan) for row in rows], float) for name in names}
        lists = [lists_of(op, call) for call in calls]
        names = dict.fromkeys(name for row in lists for name in row)
        self.lists = {name: [row.get(name) for row in lists] for name in names}
        self.column = cache(self._column)

    def mask(self, test: Callable[[Call], object]) -> Mask:
        return np.array([bool(test(call)) for call in self.calls], bool)

    def _column(self, formula: Dim) -> Column:
        missing = np.full(len(self.calls), np.nan)
        with np.errstate(all="ignore"):
            found = dims.fold(formula, lambda symbol: self.numbers.get(symbol.name, missing), _ON_COLUMNS)
        return np.where(np.isfinite(found), found, missing)

    def holds(self, guard: Guard) -> Mask:
        left, right = self.column(guard.left), self.column(guard.right)
        return SIGNS[guard.sign](left, right) & ~np.isnan(left + right)

    def flags(self) -> dict[str, Mask]:
        """The conditions on what is no number, each followed by its opposite."""
        found: dict[str, Mask] = {}
        for each in (*self.op.inputs, *self.op.attributes):
            name = each.name
            values = np.array([{**call.attributes, **call.inputs}[name] for call in self.calls] + [None], object)[:-1]
            if each.is_optional:
                is_absent = np.array([value is None for value in values], bool)
                found |= {f"{name} is None": is_absent, f"{name} is not None": ~is_absent}
            if each.type == "bool":
                found |= {name: values.astype(bool), f"not {name}": ~values.astype(bool)}
            elif each.type in ("string", "dtype"):
                for word in dict.fromkeys(filter(None, values)):
                    written = word if each.type == "dtype" else repr(word)
                    found |= {f"{name} == {written}": values == word, f"{name} != {written}": values != word}
        return found
