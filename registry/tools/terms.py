"""The parts of a formula, with its `let`s and functions written out as they are met."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..language import ir
from ..language.scope import CONSTANTS
from .fingerprint import Meaning

MOST_TERMS = 20_000  # `let`s that use each other can be written out to any size.
_LEAVES = (ir.Constant, ir.Name, ir.Local)


class GivenUpError(Exception):
    """The formula has more than `MOST_TERMS` parts."""


class _Loop(NamedTuple):
    clauses: list[str]  # as fingerprints
    element: Term


@dataclass(frozen=True, slots=True)
class Term:
    """A part of a formula, with what its variables stand for."""

    node: ir.Expression
    meaning: Meaning
    fingerprints: Mapping[ir.Variable, str] = field(default_factory=dict)
    arguments: Mapping[ir.Variable, Term] = field(default_factory=dict)

    @property
    def fingerprint(self) -> str:
        return self.meaning.tree(self.node, self.fingerprints)

    def part(self, node: ir.Expression) -> Term:
        return replace(self, node=node)

    def written_out(self) -> Term:
        """What a `let`, a parameter or a call stands for."""
        match self.node:
            case ir.LetName() as let:
                return Term(let.definition, self.meaning).written_out()
            case ir.Local(variable) if variable in self.arguments:
                return self.arguments[variable].written_out()
            case ir.Name(name) if self.meaning.sheet is None and name in CONSTANTS:  # A table has `int8` as a name.
                return self.part(ir.Constant(CONSTANTS[name], span=self.node.span))
            case ir.FunctionCall(function, arguments):
                given = {name: self.part(each).written_out() for name, each in zip(function.parameters, arguments)}
                if all(term.is_plain() for term in given.values()):  # Else it could fail where its body does not.
                    fingerprints = {name: term.fingerprint for name, term in given.items()}
                    return Term(function.body, self.meaning, fingerprints, given).written_out()
        return self

    def is_plain(self) -> bool:
        """Whether it can always be computed. For a term that is written out."""
        if isinstance(self.node, ir.FieldOf):
            return self.part(self.node.owner).written_out().is_plain()
        if isinstance(self.node, ir.ListLiteral):
            return all(isinstance(item, _LEAVES) for item in self.node.items)
        return isinstance(self.node, _LEAVES)

    def conjuncts(self) -> Iterator[Term]:
        waiting = [self]
        for _ in range(MOST_TERMS):
            if not waiting:
                return
            term = waiting.pop().written_out()
            if isinstance(term.node, ir.Junction) and term.node.word == "and":
                waiting += [term.part(term.node.right), term.part(term.node.left)]
            else:
                yield term
        raise GivenUpError

    def loop(self) -> _Loop | None:
        """For `all([… for …])`."""
        match self.node:
            case ir.BuiltinCall(builtin, (ir.Comprehension() as loop,)) if builtin.name == "all":
                fingerprints = dict(self.fingerprints)
                clauses = self.meaning.clauses(loop, fingerprints)
                return _Loop(clauses, replace(self, node=loop.element, fingerprints=fingerprints))
        return None
