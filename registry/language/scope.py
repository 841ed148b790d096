"""The names that the formulas of one node see, and what computing them requires of its sizes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias, TypeVar

from .. import dtypes
from ..diagnostics import OpsheetError
from ..symbolic.conditions import Open, Truth
from ..symbolic.dims import Dim
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN, Unknown
from .values import FormulaValue, Tensor

MAX_WORK = 1_000_000  # list items and calls, for one node
FORMULA_ERRORS = (ArithmeticError, IndexError, TypeError, ValueError)

CONSTANTS: dict[str, str | list[str] | Unknown] = {
    **{name: name for name in dtypes.CODES},
    **{family: list(members) for family, members in dtypes.FAMILIES.items()},
    "unknown": UNKNOWN,
}

T = TypeVar("T")
Callback: TypeAlias = Callable[["Scope"], FormulaValue]
Effect: TypeAlias = Callable[[], object]


class NotYetBoundError(Exception):
    """A formula needs a name that a later input binds."""


@dataclass(frozen=True, slots=True)
class _Tentative:
    """A `let` that has been computed only under a guard, with what it would have told `facts`."""

    value: FormulaValue
    effects: list[Effect]


class Scope(dict[object, FormulaValue]):
    """Values by name, and by `ir.Variable`. Those of `lets` are computed on first use.

    A formula is *guarded* while it runs in a branch that may not be the one taken: with a symbolic `n`, the shapes
    in `broadcast(a, b) if n > 4 else a` need not broadcast. What a guarded formula requires is held back. A `let` that
    was computed there keeps what it held back, and requires it once the `let` is read without a guard.
    """

    __slots__ = ("_held_back", "_tentative", "_work", "facts", "lets", "open_filter", "own", "scalar_inputs")

    def __init__(self, facts: Facts, lets: Mapping[str, Callback] | Mapping[object, Callback] | None = None) -> None:
        self.facts = facts
        self.lets: Mapping[object, Callback] = lets or {}  # type: ignore[assignment]
        self.own: Mapping[str, FormulaValue] = {}  # of the tensor at hand, in a variadic input or output
        self.scalar_inputs: dict[str, Tensor] = {}  # whose names stand for their numbers
        self.open_filter: Open | None = None  # the `if` that last left a comprehension unknown
        self._held_back: list[Effect] | None = None  # None without a guard
        self._tentative: dict[object, _Tentative] = {}
        self._work = 0

    def fork(self) -> Scope:
        """With the same values, and to go on with by itself."""
        scope = Scope(self.facts, self.lets)
        scope.update(self)
        scope.scalar_inputs.update(self.scalar_inputs)
        return scope

    def __missing__(self, key: object) -> FormulaValue:
        if key in self.lets:
            if self._held_back is None and key not in self._tentative:
                value = self[key] = self.lets[key](self)
                return value
            return self._let(key)
        if isinstance(key, str) and key in CONSTANTS:
            return CONSTANTS[key]
        raise NotYetBoundError(key)

    def _let(self, key: object) -> FormulaValue:
        outer = self._held_back
        if key not in self._tentative:
            self._held_back = effects = list[Effect]()
            try:
                self._tentative[key] = _Tentative(self.lets[key](self), effects)
            finally:
                self._held_back = outer
        let = self._tentative[key]
        if outer is not None and let.effects:
            outer.append(partial(self._let, key))
            return let.value
        if key not in self:
            self[key] = let.value
            for effect in let.effects:
                effect()
        return let.value

    @property
    def is_guarded(self) -> bool:
        return self._held_back is not None

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise OverflowError(f"it takes more than {MAX_WORK:,} steps")

    def require(self, condition: Truth) -> bool:
        """False if the condition is. An open one becomes a constraint."""
        if condition is True:
            return True
        if self._held_back is None:
            return self.facts.require(condition)
        if not isinstance(condition, bool):
            self._held_back.append(partial(self.facts.require, condition))
        return condition is not False

    def fresh(self, most: Dim | None) -> Dim:
        """A new size that data decides."""
        if self._held_back is None:
            return self.facts.fresh(most)
        size = self.facts.fresh()
        if most is not None:  # The bound may be negative where the branch is not taken.
            self._held_back.append(lambda: self.facts.learn(self.facts.at_most(size, most)))
        return size

    def perhaps(self, callback: Callable[[Scope], T]) -> T | Unknown:
        """Runs a branch that may not be the one taken, so its faults are no faults."""
        outer, self._held_back = self._held_back, []
        try:
            return callback(self)
        except (*FORMULA_ERRORS, OpsheetError):
            if self._work > MAX_WORK:
                raise
            return UNKNOWN
        finally:
            self._held_back = outer
