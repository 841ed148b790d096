"""Compiles a sheet's body: the formula language, with calls of standard ops and operators on tensors."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from ..diagnostics import OpsheetError, fault
from ..language import numbers, operators
from ..language.formula import SIGNS, Compiler, Formula
from ..language.operators import as_list, show, truth
from ..language.scope import FORMULA_ERRORS, Callback, Scope
from ..sheets.records import Assignment, Sheet
from ..symbolic.conditions import Open
from ..symbolic.unknown import UNKNOWN
from .body_trace import Pending, is_tensor, undecided

# Keys of the scope: the trace, and the number of tensors in the node's variadic output.
TRACE, VARIADIC = object(), object()


def exact_items(value: Any, count: int) -> list[Any]:
    if not isinstance(value, list) or len(value) != count:
        raise ValueError(f"it gives {show(value)}, where a list of {count} belongs")
    return value


@lru_cache(maxsize=512)
def compile_body(sheet: Sheet) -> tuple[dict[Any, Callback], Mapping[str, object]]:
    """A callback for each line and each name, which the scope runs on first use; and the key of each name."""
    lines: dict[Any, Callback] = {}
    keys: dict[str, object] = {}  # an output may be named as an input is
    for line in sheet.body:
        lines[whole := object()] = _line(line, _BodyCompiler(sheet.functions, dict(keys), sheet, line.formula))
        for index, target in enumerate(line.targets):
            lines[key := object()] = lambda scope, whole=whole, index=index: scope[whole][index]  # type: ignore[misc]
            keys[target] = key
    return lines, keys


def _line(line: Assignment, compiler: _BodyCompiler) -> Callback:
    tree, count = line.formula.tree, len(line.targets)
    if count > 1:
        several = compiler.several(tree, lambda scope: count)
        return compiler.placed(tree, lambda scope: exact_items(several(scope), count))
    is_list = any(port.name == line.targets[0] and port.variadic is not None for port in compiler.sheet.outputs)
    one = compiler.several(tree, lambda scope: scope[VARIADIC]) if is_list else compiler.compile(tree)
    return compiler.placed(tree, lambda scope: [one(scope)])


@dataclass(frozen=True)
class _BodyCompiler(Compiler):
    sheet: Sheet
    formula: Formula

    def placed(self, node: ast.expr, callback: Callback) -> Callback:
        """Gives the place of `node` to the ops that the callback builds, and to its faults."""
        part = self.formula.part(node)
        place = part.place

        def run(scope: Scope) -> Any:
            trace = scope[TRACE]
            outer, trace.place = trace.place, place
            try:
                return callback(scope)
            except OpsheetError as error:
                raise error.at(place) from None
            except FORMULA_ERRORS as error:
                raise fault("formula-failed", f"`{part}` can't be computed: {error}", place) from None
            finally:
                trace.place = outer

        return run

    def several(self, node: ast.expr, count: Callable[[Scope], int]) -> Callback:
        """For a formula that gives a list, as an op does that has `count` outputs."""
        if isinstance(node, ast.IfExp):
            test, yes, no = self._test(node.test), self.several(node.body, count), self.several(node.orelse, count)
            return lambda scope: yes(scope) if test(scope) else no(scope)
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and self._is_op(node.func.id)):
            return self.compile(node)
        op = node.func.id
        parts = [(self._operand(a.value if isinstance(a, ast.Starred) else a), a) for a in node.args]
        keywords = {keyword.arg: self.compile(keyword.value) for keyword in node.keywords}

        def run(scope: Scope) -> Any:
            arguments = []
            for part, tree in parts:
                value = part(scope)
                if value is UNKNOWN and isinstance(tree, ast.Starred):
                    raise undecided(f"`{self.formula.part(tree)}` is not known here", None)
                arguments += as_list(value, scope) if isinstance(tree, ast.Starred) else [value]
            attributes = {name: part(scope) for name, part in keywords.items()}
            scope.spend(100)
            return list(scope[TRACE].step(op, self.sheet.opset, arguments, attributes, count(scope)).outputs)[
                : count(scope)
            ]

        return self.placed(node, run)

    def _is_op(self, name: str) -> bool:
        return name[0].isupper() and name not in self.functions

    def _call(self, node: ast.Call) -> Callback:
        if not (isinstance(node.func, ast.Name) and self._is_op(node.func.id)):
            return super()._call(node)
        outputs = self.several(node, lambda scope: 1)
        return lambda scope: outputs(scope)[0]

    def _name(self, node: ast.Name) -> Callback:
        plain, let = super()._name(node), self.sheet.lets.get(node.id)
        if let is None or node.id in self.slots:
            return plain
        # What a `let` can't compute with symbols, as `n ** 0.5`, ops may.
        with_ops = _BodyCompiler(self.functions, {}, self.sheet, let)
        return lambda scope: with_ops.compile(let.tree)(scope) if (value := plain(scope)) is UNKNOWN else value

    def _operand(self, node: ast.expr) -> Callback:
        """A float is a float32 in formulas, but keeps its digits where it meets a tensor."""
        match node:
            case ast.Constant(float() as number):
                return lambda scope: np.float64(number)
            case ast.UnaryOp(ast.USub(), ast.Constant(float() as number)):
                return lambda scope: np.float64(-number)
        return self.compile(node)

    def _binop(self, node: ast.BinOp) -> Callback:
        left, sign, right = self._operand(node.left), SIGNS[type(node.op)], self._operand(node.right)

        def run(scope: Scope) -> Any:
            a, b = left(scope), right(scope)
            if is_tensor(a) or is_tensor(b):
                return scope[TRACE].operate(sign, a, b)
            if not all(numbers.is_number(side) or isinstance(side, Pending) for side in (a, b)):
                return operators.arithmetic(sign, a, b, scope)
            waits = isinstance(a, Pending) or isinstance(b, Pending)
            value = UNKNOWN if waits else operators.arithmetic(sign, _single(a), _single(b), scope)
            return Pending(sign, a, b) if value is UNKNOWN else value

        return self.placed(node, run)

    def _unaryop(self, node: ast.UnaryOp) -> Callback:
        if isinstance(node.op, ast.Not):
            condition = self._condition(node.operand)
            return lambda scope: scope.facts.negate(truth(condition(scope), scope.facts))
        operand = self.compile(node.operand)

        def run(scope: Scope) -> Any:
            value = operand(scope)
            if is_tensor(value):
                return scope[TRACE].call("Neg", value)
            if isinstance(value, list):
                raise TypeError("a list has no negative")
            return (
                Pending("*", value, -1) if isinstance(value, Pending) else operators.arithmetic("*", value, -1, scope)
            )

        return self.placed(node, run) if isinstance(node.op, ast.USub) else operand

    def _compare(self, node: ast.Compare) -> Callback:
        if any(isinstance(op, ast.Is | ast.IsNot | ast.In | ast.NotIn) for op in node.ops):
            return super()._compare(node)
        operands = [self.compile(operand) for operand in (node.left, *node.comparators)]
        exact = [self._operand(operand) if _is_number(operand) else None for operand in (node.left, *node.comparators)]
        signs = [SIGNS[type(op)] for op in node.ops]

        def run(scope: Scope) -> Any:
            values, trace = [operand(scope) for operand in operands], scope[TRACE]
            if not any(map(is_tensor, values)) or any(value is None for value in values):
                return scope.facts.all_of([operators.compare(*each, scope) for each in zip(signs, values, values[1:])])
            values = [number(scope) if number else value for number, value in zip(exact, values)]
            tests = [
                trace.operate(sign, a, b) if is_tensor(a) or is_tensor(b) else operators.compare(sign, a, b, scope)
                for sign, a, b in zip(signs, values, values[1:])
            ]
            return reduce(lambda a, b: trace.call("And", a, b), tests)

        return self.placed(node, run)

    def _condition(self, node: ast.expr) -> Callback:
        compiled, part = self.compile(node), self.formula.part(node)

        def run(scope: Scope) -> Any:
            if is_tensor(value := compiled(scope)):
                step = "Test an optional one with `is None`. For its elements, use `Where`, `And`, `Or` or `Not`."
                raise fault("bad-body", f"`{part}` is a tensor, where a condition belongs\n{step}", part.place)
            return value

        return run

    def _test(self, node: ast.expr) -> Callable[[Scope], bool]:
        condition, part = self._condition(node), self.formula.part(node)

        def run(scope: Scope) -> bool:
            if not isinstance(verdict := truth(condition(scope), scope.facts), bool):
                raise undecided(f"`{part}` chooses what is built, and is not known until the model runs", part.place)
            return verdict

        return run

    def _boolop(self, node: ast.BoolOp) -> Callback:
        *firsts, last = node.values
        parts, stop = [*map(self._condition, firsts), self.compile(last)], isinstance(node.op, ast.Or)

        def run(scope: Scope) -> Any:
            still_open = []
            for part in parts:
                value = part(scope)
                if not isinstance(test := truth(value, scope.facts), bool) and part is not parts[-1]:
                    still_open.append(value)
                elif test is stop:
                    break
            if not still_open:
                return value
            truths = [truth(each, scope.facts) for each in (*still_open, value)]
            if any(numbers.is_number(each) and not isinstance(each, bool) for each in (*still_open, value)):
                return UNKNOWN  # `n or 1` is a size
            return UNKNOWN if is_tensor(value) else (scope.facts.any_of if stop else scope.facts.all_of)(truths)

        return run

    def _ifexp(self, node: ast.IfExp) -> Callback:
        test, yes, no = self._test(node.test), self.compile(node.body), self.compile(node.orelse)
        condition = self._condition(node.test)

        def run(scope: Scope) -> Any:
            if isinstance(verdict := truth(condition(scope), scope.facts), Open):  # as in `n if n > 2 else 2`
                size = operators.agree(verdict, scope.perhaps(yes), scope.perhaps(no), scope.facts)
                if numbers.is_number(size):
                    return size
            return yes(scope) if test(scope) else no(scope)

        return run

    def _subscript(self, node: ast.Subscript) -> Callback:
        plain = super()._subscript(node)
        if isinstance(node.slice, ast.Slice):
            return plain
        items, index = self.compile(node.value), self.compile(node.slice)

        def run(scope: Scope) -> Any:  # Tensors of one type are not one tensor, so the index must be known.
            listed, at = items(scope), index(scope)
            found = operators.item_at(listed, at, scope)
            return UNKNOWN if is_tensor(found) and not isinstance(at, int) else found

        return run

    def _listcomp(self, node: ast.ListComp | ast.GeneratorExp) -> Callback:
        inner, clauses = self, []
        for clause in node.generators:
            source = inner.compile(clause.iter)
            names = {name.id: object() for name in ast.walk(clause.target) if isinstance(name, ast.Name)}
            inner = replace(inner, slots={**inner.slots, **names})
            clauses.append((clause, source, inner._target(clause.target), list(map(inner._test, clause.ifs))))
        element = inner.compile(node.elt)

        def items(scope: Scope, depth: int) -> Iterator[Any]:
            clause, source, assign, tests = clauses[depth]
            if (values := source(scope)) is UNKNOWN:
                raise undecided(f"`{self.formula.part(clause.iter)}` is not known until the model runs", None)
            scope.spend(len(values := as_list(values, scope)))
            for value in values:
                assign(scope, value)
                if all(test(scope) for test in tests):
                    yield from items(scope, depth + 1) if depth + 1 < len(clauses) else [element(scope)]

        return lambda scope: list(items(scope, 0))

    _generatorexp = _listcomp


def _is_number(node: ast.expr) -> bool:
    return isinstance(node.operand if isinstance(node, ast.UnaryOp) else node, ast.Constant)


def _single(number: Any) -> Any:
    with np.errstate(over="ignore"):
        return np.float32(number) if isinstance(number, np.float64) else number
