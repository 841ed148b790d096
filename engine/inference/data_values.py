"""Names for the integers that data decides, such as a count or an offset that is an input.

With a name, such a value cancels in arithmetic, and the sizes that it gives are known to be one. The names serve only
the walk, as ramps do. What reads a finished inference sees neither.
"""

from __future__ import annotations

from ...registry.language.numbers import Real
from ...registry.language.values import Container, Element, Tensor, Value, tracked_size
from ...registry.symbolic import conditions, dims
from ...registry.symbolic.conditions import Open
from ...registry.symbolic.dims import Expr
from ...registry.symbolic.facts import Facts
from ...registry.symbolic.unknown import UNKNOWN

_MOST_NAMED = 8  # elements; more are no shape, pads or limits
_LONGEST = 80  # characters of a formula over such names; a longer one is replaced by a name


def named(value: Value, facts: Facts) -> Value:
    """A scalar or a short list of integers gets a name for each element that is not known."""
    if value.dtype not in ("int64", "int32") or value.shape is None or len(value.shape) > 1:
        return value
    count = tracked_size(value.dtype, value.shape)
    if not count or count > _MOST_NAMED or not isinstance(value, Tensor):
        return value
    elements = value.value or (UNKNOWN,) * count
    if not any(map(_needs_name, elements)):
        return value
    return Tensor(value.dtype, value.shape, tuple(facts.data_value() if _needs_name(x) else x for x in elements))


def _needs_name(element: Element) -> bool:
    if isinstance(element, Expr):
        return bool(dims.data_values(element)) and len(dims.text(element)) > _LONGEST
    return element is UNKNOWN


def without(value: Value) -> Value:
    """With UNKNOWN for each element that holds such a name, and with no ramp. It is `value` itself if that has none."""
    if isinstance(value, Container):
        item = without(value.item)
        return value if item is value.item else Container(value.kind, item, value.key, value.shapes, value.length)
    if value.ramp:
        return Tensor(value.dtype, value.shape)
    if not value.value or not any(map(_holds_name, value.value)):
        return value
    elements = tuple(UNKNOWN if _holds_name(element) else element for element in value.value)
    if all(element is UNKNOWN for element in elements):
        return Tensor(value.dtype, value.shape)
    return Tensor(value.dtype, value.shape, elements)


def _holds_name(element: Element) -> bool:
    if type(element) is int:
        return False
    if isinstance(element, Expr):
        return bool(dims.data_values(element))
    if isinstance(element, Real):
        return bool(dims.data_values(element.base) or dims.data_values(element.over or 1))
    return isinstance(element, Open) and conditions.has_data_value(element)
