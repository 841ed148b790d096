"""The names that the formulas of one node see."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from .. import dtypes
from ..diagnostics import OpsheetError
from ..symbolic.conditions import Truth
from ..symbolic.facts import Facts
from ..symbolic.unknown import UNKNOWN

MAX_WORK = 1_000_000  # list items and calls, for one node

CONSTANTS: dict[str, Any] = {name: name for name in dtypes.CODES} | {
    family: list(members) for family, members in dtypes.FAMILIES.items()
}
CONSTANTS["unknown"] = UNKNOWN


class NotYetBoundError(Exception):
    """A formula needs a name that a later input binds."""


@dataclass(frozen=True, slots=True)
class NodeInfo:
    op: str
    opset: int
    outputs: int


class Scope(dict[Any, Any]):
    def __init__(self, facts: Facts, lets: Mapping[str, Callback] | None = None) -> None:
        self.facts = facts
        self.lets = lets or {}
        self.guards = 0  # the open conditions that the running formula stands under
        self._work = 0

    def __missing__(self, name: str) -> Any:
        if name in self.lets:
            self[name] = value = self.lets[name](self)
            return value
        if name in CONSTANTS:
            return CONSTANTS[name]
        raise NotYetBoundError(name)

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > MAX_WORK:
            raise OverflowError(f"it takes more than {MAX_WORK:,} steps")

    def require(self, condition: Truth) -> bool:
        """False if the condition is. An open one is a constraint, unless the formula may not apply."""
        return condition is not False if self.guards else self.facts.require(condition)

    def perhaps(self, callback: Callback) -> Any:
        """Runs a branch that may not be the one taken, so its faults are no faults."""
        self.guards += 1
        try:
            return callback(self)
        except (*FORMULA_ERRORS, OpsheetError):
            if self._work > MAX_WORK:
                raise
            return UNKNOWN
        finally:
            self.guards -= 1


Callback: TypeAlias = Callable[[Scope], Any]
FORMULA_ERRORS = (ArithmeticError, IndexError, TypeError, ValueError)
