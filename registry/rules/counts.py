"""How many tensors each list of a node has. A node shows only one flat list of inputs, and one of outputs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from ..diagnostics import fault
from ..language import operators
from ..language.formula import Formula
from ..language.operators import show
from ..language.scope import Scope
from ..sheets.signature import Slot

Counts: TypeAlias = Sequence[int | None]  # for each slot; None for one tensor, and for a list that takes the rest


def input_counts(slots: Sequence[Slot], total: int, scope: Scope) -> Counts:
    """Also binds the name that the number of inputs decides. `scope` has only the attributes so far."""
    counts = [slot.port.count for slot in slots]
    if name := next((count.decides.name for count in counts if count and count.decides), None):
        scope[name] = _decided(name, slots, total, scope)
    return [_number(count.formula, scope) if count and count.is_early else None for count in counts]


def _decided(name: str, slots: Sequence[Slot], total: int, scope: Scope) -> int:
    """With two lists of `groups` tensors and a bias, 7 inputs mean 3 groups.

    Optional inputs at the end count as left off only if the number of inputs allows nothing else.
    """
    factors, offsets = [0] * len(slots), [1] * len(slots)
    for index, slot in enumerate(slots):
        if (count := slot.port.count) and count.decides:
            factors[index] = _integer(count.decides.factor, scope)
            offsets[index] = _integer(count.decides.offset, scope)
        elif count:
            offsets[index] = _number(count.formula, scope)
    for used in range(len(slots), 0, -1):
        factor, rest = sum(factors[:used]), total - sum(offsets[:used])
        if factor > 0 and rest >= 0 and rest % factor == 0:
            return rest // factor
        if not slots[used - 1].optional:
            break
    parts = " + ".join(slot.port.count.formula.text if slot.port.count else "1" for slot in slots)
    cause = f"the node has {total} inputs, and no whole `{name}` makes that {parts}"
    help = "An optional input before the last one keeps its place, with an empty name."
    raise fault("bad-count", cause, slots[0].port.place, help=help, inputs=total, name=name)


def _integer(formula: Formula, scope: Scope) -> int:
    value = formula(scope)
    if not isinstance(value, int):
        cause = f"`{formula}` is {show(value)}, which is no number of tensors"
        raise fault("bad-count", cause, formula.place, value=show(value))
    return int(value)


def _number(formula: Formula, scope: Scope) -> int:
    if (value := _integer(formula, scope)) < 0:
        raise fault("bad-count", f"`{formula}` is {value}, which is no number of tensors", formula.place, value=value)
    return value


def output_counts(slots: Sequence[Slot], scope: Scope) -> Counts:
    """What the inputs say: by a list's `count`, or by the length of a name that its tensors differ in."""
    return [_output_count(slot, scope) if slot.variadic else None for slot in slots]


def _output_count(slot: Slot, scope: Scope) -> int | None:
    if slot.port.count and isinstance(value := slot.port.count.formula(scope), int):
        return max(int(value), 0)
    for name in slot.port.variadic or ():
        if isinstance(items := scope[name], list):
            return len(items)
    return None


def check_count(slot: Slot, actual: int, scope: Scope) -> None:
    count = slot.port.count
    if count is None or (slot.optional and not actual):
        return
    wanted = count.formula(scope)
    if wanted is not None and not scope.require(operators.equal(wanted, actual, scope)):
        name = slot.port.outside
        cause = f"the node has {actual} tensors for `{name}`, and its count, `{count.formula}`, is {show(wanted)}"
        raise fault("bad-count", cause, count.formula.place, list=name, count=show(wanted), actual=actual)
