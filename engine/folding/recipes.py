"""The cheapest way to compute a small tensor of symbolic sizes from what a graph has so far.

The `Stock` knows each tensor of sizes that is already computed, and each tensor whose shape may be read. Say it has
`x: float[batch, seq, 64]`, and `[seq, 8, 2*batch]` is wanted. The recipe is

    Concat(Shape<start=1, end=2>(x), [8], Mul(Shape<start=0, end=1>(x), [2]))

and costs four nodes. Once they are written they are in stock, so the next tensor with `seq` in it pays nothing for it.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from ...registry.language.values import Tensor
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr, FloorDiv, Greatest, Least, Mod
from ...registry.symbolic.facts import Facts
from . import ops
from .ops import Recipe, Source

Sizes: TypeAlias = tuple[Dim, ...]
_Shape: TypeAlias = tuple[int, ...]  # of a tensor with one element: () or (1,)

_MOST_HOLDERS = 8  # of one size, that are tried
_LONGEST_FORMULA = 200  # characters; a longer size stays as the model computes it
_SIGNS = {FloorDiv: "/", Mod: "%", Least: "min", Greatest: "max"}


class _Holder(NamedTuple):
    """A tensor that has these sizes: as its dims, or else as its elements."""

    name: str
    sizes: Sizes
    as_dims: bool


def vector(sizes: Sizes) -> Tensor:
    return Tensor("int64", (len(sizes),), sizes)


def sizes_in(value: Tensor) -> Sizes | None:
    """The elements, if each is a size."""
    sizes = tuple(element for element in value.value or () if isinstance(element, int | Expr))
    if not sizes or len(sizes) != len(value.value or ()):
        return None
    return sizes


def cost(source: Source) -> int:
    """The number of new nodes."""
    if not isinstance(source, Recipe):
        return 0
    found, waiting = set(), [source]
    while waiting:
        recipe = waiting.pop()
        found.add(recipe.value)
        waiting += [each for each in recipe.inputs if isinstance(each, Recipe)]
    return len(found)


def _cheapest(sources: Iterable[Source | None]) -> Source | None:
    """Of equals, the first. The search ends at one node, since what is in stock was looked for before."""
    best, least = None, 0
    for source in sources:
        if source is not None and (best is None or cost(source) < least):
            best, least = source, cost(source)
            if least <= 1:
                break
    return best


class Stock:
    def __init__(self, facts: Facts, opset: int) -> None:
        self.facts, self.opset = facts, opset
        self.names: dict[Tensor, str] = {}  # of the tensors whose every element is known
        self._holders: dict[Dim, list[_Holder]] = {}
        self._by_base: dict[Expr, dict[Expr, None]] = {}  # the sizes that are held, as ordered sets
        self._measurable: set[Sizes] = set()

    def add_elements(self, name: str, value: Tensor) -> None:
        if value in self.names:
            return
        self.names[value] = name
        if value.dtype != "int64" or not (sizes := sizes_in(value)):
            return
        if value.shape == (len(sizes),):
            self._add_holder(_Holder(name, sizes, as_dims=False))
        elif value.shape == ():
            self._add_size(sizes[0])

    def add_dims(self, name: str, shape: Sizes) -> None:
        if shape not in self._measurable:
            self._measurable.add(shape)
            self._add_holder(_Holder(name, shape, as_dims=True))

    def _add_holder(self, holder: _Holder) -> None:
        for size in dict.fromkeys(holder.sizes):
            if isinstance(size, Expr):
                self._holders.setdefault(size, []).append(holder)
                self._add_size(size)

    def _add_size(self, size: Dim) -> None:
        if isinstance(size, Expr):
            self._by_base.setdefault(dims.split(size).base, {})[size] = None

    def source(self, value: Tensor) -> Source | None:
        """For a tensor of sizes, one or more of them symbolic. None if it can't be made from what is in stock."""
        if value in self.names:
            return self.names[value]
        sizes = sizes_in(value)
        if sizes is None or value.shape is None or value.dtype not in ("int64", "int32"):
            return None
        if self.opset < ops.OLDEST_OPSET or all(isinstance(size, int) for size in sizes):
            return None
        if value.dtype != "int64":
            wide = self.source(Tensor("int64", value.shape, sizes))
            return wide and ops.cast(wide, value)
        if len(value.shape) > 1:
            flat = self.source(vector(sizes))
            return flat and ops.reshape(flat, value)
        if len(sizes) == 1:
            return self._size(sizes[0], (1,) * len(value.shape))
        return self._vector(sizes)

    def _vector(self, sizes: Sizes) -> Source | None:
        picked = self._picked(sizes, vector(sizes))
        if picked is not None and cost(picked) == 1:
            return picked
        return _cheapest([picked, self._joined(sizes)])

    def _picked(self, sizes: Sizes, value: Tensor) -> Source | None:
        """From one tensor that has all of these sizes."""
        first = next(size for size in sizes if isinstance(size, Expr))
        holders = (each for each in self._holders.get(first, ()) if all(size in each.sizes for size in sizes))
        return _cheapest(self._pick(holder, sizes, value) for holder in itertools.islice(holders, _MOST_HOLDERS))

    def _pick(self, holder: _Holder, sizes: Sizes, value: Tensor) -> Source:
        positions = tuple(map(holder.sizes.index, sizes))
        if not holder.as_dims:
            return ops.gather(holder.name, positions, value)
        whole = vector(holder.sizes)
        if value == whole:
            return ops.shape(holder.name, whole)
        for start in range(len(holder.sizes)):
            end = start + len(sizes)
            is_run = value.shape != () and holder.sizes[start:end] == sizes
            if is_run and (part := ops.part_of_shape(holder.name, start, end, value, self.opset)):
                return part
        return ops.gather(self.names.get(whole) or ops.shape(holder.name, whole), positions, value)

    def _joined(self, sizes: Sizes) -> Source | None:
        """Each run of numbers is one constant. A run of symbolic sizes is taken whole where that is cheaper."""
        parts: list[Source] = []
        for are_numbers, group in itertools.groupby(sizes, key=lambda size: isinstance(size, int)):
            run = tuple(group)
            if are_numbers:
                parts.append(vector(run))
                continue
            singles = [single for size in run if (single := self._size(size, (1,))) is not None]
            whole: Source | None = None
            if 1 < len(run) < len(sizes):
                whole = self.names.get(vector(run)) or self._picked(run, vector(run))
            if whole is not None and (len(singles) < len(run) or cost(whole) < sum(map(cost, singles))):
                parts.append(whole)
            elif len(singles) == len(run):
                parts += singles
            else:
                return None
        return ops.concat(parts, vector(sizes))

    def _size(self, size: Dim, shape: _Shape) -> Source | None:
        value = Tensor("int64", shape, (size,))
        if isinstance(size, int):
            if abs(size) > dims.MAX_SIZE:  # Arithmetic with it might overflow.
                return None
            return value
        if value in self.names:
            return self.names[value]
        return _cheapest(self._ways(size, shape))

    def _held(self, size: Expr, shape: _Shape) -> Source | None:
        """With no arithmetic."""
        value = Tensor("int64", shape, (size,))
        if value in self.names:
            return self.names[value]
        picked, scalar = self._picked((size,), value), self.names.get(Tensor("int64", (), (size,)))
        if scalar is None:
            return picked
        return _cheapest([picked, ops.unsqueeze(scalar, value, self.opset)])

    def _ways(self, size: Expr, shape: _Shape) -> Iterator[Source | None]:
        if (held := self._held(size, shape)) is not None:
            yield held
            return
        scale, base, offset = dims.split(size)
        for other in itertools.islice(self._by_base.get(base, ()), _MOST_HOLDERS):
            times, rest = divmod(scale, dims.split(other).scale)
            if not rest:  # `2*n + 4` from `n + 1`
                plus = offset - times * dims.split(other).offset
                yield self._affine(self._held(other, shape), other, times, plus, shape)
        if len(dims.text(size)) > _LONGEST_FORMULA:
            return
        if size == base:
            yield self._by_formula(size, shape)
        else:
            yield self._affine(self._size(base, shape), base, scale, offset, shape)

    def _affine(self, source: Source | None, size: Dim, times: int, plus: int, shape: _Shape) -> Source | None:
        """`times*size + plus`, where `source` gives `size`."""
        result = dims.add(plus, size, times)
        if times == -1:
            return self._operation("-", self._size(plus, shape), source, result, shape)
        if times != 1:
            source = self._operation("*", source, self._size(times, shape), dims.multiply(size, times), shape)
        if plus:
            source = self._operation("+", source, self._size(plus, shape), result, shape)
        return source

    def _by_formula(self, size: Expr, shape: _Shape) -> Source | None:
        """By its outermost operation. It has no constant term, and no factor that is a number."""
        *others, (monomial, coefficient) = dims.terms(size).items()
        if others and coefficient < 0:
            sign, a, b = "-", dims.build(dict(others)), dims.build({monomial: -coefficient})
        elif others:
            sign, a, b = "+", dims.build(dict(others)), dims.build({monomial: coefficient})
        elif len(monomial) > 1:
            sign, a, b = "*", dims.build({monomial[:-1]: 1}), monomial[-1]
        elif type(size) in _SIGNS:
            sign, (*firsts, b) = _SIGNS[type(size)], dims.arguments(size)
            a = dims.extreme(type(size), firsts)
        else:
            return None
        if sign in ("/", "%") and not (self.facts.surely_at_most(0, a) and self.facts.surely_at_most(1, b)):
            return None  # Only here is the op's quotient the floor.
        return self._operation(sign, self._size(a, shape), self._size(b, shape), size, shape)

    def _operation(self, sign: str, a: Source | None, b: Source | None, result: Dim, shape: _Shape) -> Source | None:
        value = Tensor("int64", shape, (result,))
        return self.names.get(value) or ops.arithmetic(sign, a, b, value, self.opset)
