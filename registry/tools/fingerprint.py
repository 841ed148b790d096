"""Formulas and patterns with their spelling taken out, so that two sheets can be compared.

Names go by their position in the signature, `let` names and functions are written out, and the sides of `*`, and of `+`
on numbers, are sorted. So `2 * half` with `half: n // 2` has the fingerprint of `(size // 2) * 2`.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import TypeAlias

from ..language import ir
from ..language.formula import Formula
from ..language.kinds import FRACTION, INT, TENSOR
from ..language.pattern import Alternatives, Choice, ContainerForm, FixedDtypes, Form, TensorForm, tensor_forms
from ..sheets.records import Port, Sheet

Locals: TypeAlias = Mapping[ir.Variable, str]


class Meaning:
    """The fingerprints of one sheet, or of a table where there is no sheet."""

    def __init__(self, sheet: Sheet | None) -> None:
        self.sheet = sheet
        self.names: dict[str, str] = {}
        self._calls: dict[tuple[object, ...], str] = {}
        if sheet is None:
            return
        self.names |= {name: f"attribute {each.outside}" for name, each in sheet.attributes.items()}
        for side, ports in (("input", sheet.inputs), ("output", sheet.outputs)):
            for index, port in enumerate(ports):
                self._name_by_position(port, f"{side} {index}", sheet)

    def _name_by_position(self, port: Port, where: str, sheet: Sheet) -> None:
        self.names.setdefault(port.name, where)
        if port.count and port.count.decides:
            self.names.setdefault(port.count.decides.name, f"count of {where}")
        for number, form in enumerate(tensor_forms(port.pattern)):
            words = [form.head, *(item.name for item in form.items or ())]
            for solution in form.plan.solutions if form.plan else ():
                words[1 + solution.index] = words[1 + solution.index] or solution.name
            for position, word in enumerate(words):
                if word and word in sheet.bound:
                    self.names.setdefault(word, f"{where}.{number}.{position}")

    def formula(self, formula: Formula | None) -> str:
        if formula is None:
            return ""
        return self.tree(formula.tree, {})

    def body(self) -> list[str]:
        """One for each output."""
        assert self.sheet
        lines: dict[ir.Variable, str] = {}
        for line in self.sheet.body:
            whole = self.tree(line.formula.tree, lines)
            if len(line.variables) == 1:
                lines[line.variables[0]] = whole
            else:
                lines |= {variable: f"{whole}.{index}" for index, variable in enumerate(line.variables)}
        by_name = {variable.name: meaning for variable, meaning in lines.items()}
        return [by_name[port.name] for port in self.sheet.outputs if port.name in by_name]

    def tree(self, node: ir.Expression, known: Locals) -> str:
        match node:
            case ir.Name(name) | ir.OwnName(name):
                return self.names.get(name, name)
            case ir.LetName(name):
                if name not in self.names:
                    self.names[name] = self.tree(node.definition, {})
                return self.names[name]
            case ir.Local(variable):
                return known[variable]
            case ir.FunctionCall(function, arguments):
                given = [self.tree(argument, known) for argument in arguments]
                if (key := (function, *given)) not in self._calls:
                    self._calls[key] = self.tree(function.body, dict(zip(function.parameters, given)))
                return self._calls[key]
        parts = [type(node).__name__, *self._parts(node, known)]
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]

    def _parts(self, node: ir.Expression, known: Locals) -> list[str]:
        if isinstance(node, ir.Comprehension):
            inside = dict(known)
            return [*self.clauses(node, inside), self.tree(node.element, inside)]
        inner = [self.tree(child, known) for child in ir.children(node)]
        match node:
            case ir.Constant(value):
                return [repr(value)]
            case ir.Arithmetic(sign, left, right):
                is_sum_of_numbers = sign == "+" and not {left.kind, right.kind}.isdisjoint({INT, FRACTION})
                if sign == "*" or is_sum_of_numbers:  # `+` on lists keeps its order
                    inner.sort()
                return [sign, *inner]
            case ir.Unary(word) | ir.Junction(word) | ir.FieldOf(_, word) | ir.Keyword(word):
                return [word, *inner]
            case ir.Comparison(_, signs):
                return [*signs, *inner]
            case ir.Cut(start, stop, step):
                return [*(str(limit is None) for limit in (start, stop, step)), *inner]
            case ir.BuiltinCall(builtin):
                return [builtin.name, *inner]
            case ir.OpCall(op, _, inputs):
                return [op, *inner[: len(inputs)], *sorted(inner[len(inputs) :])]
        return inner

    def clauses(self, node: ir.Comprehension, known: dict[ir.Variable, str]) -> list[str]:
        """Adds the loop's variables to `known`."""
        parts = []
        for clause in node.clauses:
            source = self.tree(clause.source, known)
            targets = [part.variable for part in ir.walk(clause.target) if isinstance(part, ir.Local)]
            depth = sum(meaning.endswith(source) for meaning in known.values())  # of loops over one list
            known |= {variable: f"item {depth}.{index} of {source}" for index, variable in enumerate(targets)}
            parts += [source, str([self.tree(test, known) for test in clause.tests])]
        return parts

    def shapes(self, form: Form) -> list[str]:
        """The shape of each alternative, without the dtype; `any` for one that has no dims."""
        match form:
            case Alternatives(options):
                return [shape for option in options for shape in self.shapes(option)]
            case Choice(test, yes, no):
                return [f"{self.shapes(yes)} if {self.formula(test)} else {self.shapes(no)}"]
            case ContainerForm(kind, item):
                return [f"{kind}{self.shapes(item)}"]
            case TensorForm(_, None) if form.formula.tree.kind is TENSOR:
                return [self.formula(form.formula)]
            case TensorForm(_, None):
                return ["any"]
            case TensorForm(_, items):
                return [str([(item.star, self.formula(item.formula), self.formula(item.axis)) for item in items or ()])]
        return []

    def heads(self, forms: list[TensorForm]) -> set[str]:
        return {self._head(form) for form in forms}

    def _head(self, form: TensorForm) -> str:
        if isinstance(form.dtype, FixedDtypes):
            return " ".join(sorted(form.dtype.dtypes))
        return self.formula(form.formula)
