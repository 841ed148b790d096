"""The built-in functions. Each is declared here once: `@builtin` has its signature, and its docstring is its doc.

The checker, the evaluator and the reference in docs/formulas.md all read `BUILTINS`.
"""

from __future__ import annotations

import inspect
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias, TypeVar, cast

import numpy as np

from .. import dtypes
from ..symbolic import dims
from ..symbolic.conditions import Open, Truth
from ..symbolic.dims import Expr
from ..symbolic.unknown import UNKNOWN
from . import numbers, operators, shape_builtins
from .kinds import ANY, BOOL, DTYPE, FRACTION, INT, INTS, LIST, STRING, TENSOR, Kind, ListOf, either, item_kind
from .numbers import Number
from .operators import arithmetic, as_list, field, is_undecided, show, truth
from .scope import Scope
from .values import MAX_ELEMENTS, FormulaValue, PlacedTensor, Ramp, Shape, Tensor

KindRule: TypeAlias = Callable[[Sequence[Kind]], Kind]  # from the kinds of the arguments
F = TypeVar("F", bound=Callable[..., FormulaValue])

_MOST_FACTORS = 16  # of a product that is remembered


@dataclass(frozen=True, slots=True)
class BuiltinParameter:
    name: str
    kind: Kind
    is_optional: bool
    repeats: bool


@dataclass(frozen=True, slots=True)
class Builtin:
    name: str
    parameters: tuple[BuiltinParameter, ...]
    gives: Kind | KindRule
    doc: str
    call: Callable[..., FormulaValue]  # takes the scope, then the arguments
    sees_unknown: bool  # Otherwise an argument that is wholly unknown makes the result unknown, with no call.
    keyword: str | None  # the one parameter that may be given by name

    def __reduce__(self) -> tuple[Callable[[str], Builtin], tuple[str]]:
        return _builtin_named, (self.name,)

    @property
    def signature(self) -> str:
        words = []
        for parameter in self.parameters:
            if parameter.repeats:
                words.append(f"{parameter.name}, …")
            elif parameter.is_optional:
                words.append(f"{parameter.name}=None")
            else:
                words.append(parameter.name)
        return f"{self.name}({', '.join(words)})"


BUILTINS: dict[str, Builtin] = {}


def _builtin_named(name: str) -> Builtin:
    return BUILTINS[name]


def builtin(
    *takes: Kind, gives: Kind | KindRule, sees_unknown: bool = False, keyword: str | None = None
) -> Callable[[F], F]:
    """Declares the function `_name` as `name`. `takes` has the kind of each parameter after the scope."""

    def declare(function: F) -> F:
        _, *declared = inspect.signature(function).parameters.values()
        parameters = tuple(
            BuiltinParameter(each.name, kind, each.default is None, each.kind is each.VAR_POSITIONAL)
            for each, kind in zip(declared, takes, strict=True)
        )
        name, doc = function.__name__.removeprefix("_"), " ".join((function.__doc__ or "").split())
        BUILTINS[name] = Builtin(name, parameters, gives, doc, function, sees_unknown, keyword)
        return function

    return declare


def _like_first(kinds: Sequence[Kind]) -> Kind:
    return kinds[0]


def _like_ends(kinds: Sequence[Kind]) -> Kind:
    return either([kinds[0], kinds[-1]])


def _like_items(kinds: Sequence[Kind]) -> Kind:
    if len(kinds) == 1:
        return item_kind(kinds[0])
    return either(kinds)


def _items(items: FormulaValue, scope: Scope) -> list[FormulaValue]:
    """A list that is about to be walked."""
    items = as_list(items, scope)
    scope.spend(len(items))
    return items


def _number(value: FormulaValue) -> Number:
    if not numbers.is_number(value):
        raise TypeError(f"{show(value)} is not a number")
    return value


def _integer(value: FormulaValue) -> int:
    if not isinstance(value, int):
        raise TypeError(f"{show(value)} is not an integer")
    return value


def _dtype(value: FormulaValue) -> str:
    if name := dtypes.named(value):
        return name
    raise TypeError(f"{show(value)} is no dtype")


def _truths(items: FormulaValue, scope: Scope) -> list[Truth]:
    return [truth(item, scope.facts) for item in _items(items, scope)]


# Numbers


def _extreme(greatest: bool, values: Sequence[FormulaValue], scope: Scope) -> FormulaValue:
    if len(values) == 1:
        values = _items(values[0], scope)
    if not values:
        raise ValueError("the list is empty")
    if any(map(is_undecided, values)):
        return UNKNOWN
    best, *others = map(_number, values)
    for other in others:
        chosen = numbers.extreme(greatest, best, other, scope.facts)
        if chosen is UNKNOWN:
            return UNKNOWN
        best = chosen
    return best


@builtin(ANY, gives=_like_items)
def _min(scope: Scope, *x: FormulaValue) -> FormulaValue:
    """The least of several numbers, or of one list."""
    return _extreme(False, x, scope)


@builtin(ANY, gives=_like_items)
def _max(scope: Scope, *x: FormulaValue) -> FormulaValue:
    """The greatest of several numbers, or of one list."""
    return _extreme(True, x, scope)


@builtin(LIST, gives=_like_items)
def _sum(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The sum."""
    total: FormulaValue = 0
    for item in _items(xs, scope):
        total = total + item if type(total) is int and type(item) is int else arithmetic("+", total, item, scope)
    return total


@builtin(LIST, gives=_like_items)
def _prod(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The product."""
    items = _items(xs, scope)
    if len(items) <= _MOST_FACTORS and dims.TYPES.issuperset(map(type, items)):
        try:
            return dims.product(cast(tuple[dims.Dim, ...], tuple(items)))
        except dims.TooLargeError:
            return UNKNOWN
    total: FormulaValue = 1
    for item in items:
        total = arithmetic("*", total, item, scope)
    return total


@builtin(FRACTION, gives=_like_first)
def _abs(scope: Scope, x: FormulaValue) -> FormulaValue:
    """The number without its sign."""
    if isinstance(x, np.floating):
        return abs(x)
    return _extreme(True, [x, arithmetic("*", x, -1, scope)], scope)


@builtin(FRACTION, gives=INT)
def _floor(scope: Scope, x: FormulaValue) -> FormulaValue:
    """The integer at or below `x`. A dim is never a fraction, so `/` needs such a function around it."""
    if is_undecided(x):
        return UNKNOWN
    return numbers.rounded(_number(x), False, scope.facts)


@builtin(FRACTION, gives=INT)
def _ceil(scope: Scope, x: FormulaValue) -> FormulaValue:
    """The integer at or above `x`."""
    if is_undecided(x):
        return UNKNOWN
    return numbers.rounded(_number(x), True, scope.facts)


@builtin(FRACTION, gives=INT)
def _round(scope: Scope, x: FormulaValue) -> FormulaValue:
    """The nearest integer. As in Python, a half goes to the even one."""
    if is_undecided(x):
        return UNKNOWN
    return numbers.nearest(_number(x), scope.facts)


@builtin(ANY, gives=INT)
def _int(scope: Scope, x: FormulaValue) -> FormulaValue:
    """A number without its fraction, a condition as 1 or 0, or the number that a text spells."""
    if isinstance(x, str):
        return int(x)
    if isinstance(x, Open):
        return numbers.cast(x, "int64", scope.facts)
    if is_undecided(x):
        return UNKNOWN
    return numbers.truncated(_number(x), scope.facts)


# Lists


@builtin(LIST, gives=INT)
def _len(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The number of items."""
    return len(as_list(xs, scope))


@builtin(INT, INT, INT, gives=INTS)
def _range(scope: Scope, start: FormulaValue, stop: FormulaValue = None, step: FormulaValue = None) -> FormulaValue:
    """Python's `range`, as a list. It is unknown unless its limits are fixed."""
    if type(start) is int and stop is None and step is None:
        scope.spend(max(start, 0))
        return list(range(start))
    limits = [start, stop, step]
    while len(limits) > 1 and limits[-1] is None:
        limits.pop()
    if any(is_undecided(limit) or not isinstance(_number(limit), int) for limit in limits):
        return UNKNOWN
    counted = range(*map(_integer, limits))
    scope.spend(len(counted))
    return list(counted)


@builtin(LIST, gives=ListOf(LIST))
def _zip(scope: Scope, *xs: FormulaValue) -> FormulaValue:
    """Python's `zip`, as a list."""
    return list(map(list, zip(*[_items(items, scope) for items in xs])))


@builtin(LIST, gives=ListOf(LIST))
def _enumerate(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """Each item with its index before it."""
    return [[index, item] for index, item in enumerate(_items(xs, scope))]


@builtin(LIST, gives=BOOL)
def _all(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """Whether every item holds."""
    return scope.facts.all_of(_truths(xs, scope))


@builtin(LIST, gives=BOOL)
def _any(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """Whether some item holds."""
    return scope.facts.any_of(_truths(xs, scope))


@builtin(LIST, gives=_like_first)
def _sorted(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The items in rising order."""
    if not _known(scope, xs):
        return UNKNOWN
    return sorted(as_list(xs, scope))  # type: ignore[type-var]


@builtin(LIST, gives=_like_first)
def _reversed(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The items from last to first."""
    return _items(xs, scope)[::-1]


@builtin(LIST, gives=_like_first)
def _distinct(scope: Scope, xs: FormulaValue) -> FormulaValue:
    """The list without its repeats."""
    if not _known(scope, xs):
        return UNKNOWN
    kept: list[FormulaValue] = []
    for item in as_list(xs, scope):
        if operators.compare("in", item, kept, scope) is False:
            kept.append(item)
    return kept


# Shapes


@builtin(LIST, gives=INTS)
def _broadcast(scope: Scope, *shape: FormulaValue) -> FormulaValue:
    """The shape that numpy's rule makes of these shapes. It requires that they fit."""
    return shape_builtins.broadcast(scope, shape)


@builtin(LIST, LIST, LIST, gives=_like_ends, sees_unknown=True)
def _put(scope: Scope, dims: FormulaValue, axes: FormulaValue, items: FormulaValue) -> FormulaValue:
    """`dims`, with `items` at `axes`."""
    if dims is UNKNOWN:
        return UNKNOWN
    result = list(_items(dims, scope))
    if not _known(scope, axes):
        return [UNKNOWN] * len(result)
    axes = as_list(axes, scope)
    if items is UNKNOWN:
        items = [UNKNOWN] * len(axes)
    items = as_list(items, scope)
    if len(items) != len(axes):
        raise ValueError(f"{show(items)} and the axes {show(axes)} differ in length")
    for axis, item in zip(axes, items):
        result[shape_builtins.checked_axis(axis, len(result))] = item
    return result


@builtin(INT, INT, INT, INT, gives=INT)
def _slice_len(
    scope: Scope, n: FormulaValue, start: FormulaValue, end: FormulaValue, step: FormulaValue
) -> FormulaValue:
    """The length of an ONNX slice of an axis of size `n`."""
    if any(map(is_undecided, (n, start, end, step))):
        return UNKNOWN
    return shape_builtins.slice_length(scope.facts, *map(shape_builtins.as_size, (n, start, end, step)))


@builtin(STRING, LIST, gives=INTS)
def _einsum(scope: Scope, equation: FormulaValue, shapes: FormulaValue) -> FormulaValue:
    """The shape of an Einsum's result."""
    return shape_builtins.einsum(scope, str(equation), as_list(shapes, scope))


@builtin(STRING, LIST, gives=INT)
def _einsum_macs(scope: Scope, equation: FormulaValue, shapes: FormulaValue) -> FormulaValue:
    """The multiply-accumulates of an Einsum whose operands are multiplied from left to right."""
    return shape_builtins.einsum_macs(scope, str(equation), as_list(shapes, scope))


@builtin(LIST, gives=INTS)
def _common(scope: Scope, shapes: FormulaValue) -> FormulaValue:
    """What the shapes agree on; the rest is unknown."""
    return reduce(lambda a, b: operators.agree(UNKNOWN, a, b, scope.facts), _items(shapes, scope) or [UNKNOWN])


# Elements and dtypes


@builtin(LIST, gives=ListOf(INTS))
def _positions(scope: Scope, shape: FormulaValue) -> FormulaValue:
    """Every index of a small tensor of this shape, in order."""
    if not _known(scope, shape):
        return UNKNOWN
    sizes = [_integer(size) for size in as_list(shape, scope)]
    if max([math.prod(sizes), *sizes]) > MAX_ELEMENTS:
        return UNKNOWN
    scope.spend(math.prod(sizes))
    return [list(index) for index in itertools.product(*map(range, sizes))]


@builtin(TENSOR, LIST, gives=ANY)
def _element(scope: Scope, x: FormulaValue, index: FormulaValue) -> FormulaValue:
    """An element of the tensor `x`. The index is aligned on the right and wraps, as broadcasting and tiling need."""
    index = as_list(index, scope)
    if not isinstance(x, Tensor) or len(index) < len(x.shape or ()):
        raise TypeError(f"{show(index)} is no index of {show(x)}")
    if x.ramp and x.shape is not None:
        return _on_ramp(x.ramp, x.shape, index[len(index) - len(x.shape) :], scope)
    if not x.value or x.shape is None or not _known(scope, index):
        return UNKNOWN
    offset = 0
    for size, position in zip(map(_integer, x.shape), index[len(index) - len(x.shape) :]):
        offset = offset * size + _integer(position) % size
    return x.value[offset]


def _on_ramp(ramp: Ramp, shape: Shape, index: Sequence[FormulaValue], scope: Scope) -> FormulaValue:
    if ramp.step == 0:
        return ramp.first
    offset: FormulaValue = 0
    for size, position in zip(as_list(operators.listed(shape), scope), index):
        offset = arithmetic("+", arithmetic("*", offset, size, scope), arithmetic("%", position, size, scope), scope)
    return arithmetic("+", ramp.first, arithmetic("*", offset, ramp.step, scope), scope)


@builtin(TENSOR, gives=ListOf(LIST))
def _pairs(scope: Scope, *x: FormulaValue) -> FormulaValue:
    """The elements of these tensors, broadcast and zipped."""
    known = [tensor for tensor in x if isinstance(tensor, Tensor) and tensor.value and tensor.shape is not None]
    if x and len(known) == len(x) and all(tensor.shape == known[0].shape for tensor in known):
        return list(map(list, zip(*[tensor.value or () for tensor in known])))
    shape = scope.perhaps(lambda _: shape_builtins.broadcast(scope, [field(tensor, "shape") for tensor in x]))
    indices = _positions(scope, shape)
    if not isinstance(indices, list):
        return UNKNOWN
    return [[_element(scope, tensor, index) for tensor in x] for index in indices]


@builtin(ANY, ANY, gives=ANY)
def _cast(scope: Scope, v: FormulaValue, dtype: FormulaValue) -> FormulaValue:
    """The number `v` as an element of that dtype."""
    return numbers.cast(v, dtypes.named(dtype), scope.facts)


@builtin(ANY, gives=DTYPE)
def _promote(scope: Scope, *dtype: FormulaValue) -> FormulaValue:
    """The dtype that torch gives a sum of tensors of these dtypes. One that is absent is passed over."""
    given = [_dtype(each) for each in dtype if each is not None]
    if not given:
        return None
    return reduce(dtypes.promote, given)


@builtin(ANY, gives=INT)
def _bits(scope: Scope, dtype: FormulaValue) -> FormulaValue:
    """The width of one element: 16 for float16, 4 for int4, 8 for bool."""
    return dtypes.bits(_dtype(dtype))


# What is known


@builtin(ANY, gives=BOOL, sees_unknown=True)
def _known(scope: Scope, x: FormulaValue) -> bool:
    """True if `x` holds nothing unknown and nothing symbolic."""
    if type(x) is int:
        return True
    if isinstance(x, list):
        return all(_known(scope, item) for item in _items(x, scope))
    if isinstance(x, numbers.Ratio):
        return isinstance(x.top, int) and isinstance(x.bottom, int)
    return not is_undecided(x) and not isinstance(x, Expr | numbers.Real)


@builtin(INT, gives=INT, sees_unknown=True, keyword="max")
def _fresh(scope: Scope, max: FormulaValue = None) -> FormulaValue:
    """A new size that depends on the data, and is at most `max`."""
    if not isinstance(max, int | Expr):
        return scope.fresh(None)
    if not scope.is_guarded and scope.facts.surely_at_most(max, 0):
        return 0
    return scope.fresh(+max)


@builtin(ANY, gives=BOOL, sees_unknown=True)
def _assume(scope: Scope, c: FormulaValue) -> FormulaValue:
    """The condition `c`. If it is open, it is taken as true, and reported as an assumption."""
    return scope.facts.assume(truth(c, scope.facts))


# For a core's conditions. Elsewhere, those that ask about a tensor are unknown.

_FIRST_FOR_CORES = len(BUILTINS)


def _placed(x: FormulaValue, ask: Callable[[PlacedTensor], FormulaValue], if_absent: FormulaValue) -> FormulaValue:
    if isinstance(x, PlacedTensor):
        return ask(x)
    if x is None:
        return if_absent
    return UNKNOWN


@builtin(TENSOR, gives=BOOL)
def _is_constant(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a [core](cores.md#conditions): whether the tensor follows from constants and fixed sizes alone."""
    return _placed(x, lambda tensor: tensor.is_constant, if_absent=False)


@builtin(TENSOR, gives=BOOL)
def _is_graph_input(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: whether the tensor is an input of the model."""
    return _placed(x, lambda tensor: tensor.is_graph_input, if_absent=False)


@builtin(TENSOR, gives=BOOL)
def _is_graph_output(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: whether the tensor is an output of the model."""
    return _placed(x, lambda tensor: tensor.is_graph_output, if_absent=False)


@builtin(TENSOR, gives=BOOL)
def _is_quantised(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: whether the tensor has a scale."""
    return _placed(x, lambda tensor: tensor.quantisation is not None, if_absent=False)


@builtin(TENSOR, gives=LIST)
def _scales(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: the tensor's scales. The list is empty if it is not quantised."""
    return _placed(x, lambda tensor: tensor.quantisation.scales() if tensor.quantisation else [], if_absent=[])


@builtin(TENSOR, gives=LIST)
def _zero_points(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: the tensor's zero points. They are `[0]` if the model leaves them out."""
    return _placed(x, lambda tensor: tensor.quantisation.zero_points() if tensor.quantisation else [], if_absent=[])


@builtin(TENSOR, gives=INT)
def _quant_axis(scope: Scope, x: FormulaValue) -> FormulaValue:
    """For a core: the axis along which the scales differ, counted from 0. It is None if there is one scale, or none."""
    return _placed(x, lambda tensor: tensor.quantisation.axis if tensor.quantisation else None, if_absent=None)


@builtin(STRING, gives=ListOf(INTS))
def _einsum_axes(scope: Scope, equation: FormulaValue) -> FormulaValue:
    """For a core: an Einsum's terms, with the letters numbered as they first appear and -1 for `...`. The result, if
    it is written, is the last: `ij,jk->ik` gives `[[0, 1], [1, 2], [0, 2]]`."""
    terms = str(equation).replace(" ", "").replace("...", ".").replace("->", ",").split(",")
    letters = list(dict.fromkeys("".join(terms).replace(".", "")))
    axes = {".": -1} | {letter: number for number, letter in enumerate(letters)}
    return [[axes[letter] for letter in term] for term in terms]


CORE_BUILTINS = frozenset(list(BUILTINS)[_FIRST_FOR_CORES:])
