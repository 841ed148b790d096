"""The table of built-in functions. Each takes the scope, then its arguments."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

from .. import dtypes
from ..symbolic.conditions import Open
from ..symbolic.dims import Expr
from ..symbolic.unknown import UNKNOWN
from . import numbers, operators, shape_builtins
from .operators import arithmetic, as_list, field, show, truth
from .scope import Scope
from .values import MAX_ELEMENTS, Tensor


@dataclass(frozen=True, slots=True)
class Builtin:
    """`takes` has the kind of each parameter; `…` repeats the last, and `?` makes one optional (see kinds.py)."""

    call: Callable[..., Any]
    takes: tuple[str, ...]
    gives: str


def _total(function: Callable[..., Any]) -> Callable[..., Any]:
    """For a function that can say nothing once a whole argument is unknown."""
    return lambda scope, *values: UNKNOWN if any(v is UNKNOWN for v in values) else function(scope, *values)


def _walk(items: Any, scope: Scope) -> list[Any]:
    scope.spend(len(items := as_list(items, scope)))
    return items


def _number(value: Any) -> Any:
    if not numbers.is_number(value):
        raise TypeError(f"{show(value)} is not a number")
    return value


def _fold(sign: str, start: int) -> Callable[..., Any]:
    return lambda scope, items: reduce(lambda a, b: arithmetic(sign, a, b, scope), _walk(items, scope), start)


def _extreme(greatest: bool) -> Callable[..., Any]:
    def call(scope: Scope, *values: Any) -> Any:
        items = _walk(values[0] if len(values) == 1 else list(values), scope)
        if not items:
            raise ValueError("the list is empty")
        if any(item is UNKNOWN or isinstance(item, Open) for item in items):
            return UNKNOWN

        def pick(a: Any, b: Any) -> Any:
            return a if a is UNKNOWN else numbers.extreme(greatest, a, b, scope.facts)

        return reduce(pick, map(_number, items))

    return call


def _abs(scope: Scope, value: Any) -> Any:
    return _extreme(True)(scope, value, arithmetic("*", value, -1, scope))


def _range(scope: Scope, *limits: Any) -> Any:
    if not all(isinstance(_number(limit), int) for limit in limits):
        return UNKNOWN
    scope.spend(len(range(*limits)))
    return list(range(*limits))


def _zip(scope: Scope, *lists: Any) -> Any:
    return [list(row) for row in zip(*(_walk(items, scope) for items in lists))]


def _enumerate(scope: Scope, items: Any) -> Any:
    return [list(row) for row in enumerate(_walk(items, scope))]


def _known(scope: Scope, value: Any) -> bool:
    if isinstance(value, list):
        return all(_known(scope, item) for item in _walk(value, scope))
    return (
        value is not UNKNOWN
        and not isinstance(value, Expr | Open | numbers.Real)
        and (not isinstance(value, numbers.Ratio) or _known(scope, [value.top, value.bottom]))
    )


def _sorted(scope: Scope, items: Any) -> Any:
    return sorted(as_list(items, scope)) if _known(scope, items) else UNKNOWN


def _distinct(scope: Scope, items: Any) -> Any:
    if not _known(scope, items):
        return UNKNOWN
    kept: list[Any] = []
    for item in as_list(items, scope):
        if operators.compare("in", item, kept, scope) is False:
            kept.append(item)
    return kept


def _put(scope: Scope, dims: Any, places: Any, items: Any) -> Any:
    if dims is UNKNOWN:
        return UNKNOWN
    result = list(_walk(dims, scope))
    if not _known(scope, places):
        return [UNKNOWN] * len(result)
    items = [UNKNOWN] * len(places) if items is UNKNOWN else as_list(items, scope)
    if len(items) != len(as_list(places, scope)):
        raise ValueError(f"{show(items)} and the axes {show(places)} differ in length")
    for axis, item in zip(places, items):
        result[shape_builtins.checked_axis(axis, len(result))] = item
    return result


def _common(scope: Scope, shapes: Any) -> Any:
    return reduce(lambda a, b: operators.agree(UNKNOWN, a, b, scope.facts), _walk(shapes, scope) or [UNKNOWN])


def _positions(scope: Scope, shape: Any) -> Any:
    if not _known(scope, shape) or max([math.prod(as_list(shape, scope)), *shape]) > MAX_ELEMENTS:
        return UNKNOWN
    scope.spend(math.prod(shape))
    return [list(index) for index in itertools.product(*map(range, shape))]


def _element(scope: Scope, tensor: Any, index: Any) -> Any:
    if not isinstance(tensor, Tensor) or len(as_list(index, scope)) < len(tensor.shape or ()):
        raise TypeError(f"{show(index)} is no index of {show(tensor)}")
    if not tensor.value or tensor.shape is None or not _known(scope, index):
        return UNKNOWN
    offset, sizes = 0, operators.listed(tensor.shape)
    for size, position in zip(sizes, index[len(index) - len(tensor.shape) :]):
        offset = offset * size + position % size
    return tensor.value[offset]


def _pairs(scope: Scope, *tensors: Any) -> Any:
    indices = _positions(
        scope, scope.perhaps(lambda _: shape_builtins.broadcast(scope, *(field(t, "shape") for t in tensors)))
    )
    return UNKNOWN if indices is UNKNOWN else [[_element(scope, t, index) for t in tensors] for index in indices]


def _cast(scope: Scope, value: Any, dtype: Any) -> Any:
    return numbers.cast(value, dtypes.NAMES.get(dtype, dtype), scope.facts)


def _fresh(scope: Scope, most: Any = None) -> Any:
    if isinstance(most, int | Expr) and scope.facts.surely_at_most(most, 0) and not scope.guards:
        return 0
    return scope.facts.fresh(+most if isinstance(most, int | Expr) and not scope.guards else None)


def _truths(scope: Scope, items: Any) -> list[Any]:
    return [truth(item, scope.facts) for item in _walk(items, scope)]


FUNCTIONS: dict[str, Builtin] = {
    "len": Builtin(_total(lambda scope, items: len(as_list(items, scope))), ("list",), "int"),
    "min": Builtin(_total(_extreme(False)), ("any", "…"), "item"),
    "max": Builtin(_total(_extreme(True)), ("any", "…"), "item"),
    "sum": Builtin(_total(_fold("+", 0)), ("list",), "item"),
    "prod": Builtin(_total(_fold("*", 1)), ("list",), "item"),
    "abs": Builtin(_total(_abs), ("number",), "same"),
    "floor": Builtin(_total(lambda scope, x: numbers.rounded(_number(x), False, scope.facts)), ("number",), "int"),
    "ceil": Builtin(_total(lambda scope, x: numbers.rounded(_number(x), True, scope.facts)), ("number",), "int"),
    "range": Builtin(_total(_range), ("int", "int?", "int?"), "list[int]"),
    "zip": Builtin(_total(_zip), ("list", "…"), "list[list[any]]"),
    "enumerate": Builtin(_total(_enumerate), ("list",), "list[list[any]]"),
    "all": Builtin(_total(lambda scope, items: scope.facts.all_of(_truths(scope, items))), ("list",), "bool"),
    "any": Builtin(_total(lambda scope, items: scope.facts.any_of(_truths(scope, items))), ("list",), "bool"),
    "sorted": Builtin(_sorted, ("list",), "same"),
    "reversed": Builtin(_total(lambda scope, items: _walk(items, scope)[::-1]), ("list",), "same"),
    "distinct": Builtin(_distinct, ("list",), "same"),
    "broadcast": Builtin(shape_builtins.broadcast, ("list", "…"), "list[int]"),
    "put": Builtin(_put, ("list", "list", "list"), "last"),
    "slice_len": Builtin(_total(shape_builtins.slice_length), ("int", "int", "int", "int"), "int"),
    "einsum": Builtin(_total(shape_builtins.einsum), ("string", "list"), "list[int]"),
    "common": Builtin(_total(_common), ("list",), "list[int]"),
    "pairs": Builtin(_total(_pairs), ("tensor", "…"), "list[list[any]]"),
    "positions": Builtin(_positions, ("list",), "list[list[int]]"),
    "element": Builtin(_total(_element), ("tensor", "list"), "any"),
    "cast": Builtin(_total(_cast), ("any", "any"), "any"),
    "known": Builtin(_known, ("any",), "bool"),
    "fresh": Builtin(_fresh, ("int?",), "int"),
    "assume": Builtin(lambda scope, test: scope.facts.assume(truth(test, scope.facts)), ("any",), "bool"),
}
