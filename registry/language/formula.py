"""A checked formula of a sheet, ready to be called, and a message with formulas in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..diagnostics import OpsheetError, Place, fault
from ..symbolic.conditions import Truth
from ..symbolic.dims import TooLargeError
from ..symbolic.unknown import UNKNOWN
from . import ir
from .evaluate import Evaluator, Test
from .operators import show
from .scope import FORMULA_ERRORS, Callback, Scope
from .values import FormulaValue


@dataclass(frozen=True, eq=False)
class Formula:
    """Call it with a scope. A fault is raised as an OpsheetError that has the formula's place."""

    tree: ir.Expression

    @property
    def text(self) -> str:
        return self.tree.span.text

    @property
    def place(self) -> Place | None:
        return self.tree.span.place

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the sheet that it reads, in the order of its text."""
        found = [node for node in ir.walk(self.tree) if isinstance(node, ir.Name | ir.OwnName | ir.LetName)]
        return tuple(dict.fromkeys(node.name for node in sorted(found, key=lambda node: node.span.start)))

    @cached_property
    def _value(self) -> Callback:
        return Evaluator().compile(self.tree)

    @cached_property
    def _truth(self) -> Test:
        return Evaluator().test(self.tree)

    def __call__(self, scope: Scope) -> FormulaValue:
        try:
            return self._value(scope)
        except (*FORMULA_ERRORS, TooLargeError, RecursionError) as error:
            return self._failed(error)

    def holds(self, scope: Scope) -> Truth:
        """For a formula that is a condition."""
        try:
            return self._truth(scope)
        except (*FORMULA_ERRORS, TooLargeError, RecursionError) as error:
            return self._failed(error)

    def _failed(self, error: Exception) -> Truth:
        if isinstance(error, TooLargeError):
            return UNKNOWN
        if isinstance(error, OpsheetError):
            raise error.at(self.place) from None
        cause = f"`{self.text}` can't be computed: {error}"
        raise fault("formula-failed", cause, self.place, formula=self.text) from None

    def __str__(self) -> str:
        return self.text

    def all_names(self) -> set[str]:
        """`names`, and those that its `let`s read in turn."""
        found, waiting = set[str](), [self.tree]
        while waiting:
            for node in ir.walk(waiting.pop()):
                if isinstance(node, ir.LetName) and node.name not in found:
                    waiting.append(node.definition)
                if isinstance(node, ir.Name | ir.OwnName | ir.LetName):
                    found.add(node.name)
        return found


@dataclass(frozen=True)
class Template:
    """A message in which each `{…}` is a formula."""

    text: str
    parts: tuple[str | Formula, ...]

    def __call__(self, scope: Scope) -> str:
        return "".join(part if isinstance(part, str) else show(scope.perhaps(part)) for part in self.parts)
