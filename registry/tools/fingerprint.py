"""Formulas and patterns with their spelling taken out, so that two sheets can be compared."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Mapping

from .. import dtypes
from ..language.formula import Formula, Function
from ..language.pattern import Alternatives, Choice, ContainerForm, Form, TensorForm, tensor_forms
from ..sheets.records import Sheet


class Meaning:
    """Names go by their position in the signature, and `let` names and functions are written out."""

    def __init__(self, sheet: Sheet | None) -> None:
        self.sheet = sheet
        self.names: dict[str, str] = {}
        self._calls: dict[tuple[str, ...], str] = {}
        if sheet:
            self.names |= {name: f"attribute {each.outside}" for name, each in sheet.attributes.items()}
            for index, port in enumerate((*sheet.inputs, *sheet.outputs)):
                where = f"input {index}" if index < len(sheet.inputs) else f"output {index - len(sheet.inputs)}"
                self.names.setdefault(port.name, where)
                for number, form in enumerate(tensor_forms(port.pattern)):
                    words = [form.head, *(item.name for item in form.items or ())]
                    for position, word in enumerate(words):
                        if word in sheet.bound:
                            self.names.setdefault(word, f"{where}.{number}.{position}")

    def formula(self, formula: Formula | None, local: Mapping[str, str] | None = None) -> str:
        return self._tree(formula.tree, local or {}, formula.functions) if formula else ""

    def body(self) -> list[str]:
        assert self.sheet
        local: dict[str, str] = {}
        for line in self.sheet.body:
            meaning = self.formula(line.formula, local)
            local |= {name: meaning + f".{index}" * (len(line.targets) > 1) for index, name in enumerate(line.targets)}
        return [local[port.name] for port in self.sheet.outputs if port.name in local]

    def _tree(self, node: ast.AST, local: Mapping[str, str], functions: Mapping[str, Function]) -> str:
        def inner(part: object) -> str:
            if isinstance(part, list):
                return str([inner(item) for item in part])
            return self._tree(part, local, functions) if isinstance(part, ast.AST) else repr(part)

        match node:
            case ast.Name(name):
                if name not in local and name not in self.names and self.sheet and name in self.sheet.lets:
                    self.names[name] = self.formula(self.sheet.lets[name])
                return local.get(name) or self.names.get(name, name)
            case ast.Call(ast.Name(name), arguments) if name in functions:
                key = (name, *map(inner, arguments))
                if key not in self._calls:
                    self._calls[key] = self.formula(
                        functions[name].formula, dict(zip(functions[name].parameters, key[1:]))
                    )
                return self._calls[key]
            case ast.Call(ast.Name(name), arguments, keywords):
                parts = [name, inner(arguments), *sorted(map(inner, keywords))]
            case ast.BinOp(left, op, right) if isinstance(op, ast.Mult) or (
                isinstance(op, ast.Add) and self._is_number(left, right)
            ):
                parts = [type(op).__name__, *sorted([inner(left), inner(right)])]
            case ast.ListComp(element, clauses) | ast.GeneratorExp(element, clauses):
                parts = ["loop"]
                for clause in clauses:
                    source = inner(clause.iter)
                    targets = [part.id for part in ast.walk(clause.target) if isinstance(part, ast.Name)]
                    local = {**local, **{name: f"item {index} of {source}" for index, name in enumerate(targets)}}
                    parts += [source, inner(clause.ifs)]
                parts.append(inner(element))
            case ast.List(items) | ast.Tuple(items):
                parts = ["list", inner(items)]
            case _:
                parts = [type(node).__name__, *(inner(value) for key, value in ast.iter_fields(node) if key != "kind")]
        return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]

    def _is_number(self, *sides: ast.expr) -> bool:
        """`+` on lists keeps its order."""
        kinds = self.sheet.names if self.sheet else {}
        return any(
            isinstance(getattr(side, "value", None), int | float) or kinds.get(getattr(side, "id", "")) == "int"
            for side in sides
        )

    def shapes(self, form: Form) -> list[str]:
        """The shape of each alternative, without the dtype; `any` for one that has no dims."""
        match form:
            case Alternatives(options):
                return [shape for option in options for shape in self.shapes(option)]
            case Choice(test, yes, no):
                return [f"{self.shapes(yes)} if {self.formula(test)} else {self.shapes(no)}"]
            case ContainerForm(kind, item):
                return [f"{kind}{self.shapes(item)}"]
            case TensorForm(head, None):
                is_whole = self.sheet and self.sheet.names.get(head) == "tensor"
                return [self.formula(form.formula) if is_whole else "any"]
            case TensorForm(_, items):
                return [str([(item.star, self.formula(item.formula), self.formula(item.axis)) for item in items or ()])]
        return []

    def heads(self, forms: list[TensorForm]) -> set[str]:
        known = self.sheet.names if self.sheet else {}
        return {self.formula(f.formula) if f.head in known else dtypes.canonical(f.head) or f.head for f in forms}
