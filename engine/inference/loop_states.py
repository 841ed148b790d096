"""The states that a loop carries from turn to turn.

The body is inferred again and again, each time with what the states so far have in common, until that no longer
changes. A state that starts as `[0, 8]` and comes back as `[1, 8]` is `[?, 8]` in the next turn. A dim, the length of a
sequence, and the one integer of a counter are a state's *quantities*. If each turn adds the same to one, it has a
formula in the number of turns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from ...registry.language.values import Container, Element, Tensor, Value
from ...registry.rules.build_outputs import name_unknown_sizes
from ...registry.symbolic import dims
from ...registry.symbolic.dims import Dim, Expr
from ...registry.symbolic.facts import Facts
from . import data_values
from .frame import Frame
from .node_context import NodeContext
from .subgraphs import Subgraphs, joined, only_element

_COUNTER = -1  # in place of an axis


class Growth(NamedTuple):
    """A quantity to which each turn adds the same. `name` stands for it in the body."""

    name: Dim
    start: Dim
    step: Dim

    def after(self, turns: Dim) -> Dim:
        return dims.add(self.start, dims.multiply(self.step, turns))


class Turns(Subgraphs):
    """A node that runs its `body` again and again."""

    def __init__(self, context: NodeContext) -> None:
        super().__init__(context)
        self._older = len(self.facts.serials)  # Names with a lower serial are from before this node.
        self.growths: dict[tuple[int, int], Growth] = {}  # by state and axis

    @property
    def body(self) -> Frame:
        return self.frame.children[self.index, "body"]

    def settle(
        self, starts: list[Value], turn: Callable[[list[Value], Facts], list[Value]], surely_runs: bool
    ) -> tuple[list[Value], list[Value]]:
        """Runs turns until the states hold for every turn. Gives them, and the outputs of a turn, states first."""
        diagnostics, assumptions = self.walker.diagnostics, self.facts.assumptions
        reported, assumed = len(diagnostics), len(assumptions)
        changing = self.memory("body").changing
        states = [_opened(state, index, changing) for index, state in enumerate(starts)]
        while True:
            del diagnostics[reported:], assumptions[assumed:]  # Only the last turn counts.
            facts = self.facts.branch()
            named = [_named(state, facts) for state in states]
            outputs = turn(named, facts)
            outputs[: len(states)] = [_spelt_as(old, new, facts) for old, new in zip(states, outputs)]
            wider = [joined(old, new, facts) for old, new in zip(states, outputs)]
            if wider == states:
                break
            states = wider
        for index, (start, state, before, after) in enumerate(zip(starts, states, named, outputs)):
            changing.update((index, axis) for axis, size in _quantities(state).items() if size is None)
            self.growths.update(self._growths(index, start, before, after))
        if not surely_runs:
            self.walker.soften(reported, "The body may never run.")
        return states, [self._outside(value) for value in outputs]

    def _growths(self, index: int, *values: Value) -> Iterator[tuple[tuple[int, int], Growth]]:
        """`values` is a state at the start, before a turn, and after it."""
        start, before, after = map(_quantities, values)
        if len(set(map(type, values))) > 1 or not start.keys() == before.keys() == after.keys():
            return
        for axis, name in before.items():
            first, later = start[axis], after[axis]
            if first is not None and name is not None and later is not None:
                step = dims.subtract(later, name)
                if self.lasts(step):
                    yield (index, axis), Growth(name, first, step)

    def lasts(self, size: Element | None) -> bool:
        """Whether it is the same in every turn."""
        if not isinstance(size, Expr):
            return True
        return all(self.facts.serials.get(name, -1) < self._older for name in dims.symbols(size))

    def _lasting(self, size: Dim | None) -> Dim | None:
        return size if self.lasts(size) else None

    def _outside(self, value: Value) -> Value:
        """Without the names that were made in a turn, since they differ from turn to turn."""
        if isinstance(value, Container):
            item = self._outside(value.item)
            if value.shapes is not None and all(self.lasts(size) for shape in value.shapes for size in shape or ()):
                return replace(value, item=item, length=None)
            return replace(value, item=item, shapes=None, length=self._lasting(value.count))
        shape = value.shape and tuple(map(self._lasting, value.shape))
        if all(isinstance(element, int | Expr) and self.lasts(element) for element in value.value or ()):
            return Tensor(value.dtype, shape, value.value)
        return Tensor(value.dtype, shape)

    def grown(self, index: int, final: Value, turns: Callable[[], Dim]) -> Value:
        """The last value of a state, with each quantity that grows by a fixed step worked out."""
        found = _quantities(final)
        for axis, size in found.items():
            if size is None and (growth := self.growths.get((index, axis))):
                found[axis] = growth.start if growth.step == 0 else growth.after(turns())
                if axis != _COUNTER:
                    found[axis] = self._as_size(found[axis])
        return _with_quantities(final, found)

    def _as_size(self, size: Dim | None) -> Dim | None:
        return None if size is None or dims.data_values(size) else size


def _quantities(value: Value) -> dict[int, Dim | None]:
    """By axis."""
    if isinstance(value, Container):
        return {0: value.count}
    found = dict(enumerate(value.shape or ()))
    if value.dtype in ("int64", "int32") and value.shape in ((), (1,)):
        element = only_element(value)
        found[_COUNTER] = element if isinstance(element, int | Expr) else None
    return found


def _with_quantities(value: Value, found: dict[int, Dim | None]) -> Value:
    if found == _quantities(value):
        return value
    if isinstance(value, Container):
        return replace(value, shapes=None, length=found[0])
    shape = tuple(size for axis, size in found.items() if axis != _COUNTER)
    if (counter := found.get(_COUNTER)) is not None and shape == value.shape:
        return Tensor(value.dtype, shape, (counter,))
    return Tensor(value.dtype, shape)


def _opened(state: Value, index: int, changing: set[tuple[int, int]]) -> Value:
    """Without the quantities that this loop is known to change."""
    if isinstance(state, Container) and state.shapes == ():  # It has yet to learn what it holds.
        return state
    found = _quantities(state)
    return _with_quantities(state, {axis: None if (index, axis) in changing else found[axis] for axis in found})


def _named(state: Value, facts: Facts) -> Value:
    if isinstance(state, Container) and state.kind == "sequence" and state.count is None:
        return replace(state, length=facts.fresh())
    return data_values.named(name_unknown_sizes(state, facts), facts)


def _spelt_as(old: Value, new: Value, facts: Facts) -> Value:
    """`new`, with the spelling of `old` for each dim that is the same."""
    if isinstance(new, Container) or old.shape is None or new.shape is None or len(old.shape) != len(new.shape):
        return new
    shape = list(new.shape)
    for axis, (a, b) in enumerate(zip(old.shape, new.shape)):
        if a is not None and b is not None and facts.equal(a, b) is True:
            shape[axis] = a
    return replace(new, shape=tuple(shape))
