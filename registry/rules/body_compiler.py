"""What a body adds to the meaning of formulas: calls of standard ops, and operators and indices on tensors.

All else is the `Evaluator`'s, so a size has the same value here as in inference. The one difference is in what can't be
known: inference says unknown, and a body either has ops compute it (`Pending`) or says that it can't be built.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from ..diagnostics import OpsheetError, fault
from ..language import ir, numbers, operators
from ..language.evaluate import Evaluator, Test, compare_chain
from ..language.kinds import TENSOR
from ..language.operators import as_list, show
from ..language.scope import FORMULA_ERRORS, Callback, Scope
from ..language.values import FormulaValue, Pending, ScalarInput
from ..sheets.records import Assignment, Sheet
from ..symbolic.conditions import Open, Truth
from ..symbolic.unknown import UNKNOWN
from .body_indexing import IndexPart, indexed
from .body_trace import Trace, is_tensor, undecided

OutputCount: TypeAlias = Callable[[Scope], int]
_COST_OF_AN_OP = 100  # in the steps that `Scope.spend` counts


class BodyScope(Scope):
    def __init__(self, trace: Trace, lets: Mapping[object, Callback]) -> None:
        super().__init__(trace.facts, lets)
        self.trace = trace
        self.list_lengths: dict[str, int] = {}  # the number of tensors that the node has for each output


def _body_scope(scope: Scope) -> BodyScope:
    assert isinstance(scope, BodyScope)
    return scope


def _trace(scope: Scope) -> Trace:
    return _body_scope(scope).trace


def exact_items(value: FormulaValue, count: int) -> list[FormulaValue]:
    if not isinstance(value, list) or len(value) != count:
        raise ValueError(f"it gives {show(value)}, where a list of {count} belongs")
    return value


# Weak, since the language server reads a new sheet at each keystroke.
_COMPILED: WeakKeyDictionary[Sheet, dict[object, Callback]] = WeakKeyDictionary()


def compile_body(sheet: Sheet) -> dict[object, Callback]:
    """A callback for each `let`, and for each variable of the body, which the scope runs on first use."""
    if sheet not in _COMPILED:
        _COMPILED[sheet] = _compile(sheet)
    return _COMPILED[sheet]


def _compile(sheet: Sheet) -> dict[object, Callback]:
    lists = {port.name for port in sheet.outputs if port.variadic is not None}
    compiler, callbacks = _BodyEvaluator(), dict[object, Callback](sheet.lets.items())
    for line in sheet.body:
        tree, name = line.formula.tree, line.targets[0]
        if len(line.variables) > 1:
            callbacks |= _several_variables(line, compiler)
        elif name in lists:
            callbacks[line.variables[0]] = _placed(tree, compiler.several(tree, _list_length(name)))
        else:
            callbacks[line.variables[0]] = _placed(tree, compiler.compile(tree))
    return callbacks


def _list_length(output: str) -> OutputCount:
    return lambda scope: _body_scope(scope).list_lengths[output]


def _several_variables(line: Assignment, compiler: _BodyEvaluator) -> dict[object, Callback]:
    """`a, b: Split(…)`. The line is computed once, under a key of its own."""
    tree, count, whole = line.formula.tree, len(line.variables), ir.Variable(", ".join(line.targets))
    several = compiler.several(tree, lambda scope: count)

    def item(index: int) -> Callback:
        return lambda scope: exact_items(scope[whole], count)[index]

    callbacks: dict[object, Callback] = {variable: item(index) for index, variable in enumerate(line.variables)}
    callbacks[whole] = _placed(tree, lambda scope: exact_items(several(scope), count))
    return callbacks


def _placed(node: ir.Expression, callback: Callback) -> Callback:
    """Gives the place of `node` to the ops that the callback builds, and to its faults."""
    place = node.span.place

    def run(scope: Scope) -> FormulaValue:
        trace = _trace(scope)
        outer, trace.place = trace.place, place
        try:
            return callback(scope)
        except OpsheetError as error:
            raise error.at(place) from None
        except FORMULA_ERRORS as error:
            text = node.span.text
            raise fault("formula-failed", f"`{text}` can't be computed: {error}", place, formula=text) from None
        finally:
            trace.place = outer

    return run


def _holds_tensor(value: FormulaValue) -> bool:
    if isinstance(value, list):
        return any(map(_holds_tensor, value))
    return is_tensor(value)


def _is_number(value: FormulaValue) -> bool:
    """Now, or when the model runs."""
    return numbers.is_number(value) or isinstance(value, Pending | ScalarInput | Open)


def _single(value: FormulaValue) -> FormulaValue:
    if isinstance(value, np.float64):
        return numbers.single(value)
    return value


def _not_known(node: ir.Expression) -> OpsheetError:
    cause = f"`{node.span.text}` chooses what is built, and is not known until the model runs"
    return undecided(cause, node.span.place)


class _BodyEvaluator(Evaluator):
    def compile(self, node: ir.Expression) -> Callback:
        if isinstance(node, ir.OpCall):
            outputs = self._op_call(node, lambda scope: 1)
            return lambda scope: exact_items(outputs(scope), 1)[0]
        if isinstance(node, ir.TensorIndex):
            tensor, parts = self.compile(node.tensor), [self._index_part(part) for part in node.parts]
            return _placed(node, lambda scope: indexed(_trace(scope), tensor(scope), [part(scope) for part in parts]))
        return super().compile(node)

    def several(self, node: ir.Expression, count: OutputCount) -> Callback:
        """For a formula that gives a list, as an op does that has `count` outputs."""
        if isinstance(node, ir.OpCall):
            return self._op_call(node, count)
        if isinstance(node, ir.Conditional):
            test, yes, no = self.filter(node.test), self.several(node.yes, count), self.several(node.no, count)
            return lambda scope: yes(scope) if test(scope) else no(scope)
        return self.compile(node)

    def _op_call(self, node: ir.OpCall, count: OutputCount) -> Callback:
        inputs = [self._op_inputs(argument) for argument in node.inputs]
        keywords = {keyword.name: self.compile(keyword.value) for keyword in node.attributes}

        def run(scope: Scope) -> FormulaValue:
            arguments = [value for part in inputs for value in part(scope)]
            attributes = {name: part(scope) for name, part in keywords.items()}
            scope.spend(_COST_OF_AN_OP)
            step = _trace(scope).step(node.op, node.opset, arguments, attributes, count(scope))
            return list(step.outputs[: count(scope)])

        return _placed(node, run)

    def _op_inputs(self, node: ir.Expression) -> Callable[[Scope], list[FormulaValue]]:
        if isinstance(node, ir.Spread):
            items = self.loop_source(node.items)
            return lambda scope: as_list(items(scope), scope)
        operand = self._operand(node)
        return lambda scope: [operand(scope)]

    def _operand(self, node: ir.Expression) -> Callback:
        """A float is a float32 in formulas, but keeps its digits where it meets a tensor."""
        if isinstance(node, ir.Constant) and isinstance(node.value, float):
            number = np.float64(node.value)
            return lambda scope: number
        return self.compile(node)

    def let(self, node: ir.LetName) -> Callback:
        """What a `let` can't compute with symbols, as `n ** 0.5`, ops may."""

        def run(scope: Scope) -> FormulaValue:
            value = scope[node.name]
            if value is UNKNOWN:
                return self.compile(node.definition)(scope)
            return value

        return run

    def condition(self, node: ir.Expression) -> Callback:
        compiled = self.compile(node)

        def run(scope: Scope) -> FormulaValue:
            value = compiled(scope)
            if is_tensor(value):
                cause = f"`{node.span.text}` is a tensor, where a condition belongs"
                help = "Test an optional one with `is None`. For its elements, use `Where`, `&`, `|` or `~`."
                raise fault("bad-body", cause, node.span.place, help=help)
            return value

        return run

    def filter(self, node: ir.Expression) -> Test:
        """A condition that must be decided, since it says which ops there are."""
        test = self.test(node)

        def run(scope: Scope) -> Truth:
            verdict = test(scope)
            if not isinstance(verdict, bool):
                raise _not_known(node)
            return verdict

        return run

    def loop_source(self, node: ir.Expression) -> Callback:
        source = self.compile(node)

        def run(scope: Scope) -> FormulaValue:
            items = source(scope)
            if items is UNKNOWN:
                raise undecided(f"`{node.span.text}` is not known until the model runs", None)
            return items

        return run

    def either(self, test: Truth, yes: FormulaValue, no: FormulaValue, scope: Scope) -> FormulaValue:
        """Two tensors of one type are not one tensor."""
        if _holds_tensor(yes) or _holds_tensor(no):
            return UNKNOWN
        return super().either(test, yes, no, scope)

    def conditional(self, node: ir.Conditional) -> Callback:
        condition, yes, no = self.test(node.test), self.compile(node.yes), self.compile(node.no)
        builds_ops = TENSOR in (node.yes.kind, node.no.kind)

        def run(scope: Scope) -> FormulaValue:
            test = condition(scope)
            if test is True:
                return yes(scope)
            if test is False:
                return no(scope)
            if not builds_ops:  # as in `n if n > 2 else 2`
                value = self.either(test, scope.perhaps(yes), scope.perhaps(no), scope)
                if value is not UNKNOWN:
                    return value
            raise _not_known(node.test)

        return run

    def arithmetic(self, node: ir.Arithmetic) -> Callback:
        left, sign, right = self._operand(node.left), node.sign, self._operand(node.right)
        return _placed(node, lambda scope: _arithmetic(sign, left(scope), right(scope), scope))

    def unary(self, node: ir.Unary) -> Callback:
        sign, operand = node.sign, self.compile(node.operand)

        def run(scope: Scope) -> FormulaValue:
            value = operand(scope)
            if is_tensor(value):
                return _trace(scope).unary(sign, value)
            if sign == "~" and isinstance(value, bool | Open):
                return scope.facts.negate(value)
            if sign == "~":
                return _arithmetic("-", -1, value, scope)
            if _is_number(value):
                return _arithmetic("*", value, -1 if sign == "-" else 1, scope)
            return operators.signed(sign, value, scope)

        return _placed(node, run)

    def comparison(self, node: ir.Comparison) -> Callback:
        if not operators.COMPARE_INTS.keys() >= set(node.signs):  # `is` and `in` are never elementwise
            return super().comparison(node)
        operands = [self._operand(operand) for operand in node.operands]
        is_literal = [isinstance(operand, ir.Constant) for operand in node.operands]

        def run(scope: Scope) -> FormulaValue:
            values, trace = [operand(scope) for operand in operands], _trace(scope)
            if not any(map(is_tensor, values)) or any(value is None for value in values):
                plain = [_single(value) if literal else value for value, literal in zip(values, is_literal)]
                return compare_chain(node.signs, plain, scope)
            tests: list[FormulaValue] = []
            for sign, a, b in zip(node.signs, values, values[1:]):
                if is_tensor(a) or is_tensor(b):
                    tests.append(trace.operate(sign, a, b))
                else:
                    tests.append(operators.compare(sign, _single(a), _single(b), scope))
            return reduce(lambda a, b: trace.call("And", a, b), tests)

        return _placed(node, run)

    def index(self, node: ir.Index) -> Callback:
        items, index = self.compile(node.items), self._index_part(node.index)

        def run(scope: Scope) -> FormulaValue:
            owner, part = items(scope), index(scope)
            if is_tensor(owner):
                return indexed(_trace(scope), owner, [part])
            if isinstance(part, slice):
                return operators.items_between(owner, [part.start, part.stop, part.step], scope)
            assert part is not ...
            found = operators.item_at(owner, part, scope)
            if _holds_tensor(found) and not isinstance(part, int):
                return UNKNOWN
            return found

        return _placed(node, run)

    def _index_part(self, node: ir.Expression) -> Callable[[Scope], IndexPart]:
        if isinstance(node, ir.OtherAxes):
            return lambda scope: ...
        if isinstance(node, ir.Cut):
            limits = self.limits(node)
            return lambda scope: slice(*(limit(scope) for limit in limits))
        return self.compile(node)


def _arithmetic(sign: str, a: FormulaValue, b: FormulaValue, scope: Scope) -> FormulaValue:
    if is_tensor(a) or is_tensor(b):
        return _trace(scope).operate(sign, a, b)
    value = operators.arithmetic(sign, _single(a), _single(b), scope)
    if value is UNKNOWN and _is_number(a) and _is_number(b):
        return Pending(sign, a, b)
    return value
